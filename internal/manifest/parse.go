package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var (
	errLongDocument = fmt.Errorf("a document is larger than %d MiB; split it into several", maxDocumentBytes>>20)
	errDeep         = fmt.Errorf("values are nested more than %d deep, which no manifest needs", maxDepth)

	// A YAML mapping may also begin with a brace, but hardly with a quoted key.
	startsAsJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	yamlError    = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	unknownAlias = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced`)
)

// documents yields the root of each document, until the first error.
func (f file) documents(text []byte) iter.Seq2[*yaml.Node, error] {
	next := f.yamlDocuments(text)
	if startsAsJSON.Match(text) && !bytes.Contains(text, []byte("\n---")) {
		next = f.jsonDocuments(text)
	}
	return func(yield func(*yaml.Node, error) bool) {
		for {
			root, err := next()
			if errors.Is(err, io.EOF) || !yield(root, err) || err != nil {
				return
			}
		}
	}
}

func (f file) yamlDocuments(text []byte) func() (*yaml.Node, error) {
	rest := bytes.NewReader(text)
	allowance := &io.LimitedReader{R: rest}
	decoder := yaml.NewDecoder(allowance)
	return func() (*yaml.Node, error) {
		allowance.N = maxDocumentBytes
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case allowance.N == 0 && rest.Len() > 0:
			return nil, f.errorf(lineAt(text, len(text)-rest.Len()), "%v", errLongDocument)
		case errors.Is(err, io.EOF):
			return nil, err
		case err != nil:
			return nil, f.notYAML(text, err)
		}
		return document.Content[0], nil
	}
}

// notYAML passes on the parser's words, which are fixed but for the name of an unknown alias.
// That name is often a password that begins with an asterisk.
func (f file) notYAML(text []byte, err error) error {
	if alias := unknownAlias.FindStringSubmatch(err.Error()); alias != nil {
		return f.errorf(lineAt(text, bytes.Index(text, []byte("*"+alias[1]))), "an alias refers to no anchor; put a value that begins with * in quotes")
	}
	line, cause := 1, "it cannot be parsed"
	if match := yamlError.FindStringSubmatch(err.Error()); match != nil {
		line, _ = strconv.Atoi(match[1])
		cause = match[2]
	}
	line = max(line, 1)
	// The parser may blame a line shortly before the slip, or after it.
	lines := bytes.SplitN(text, []byte("\n"), line+2)
	near := bytes.Join(lines[min(max(line-3, 0), len(lines)):min(line+1, len(lines))], []byte("\n"))
	for _, slip := range slips {
		if slip.pattern.Match(near) {
			return f.errorf(line, "this is not YAML: %s; %s", cause, slip.fix)
		}
	}
	return f.errorf(line, "this is not YAML: %s; check the indentation and the quotes from here on", cause)
}

// slips are the usual causes that the parser's words do not give away.
var slips = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`{{`), "if the file is a template, render it first"},
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`\x{a0}`), "replace the no-break space with a plain one"},
	{regexp.MustCompile(`(?m)^\s*//`), "remove the // comment, which neither YAML nor JSON has"},
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:max(offset, 0)], []byte("\n"))
}

// jsonParser builds the same tree as the YAML parser, which knows neither JSON's surrogate pairs
// nor one value after another.
type jsonParser struct {
	*json.Decoder
	text []byte
	// line is that of offset. start is where the document began.
	line, offset, start int
}

func (f file) jsonDocuments(text []byte) func() (*yaml.Node, error) {
	p := &jsonParser{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	p.UseNumber()
	return func() (*yaml.Node, error) {
		if p.start = int(p.InputOffset()); len(bytes.TrimSpace(text[p.start:])) == 0 {
			return nil, io.EOF
		}
		root, err := p.value(0)
		switch {
		case errors.Is(err, errDeep), errors.Is(err, errLongDocument):
			return nil, f.errorf(p.line, "%v", err)
		case err != nil:
			return nil, f.errorf(lineAt(text, int(p.InputOffset())), "this is not JSON; check the commas, quotes and brackets here, and remove any comments")
		}
		return root, nil
	}
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	token, err := p.Token()
	end := int(p.InputOffset())
	p.line, p.offset = p.line+bytes.Count(p.text[p.offset:end], []byte("\n")), end
	switch {
	case err != nil:
		return nil, err
	case depth > maxDepth:
		return nil, errDeep
	case end-p.start > maxDocumentBytes:
		return nil, errLongDocument
	}

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.More() {
			child, err := p.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = p.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}
