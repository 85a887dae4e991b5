package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
)

// document is one YAML document or JSON value.
type document struct {
	file  string
	named bool
	text  []byte
	// offset is where the text begins in the file.
	offset int
	// linesBefore is added to a line of the text to get the line of the file.
	linesBefore int
	isJSON      bool
	// badSeparator is the first line that has more than a comment after ---, or 0. kubectl refuses it.
	badSeparator int
}

func (d *document) errorf(line int, format string, args ...any) *Error {
	cause := fmt.Sprintf(format, args...)
	return &Error{File: d.file, Line: d.linesBefore + line, Cause: cause, texts: [][]byte{d.text}}
}

func (d *document) beyondLimit(line int, format string, args ...any) *Error {
	err := d.errorf(line, format, args...)
	err.BeyondLimit = true
	return err
}

// documents splits a file as kubectl does. Between two --- lines, it takes JSON values for as long as
// there are any, and the rest as YAML.
func (f File) documents() iter.Seq[document] {
	return func(yield func(document) bool) {
		for rest := range f.yamlDocuments() {
			for value, found := rest.cutJSON(); found; value, found = rest.cutJSON() {
				if !yield(value) {
					return
				}
			}
			if len(rest.text) > 0 && !yield(rest) {
				return
			}
		}
	}
}

// yamlDocuments returns what lies between the --- lines.
func (f File) yamlDocuments() iter.Seq[document] {
	return func(yield func(document) bool) {
		d := document{file: f.Name, named: f.Named}
		end, number := 0, 0
		finish := func() bool {
			d.text = withoutEndMarker(f.Text[d.offset:end])
			return len(d.text) == 0 || yield(d)
		}
		for line := range bytes.Lines(f.Text) {
			number++
			after, isSeparator := bytes.CutPrefix(line, []byte("---"))
			switch after = bytes.TrimSpace(after); {
			case !isSeparator:
			case len(after) == 0 || after[0] == '#':
				if !finish() {
					return
				}
				d.offset, d.linesBefore, d.badSeparator = end+len(line), number, 0
			case d.badSeparator == 0:
				d.badSeparator = number - d.linesBefore
			}
			end += len(line)
		}
		finish()
	}
}

// withoutEndMarker drops a last line "...", which the parser refuses in an empty document that has lost its ---.
func withoutEndMarker(text []byte) []byte {
	if body, found := bytes.CutSuffix(text, []byte("...\n")); found && (len(body) == 0 || body[len(body)-1] == '\n') {
		return body
	}
	return text
}

// cutJSON removes a JSON object or array from the start of the text. It leaves one that is too large.
func (d *document) cutJSON() (value document, found bool) {
	const space = " \t\n"
	text := bytes.TrimLeft(d.text, space)
	if d.badSeparator > 0 || len(text) == 0 || (text[0] != '{' && text[0] != '[') {
		return value, false
	}
	var raw json.RawMessage
	if json.NewDecoder(bytes.NewReader(text[:min(len(text), maxDocumentBytes)])).Decode(&raw) != nil {
		return value, false
	}
	d.skip(len(d.text) - len(text))
	value = *d
	value.text, value.isJSON = text[:len(raw)], true
	d.skip(len(raw))
	if len(bytes.TrimLeft(d.text, space)) == 0 {
		d.skip(len(d.text))
	}
	return value, true
}

func (d *document) skip(length int) {
	d.linesBefore += lineAt(d.text, length) - 1
	d.offset += length
	d.text = d.text[length:]
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:max(offset, 0)], []byte("\n"))
}
