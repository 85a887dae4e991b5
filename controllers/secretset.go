package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/plan"
)

// secretSetReconciler looks after one SecretSet: its store, its Secrets and its status.
type secretSetReconciler struct {
	writer client.Client
	// cached is up to date but for a moment. live is the API server.
	cached, live client.Reader
	kinds        *kinds
	config       Config
	signing      *signing
	replaced     *replaced
	woken        *wakeTimes
	volumes      *shared[[]metav1.PartialObjectMetadata]
	claims       *shared[claims]
	oversized    *oversized
	unfinished   *unfinished
	// slow is nil in the slow lane itself.
	slow slowLane
	// hasPolicyAPI is false on a cluster older than 1.30.
	hasPolicyAPI bool
	metrics      *metrics
	events       events.EventRecorder
	now          func() time.Time
}

func (r *secretSetReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	recheck, err := r.reconcile(ctx, request.NamespacedName, r.woken.take(request))
	switch {
	case errors.Is(err, errDeferred):
		return reconcile.Result{}, nil
	case errors.Is(err, errBehind):
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	case err != nil || recheck.IsZero():
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(recheck.Sub(r.now()), time.Millisecond)}, nil
}

// reconcile returns when to look again even if nothing happens, or zero.
func (r *secretSetReconciler) reconcile(ctx context.Context, key client.ObjectKey, woken time.Time) (recheck time.Time, _ error) {
	set, namespace := &v1alpha1.SecretSet{}, &corev1.Namespace{}
	if err := r.cached.Get(ctx, key, set); err != nil {
		r.forget(key)
		return recheck, client.IgnoreNotFound(err)
	}
	if r.replaced.has(set) {
		return recheck, errBehind
	}
	// A Namespace that the cache has yet to hear of is an error, so that the set is tried again.
	if err := r.cached.Get(ctx, client.ObjectKey{Name: set.Namespace}, namespace); err != nil {
		return recheck, err
	}
	if done, err := r.finalize(ctx, set, namespace); done || err != nil {
		r.signing.forget(key)
		return recheck, orBehind(err)
	}

	seen, decided, err := r.decide(ctx, set, namespace, woken)
	if errors.Is(err, errDeferred) || ctx.Err() != nil {
		return recheck, cmp.Or(err, ctx.Err())
	}
	if err == nil {
		decided, err = r.write(ctx, seen, decided)
	} else {
		// What could not be looked at must not go on being called ready.
		decided = r.failed(seen, err)
	}
	if unrecorded := r.recordPolicy(ctx, seen, decided); unrecorded != nil {
		decided, err = r.failed(seen, unrecorded), errors.Join(err, orBehind(unrecorded))
	}
	if errors.Is(err, errBehind) {
		return recheck, errBehind
	}
	r.metrics.countFailures(key, decided.IssuanceFailures)
	return r.nextLook(seen, decided), errors.Join(err, r.ask(ctx, seen, decided), orBehind(r.report(ctx, set, decided)))
}

// failed returns the plan of a set that can do nothing but report a failed request.
func (r *secretSetReconciler) failed(seen *observation, err error) *plan.Plan {
	seen.Fault = &plan.Fault{Reason: v1alpha1.ReasonRequestFailed, Message: err.Error()}
	return plan.Decide(&seen.Snapshot, r.now())
}

// nextLook is the plan's time to look again, unless the set has orders left or waits for a list of claims.
func (r *secretSetReconciler) nextLook(seen *observation, done *plan.Plan) time.Time {
	retry := r.now().Add(longestRetry)
	switch {
	case seen.hasOrdersLeft:
		return r.now()
	case seen.UnknownClaims != "" && isWaiting(done.Status) && (done.Recheck.IsZero() || retry.Before(done.Recheck)):
		return retry
	}
	return done.Recheck
}

func (r *secretSetReconciler) forget(set client.ObjectKey) {
	r.metrics.forget(set)
	r.signing.forget(set)
	r.replaced.forget(set)
	r.oversized.note(set, nil)
	r.unfinished.note(set, nil)
}

// decide returns a plan that has no orders. With an error, it still returns what was observed.
func (r *secretSetReconciler) decide(ctx context.Context, set *v1alpha1.SecretSet, namespace *corev1.Namespace, woken time.Time) (*observation, *plan.Plan, error) {
	// Drawing, releasing and restarting cannot be undone, so none may rest on a cache that has yet to
	// hear of a volume, a rival writer or an earlier restart. A set that is new, or about to release,
	// nearly always does one of them.
	if !isNew(set) && !isReleasing(set) {
		seen, draft, err := r.draft(ctx, evidence{reader: r.cached, since: woken}, set, namespace)
		if err != nil || (!draft.HasOrders() && !draft.Releases && draft.Restart == "") {
			return seen, draft, err
		}
	}
	seen, decided, err := r.draft(ctx, evidence{reader: r.live, isLive: true, since: woken}, set, namespace)
	if err == nil && decided.HasOrders() {
		decided, err = r.completeSlice(ctx, seen)
	}
	return seen, decided, err
}

func isNew(set *v1alpha1.SecretSet) bool { return len(set.Status.Conditions) == 0 }

func isReleasing(set *v1alpha1.SecretSet) bool {
	released := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReleased)
	return released != nil && released.Reason == v1alpha1.ReasonReleasing
}

func (r *secretSetReconciler) draft(ctx context.Context, from evidence, set *v1alpha1.SecretSet, namespace *corev1.Namespace) (*observation, *plan.Plan, error) {
	seen, err := r.observe(ctx, from, set, namespace)
	if err != nil {
		return seen, nil, err
	}
	draft := plan.Decide(&seen.Snapshot, r.now())
	if draft.IsSlow() && r.slow != nil {
		err = r.slow.take(ctx, set)
	}
	return seen, draft, err
}

// ask sends the plan's requests, whose keys are in the store by now, and clears finished ones away.
func (r *secretSetReconciler) ask(ctx context.Context, seen *observation, decided *plan.Plan) error {
	if decided.Store == nil {
		return nil
	}
	var backend issuer.Issuer
	if len(decided.Requests) > 0 {
		backend = r.backend(seen)
	}
	r.signing.ask(client.ObjectKeyFromObject(seen.Set), backend, decided.Requests)
	return r.tidyRequests(ctx, seen.Set, decided.Requests)
}
