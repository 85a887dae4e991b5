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

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

const maxFiles = 20_000

// Source says what to read.
type Source struct {
	// Paths are files, folders, or - for Stdin.
	Paths []string
	Stdin io.Reader
	// Namespace is that of objects which name none.
	Namespace string
}

type walker struct {
	Source
	wanted  func(schema.GroupKind) bool
	objects []*Object

	files  sets.Set[string]
	values int
	// found is set by any object, wanted or not.
	found bool
}

// Read returns the objects of the wanted kinds, in the order of the input.
func (s Source) Read(wanted func(schema.GroupKind) bool) ([]*Object, error) {
	r := &walker{Source: s, wanted: wanted, files: sets.New[string]()}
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

func (r *walker) path(path string) error {
	if path == "-" {
		return r.stream("<stdin>", true, r.Stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.open(path, true)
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
		return r.open(name, false)
	})
}

func (r *walker) open(name string, named bool) error {
	if r.files.Has(filepath.Clean(name)) {
		return nil
	}
	r.files.Insert(filepath.Clean(name))
	if r.files.Len() > maxFiles {
		return fmt.Errorf("%s: the input has more than %d files; check a part at a time", name, maxFiles)
	}
	content, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(r.stream(name, named, content), content.Close())
}

func (r *walker) stream(name string, named bool, content io.Reader) error {
	f, err := ReadFile(name, content)
	if err != nil {
		return err
	}
	f.Named = named
	contents, err := f.Objects(r.wanted)
	if err != nil {
		return err
	}
	for _, object := range contents.Objects {
		if object.GetNamespace() == "" {
			object.NamespaceImplied = true
			object.SetNamespace(r.Namespace)
		}
	}
	r.objects = append(r.objects, contents.Objects...)
	r.found = r.found || len(contents.Objects)+contents.Others > 0
	r.values += contents.Values
	if r.values > maxValues {
		return fmt.Errorf("%s: the input has more than %d values; check a part at a time", name, maxValues)
	}
	return nil
}
