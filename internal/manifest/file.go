// Package manifest reads Kubernetes objects from files, and remembers where each field is.
// Its errors give a file and a line, and never quote the input.
package manifest

import (
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// maxDocumentBytes and maxDepth limit a document, and the others a file.
const (
	maxBytes         = 64 << 20
	maxDocumentBytes = 8 << 20
	maxDocuments     = 50_000
	maxValues        = 2_000_000
	maxDepth         = 100
)

// Extensions are those of the files that are read in a folder.
var Extensions = []string{"yaml", "yml", "json"}

// File is one input.
type File struct {
	Name string
	// Named is set if the user named the file. One that was found in a folder need not be a manifest.
	Named bool
	// Text is UTF-8, and each of its lines ends with a line feed.
	Text []byte
}

// Contents is what a file holds.
type Contents struct {
	// Objects are those of the wanted kinds, in the order of the file.
	Objects []*Object
	// Others counts the objects that are not wanted.
	Others int
	// Values counts the values that Objects hold, for a limit over many files.
	Values int
}

// ReadFile decodes a byte order mark, UTF-16 and line ends. A file that is too large gives an *Error.
func ReadFile(name string, content io.Reader) (File, error) {
	f := File{Name: name}
	decoded := transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, maxBytes+1))
	if err != nil {
		return f, fmt.Errorf("reading %s: %w", name, err)
	}
	if len(text) > maxBytes {
		return f, f.tooLarge(text)
	}
	// The YAML reader does not take a lone CR for the end of a line, and can lose a last line that has no end.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	f.Text = append(bytes.TrimSuffix(text, []byte("\n")), '\n')
	return f, nil
}

func (f File) tooLarge(text []byte) *Error {
	cause := fmt.Sprintf("the input is larger than %d MiB; check a part at a time", maxBytes>>20)
	return &Error{File: f.Name, Cause: cause, BeyondLimit: true, texts: [][]byte{text}}
}

// Objects returns the objects of the wanted kinds, and gives none of them a namespace. Its error is an *Error.
// A Named file is read up to its first bad document. In any other, the good documents are read as well.
func (f File) Objects(wanted func(schema.GroupKind) bool) (Contents, error) {
	r := &reader{file: f, wanted: wanted, bytes: len(f.Text)}
	r.splitYAML()
	if r.failure != nil {
		return r.Contents, r.failure
	}
	return r.Contents, nil
}

// WithinLimits returns an *Error if the text, taken as YAML, is beyond a limit. It lets any other fault pass.
func (f File) WithinLimits() error {
	f.Named = false
	r := &reader{file: f, wanted: func(schema.GroupKind) bool { return false }, bytes: len(f.Text)}
	r.splitYAML()
	if r.failure != nil && r.failure.BeyondLimit {
		return r.failure
	}
	return nil
}

type reader struct {
	Contents
	file    File
	wanted  func(schema.GroupKind) bool
	failure *Error

	bytes, documents, values int
}

// fail notes a bad document, and says whether to go on.
func (r *reader) fail(err *Error) bool {
	switch {
	case r.failure == nil:
		r.failure = err
	case err.BeyondLimit && !r.failure.BeyondLimit:
		err.texts = append(r.failure.texts, err.texts...)
		r.failure = err
	default:
		r.failure.texts = append(r.failure.texts, err.texts...)
	}
	return !r.file.Named && r.bytes <= maxBytes && r.documents <= maxDocuments && r.values <= maxValues
}
