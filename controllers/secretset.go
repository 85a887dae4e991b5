package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/pkg/issuer"
	"github.com/certlatch/certlatch/pkg/store"
)

// retryRaceAfter is the pause after losing a race to another writer, for the cache to catch up.
const retryRaceAfter = 100 * time.Millisecond

// secretSetReconciler looks after one SecretSet: its store, its Secrets and its status.
type secretSetReconciler struct {
	writer client.Client
	// cached is up to date but for a moment. live is the API server.
	cached, live client.Reader
	kinds        *kinds
	config       Config
	signing      *signing
	// hasPolicyAPI is false on a cluster older than 1.30.
	hasPolicyAPI bool
	metrics      *metrics
	events       events.EventRecorder
	now          func() time.Time
}

func (r *secretSetReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	set, namespace := &v1alpha1.SecretSet{}, &corev1.Namespace{}
	if err := r.cached.Get(ctx, request.NamespacedName, set); err != nil {
		r.metrics.forget(request.NamespacedName)
		r.signing.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// A Namespace that the cache has yet to hear of is an error, so that the set is tried again.
	if err := r.cached.Get(ctx, client.ObjectKey{Name: set.Namespace}, namespace); err != nil {
		return reconcile.Result{}, err
	}
	switch done, err := r.finalize(ctx, set, namespace); {
	case lostRace(err):
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	case done || err != nil:
		r.signing.forget(request.NamespacedName)
		return reconcile.Result{}, err
	}

	seen, decided, err := r.decide(ctx, set, namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	writeErr := r.write(ctx, seen, decided)
	if lostRace(writeErr) {
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	}
	r.metrics.countFailures(request.NamespacedName, decided.IssuanceFailures)
	var askErr error
	if writeErr == nil {
		askErr = r.ask(ctx, seen, decided)
	} else {
		seen.Fault = &plan.Fault{Reason: v1alpha1.ReasonRequestFailed, Message: writeErr.Error()}
		decided = plan.Decide(&seen.Snapshot, r.now())
	}

	switch err := r.report(ctx, set, decided); {
	case writeErr == nil && lostRace(err):
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	case writeErr != nil || askErr != nil || err != nil || decided.Recheck.IsZero():
		return reconcile.Result{}, errors.Join(writeErr, askErr, err)
	}
	return reconcile.Result{RequeueAfter: max(decided.Recheck.Sub(r.now()), time.Millisecond)}, nil
}

// decide returns a plan whose orders are all filled.
func (r *secretSetReconciler) decide(ctx context.Context, set *v1alpha1.SecretSet, namespace *corev1.Namespace) (*observation, *plan.Plan, error) {
	seen, err := r.observe(ctx, r.cached, set, namespace)
	if err != nil {
		return nil, nil, err
	}
	decided := plan.Decide(&seen.Snapshot, r.now())
	if !decided.HasOrders() && !decided.Releases && decided.Restart == "" {
		return seen, decided, nil
	}

	// Drawing, releasing and restarting cannot be undone, so none may rest on a cache that has yet
	// to hear of a volume, a rival writer or an earlier restart.
	if seen, err = r.observe(ctx, r.live, set, namespace); err != nil {
		return nil, nil, err
	}
	decided, err = plan.Complete(ctx, &seen.Snapshot, r.now)
	return seen, decided, err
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

// lostRace reports whether a write failed only because its object has changed since it was read.
func lostRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}
