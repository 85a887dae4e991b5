// Package expr compiles and evaluates the CEL in a profile.
package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
)

// CostLimit bounds all that one Frame and its descendants evaluate, in CEL's own units.
const CostLimit = 1_000_000

// Value is CEL of any type.
// +kubebuilder:validation:MaxLength=8192
type Value string

// Condition is CEL that gives true or false.
// +kubebuilder:validation:MaxLength=8192
// +kubebuilder:validation:Format=condition
type Condition string

// UnmarshalJSON also takes a boolean, which is what YAML makes of the CEL true.
func (c *Condition) UnmarshalJSON(text []byte) error {
	if _, err := strconv.ParseBool(string(text)); err == nil {
		*c = Condition(text)
		return nil
	}
	return json.Unmarshal(text, (*string)(c))
}

// Scope has the variables that an expression may use.
type Scope struct{ env *cel.Env }

// NewScope returns one with no variables.
func NewScope() Scope { return Scope{library()} }

// Declaration gives a variable its type.
type Declaration struct {
	Name string
	Type *cel.Type
}

// With returns a scope that has more variables.
func (s Scope) With(variables ...Declaration) (Scope, error) {
	var options []cel.EnvOption
	for _, v := range variables {
		if _, issues := s.env.Parse(v.Name); issues.Err() != nil || s.declares(v.Name) {
			return s, fmt.Errorf("the name %s is taken; choose another", v.Name)
		}
		options = append(options, cel.Variable(v.Name, v.Type))
	}
	env, err := s.env.Extend(options...)
	return Scope{env}, err
}

func (s Scope) declares(name string) bool {
	for _, v := range s.env.Variables() {
		if v.Name() == name {
			return true
		}
	}
	return false
}

// Programs has the compiled expressions of one profile. Once all are compiled, it is safe for concurrent use.
type Programs struct {
	bySource map[string]cel.Program
	texts    map[Text][]part
}

// NewPrograms returns none so far.
func NewPrograms() *Programs { return &Programs{map[string]cel.Program{}, map[Text][]part{}} }

// AddValue compiles an expression and returns its type.
func (p *Programs) AddValue(s Scope, v Value) (*cel.Type, error) { return p.add(s, string(v)) }

// AddCondition compiles a condition.
func (p *Programs) AddCondition(s Scope, c Condition) error {
	result, err := p.add(s, string(c))
	if err == nil && !isOneOf(result, types.BoolKind) {
		return fmt.Errorf("it gives %s; make it give true or false", result)
	}
	return err
}

// AddText compiles the expressions in a text. One that stands alone in a list may give a list itself.
func (p *Programs) AddText(s Scope, t Text, inList bool) error {
	parts, err := t.split()
	if err != nil {
		return err
	}
	p.texts[t] = parts
	allowed := []types.Kind{types.StringKind, types.IntKind, types.OpaqueKind}
	if inList && len(parts) == 1 {
		allowed = append(allowed, types.ListKind)
	}
	for _, part := range parts {
		if !part.isCEL {
			continue
		}
		result, err := p.add(s, part.text)
		if err != nil {
			return err
		}
		if !isOneOf(result, allowed...) {
			return fmt.Errorf("${%s} gives %s; make it give a string", part.text, result)
		}
	}
	return nil
}

func isOneOf(t *cel.Type, kinds ...types.Kind) bool {
	return t.Kind() == types.DynKind || slices.Contains(kinds, t.Kind())
}

func (p *Programs) add(s Scope, source string) (*cel.Type, error) {
	checked, issues := s.env.Compile(source)
	if issues.Err() != nil {
		return nil, explain(source, issues.Errors()[0])
	}
	program, err := s.env.Program(checked, cel.CostLimit(CostLimit), cel.EvalOptions(cel.OptOptimize))
	p.bySource[source] = program
	return checked.OutputType(), err
}

func explain(source string, first *cel.Error) error {
	cause := strings.TrimSuffix(first.Message, " (in container '')")
	if strings.Contains(source, "${") {
		return errors.New(cause + "; this field is CEL as a whole, so leave out the ${ }")
	}
	return fmt.Errorf("%s, at column %d of %.60q; correct the CEL", cause, first.Location.Column()+1, source)
}
