package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// jsonTag marks a number or a boolean that is to be read by the rules of JSON.
const jsonTag = "json value"

// jsonParser makes nodes of valid JSON, some of which the YAML parser would refuse or misread.
type jsonParser struct {
	*document
	decoder *json.Decoder
	// line is that of position in the text.
	position, line int
}

func newJSONParser(d *document) *jsonParser {
	p := &jsonParser{document: d, decoder: json.NewDecoder(bytes.NewReader(d.text)), line: 1}
	p.decoder.UseNumber()
	return p
}

// parse returns the next key or value, or nil at the end of an object or array.
func (p *jsonParser) parse(depth int) (*yaml.Node, *Error) {
	token, err := p.decoder.Token()
	end := int(p.decoder.InputOffset())
	p.line += bytes.Count(p.text[p.position:end], []byte("\n"))
	p.position = end

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch text, isText := token.(string); {
	case err != nil:
		return nil, p.errorf(p.line, "%v", errNotJSON)
	case token == json.Delim('}') || token == json.Delim(']'):
		return nil, nil
	case depth > maxDepth:
		return nil, p.beyondLimit(p.line, "%v", errDeep)
	case token == json.Delim('{'):
		node.Kind = yaml.MappingNode
	case token == json.Delim('['):
		node.Kind = yaml.SequenceNode
	case isText:
		node.Tag, node.Style, node.Value = "!!str", yaml.DoubleQuotedStyle, text
	case token == nil:
		node.Tag, node.Value = "!!null", "null"
	default:
		node.Tag, node.Value = jsonTag, fmt.Sprint(token)
	}
	for node.Kind != yaml.ScalarNode {
		inner, err := p.parse(depth + 1)
		if err != nil {
			return nil, err
		}
		if inner == nil {
			break
		}
		node.Content = append(node.Content, inner)
	}
	return node, nil
}
