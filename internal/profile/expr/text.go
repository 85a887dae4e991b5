package expr

import (
	"errors"
	"strings"
)

// Text is a string in which each ${...} stands for the result of some CEL. $${ stands for ${ itself.
// +kubebuilder:validation:MaxLength=8192
type Text string

type part struct {
	text  string
	isCEL bool
}

func (t Text) split() ([]part, error) {
	var parts []part
	for rest := string(t); rest != ""; {
		before, after, found := strings.Cut(rest, "${")
		if escaped, isEscape := strings.CutSuffix(before, "$"); found && isEscape {
			parts, rest = append(parts, part{text: escaped + "${"}), after
			continue
		}
		if before != "" {
			parts = append(parts, part{text: before})
		}
		if !found {
			break
		}
		end := closingBrace(after)
		if end < 0 {
			return nil, errors.New("a ${ is not closed; add the }, and check the quotes before it")
		}
		parts, rest = append(parts, part{after[:end], true}), after[end+1:]
	}
	return parts, nil
}

// closingBrace finds the end of some CEL, which may have braces of its own in maps and strings.
func closingBrace(source string) int {
	var (
		depth int
		quote byte
	)
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case c == '\'' || c == '"':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}

// Outline returns a compiled text with the same string in place of each expression.
func (p *Programs) Outline(t Text, filler string) string {
	var text strings.Builder
	for _, part := range p.texts[t] {
		if part.isCEL {
			part.text = filler
		}
		text.WriteString(part.text)
	}
	return text.String()
}
