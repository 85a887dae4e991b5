package format

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/certlatch/certlatch/internal/keytemplate"
	"github.com/certlatch/certlatch/internal/profile/expr"
)

var (
	object = cel.MapType(cel.StringType, cel.DynType)

	// ofResource are in scope everywhere.
	ofResource = []expr.Declaration{
		{Name: "name", Type: cel.StringType}, {Name: "ns", Type: cel.StringType}, {Name: "arrived", Type: cel.BoolType},
		{Name: "metadata", Type: object}, {Name: "spec", Type: object}, {Name: "status", Type: object},
	}
	ofMatch = []expr.Declaration{
		{Name: "item", Type: cel.DynType}, {Name: "items", Type: cel.ListType(cel.DynType)},
		{Name: "parent", Type: object}, {Name: "path", Type: cel.StringType},
	}
	ofOther = []expr.Declaration{{Name: "other", Type: object}}

	// bindings are the further variables that a type's fields have, from the named field on.
	bindings = map[string][]expr.Declaration{
		"Secret.Field":      append([]expr.Declaration{{Name: "each", Type: cel.DynType}}, ofMatch...),
		"Secret.ShownAs":    {{Name: "secret", Type: cel.StringType}},
		"Supplied.Field":    ofMatch,
		"Image.Field":       ofMatch,
		"Related.Supplied":  ofOther,
		"Restore.Pending":   ofOther,
		"Poolers.Belongs":   ofOther,
		"Passwords.Applied": {{Name: "change", Type: object}},
	}
)

// Compiled has a profile's expressions and paths, ready for use.
type Compiled struct {
	*expr.Programs
	// Routes has those of every path, and of every Supplied's Fields.
	Routes map[Path][]Route
}

// Compile checks all that the schema cannot, and returns every fault with its line.
func (p *Profile) Compile() (*Compiled, error) {
	c := &compiler{source: p.Source, Compiled: &Compiled{expr.NewPrograms(), map[Path][]Route{}}}
	scope, err := expr.NewScope().With(ofResource...)
	if err != nil {
		return nil, err
	}
	c.walk(reflect.ValueOf(*p), scope, "", false)
	return c.Compiled, errors.Join(append(p.crossCheck(), c.errs...)...)
}

// compiler finds expressions and paths by their types, so that a new field cannot go unchecked.
type compiler struct {
	*Compiled
	source Source
	errs   []error
}

func (c *compiler) check(field string, err error) {
	if err != nil {
		c.errs = append(c.errs, c.source.Errorf(field, "%v", err))
	}
}

func (c *compiler) walk(v reflect.Value, scope expr.Scope, field string, inList bool) {
	if v.IsZero() {
		return
	}
	switch value := v.Interface().(type) {
	case expr.Value:
		_, err := c.AddValue(scope, value)
		c.check(field, err)
	case expr.Condition:
		c.check(field, c.AddCondition(scope, value))
	case expr.Text:
		c.check(field, c.AddText(scope, value, inList))
	case Template:
		c.check(field, c.addTemplate(scope, expr.Text(value)))
	case Path:
		c.check(field, c.addPath(value))
	case Supplied:
		for _, path := range value.Fields() {
			if _, err := value.Field.Routes(); err == nil {
				c.check(field+".field", c.addPath(path))
			}
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		c.walk(v.Elem(), scope, field, false)
	case reflect.Slice:
		for i := range v.Len() {
			c.walk(v.Index(i), scope, fmt.Sprintf("%s[%d]", field, i), true)
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			c.walk(v.MapIndex(key), scope, field+"."+key.String(), false)
		}
	case reflect.Struct:
		c.walkFields(v, scope, field)
	default:
	}
}

func (c *compiler) walkFields(v reflect.Value, scope expr.Scope, parent string) {
	for declared, value := range v.Fields() {
		name, _, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if name == "-" || declared.Anonymous {
			continue
		}
		field := strings.TrimPrefix(parent+"."+name, ".")
		if more := bindings[v.Type().Name()+"."+declared.Name]; more != nil {
			scope = c.declare(scope, field, more...)
		}
		variables, declares := value.Interface().([]Variable)
		if !declares {
			c.walk(value, scope, field, false)
		}
		for i, variable := range variables {
			at := fmt.Sprintf("%s[%d]", field, i)
			result, err := c.AddValue(scope, variable.Value)
			if c.check(at+".value", err); err != nil {
				result = cel.DynType
			}
			scope = c.declare(scope, at+".name", expr.Declaration{Name: string(variable.Name), Type: result})
		}
	}
}

func (c *compiler) declare(scope expr.Scope, field string, variables ...expr.Declaration) expr.Scope {
	scope, err := scope.With(variables...)
	c.check(field, err)
	return scope
}

func (c *compiler) addPath(path Path) (err error) {
	c.Routes[path], err = path.Routes()
	return err
}

func (c *compiler) addTemplate(scope expr.Scope, text expr.Text) error {
	if err := c.AddText(scope, text, false); err != nil {
		return err
	}
	_, err := keytemplate.Parse(c.Outline(text, keytemplate.Literal("x")))
	return err
}
