// Package mistake recognises what lands in a Secret in place of the value that was meant. It goes
// by appearance, so each finding can be waived, and each sign is narrow enough that a random
// password almost never shows it.
package mistake

import (
	"slices"

	"github.com/certlatch/certlatch/pkg/finding"
)

// The names by which an entry waives the findings.
const (
	Ciphertext  = "Ciphertext"
	Encoding    = "Encoding"
	Placeholder = "Placeholder"
	Whitespace  = "Whitespace"
	Wrapping    = "Wrapping"
)

// reach says in which values a sign means a mistake.
type reach int

const (
	// anyValue includes documents, scripts and binary files.
	anyValue reach = iota
	// token is any value that stands for a secret or a file, and is not a document.
	token
	// typed is a value that someone could type: one line of text.
	typed
)

type sign struct {
	waiver string
	reach  reach
	shows  func(value []byte) bool
	// cause follows the name of the key.
	cause, fix string
}

// InOpaque returns what is wrong with a value of any kind.
func InOpaque(key string, value []byte) []*finding.Finding { return find(key, value, anyValue) }

// InText returns what is wrong with a password or a user name.
func InText(key string, value []byte) []*finding.Finding { return find(key, value, typed) }

// Explain names the mistake in a value that its reader rejects, or returns nil. The finding cannot
// be waived.
func Explain(key string, value []byte) *finding.Finding {
	if found := find(key, value, token); len(found) > 0 {
		return finding.New(found[0].Cause, found[0].Fix)
	}
	return nil
}

// find returns a finding for each waiver, so that waiving one check hides no other.
func find(key string, value []byte, within reach) []*finding.Finding {
	var found []*finding.Finding
	for _, s := range signs {
		reported := slices.ContainsFunc(found, func(f *finding.Finding) bool { return f.Waiver == s.waiver })
		if s.reach <= within && !reported && s.shows(value) {
			found = append(found, &finding.Finding{Cause: key + " " + s.cause, Fix: s.fix, Waiver: s.waiver})
		}
	}
	return found
}
