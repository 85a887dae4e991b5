package manifest

import (
	"math"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Kubernetes reads YAML 1.1, in which these words are not strings.
var (
	oldTrue  = []string{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}
	oldFalse = []string{"n", "N", "no", "No", "NO", "off", "Off", "OFF"}
)

// converter turns a tree into the values of an unstructured object. The YAML library's own
// conversion quotes values in its errors, and compares each key of a mapping with every other.
type converter struct {
	*reader
	file file
	// ambiguity is set if a mapping has a key twice. That matters only in an object that is wanted.
	ambiguity error
}

func (c *converter) value(node *yaml.Node, depth int, aliased bool) (any, error) {
	const bytesPerValue = 16
	if aliased {
		c.aliasBytes += bytesPerValue + len(node.Value)
	}
	switch c.values++; {
	case c.values > maxValues:
		return nil, c.file.errorf(node.Line, "the input has more than %d values; check a part at a time", maxValues)
	case depth > maxDepth:
		return nil, c.file.errorf(node.Line, "%v", errDeep)
	case c.aliasBytes > maxAliasBytes:
		return nil, c.file.errorf(node.Line, "aliases expand to more than %d MiB; use fewer of them", maxAliasBytes>>20)
	}

	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, depth, true)
	case yaml.MappingNode:
		return c.mapping(node, depth, aliased)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = c.value(item, depth+1, aliased); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return scalar(node), nil
	}
}

func (c *converter) mapping(node *yaml.Node, depth int, aliased bool) (map[string]any, error) {
	fields, lines := map[string]any{}, map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		if aliased {
			c.aliasBytes += len(key.Value)
		}
		value, err := c.value(pair[1], depth+1, aliased)
		switch first, repeated := lines[key.Value]; {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, c.file.errorf(key.Line, "a key is not text; if the file is a template, render it first")
		case key.ShortTag() == "!!merge":
			merge(fields, value)
			continue
		case repeated && c.ambiguity == nil:
			c.ambiguity = c.file.errorf(key.Line, "this key is also on line %d; remove one, or put --- between two objects", first)
		}
		fields[key.Value], lines[key.Value] = value, key.Line
	}
	return fields, nil
}

// merge adds the fields of a mapping, or of a list of them, that are not there yet.
func merge(fields map[string]any, from any) {
	switch from := from.(type) {
	case []any:
		for _, item := range from {
			merge(fields, item)
		}
	case map[string]any:
		for key, value := range from {
			if _, has := fields[key]; !has {
				fields[key] = value
			}
		}
	}
}

func scalar(node *yaml.Node) any {
	var value any
	switch tag := node.ShortTag(); {
	case node.Style == 0 && slices.Contains(oldTrue, node.Value):
		return true
	case node.Style == 0 && slices.Contains(oldFalse, node.Value):
		return false
	case tag == "!!str" || tag == "!!timestamp" || node.Decode(&value) != nil:
		return node.Value
	}
	switch number := value.(type) {
	case int:
		return int64(number)
	case uint64:
		return float64(number)
	case float64:
		// On its way through JSON, 3.0 becomes 3.
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number)
		}
	}
	return value
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
