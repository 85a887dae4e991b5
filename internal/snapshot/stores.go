package snapshot

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// openedStore is the store of a set, with its CA. It has either content or a fault.
type openedStore struct {
	secret    *corev1.Secret
	content   *store.Store
	authority *pki.Authority
	fault     *state.Fault
	// set is the name of its set, and orphaned is set if that does not exist.
	set      string
	orphaned bool
}

func open(secret *corev1.Secret) openedStore {
	content, damage := store.Decode(secret)
	var authority *pki.Authority
	if damage == nil && content.Authority != nil {
		authority, damage = pki.ParseAuthority(content.Authority.Certificate, content.Authority.Key)
	}
	if damage != nil {
		message := fmt.Sprintf("the store %s/%s cannot be opened, and is left as it is: %v",
			secret.Namespace, secret.Name, damage)
		return openedStore{secret: secret, fault: &state.Fault{Reason: v1alpha1.ReasonInvalidStore, Message: message}}
	}
	return openedStore{secret: secret, content: content, authority: authority}
}

// stores opens the set's store, and those of other sets that bear on it.
func (l loader) stores(ctx context.Context) (err error) {
	snap := l.snap
	if snap.StoreSecret, err = l.source.Secret(ctx, store.Name(snap.Set.Name)); err != nil {
		return err
	}
	related, err := l.relatedSets(ctx)
	if err != nil {
		return err
	}
	var others []openedStore
	for _, set := range related {
		exists, err := l.source.HasSet(ctx, set)
		if err != nil {
			return err
		}
		secret, err := l.source.Secret(ctx, store.Name(set))
		if err != nil {
			return err
		}
		if secret != nil {
			other := open(secret)
			other.set, other.orphaned = set, !exists
			others = append(others, other)
		}
	}

	chosen := chooseStore(snap, others)
	snap.Store, snap.Authority, snap.Fault = chosen.content, chosen.authority, chosen.fault
	snap.Neighbours = map[string]*store.Store{}
	for _, other := range others {
		if isPredecessor(snap, other) {
			snap.Predecessors = append(snap.Predecessors, other.set)
		}
		if chosen.fault == nil && other.fault == nil && other.content.Origin != chosen.content.Origin {
			snap.Neighbours[other.secret.Name] = other.content
		}
	}
	return nil
}

// relatedSets names the other sets, deleted or not, whose stores are for the same database, or that
// know of a Secret or a trust bundle that this one writes.
func (l loader) relatedSets(ctx context.Context) ([]string, error) {
	snap, related := l.snap, sets.New[string]()
	stores, err := l.source.Stores(ctx, ByDatabase, string(profile.Of(snap.Set)))
	for _, entry := range snap.Entries {
		if !entry.Writes() || err != nil {
			continue
		}
		if secret := snap.Secrets[entry.Name]; secret != nil {
			related.Insert(ownership.SetOf(secret))
		}
		var more []string
		more, err = l.source.Stores(ctx, BySecret, entry.Name)
		stores = slices.Concat(stores, more)
	}
	if spec := snap.Set.Spec.TrustBundle; spec != nil && snap.ConfigMaps[string(spec.Name)] != nil {
		related.Insert(snap.ConfigMaps[string(spec.Name)].Labels[v1alpha1.SetLabel])
	}
	for _, name := range stores {
		set, _ := store.SetOf(name)
		related.Insert(set)
	}
	return sets.List(related.Delete("", snap.Set.Name)), err
}

// isPredecessor reports whether a store is that of a deleted set for the same database, or likewise none.
func isPredecessor(snap *state.Snapshot, other openedStore) bool {
	return other.orphaned && store.Summarize(other.secret).Database == profile.Of(snap.Set)
}

// chooseStore returns the store to go by.
//
// A set with no store inherits that of the deleted set which it succeeds. A store of its own gives
// way only to a later copy of itself, as when the set is renamed and then renamed back, or if
// nothing depends on it. Another set's store is never changed, and damage to it matters only to its heir.
func chooseStore(snap *state.Snapshot, others []openedStore) openedStore {
	own, chosen := snap.StoreSecret, openedStore{content: &store.Store{Origin: snap.Set.UID}}
	if own != nil {
		chosen = open(own)
	}
	if chosen.fault != nil {
		return chosen
	}
	var damaged *state.Fault
	for _, other := range others {
		switch {
		case !isPredecessor(snap, other) || (snap.Set.Spec.Database == nil && !writesSameSecrets(snap, other)):
		case other.fault != nil:
			damaged = other.fault
		case chosen.secret == nil || other.content.Succeeds(chosen.content) || givesWay(chosen.content, other.content):
			chosen = other
		}
	}
	// A set that has strayed from the database, or is yet to come back to it, may have the latest copy.
	for _, other := range others {
		isForSame := other.fault == nil && other.content.Database != "" &&
			other.content.Database == chosen.content.Database
		if isForSame && other.content.Succeeds(chosen.content) && (other.orphaned || own == nil) {
			chosen = other
		}
	}
	switch {
	case chosen.secret != own:
		chosen.content.Succession++
	case own == nil:
		chosen.fault = damaged
	}
	return chosen
}

// writesSameSecrets reports whether the set writes a Secret that was another store's.
func writesSameSecrets(snap *state.Snapshot, other openedStore) bool {
	return slices.ContainsFunc(snap.Entries, func(entry state.Entry) bool {
		switch live := snap.Secrets[entry.Name]; {
		case !entry.Writes():
			return false
		case live != nil:
			return ownership.SetOf(live) == other.set
		case other.fault != nil:
			return slices.Contains(store.Summarize(other.secret).Secrets, entry.Name)
		}
		record := other.content.Secrets[entry.Name]
		return record != nil && record.History.Ours()
	})
}

// givesWay reports whether a store has nothing to set against another for its database: nothing at
// all, or only provisional material where the other has served.
func givesWay(own, other *store.Store) bool {
	related := other.Origin == own.Origin
	if other.Serves(other.Database) && len(own.Dependents) == 0 {
		return related || !own.HasServed()
	}
	return !related && isEmpty(own) && !isEmpty(other)
}

func isEmpty(stored *store.Store) bool {
	for _, record := range stored.Secrets {
		if len(record.Data) > 0 || len(record.Displaced) > 0 {
			return false
		}
	}
	return len(stored.Dependents) == 0 && stored.Authority == nil
}
