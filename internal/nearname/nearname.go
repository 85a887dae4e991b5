// Package nearname finds the name that a reference to a missing object was probably meant to have.
package nearname

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hbollon/go-edlib"
)

// Kind is how two names differ. The lower it is, the surer it is that they were meant to be the same.
type Kind int

const (
	// Hash is the suffix that a generator of Kustomize adds, with or without a namePrefix or nameSuffix.
	Hash Kind = iota + 1
	// Typo is one swapped, missing, added or changed letter, another case, or another separator.
	Typo
	// Affix is a word before or after one of the names, such as a namePrefix or "-secret". Names also
	// differ in that way on purpose, so it is a reason to ask, and no proof of a mistake.
	Affix
)

// Match is a candidate that is near a name.
type Match struct {
	Name string
	Kind Kind
}

const (
	// Kustomize takes ten hexadecimal digits, and replaces 0, 1, 3, a and e so that they spell no word.
	hashAlphabet = "2456789bcdfghkmt"
	hashLength   = 10

	// minLength is that of the shortest name that is not near many others by chance.
	minLength = 5
	// maxPrefixWords allows for the namePrefix of a base and that of an overlay.
	maxPrefixWords = 2
)

// purposes are the words by which the Secrets of one database differ on purpose.
var purposes = []string{
	"admin", "app", "backup", "ca", "client", "internal", "r", "replication", "ro", "root", "rw", "server", "ssl",
	"superuser", "tls",
}

var number = regexp.MustCompile(`[0-9]+`)

// Find returns the candidate that is nearest to a name, whatever their order. One that equals the name is no
// match. Leave out the candidates that something else refers to: radarr is one letter from readarr.
func Find(name string, candidates []string) (Match, bool) {
	var best Match
	for _, candidate := range candidates {
		kind, near := compare(name, candidate)
		if near && (best.Kind == 0 || kind < best.Kind || kind == best.Kind && sortsBefore(candidate, best.Name)) {
			best = Match{candidate, kind}
		}
	}
	return best, best.Kind != 0
}

func sortsBefore(a, b string) bool { return len(a) < len(b) || len(a) == len(b) && a < b }

func compare(a, b string) (_ Kind, near bool) {
	if a == b || a == "" || b == "" {
		return 0, false
	}
	a, aHashed := cutHash(normal(a))
	b, bHashed := cutHash(normal(b))
	hashed := aHashed || bHashed
	switch {
	case hashed && (a == b || extends(a, b) || extends(b, a)):
		return Hash, true
	case a == b || isTypo(a, b):
		return Typo, true
	case extends(a, b) || extends(b, a):
		return Affix, true
	}
	return 0, false
}

// normal gives a name lower case, and one kind of separator.
func normal(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(name), "_", "-"), ".", "-")
}

func cutHash(name string) (_ string, found bool) {
	dash := len(name) - hashLength - 1
	if dash < 1 || name[dash] != '-' || strings.Trim(name[dash+1:], hashAlphabet) != "" {
		return name, false
	}
	return name[:dash], true
}

// extends reports whether a name is a shorter one with whole words around it.
func extends(long, short string) bool {
	if len(short) < minLength || len(long) <= len(short) || !strings.Contains(long, short) {
		return false
	}
	before, after, found := strings.Cut("-"+long+"-", "-"+short+"-")
	prefix, suffix := words(before), words(after)
	return found && len(prefix) <= maxPrefixWords && len(suffix) <= 1 && !slices.ContainsFunc(suffix, setsApart)
}

func words(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '-' })
}

// setsApart reports whether a last word makes the name of another Secret.
func setsApart(word string) bool {
	return slices.Contains(purposes, word) || strings.Trim(word, "0123456789") == ""
}

func isTypo(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) < minLength || len(a)-len(b) > 1 {
		return false
	}
	// One slip leaves all but two letters in the common start and end. That rules out most candidates at no cost.
	if sharedEnds(a, b) < len(a)-2 || edlib.OSADamerauLevenshteinDistance(a, b) != 1 {
		return false
	}
	// Numbers count siblings, but a digit in place of a letter is a slip.
	aNumbers, bNumbers := number.FindAllString(a, -1), number.FindAllString(b, -1)
	if !slices.Equal(aNumbers, bNumbers) && (len(a) != len(b) || len(aNumbers) == len(bNumbers)) {
		return false
	}
	aWords, bWords := words(a), words(b)
	if strings.Join(aWords, "") == strings.Join(bWords, "") {
		return true
	}
	for i := range min(len(aWords), len(bWords)) {
		if aWords[i] != bWords[i] {
			return isSlip(aWords[i], bWords[i])
		}
	}
	return false
}

// sharedEnds counts the bytes of a name with which one that is no shorter also starts or ends.
func sharedEnds(long, short string) int {
	start, end := 0, 0
	for start < len(short) && long[start] == short[start] {
		start++
	}
	for start+end < len(short) && long[len(long)-1-end] == short[len(short)-1-end] {
		end++
	}
	return start + end
}

// isSlip judges two words that are one edit apart. Short ones, such as ro and rw, are words of their own.
func isSlip(a, b string) bool {
	switch {
	case len(a) != len(b):
		return max(len(a), len(b)) >= 3
	case edlib.LevenshteinDistance(a, b) > 1: // Two letters are swapped.
		return true
	}
	return len(a) >= 4
}

// IsLike is looser than Find, for two names that other evidence ties together. One may be short for the other,
// as passwd is for password, user for username and db-creds for db-credentials.
func IsLike(a, b string) bool {
	a, b = normal(a), normal(b)
	const minWord, maxEdits = 4, 2
	start := 0
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	word := strings.LastIndex(a[:start], "-") + 1
	if start-word >= minWord && !strings.Contains(a[start:]+b[start:], "-") {
		return true
	}
	return min(len(a), len(b)) > minLength && edlib.OSADamerauLevenshteinDistance(a, b) <= maxEdits
}
