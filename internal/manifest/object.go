package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is one manifest.
type Object struct {
	unstructured.Unstructured
	File string
	// NamespaceImplied is set if the manifest names no namespace, and has been given the default.
	NamespaceImplied bool

	node        *yaml.Node
	linesBefore int
}

// Made returns an object that has no manifest of its own, such as a generator's. All its fields are on one line.
func Made(file string, line int, fields map[string]any) *Object {
	return &Object{Unstructured: unstructured.Unstructured{Object: fields}, File: file, node: &yaml.Node{Line: line}}
}

// Rendered returns the object as a tool such as Kustomize has changed it, with the file and lines of the original.
// NamespaceImplied is not carried over.
func (o *Object) Rendered(fields map[string]any) *Object {
	rendered := *o
	rendered.Object, rendered.NamespaceImplied = fields, false
	return &rendered
}

// collect takes the objects in a document. list is the List that contains the value, if any.
func (r *reader) collect(d *document, value any, node *yaml.Node, list *Object) *Error {
	r.documents++
	if r.documents > maxDocuments {
		return d.beyondLimit(node.Line, "the input has more than %d documents and list items; check a part at a time",
			maxDocuments)
	}
	fields, _ := value.(map[string]any)
	object := &Object{File: d.file.Name, node: resolve(node), linesBefore: d.linesBefore}
	object.Object = fields
	if list != nil && list.GetKind() != "List" && fields != nil && object.GetKind() == "" {
		// The API server leaves out the kind in the items of a typed list.
		object.SetAPIVersion(list.GetAPIVersion())
		object.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
	}

	_, hasMetadata := fields["metadata"]
	typed := object.GetKind() != "" && object.GetAPIVersion() != ""
	halfTyped := object.GetKind() != "" || object.GetAPIVersion() != ""
	switch items, isArray := value.([]any); {
	case isArray:
		return r.collectAll(d, items, object.node, nil)
	case typed && strings.HasSuffix(object.GetKind(), "List") && object.IsList():
		return r.collectAll(d, fields["items"].([]any), cmp.Or(child(object.node, "items"), node), object)
	case !typed && value != nil && (d.file.Named || (hasMetadata && halfTyped)):
		return d.errorf(node.Line, "this is not a Kubernetes object; give it an apiVersion and a kind, or remove it")
	case !typed:
		return nil
	}

	if !r.wanted(object.GroupVersionKind().GroupKind()) {
		r.Others++
		return nil
	}
	// A name such as 123 or no must not be read as an empty one.
	for _, field := range []string{"name", "namespace"} {
		value, _, err := unstructured.NestedFieldNoCopy(fields, "metadata", field)
		if _, isText := value.(string); err != nil || (value != nil && !isText) {
			return d.errorf(object.LineAt("metadata", field)-d.linesBefore, "metadata.%s is not text; put it in quotes", field)
		}
	}
	r.Objects = append(r.Objects, object)
	return d.duplicateKey
}

func (r *reader) collectAll(d *document, items []any, nodes *yaml.Node, list *Object) *Error {
	for i, item := range items {
		// Items that come through a merge key have no node of their own.
		if err := r.collect(d, item, cmp.Or(child(nodes, strconv.Itoa(i)), nodes), list); err != nil {
			return err
		}
	}
	return nil
}

var pathStep = regexp.MustCompile(`[^.\[\]]+`)

// Line returns the line of a field such as spec.secrets[0].role, or else of its nearest parent.
// For "" that is the object's first line.
func (o *Object) Line(path string) int { return o.LineAt(pathStep.FindAllString(path, -1)...) }

// LineAt is Line for a path whose keys may have dots.
func (o *Object) LineAt(steps ...string) int {
	node := o.node
	line := node.Line
	for _, step := range steps {
		key, value := lookup(node, step)
		if value == nil {
			break
		}
		node = resolve(value)
		line = key.Line
	}
	return o.linesBefore + line
}

// LineOf returns the line on which the spec has a value. It looks in the given field first, and
// returns that field's line if the value is nowhere.
func (o *Object) LineOf(value, path string) int {
	field := o.node
	for _, step := range pathStep.FindAllString(path, -1) {
		field = child(field, step)
	}
	for _, scope := range []*yaml.Node{field, child(o.node, "spec")} {
		if found := find(scope, value); found != nil {
			return o.linesBefore + found.Line
		}
	}
	return o.Line(path)
}

func find(node *yaml.Node, value string) *yaml.Node {
	if node == nil || (node.Kind == yaml.ScalarNode && node.Value == value) {
		return node
	}
	for i, inner := range node.Content {
		if !isKey(node, i) {
			if found := find(inner, value); found != nil {
				return found
			}
		}
	}
	return nil
}

func child(node *yaml.Node, step string) *yaml.Node {
	if _, value := lookup(node, step); value != nil {
		return resolve(value)
	}
	return nil
}

// lookup returns a field of a mapping. An item of a sequence is its own key.
func lookup(node *yaml.Node, step string) (key, value *yaml.Node) {
	switch {
	case node == nil:
	case node.Kind == yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == step {
				return pair[0], pair[1]
			}
		}
	}
	return nil, nil
}

func isKey(parent *yaml.Node, i int) bool { return parent.Kind == yaml.MappingNode && i%2 == 0 }

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }
