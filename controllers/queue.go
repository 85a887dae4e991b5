package controllers

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Sets are taken in this order. What remains is mostly a second look after certlatch's own writes.
const (
	heldPriority = 2
	newPriority  = 1
)

// longestRetry is the longest pause after a failure, and so bounds the time to recover from one.
// No event tells when a quota is lifted or another project's API is repaired.
const longestRetry = 15 * time.Second

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

func newBackoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, longestRetry)
}

// newFirst wakes a set that has never been looked at.
var newFirst = handler.Funcs{CreateFunc: func(_ context.Context, e event.CreateEvent, queue requestQueue) {
	ranked, ok := queue.(priorityqueue.PriorityQueue[reconcile.Request])
	if set := e.Object.(*v1alpha1.SecretSet); ok && isNew(set) {
		ranked.AddWithOpts(priorityqueue.AddOpts{Priority: new(newPriority)}, requestFor(set.Namespace, set.Name))
	}
}}

// heldFirst is a queue in which a set that holds its database goes ahead of the others, so that a
// release does not wait for a fleet's certificates.
type heldFirst struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	cached client.Reader
	woken  *wakeTimes
}

func (r *secretSetReconciler) newQueue(
	name string, limiter workqueue.TypedRateLimiter[reconcile.Request],
) requestQueue {
	limit := func(options *priorityqueue.Opts[reconcile.Request]) { options.RateLimiter = limiter }
	return heldFirst{priorityqueue.New(name, limit), r.cached, &r.woken}
}

func (q heldFirst) Add(set reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, set) }

func (q heldFirst) AddWithOpts(options priorityqueue.AddOpts, sets ...reconcile.Request) {
	// A retry comes with the priority that its set had, and may no longer deserve.
	usual := min(ptr.Deref(options.Priority, 0), newPriority)
	for _, set := range sets {
		switch {
		case options.RateLimited:
			// Sets that keep failing must not keep the others waiting.
			options.Priority = new(min(usual, 0))
		case q.holds(set):
			options.Priority = new(heldPriority)
		default:
			options.Priority = &usual
		}
		q.woken.note(set, options)
		q.PriorityQueue.AddWithOpts(options, set)
	}
}

func (q heldFirst) holds(request reconcile.Request) bool {
	var set v1alpha1.SecretSet
	return q.cached.Get(context.Background(), request.NamespacedName, &set, client.UnsafeDisableDeepCopy) == nil &&
		isHeld(&set)
}

// wakeTimes has when each waiting set was last woken, unless it waits for a timer.
type wakeTimes struct{ bySet sync.Map }

func (w *wakeTimes) note(set reconcile.Request, options priorityqueue.AddOpts) {
	if options.After > 0 || options.RateLimited {
		w.bySet.Delete(set)
	} else {
		w.bySet.Store(set, time.Now())
	}
}

// take returns a time no earlier than whatever caused the reconcile that is beginning.
func (w *wakeTimes) take(set reconcile.Request) time.Time {
	if woken, known := w.bySet.LoadAndDelete(set); known {
		return woken.(time.Time)
	}
	return time.Now()
}
