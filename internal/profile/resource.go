package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// resource is one of any kind.
type resource = unstructured.Unstructured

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

// pathTo returns the path of the first field below a value that has a key and a value, or "".
func pathTo(below any, path, key string, value any) string {
	for _, object := range objectsAt(below) {
		if reflect.DeepEqual(object[key], value) {
			return path + "." + key
		}
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if found := pathTo(object[name], path+"."+name, key, value); found != "" {
				return found
			}
		}
	}
	return ""
}
