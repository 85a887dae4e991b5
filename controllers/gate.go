package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
)

// gateReconciler is the only writer of a Namespace's gate annotations. It needs no SecretSet, so
// it also serves databases that have none or have lost theirs.
type gateReconciler struct {
	cluster
	replaced replaced
	pace     pace
	// watched is empty if every namespace is.
	watched map[string]cache.Config
}

func addGateController(mgr manager.Manager, shared cluster, watched map[string]cache.Config) error {
	r := &gateReconciler{cluster: shared, watched: watched}
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{requestFor("", o.GetNamespace())}
	})
	stores := predicate.NewPredicateFuncs(isNamedAsStore)
	c, err := builder.ControllerManagedBy(mgr).Named("gate").For(&corev1.Namespace{}).
		WithOptions(controller.Options{RateLimiter: newBackoff()}).
		Watches(&v1alpha1.SecretSet{}, itsNamespace, builder.WithPredicates(lifecycleChanged)).
		Watches(metadataOf(secretKind), itsNamespace, builder.WithPredicates(stores)).
		WatchesRawSource(polling(r.namespacesToPoll)).
		Build(r)
	if err != nil {
		return err
	}
	for _, p := range profile.All() {
		err = errors.Join(err, r.kinds.watch(c, p.OwnKind(), itsNamespace, databaseChanged(p)))
		if kind := p.Consults; kind != nil {
			err = errors.Join(err, r.kinds.watch(c, *kind, itsNamespace, lifecycleChanged))
		}
	}
	return err
}

func (r *gateReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	namespace := &corev1.Namespace{}
	if err := r.cached.Get(ctx, request.NamespacedName, namespace); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	_, listed := r.watched[request.Name]
	if !gate.Read(namespace).Labelled || namespace.DeletionTimestamp != nil || (!listed && len(r.watched) > 0) {
		r.metrics.setHeld(request.Name, nil)
		r.replaced.forget(request.NamespacedName)
		r.pace.forget(request.Name)
		return reconcile.Result{}, nil
	}
	if r.replaced.has(namespace) {
		return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
	}
	if wait := r.pace.wait(namespace.Name, time.Now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	databases, unread := r.observeDatabases(ctx, namespace)
	facts, err := r.observe(ctx, namespace.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	facts.Databases = databases
	defer func() { r.pace.rest(namespace.Name, len(facts.Databases), time.Now()) }()

	before := namespace.DeepCopy()
	thaw := gate.Annotate(namespace, facts, sets.KeySet(unread), time.Now())
	if !maps.Equal(before.Annotations, namespace.Annotations) {
		// The lock keeps a stale cache from taking back a release.
		switch err := r.patch(ctx, before, namespace); {
		case lostRace(err):
			return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
		case apierrors.IsInvalid(err):
			err = fmt.Errorf("%w; move some databases to another namespace", err)
			fallthrough
		case err != nil:
			// An event about a cluster-scoped object would go to the namespace default.
			r.record(reference("Namespace", namespace.Name, namespace.Name), nil,
				corev1.EventTypeWarning, v1alpha1.ReasonRequestFailed, "the gate cannot be updated: "+err.Error())
			return reconcile.Result{}, fmt.Errorf("annotating the Namespace: %w", err)
		}
		r.replaced.add(request.NamespacedName, before.ResourceVersion, namespace.ResourceVersion)
	}
	state := gate.Read(namespace)
	r.metrics.setHeld(namespace.Name, slices.DeleteFunc(slices.Clone(facts.Databases), func(db *profile.Database) bool {
		return state.Open(db) || db.OptedOut != ""
	}))
	nextNudge, err := r.nudge(ctx, state, facts)
	if err != nil {
		return reconcile.Result{}, err
	}
	next := sooner(thaw, nextNudge)
	for _, cause := range unread {
		log.FromContext(ctx).Error(cause, "The gate stays as it is for one kind of database")
		next = sooner(next, longestRetry)
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// sooner returns the shorter of two waits, where zero means never.
func sooner(a, b time.Duration) time.Duration {
	return min(cmp.Or(a, b), cmp.Or(b, a))
}

// observeDatabases returns the databases that can be read, and by kind why the others cannot.
func (r *gateReconciler) observeDatabases(
	ctx context.Context, namespace *corev1.Namespace,
) (databases []*profile.Database, unread map[string]error) {
	unread = map[string]error{}
	read := func(reader client.Reader, p *profile.Profile) {
		found, err := snapshot.ReadAll(ctx, r.kinds.in(reader, namespace.Name), p)
		if err != nil && len(found) == 0 {
			unread[p.Kind] = err
		} else if err != nil {
			// Their sets cannot read these either, and release nothing meanwhile.
			log.FromContext(ctx).Error(err, "The gate goes on without what some databases refer to")
		}
		databases = append(databases, found...)
	}
	for _, p := range profile.All() {
		read(r.cached, p)
	}
	// A cache whose watch has just returned may lack a database that was released meanwhile.
	vanished := gate.Vanished(namespace, databases)
	for _, p := range profile.All() {
		if vanished.Has(p.Kind) && unread[p.Kind] == nil {
			databases = slices.DeleteFunc(databases, func(db *profile.Database) bool { return db.Profile == p })
			read(r.live, p)
		}
	}
	return databases, unread
}

// observe reads all the facts but the databases.
func (r *gateReconciler) observe(ctx context.Context, namespace string) (facts gate.Facts, err error) {
	workloads, err := listUnstructured(ctx, r.cached, statefulSetKind, client.InNamespace(namespace))
	if err != nil {
		return facts, err
	}
	facts.Workloads = profile.IndexWorkloads(workloads)
	if facts.Sets, err = listSets(ctx, r.cached, client.InNamespace(namespace)); err != nil {
		return facts, err
	}
	stores, err := r.listStores(ctx, namespace)
	for i := range stores {
		facts.Stores = append(facts.Stores, store.Summarize(&stores[i]))
	}
	return facts, err
}
