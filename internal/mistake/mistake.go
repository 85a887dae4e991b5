// Package mistake recognises what lands in a Secret in place of the value that was meant. It goes
// by appearance, so each finding can be waived, and each sign is narrow enough that a random
// password almost never shows it.
package mistake

import "github.com/certlatch/certlatch/pkg/finding"

// Placeholder is the name of the check for values that only stand for a secret.
const Placeholder = "Placeholder"

// checks has the most telling first, and so has each list of signs. An entry waives a check by its name.
var checks = []struct {
	name  string
	signs []sign
}{
	{"Ciphertext", ciphertextSigns},
	{Placeholder, placeholderSigns},
	{"Wrapping", wrappingSigns},
	{"Encoding", encodingSigns},
	{"Whitespace", whitespaceSigns},
}

// scope says in which values a sign means a mistake.
type scope int

const (
	// anyValue includes documents, scripts and binary files.
	anyValue scope = iota
	// token is any value that stands for a secret or a file, and is not a document.
	token
	// line is one line of text that a service has issued, and that may well be base64.
	line
	// text is a value that someone could type: one line of text.
	text
)

type sign struct {
	scope scope
	shows func(value []byte) bool
	// cause follows the name of the key.
	cause, fix string
}

// InOpaque returns what is wrong with a value of any kind.
func InOpaque(key string, value []byte) []*finding.Finding { return find(key, value, anyValue) }

// InText returns what is wrong with a password or a user name.
func InText(key string, value []byte) []*finding.Finding { return find(key, value, text) }

// InToken is InText for a password that a service may have issued.
func InToken(key string, value []byte) []*finding.Finding { return find(key, value, line) }

// Explain names the mistake in a value that its reader rejects, or returns nil. The finding cannot
// be waived.
func Explain(key string, value []byte) *finding.Finding {
	if found := find(key, value, token); len(found) > 0 {
		return finding.New(found[0].Cause, found[0].Fix)
	}
	return nil
}

// find returns a finding for each check that fails, so that waiving one hides no other.
func find(key string, value []byte, within scope) []*finding.Finding {
	var found []*finding.Finding
	for _, check := range checks {
		for _, s := range check.signs {
			if s.scope <= within && s.shows(value) {
				found = append(found, &finding.Finding{Cause: key + " " + s.cause, Fix: s.fix, Waiver: check.name})
				break
			}
		}
	}
	return found
}
