package ownership

import (
	"regexp"
	"strings"
)

// unfilled matches text that something replaces later: Flux, Kustomize, a template, SOPS, or Argo CD's Vault plugin.
var unfilled = regexp.MustCompile(`\$\{[^}]*\}|\$\(\w+\)|\{\{.*?\}\}|^ENC\[.*\]$|<path:[^>]*>`)

// IsUnfilled reports whether some text of a manifest is yet to be filled in or decrypted, so that
// nothing follows from it.
func IsUnfilled(text string) bool {
	return strings.ContainsAny(text, "{[<(") && unfilled.MatchString(text)
}

// MayBecome reports whether some text of a manifest is a value, or could be once it is filled in.
func MayBecome(text, value string) bool {
	parts := unfilled.Split(text, -1)
	if len(parts) < 2 {
		return text == value
	}
	last := len(parts) - 1
	rest, fits := strings.CutPrefix(value, parts[0])
	for _, part := range parts[1:last] {
		if fits {
			_, rest, fits = strings.Cut(rest, part)
		}
	}
	return fits && strings.HasSuffix(rest, parts[last])
}
