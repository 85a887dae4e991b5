package custody

import (
	"cmp"
	"fmt"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// A store that has served a database is bound to it. A set that names another database, or none, is
// more likely a typo or an unrelated set than a decision.

// GuardBinding objects to moving material that is in use to another database without consent.
func GuardBinding(snap *state.Snapshot) *state.Fault {
	stored := snap.Store
	var users []string
	for _, dependent := range stored.Dependents {
		users = append(users, dependent.Database.String())
	}
	if len(users) == 0 && IsNewSet(snap) && stored.HasServed() && !correctsName(snap) {
		users = []string{"an earlier set of this name"}
	}
	wanted := profile.Of(snap.Set)
	token := state.Token(fmt.Appendln(nil, snap.Set.UID, stored.Origin, stored.Succession, stored.Database, wanted))
	if !changesDatabase(snap) || len(users) == 0 || snap.IsOverridden(token) {
		return nil
	}
	const none = "no database"
	message := fmt.Sprintf("spec.database: the set names %s, but its store %s is for %s and has served %s; "+
		"correct the field, give the set another name for material of its own, "+
		"or add {token: %s} to spec.overrides to use the same keys and CA here",
		cmp.Or(wanted.String(), none), store.Name(snap.Set.Name), cmp.Or(stored.Database.String(), none),
		finding.List(users), token)
	return &state.Fault{Reason: v1alpha1.ReasonDatabaseChanged, Field: "spec.database", Message: message, Token: token}
}

// correctsName reports whether the set now names a StatefulSet that has its label and has data, in place
// of one that never started. What the store has served is then that StatefulSet, as a sibling.
func correctsName(snap *state.Snapshot) bool {
	db, before := snap.Database, snap.Store.Database.Profile()
	// Formats 1 and 2 do not say whether their database has started.
	return snap.Store.Set != "" && db != nil && db.Exists() && db.Profile == before && before.HasSiblings() &&
		snap.HasData() && profile.SetNamedBy(db.Resource) == snap.Set.Name
}

// changesDatabase reports whether the set names another database than its store is for.
func changesDatabase(snap *state.Snapshot) bool { return snap.Store.Database != profile.Of(snap.Set) }

// IsNewSet reports whether another set, of this name or not, was the last to write the store.
func IsNewSet(snap *state.Snapshot) bool {
	set, stored := snap.Set, snap.Store
	if stored.Set == "" {
		// Formats 1 and 2 do not say.
		return len(stored.Secrets) > 0 && stored.Origin != set.UID && len(set.Status.Conditions) == 0
	}
	return stored.Set != set.UID
}

// NeedsOwnCA reports whether the built-in CA was made by an earlier set of this name, for another
// database that never used it. The set then gets one of its own.
func NeedsOwnCA(snap *state.Snapshot) bool {
	return changesDatabase(snap) && IsNewSet(snap) && len(snap.Store.Dependents) == 0 && !snap.Store.HasServed()
}

// nextStore returns the copy of the store that the plan changes.
func nextStore(snap *state.Snapshot) *store.Store {
	next := snap.Store.Clone()
	next.Set = snap.Set.UID
	if !changesDatabase(snap) {
		return next
	}
	next.Database = profile.Of(snap.Set)
	next.Released, next.Siblings = "", nil
	next.Rollout = nil
	if len(next.Dependents) > 0 || IsNewSet(snap) {
		// This spends the token of the move.
		next.Succession++
	}
	if len(next.Dependents) == 0 {
		// That a set without a database delivered the material says nothing of this one's volumes.
		for _, record := range next.Secrets {
			markProvisional(record)
		}
	}
	return next
}
