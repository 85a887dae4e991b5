package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/store"
)

// Draft is a plan in the making: the next store, and the set's Secrets. Its methods are the
// questions that several stages ask, and change nothing.
type Draft struct {
	*Snapshot
	// Now is in UTC.
	Now       time.Time
	Generator Generator
	// Next is the store as it will be saved.
	Next *store.Store
	// All has a Secret for each entry, in the same order.
	All []*Secret
	// FormerUsers has the Secrets that the database no longer reads, by what it read them for.
	FormerUsers map[string][]string
	// ServesNeighbour is set if another set's database has started on a Secret that this set writes.
	ServesNeighbour bool

	parser
}

// Secret returns nil for a name that is not among the entries.
func (d *Draft) Secret(name string) *Secret {
	at, found := slices.BinarySearchFunc(d.All, name, func(s *Secret, name string) int {
		return cmp.Compare(s.Name, name)
	})
	if !found {
		return nil
	}
	return d.All[at]
}

// The next four ask how far the material has been put to use. Each is true if the one before it is.

// HasData reports whether the database has workloads or volumes.
func (s *Snapshot) HasData() bool { return s.Presence.Runs || s.Presence.Volume != "" }

// Started reports whether the database has had the chance to read its Secrets.
func (d *Draft) Started() bool {
	db := d.Database
	return d.HasData() || (db != nil && db.Exists() && d.Next.Released == db.Resource.GetUID())
}

// MayHaveData is false only if every database that the store has served is seen to have no data.
func (d *Draft) MayHaveData() bool {
	isFormer := func(dependent store.Dependent) bool { return dependent.Database != d.Next.Database }
	return d.Started() || slices.ContainsFunc(d.Next.Dependents, isFormer)
}

// InUse reports whether anything may have read the Secrets. A set with no database must assume so.
func (d *Draft) InUse() bool { return d.MayHaveData() || d.Database == nil || d.ServesNeighbour }

// IsBeingDeleted reports whether the database is. Its finalizers may delete Secrets.
func (s *Snapshot) IsBeingDeleted() bool {
	return s.Database != nil && s.Database.Resource.GetDeletionTimestamp() != nil
}

// WantsAnotherSet reports whether the database names another set than this one.
func (s *Snapshot) WantsAnotherSet() bool {
	return s.Database.Set != "" && s.Database.Set != s.Set.Name
}
