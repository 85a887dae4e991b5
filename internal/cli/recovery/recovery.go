// Package recovery lists the values that a set's store keeps, and gives one back. It only reads.
package recovery

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Report is what a store keeps. Its JSON form, which has no secret value, is the output of
// certlatch recover -o json.
type Report struct {
	Namespace string  `json:"namespace"`
	Set       string  `json:"set"`
	Values    []Value `json:"values"`
}

// Value is the data that a Secret has, or once had.
type Value struct {
	Secret string `json:"secret"`
	// Number is 0 for the present value, 1 for the one that was replaced last, and so on.
	Number int   `json:"number"`
	State  state `json:"state"`
	// Until is when it was replaced.
	Until       time.Time `json:"until,omitzero"`
	Fingerprint string    `json:"fingerprint"`
	Keys        []string  `json:"keys"`
	// Differs has the keys for which the present value has something else, or nothing.
	Differs []string `json:"differs,omitempty"`

	manifest corev1.Secret
}

type state string

const (
	present state = "Present"
	// handedOver is what certlatch last delivered in a Secret that someone else writes now.
	handedOver state = "HandedOver"
	replaced   state = "Replaced"
	// edit is what was found in the Secret in place of the store's.
	edit state = "Edit"
)

// Read lists the values of one Secret, or of all if secret is "". The set need not exist.
func Read(ctx context.Context, cluster client.Reader, set client.ObjectKey, secret string) (*Report, error) {
	holder := &corev1.Secret{}
	key := client.ObjectKey{Namespace: set.Namespace, Name: store.Name(set.Name)}
	err := cluster.Get(ctx, key, holder)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("SecretSet %s has no store (Secret %s); "+
			"give the name that the set has or had, or import its store first", set, key.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the store %s: %w", key, err)
	}
	stored, err := store.Decode(holder)
	if err != nil {
		return nil, fmt.Errorf("the store %s cannot be opened: %w", key, err)
	}

	report := &Report{Namespace: set.Namespace, Set: set.Name, Values: []Value{}}
	var kept []string
	for _, name := range slices.Sorted(maps.Keys(stored.Secrets)) {
		values := valuesOf(stored, metav1.ObjectMeta{Namespace: set.Namespace, Name: name})
		if len(values) > 0 {
			kept = append(kept, name)
		}
		if secret == "" || secret == name {
			report.Values = append(report.Values, values...)
		}
	}
	if secret != "" && len(report.Values) == 0 {
		return nil, fmt.Errorf("the store %s has no value of Secret %s, "+
			"and keeps none of a Secret that only others wrote; it has values of: %s", key, secret, finding.List(kept))
	}
	return report, nil
}

func valuesOf(stored *store.Store, secret metav1.ObjectMeta) []Value {
	record := stored.Secrets[secret.Name]
	describe := func(number int, state state, until time.Time, data map[string][]byte) Value {
		keys := slices.Sorted(maps.Keys(data))
		isPresent := func(key string) bool { return bytes.Equal(data[key], record.Data[key]) }
		manifest := corev1.Secret{ObjectMeta: secret, Type: record.Type, Data: data}
		manifest.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
		return Value{
			Secret: secret.Name, Number: number, State: state, Until: until, Keys: keys, manifest: manifest,
			// With the salt, a listing alone is no help in guessing a weak password.
			Fingerprint: fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, stored.Origin, data))),
			Differs:     slices.DeleteFunc(slices.Clone(keys), isPresent),
		}
	}

	var values []Value
	switch {
	case len(record.Data) == 0:
	case record.History.Ours():
		values = append(values, describe(0, present, time.Time{}, record.Data))
	default:
		values = append(values, describe(0, handedOver, time.Time{}, record.Data))
	}
	for i, displaced := range slices.Backward(record.Displaced) {
		state := replaced
		if displaced.Version != "" {
			state = edit
		}
		values = append(values, describe(len(record.Displaced)-i, state, displaced.At, displaced.Data))
	}
	return values
}

// Find returns a value of the Secret that the report was read for.
func (r *Report) Find(number int) (Value, error) {
	at := slices.IndexFunc(r.Values, func(v Value) bool { return v.Number == number })
	if at < 0 {
		return Value{}, fmt.Errorf("the store of SecretSet %s/%s has no value %d of that Secret; "+
			"leave --value out to list those that it has", r.Namespace, r.Set, number)
	}
	return r.Values[at], nil
}

// Key returns the bytes of one key.
func (v Value) Key(key string) ([]byte, error) {
	data, found := v.manifest.Data[key]
	if !found {
		return nil, fmt.Errorf("value %d of Secret %s has no key %s; give one of: %s",
			v.Number, v.Secret, key, finding.List(v.Keys))
	}
	return data, nil
}

// Manifest returns the value as a Secret in YAML, with no mark of certlatch's.
func (v Value) Manifest() ([]byte, error) { return yaml.Marshal(v.manifest) }
