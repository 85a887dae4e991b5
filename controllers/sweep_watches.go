package controllers

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

const (
	sweepWorkers = 2
	// sweepBatch lets the deletions of one prune share a look.
	sweepBatch = time.Second
)

func addSweeper(mgr manager.Manager, shared cluster) error {
	r := &sweeper{cluster: shared}
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](sweepBatch, slowestSweep)
	requested := predicate.NewPredicateFuncs(func(o client.Object) bool { return !store.DeletionOf(o).IsZero() })
	gone := handler.Funcs{DeleteFunc: r.wakeNamespace}
	c, err := builder.ControllerManagedBy(mgr).Named("sweep").
		WithOptions(controller.Options{MaxConcurrentReconciles: sweepWorkers, RateLimiter: backoff}).
		Watches(metadataOf(secretKind), &handler.EnqueueRequestForObject{}, builder.WithPredicates(requested)).
		Watches(&v1alpha1.SecretSet{}, handler.Funcs{DeleteFunc: r.wakeForSet}).
		Watches(metadataOf(volumeKind), gone).
		Build(r)
	if err != nil {
		return err
	}
	for _, p := range profile.All() {
		err = errors.Join(err, r.kinds.watch(c, p.OwnKind(), gone))
	}
	return err
}

func (r *sweeper) wakeForSet(ctx context.Context, e event.DeleteEvent, queue requestQueue) {
	key := client.ObjectKey{Namespace: e.Object.GetNamespace(), Name: store.Name(e.Object.GetName())}
	if !wantsDeletion(e.Object.(*v1alpha1.SecretSet)) {
		r.retained.Store(key, true)
	}
	// A grace that began before this set came and went does not count.
	r.waits.Delete(key)
	queue.Add(reconcile.Request{NamespacedName: key})
	r.wakeNamespace(ctx, e, queue)
}

// wakeNamespace wakes the stores that may have been waiting for an object to go.
func (r *sweeper) wakeNamespace(ctx context.Context, e event.DeleteEvent, queue requestQueue) {
	stores, err := r.listStores(ctx, e.Object.GetNamespace())
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the stores to wake")
	}
	for i := range stores {
		if _, requested := stores[i].Annotations[store.DeletionAnnotation]; requested {
			queue.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&stores[i])}, sweepBatch)
		}
	}
}
