// Package release lets a database start once its Secrets are right and can no longer change:
// freeze them, see the freeze in force, read them again, and only then release.
package release

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

const (
	defaultFreeze = 30 * time.Minute
	// A freeze that is not seen in force by confirmWithin is reported.
	confirmWithin = 10 * time.Second
)

// Result is where the release stands.
type Result struct {
	// Released and Freeze are for the next store.
	Released types.UID
	Freeze   *store.Freeze
	// Releases is set if this very plan releases the database.
	Releases bool
	// ReleasesSiblings is for what Siblings returns.
	ReleasesSiblings bool
	// Serves is set if the database has been let through, and every Secret is right.
	Serves bool
	state.Effects
}

// Thaw returns the store's freeze, or nil if that is over. It ends for good: a database's readiness
// may fall back, but it bootstraps only once.
func Thaw(d *state.Draft) *store.Freeze {
	if freeze := d.Next.Freeze; freeze != nil && !isOver(d, freeze) {
		return freeze
	}
	return nil
}

func isOver(d *state.Draft, freeze *store.Freeze) bool {
	db := d.Database
	return db == nil || !freeze.Applies(db.Resource.GetUID(), d.Now) || db.Progress.Bootstrapped ||
		d.IsOverridden(freeze.Token())
}

// Decide takes the next step towards the release, if there is one.
func Decide(d *state.Draft, secretsRight bool) Result {
	db, result := d.Database, Result{Released: d.Next.Released, Freeze: d.Next.Freeze}
	if result.Freeze != nil {
		result.RecheckAt(result.Freeze.Until)
	}
	switch {
	case db == nil || !db.Exists() || d.IsBeingDeleted() || d.WantsAnotherSet():
		return result
	case result.Released == db.Resource.GetUID():
		result.Serves = secretsRight
		return result
	case (!secretsRight && !runsOnRecords(d)) || d.Gate.Crowded(db) || (len(db.Awaits) > 0 && !d.Presence.Runs):
		// Whoever must put them right must be able to, and a freeze must not run out in the queue.
		result.Freeze = nil
		return result
	}

	result.Freeze = cmp.Or(result.Freeze, newFreeze(d))
	if freeze := result.Freeze; freeze != nil {
		result.RecheckAt(freeze.Until)
		if d.FreezeUnconfirmed && !d.Presence.Runs {
			result.RecheckAt(freeze.Since.Add(confirmWithin))
			return result
		}
	}
	result.Released = db.Resource.GetUID()
	result.Releases = true
	result.Serves = secretsRight
	return result
}

// runsOnRecords reports whether the database runs, and the store has a record of every Secret that
// it reads. It then knows a new Secret from a lost one, although some Secret is amiss.
func runsOnRecords(d *state.Draft) bool {
	return d.Presence.Runs && !slices.ContainsFunc(d.All, func(s *state.Secret) bool {
		return d.Database.Reads(s.Name) && (s.Live == nil || !s.Record.Served || s.IsLost())
	})
}

// newFreeze is nil unless the database has yet to bootstrap, and the spec allows a freeze.
func newFreeze(d *state.Draft) *store.Freeze {
	timeout := defaultFreeze
	if spec := d.Set.Spec.Freeze; spec != nil && spec.Timeout != nil {
		timeout = spec.Timeout.Duration
	}
	// The deadline is compared with the API server's clock, which has whole seconds.
	until := d.Now.Add(timeout + time.Second).Truncate(time.Second)
	freeze := &store.Freeze{Database: d.Database.Resource.GetUID(), Since: d.Now, Until: until}
	if timeout == 0 || d.Presence.Runs || d.Gate.Open(d.Database) || isOver(d, freeze) {
		return nil
	}
	return freeze
}

// IsOverdue reports whether the release has waited unusually long to see the freeze in force.
func IsOverdue(next *store.Store, now time.Time) bool {
	freeze := next.Freeze
	return freeze != nil && next.Released != freeze.Database && now.Sub(freeze.Since) >= confirmWithin
}

// Siblings returns Siblings for the next store, and whether that releases any. They go with the
// database or, if they come later, once the Secrets are right for them too.
func Siblings(d *state.Draft, serves bool) (released []string, releases bool) {
	if d.Database == nil || !d.Database.Exists() {
		return d.Next.Siblings, false
	}
	for _, sibling := range d.Database.Siblings {
		uid := string(sibling.Resource.GetUID())
		if known := slices.Contains(d.Next.Siblings, uid); known || serves {
			released, releases = append(released, uid), releases || !known
		}
	}
	return released, releases
}
