package appset

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"
)

var (
	errMissingParameter = errors.New("its template uses a parameter that no generator gives")
	errSyntax           = errors.New("its template cannot be parsed")
	errExecution        = errors.New("its template cannot be rendered")

	undefinedFunction = regexp.MustCompile(`function "(\w{1,40})" not defined$`)
	missingField      = regexp.MustCompile(`map has no entry for key|can't evaluate field`)
)

// renderer fills in templates, in the set's syntax. It drops the errors of text/template, which quote values.
type renderer struct {
	goTemplate bool
	missingKey string
	budget     *budget
	functions  template.FuncMap
	parsed     map[string]*template.Template
	// deadline is the work of the budget by which the text in hand must be done.
	deadline int
}

func newRenderer(goTemplate bool, options []string, budget *budget) (*renderer, error) {
	r := &renderer{goTemplate: goTemplate, missingKey: "missingkey=default", budget: budget}
	if !goTemplate {
		return r, nil
	}
	for _, option := range options {
		switch option {
		case "missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error":
			r.missingKey = option
		default:
			return nil, errInvalid
		}
	}
	r.functions = r.meteredFunctions()
	r.parsed = map[string]*template.Template{}
	return r, nil
}

// object returns a copy in which every string and key is rendered.
func (r *renderer) object(fields, row object) (object, error) {
	size := 0
	return r.fields(fields, row, &size)
}

func (r *renderer) fields(fields, row object, size *int) (object, error) {
	result := make(object, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, err := r.text(key, row)
		if err != nil {
			return nil, err
		}
		*size += len(name)
		if result[name], err = r.value(fields[key], row, size); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// value adds the bytes that it renders to size.
func (r *renderer) value(value any, row object, size *int) (any, error) {
	if *size > maxValue {
		return nil, r.budget.stop(errTooLarge)
	}
	switch value := value.(type) {
	case string:
		text, err := r.text(value, row)
		*size += len(text)
		return text, err
	case object:
		return r.fields(value, row, size)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			var err error
			if items[i], err = r.value(item, row, size); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	return value, r.budget.spend(stepWork)
}

func (r *renderer) text(text string, row object) (string, error) {
	return r.render(text, row, r.missingKey)
}

// textOrSame leaves a text as it is if the row lacks a parameter for it.
func (r *renderer) textOrSame(text string, row object) (string, error) {
	rendered, err := r.render(text, row, "missingkey=error")
	if errors.Is(err, errMissingParameter) {
		return text, nil
	}
	return rendered, err
}

func (r *renderer) render(text string, row object, missingKey string) (string, error) {
	if err := r.budget.spend(stepWork + len(text)); err != nil || len(row) == 0 || !strings.Contains(text, "{{") {
		return text, err
	}
	if len(text) > maxText {
		return "", r.budget.stop(errTooLarge)
	}
	out := &output{budget: r.budget}
	if !r.goTemplate {
		err := substitute(out, text, row)
		return out.text.String(), err
	}
	parsed, err := r.parse(text)
	if err != nil {
		return "", err
	}
	r.deadline = r.budget.work + maxWorkPerText
	err = parsed.Option(missingKey).Execute(out, row)
	switch {
	case err == nil:
		return out.text.String(), nil
	case r.budget.exceeded != nil:
		return "", r.budget.exceeded
	case missingField.MatchString(err.Error()):
		return "", errMissingParameter
	}
	return "", errExecution
}

// substitute is the older syntax: {{name}} becomes the parameter of that name, and stays if there is none.
func substitute(out *output, text string, row object) error {
	for text != "" {
		before, rest, _ := strings.Cut(text, "{{")
		name, after, closed := strings.Cut(rest, "}}")
		piece := text[:len(text)-len(after)]
		if value, ok := row[strings.TrimSpace(name)].(string); ok && closed {
			piece = before + value
		}
		if _, err := out.Write([]byte(piece)); err != nil {
			return err
		}
		text = after
	}
	return nil
}

func (r *renderer) parse(text string) (*template.Template, error) {
	if parsed, ok := r.parsed[text]; ok {
		return parsed, nil
	}
	if err := r.budget.spend(parseWork + parseWorkPerByte*len(text)); err != nil {
		return nil, err
	}
	parsed, err := template.New("").Funcs(r.functions).Parse(text)
	if err != nil {
		if match := undefinedFunction.FindStringSubmatch(err.Error()); match != nil {
			return nil, fmt.Errorf("its template calls %s, which certlatch does not run", match[1])
		}
		return nil, errSyntax
	}
	for _, defined := range parsed.Templates() {
		meter(defined.Root)
	}
	// Added after parsing, so that a template cannot call them itself.
	parsed.Funcs(template.FuncMap{"pay": r.pay, "payFor": r.payFor})
	if len(r.parsed) == maxParsed {
		clear(r.parsed)
	}
	r.parsed[text] = parsed
	return parsed, nil
}

// meter makes each block pay for its own actions whenever it is entered, and each loop for what it ranges over.
// text/template has no other way to stop a loop or a recursion that writes nothing.
func meter(block *parse.ListNode) {
	if block == nil {
		return
	}
	length := stepWork
	for _, node := range block.Nodes {
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.TextNode:
			continue
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
			node.Pipe.Cmds = append(node.Pipe.Cmds, command("payFor"))
		default:
			length += len(node.String())
			continue
		}
		length += len(branch.Pipe.String())
		meter(branch.List)
		meter(branch.ElseList)
	}
	work := length * stepWork
	pay := command("pay", &parse.NumberNode{
		NodeType: parse.NodeNumber, IsInt: true, Int64: int64(work), Text: strconv.Itoa(work),
	})
	pipe := &parse.PipeNode{NodeType: parse.NodePipe, Cmds: []*parse.CommandNode{pay}}
	block.Nodes = slices.Insert(block.Nodes, 0, parse.Node(&parse.ActionNode{NodeType: parse.NodeAction, Pipe: pipe}))
}

func command(function string, arguments ...parse.Node) *parse.CommandNode {
	words := append([]parse.Node{parse.NewIdentifier(function)}, arguments...)
	return &parse.CommandNode{NodeType: parse.NodeCommand, Args: words}
}

func (r *renderer) pay(work int) (string, error) {
	if work > r.deadline-r.budget.work {
		return "", r.budget.stop(errTooMuchWork)
	}
	return "", r.budget.spend(work)
}

func (r *renderer) payFor(value any) (any, error) {
	size := sizeOf(value)
	if size > maxValue {
		return nil, r.budget.stop(errTooLarge)
	}
	_, err := r.pay(size)
	return value, err
}

// output is what one text renders to.
type output struct {
	text   strings.Builder
	budget *budget
}

func (o *output) Write(piece []byte) (int, error) {
	if o.text.Len()+len(piece) > maxText {
		return 0, o.budget.stop(errTooLarge)
	}
	o.text.Write(piece)
	return len(piece), o.budget.spend(len(piece))
}
