package manifest

import (
	"bytes"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// oddBreaks end a line for the parser, but not for an editor.
	oddBreaks = "\u0085\u2028\u2029"
	// bareTag makes text of a value such as 123.
	bareTag = "!"
)

// startsWithBareTag matches a node from its first character, which may be that of an anchor.
var startsWithBareTag = regexp.MustCompile(`^(?:&[\w-]+\s+)?(?:!|!<!>)[\s` + oddBreaks + `]`)

// corrections hold what the YAML parser's nodes get wrong. Few documents need any but lastLine.
type corrections struct {
	// lastLine is there because the parser puts some things on the line after it.
	lastLine int
	// oddLines are the parser's lines that end in one of the oddBreaks.
	oddLines []int32
	// bareTags are the parser's lines and columns at which a node has that tag, which the parser drops.
	bareTags sets.Set[[2]int]
}

func findCorrections(text []byte) corrections {
	c := corrections{lastLine: lineAt(text, len(text)-1)}
	if !bytes.ContainsAny(text, bareTag+oddBreaks) {
		return c
	}
	c.bareTags = sets.New[[2]int]()
	line, column := 1, 0
	for offset, r := range string(text) {
		column++
		switch r {
		case '\u0085', '\u2028', '\u2029':
			c.oddLines = append(c.oddLines, int32(line))
			line, column = line+1, 0
		case '\n':
			line, column = line+1, 0
		case '!', '&':
			if startsWithBareTag.Match(text[offset:]) {
				c.bareTags.Insert([2]int{line, column})
			}
		}
	}
	return c
}

// line returns the line of the text for one of the parser's.
func (c corrections) line(parsed int) int {
	odd, _ := slices.BinarySearch(c.oddLines, int32(parsed))
	return min(max(parsed-odd, 1), c.lastLine)
}

func (c corrections) apply(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && c.bareTags.Has([2]int{node.Line, node.Column}) {
		node.Tag, node.Style = bareTag, node.Style|yaml.TaggedStyle
	}
	node.Line = c.line(node.Line)
	for _, inner := range node.Content {
		c.apply(inner)
	}
}
