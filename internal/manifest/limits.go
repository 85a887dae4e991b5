package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"sync"

	"go.yaml.in/yaml/v3"
)

// These limit a file.
const (
	maxBytes     = 64 << 20
	maxDocuments = 50_000
	maxValues    = 3_000_000
	maxFileMarks = 5_000_000
)

// These limit a document.
const (
	maxDocumentBytes = 8 << 20
	maxMarks         = 400_000
	maxDepth         = 100
	maxKeys          = 10_000
)

// maxObjectValues limits a wanted object, which its readers copy and convert. A CRD of 3 MB has fewer.
const maxObjectValues = 250_000

const (
	// mappingValues is what a mapping of up to smallMapping keys counts as. No Go map has room for fewer.
	mappingValues = 5
	smallMapping  = 8
	// markValues is what the nodes of one mark count as, for as long as their document is being read.
	markValues = 4
	// largeMarks is where the nodes of a document begin to take tens of megabytes.
	largeMarks = maxMarks / 8
)

var (
	errDeep = fmt.Errorf("values are nested more than %d deep, which no manifest needs", maxDepth)

	// A directive's prefix, however long, is copied into every tag that uses it.
	tagDirective = regexp.MustCompile(`(?:^|[\n\r\x{85}\x{2028}\x{2029}\x{feff}])%TAG[ \t]`)

	// oneLarge keeps the peak of memory from growing with the number of files that are read at a time.
	oneLarge sync.Mutex
)

// budget is what a file has used of its limits. Its bytes include what aliases expand to.
type budget struct{ bytes, documents, marks, values int }

func (b *budget) isSpent() bool {
	return b.bytes > maxBytes || b.documents > maxDocuments || b.marks > maxFileMarks || b.values > maxValues
}

func tooLarge(file string, text []byte) *Error {
	cause := fmt.Sprintf("the input is larger than %d MiB; check a part at a time", maxBytes>>20)
	return &Error{File: file, Cause: cause, BeyondLimit: true, texts: [][]byte{text}}
}

// check returns an error if the file has gone beyond a limit by this line.
func (b *budget) check(d *document, line int) *Error {
	switch {
	case b.bytes > maxBytes:
		return tooLarge(d.file, d.text)
	case b.documents > maxDocuments:
		return d.beyondLimit(line, "the input has more than %d documents and list items; check a part at a time",
			maxDocuments)
	case b.marks > maxFileMarks:
		return d.beyondLimit(line, "the input has more than %d keys, items and comments; check a part at a time",
			maxFileMarks)
	case b.values > maxValues:
		return d.beyondLimit(line, "the input has more than %d values; check a part at a time", maxValues)
	}
	return nil
}

// parse hands the root of a document to use, if the document is sound and within every limit.
// The nodes take far more memory than the text, so use must not keep them.
func (b *budget) parse(d document, use func(root *yaml.Node) *Error) *Error {
	b.documents++
	marks, err := d.checkText()
	b.marks += marks
	b.values += marks * markValues
	defer func() {
		// A file that had no room for these nodes ends here.
		if !b.isSpent() {
			b.values -= marks * markValues
		}
	}()
	if err := cmp.Or(b.check(&d, 1), err); err != nil {
		return err
	}
	if marks > largeMarks {
		oneLarge.Lock()
		defer oneLarge.Unlock()
	}
	roots, fault := d.parse()
	m := &meter{budget: b, document: &d}
	for _, root := range roots {
		if err := m.measure(root, 0, false); err != nil {
			return err
		}
	}
	b.bytes += max(m.size-len(d.text), 0)
	if err := cmp.Or(b.check(&d, 1), fault, m.badKey); err != nil {
		return err
	}
	return use(roots[0])
}

// checkText applies the limits that must hold before parsing, since the parser cannot be stopped midway.
func (d *document) checkText() (marks int, _ *Error) {
	if len(d.text) > maxDocumentBytes {
		return 0, d.beyondLimit(1, "a document is larger than %d MiB; split it into several", maxDocumentBytes>>20)
	}
	if marks = countMarks(d.text); marks > maxMarks {
		return 0, d.beyondLimit(1, "a document has more than %d keys, items and comments; split it into several",
			maxMarks)
	}
	if bytes.Contains(d.text, []byte("%TAG")) {
		if at := tagDirective.FindIndex(d.text); at != nil {
			return 0, d.beyondLimit(lineAt(d.text, at[1]), "Kubernetes takes no %%TAG directive; remove it")
		}
	}
	return marks, nil
}

// countMarks counts the characters that can bring a key, an item, a tag, an anchor or a comment with them,
// also within text. Nothing else can, and none brings more than two nodes.
func countMarks(text []byte) (marks int) {
	// No block is nested deeper than the longest run of the characters that indent.
	var comments, run, longestRun int
	for i, c := range text {
		switch c {
		case ':', '?', ',', '[', '{', '!', '&':
			marks++
		case '#':
			if i == 0 || text[i-1] != '#' {
				comments++
			}
		case '-':
			// Some line ends are not ASCII.
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				marks++
			}
		}
		run++
		if c != ' ' && c != '-' && c != '?' && c != ':' {
			run = 0
		}
		longestRun = max(longestRun, run)
	}
	// The parser goes through the latest comments again for each level that it leaves.
	return marks + min(comments, maxMarks+1)*min(1+longestRun/maxDepth, maxDepth)
}

// meter applies the limits to the nodes of one document, before any value is built.
type meter struct {
	*budget
	document *document
	// size is that of the keys and values, with aliases expanded.
	size int
	// badKey is set if a key is a mapping or a sequence, as {{ x }} is.
	badKey *Error
}

// measure counts an alias as what it stands for. A key has a size, but is not a value.
func (m *meter) measure(node *yaml.Node, depth int, aliased bool) *Error {
	aliased = aliased || node.Kind == yaml.AliasNode
	node = resolve(node)
	m.values += valuesOf(node)
	m.size += len(node.Value)
	switch {
	case aliased && (m.values > maxValues || m.size > maxDocumentBytes):
		return m.document.beyondLimit(node.Line,
			"aliases expand to more than %d MiB in a document or %d values in all; use fewer",
			maxDocumentBytes>>20, maxValues)
	case m.values > maxValues:
		return m.check(m.document, node.Line)
	case depth > maxDepth:
		return m.document.beyondLimit(node.Line, "%v", errDeep)
	case node.Kind == yaml.MappingNode && len(node.Content)/2 > maxKeys:
		// Kustomize compares each key with every other.
		return m.document.beyondLimit(node.Line, "a mapping has more than %d keys, which no manifest needs", maxKeys)
	}
	for i, inner := range node.Content {
		switch key := resolve(inner); {
		case !isKey(node, i):
		case key.Kind == yaml.ScalarNode:
			m.values--
		case m.badKey == nil:
			m.badKey = m.document.errorf(key.Line, "a key is not text; if the file is a template, render it first")
		}
		if err := m.measure(inner, depth+1, aliased); err != nil {
			return err
		}
	}
	return nil
}

func valuesOf(node *yaml.Node) int {
	switch keys := len(node.Content) / 2; {
	case node.Kind != yaml.MappingNode:
		return 1
	case keys <= smallMapping:
		return mappingValues
	default:
		return 2 * keys
	}
}
