package controllers

import (
	"math"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// turns is the slow lane's queue. Namespaces take turns in it: a set ranks by how many of its own
// namespace were waiting when it came. One that holds its database goes ahead, but only for its
// first slice.
type turns struct {
	heldFirst
	unfinished *unfinished

	mutex sync.Mutex
	// waiting has, by namespace and name, whether each waiting set went ahead.
	waiting map[string]map[string]bool
}

func (r *secretSetReconciler) newSlowQueue(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
	return &turns{heldFirst: r.newQueue(name, limiter).(heldFirst), unfinished: r.unfinished, waiting: map[string]map[string]bool{}}
}

func (q *turns) Add(set reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, set) }

func (q *turns) AddWithOpts(options priorityqueue.AddOpts, sets ...reconcile.Request) {
	for _, set := range sets {
		// A timer or a retry has no claim to a turn.
		options.Priority = new(math.MinInt32)
		if !options.RateLimited && options.After <= retryRaceAfter {
			options.Priority = new(q.join(set))
		}
		q.woken.note(set, options)
		q.PriorityQueue.AddWithOpts(options, set)
	}
}

// join returns the set's priority. The queue keeps the highest that a waiting set was given.
func (q *turns) join(set reconcile.Request) (priority int) {
	ahead := q.holds(set) && q.unfinished.of(set.NamespacedName) == nil
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.waiting[set.Namespace] == nil {
		q.waiting[set.Namespace] = map[string]bool{}
	}
	for name, wentAhead := range q.waiting[set.Namespace] {
		if name != set.Name && (wentAhead || !ahead) {
			priority -= 2
		}
	}
	q.waiting[set.Namespace][set.Name] = ahead
	if ahead {
		priority++
	}
	return priority
}

func (q *turns) GetWithPriority() (set reconcile.Request, priority int, shutdown bool) {
	set, priority, shutdown = q.PriorityQueue.GetWithPriority()
	q.mutex.Lock()
	defer q.mutex.Unlock()
	delete(q.waiting[set.Namespace], set.Name)
	if len(q.waiting[set.Namespace]) == 0 {
		delete(q.waiting, set.Namespace)
	}
	return set, priority, shutdown
}
