package credentials

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Check returns the faults of the given keys in a Secret's data. Other keys are ignored.
func Check(data map[string][]byte, keys []Key) []*finding.Finding {
	var (
		names    []string
		findings []*finding.Finding
	)
	for _, key := range keys {
		names = append(names, key.Name)
		if value := data[key.Name]; len(value) > 0 {
			findings = append(findings, key.check(value)...)
		}
	}
	if missing := finding.MissingKeys(data, names...); missing != nil {
		return append([]*finding.Finding{missing}, findings...)
	}
	return findings
}

// check returns the one reason why the value's reader rejects it, or else its likely mistakes.
func (k Key) check(value []byte) []*finding.Finding {
	var likely []*finding.Finding
	if k.Syntax != nil {
		if fault := k.Syntax.Check(k.Name, value); fault != nil {
			if fault.Waiver == "" {
				return []*finding.Finding{fault}
			}
			likely = append(likely, fault)
		}
	}
	if fault := k.checkFormat(value); fault != nil {
		return []*finding.Finding{cmp.Or(mistake.Explain(k.Name, value), fault)}
	}
	switch k.Format {
	case Text:
		return append(likely, mistake.InText(k.Name, value)...)
	case KeyFile:
		// mongod strips quotes and white space, so only a placeholder matters: everybody knows that key.
		return append(likely, slices.DeleteFunc(mistake.InText(k.Name, value), func(f *finding.Finding) bool {
			return f.Waiver != mistake.Placeholder
		})...)
	case Opaque:
		return append(likely, mistake.InOpaque(k.Name, value)...)
	default:
		return likely
	}
}

func (k Key) checkFormat(value []byte) *finding.Finding {
	switch {
	case k.Format == KeyFile:
		return checkKeyFile(k.Name, value)
	case k.Format == EncryptionKey:
		return checkEncryptionKey(k.Name, value)
	case k.Format == Text && k.Count > 0 && CountList(string(value)) != k.Count:
		return finding.New(
			fmt.Sprintf("%s must have a password for each of %d users, and has %d",
				k.Name, k.Count, CountList(string(value))),
			"give one for each, with commas between them")
	case k.Format == Text && bytes.ContainsAny(value, k.Forbidden):
		return finding.New(
			fmt.Sprintf("%s has one of the characters %s, which the operator does not escape", k.Name, k.Forbidden),
			"choose a value without them")
	case k.Format == Text && bytes.IndexAny(value, k.ForbiddenFirst) == 0:
		return finding.New(
			fmt.Sprintf("%s begins with one of the characters %s, which the operator refuses",
				k.Name, k.ForbiddenFirst),
			"choose a value that does not")
	}
	return nil
}
