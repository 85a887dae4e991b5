package controllers

import (
	"context"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
)

func addSecretSetController(
	mgr manager.Manager, shared cluster, settings Settings, watched map[string]cache.Config,
) error {
	_, err := mgr.GetRESTMapper().RESTMapping(policyKind.GroupKind(), policyKind.Version)
	if err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	r := &secretSetReconciler{
		cluster: shared, settings: settings, watched: watched, hasPolicyAPI: err == nil,
		signing: newSigning(), keys: newKeyMaker(), looks: looks{started: time.Now()},
	}
	enqueue := handler.EnqueueRequestsFromMapFunc
	anyAccount := func(client.Object) string { return readsAccounts }
	b := builder.ControllerManagedBy(mgr).Named("secretset").
		WithOptions(controller.Options{NewQueue: r.newQueue, RateLimiter: newBackoff()}).
		Watches(&v1alpha1.SecretSet{}, newFirst).
		Watches(&v1alpha1.SecretSet{}, enqueue(r.setAndRivals), builder.WithPredicates(setChanged)).
		Watches(&v1alpha1.SecretSet{}, enqueue(r.giversAndReceivers), builder.WithPredicates(sharingChanged)).
		Watches(metadataOf(secretKind), r.wakeBy(snapshot.BySecret, client.Object.GetName)).
		Watches(metadataOf(configMapKind), r.wakeBy(snapshot.ByConfigMap, client.Object.GetName)).
		Watches(metadataOf(accountKind), r.wakeBy(readsAccounts, anyAccount)).
		Watches(metadataOf(volumeKind), enqueue(r.setsOfVolume), builder.WithPredicates(lifecycleChanged)).
		Watches(&corev1.Namespace{}, handler.Funcs{UpdateFunc: r.wakeForGate}).
		WatchesRawSource(r.signing).
		WatchesRawSource(r.keys).
		WatchesRawSource(r.freezes).
		WatchesRawSource(polling(r.setsToPoll))
	if r.hasPolicyAPI {
		everySet := enqueue(func(ctx context.Context, _ client.Object) []reconcile.Request { return r.sets(ctx) })
		b = b.Watches(metadataOf(policyKind), everySet, builder.WithPredicates(ourPolicy, lifecycleChanged)).
			Watches(metadataOf(bindingKind), everySet, builder.WithPredicates(ourPolicy, lifecycleChanged))
	}
	c, err := b.Build(r)
	if err != nil {
		return err
	}

	return errors.Join(r.watchDatabases(c), r.watchRequests(c), r.watchClaims(c))
}

// wakeBy wakes the sets beside an object that an index has under a value of it.
func (r *secretSetReconciler) wakeBy(index string, value func(client.Object) string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		return r.setsBy(ctx, object.GetNamespace(), index, value(object))
	})
}

// setAndRivals wakes a set, and those that compete with it for its database or its Secrets.
func (r *secretSetReconciler) setAndRivals(ctx context.Context, object client.Object) []reconcile.Request {
	set := object.(*v1alpha1.SecretSet)
	requests := r.setsBy(ctx, set.Namespace, snapshot.ByDatabase, string(profile.Of(set)))
	for _, name := range secretsOf(set) {
		requests = append(requests, r.setsBy(ctx, set.Namespace, snapshot.BySecret, name)...)
	}
	return append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(set)})
}

// wakeForGate wakes the sets whose database the gate now treats differently. Waking all of a
// namespace for each release would make a fleet's start quadratic.
func (r *secretSetReconciler) wakeForGate(ctx context.Context, e event.UpdateEvent, queue requestQueue) {
	namespace, before, after := e.ObjectNew.GetName(), r.gates.of(e.ObjectOld), r.gates.of(e.ObjectNew)
	var requests []reconcile.Request
	// Writers of Secrets choose namespaces by their labels, too.
	if !maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) ||
		before.Labelled != after.Labelled || before.Covered != after.Covered {
		requests = r.sets(ctx, client.InNamespace(namespace))
	}
	for _, database := range after.Changed(before) {
		requests = append(requests, r.setsBy(ctx, namespace, snapshot.ByDatabase, string(database))...)
		requests = append(requests, r.setOfSibling(ctx, namespace, database)...)
	}
	for _, request := range requests {
		queue.Add(request)
	}
}

// setOfSibling wakes the set that the pods of a database name, if that is a StatefulSet.
func (r *secretSetReconciler) setOfSibling(ctx context.Context, namespace string, db profile.ID) []reconcile.Request {
	p, resource := db.Profile(), unstructuredOf(statefulSetKind)
	if p == nil || !p.HasSiblings() ||
		r.cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: db.Name()}, resource) != nil {
		return nil
	}
	return r.setsOfDatabase(ctx, resource)
}

func (r *secretSetReconciler) setsBy(ctx context.Context, namespace, index, value string) []reconcile.Request {
	if value == "" {
		return nil
	}
	return r.sets(ctx, client.InNamespace(namespace), client.MatchingFields{index: value})
}

func (r *secretSetReconciler) sets(ctx context.Context, options ...client.ListOption) []reconcile.Request {
	return r.setsWhere(ctx, func(*v1alpha1.SecretSet) bool { return true }, options...)
}

func (r *secretSetReconciler) setsWhere(
	ctx context.Context, keep func(*v1alpha1.SecretSet) bool, options ...client.ListOption,
) []reconcile.Request {
	sets, err := listSets(ctx, r.cached, options...)
	// Sets that are not watched at present are all woken once they are.
	if err != nil && !errors.Is(err, errUnwatched) {
		log.FromContext(ctx).Error(err, "Cannot list the SecretSets to wake")
	}
	var requests []reconcile.Request
	for i := range sets {
		if keep(&sets[i]) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&sets[i])})
		}
	}
	return requests
}
