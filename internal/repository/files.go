package repository

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/manifest"
)

// The limits of one call of Read. Those of a file are package manifest's.
const (
	maxFiles   = 200_000
	maxValues  = 20_000_000
	maxObjects = 500_000
)

// maxLostWords are kept of a file that cannot be read.
const maxLostWords = 1_000

const stdinName = "<stdin>"

// files reads each file once. It knows files and folders by their absolute paths.
type files struct {
	*paths
	interest Interest

	mutex     sync.Mutex
	contents  map[string]*content
	hasObject bool
	// values counts what is kept of the files, and objects what the targets have.
	values, objects int

	// lacksSource is a kustomization that makes a Secret from a file which cannot be read, or "".
	lacksSource string
	scripts     func() Scripts
}

// content is what a file holds of the wanted kinds.
type content struct {
	objects []*manifest.Object
	// fault is the first in the file. concerns is set if a database may be lost by it.
	fault    *manifest.Error
	concerns bool
	// lost has the words of what cannot be read, if that seems to write a Secret.
	lost []string
	// isClosed is set if the file is there, and may not be opened.
	isClosed bool
	// isTemplate is set if the file must be rendered first. It has no objects then.
	isTemplate bool
	// isManifest is set if it is nothing but objects, of any kind, and hasOthers if some are not wanted.
	isManifest, hasOthers bool
}

func newFiles(source Source, interest Interest) (*files, error) {
	paths, err := newPaths(source)
	f := &files{paths: paths, interest: interest, contents: map[string]*content{}}
	f.scripts = sync.OnceValue(f.findScripts)
	return f, err
}

func (f *files) wanted(kind schema.GroupKind) bool {
	return isDeployer(kind) || kind == helmReleaseKind || kind == configMapKind || f.interest.Reads(kind)
}

// open refuses anything but a regular file, since a pipe or a device may never end.
func (f *files) open(path string) (io.ReadCloser, error) {
	if !isFile(path) {
		return nil, fmt.Errorf("%s: %w", f.name(path), os.ErrNotExist)
	}
	return os.Open(path)
}

// text returns a file in UTF-8.
func (f *files) text(path string) (manifest.File, error) {
	stream, err := f.open(path)
	if err != nil {
		return manifest.File{}, err
	}
	file, err := manifest.ReadFile(f.name(path), stream)
	return file, errors.Join(err, stream.Close())
}

// readNamed reads what the user named, which must be nothing but manifests.
func (f *files) readNamed(path string, stream io.Reader) error {
	file, err := manifest.ReadFile(f.name(path), stream)
	if err != nil {
		return err
	}
	file.Named = true
	contents, err := file.Objects(f.wanted)
	f.keep(path, contents, &content{objects: contents.Objects})
	return err
}

// read returns what can be read of a file that was found, or that something refers to.
func (f *files) read(path string) *content {
	f.mutex.Lock()
	known, isFull := f.contents[path], f.beyondLimit() != nil
	f.mutex.Unlock()
	switch {
	case known != nil:
		return known
	case isFull:
		return &content{}
	}

	file, err := f.text(path)
	isTemplate := err == nil && bytes.Contains(file.Text, []byte("{{")) && isInChart(path)
	var contents manifest.Contents
	if err == nil && !isTemplate {
		contents, err = file.Objects(f.wanted)
	}
	c := &content{objects: contents.Objects, isTemplate: isTemplate, isClosed: errors.Is(err, os.ErrPermission)}
	if fault, isFault := errors.AsType[*manifest.Error](err); isFault {
		text := fault.Text()
		c.isTemplate = !fault.BeyondLimit && (bytes.Contains(text, []byte("{{")) || bytes.Contains(text, []byte("{%")))
		c.concerns = f.interest.Concerns(text)
		if !c.isTemplate && quoted.Match(text) {
			c.lost = objectName.FindAllString(string(text), maxLostWords)
		}
		c.fault = &manifest.Error{File: fault.File, Line: fault.Line, Cause: fault.Cause}
	} else if isTemplate {
		c.concerns = f.interest.Concerns(file.Text)
	}
	f.keep(path, contents, c)
	return c
}

// readAll returns a file's objects of every kind.
func (f *files) readAll(path string) []*manifest.Object {
	file, err := f.text(path)
	if err != nil {
		return nil
	}
	contents, _ := file.Objects(anyKind) // read tells of any fault.
	return contents.Objects
}

func anyKind(schema.GroupKind) bool { return true }

func (f *files) keep(path string, contents manifest.Contents, c *content) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	c.isManifest, c.hasOthers = c.fault == nil && contents.Others+len(contents.Objects) > 0, contents.Others > 0
	f.contents[path] = c
	f.values += contents.Values
	f.hasObject = f.hasObject || contents.Others+len(contents.Objects) > 0
}

// take returns the objects of some files, and a gap for each that may hide a database.
func (f *files) take(paths []string) (objects []*manifest.Object, gaps []Gap) {
	for _, path := range paths {
		c := f.read(path)
		objects = append(objects, c.objects...)
		skip := func(cause Cause) {
			gaps = append(gaps, Gap{File: f.name(path), Line: 1, What: "this file", Cause: cause, nearby: true})
		}
		if c.isTemplate && c.concerns {
			skip(isTemplate)
		} else if c.isClosed {
			skip(isClosed)
		}
	}
	return objects, gaps
}

func (f *files) count(objects int) { f.objects += objects }

func (f *files) beyondLimit() error {
	if len(f.contents) > maxFiles || f.values > maxValues || f.objects > maxObjects {
		return fmt.Errorf("the input has more than %d files, %d values or %d rendered objects; "+
			"check a part at a time, or use --exclude", maxFiles, maxValues, maxObjects)
	}
	return nil
}

// unreadable returns the faults that hide a database from some target.
func (f *files) unreadable(targets []*Target) (faults []*manifest.Error) {
	var paths []string
	for _, t := range targets {
		paths = append(paths, t.files...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		if c := f.contents[path]; c != nil && c.concerns && !c.isTemplate {
			faults = append(faults, c.fault)
		}
	}
	return faults
}

// firstFault returns nil if every file could be read.
func (f *files) firstFault() *manifest.Error {
	for _, path := range slices.Sorted(maps.Keys(f.contents)) {
		if fault := f.contents[path].fault; fault != nil {
			return fault
		}
	}
	return nil
}
