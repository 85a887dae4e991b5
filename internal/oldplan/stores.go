package oldplan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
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
// way only to a later copy of itself, as when the set is renamed and then renamed back, or if
// nothing depends on it. Another set's store is never changed, and damage to it matters only to its heir.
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
		case (own == nil && !inherited) || stored.Succeeds(s.Store) || givesWay(s.Store, stored):
			s.Store, s.Authority, inherited = stored, authority, true
		}
	}
	for _, other := range others {
		// A set that has strayed from the database, or is yet to come back to it, may have the latest copy.
		stored := opened[other.Secret.Name]
		if stored != nil && stored.Database != "" && stored.Database == s.Store.Database && stored.Succeeds(s.Store) && (other.Orphaned || own == nil) {
			s.Store, s.Authority, inherited = stored, openAuthority(stored.Authority), true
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

// formerWriters names the predecessors whose Secrets the set may take over. Without a database in
// common, those are the ones whose store it has inherited.
func (s *Snapshot) formerWriters() []string {
	if s.Set.Spec.Database != nil {
		return s.Predecessors
	}
	return slices.DeleteFunc(slices.Clone(s.Predecessors), func(set string) bool { return s.Neighbours[store.Name(set)] != nil })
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

// isSharedWithNeighbour reports whether the set writes the entry's Secret, and another store's
// database has started on it.
func (s *Snapshot) isSharedWithNeighbour(entry Entry) bool {
	if own := s.Store.Secrets[entry.Name]; own == nil || !own.History.Ours() {
		return false
	}
	for _, stored := range s.Neighbours {
		if theirs := stored.Secrets[entry.Name]; theirs != nil && theirs.Served && len(stored.Dependents) > 0 {
			return true
		}
	}
	return false
}

// takeFromPredecessor finds values that are in neither the Secret nor the set's store in that of a
// deleted set for the same database. That is not inherited whole if the set began one beside it.
func (d *decision) takeFromPredecessor(it *item) {
	record := it.record
	if !it.Writes() || it.holdsPEM() || it.live != nil || record.History != ownership.NotOurs || len(record.Data)+len(record.Fingerprints) > 0 {
		return
	}
	for _, set := range d.Predecessors {
		stored := d.Neighbours[store.Name(set)]
		if stored == nil {
			continue
		}
		if theirs := stored.Secrets[it.Name]; theirs != nil && theirs.Served && theirs.History.Ours() && len(theirs.Data) > 0 {
			*record = *theirs.Clone()
			return
		}
	}
}

// givesWay reports whether a store has nothing to set against another for its database:
// nothing at all, or only provisional material where the other has served.
func givesWay(own, other *store.Store) bool {
	related := other.Origin == own.Origin
	if other.Serves(other.Database) && len(own.Dependents) == 0 {
		return related || !hasServed(own)
	}
	return !related && holdsNothing(own) && !holdsNothing(other)
}

func holdsNothing(stored *store.Store) bool {
	for _, record := range stored.Secrets {
		if len(record.Data) > 0 || len(record.Displaced) > 0 {
			return false
		}
	}
	return len(stored.Dependents) == 0 && stored.Authority == nil
}
