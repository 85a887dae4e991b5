package manifest

import (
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

	node *yaml.Node
}

func (r *reader) add(f file, root *yaml.Node) error {
	c := &converter{reader: r, file: f}
	value, err := c.value(root, 0, false)
	if err != nil {
		return err
	}
	return c.collect(value, root, nil)
}

// collect takes the objects in a document. list is the List that holds the value, if any.
func (c *converter) collect(value any, node *yaml.Node, list *Object) error {
	if c.documents++; c.documents > maxDocuments {
		return c.file.errorf(node.Line, "the input has more than %d documents and list items; check a part at a time", maxDocuments)
	}
	fields, _ := value.(map[string]any)
	object := &Object{Unstructured: unstructured.Unstructured{Object: fields}, File: c.file.name, node: resolve(node)}
	if list != nil && list.GetKind() != "List" && fields != nil && object.GetKind() == "" {
		// The API server leaves out the kind in the items of a typed list.
		object.SetGroupVersionKind(list.GroupVersionKind().GroupVersion().WithKind(strings.TrimSuffix(list.GetKind(), "List")))
	}

	_, hasMetadata := fields["metadata"]
	typed := object.GetKind() != "" && object.GetAPIVersion() != ""
	halfTyped := object.GetKind() != "" || object.GetAPIVersion() != ""
	switch items, isArray := value.([]any); {
	case isArray:
		return c.collectAll(items, object.node, nil)
	case typed && strings.HasSuffix(object.GetKind(), "List") && object.IsList():
		return c.collectAll(fields["items"].([]any), child(object.node, "items"), object)
	case !typed && value != nil && (c.file.named || (hasMetadata && halfTyped)):
		return c.file.errorf(node.Line, "this is not a Kubernetes object; give it an apiVersion and a kind, or remove it")
	case !typed:
		return nil
	}

	c.found = true
	if !c.wanted(object.GroupVersionKind().GroupKind()) {
		return nil
	}
	if err := c.place(object); err != nil {
		return err
	}
	c.objects = append(c.objects, object)
	return c.ambiguity
}

func (c *converter) collectAll(items []any, nodes *yaml.Node, list *Object) error {
	for i, item := range items {
		node := child(nodes, strconv.Itoa(i))
		if node == nil {
			node = list.node // The items came through a merge key.
		}
		if err := c.collect(item, node, list); err != nil {
			return err
		}
	}
	return nil
}

// place gives the object its namespace. A name such as 123 or no must not pass for none.
func (c *converter) place(object *Object) error {
	for _, field := range []string{"name", "namespace"} {
		value, _, err := unstructured.NestedFieldNoCopy(object.Object, "metadata", field)
		if _, isText := value.(string); err != nil || (value != nil && !isText) {
			return c.file.errorf(object.Line("metadata."+field), "metadata.%s is not text; put it in quotes", field)
		}
	}
	if object.NamespaceImplied = object.GetNamespace() == ""; object.NamespaceImplied {
		object.SetNamespace(c.Namespace)
	}
	return nil
}

var pathStep = regexp.MustCompile(`[^.\[\]]+`)

// Line returns the line of a field such as spec.secrets[0].role, or else of its nearest parent.
// For "" that is the object's first line.
func (o *Object) Line(path string) int { return o.LineAt(pathStep.FindAllString(path, -1)...) }

// LineAt is Line for a path whose keys may have dots.
func (o *Object) LineAt(steps ...string) int {
	node, line := o.node, o.node.Line
	for _, step := range steps {
		key, value := lookup(node, step)
		if value == nil {
			break
		}
		node, line = resolve(value), key.Line
	}
	return line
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
			return found.Line
		}
	}
	return o.Line(path)
}

func find(node *yaml.Node, value string) *yaml.Node {
	if node == nil || (node.Kind == yaml.ScalarNode && node.Value == value) {
		return node
	}
	for i, inner := range node.Content {
		if isKey := node.Kind == yaml.MappingNode && i%2 == 0; !isKey {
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

// lookup returns a field of a mapping, or an item of a sequence twice.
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
