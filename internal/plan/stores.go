package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/pkg/profile"
	"github.com/certlatch/certlatch/pkg/store"
)

// OtherStore is the store of another set in the namespace.
type OtherStore struct {
	Secret *corev1.Secret
	// Orphaned is set if that set does not exist.
	Orphaned bool
}

// OpenStore reads a store and its CA, which is nil if it has none.
func OpenStore(secret *corev1.Secret) (opened *store.Store, authority *pki.Authority, _ *Fault) {
	opened, damage := store.Decode(secret)
	if damage == nil && opened.Authority != nil {
		authority, damage = pki.ParseAuthority(opened.Authority.Certificate, opened.Authority.Key)
	}
	if damage != nil {
		return nil, nil, &Fault{v1alpha1.ReasonInvalidStore,
			fmt.Sprintf("the store %s/%s cannot be opened, and is left as it is: %v", secret.Namespace, secret.Name, damage)}
	}
	return opened, authority, nil
}

// OpenStores fills in the store to go by, its predecessors and its neighbours, or else the Fault.
// It needs Entries and Secrets. own is nil if the set has no store under its name.
//
// A set with no store inherits that of the deleted set which it succeeds. A store of its own gives
// way only to a later copy of itself, as when the set is renamed and then renamed back, or if it
// holds nothing. Another set's store is never changed, and damage to it matters only to its heir.
func (s *Snapshot) OpenStores(own *corev1.Secret, others []OtherStore) {
	s.Store = &store.Store{Origin: s.Set.UID}
	if own != nil {
		if s.Store, s.Authority, s.Fault = OpenStore(own); s.Fault != nil {
			return
		}
	}
	var damaged *Fault
	inherited, opened := false, map[string]*store.Store{}
	for _, other := range others {
		stored, authority, fault := OpenStore(other.Secret)
		if fault == nil {
			opened[other.Secret.Name] = stored
		}
		if !other.Orphaned || store.Summarize(other.Secret).Database != profile.Of(s.Set) {
			continue
		}
		name, _ := store.SetOf(other.Secret.Name)
		s.Predecessors = append(s.Predecessors, name)
		switch {
		case s.Set.Spec.Database == nil && !s.writesSameSecrets(other.Secret, stored):
		case fault != nil:
			damaged = fault
		case (own == nil && !inherited) || stored.Succeeds(s.Store) || (holdsNothing(s.Store) && !holdsNothing(stored) && stored.Origin != s.Store.Origin):
			s.Store, s.Authority, inherited = stored, authority, true
		}
	}
	switch {
	case inherited:
		s.Store.Succession++
	case own == nil:
		s.Fault = damaged
	}
	s.Neighbours = map[string]*store.Store{}
	for name, stored := range opened {
		if stored.Origin != s.Store.Origin {
			s.Neighbours[name] = stored
		}
	}
}

// writesSameSecrets reports whether the set writes a Secret that was another store's. stored is nil
// if that store is damaged.
func (s *Snapshot) writesSameSecrets(secret *corev1.Secret, stored *store.Store) bool {
	set, _ := store.SetOf(secret.Name)
	return slices.ContainsFunc(s.Entries, func(entry Entry) bool {
		if live := s.Secrets[entry.Name]; live != nil {
			return entry.Writes() && live.Labels[v1alpha1.SetLabel] == set
		}
		if stored == nil {
			return entry.Writes() && slices.Contains(store.Summarize(secret).Secrets, entry.Name)
		}
		record := stored.Secrets[entry.Name]
		return entry.Writes() && record != nil && record.History.Ours()
	})
}

func holdsNothing(stored *store.Store) bool {
	for _, record := range stored.Secrets {
		if len(record.Data) > 0 || len(record.Displaced) > 0 {
			return false
		}
	}
	return len(stored.Dependents) == 0 && stored.Authority == nil
}
