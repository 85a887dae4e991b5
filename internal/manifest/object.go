package manifest

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is one manifest.
type Object struct {
	unstructured.Unstructured
	File string
	// NamespaceImplied is set if the manifest names no namespace, and has been given the default.
	NamespaceImplied bool
	// Unfilled is set if some of its values are filled in when it is applied, from what the files do not show.
	Unfilled bool

	places places
}

// Made returns an object that has no manifest of its own, such as a generator's. All its fields are on one line.
func Made(file string, line int, fields map[string]any) *Object {
	made := &Object{File: file, places: places{{line: int32(line)}}}
	made.Object = fields
	return made
}

// GroupKind returns the object's kind in any version.
func (o *Object) GroupKind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

// Rendered returns the object as a tool such as Kustomize has changed it, with the file and lines of the original.
// NamespaceImplied is not carried over.
func (o *Object) Rendered(fields map[string]any) *Object {
	rendered := *o
	rendered.Object, rendered.NamespaceImplied = fields, false
	return &rendered
}

// Size returns the number of values in the manifest as it was written.
func (o *Object) Size() int { return len(o.places) }

var pathStep = regexp.MustCompile(`[^.\[\]]+`)

// Line returns the line of a field such as spec.secrets[0].role, or else of its nearest parent.
// For "" that is the object's first line.
func (o *Object) Line(path string) int { return o.LineAt(pathStep.FindAllString(path, -1)...) }

// LineAt is Line for a path whose keys may have dots.
func (o *Object) LineAt(steps ...string) int {
	nearest, _ := o.places.descend(steps...)
	return int(nearest[0].line)
}

// LineOf returns the line on which the spec has a text. It looks in the given field first, and
// returns that field's line if the text is nowhere.
func (o *Object) LineOf(text, path string) int {
	for _, steps := range [][]string{pathStep.FindAllString(path, -1), {"spec"}} {
		if scope, found := o.places.descend(steps...); found && text != "" {
			if at := slices.IndexFunc(scope, func(p place) bool { return p.text == text }); at >= 0 {
				return int(scope[at].line)
			}
		}
	}
	return o.Line(path)
}

// place is where a field was written. Its strings share their memory with the object's.
type place struct {
	// key is the index for an item of a sequence. text is the value, if that is text.
	key, text string
	line      int32
	// within is how many of the places after this one lie within it.
	within int32
}

// places are those of a field and then of everything within it, in the order of the file.
type places []place

// descend returns the places of a field, or else those of its nearest parent.
func (p places) descend(steps ...string) (_ places, found bool) {
	for _, step := range steps {
		at := 1
		for at < len(p) && p[at].key != step {
			at += 1 + int(p[at].within)
		}
		if at == len(p) {
			return p, false
		}
		p = p[at : at+1+int(p[at].within)]
	}
	return p, true
}
