package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// gateReconciler is the only writer of a Namespace's gate state. It needs no SecretSet, so
// it also serves databases that have none or have lost theirs.
type gateReconciler struct {
	cluster
	replaced replaced
	// passes has the last pass over each namespace.
	passes sync.Map
	// watched is empty if every namespace is.
	watched map[string]cache.Config
}

// restPerDatabase lets changes gather between two passes over a namespace. A pass costs as much as
// there are databases, so one for each change would make the start of a fleet quadratic.
const restPerDatabase = 2 * time.Millisecond

// pass is what one look at a namespace leaves to the next.
type pass struct {
	restUntil time.Time
	databases []*profile.Database
}

func addGateController(mgr manager.Manager, shared cluster, watched map[string]cache.Config) error {
	r := &gateReconciler{cluster: shared, watched: watched}
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{requestFor("", o.GetNamespace())}
	})
	sets := predicate.And(lifecycleChanged, wasOrIs(func(set client.Object) bool {
		return set.(*v1alpha1.SecretSet).Spec.Database != nil
	}))
	stores := wasOrIs(func(secret client.Object) bool { return store.Summarize(secret).Database != "" })
	c, err := builder.ControllerManagedBy(mgr).Named("gate").For(&corev1.Namespace{}).
		WithOptions(controller.Options{RateLimiter: newBackoff()}).
		Watches(&v1alpha1.SecretSet{}, itsNamespace, builder.WithPredicates(sets)).
		Watches(metadataOf(secretKind), itsNamespace, builder.WithPredicates(stores)).
		Watches(metadataOf(secretKind), itsNamespace, builder.WithPredicates(r.comesOrGoes())).
		WatchesRawSource(polling(r.namespacesToPoll)).
		Build(r)
	if err != nil {
		return err
	}
	for _, p := range profile.All() {
		err = errors.Join(err, r.kinds.watch(c, p.OwnKind(), itsNamespace, databaseChanged(p)))
		for _, kind := range p.Consults {
			err = errors.Join(err, r.kinds.watch(c, kind, itsNamespace, lifecycleChanged))
		}
	}
	return err
}

// comesOrGoes passes the creation and the deletion of a Secret, where the gate goes by those.
func (r *gateReconciler) comesOrGoes() predicate.Predicate {
	filter := predicate.NewPredicateFuncs(func(secret client.Object) bool {
		known, _ := r.passes.Load(secret.GetNamespace())
		last, _ := known.(pass)
		return slices.ContainsFunc(last.databases, gate.CreatesFirst)
	})
	filter.UpdateFunc = func(event.UpdateEvent) bool { return false }
	return filter
}

func (r *gateReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace := &corev1.Namespace{}
	if err := r.cached.Get(ctx, request.NamespacedName, namespace); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if _, listed := r.watched[request.Name]; namespace.Name == "" || namespace.DeletionTimestamp != nil ||
		(!listed && len(r.watched) > 0) {
		r.forget(request.Name)
		return reconcile.Result{}, nil
	}
	if r.replaced.has(namespace) {
		// The event for that write is on its way.
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	}
	known, _ := r.passes.Load(namespace.Name)
	last, _ := known.(pass)
	if rest := time.Until(last.restUntil); rest > 0 {
		return reconcile.Result{RequeueAfter: rest}, nil
	}
	facts, err := r.observe(ctx, namespace, last.databases)
	if facts == nil {
		if err == nil {
			r.forget(namespace.Name)
		}
		return reconcile.Result{}, err
	}
	next, err := r.update(ctx, namespace, *facts)
	rest := time.Duration(len(facts.Databases)-1) * restPerDatabase
	r.passes.Store(namespace.Name, pass{time.Now().Add(rest), facts.Databases})
	if err != nil {
		return reconcile.Result{}, err
	}
	if facts.Unread.Len() > 0 || facts.Orphaned.Len() > 0 {
		// No event tells when either ends.
		next = sooner(next, longestRetry)
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// update saves the gate's state, confirms new freezes and wakes operators. It returns when to look again, or zero.
func (r *gateReconciler) update(
	ctx context.Context, before *corev1.Namespace, facts gate.Facts,
) (time.Duration, error) {
	namespace, earlier := before.DeepCopy(), r.gates.of(before)
	result := gate.Annotate(namespace, facts, time.Now())
	if !maps.Equal(before.Annotations, namespace.Annotations) || !maps.Equal(before.Labels, namespace.Labels) {
		// The lock keeps a stale cache from taking back a release.
		switch err := r.patch(ctx, before, namespace); {
		case lostRace(err):
			return retryRaceAfter, nil
		case apierrors.IsInvalid(err):
			err = fmt.Errorf("%w; move some databases to another namespace", err)
			fallthrough
		case err != nil:
			// An event about a cluster-scoped object would go to the namespace default.
			r.record(reference("Namespace", namespace.Name, namespace.Name), nil,
				corev1.EventTypeWarning, v1alpha1.ReasonRequestFailed, "the gate cannot be updated: "+err.Error())
			return 0, fmt.Errorf("annotating the Namespace: %w", err)
		}
		r.replaced.add(client.ObjectKeyFromObject(namespace), before.ResourceVersion, namespace.ResourceVersion)
	}
	nextProbe := r.confirmFreezes(ctx, namespace.Name, earlier, result.Freezing)
	state := r.gates.of(namespace)
	r.metrics.setHeld(namespace.Name, slices.DeleteFunc(slices.Clone(facts.Databases), func(db *profile.Database) bool {
		return !state.Holds(db)
	}))
	nextNudge, err := r.nudge(ctx, state, facts)
	return sooner(result.Thaw, sooner(nextProbe, nextNudge)), err
}

func (r *gateReconciler) forget(namespace string) {
	r.metrics.setHeld(namespace, nil)
	r.replaced.forget(client.ObjectKey{Name: namespace})
	r.passes.Delete(namespace)
	r.gates.forget(namespace)
	r.freezes.set(namespace, nil)
}

// sooner returns the shorter of two waits, where zero means never.
func sooner(a, b time.Duration) time.Duration {
	return min(cmp.Or(a, b), cmp.Or(b, a))
}
