package sweep

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// material is what a request would delete, and whose data may depend on it.
type material struct {
	secrets     []*corev1.Secret
	trustBundle *corev1.ConfigMap
	// stores has those that the set left behind under its earlier names, and its own last.
	stores []Store
	// names has the Secrets whose readers count. That includes any that is missing at the moment,
	// since only the store can bring it back.
	names      []string
	dependents []store.Dependent
}

func (f *Facts) material() material {
	var m material
	var neighbours []Store
	for _, other := range f.Others {
		if f.Store.succeeds(other) && !f.hasSet(other) && f.includesAllOf(other) {
			m.stores = append(m.stores, other)
		} else {
			neighbours = append(neighbours, other)
		}
	}
	m.stores = append(m.stores, f.Store)
	for _, s := range m.stores {
		m.dependents = append(m.dependents, dependentsOf(s.Content)...)
	}

	for _, name := range slices.Sorted(maps.Keys(f.Store.Content.Secrets)) {
		secret, record := f.Secrets[name], f.Store.Content.Secrets[name]
		sharers := slices.DeleteFunc(slices.Clone(neighbours), func(s Store) bool { return !s.hasRecord(name) })
		if record.History != ownership.Written || f.namedBySet(name) || slices.ContainsFunc(sharers, f.isKept) {
			continue
		}
		m.names = append(m.names, name)
		for _, sharer := range sharers {
			m.dependents = append(m.dependents, dependentsOf(sharer.Content)...)
		}
		if m.owns(secret) && isAsWritten(secret, record) {
			m.secrets = append(m.secrets, secret)
		}
	}
	bundle := f.TrustBundle
	if bundle != nil && bundle.Labels[v1alpha1.SetLabel] == f.Store.set() && !f.trustedBySet(bundle.Name) {
		m.trustBundle = bundle
	}
	return m
}

// includesAllOf reports whether the store has every Secret and dependent of an earlier copy. The copy
// may have gained others, if a set had its name again for a while.
func (f *Facts) includesAllOf(earlier Store) bool {
	own := f.Store.Content
	for name := range earlier.Content.Secrets {
		if own.Secrets[name] == nil {
			return false
		}
	}
	isExtra := func(d store.Dependent) bool { return !own.Serves(d.Database) }
	return !slices.ContainsFunc(earlier.Content.Dependents, isExtra)
}

// dependentsOf includes the database that the store is for, even if it was never seen to start.
func dependentsOf(s *store.Store) []store.Dependent {
	if s.Database == "" || s.Serves(s.Database) {
		return s.Dependents
	}
	return append(slices.Clone(s.Dependents), store.Dependent{Database: s.Database})
}

// hasRecord goes by the summary, which even a damaged store has.
func (s Store) hasRecord(name string) bool {
	return slices.Contains(store.Summarize(s.Secret).Secrets, name)
}

// isKept reports whether another store is to be kept, and with it the Secrets that it relies on.
func (f *Facts) isKept(other Store) bool {
	request := store.DeletionOf(other.Secret)
	return other.Content == nil || request.CRD != f.CRD || request.Store != other.Secret.UID || f.hasSet(other)
}

func (f *Facts) namedBySet(name string) bool {
	return slices.ContainsFunc(f.Sets, func(set v1alpha1.SecretSet) bool {
		return slices.Contains(snapshot.NamedBy(&set).Secrets, name)
	})
}

func (f *Facts) trustedBySet(name string) bool {
	return slices.ContainsFunc(f.Sets, func(set v1alpha1.SecretSet) bool {
		return slices.Contains(snapshot.NamedBy(&set).ConfigMaps, name)
	})
}

// owns reports whether the Secret is marked as the set's, under any of its names. It may be nil.
func (m material) owns(secret *corev1.Secret) bool {
	return slices.ContainsFunc(m.stores, func(s Store) bool { return ownership.Protected(secret, s.set()) })
}

// isAsWritten reports whether nobody has taken the Secret over. Months may have passed since the set was deleted.
func isAsWritten(secret *corev1.Secret, record *store.Record) bool {
	for key, stored := range record.Data {
		value, present := secret.Data[key]
		if present && !bytes.Equal(value, stored) && store.Fingerprint(value) != record.Superseded[key] {
			return false
		}
	}
	return len(secret.OwnerReferences) == 0
}

func (m material) objects() []metav1.Object {
	var objects []metav1.Object
	for _, secret := range m.secrets {
		objects = append(objects, secret)
	}
	if m.trustBundle != nil {
		objects = append(objects, m.trustBundle)
	}
	for _, s := range m.stores {
		objects = append(objects, s.Secret)
	}
	return objects
}
