package controllers

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// An API server learns of a Namespace a moment after the write, and only a dry run can tell when.
// No event tells of a mended policy either, so a freeze that is not in force is tried again.
var afterPatch = wait.Backoff{Duration: 2 * time.Millisecond, Factor: 2, Steps: 6}

const (
	soonestProbe = 25 * time.Millisecond
	latestProbe  = 10 * time.Second
)

// freezes has, by namespace, the held databases whose freeze was seen in force. The gate's
// reconciler writes it, and a set then reads its Secrets once more and releases. After a restart each is
// simply probed again.
type freezes struct {
	confirmed sync.Map
	sets      atomic.Pointer[requestQueue]
}

// Start makes it a source of the sets' controller, which begins with a look at every set.
func (f *freezes) Start(_ context.Context, queue requestQueue) error {
	f.sets.Store(&queue)
	return nil
}

func (f *freezes) in(namespace string) map[profile.ID]types.UID {
	known, _ := f.confirmed.Load(namespace)
	confirmed, _ := known.(map[profile.ID]types.UID)
	return confirmed
}

func (f *freezes) isConfirmed(db *profile.Database) bool {
	return db.Exists() && f.in(db.Resource.GetNamespace())[db.ID()] == db.Resource.GetUID()
}

// isConfirmedFor goes by the name alone, and tells that the set is about to release.
func (f *freezes) isConfirmedFor(set *v1alpha1.SecretSet) bool {
	return f.in(set.Namespace)[profile.Of(set)] != ""
}

// set replaces what is known of a namespace, and wakes the sets to which that is news.
func (f *freezes) set(namespace string, confirmed []gate.Freezing) {
	before, after := f.in(namespace), map[profile.ID]types.UID{}
	for _, freeze := range confirmed {
		after[freeze.Database.ID()] = freeze.Database.Resource.GetUID()
	}
	f.confirmed.Store(namespace, after)
	if len(after) == 0 {
		f.confirmed.Delete(namespace)
	}
	for _, freeze := range confirmed {
		if db, queue := freeze.Database.ID(), f.sets.Load(); queue != nil && before[db] != after[db] {
			set, _ := store.SetOf(freeze.Store)
			(*queue).Add(requestFor(namespace, set))
		}
	}
}

// confirmFreezes probes those that are in doubt, and returns when to try again, or zero. before is the
// state that the latest patch replaced, or the present one if there was no patch.
func (r *gateReconciler) confirmFreezes(
	ctx context.Context, namespace string, before gate.State, freezing []gate.Freezing,
) (retry time.Duration) {
	// One refusal for a freeze that came with the patch shows that the API server has the whole patch.
	isNew := func(f gate.Freezing) bool { return !before.Frozen(f.Database) }
	var hasPatch bool
	if at := slices.IndexFunc(freezing, isNew); at >= 0 {
		hasPatch = wait.ExponentialBackoffWithContext(ctx, afterPatch, func(ctx context.Context) (bool, error) {
			return r.isEnforced(ctx, freezing[at]), nil
		}) == nil
	}
	var confirmed []gate.Freezing
	for _, f := range freezing {
		if hasPatch || (!isNew(f) && (r.freezes.isConfirmed(f.Database) || (retry == 0 && r.isEnforced(ctx, f)))) {
			confirmed = append(confirmed, f)
		} else {
			retry = sooner(retry, min(max(time.Since(f.Since)/10, soonestProbe), latestProbe))
		}
	}
	r.freezes.set(namespace, confirmed)
	return retry
}

func (r *gateReconciler) isEnforced(ctx context.Context, f gate.Freezing) bool {
	probe, _ := r.readSecret(ctx, f.Database.Resource.GetNamespace(), f.Store)
	if probe == nil {
		return false
	}
	probe.Data, probe.ResourceVersion = nil, ""
	return gate.IsFreezeRefusal(r.writer.Update(ctx, probe, client.DryRunAll, client.FieldOwner(gate.ProbeManager)))
}
