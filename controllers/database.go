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

// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=psmdb.percona.com,resources=perconaservermongodbs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=psmdb.percona.com,resources=perconaservermongodbrestores,verbs=list;watch
// +kubebuilder:rbac:groups=scylla.scylladb.com,resources=scyllaclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cassandra.datastax.com,resources=cassandradatacenters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=k8ssandra.io,resources=k8ssandraclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=config.k8ssandra.io,resources=clientconfigs,verbs=list;watch
// +kubebuilder:rbac:groups=postgresql.cnpg.io,resources=clusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=postgresql.cnpg.io,resources=poolers,verbs=list;patch

func (r *secretSetReconciler) watchDatabases(c controller.Controller) (err error) {
	itsSet := handler.EnqueueRequestsFromMapFunc(r.setsOfDatabase)
	for _, p := range profile.All() {
		err = errors.Join(err, r.kinds.watch(c, p.OwnKind(), itsSet, databaseChanged(p)))
		for _, kind := range []*profile.Kind{p.Consults, p.RestoreKind} {
			if kind != nil {
				err = errors.Join(err, r.kinds.watch(c, *kind, r.setsOfProfile(p), lifecycleChanged))
			}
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
