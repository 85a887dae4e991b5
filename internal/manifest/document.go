package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

// document is one YAML document or JSON value.
type document struct {
	file File
	text []byte
	// linesBefore is added to a line of the text to get the line of the file.
	linesBefore int
	isJSON      bool

	// size is that of the keys and values, with aliases expanded.
	size int
	// duplicateKey is set if a mapping has a key twice, which matters only in a wanted object.
	duplicateKey *Error
}

func (d *document) errorf(line int, format string, args ...any) *Error {
	return &Error{File: d.file.Name, Line: d.linesBefore + line, Cause: fmt.Sprintf(format, args...), texts: [][]byte{d.text}}
}

func (d *document) beyondLimit(line int, format string, args ...any) *Error {
	err := d.errorf(line, format, args...)
	err.BeyondLimit = true
	return err
}

// splitYAML reads the documents between the --- lines of a file, as kubectl does.
func (r *reader) splitYAML() {
	text := r.file.Text
	start, end, linesBefore, lines := 0, 0, 0, 0
	var bad *Error
	flush := func() bool {
		if bad != nil {
			bad.texts = [][]byte{text[start:end]}
			return r.fail(bad)
		}
		return start == end || r.splitJSON(withoutEndMarker(text[start:end]), linesBefore)
	}
	for line := range bytes.Lines(text) {
		lines++
		rest, isSeparator := bytes.CutPrefix(line, []byte("---"))
		if rest = bytes.TrimSpace(rest); isSeparator && (len(rest) == 0 || rest[0] == '#') {
			if !flush() {
				return
			}
			start, linesBefore, bad = end+len(line), lines, nil
		} else if isSeparator && bad == nil {
			bad = &Error{File: r.file.Name, Line: lines, Cause: "only a comment may follow ---; move the rest, or indent it"}
		}
		end += len(line)
	}
	flush()
}

// withoutEndMarker drops a last line "...", which the parser refuses in an empty document that has lost its ---.
func withoutEndMarker(text []byte) []byte {
	if body, found := bytes.CutSuffix(text, []byte("...\n")); found && (len(body) == 0 || body[len(body)-1] == '\n') {
		return body
	}
	return text
}

// splitJSON reads as kubectl does: JSON objects for as long as there are any, and the rest as YAML.
func (r *reader) splitJSON(text []byte, linesBefore int) bool {
	for {
		var value json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(text))
		if decoder.Decode(&value) != nil || (value[0] != '{' && value[0] != '[') {
			return r.add(&document{file: r.file, text: text, linesBefore: linesBefore})
		}
		end := int(decoder.InputOffset())
		linesBefore += lineAt(text, end-len(value)) - 1
		if !r.add(&document{file: r.file, text: value, linesBefore: linesBefore, isJSON: true}) {
			return false
		}
		linesBefore += lineAt(value, len(value)) - 1
		text = text[end:]
		if len(bytes.TrimSpace(text)) == 0 {
			return true
		}
	}
}

// add reads a document, and says whether to go on.
func (r *reader) add(d *document) bool {
	before, values := r.Contents, r.values
	if err := r.read(d); err != nil {
		r.Contents = before
		return r.fail(err)
	}
	if len(r.Objects) > len(before.Objects) {
		r.Values += r.values - values
	}
	return true
}

func (r *reader) read(d *document) *Error {
	if len(d.text) > maxDocumentBytes {
		return d.beyondLimit(1, "a document is larger than %d MiB; split it into several", maxDocumentBytes>>20)
	}
	root, err := d.parse()
	if err != nil {
		return err
	}
	if err := r.measure(d, root, 0, false); err != nil {
		return err
	}
	if r.bytes += max(d.size-len(d.text), 0); r.bytes > maxBytes {
		return r.file.tooLarge(d.text)
	}
	value, unreadable := d.decode()
	if unreadable != nil {
		// The library's errors quote the value, and have no line.
		return d.errorf(root.Line, "Kubernetes cannot read this document; check its aliases, merge keys and tags, "+
			"and put a key or value such as null, .inf or !!x in quotes")
	}
	return r.collect(d, value, root, nil)
}

// onlyInJSON matches what a JSON string may have and a YAML one may not, such as a surrogate pair.
var onlyInJSON = regexp.MustCompile(`\\u[dD]|\\/|[\x7f-\x9f\x{2028}\x{2029}\x{fffe}\x{ffff}]`)

// parse returns the document's nodes, which know their lines. Values are never taken from them.
func (d *document) parse() (*yaml.Node, *Error) {
	text := d.text
	if d.isJSON {
		text = onlyInJSON.ReplaceAll(text, []byte(" "))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if errors.Is(err, io.EOF) {
		return &yaml.Node{Line: 1}, nil
	}
	if err == nil {
		// decode would silently drop whatever follows the first document.
		err = decoder.Decode(&second)
	}
	if !errors.Is(err, io.EOF) {
		return nil, d.syntaxError(err)
	}
	return first.Content[0], nil
}

// measure applies the limits before decode builds any value. An alias counts as what it stands for,
// since the library limits only the number of aliases, however large each is.
func (r *reader) measure(d *document, node *yaml.Node, depth int, aliased bool) *Error {
	aliased = aliased || node.Kind == yaml.AliasNode
	node = resolve(node)
	r.values++
	d.size += len(node.Value)
	switch {
	case aliased && (r.values > maxValues || d.size > maxDocumentBytes):
		return d.beyondLimit(node.Line, "aliases expand to more than %d MiB in a document or %d values in all; use fewer",
			maxDocumentBytes>>20, maxValues)
	case r.values > maxValues:
		return d.beyondLimit(node.Line, "the input has more than %d values; check a part at a time", maxValues)
	case depth > maxDepth:
		return d.beyondLimit(node.Line, "%v", errDeep)
	}
	for i, inner := range node.Content {
		if isKey(node, i) {
			r.values-- // A key has a size, but is not a value.
		}
		if err := r.measure(d, inner, depth+1, aliased); err != nil {
			return err
		}
	}
	return d.checkKeys(node)
}

func (d *document) checkKeys(node *yaml.Node) *Error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return d.errorf(key.Line, "a key is not text; if the file is a template, render it first")
		case repeated && key.Value != "<<" && d.duplicateKey == nil:
			d.duplicateKey = d.errorf(key.Line,
				"this key is also on line %d; remove one, or put --- between two objects", d.linesBefore+first)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

// decode returns the values that kubectl would send.
func (d *document) decode() (value any, err error) {
	text := d.text
	if !d.isJSON {
		if text, err = kubeyaml.YAMLToJSON(text); err != nil {
			return nil, err
		}
	}
	err = utiljson.Unmarshal(text, &value)
	return value, err
}
