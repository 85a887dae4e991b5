package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// collector takes the objects of one document. It builds the values of only those that are wanted.
type collector struct {
	decoder
	Contents
	used   *budget
	wanted func(schema.GroupKind) bool
}

func (c *collector) collectDocument(root *yaml.Node) *Error {
	c.rootLine = root.Line
	return c.collect(root, metav1.TypeMeta{})
}

// collect takes a document or an item. implied is its type if it names no kind.
func (c *collector) collect(node *yaml.Node, implied metav1.TypeMeta) *Error {
	node = resolve(node)
	if node.Kind == yaml.SequenceNode {
		return c.collectAll(node, metav1.TypeMeta{})
	}
	if node.Kind == yaml.ScalarNode {
		if value, err := scalar(node); err == nil && value == nil || !c.named {
			return nil
		}
		return c.notAnObject(node)
	}
	fields, err := c.fields(node)
	if err != nil {
		return err
	}
	kind := metav1.TypeMeta{APIVersion: textOf(find(fields, "apiVersion")), Kind: textOf(find(fields, "kind"))}
	if kind.Kind == "" && implied.Kind != "" {
		kind = implied
	}
	typed, halfTyped := kind.Kind != "" && kind.APIVersion != "", kind != metav1.TypeMeta{}
	itemKind, isList := strings.CutSuffix(kind.Kind, "List")
	// kubectl goes by the items alone, so it also takes a list whose kind is misspelt.
	isList = isList || find(fields, "spec") == nil
	switch items := find(fields, "items"); {
	case !typed && (c.named || (halfTyped && find(fields, "metadata") != nil)):
		return c.notAnObject(node)
	case !typed:
		return nil
	case isList && items != nil && items.Kind == yaml.SequenceNode:
		// The API server leaves out the kind in the items of a typed list.
		return c.collectAll(items, metav1.TypeMeta{APIVersion: kind.APIVersion, Kind: itemKind})
	case !c.wanted(groupKind(kind)):
		c.Others++
		return nil
	}
	return c.keep(node, kind)
}

func (c *collector) collectAll(sequence *yaml.Node, implied metav1.TypeMeta) *Error {
	for _, item := range sequence.Content {
		c.used.documents++
		if err := c.used.check(&c.document, item.Line); err != nil {
			return err
		}
		if err := c.collect(item, implied); err != nil {
			return err
		}
	}
	return nil
}

func (c *collector) notAnObject(node *yaml.Node) *Error {
	return c.errorf(node.Line, "this is not a Kubernetes object; give it an apiVersion and a kind, or remove it")
}

func (c *collector) keep(mapping *yaml.Node, kind metav1.TypeMeta) *Error {
	count, values := size(mapping)
	if values > maxObjectValues {
		return c.beyondLimit(mapping.Line, "an object has more than %d values; split it into several", maxObjectValues)
	}
	object := &Object{File: c.file, places: make(places, 0, count)}
	value, err := c.decode(field{line: mapping.Line, node: mapping}, &object.places)
	if err != nil {
		return err
	}
	object.Object = value.(map[string]any)
	object.SetAPIVersion(kind.APIVersion)
	object.SetKind(kind.Kind)
	// A name such as 123 or no must not be read as an empty one.
	for _, key := range []string{"name", "namespace"} {
		value, _, err := unstructured.NestedFieldNoCopy(object.Object, "metadata", key)
		if _, isText := value.(string); err != nil || (value != nil && !isText) {
			line := object.LineAt("metadata", key) - c.linesBefore
			return c.errorf(line, "metadata.%s is not text; put it in quotes", key)
		}
	}
	c.Objects = append(c.Objects, object)
	c.Values += values
	return c.duplicateKey
}

// size returns the number of values in a node, and what they count as.
func size(node *yaml.Node) (count, values int) {
	node = resolve(node)
	count, values = 1, valuesOf(node)
	for i, inner := range node.Content {
		if !isKey(node, i) {
			innerCount, innerValues := size(inner)
			count, values = count+innerCount, values+innerValues
		}
	}
	return count, values
}

// groupKind is empty if the apiVersion cannot be read, as it is for the object itself.
func groupKind(kind metav1.TypeMeta) schema.GroupKind {
	version, err := schema.ParseGroupVersion(kind.APIVersion)
	if err != nil {
		return schema.GroupKind{}
	}
	return version.WithKind(kind.Kind).GroupKind()
}

func find(fields []field, key string) *yaml.Node {
	if at := slices.IndexFunc(fields, func(f field) bool { return f.key == key }); at >= 0 {
		return resolve(fields[at].node)
	}
	return nil
}

// textOf returns "" for anything but text.
func textOf(node *yaml.Node) string {
	if node == nil || node.Kind != yaml.ScalarNode {
		return ""
	}
	value, _ := scalar(node)
	value, _ = throughJSON(value)
	text, _ := value.(string)
	return text
}
