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
	"k8s.io/client-go/tools/events"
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
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// gateReconciler is the only writer of a Namespace's gate annotations. It needs no SecretSet, so
// it also serves databases that have none or have lost theirs.
type gateReconciler struct {
	writer       client.Client
	cached, live client.Reader
	kinds        *kinds
	metrics      *metrics
	replaced     replaced
	pace         pace
	// watched is empty if every namespace is.
	watched map[string]cache.Config
	events  events.EventRecorder
	now     func() time.Time
}

func addGateController(mgr manager.Manager, kinds *kinds, metrics *metrics, watched map[string]cache.Config) error {
	r := &gateReconciler{
		writer: mgr.GetClient(), cached: mgr.GetCache(), live: mgr.GetAPIReader(), kinds: kinds, metrics: metrics, watched: watched,
		events: mgr.GetEventRecorder(ownership.FieldManager), now: time.Now,
	}
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: object.GetNamespace()}}}
	})
	stores := predicate.NewPredicateFuncs(func(secret client.Object) bool {
		_, ok := store.SetOf(secret.GetName())
		return ok
	})
	c, err := builder.ControllerManagedBy(mgr).Named("gate").For(&corev1.Namespace{}).WithOptions(controller.Options{RateLimiter: newBackoff()}).
		Watches(&v1alpha1.SecretSet{}, itsNamespace, builder.WithPredicates(lifecycleChanged)).
		Watches(metadataOf(secretKind), itsNamespace, builder.WithPredicates(stores)).
		WatchesRawSource(polling(r.namespacesToPoll)).
		Build(r)
	if err != nil {
		return err
	}
	for _, p := range profile.All() {
		err = errors.Join(err, kinds.watch(c, p.GroupVersionKind, p.Resource, itsNamespace, databaseChanged(p)))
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
	if wait := r.pace.wait(namespace.Name, r.now()); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	databases, unread := r.observeDatabases(ctx, namespace)
	facts, err := r.observe(ctx, namespace.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	facts.Databases = databases
	defer func() { r.pace.rest(namespace.Name, len(facts.Databases), r.now()) }()

	before := namespace.DeepCopy()
	thaw := gate.AnnotateRead(namespace, facts, sets.KeySet(unread), r.now())
	if !maps.Equal(before.Annotations, namespace.Annotations) {
		// The lock keeps a stale cache from taking back a release.
		switch err := r.writer.Patch(ctx, namespace, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); {
		case lostRace(err):
			return reconcile.Result{RequeueAfter: retryRaceAfter}, nil
		case apierrors.IsInvalid(err):
			err = fmt.Errorf("%w; move some databases to another namespace", err)
			fallthrough
		case err != nil:
			// An event about a cluster-scoped object would go to the namespace default.
			inItself := &corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Namespace: namespace.Name, Name: namespace.Name}
			record(r.events, inItself, nil, corev1.EventTypeWarning, v1alpha1.ReasonRequestFailed, "the gate cannot be updated: "+err.Error())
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
func (r *gateReconciler) observeDatabases(ctx context.Context, namespace *corev1.Namespace) (databases []*profile.Database, unread map[string]error) {
	unread = map[string]error{}
	read := func(reader client.Reader, p *profile.Profile) {
		resources, err := r.kinds.list(ctx, reader, p.GroupVersionKind, p.Resource, namespace.Name)
		if err != nil {
			unread[p.Kind] = err
		}
		for i := range resources {
			databases = append(databases, p.Read(&resources[i]))
		}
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
	stores, err := listMetadata(ctx, r.cached, secretKind, client.InNamespace(namespace), client.MatchingFields{isStore: isStore})
	for i := range stores {
		facts.Stores = append(facts.Stores, store.Summarize(&stores[i]))
	}
	return facts, err
}
