package nearname

import (
	"slices"
	"unicode/utf8"
)

// maxLength is that of the longest name that an object can have.
const maxLength = 253

// Index is for looking up many names among the same candidates, without comparing each with all.
type Index struct {
	// Each has the candidates by a form of their stem.
	byWhole, byPart, byShortened map[string][]string
}

// NewIndex leaves out the candidates that are too long to be names.
func NewIndex(candidates []string) *Index {
	x := &Index{map[string][]string{}, map[string][]string{}, map[string][]string{}}
	for _, candidate := range candidates {
		if len(candidate) > maxLength {
			continue
		}
		whole := stem(candidate)
		x.byWhole[whole] = append(x.byWhole[whole], candidate)
		for _, part := range parts(whole) {
			x.byPart[part] = append(x.byPart[part], candidate)
		}
		for _, short := range shortened(whole) {
			x.byShortened[short] = append(x.byShortened[short], candidate)
		}
	}
	return x
}

// Find returns what the function Find would.
func (x *Index) Find(name string) (Match, bool) {
	if len(name) > maxLength {
		return Match{}, false
	}
	whole := stem(name)
	candidates := slices.Clone(x.byPart[whole])
	for _, part := range parts(whole) {
		candidates = append(candidates, x.byWhole[part]...)
	}
	for _, short := range shortened(whole) {
		candidates = append(candidates, x.byShortened[short]...)
	}
	return Find(name, candidates)
}

func stem(name string) string {
	name, _ = cutHash(normal(name))
	return name
}

// shortened returns a name, and that name without each of its letters. Two that are one slip apart share one of these.
func shortened(name string) []string {
	forms := []string{name}
	for i := range name {
		_, size := utf8.DecodeRuneInString(name[i:])
		forms = append(forms, name[:i]+name[i+size:])
	}
	return forms
}

// parts returns every name that one may extend.
func parts(name string) (found []string) {
	starts, ends := []int{0}, []int{len(name)}
	for i := range len(name) {
		if name[i] != '-' {
			continue
		}
		if len(words(name[:i])) <= maxPrefixWords {
			starts = append(starts, i+1)
		}
		if len(words(name[i:])) <= 1 {
			ends = append(ends, i)
		}
	}
	for _, start := range starts {
		for _, end := range ends {
			if end-start >= minLength {
				found = append(found, name[start:end])
			}
		}
	}
	return found
}
