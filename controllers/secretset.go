package controllers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/issuer/backend"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/snapshot"
)

// gatePatience is how long a new set waits for the gate to list its database.
const gatePatience = 5 * time.Second

// secretSetReconciler looks after one SecretSet: its store, its Secrets and its status.
type secretSetReconciler struct {
	cluster
	settings Settings
	// watched is empty if every namespace is.
	watched map[string]cache.Config
	// hasPolicyAPI is false on a cluster older than 1.30.
	hasPolicyAPI bool

	signing  *signing
	keys     *keyMaker
	replaced replaced
	woken    wakeTimes
	volumes  shared[[]metav1.PartialObjectMetadata]
	claims   shared[claims]
	pods     shared[[]reader.Pod]
	// podRests has, by namespace, how long a list of its pods may be used again.
	podRests  sync.Map
	oversized oversized
	looks     looks
	writes    ownWrites
}

func (r *secretSetReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	recheck, err := r.reconcile(ctx, request.NamespacedName, r.woken.take(request))
	switch {
	case errors.Is(err, errBehind):
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	case err != nil || recheck.IsZero():
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(recheck), time.Millisecond)}, nil
}

// reconcile returns when to look again even if nothing happens, or zero.
func (r *secretSetReconciler) reconcile(ctx context.Context, key client.ObjectKey, woken time.Time) (time.Time, error) {
	var never time.Time
	set, namespace := &v1alpha1.SecretSet{}, &corev1.Namespace{}
	if err := r.cached.Get(ctx, key, set); err != nil {
		r.forget(key)
		return never, client.IgnoreNotFound(err)
	}
	if r.replaced.has(set) {
		return never, errBehind
	}
	// A Namespace that the cache has yet to hear of is an error, so that the set is tried again.
	if err := r.cached.Get(ctx, client.ObjectKey{Name: set.Namespace}, namespace); err != nil {
		return never, err
	}
	if done, err := r.finalize(ctx, set, namespace); done || err != nil {
		r.signing.forget(key)
		r.keys.forget(key)
		return never, orBehind(err)
	}

	// The gate's own write wakes the set. Until then its status would have a sync go on to the database.
	if db, deadline := profile.Of(set), set.CreationTimestamp.Add(gatePatience); db != "" && isNew(set) &&
		!r.gates.of(namespace).Gates(db) && time.Until(deadline) > 0 && time.Until(deadline) <= 2*gatePatience {
		return deadline, nil
	}
	around := r.surroundingsOf(ctx, set, namespace, woken)
	if r.isStillSettled(ctx, set, around) {
		r.metrics.countFailures(key, 0)
		return ptr.Deref(set.Status.Settled.Until, metav1.Time{}).Time, r.tidyRequests(ctx, set, nil)
	}
	r.looks.note(key)
	snap, decided, err := r.decide(ctx, set, namespace, woken)
	var saved *corev1.Secret
	switch {
	case ctx.Err() != nil:
		return never, cmp.Or(err, ctx.Err())
	case err != nil:
		// What could not be looked at must not go on being called ready.
		decided = failed(snap, err)
	case decided.AwaitsCA:
		// The key wakes the set.
		return never, nil
	default:
		decided, saved, err = r.write(ctx, snap, decided)
	}
	if unrecorded := r.recordPolicy(ctx, snap, decided); unrecorded != nil {
		decided, err = failed(snap, unrecorded), errors.Join(err, orBehind(unrecorded))
	}
	if errors.Is(err, errBehind) {
		return never, errBehind
	}
	r.metrics.countFailures(key, decided.IssuanceFailures)
	if err == nil {
		decided.Status.Settled = settle(snap, decided, saved, around)
	}
	err = errors.Join(err, r.ask(ctx, snap, decided), orBehind(r.report(ctx, set, decided)))
	return nextLook(snap, decided), err
}

// decide loads a snapshot and makes its plan. With an error, it still returns the snapshot.
func (r *secretSetReconciler) decide(
	ctx context.Context, set *v1alpha1.SecretSet, namespace *corev1.Namespace, woken time.Time,
) (*state.Snapshot, *plan.Plan, error) {
	// Generating, releasing and restarting cannot be undone, so none may rest on a cache that has yet
	// to hear of a volume, a rival writer or an earlier restart. A set that is new, or about to
	// release, nearly always does one of them.
	isRunning := !isNew(set) && !isReleasing(set)
	if !isNew(set) && (isRunning || !r.freezes.isConfirmedFor(set)) {
		source := r.sourceOf(evidence{reader: r.cached, since: woken}, set, namespace)
		snap, err := source.load(ctx)
		if err != nil {
			return snap, nil, err
		}
		draft := plan.Decide(snap, time.Now(), state.DryRun{})
		if draft.NeedsReaders {
			snapshot.AddReaders(ctx, source, snap)
			draft = plan.Decide(snap, time.Now(), state.DryRun{})
		}
		if !draft.Generating && !draft.Releases && draft.Restart == "" {
			r.keys.want(set, nil)
			return snap, draft, nil
		}
	}
	source := r.sourceOf(evidence{reader: r.live, isLive: true, since: woken}, set, namespace)
	snap, err := source.load(ctx)
	if err != nil {
		return snap, nil, err
	}
	if isRunning && snap.Fault == nil && snap.Store.HasServed() {
		// What is generated now may replace what a pod has loaded.
		snapshot.AddReaders(ctx, source, snap)
	}
	generator := r.keys.generatorFor(set)
	decided := plan.Decide(snap, time.Now(), generator)
	r.keys.want(set, generator.asked)
	return snap, decided, nil
}

func isNew(set *v1alpha1.SecretSet) bool { return len(set.Status.Conditions) == 0 }

func isHeld(set *v1alpha1.SecretSet) bool {
	return meta.IsStatusConditionFalse(set.Status.Conditions, v1alpha1.ConditionReleased)
}

func isReleasing(set *v1alpha1.SecretSet) bool {
	released := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReleased)
	return released != nil && released.Reason == v1alpha1.ReasonReleasing
}

// failed returns the plan of a set that can do nothing but report a failed request.
func failed(snap *state.Snapshot, err error) *plan.Plan {
	return plan.Refuse(snap, &state.Fault{Reason: v1alpha1.ReasonRequestFailed, Message: err.Error()}, time.Now())
}

// nextLook is the plan's time to look again, unless the set waits for a list of claims.
func nextLook(snap *state.Snapshot, done *plan.Plan) time.Time {
	retry := time.Now().Add(longestRetry)
	if snap.UnknownClaims != "" && isWaiting(done.Status) && (done.Recheck.IsZero() || retry.Before(done.Recheck)) {
		return retry
	}
	return done.Recheck
}

func (r *secretSetReconciler) forget(set client.ObjectKey) {
	r.metrics.forget(set)
	r.signing.forget(set)
	r.keys.forget(set)
	r.replaced.forget(set)
	r.oversized.note(set, nil)
	r.looks.forget(set)
}

// ask sends the plan's requests, whose keys are in the store by now, and clears finished ones away.
func (r *secretSetReconciler) ask(ctx context.Context, snap *state.Snapshot, decided *plan.Plan) error {
	if decided.Store == nil {
		return nil
	}
	var remote issuer.Issuer
	if len(decided.Requests) > 0 {
		remote = r.settings.Issuers.Connect(backend.Environment{
			Set: snap.Set.DeepCopy(), Inputs: snap.Inputs, Reader: r.live, Writer: r.writer, Serves: r.kinds.serves,
		})
	}
	r.signing.ask(client.ObjectKeyFromObject(snap.Set), remote, decided.Requests)
	return r.tidyRequests(ctx, snap.Set, decided.Requests)
}
