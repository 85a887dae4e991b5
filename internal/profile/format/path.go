package format

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/profile/expr"
)

// Path leads to fields of a resource, as in spec.users[].secretName. [] goes through every item of a
// list, .* through every value of a map, and {a,b} stands for both a and b.
// +kubebuilder:validation:MaxLength=1024
type Path string

// The steps of a Route that are no keys.
const (
	EveryItem  = "[]"
	EveryValue = "*"
)

const maxRoutes = 256

// Route is a path with no alternatives, a step at a time.
type Route []string

var (
	alternatives = regexp.MustCompile(`\{([^{}]*)\}`)
	plainPath    = regexp.MustCompile(`^spec(\.[A-Za-z_][-\w]*|\.\*|\[\])*$`)
	step         = regexp.MustCompile(`[-\w]+|\*|\[\]`)
)

// Routes spells out the path's alternatives, in order.
func (p Path) Routes() ([]Route, error) {
	var routes []Route
	for pending := []string{string(p)}; len(pending) > 0; {
		text := pending[0]
		pending = pending[1:]
		at := alternatives.FindStringSubmatchIndex(text)
		switch {
		case len(routes)+len(pending) > maxRoutes:
			return nil, fmt.Errorf("it has more than %d alternatives; split the entry", maxRoutes)
		case at != nil:
			var spelled []string
			for choice := range strings.SplitSeq(text[at[2]:at[3]], ",") {
				spelled = append(spelled, text[:at[0]]+strings.TrimSpace(choice)+text[at[1]:])
			}
			pending = append(spelled, pending...)
		case plainPath.MatchString(text):
			routes = append(routes, step.FindAllString(text, -1))
		default:
			return nil, errors.New("it is not a path; write it in the form spec.users[].passwordSecret.name")
		}
	}
	return routes, nil
}

// Match is one place to which a route leads.
type Match struct {
	// Path has the indexes and keys that were taken.
	Path string
	// Value is nil if the field is absent.
	Value any
	// Parent is the object that has the field, or would.
	Parent map[string]any
	// Items are those of each list and map on the way.
	Items []any
}

// Follow returns every match in a resource. An absent list or map has none, and any other absent field has one.
func (r Route) Follow(resource map[string]any) ([]Match, error) {
	matches := []Match{{Value: resource}}
	for _, step := range r {
		var next []Match
		for _, m := range matches {
			inner, err := m.take(step)
			if err != nil {
				return nil, err
			}
			next = append(next, inner...)
		}
		matches = next
	}
	return matches, nil
}

func (m Match) take(step string) (inner []Match, _ error) {
	object, isObject := m.Value.(map[string]any)
	list, isList := m.Value.([]any)
	item := func(path string, value any) Match {
		return Match{Path: m.Path + path, Value: value, Items: append(slices.Clip(m.Items), value)}
	}
	switch {
	case m.Value != nil && ((step == EveryItem && !isList) || (step != EveryItem && !isObject)):
		return nil, &expr.WrongType{Field: m.Path, Value: m.Value}
	case step == EveryItem:
		for i, value := range list {
			inner = append(inner, item(fmt.Sprintf("[%d]", i), value))
		}
	case step == EveryValue:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			inner = append(inner, item(fmt.Sprintf("[%.63q]", key), object[key]))
		}
	default:
		inner = []Match{{strings.TrimPrefix(m.Path+"."+step, "."), object[step], object, m.Items}}
	}
	return inner, nil
}

// Name returns the value, which must be a string if it is present.
func (m Match) Name() (string, error) {
	name, isText := m.Value.(string)
	if m.Value != nil && !isText {
		return "", &expr.WrongType{Field: m.Path, Value: m.Value}
	}
	return name, nil
}
