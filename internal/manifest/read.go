// Package manifest reads Kubernetes objects from files, and remembers where each field is.
// Its errors give a file and a line, and never quote the input.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// maxDocumentBytes and maxDepth limit a document, and the others one call of Read.
const (
	maxBytes         = 64 << 20
	maxDocumentBytes = 8 << 20
	maxFiles         = 20_000
	maxDocuments     = 50_000
	maxValues        = 2_000_000
	maxDepth         = 100
)

// Extensions are those of the files that are read in a folder.
var Extensions = []string{"yaml", "yml", "json"}

// Source says what to read.
type Source struct {
	// Paths are files, folders, or - for Stdin.
	Paths []string
	Stdin io.Reader
	// Namespace is that of objects which name none.
	Namespace string
}

type reader struct {
	Source
	wanted  func(schema.GroupKind) bool
	objects []*Object

	files                    sets.Set[string]
	bytes, documents, values int
	// found is set by any object, wanted or not.
	found bool
}

// Read returns the objects of the wanted kinds, in the order of the input.
func (s Source) Read(wanted func(schema.GroupKind) bool) ([]*Object, error) {
	r := &reader{Source: s, wanted: wanted, files: sets.New[string]()}
	for _, path := range s.Paths {
		if err := r.path(path); err != nil {
			return nil, err
		}
	}
	if !r.found {
		// A renderer that fails leaves an empty pipe, which must not pass for clean.
		const fix = "give files, or folders with .yaml, .yml or .json files"
		return nil, fmt.Errorf("found no Kubernetes object in %s; %s", strings.Join(s.Paths, ", "), fix)
	}
	return r.objects, nil
}

func (r *reader) path(path string) error {
	if path == "-" {
		return r.stream(file{name: "<stdin>", named: true}, r.Stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.open(file{name: path, named: true})
	}
	// The separator makes the walk enter a folder that is a link.
	root := path + string(filepath.Separator)
	return filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != root && strings.HasPrefix(entry.Name(), ".")
		extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(name), "."))
		switch {
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case err != nil || hidden || !slices.Contains(Extensions, extension):
			return err
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			return err
		}
		return r.open(file{name: name})
	})
}

// file is an input. One that was found in a folder, and not named, need not be a manifest.
type file struct {
	name  string
	named bool
}

func (f file) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", f.name, line, fmt.Sprintf(format, args...))
}

func (r *reader) open(f file) error {
	if r.files.Has(filepath.Clean(f.name)) {
		return nil
	}
	r.files.Insert(filepath.Clean(f.name))
	if r.files.Len() > maxFiles {
		return fmt.Errorf("%s: the input has more than %d files; check a part at a time", f.name, maxFiles)
	}
	content, err := os.Open(f.name)
	if err != nil {
		return err
	}
	return errors.Join(r.stream(f, content), content.Close())
}

func (r *reader) stream(f file, content io.Reader) error {
	decoded := transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(maxBytes-r.bytes+1)))
	if err != nil {
		return fmt.Errorf("reading %s: %w", f.name, err)
	}
	if err := r.addBytes(f, len(text)); err != nil {
		return err
	}
	// The YAML reader does not take a lone CR for the end of a line, and can lose a last line that has no end.
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	return r.splitYAML(f, []byte(strings.TrimSuffix(lines, "\n")+"\n"))
}

func (r *reader) addBytes(f file, n int) error {
	r.bytes += n
	if r.bytes > maxBytes {
		return fmt.Errorf("%s: the input is larger than %d MiB; check a part at a time", f.name, maxBytes>>20)
	}
	return nil
}
