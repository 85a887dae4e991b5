package profile

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Wake is a nudge through the spec: one of the Keys under Parent is set to Value, and removed again.
type Wake struct {
	Parent, Keys []string
	Value        int64
}

func (w *Wake) path(key string) []string { return append(slices.Clone(w.Parent), key) }

// WakeKeys returns a key of the operator's Wake that the resource does not use, and one that a wake has
// set and not yet removed. Either is "" if there is none.
func (d *Database) WakeKeys() (free, set string) {
	wake := d.Profile.Operator.Wake
	for _, key := range slices.Backward(wake.Keys) {
		switch value, _, _ := unstructured.NestedFieldNoCopy(d.Resource.Object, wake.path(key)...); value {
		case nil:
			free = key
		case wake.Value:
			set = key
		}
	}
	return free, set
}

// MayWake reports whether the database is in a state in which its operator may be woken through the spec.
func (d *Database) MayWake() bool { return d.frame().Allows(d.Profile.file.Operator.Wake.When) }

// Patch returns the JSON merge patch that gives a key a value, or removes it for nil, and sets some
// annotations. It applies only to that version of the resource, so that it cannot undo a user's change.
func (w *Wake) Patch(version, key string, value any, annotations map[string]string) ([]byte, error) {
	patch := &unstructured.Unstructured{}
	patch.SetResourceVersion(version)
	patch.SetAnnotations(annotations)
	if err := unstructured.SetNestedField(patch.Object, value, w.path(key)...); err != nil {
		return nil, err
	}
	return json.Marshal(patch.Object)
}
