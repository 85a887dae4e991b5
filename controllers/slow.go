package controllers

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
)

const (
	slowWorkers = 4
	// slice is how long a set may go on beginning RSA keys before it saves them and queues again.
	slice = time.Second
)

// errDeferred ends a reconcile that the slow lane will do.
var errDeferred = errors.New("left to the slow lane")

// slowLane takes the sets that need RSA keys, of which one can keep a core busy for seconds. It runs
// the same reconciler on workers of its own, and leaves a core to the others. The two may meet on
// one set, which is as harmless as two controllers: every write is conditional.
type slowLane chan event.GenericEvent

func addSlowLane(mgr manager.Manager, r secretSetReconciler) (slowLane, error) {
	lane := make(slowLane)
	return lane, builder.ControllerManagedBy(mgr).Named("secretset-slow").
		WithOptions(controller.Options{MaxConcurrentReconciles: min(max(runtime.GOMAXPROCS(0)-1, 1), slowWorkers), NewQueue: r.newSlowQueue, RateLimiter: newBackoff()}).
		WatchesRawSource(source.Channel(lane, &handler.EnqueueRequestForObject{})).
		Complete(&r)
}

func (lane slowLane) take(ctx context.Context, set *v1alpha1.SecretSet) error {
	select {
	case lane <- event.GenericEvent{Object: set}:
		return errDeferred
	case <-ctx.Done():
		return ctx.Err()
	}
}

// completeSlice fills the set's orders, or as many as fit in one slice.
func (r *secretSetReconciler) completeSlice(ctx context.Context, seen *observation) (*plan.Plan, error) {
	set, end := client.ObjectKeyFromObject(seen.Set), time.Now().Add(slice)
	decided, progress, err := plan.CompleteSlice(ctx, &seen.Snapshot, r.now, r.unfinished.of(set), func() bool { return time.Now().After(end) })
	r.unfinished.note(set, progress)
	seen.hasOrdersLeft = progress != nil
	return decided, err
}

// unfinished has the sets whose last slice left orders.
type unfinished struct{ bySet sync.Map }

// of returns nil for any other set.
func (u *unfinished) of(set client.ObjectKey) *plan.Progress {
	known, _ := u.bySet.Load(set)
	progress, _ := known.(*plan.Progress)
	return progress
}

func (u *unfinished) note(set client.ObjectKey, progress *plan.Progress) {
	if progress == nil {
		u.bySet.Delete(set)
	} else {
		u.bySet.Store(set, progress)
	}
}
