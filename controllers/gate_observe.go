package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
)

// observe returns nil for a namespace in which the gate has nothing to do. known are the databases of
// the last pass.
func (r *gateReconciler) observe(
	ctx context.Context, namespace *corev1.Namespace, known []*profile.Database,
) (_ *gate.Facts, err error) {
	facts, here := &gate.Facts{}, client.InNamespace(namespace.Name)
	withDatabase := client.MatchingFields{snapshot.ByDatabase: anyDatabase}
	if facts.Sets, err = listSets(ctx, r.cached, here, withDatabase); err != nil {
		return nil, err
	}
	stores, err := listMetadata(ctx, r.cached, secretKind, here, withDatabase)
	if err != nil || (!gate.IsOn(namespace) && len(facts.Sets) == 0 && len(stores) == 0) {
		return nil, err
	}
	for i := range stores {
		facts.Stores = append(facts.Stores, store.Summarize(&stores[i]))
	}
	vanished := r.observeDatabases(ctx, namespace, facts, known)
	if facts.Orphaned, err = r.orphaned(ctx, namespace.Name, vanished, facts.Databases); err != nil {
		return nil, err
	}
	workloads, err := listUnstructured(ctx, r.cached, statefulSetKind, here)
	if err != nil {
		return nil, err
	}
	facts.Workloads = profile.IndexWorkloads(workloads)
	if facts.Missing, err = r.missingSecrets(ctx, namespace.Name, facts); err != nil {
		return nil, err
	}
	return facts, nil
}

// missingSecrets returns Facts.Missing. The stores come from the same cache, which so has every Secret
// that was written before them.
func (r *gateReconciler) missingSecrets(
	ctx context.Context, namespace string, facts *gate.Facts,
) (sets.Set[string], error) {
	missing := sets.New[string]()
	for _, db := range facts.Databases {
		if !gate.CreatesFirst(db) {
			continue
		}
		for _, need := range db.Needs {
			missing.Insert(need.Secret)
		}
		for _, summary := range facts.Stores {
			if summary.Database == db.ID() {
				missing.Insert(summary.Secrets...)
			}
		}
	}
	for name := range missing {
		err := r.cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, metadataOf(secretKind))
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("looking for Secret %s: %w", name, err)
		}
		if err == nil {
			missing.Delete(name)
		}
	}
	return missing, nil
}

// observeDatabases fills in Databases and Unread, and returns those that are gone since their release.
func (r *gateReconciler) observeDatabases(
	ctx context.Context, namespace *corev1.Namespace, facts *gate.Facts, known []*profile.Database,
) (vanished sets.Set[profile.ID]) {
	facts.Unread = sets.New[*profile.Profile]()
	read := func(reader client.Reader, p *profile.Profile) {
		found, err := snapshot.ReadAll(ctx, r.kinds.in(reader, namespace.Name), p, known...)
		if err != nil && len(found) == 0 {
			facts.Unread.Insert(p)
			log.FromContext(ctx).Error(err, "The gate stays as it is for one kind of database")
		} else if err != nil {
			// Their sets cannot read these either, and release nothing meanwhile.
			log.FromContext(ctx).Error(err, "The gate goes on without what some databases refer to")
		}
		facts.Databases = append(facts.Databases, found...)
	}
	for _, p := range profile.All() {
		read(r.cached, p)
	}
	// A cache whose watch has just returned may lack a database that was released meanwhile.
	state, doubted := r.gates.of(namespace), sets.New[*profile.Profile]()
	for db := range state.Vanished(facts.Databases) {
		doubted.Insert(db.Profile())
	}
	for p := range doubted.Difference(facts.Unread).Delete(nil) {
		facts.Databases = slices.DeleteFunc(facts.Databases, func(db *profile.Database) bool { return db.Profile == p })
		read(r.live, p)
	}
	vanished = state.Vanished(facts.Databases)
	maps.DeleteFunc(vanished, func(db profile.ID, _ sets.Empty) bool {
		return state.Of(db).Released == "" || db.Profile() == nil || facts.Unread.Has(db.Profile())
	})
	return vanished
}

// orphaned returns those of the vanished StatefulSets that have left pods which nothing will collect.
func (r *gateReconciler) orphaned(
	ctx context.Context, namespace string, vanished sets.Set[profile.ID], databases []*profile.Database,
) (sets.Set[profile.ID], error) {
	isStatefulSet := func(db profile.ID) bool { return db == statefulSetID(db.Name()) }
	if !slices.ContainsFunc(vanished.UnsortedList(), isStatefulSet) {
		return nil, nil
	}
	pods, err := listMetadata(ctx, r.live, podKind, client.InNamespace(namespace), client.HasLabels{v1alpha1.SetLabel})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of a deleted StatefulSet: %w", err)
	}
	present, running := sets.New[types.UID](), sets.New[profile.ID]()
	for _, db := range databases {
		present.Insert(db.Resource.GetUID())
	}
	for i := range pods {
		owner, ordinal := metav1.GetControllerOfNoCopy(&pods[i]), strings.LastIndex(pods[i].Name, "-")
		if ordinal > 0 && pods[i].DeletionTimestamp == nil && (owner == nil || present.Has(owner.UID)) {
			running.Insert(statefulSetID(pods[i].Name[:ordinal]))
		}
	}
	return vanished.Intersection(running), nil
}

func statefulSetID(name string) profile.ID { return profile.NewID(statefulSetKind.GroupKind(), name) }
