// Package keytemplate derives one key of a Secret from its others. The syntax is that of
// text/template, cut down to keys, strings and pipelines of a few functions. With no loop, variable or
// nesting, the cost is bounded by the length of the template.
package keytemplate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/certlatch/certlatch/pkg/finding"
)

// MaxSize is the most bytes that a template, or any function in it, may produce.
const MaxSize = 64 << 10

var errTooLarge = fmt.Errorf("the result would have more than %d KiB", MaxSize>>10)

// Template has been parsed and checked.
type Template struct {
	parsed *template.Template
	// Inputs are the keys that it reads.
	Inputs []string
}

// Literal returns a template that produces a text, whatever that has in it.
func Literal(text string) string { return "{{ " + strconv.Quote(text) + " }}" }

// Parse refuses anything but text and actions such as {{ .password | urlescape }}.
func Parse(text string) (*Template, error) {
	parsed, err := template.New("").Funcs(funcMap()).Parse(text)
	if err != nil {
		return nil, fmt.Errorf(`line %s; write a key as {{ .password }} or {{ index . "tls.crt" }}, and use only %s`,
			strings.TrimPrefix(err.Error(), "template: :"), functionNames())
	}
	if len(parsed.Templates()) != 1 {
		return nil, errors.New("it may not define other templates; remove define and block")
	}
	t := &Template{parsed: parsed}
	for _, node := range parsed.Root.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
		case *parse.ActionNode:
			err = t.checkPipeline(node.Pipe)
		default:
			err = errors.New("it may have no condition, loop or other template; remove if, range, with and template")
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(t.Inputs)
	t.Inputs = slices.Compact(t.Inputs)
	return t, nil
}

// checkPipeline wants a value, or a function of one, followed by any number of bare functions.
func (t *Template) checkPipeline(pipe *parse.PipeNode) error {
	first := pipe.Cmds[0].Args
	if isFunction(first[0]) {
		first = first[1:]
	}
	isBare := func(command *parse.CommandNode) bool { return len(command.Args) == 1 && isFunction(command.Args[0]) }
	valid := len(pipe.Decl) == 0 && t.addValue(first)
	for _, command := range pipe.Cmds[1:] {
		valid = valid && isBare(command)
	}
	if !valid {
		return fmt.Errorf(`%.100q is not supported; write a key as {{ .password }} or {{ index . "tls.crt" }}, `+
			"and pipe it only through %s", pipe, functionNames())
	}
	return nil
}

func isFunction(node parse.Node) bool {
	identifier, ok := node.(*parse.IdentifierNode)
	return ok && functions[identifier.Ident] != nil
}

// addValue reports whether some words are a string or a key, and notes a key among the inputs.
func (t *Template) addValue(words []parse.Node) bool {
	if len(words) == 0 {
		return false
	}
	switch last := words[len(words)-1].(type) {
	case *parse.FieldNode:
		t.Inputs = append(t.Inputs, last.Ident[0])
		return len(words) == 1 && len(last.Ident) == 1
	case *parse.StringNode:
		if len(words) == 3 && words[0].String() == "index" && words[1].Type() == parse.NodeDot {
			t.Inputs = append(t.Inputs, last.Text)
			return true
		}
		return len(words) == 1
	}
	return false
}

func functionNames() string { return finding.List(slices.Sorted(maps.Keys(functions))) }

// Render returns the value for a Secret's data. Its errors quote no value.
func (t *Template) Render(data map[string][]byte) ([]byte, error) {
	inputs := map[string]string{}
	for _, key := range t.Inputs {
		if len(data[key]) == 0 {
			return nil, fmt.Errorf("it reads %.100q, which the Secret does not have", key)
		}
		inputs[key] = string(data[key])
	}
	var out limitedBuffer
	err := t.parsed.Execute(&out, inputs)
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if err == nil && len(out) == 0 {
		err = errors.New("the result is empty")
	}
	return out, err
}

type limitedBuffer []byte

func (b *limitedBuffer) Write(text []byte) (int, error) {
	if len(*b)+len(text) > MaxSize {
		return 0, errTooLarge
	}
	*b = append(*b, text...)
	return len(text), nil
}
