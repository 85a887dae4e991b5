package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
)

// decode reads the resource's spec into a struct with the fields that a profile uses.
func (d *Database) decode(spec any) error {
	document, err := json.Marshal(d.Resource.Object["spec"])
	if err != nil {
		return err
	}
	// Unlike encoding/json this matches field names case-sensitively, as the API server does.
	err = utiljson.Unmarshal(document, spec)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has the wrong type (%s)", strings.TrimSuffix("spec."+wrong.Field, "."), wrong.Value)
	}
	return err
}

// valueAt returns the field of a resource at a dotted path, or the zero value if it has none of that type.
func valueAt[T any](resource *unstructured.Unstructured, path string) T {
	found, _, _ := unstructured.NestedFieldNoCopy(resource.Object, strings.Split(path, ".")...)
	value, _ := found.(T)
	return value
}

func hasCondition(resource *unstructured.Unstructured, kind string) bool {
	return slices.ContainsFunc(valueAt[[]any](resource, "status.conditions"), func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == kind && condition["status"] == "True"
	})
}

// text returns CEL for a string under an object, which is empty if any step of the path is absent.
// References compare such strings and not whole objects, since an operator that writes a resource
// back may add empty ones.
func text(object, path string) string { return optional(object, path) + ".orValue('')" }

// each returns CEL that maps the items of a list, as x, to strings, and keeps those that are set.
func each(object, path, item string) string {
	return fmt.Sprintf("%s.orValue([]).map(x, %s).filter(name, name != '')", optional(object, path), item)
}

func optional(object, path string) string { return object + ".?" + strings.ReplaceAll(path, ".", ".?") }

// texts returns references to the strings at some paths of the resource's spec.
func texts(paths ...string) []string {
	var references []string
	for _, path := range paths {
		references = append(references, text(ObjectPlaceholder, "spec."+path))
	}
	return references
}

// serviceNames returns the names of a Service, or of its pods if service begins with "*.". It
// leaves out any that is not a valid DNS name.
func serviceNames(service, namespace string) []string {
	qualified := service + "." + namespace
	names := []string{service, qualified, qualified + ".svc", qualified + ".svc.cluster.local"}
	return slices.DeleteFunc(names, func(name string) bool {
		return len(validation.IsDNS1123Subdomain(strings.TrimPrefix(name, "*."))) > 0
	})
}

// objectsAt returns the objects at a path, going through any list on the way.
func objectsAt(value any, path ...string) (objects []map[string]any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			objects = append(objects, objectsAt(element, path...)...)
		}
	case map[string]any:
		if len(path) == 0 {
			return []map[string]any{value}
		}
		return objectsAt(value[path[0]], path[1:]...)
	}
	return objects
}
