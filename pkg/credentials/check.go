package credentials

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"unicode"

	"go.yaml.in/yaml/v3"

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
			if fault := key.check(value); fault != nil {
				findings = append(findings, fault)
			}
		}
	}
	if missing := finding.MissingKeys(data, names...); missing != nil {
		return append([]*finding.Finding{missing}, findings...)
	}
	return findings
}

func (k Key) check(value []byte) *finding.Finding {
	if k.Syntax != nil {
		if fault := k.Syntax.Check(k.Name, value); fault != nil {
			return fault
		}
	}
	switch k.Format {
	case Text:
		return k.checkText(value)
	case KeyFile:
		return k.checkKeyFile(value)
	case EncryptionKey:
		return k.checkEncryptionKey(value)
	default:
		return nil
	}
}

func (k Key) checkText(value []byte) *finding.Finding {
	if bytes.ContainsAny(value, k.Forbidden) {
		return finding.New(
			fmt.Sprintf("%s has one of the characters %s, which the operator does not escape", k.Name, k.Forbidden),
			"choose a value without them")
	}
	invisible := func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }
	if len(bytes.TrimFunc(value, invisible)) < len(value) {
		return &finding.Finding{
			Cause:  k.Name + " begins or ends with white space or a byte order mark, as echo and editors leave them",
			Fix:    "write the value without it (printf %s instead of echo)",
			Waiver: "Whitespace",
		}
	}
	return nil
}

var keyFileText = regexp.MustCompile(`^[A-Za-z0-9+/=]{6,}$`)

func (k Key) checkKeyFile(value []byte) *finding.Finding {
	const longest = 1024
	fault := finding.New(k.Name+" is not a MongoDB key file, which has 6 to 1024 base64 characters",
		"make one with: openssl rand -base64 756")

	// mongod reads the file as YAML: one key, or a list of them during a rollover.
	var keys []string
	if yaml.Unmarshal(value, &keys) != nil {
		keys = make([]string, 1)
		if yaml.Unmarshal(value, &keys[0]) != nil {
			return fault
		}
	}
	if len(keys) == 0 {
		return fault
	}
	for _, key := range keys {
		text := bytes.Join(bytes.Fields([]byte(key)), nil)
		if len(text) > longest || !keyFileText.Match(text) {
			return fault
		}
	}
	return nil
}

func (k Key) checkEncryptionKey(value []byte) *finding.Finding {
	raw, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSpace(value))
	if err != nil || len(raw) != encryptionKeyBytes {
		return finding.New(k.Name+" is not the base64 text of 32 bytes",
			"supply the key that encrypted the data or, for a new database, make one with: openssl rand -base64 32")
	}
	return nil
}
