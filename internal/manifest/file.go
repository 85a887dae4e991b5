// Package manifest reads Kubernetes objects from files, and remembers where each field is.
// Its errors give a file and a line, and never quote the input.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Extensions are those of the files that are read in a folder.
var Extensions = []string{"yaml", "yml", "json"}

// File is one input. Different files may be read at the same time.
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
	// Values counts the values that Objects hold, for a limit over many files. A mapping counts as five
	// or more, so that each stands for about 80 bytes of memory.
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
		return f, tooLarge(name, text)
	}
	f.Text = withLineFeeds(text)
	return f, nil
}

// withLineFeeds works in place, since the text may be large.
func withLineFeeds(text []byte) []byte {
	result := text[:0]
	for len(text) > 0 {
		line, rest, _ := bytes.Cut(text, []byte("\r"))
		result = append(result, line...)
		if len(line) < len(text) || line[len(line)-1] != '\n' {
			result = append(result, '\n')
		}
		text = bytes.TrimPrefix(rest, []byte("\n"))
	}
	return result
}

// Objects returns the objects of the wanted kinds, and gives none of them a namespace. Its error is an *Error.
// A Named file is read up to its first bad document. In any other, the good documents are read as well.
func (f File) Objects(wanted func(schema.GroupKind) bool) (Contents, error) {
	var all Contents
	var failure *Error
	used := &budget{bytes: len(f.Text)}
	for d := range f.documents() {
		c := &collector{decoder: decoder{document: d}, used: used, wanted: wanted}
		err := used.parse(d, c.collectDocument)
		if err == nil {
			all.Objects = append(all.Objects, c.Objects...)
			all.Others += c.Others
			all.Values += c.Values
			continue
		}
		if used.isSpent() {
			err.texts = [][]byte{f.Text[d.offset:]}
		}
		failure = failure.with(err)
		if f.Named || used.isSpent() {
			break
		}
	}
	if failure != nil {
		return all, failure
	}
	return all, nil
}

// WithinLimits returns an *Error if the text, taken as YAML, is beyond a limit. It lets any other fault pass.
func (f File) WithinLimits() error {
	used := &budget{bytes: len(f.Text)}
	for d := range f.yamlDocuments() {
		if err := used.parse(d, func(*yaml.Node) *Error { return nil }); err != nil && err.BeyondLimit {
			return err
		}
	}
	return nil
}

// Load returns every object of a file that must be nothing but manifests.
func Load(path string) ([]*Object, error) {
	content, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f, err := ReadFile(path, content)
	if err = errors.Join(err, content.Close()); err != nil {
		return nil, err
	}
	f.Named = true
	contents, err := f.Objects(func(schema.GroupKind) bool { return true })
	if err != nil {
		return nil, err
	}
	if len(contents.Objects) == 0 {
		return nil, fmt.Errorf("found no Kubernetes object in %s", path)
	}
	return contents.Objects, nil
}
