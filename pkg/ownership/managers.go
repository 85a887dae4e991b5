package ownership

import (
	"bytes"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Managers has the field managers of each key of a Secret's data.
type Managers map[string][]string

// ManagersOf reads a Secret's managedFields.
func ManagersOf(secret *corev1.Secret) Managers {
	managers := Managers{}
	for _, entry := range secret.ManagedFields {
		fields := fieldsOf(entry)
		// Server-side apply records stringData under its own name.
		for _, key := range append(keysUnder(fields, "data"), keysUnder(fields, "stringData")...) {
			managers[key] = append(managers[key], entry.Manager)
		}
	}
	return managers
}

// fieldsOf is empty for an entry that cannot be read.
func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	var fields fieldpath.Set
	if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return &fieldpath.Set{}
	}
	return &fields
}

// keysUnder returns those of a map among the fields.
func keysUnder(fields *fieldpath.Set, name string) (keys []string) {
	for path := range fields.WithPrefix(fieldpath.FieldNameElement(name)).All() {
		if key := path[0].FieldName; key != nil {
			keys = append(keys, *key)
		}
	}
	return keys
}

// Ours reports whether certlatch, and nobody else, wrote the key's present value.
func (m Managers) Ours(key string) bool { return slices.Equal(m[key], []string{FieldManager}) }

// dataManagers returns the field managers that own a key of the Secret's data.
func dataManagers(secret *corev1.Secret) []string {
	managers := slices.Concat(slices.Collect(maps.Values(ManagersOf(secret)))...)
	slices.Sort(managers)
	return slices.Compact(managers)
}

// LastWrite returns when anyone last wrote an object, to the second. It is zero if that does not say.
func LastWrite(object metav1.Object) time.Time { return lastWriteTo(object, "") }

// LastDataWrite is LastWrite among those who have written any of the data of a Secret or a ConfigMap.
func LastDataWrite(object metav1.Object) time.Time {
	return lastWriteTo(object, `"f:data"`, `"f:stringData"`)
}

func lastWriteTo(object metav1.Object, fields ...string) (last time.Time) {
	for _, entry := range object.GetManagedFields() {
		managed := ptr.Deref(entry.FieldsV1, metav1.FieldsV1{})
		manages := func(field string) bool { return bytes.Contains(managed.GetRawBytes(), []byte(field)) }
		if entry.Time != nil && entry.Time.After(last) && slices.ContainsFunc(fields, manages) {
			last = entry.Time.Time
		}
	}
	return last
}
