package controllers

import (
	"context"
	"errors"
	"runtime"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/certlatch/certlatch/api/v1alpha1"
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
		WithOptions(controller.Options{MaxConcurrentReconciles: min(max(runtime.GOMAXPROCS(0)-1, 1), workers), NewQueue: r.newQueue}).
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
