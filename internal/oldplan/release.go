package oldplan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

const (
	defaultFreeze = 30 * time.Minute
	// A freeze that is not seen in force by confirmWithin is reported, and looked for less often.
	confirmWithin = 10 * time.Second
	confirmEvery  = 25 * time.Millisecond
)

// release lets the database start once its Secrets are right and can no longer change: freeze,
// see the freeze in force, read the Secrets again, and only then release.
func (d *decision) release(secretsRight bool) {
	db, stored := d.Database, d.plan.Store
	if db == nil || !db.Exists() || d.leaving() || d.waitsForAnotherSet() {
		return
	}
	if uid := db.Resource.GetUID(); stored.Released != uid {
		if (!secretsRight && !d.runsOnRecords()) || d.Gate.Crowded(db) {
			// Whoever must put them right must be able to, and a freeze must not run out in the queue.
			stored.Freeze = nil
			return
		}
		if !d.freeze() {
			return
		}
		stored.Released, d.plan.Releases = uid, true
		if stored.Rollout != nil && d.Members != nil && len(d.Members.Pods) > 0 {
			// A restart that was asked of the resource before this one went with it, and the pods did not.
			stored.Rollout.Requested = false
		}
	}
	if secretsRight {
		for _, it := range d.byName {
			it.record.Served = true
		}
	}
}

// runsOnRecords reports whether the database runs, and the store has a record of every Secret that
// it reads. It then knows a new Secret from a lost one, although some Secret is amiss.
func (d *decision) runsOnRecords() bool {
	return d.Presence.Runs && !slices.ContainsFunc(d.Entries, func(entry Entry) bool {
		it := d.byName[entry.Name]
		return d.Database.Reads(it.Name) && (it.live == nil || !it.record.Served || it.isLost())
	})
}

func (d *decision) waitsForAnotherSet() bool {
	return d.Database.Set != "" && d.Database.Set != d.Set.Name
}

// freeze begins a freeze if the database has yet to bootstrap, and reports whether the release may follow.
func (d *decision) freeze() bool {
	db, stored, timeout := d.Database, d.plan.Store, defaultFreeze
	if spec := d.Set.Spec.Freeze; spec != nil && spec.Timeout != nil {
		timeout = spec.Timeout.Duration
	}
	if stored.Freeze == nil {
		// The deadline is compared with the API server's clock, which has whole seconds.
		freeze := &store.Freeze{Database: db.Resource.GetUID(), Since: d.now.UTC(), Until: d.now.UTC().Add(timeout + time.Second).Truncate(time.Second)}
		if timeout == 0 || d.Presence.Runs || d.Gate.Open(db) || d.isOver(freeze) {
			return true
		}
		stored.Freeze = freeze
		d.recheckAt(freeze.Until)
	}
	if !d.FreezeUnconfirmed || d.Presence.Runs {
		return true
	}
	// Poll: no event tells when the API server has heard of the annotation, or of a mended policy.
	d.recheckAt(stored.Freeze.Since.Add(confirmWithin))
	if waited := d.now.Sub(stored.Freeze.Since); d.Gate.Frozen(db) {
		d.recheckAt(d.now.Add(min(max(waited/10, confirmEvery), confirmWithin)))
	}
	return false
}

// isFreezeOverdue reports whether the release has waited unusually long to see the freeze in force.
func (d *decision) isFreezeOverdue() bool {
	stored := d.plan.Store
	return stored != nil && stored.Freeze != nil && stored.Released != stored.Freeze.Database && d.now.Sub(stored.Freeze.Since) >= confirmWithin
}

// thaw ends the freeze for good. A database's readiness may fall back, but it bootstraps only once.
func (d *decision) thaw() {
	switch freeze := d.plan.Store.Freeze; {
	case freeze == nil:
	case d.isOver(freeze):
		d.plan.Store.Freeze = nil
	default:
		d.recheckAt(freeze.Until)
	}
}

func (d *decision) isOver(freeze *store.Freeze) bool {
	db := d.Database
	return db == nil || !freeze.Applies(db.Resource.GetUID(), d.now) || db.Progress.Bootstrapped || d.overridden(freeze.Token())
}

// frozen reports whether certlatch itself must leave the item's Secret as the database found it.
func (d *decision) frozen(it *item) bool {
	freeze := d.plan.Store.Freeze
	return freeze != nil && d.plan.Store.Released == freeze.Database && it.record.Served && len(it.record.Data) > 0 && d.Database.Reads(it.Name)
}

func (d *decision) deferred(what string) result {
	freeze := d.plan.Store.Freeze
	return warning(v1alpha1.ReasonFrozen, "%s is delivered once %s is ready, or at %s; wait, or add {token: %s} to spec.overrides to end the freeze",
		what, d.Database, freeze.Until.Format(time.RFC3339), freeze.Token())
}

func (d *decision) freezeStatus() *v1alpha1.FreezeStatus {
	if d.plan.Store.Freeze == nil {
		return nil
	}
	return &v1alpha1.FreezeStatus{Until: metav1.NewTime(d.plan.Store.Freeze.Until), OverrideToken: d.plan.Store.Freeze.Token()}
}
