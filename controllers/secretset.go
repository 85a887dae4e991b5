package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/pkg/issuer"
	"github.com/certlatch/certlatch/pkg/store"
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
	claims       *shared[claimsBySecret]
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
	if err != nil {
		return recheck, err
	}
	if err = errors.Join(r.write(ctx, seen, decided), r.recordPolicy(ctx, seen, decided)); lostRace(err) {
		return recheck, errBehind
	}
	r.metrics.countFailures(key, decided.IssuanceFailures)
	if err != nil {
		seen.Fault = &plan.Fault{Reason: v1alpha1.ReasonRequestFailed, Message: err.Error()}
		decided = plan.Decide(&seen.Snapshot, r.now())
	}
	return decided.Recheck, errors.Join(err, r.ask(ctx, seen, decided), orBehind(r.report(ctx, set, decided)))
}

func (r *secretSetReconciler) forget(set client.ObjectKey) {
	r.metrics.forget(set)
	r.signing.forget(set)
	r.replaced.forget(set)
}

// decide returns a plan whose orders are all filled.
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
		decided, err = plan.Complete(ctx, &seen.Snapshot, r.now)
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
		return nil, nil, err
	}
	draft := plan.Decide(&seen.Snapshot, r.now())
	if draft.IsSlow() && r.slow != nil {
		err = r.slow.take(ctx, set)
	}
	return seen, draft, err
}

// write saves the store first, so that a crash after any write resumes with the same material.
// Every write is conditional on what was read.
func (r *secretSetReconciler) write(ctx context.Context, seen *observation, decided *plan.Plan) error {
	if decided.Store == nil {
		return nil
	}
	secret := seen.storeSecret.DeepCopy()
	if secret == nil {
		if len(decided.Store.Secrets) == 0 && decided.Store.Released == "" && decided.Store.Freeze == nil {
			return nil
		}
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: seen.Set.Namespace, Name: store.Name(seen.Set.Name)}}
	}
	if err := decided.Store.EncodeInto(secret, seen.Set.Name); err != nil {
		return fmt.Errorf("the store %s/%s cannot be saved: %w", secret.Namespace, secret.Name, err)
	}
	secrets := decided.Secrets
	if !equality.Semantic.DeepEqual(secret, seen.storeSecret) {
		secrets = append([]*corev1.Secret{secret}, secrets...)
	}

	for _, secret := range secrets {
		if err := r.save(ctx, "Secret", secret); err != nil {
			return err
		}
	}
	if err := r.markVolumes(ctx, seen.Database, decided); err != nil {
		return err
	}
	if decided.TrustBundle != nil {
		if err := r.save(ctx, "ConfigMap", decided.TrustBundle); err != nil {
			return err
		}
	}
	if decided.Restart != "" {
		return r.restart(ctx, seen.Database, decided.Restart)
	}
	return nil
}

func (r *secretSetReconciler) save(ctx context.Context, kind string, object client.Object) (err error) {
	if object.GetResourceVersion() == "" {
		err = r.writer.Create(ctx, object)
	} else {
		err = r.writer.Update(ctx, object)
	}
	if err != nil {
		return fmt.Errorf("the API server refused to write %s %s/%s: %w", kind, object.GetNamespace(), object.GetName(), err)
	}
	return nil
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
