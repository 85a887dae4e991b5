package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// errTooCostly ends an evaluation at the CostLimit.
var errTooCostly = fmt.Errorf("its profile's expressions cost more than the limit of %d", CostLimit)

// Frame gives variables their values. After an error its methods return zero values, and Err has the
// first. It is not safe for concurrent use.
type Frame struct {
	*run
	outer *Frame
	name  string
	value func() any
}

// run is what a frame shares with its descendants.
type run struct {
	programs *Programs
	cost     uint64
	err      error
}

// NewFrame returns one with no variables.
func (p *Programs) NewFrame() *Frame { return &Frame{run: &run{programs: p}} }

// With returns a frame that has one more variable.
func (f *Frame) With(name string, value any) *Frame {
	return &Frame{f.run, f, name, func() any { return value }}
}

// WithLazy is With for a value that is worked out once, when it is first used.
func (f *Frame) WithLazy(name string, compute func() any) *Frame {
	inner := &Frame{run: f.run, outer: f, name: name}
	inner.value = func() any {
		value := compute()
		inner.value = func() any { return value }
		return value
	}
	return inner
}

// Let is WithLazy for the result of an expression.
func (f *Frame) Let(name string, v Value) *Frame {
	return f.WithLazy(name, func() any {
		result, err := f.try(string(v))
		if err != nil {
			return types.WrapErr(err)
		}
		return result
	})
}

// ResolveName implements interpreter.Activation.
func (f *Frame) ResolveName(name string) (any, bool) {
	for ; f.outer != nil; f = f.outer {
		if f.name == name {
			return f.value(), true
		}
	}
	return nil, false
}

// Parent implements interpreter.Activation.
func (*Frame) Parent() interpreter.Activation { return nil }

// Err returns the first error.
func (f *Frame) Err() error { return f.err }

// Fail makes an error the frame's, unless that has one. It may be nil.
func (f *Frame) Fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *Frame) try(source string) (ref.Val, error) {
	if f.cost > CostLimit {
		return nil, errTooCostly
	}
	result, details, err := f.programs.bySource[source].Eval(f)
	if _, cancelled := errors.AsType[interpreter.EvalCancelledError](err); cancelled {
		f.cost = CostLimit + 1
		return nil, errTooCostly
	}
	if cost := details.ActualCost(); cost != nil {
		f.cost += *cost
	}
	return result, err
}

// eval returns nil for a value that is absent.
func (f *Frame) eval(source string) ref.Val {
	if source == "" || f.err != nil {
		return nil
	}
	result, err := f.try(source)
	if _, namesField := errors.AsType[*WrongType](err); err != nil && !namesField && !errors.Is(err, errTooCostly) {
		err = fmt.Errorf("its profile fails on %.80q: %.200s", strings.Join(strings.Fields(source), " "), err.Error())
	}
	if f.Fail(err); err != nil {
		return nil
	}
	return present(result)
}

func (f *Frame) unexpected(source string, v ref.Val) { f.Fail(&WrongType{source, v.Value()}) }

// Is reports whether a condition holds. An empty one does not.
func (f *Frame) Is(c Condition) bool {
	result := f.eval(string(c))
	if _, isBool := result.(types.Bool); result != nil && !isBool {
		f.unexpected(string(c), result)
	}
	return result == types.True
}

// Allows is Is, but an empty condition holds.
func (f *Frame) Allows(c Condition) bool { return c == "" || f.Is(c) }

// Items returns those of a list.
func (f *Frame) Items(v Value) (items []ref.Val) {
	switch list := f.eval(string(v)).(type) {
	case nil:
	case traits.Lister:
		for each := list.Iterator(); each.HasNext() == types.True; {
			items = append(items, each.Next())
		}
	default:
		f.unexpected(string(v), list)
	}
	return items
}

// Text fills in a text. It is "" as a whole if any of its expressions gives an absent value.
func (f *Frame) Text(t Text) string {
	text, _ := f.Escaped(t, func(result string) string { return result })
	return text
}

// Escaped is Text with each result passed through a function, and tells an absent text from an empty one.
func (f *Frame) Escaped(t Text, escape func(string) string) (_ string, isPresent bool) {
	var text strings.Builder
	for _, part := range f.programs.texts[t] {
		if !part.isCEL {
			text.WriteString(part.text)
			continue
		}
		result := f.eval(part.text)
		if result == nil {
			return "", false
		}
		text.WriteString(escape(f.format(part.text, result)))
	}
	return text.String(), true
}

func (f *Frame) format(source string, v ref.Val) string {
	switch v := v.(type) {
	case types.String:
		return string(v)
	case types.Int:
		return strconv.FormatInt(int64(v), 10)
	}
	f.unexpected(source, v)
	return ""
}

// Texts fills in a list, and leaves out what is empty. An item that is one expression may give a list itself.
func (f *Frame) Texts(list []Text) (texts []string) {
	var add func(source string, v ref.Val)
	add = func(source string, v ref.Val) {
		if inner, isList := v.(traits.Lister); isList {
			for each := inner.Iterator(); each.HasNext() == types.True; {
				add(source, present(each.Next()))
			}
		} else if v != nil && v != types.String("") {
			texts = append(texts, f.format(source, v))
		}
	}
	for _, t := range list {
		if parts := f.programs.texts[t]; len(parts) == 1 && parts[0].isCEL {
			add(parts[0].text, f.eval(parts[0].text))
		} else {
			add("", types.String(f.Text(t)))
		}
	}
	return texts
}

// Labels fills in the values of a map, and leaves out those that are absent. It returns nil for none.
func (f *Frame) Labels(texts map[string]Text) (labels map[string]string) {
	for key, t := range texts {
		if value, isPresent := f.Escaped(t, func(result string) string { return result }); isPresent {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[key] = value
		}
	}
	return labels
}
