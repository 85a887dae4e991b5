package expr

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
	kubernetes "k8s.io/apiserver/pkg/cel/library"
)

const maxRange = 10_000

// library is the language of every profile. Its versions are fixed, so that a profile keeps its meaning.
var library = sync.OnceValue(func() *cel.Env {
	text, anyType := cel.StringType, cel.TypeParamType("T")
	env, err := cel.NewEnv(
		cel.OptionalTypes(cel.OptionalTypesVersion(2)), cel.EnableErrorOnBadPresenceTest(true),
		ext.Strings(ext.StringsVersion(5)), ext.Lists(ext.ListsVersion(3), ext.ListsMaxRangeSize(maxRange)),
		ext.Math(ext.MathVersion(2)), ext.Encoders(ext.EncodersVersion(0)), kubernetes.Regex(),
		cel.Macros(cel.ReceiverMacro("default", 1, expandDefault)),
		function(defaultFunction, anyType, orDefault, cel.DynType, anyType, text),
		function("hasCondition", cel.BoolType, hasCondition, cel.DynType, text),
		function("serviceNames", cel.ListType(text), func(args ...ref.Val) ref.Val {
			return types.NewStringList(types.DefaultTypeAdapter, ServiceNames(stringOf(args[0]), stringOf(args[1])))
		}, text, text),
		function("scramAccepts", cel.BoolType, scramAccepts, cel.BytesType, cel.BytesType),
		function("isOlder", cel.BoolType, isOlder, text, text),
		function("sha256", text, func(args ...ref.Val) ref.Val {
			return types.String(fmt.Sprintf("%x", sha256.Sum256(args[0].(types.Bytes))))
		}, cel.BytesType),
		function("escapePath", text, func(args ...ref.Val) ref.Val {
			return types.String((&url.URL{Path: stringOf(args[0])}).EscapedPath())
		}, text))
	if err != nil {
		panic(err)
	}
	return env
})

func function(name string, result *cel.Type, body func(...ref.Val) ref.Val, parameters ...*cel.Type) cel.EnvOption {
	return cel.Function(name, cel.Overload(name+"_of_profile", parameters, result, cel.FunctionBinding(body)))
}

func stringOf(v ref.Val) string { return string(v.(types.String)) }

const defaultFunction = "@default"

// expandDefault rewrites value.default(fallback) as a call that can name the value in an error.
func expandDefault(factory cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *common.Error) {
	fallback := args[0]
	isEmptyMap := fallback.Kind() == ast.MapKind && fallback.AsMap().Size() == 0
	if isEmptyMap || (fallback.Kind() == ast.ListKind && fallback.AsList().Size() == 0) {
		// The checker would guess the type of its items from their first use, and take a map's keys for numbers.
		fallback = factory.NewCall(overloads.TypeConvertDyn, fallback)
	}
	return factory.NewCall(defaultFunction, target, fallback, factory.NewLiteral(types.String(nameOf(target)))), nil
}

func nameOf(e ast.Expr) string {
	switch {
	case e.Kind() == ast.IdentKind:
		return e.AsIdent()
	case e.Kind() == ast.SelectKind:
		return nameOf(e.AsSelect().Operand()) + "." + e.AsSelect().FieldName()
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.OptSelect:
		return nameOf(e.AsCall().Args()[0]) + "." + stringOf(e.AsCall().Args()[1].AsLiteral())
	}
	return "a field"
}

// orDefault takes an empty string for an absent one, as operators do. It keeps false and 0.
func orDefault(args ...ref.Val) ref.Val {
	value, fallback := present(args[0]), args[1]
	switch {
	case value == nil || value == types.String(""):
		return fallback
	case value.Type() != fallback.Type():
		return types.WrapErr(&WrongType{stringOf(args[2]), value.Value()})
	}
	return value
}

// present unwraps an optional value, and returns nil for one that is absent.
func present(v ref.Val) ref.Val {
	if optional, ok := v.(*types.Optional); ok {
		if !optional.HasValue() {
			return nil
		}
		v = optional.GetValue()
	}
	if v == types.NullValue {
		return nil
	}
	return v
}

// WrongType is the error of a resource whose field is not what a profile expects.
type WrongType struct {
	Field string
	Value any
}

func (w *WrongType) Error() string {
	name := "object"
	switch w.Value.(type) {
	case string:
		name = "string"
	case bool:
		name = "bool"
	case int64, float64:
		name = "number"
	case []any:
		name = "array"
	}
	return fmt.Sprintf("%s has the wrong type (%s)", w.Field, name)
}

func hasCondition(args ...ref.Val) ref.Val {
	if _, isMap := args[0].(traits.Mapper); !isMap {
		return types.False
	}
	status, _ := args[0].Value().(map[string]any)
	conditions, _ := status["conditions"].([]any)
	return types.Bool(slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == stringOf(args[1]) && condition["status"] == "True"
	}))
}

// isOlder takes what is no version, such as "", for the newest.
func isOlder(args ...ref.Val) ref.Val {
	than, err := version.ParseGeneric(stringOf(args[1]))
	if err != nil {
		return types.WrapErr(err)
	}
	given, err := version.ParseGeneric(stringOf(args[0]))
	return types.Bool(err == nil && given.LessThan(than))
}

// ServiceNames returns the names of a Service, or of its pods if service begins with "*.". It
// leaves out any that is not a valid DNS name.
func ServiceNames(service, namespace string) []string {
	qualified := service + "." + namespace
	names := []string{service, qualified, qualified + ".svc", qualified + ".svc.cluster.local"}
	return slices.DeleteFunc(names, func(name string) bool {
		return len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) > 0
	})
}
