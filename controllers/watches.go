package controllers

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/ownership"
)

func addSecretSetController(mgr manager.Manager, kinds *kinds, metrics *metrics, config Config) error {
	_, err := mgr.GetRESTMapper().RESTMapping(policyKind.GroupKind(), policyKind.Version)
	if err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	r := &secretSetReconciler{
		writer: mgr.GetClient(), cached: mgr.GetCache(), live: mgr.GetAPIReader(), kinds: kinds, metrics: metrics,
		config: config, signing: newSigning(), replaced: &replaced{}, hasPolicyAPI: err == nil,
		woken: &wakeTimes{}, volumes: &shared[[]metav1.PartialObjectMetadata]{}, claims: &shared[claims]{},
		oversized: &oversized{}, unfinished: &unfinished{},
		events: mgr.GetEventRecorder(ownership.FieldManager), now: time.Now,
	}
	if r.slow, err = addSlowLane(mgr, *r); err != nil {
		return err
	}

	enqueue := handler.EnqueueRequestsFromMapFunc
	b := builder.ControllerManagedBy(mgr).Named("secretset").WithOptions(controller.Options{NewQueue: r.newQueue, RateLimiter: newBackoff()}).
		Watches(&v1alpha1.SecretSet{}, newFirst).
		Watches(&v1alpha1.SecretSet{}, enqueue(r.setAndRivals), builder.WithPredicates(setChanged)).
		Watches(metadataOf(secretKind), enqueue(func(ctx context.Context, secret client.Object) []reconcile.Request {
			return r.setsBy(ctx, secret.GetNamespace(), bySecret, secret.GetName())
		})).
		Watches(metadataOf(configMapKind), enqueue(func(ctx context.Context, configMap client.Object) []reconcile.Request {
			return r.setsBy(ctx, configMap.GetNamespace(), byConfigMap, configMap.GetName())
		})).
		Watches(metadataOf(accountKind), enqueue(func(ctx context.Context, account client.Object) []reconcile.Request {
			return r.setsBy(ctx, account.GetNamespace(), readsAccounts, readsAccounts)
		})).
		WatchesRawSource(r.signing).
		WatchesRawSource(polling(r.setsToPoll)).
		Watches(&corev1.Namespace{}, handler.Funcs{UpdateFunc: r.wakeForGate}).
		Watches(metadataOf(volumeKind), enqueue(r.setsOfVolume), builder.WithPredicates(lifecycleChanged))
	if r.hasPolicyAPI {
		everySet := enqueue(func(ctx context.Context, _ client.Object) []reconcile.Request { return r.sets(ctx) })
		b = b.Watches(metadataOf(policyKind), everySet, builder.WithPredicates(ourPolicy, lifecycleChanged)).
			Watches(metadataOf(bindingKind), everySet, builder.WithPredicates(ourPolicy, lifecycleChanged))
	}
	c, err := b.Build(r)
	if err != nil {
		return err
	}

	err = errors.Join(r.watchDatabases(c), r.watchRequests(c))
	for _, kind := range ownership.ClaimKinds() {
		setsOfTarget := enqueue(func(ctx context.Context, claim client.Object) []reconcile.Request {
			return r.setsBy(ctx, claim.GetNamespace(), bySecret, kind.Read(claim.(*unstructured.Unstructured)).Secret)
		})
		err = errors.Join(err, kinds.watch(c, kind.WithVersion(""), kind.Resource, setsOfTarget, lifecycleChanged))
	}
	return err
}

// setAndRivals wakes a set, and those that compete with it for its database or its Secrets.
func (r *secretSetReconciler) setAndRivals(ctx context.Context, object client.Object) []reconcile.Request {
	set := object.(*v1alpha1.SecretSet)
	requests := r.setsBy(ctx, set.Namespace, byDatabase, profile.Of(set))
	for _, name := range secretsOf(set) {
		requests = append(requests, r.setsBy(ctx, set.Namespace, bySecret, name)...)
	}
	return append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(set)})
}

// wakeForGate wakes the sets whose database the gate now treats differently. Waking all of a
// namespace for each release would make a fleet's start quadratic.
func (r *secretSetReconciler) wakeForGate(ctx context.Context, e event.UpdateEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	namespace, before, after := e.ObjectNew.GetName(), gate.Read(e.ObjectOld), gate.Read(e.ObjectNew)
	var requests []reconcile.Request
	if before.Labelled != after.Labelled {
		requests = r.sets(ctx, client.InNamespace(namespace))
	}
	for _, database := range after.Changed(before) {
		requests = append(requests, r.setsBy(ctx, namespace, byDatabase, database)...)
	}
	for _, request := range requests {
		queue.Add(request)
	}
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

func (r *secretSetReconciler) setsWhere(ctx context.Context, keep func(*v1alpha1.SecretSet) bool, options ...client.ListOption) []reconcile.Request {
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
