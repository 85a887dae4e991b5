package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// parse returns the root of the document, and a fault unless there is just one. Even with a fault it
// returns every root that it reached, since a tool with other rules may take them.
func (d *document) parse() (roots []*yaml.Node, fault *Error) {
	if d.isJSON {
		root, fault := newJSONParser(d).parse(0)
		if fault != nil {
			return nil, fault
		}
		return []*yaml.Node{root}, nil
	}
	roots, err := parseYAML(d.text)
	fixes := findCorrections(d.text)
	for _, root := range roots {
		fixes.apply(root)
	}
	switch {
	case d.badSeparator > 0:
		return roots, d.errorf(d.badSeparator, "only a comment may follow ---; move the rest, or indent it")
	case err != nil || len(roots) > 1:
		// kubectl would silently drop whatever follows the first document.
		return roots, d.syntaxError(err, fixes)
	case len(roots) == 0:
		return []*yaml.Node{{Kind: yaml.ScalarNode, Line: 1}}, nil
	}
	return roots, nil
}

func parseYAML(text []byte) (roots []*yaml.Node, err error) {
	// The library panics where it finds itself in a state that it did not expect.
	defer func() {
		if recover() != nil {
			err = errors.New("the parser failed")
		}
	}()
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, err
		}
		roots = append(roots, document.Content[0])
	}
}

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func isKey(parent *yaml.Node, i int) bool { return parent.Kind == yaml.MappingNode && i%2 == 0 }
