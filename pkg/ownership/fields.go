package ownership

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The table finds things in a resource by paths, in which
//
//	a.b        is the field b of a, and a[b.c/d] the field b.c/d
//	a[]        is each element of a list, and a{} each key of a mapping
//	/a         begins at the resource, and not at the rule's each
//	(x,y)      is the texts x and y themselves, and (unknown) something that the resource does not show
//
// A path may be followed by "if" and conditions joined by "and":
//
//	a, !a      a is, or is not, there and neither empty nor false
//	a=x|y      some value of a is x or y, and a!=x|y none is

// unknown is the value of (unknown).
const unknown = "unknown"

// The steps that are no field's name.
const (
	eachElement = "[]"
	eachKey     = "{}"
)

var pathStep = regexp.MustCompile(`^\.?(\[\]|\{\}|\[[^\]]+\]|\w+)`)

// scope is where paths begin.
type scope struct{ resource, here any }

type path struct {
	fromResource bool
	steps        []string
	constants    []any
}

func parsePath(text string) (p path, _ error) {
	if constants, found := strings.CutPrefix(text, "("); found {
		for constant := range strings.SplitSeq(strings.TrimSuffix(constants, ")"), ",") {
			p.constants = append(p.constants, constant)
		}
		return p, nil
	}
	rest, fromResource := strings.CutPrefix(text, "/")
	for p.fromResource = fromResource; rest != ""; {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return p, fmt.Errorf("%q is not a path", text)
		}
		step := match[1]
		if step != eachElement {
			step = strings.Trim(step, "[]")
		}
		p.steps, rest = append(p.steps, step), rest[len(match[0]):]
	}
	return p, nil
}

// find returns the values at the path. It passes over whatever has another shape than the path expects.
func (p path) find(s scope) []any {
	switch {
	case p.constants != nil:
		return p.constants
	case p.fromResource:
		return descend(nil, s.resource, p.steps)
	}
	return descend(nil, s.here, p.steps)
}

func descend(found []any, value any, steps []string) []any {
	if value == nil {
		return found
	}
	if len(steps) == 0 {
		return append(found, value)
	}
	fields, _ := value.(map[string]any)
	switch steps[0] {
	case eachElement:
		elements, _ := value.([]any)
		for _, element := range elements {
			found = descend(found, element, steps[1:])
		}
	case eachKey:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			found = append(found, key)
		}
	default:
		found = descend(found, fields[steps[0]], steps[1:])
	}
	return found
}

// remove deletes the fields at the path.
func (p path) remove(resource map[string]any) {
	last := len(p.steps) - 1
	for _, parent := range descend(nil, resource, p.steps[:last]) {
		if fields, ok := parent.(map[string]any); ok {
			delete(fields, p.steps[last])
		}
	}
}

type condition struct {
	path    path
	negated bool
	// oneOf is nil if any value will do.
	oneOf []string
}

func parseCondition(text string) (c condition, err error) {
	subject, values, compares := strings.Cut(text, "=")
	if compares {
		c.oneOf = strings.Split(values, "|")
	}
	c.negated = strings.Contains(subject, "!")
	c.path, err = parsePath(strings.Trim(subject, "!"))
	return c, err
}

func (c condition) holds(s scope) bool {
	meets := isSet
	if c.oneOf != nil {
		meets = func(value any) bool { return slices.Contains(c.oneOf, fmt.Sprint(value)) }
	}
	return slices.ContainsFunc(c.path.find(s), meets) != c.negated
}

func isSet(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) > 0
	case []any:
		return len(value) > 0
	}
	return value != "" && value != false
}

// choice is a path that counts only under some conditions.
type choice struct {
	path       path
	conditions []condition
}

func parseChoice(text string) (c choice, err error) {
	subject, conditions, isConditional := strings.Cut(text, " if ")
	if c.path, err = parsePath(subject); err != nil || !isConditional {
		return c, err
	}
	for text := range strings.SplitSeq(conditions, " and ") {
		parsed, err := parseCondition(text)
		if err != nil {
			return c, err
		}
		c.conditions = append(c.conditions, parsed)
	}
	return c, nil
}

// choices is a field of the table, which has one choice or a list of them.
type choices []choice

// UnmarshalJSON implements json.Unmarshaler.
func (c *choices) UnmarshalJSON(data []byte) error {
	texts := make([]string, 1)
	if json.Unmarshal(data, &texts[0]) != nil {
		if err := json.Unmarshal(data, &texts); err != nil {
			return err
		}
	}
	for _, text := range texts {
		parsed, err := parseChoice(text)
		if err != nil {
			return err
		}
		*c = append(*c, parsed)
	}
	return nil
}

// all returns the values of every choice whose conditions hold.
func (c choices) all(s scope) (values []any) {
	for _, option := range c {
		if !slices.ContainsFunc(option.conditions, func(test condition) bool { return !test.holds(s) }) {
			values = append(values, option.path.find(s)...)
		}
	}
	return values
}

// texts returns those of all that are text, and not empty.
func (c choices) texts(s scope) (texts []string) {
	for _, value := range c.all(s) {
		if text, _ := value.(string); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// first returns the first of texts, or "".
func (c choices) first(s scope) string {
	if texts := c.texts(s); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

// mapping returns the entries with text in the first of all, or nil.
func (c choices) mapping(s scope) map[string]string {
	values := c.all(s)
	if len(values) == 0 {
		return nil
	}
	fields, _ := values[0].(map[string]any)
	texts := make(map[string]string, len(fields))
	for key, value := range fields {
		if text, isText := value.(string); isText {
			texts[key] = text
		}
	}
	return texts
}
