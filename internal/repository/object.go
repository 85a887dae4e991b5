package repository

import (
	"cmp"
	"encoding/json"
	"iter"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/manifest"
)

var (
	secretKind    = schema.GroupKind{Kind: "Secret"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
)

// objectID names an object in a cluster.
type objectID struct {
	kind            schema.GroupKind
	namespace, name string
}

func idOf(object *manifest.Object) objectID {
	return objectID{object.GroupKind(), object.GetNamespace(), object.GetName()}
}

func describe(object *manifest.Object) string {
	if object.NamespaceImplied || object.GetNamespace() == "" {
		return object.GetKind() + " " + object.GetName()
	}
	return object.GetKind() + " " + object.GetNamespace() + "/" + object.GetName()
}

// withOwnMetadata returns a copy whose metadata may be changed. Targets share the objects of a file.
func withOwnMetadata(object *manifest.Object) *manifest.Object {
	fields := maps.Clone(object.Object)
	metadata, _ := fields["metadata"].(map[string]any)
	own := map[string]any{}
	maps.Copy(own, metadata)
	fields["metadata"] = own
	copied := *object
	copied.Object = fields
	return &copied
}

// inNamespace gives an object that has no namespace the deployer's, or else the default.
func inNamespace(object *manifest.Object, ofDeployer, byDefault string) *manifest.Object {
	if object.GetNamespace() != "" {
		return object
	}
	object = withOwnMetadata(object)
	object.SetNamespace(cmp.Or(ofDeployer, byDefault))
	object.NamespaceImplied = ofDeployer == ""
	return object
}

// specOf leaves a field of the wrong type empty, and reads the others.
func specOf[T any](object *manifest.Object) (spec T) {
	text, _ := json.Marshal(object.Object["spec"]) // It came from JSON.
	_ = json.Unmarshal(text, &spec)
	return spec
}

// TextsIn yields every string among the values of a manifest.
func TextsIn(value any) iter.Seq[string] {
	return func(yield func(string) bool) { yieldTexts(value, yield) }
}

func yieldTexts(value any, yield func(string) bool) bool {
	switch value := value.(type) {
	case string:
		return yield(value)
	case []any:
		for _, item := range value {
			if !yieldTexts(item, yield) {
				return false
			}
		}
	case map[string]any:
		for _, item := range value {
			if !yieldTexts(item, yield) {
				return false
			}
		}
	}
	return true
}

// merged returns a new map, or nil if it would be empty. Of two values, the later wins.
func merged(all ...map[string]string) (result map[string]string) {
	for _, some := range all {
		if result == nil && len(some) > 0 {
			result = map[string]string{}
		}
		maps.Copy(result, some)
	}
	return result
}
