package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// decoder turns the nodes of a document into the values that kubectl would send. kubectl's own
// library would parse the text again, and hold four copies of it at once.
type decoder struct {
	document
	// rootLine is where the document's content begins.
	rootLine int
	// duplicateKey is set if a mapping has a key twice, which matters only in a wanted object.
	duplicateKey *Error
}

// unreadable stands for the library's errors, which quote the value.
func (d *decoder) unreadable() *Error {
	return d.errorf(d.rootLine, "Kubernetes cannot read this document; check its aliases, merge keys and tags, "+
		"and put a key or value such as null, .inf or !!x in quotes")
}

// field is an entry of a mapping, or an item of a sequence, whose key is its index.
type field struct {
	key  string
	line int
	node *yaml.Node
}

// decode returns the value of a field, and appends its place and those within it.
func (d *decoder) decode(f field, to *places) (any, *Error) {
	start := len(*to)
	*to = append(*to, place{key: f.key, line: int32(d.linesBefore + f.line)})
	value, err := d.value(resolve(f.node), to)
	(*to)[start].text, _ = value.(string)
	(*to)[start].within = int32(len(*to) - start - 1)
	return value, err
}

func (d *decoder) value(node *yaml.Node, to *places) (_ any, err *Error) {
	switch node.Kind {
	case yaml.MappingNode:
		fields, err := d.fields(node)
		values := make(map[string]any, len(fields))
		for i := 0; i < len(fields) && err == nil; i++ {
			values[fields[i].key], err = d.decode(fields[i], to)
		}
		return values, err
	case yaml.SequenceNode:
		values := make([]any, len(node.Content))
		for i := 0; i < len(values) && err == nil; i++ {
			item := node.Content[i]
			values[i], err = d.decode(field{strconv.Itoa(i), item.Line, item}, to)
		}
		return values, err
	default:
		value, err := scalar(node)
		if err == nil {
			value, err = throughJSON(value)
		}
		if err != nil {
			return nil, d.unreadable()
		}
		return value, nil
	}
}

// fields returns those of a mapping, with its merge keys applied. For kubectl a later field replaces an earlier
// one, even if only the later one is merged in.
func (d *decoder) fields(mapping *yaml.Node) ([]field, *Error) {
	all, err := d.appendFields(make([]field, 0, len(mapping.Content)/2), mapping)
	fields, index := all[:0], map[string]int{}
	for _, f := range all {
		if at, found := index[f.key]; found {
			fields[at] = f
		} else {
			index[f.key] = len(fields)
			fields = append(fields, f)
		}
	}
	return fields, err
}

func (d *decoder) appendFields(fields []field, mapping *yaml.Node) (_ []field, err *Error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, d.unreadable()
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if isMergeKey(pair[0]) {
			for _, source := range slices.Backward(mergeSources(pair[1])) {
				if fields, err = d.appendFields(fields, resolve(source)); err != nil {
					return nil, err
				}
			}
			continue
		}
		key, isValid := keyOf(resolve(pair[0]))
		if !isValid {
			return nil, d.unreadable()
		}
		if first, repeated := lines[key]; repeated && d.duplicateKey == nil {
			d.duplicateKey = d.errorf(pair[0].Line,
				"this key is also on line %d; remove one, or put --- between two objects", d.linesBefore+first)
		}
		lines[key] = pair[0].Line
		fields = append(fields, field{key, pair[0].Line, pair[1]})
	}
	return fields, nil
}

func isMergeKey(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Value == "<<" && (key.Tag == "!!merge" || key.Tag == bareTag)
}

// mergeSources returns the mappings that a merge key brings, of which the first prevails.
func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

// booleans are those of YAML 1.1, which kubectl follows. The parser knows only true and false.
var booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// scalar returns what a node means in YAML 1.1. Its error may quote the value.
func scalar(node *yaml.Node) (value any, err error) {
	if truth, found := booleans[node.Value]; found && (node.Style == 0 || node.Tag == "!!bool") {
		return truth, nil
	}
	switch node.Tag {
	case jsonTag:
		err = utiljson.Unmarshal([]byte(node.Value), &value)
		return value, err
	case "", "!!null", "!!bool", "!!int", "!!float", "!!binary":
		err = node.Decode(&value)
		return value, err
	case "!!timestamp":
		return node.Value, node.Decode(&value)
	default:
		return node.Value, nil
	}
}

// throughJSON returns a scalar as it arrives at the API server, where 3.0 has become 3.
func throughJSON(value any) (arrived any, _ error) {
	switch value := value.(type) {
	case nil, bool, int64:
		return value, nil
	case int:
		return int64(value), nil
	case string:
		if utf8.ValidString(value) {
			return value, nil
		}
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(text, &arrived)
	return arrived, err
}

// keyOf returns the text that kubectl makes of a key.
func keyOf(node *yaml.Node) (key string, isValid bool) {
	value, err := scalar(node)
	switch value := value.(type) {
	case string:
		if !utf8.ValidString(value) {
			value = string([]rune(value))
		}
		return value, err == nil
	case bool, int, int64:
		return fmt.Sprint(value), true
	case float64:
		text := strconv.FormatFloat(value, 'g', -1, 32)
		return cmp.Or(notFinite[text], text), true
	}
	return "", false
}

var notFinite = map[string]string{"+Inf": ".inf", "-Inf": "-.inf", "NaN": ".nan"}
