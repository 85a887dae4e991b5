package check

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// maxTemplate is the longest template that is parsed. The parser's stack grows with the nesting.
const maxTemplate = 16 << 10

// endsLine matches a template that has a line break after its one action, as a block scalar has.
var endsLine = regexp.MustCompile(`^\{\{[^{}]*[^-{}]\}\}\n+$`)

// anyLine stands for the value of such a template.
const anyLine = "q7ZfK2mXw9RtL4vB\n"

// templateLiterals returns the values of the templates that have nothing to fill in, or anyLine.
func templateLiterals(templates map[string]string) state.Data {
	literals := state.Data{}
	for key, text := range templates {
		// External Secrets can be given other delimiters.
		mayBeAction := func(delimiter string) bool { return strings.Contains(text, delimiter) }
		if !slices.ContainsFunc([]string{"{{", "[[", "<<", "<%", "(("}, mayBeAction) {
			literals[key] = []byte(text)
		} else if endsLine.MatchString(text) {
			literals[key] = []byte(anyLine)
		}
	}
	return literalsOf(literals)
}

// checkInputs reports a template that uses a field which is not fetched. External Secrets then fails,
// and writes none of the keys.
func (it *subject) checkInputs(entry state.Entry, s *supply) (findings []report.Finding) {
	if s.inputs == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(s.templates)) {
		if missing := sets.List(fieldsUsedBy(s.templates[key]).Delete(s.inputs...)); len(missing) > 0 {
			f := it.fault(report.Error, entry, state.Faulty(v1alpha1.ReasonInvalidSecret,
				"%s will never write it, because its template of %.100s uses %.300s and it fetches only %.300s; "+
					"correct the template, or add that to its data",
				s, key, finding.List(missing), finding.List(s.inputs)))
			findings = append(findings, f.At(s.File, s.LineOf(s.templates[key], "spec")))
		}
	}
	return findings
}

// fieldsUsedBy returns the fields that every run of a template reads.
func fieldsUsedBy(text string) sets.Set[string] {
	fields, tree := sets.New[string](), parse.New("")
	tree.Mode = parse.SkipFuncCheck
	if len(text) > maxTemplate {
		return fields
	}
	if _, err := tree.Parse(text, "", "", map[string]*parse.Tree{}); err == nil {
		for _, node := range tree.Root.Nodes {
			addFields(fields, node)
		}
	}
	return fields
}

// addFields leaves out what only a branch reads.
func addFields(fields sets.Set[string], node parse.Node) {
	switch node := node.(type) {
	case *parse.FieldNode:
		// Deeper fields are those of Helm's values, since what is fetched is flat.
		if len(node.Ident) == 1 {
			fields.Insert(node.Ident[0])
		}
	case *parse.ActionNode:
		addFields(fields, node.Pipe)
	case *parse.IfNode:
		addFields(fields, node.Pipe)
	case *parse.WithNode:
		addFields(fields, node.Pipe)
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			arguments := command.Args
			if function := arguments[0].String(); function == "and" || function == "or" {
				arguments = arguments[:min(len(arguments), 2)]
			}
			for _, argument := range arguments {
				addFields(fields, argument)
			}
		}
	}
}
