package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
)

// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=psmdb.percona.com,resources=perconaservermongodbs,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=psmdb.percona.com,resources=perconaservermongodbrestores,verbs=list;watch
// +kubebuilder:rbac:groups=scylla.scylladb.com,resources=scyllaclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cassandra.datastax.com,resources=cassandradatacenters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=k8ssandra.io,resources=k8ssandraclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=config.k8ssandra.io,resources=clientconfigs,verbs=list;watch
// +kubebuilder:rbac:groups=postgresql.cnpg.io,resources=clusters,verbs=get;list;watch;patch

func (r *secretSetReconciler) observeDatabase(ctx context.Context, seen *observation) error {
	ref, namespace := seen.Set.Spec.Database, seen.Set.Namespace
	if ref == nil {
		return nil
	}
	p, unsupported := profile.Find(*ref)
	if unsupported != nil {
		seen.Fault = plan.SpecFault(unsupported)
		return nil
	}
	db, err := r.readDatabase(ctx, seen.reader, p, client.ObjectKey{Namespace: namespace, Name: ref.Name})
	if err != nil {
		return err
	}
	workloads, err := r.readWorkloads(ctx, seen.evidence, db)
	if err != nil {
		return err
	}
	// Volumes that came before the database count, even if the cache has yet to hear of either.
	from := seen.notBefore(db.Resource.GetCreationTimestamp().Add(time.Second))
	volumes, err := r.volumes.get(from, namespace, func() ([]metav1.PartialObjectMetadata, error) {
		return listMetadata(ctx, seen.reader, volumeKind, client.InNamespace(namespace))
	})
	if err != nil {
		return fmt.Errorf("listing volumes: %w", err)
	}
	if seen.HasPolicy, err = r.hasPolicy(ctx, gate.PolicyName(p)); err != nil {
		return err
	}
	seen.Database, seen.Presence = db, db.Presence(workloads, volumes, seen.Gate.Open(db))
	seen.Volumes = db.Volumes(volumes)
	// A restore matters only to a database that has no data yet.
	if seen.Presence.Restore, err = r.readRestore(ctx, seen.reader, db); err != nil && !seen.Presence.Runs && seen.Presence.Volume == "" {
		return err
	}
	seen.Fault = plan.DatabaseFault(db)
	return nil
}

func (r *secretSetReconciler) readDatabase(ctx context.Context, reader client.Reader, p *profile.Profile, key client.ObjectKey) (*profile.Database, error) {
	resource, err := r.kinds.get(ctx, reader, p.GroupVersionKind, p.Resource, key)
	if resource == nil {
		return p.Expect(key.Namespace, key.Name), err
	}
	db := p.Read(resource)
	if kind := p.Consults; kind != nil && len(db.Contexts) > 0 {
		consulted, err := r.kinds.list(ctx, reader, kind.GroupVersionKind, kind.Resource, key.Namespace)
		if err != nil {
			return nil, err
		}
		db.Consult(consulted)
	}
	return db, nil
}

func (r *secretSetReconciler) readRestore(ctx context.Context, reader client.Reader, db *profile.Database) (_ string, err error) {
	var restores []unstructured.Unstructured
	if kind := db.Profile.RestoreKind; kind != nil {
		restores, err = r.kinds.list(ctx, reader, kind.GroupVersionKind, kind.Resource, db.Resource.GetNamespace())
	}
	return db.Restore(restores), err
}

// readWorkloads reads only the database's own StatefulSets, of the many that a namespace may have.
// The API server can select them by the operator's label, and the cache by their owner as well.
func (r *secretSetReconciler) readWorkloads(ctx context.Context, from evidence, db *profile.Database) (profile.Workloads, error) {
	namespace, name := client.InNamespace(db.Resource.GetNamespace()), db.Resource.GetName()
	workloads, err := listUnstructured(ctx, r.cached, statefulSetKind, namespace, client.MatchingFields{byParent: name})
	if operator := db.Profile.Operator; err == nil && from.isLive && operator != nil && len(validation.IsValidLabelValue(name)) == 0 {
		var labelled []unstructured.Unstructured
		labelled, err = listUnstructured(ctx, r.live, statefulSetKind, namespace, client.MatchingLabels{operator.NameLabel: name})
		workloads = append(workloads, labelled...)
	}
	return profile.IndexWorkloads(workloads), err
}

func (r *secretSetReconciler) hasPolicy(ctx context.Context, name string) (bool, error) {
	if !r.hasPolicyAPI {
		return false, nil
	}
	for _, kind := range []schema.GroupVersionKind{policyKind, bindingKind} {
		if err := r.cached.Get(ctx, client.ObjectKey{Name: name}, metadataOf(kind)); err != nil {
			return false, client.IgnoreNotFound(err)
		}
	}
	return true, nil
}

func (r *secretSetReconciler) watchDatabases(c controller.Controller) (err error) {
	for _, p := range profile.All() {
		err = errors.Join(err, r.kinds.watch(c, p.GroupVersionKind, p.Resource, handler.EnqueueRequestsFromMapFunc(r.setsOfDatabase), databaseChanged(p)))
		for _, kind := range []*profile.Kind{p.Consults, p.RestoreKind} {
			if kind != nil {
				err = errors.Join(err, r.kinds.watch(c, kind.GroupVersionKind, kind.Resource, r.setsOfProfile(p), lifecycleChanged))
			}
		}
	}
	return err
}

// setsOfProfile wakes every set in an object's namespace whose database is of the profile's kind.
func (r *secretSetReconciler) setsOfProfile(p *profile.Profile) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		return r.setsWhere(ctx, func(set *v1alpha1.SecretSet) bool {
			return set.Spec.Database != nil && set.Spec.Database.Kind == p.Kind
		}, client.InNamespace(object.GetNamespace()))
	})
}

// setsOfDatabase wakes the set of a database. A StatefulSet may also be another database's workload.
func (r *secretSetReconciler) setsOfDatabase(ctx context.Context, object client.Object) []reconcile.Request {
	databases := append(profile.Parents(object), object.GetObjectKind().GroupVersionKind().Kind+"/"+object.GetName())
	var requests []reconcile.Request
	for _, database := range databases {
		requests = append(requests, r.setsBy(ctx, object.GetNamespace(), byDatabase, database)...)
	}
	return requests
}

func databaseChanged(p *profile.Profile) predicate.Predicate {
	return predicate.Or(lifecycleChanged, predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return p.Progress(e.ObjectOld.(*unstructured.Unstructured)) != p.Progress(e.ObjectNew.(*unstructured.Unstructured))
	}})
}
