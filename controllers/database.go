package controllers

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
)

// The rights to other kinds of database follow from their profiles.
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;patch

func (r *secretSetReconciler) watchDatabases(c controller.Controller) (err error) {
	itsSet := handler.EnqueueRequestsFromMapFunc(r.setsOfDatabase)
	for _, p := range profile.All() {
		err = errors.Join(err, r.kinds.watch(c, p.OwnKind(), itsSet, databaseChanged(p)))
		for _, kind := range p.OtherKinds() {
			err = errors.Join(err, r.kinds.watch(c, kind, r.setsOfProfile(p), lifecycleChanged))
		}
	}
	return err
}

// setsOfProfile wakes every set in an object's namespace whose database is of the profile's kind.
func (r *secretSetReconciler) setsOfProfile(p *profile.Profile) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		return r.setsWhere(ctx, func(set *v1alpha1.SecretSet) bool {
			return profile.Of(set).Profile() == p
		}, client.InNamespace(object.GetNamespace()))
	})
}

// setsOfDatabase wakes the set of a database. A StatefulSet may also be another database's workload,
// or a sibling.
func (r *secretSetReconciler) setsOfDatabase(ctx context.Context, object client.Object) []reconcile.Request {
	own := profile.NewID(object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetName())
	var requests []reconcile.Request
	for _, database := range append(profile.Parents(object), own) {
		requests = append(requests, r.setsBy(ctx, object.GetNamespace(), snapshot.ByDatabase, string(database))...)
	}
	if set := profile.SetNamedBy(object.(*unstructured.Unstructured)); set != "" {
		requests = append(requests, requestFor(object.GetNamespace(), set))
	}
	return requests
}

func databaseChanged(p *profile.Profile) predicate.Predicate {
	return predicate.Or(lifecycleChanged, predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*unstructured.Unstructured), e.ObjectNew.(*unstructured.Unstructured)
		return p.Progress(before) != p.Progress(after)
	}})
}
