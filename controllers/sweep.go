package controllers

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/sweep"
)

// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=delete

const (
	// sweepGrace is how long nothing must have stood in the way, so that a reverted prune wins.
	sweepGrace = 15 * time.Second
	// An obstacle that is not watched is polled, the more slowly the longer it has stood.
	fastestSweep = 2 * time.Second
	slowestSweep = 5 * time.Minute
)

// sweeper carries out the policy Delete. It looks after the stores that have a request for
// deletion and no set.
type sweeper struct {
	cluster
	// retained has the keys of the stores whose set was deleted under the policy Retain. The set's
	// reconciler may not have had the time to withdraw an earlier request.
	retained sync.Map
	// waits has a sweepWait by the key of each store. After a restart the grace begins again.
	waits sync.Map
}

// sweepWait is how long one version of a store has been waiting for the same thing.
type sweepWait struct {
	version string
	// obstacle is "" during the grace.
	obstacle string
	since    time.Time
}

func (r *sweeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	after, err := r.sweep(ctx, request.NamespacedName)
	if after == 0 {
		r.waits.Delete(request.NamespacedName)
	}
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	}
	return reconcile.Result{RequeueAfter: after}, err
}

// sweep returns when to look again even if nothing happens, or zero.
func (r *sweeper) sweep(ctx context.Context, key client.ObjectKey) (time.Duration, error) {
	if _, retained := r.retained.LoadAndDelete(key); retained {
		err := r.withdraw(ctx, key)
		if err != nil {
			r.retained.Store(key, true)
		}
		return 0, err
	}
	if due, err := r.isDue(ctx, key); !due {
		return 0, err
	}
	secret := &corev1.Secret{}
	if err := r.live.Get(ctx, key, secret); err != nil || store.DeletionOf(secret).IsZero() {
		return 0, client.IgnoreNotFound(err)
	}

	decided, err := r.decide(ctx, secret)
	switch {
	case err != nil:
		r.tell(secret, nil, corev1.EventTypeWarning, v1alpha1.ReasonRequestFailed,
			"nothing is deleted until certlatch can tell that nothing needs it: "+err.Error())
		return 0, err
	case decided.Cancel != "":
		return 0, r.cancel(ctx, secret, decided.Cancel)
	case decided.Wait != nil:
		return r.await(secret, decided.Wait), nil
	case len(decided.Delete) == 0:
		// The set is back, or certlatch is being uninstalled.
		return 0, nil
	}
	if left := sweepGrace - r.waited(secret, ""); left > 0 {
		return left, nil
	}
	return 0, r.delete(ctx, secret, decided.Delete)
}

// isDue spares the API server the stores that the cache shows to be of no concern.
func (r *sweeper) isDue(ctx context.Context, key client.ObjectKey) (bool, error) {
	secret := metadataOf(secretKind)
	if err := r.cached.Get(ctx, key, secret); err != nil || store.DeletionOf(secret).IsZero() {
		return false, client.IgnoreNotFound(err)
	}
	set, _ := store.SetOf(key.Name)
	err := r.cached.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: set}, &v1alpha1.SecretSet{})
	if !apierrors.IsNotFound(err) {
		return false, err
	}
	// A namespace that is being deleted takes everything along.
	namespace := &corev1.Namespace{}
	err = r.cached.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace)
	return err == nil && namespace.DeletionTimestamp == nil, err
}

func (r *sweeper) withdraw(ctx context.Context, key client.ObjectKey) error {
	secret := &corev1.Secret{}
	if err := r.live.Get(ctx, key, secret); err != nil || store.DeletionOf(secret).IsZero() {
		return client.IgnoreNotFound(err)
	}
	return r.cancel(ctx, secret, "the set was last seen with the policy Retain")
}

func (r *sweeper) cancel(ctx context.Context, secret *corev1.Secret, why string) error {
	store.Deletion{}.Annotate(&secret.ObjectMeta)
	if err := r.writer.Update(ctx, secret); err != nil {
		return fmt.Errorf("withdrawing the request for deletion: %w", err)
	}
	r.tell(secret, nil, corev1.EventTypeNormal, sweep.ReasonCancelled, "nothing is deleted, because "+why)
	return nil
}

// await says what the store waits for, and returns when to look again.
func (r *sweeper) await(secret *corev1.Secret, obstacle *sweep.Obstacle) time.Duration {
	related := &corev1.ObjectReference{Kind: obstacle.Kind, Name: obstacle.Name}
	r.tell(secret, related, corev1.EventTypeNormal, sweep.ReasonWaiting,
		"nothing is deleted yet, because "+obstacle.String())

	waited := r.waited(secret, obstacle.String())
	// These are watched.
	p := profile.ParseID(obstacle.Kind + "/" + obstacle.Name).Profile()
	if p != nil || obstacle.Kind == sweep.ClaimKind || obstacle.Kind == sweep.SetKind {
		return slowestSweep
	}
	return min(max(waited/8, fastestSweep), slowestSweep)
}

func (r *sweeper) waited(secret *corev1.Secret, obstacle string) time.Duration {
	key := client.ObjectKeyFromObject(secret)
	known, _ := r.waits.Load(key)
	wait, _ := known.(sweepWait)
	if wait.version != secret.ResourceVersion || wait.obstacle != obstacle {
		wait = sweepWait{version: secret.ResourceVersion, obstacle: obstacle, since: time.Now()}
		r.waits.Store(key, wait)
	}
	return time.Since(wait.since)
}

// delete stops at the first object that has changed since it was read. A set that returns midway
// writes the store, which then stays and restores the rest.
func (r *sweeper) delete(ctx context.Context, secret *corev1.Secret, objects []metav1.Object) error {
	for _, object := range objects {
		unchanged := client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}
		if err := r.writer.Delete(ctx, object.(client.Object), unchanged); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s/%s: %w", object.GetNamespace(), object.GetName(), err)
		}
	}
	r.tell(secret, nil, corev1.EventTypeNormal, sweep.ReasonDeleted,
		"what it made is deleted, since nothing needs it any more")
	return nil
}

// tell records an event on a store. The recorder would merge two whose related object is the same.
func (r *sweeper) tell(secret *corev1.Secret, related *corev1.ObjectReference, severity, reason, message string) {
	set, _ := store.SetOf(secret.Name)
	regarding := reference(secretKind.Kind, secret.Namespace, secret.Name)
	regarding.UID = secret.UID
	message = fmt.Sprintf("SecretSet %s/%s is gone; %s", secret.Namespace, set, message)
	r.record(regarding, cmp.Or(related, regarding), severity, reason, message)
}
