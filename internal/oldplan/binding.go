package oldplan

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// A store that has served a database is bound to it. A set that names another, or none, is more
// likely a typo or a stranger than a decision.

// changesDatabase reports whether the set names another database than its store is for.
func (s *Snapshot) changesDatabase() bool { return s.Store.Database != profile.Of(s.Set) }

// isNewcomer reports whether another set, of this name or not, was the last to write the store.
func (s *Snapshot) isNewcomer() bool {
	if s.Store.Set == "" {
		return len(s.Store.Secrets) > 0 && s.Store.Origin != s.Set.UID && len(s.Set.Status.Conditions) == 0
	}
	return s.Store.Set != s.Set.UID
}

// guardBinding objects to moving material that is in use to another database without consent.
func (d *decision) guardBinding() (_ *Fault, token string) {
	var users []string
	for _, dependent := range d.Store.Dependents {
		users = append(users, dependent.Database)
	}
	if d.isNewcomer() && len(users) == 0 && hasServed(d.Store) {
		users = []string{"an earlier set of this name"}
	}
	want := profile.Of(d.Set)
	token = fmt.Sprintf("t-%.6x", sha256.Sum256(fmt.Appendln(nil, d.Set.UID, d.Store.Origin, d.Store.Succession, d.Store.Database, want)))
	if !d.changesDatabase() || len(users) == 0 || d.overridden(token) {
		return nil, ""
	}
	return &Fault{v1alpha1.ReasonDatabaseChanged, fmt.Sprintf(
		"spec.database: the set names %s, but its store %s is for %s and has served %s; "+
			"correct the field, give the set another name for material of its own, or add {token: %s} to spec.overrides to use the same keys and CA here",
		cmp.Or(want, "no database"), store.Name(d.Set.Name), cmp.Or(d.Store.Database, "no database"), finding.List(users), token)}, token
}

func hasServed(stored *store.Store) bool {
	for _, record := range stored.Secrets {
		if record.Served && len(record.Data) > 0 {
			return true
		}
	}
	return false
}

// nextStore returns the copy of the store that the plan changes.
func (s *Snapshot) nextStore() *store.Store {
	next := s.Store.Clone()
	next.Set = s.Set.UID
	if !s.changesDatabase() {
		return next
	}
	next.Database, next.Released, next.Rollout = profile.Of(s.Set), "", nil
	if len(next.Dependents) > 0 || s.isNewcomer() {
		// This spends the token of the move.
		next.Succession++
	}
	if len(next.Dependents) == 0 {
		// That a set without a database delivered the material says nothing of this one's volumes.
		for _, record := range next.Secrets {
			record.Served = false
		}
	}
	return next
}

// disownsAuthority reports whether the built-in CA was made by an earlier set of this name, for
// another database that never used it. The set then gets one of its own.
func (s *Snapshot) disownsAuthority() bool {
	return s.changesDatabase() && s.isNewcomer() && len(s.Store.Dependents) == 0 && !hasServed(s.Store)
}
