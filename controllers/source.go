package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/snapshot"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list

// evidence says where databases, workloads, volumes and claims are read. Whatever a set names is read live.
type evidence struct {
	reader client.Reader
	isLive bool
	// since is the time after which a read must have begun.
	since time.Time
}

func (e evidence) notBefore(t time.Time) evidence {
	if t.After(e.since) {
		e.since = t
	}
	return e
}

// clusterSource is the snapshot.Source of one set, in one reconcile.
type clusterSource struct {
	snapshot.Lister
	r    *secretSetReconciler
	from evidence
	set  *v1alpha1.SecretSet
	gate gate.State
	// labels are those of the set's Namespace.
	labels map[string]string
}

func (r *secretSetReconciler) sourceOf(
	from evidence, set *v1alpha1.SecretSet, namespace *corev1.Namespace,
) clusterSource {
	return clusterSource{r.kinds.in(from.reader, set.Namespace), r, from, set, r.gates.of(namespace), namespace.Labels}
}

// load does every read of a reconcile. With an error, it still returns what it has read.
func (s clusterSource) load(ctx context.Context) (*state.Snapshot, error) {
	answers, settings := s.r.signing.answers(client.ObjectKeyFromObject(s.set)), s.r.settings
	snap, err := snapshot.Load(ctx, s, s.set)
	snap.Answers, snap.ReloadTime = answers, settings.ReloadTime
	if refusal := settings.Issuers.Check(s.set.Spec.Issuer); refusal != nil {
		snap.IssuerRefusal = refusal.Error()
	}
	if err == nil {
		snap.SharingRefusal, err = s.sharingRefusal(ctx)
	}
	return snap, err
}

func (s clusterSource) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.set.Namespace, Name: name}
}

func (s clusterSource) here() client.ListOption { return client.InNamespace(s.set.Namespace) }

func (s clusterSource) Gate() gate.State { return s.gate }

func (s clusterSource) HasPolicy(ctx context.Context, name string) (bool, error) {
	if !s.r.hasPolicyAPI {
		return false, nil
	}
	for _, kind := range []schema.GroupVersionKind{policyKind, bindingKind} {
		if err := s.r.cached.Get(ctx, client.ObjectKey{Name: name}, metadataOf(kind)); err != nil {
			return false, client.IgnoreNotFound(err)
		}
	}
	return true, nil
}

func (s clusterSource) IsFrozen(db *profile.Database) bool { return s.r.freezes.isConfirmed(db) }

func (s clusterSource) Database(ctx context.Context, p *profile.Profile, name string) (*profile.Database, error) {
	resource, err := s.r.kinds.get(ctx, s.from.reader, p.OwnKind(), s.key(name))
	if resource == nil {
		return nil, err
	}
	return snapshot.Read(ctx, s, p, resource)
}

// Labelled goes by the cache, since the API server cannot select by a pod template. A StatefulSet that
// the cache has yet to hear of is held like one that arrives later.
func (s clusterSource) Labelled(ctx context.Context, set string) (databases []*profile.Database, _ error) {
	resources, err := listUnstructured(ctx, s.r.cached, statefulSetKind, s.here(),
		client.MatchingFields{bySetLabel: set})
	own := profile.Of(s.set)
	for i := range resources {
		if resources[i].GetName() != own.Name() {
			databases = append(databases, own.Profile().Read(&resources[i]))
		}
	}
	return databases, err
}

// Workloads reads only the database's own StatefulSets, of the many that a namespace may have. The
// API server can select them by the operator's label, and the cache by their owner as well.
func (s clusterSource) Workloads(ctx context.Context, db *profile.Database) (profile.Workloads, error) {
	name, operator := db.Resource.GetName(), db.Profile.Operator
	workloads, err := listUnstructured(ctx, s.r.cached, statefulSetKind,
		s.here(), client.MatchingFields{byParent: name})
	if err != nil || !s.from.isLive || operator == nil || len(validation.IsValidLabelValue(name)) > 0 {
		return profile.IndexWorkloads(workloads), err
	}
	byLabel := client.MatchingLabels{operator.NameLabel: name}
	labelled, err := listUnstructured(ctx, s.r.live, statefulSetKind, s.here(), byLabel)
	return profile.IndexWorkloads(append(workloads, labelled...)), err
}

func (s clusterSource) Volumes(ctx context.Context, db *profile.Database) ([]metav1.PartialObjectMetadata, error) {
	// Volumes that came before the database count, even if the cache has yet to hear of either.
	from := s.from.notBefore(db.Resource.GetCreationTimestamp().Add(time.Second))
	return s.r.volumes.get(from, s.set.Namespace, func() ([]metav1.PartialObjectMetadata, error) {
		return listMetadata(ctx, from.reader, volumeKind, s.here())
	})
}

// Members are read live. A cache of every pod in the cluster would cost far more, and could be behind.
func (s clusterSource) Members(ctx context.Context, db *profile.Database) (*state.Members, error) {
	selector := labels.SelectorFromValidatedSet(db.PodLabels)
	var pods corev1.PodList
	if err := s.r.live.List(ctx, &pods, s.here(), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", db, err)
	}
	members := &state.Members{Wanted: db.Instances(), Pods: slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := ptr.Deref(metav1.GetControllerOf(&pod), metav1.OwnerReference{})
		return reader.HasEnded(&pod) || !db.IsMember(pod.Labels, owner.Kind) ||
			(owner.Kind == statefulSetKind.Kind && db.Sibling(owner.Name) != nil)
	})}
	if kind := db.Profile.Rollout.PoolerKind; kind != nil {
		poolers, err := listUnstructured(ctx, s.r.live, kind.GroupVersionKind, s.here())
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("listing the Poolers of %s: %w", db, err)
		}
		members.Poolers = db.Poolers(poolers)
	}
	workloads, err := listUnstructured(ctx, s.r.cached, statefulSetKind, s.here())
	for _, workload := range workloads {
		podLabels, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
		if db.Selects(podLabels) && db.Sibling(workload.GetName()) == nil {
			replicas, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
			members.Wanted += int(replicas)
		}
	}
	return members, err
}

func (s clusterSource) HasSet(ctx context.Context, name string) (bool, error) {
	err := s.r.cached.Get(ctx, s.key(name), &v1alpha1.SecretSet{})
	return err == nil, client.IgnoreNotFound(err)
}

func (s clusterSource) Stores(ctx context.Context, by snapshot.Index, value string) (names []string, _ error) {
	stores, err := listMetadata(ctx, s.r.cached, secretKind, s.here(), client.MatchingFields{by: value})
	for _, secret := range stores {
		names = append(names, secret.Name)
	}
	return names, err
}

func (s clusterSource) Secret(ctx context.Context, name string) (*corev1.Secret, error) {
	if s.isAbsent(ctx, s.key(name)) {
		return nil, nil
	}
	return s.r.readSecret(ctx, s.set.Namespace, name)
}
