package operators

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	hashAnnotation  = "k8ssandra.io/resource-hash"
	replicationDone = "Replication"
)

var replicatedSecret = schema.GroupVersionKind{Group: "replication.k8ssandra.io", Version: "v1alpha1", Kind: "ReplicatedSecret"}

type replicationSpec struct {
	Targets []replicationTarget `json:"replicationTargets,omitempty"`
}

type replicationTarget struct {
	Context   string `json:"k8sContextName,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

type replicationStatus struct {
	Conditions []replicationCondition `json:"conditions"`
}

type replicationCondition struct {
	Context string                 `json:"cluster"`
	Type    string                 `json:"type"`
	Status  corev1.ConditionStatus `json:"status"`
}

// reached reports whether any target in a context has all its copies.
func (r replicationStatus) reached(name string) bool {
	return slices.Contains(r.Conditions, replicationCondition{name, replicationDone, corev1.ConditionTrue})
}

// replicate runs K8ssandra's second controller, which copies labelled Secrets to every target.
func (s *standIn) replicate() error {
	selected := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, secret client.Object) []reconcile.Request {
		if has := secret.GetLabels(); has[replicatedByLabel] == k8ssandraController {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: has[clusterNamespaceLabel], Name: has[clusterNameLabel]}}}
		}
		return nil
	})
	return builder.ControllerManagedBy(s.manager).
		For(object(replicatedSecret, "", ""), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesMetadata(&corev1.Secret{}, selected).Complete(reconciler(s, replicatedSecret, s.replicatedSecret))
}

func (s *standIn) replicatedSecret(ctx context.Context, replication resource[replicationSpec]) (reconcile.Result, error) {
	var secrets corev1.SecretList
	if err := s.List(ctx, &secrets, client.InNamespace(replication.GetNamespace()), client.MatchingLabels(replicatedBy(replication))); err != nil {
		return reconcile.Result{}, err
	}
	for i := range secrets.Items {
		hash := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, secrets.Items[i].Data)))
		if err := amend(ctx, s, &secrets.Items[i], nil, map[string]string{hashAnnotation: hash}); err != nil {
			return reconcile.Result{}, err
		}
	}
	var (
		conditions = []replicationCondition{}
		errs       []error
	)
	for _, target := range replication.spec.Targets {
		var err error
		// The first failure keeps the later Secrets from that target.
		for i := 0; i < len(secrets.Items) && err == nil; i++ {
			err = s.copySecret(ctx, &secrets.Items[i], target, replication.GetNamespace()+"."+replication.GetName())
		}
		errs = append(errs, err)
		done := corev1.ConditionTrue
		if err != nil {
			done = corev1.ConditionFalse
		}
		conditions = append(conditions, replicationCondition{target.Context, replicationDone, done})
	}
	return reconcile.Result{}, errors.Join(append(errs, setStatus(ctx, s, replication.Unstructured, fields{"conditions": conditions}))...)
}

// copySecret sends all of a Secret's metadata but its owners and finalizers, managedFields included.
func (s *standIn) copySecret(ctx context.Context, original *corev1.Secret, target replicationTarget, replication string) error {
	there := s.clusters[target.Context]
	if there == nil {
		return errors.New("no client for the context " + target.Context)
	}
	wanted := original.DeepCopy()
	wanted.Namespace = cmp.Or(target.Namespace, original.Namespace)
	wanted.ResourceVersion, wanted.OwnerReferences, wanted.Finalizers = "", nil, nil
	wanted.Labels["k8ssandra.io/replicated-secret-name"] = replication

	found, err := getSecret(ctx, there, wanted.Namespace, wanted.Name)
	if apierrors.IsNotFound(err) {
		return there.Create(ctx, wanted)
	}
	if err != nil || found.Annotations[hashAnnotation] == wanted.Annotations[hashAnnotation] && maps.EqualFunc(found.Data, wanted.Data, bytes.Equal) {
		return err
	}
	found.Data, found.Labels, found.Annotations = wanted.Data, overlaid(found.Labels, wanted.Labels), overlaid(found.Annotations, wanted.Annotations)
	return there.Update(ctx, found)
}

// overlaid adds the original's labels or annotations to a copy's, but for those of cass-operator. It removes none.
func overlaid(copied, original map[string]string) map[string]string {
	original = maps.Clone(original)
	maps.DeleteFunc(original, func(key, _ string) bool { return strings.HasPrefix(key, "cassandra.datastax.com/") })
	return labels.Merge(copied, original)
}
