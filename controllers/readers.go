package controllers

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/readers"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/reader/live"
)

// +kubebuilder:rbac:groups=apps,resources=replicasets,verbs=get
// +kubebuilder:rbac:groups=apps,resources=deployments;daemonsets,verbs=get;patch

// restPerList keeps a namespace's pods from being listed more than a tenth of the time, however
// many sets poll them, except right after a change.
const restPerList = 10

func (s clusterSource) Readers(
	ctx context.Context, namespace string, objects []reader.Object, after time.Time,
) ([]reader.Pod, error) {
	r := s.r
	if err := r.reaches(namespace); err != nil {
		return nil, err
	}
	known, _ := r.podRests.Load(namespace)
	rest, _ := known.(time.Duration)
	from := evidence{isLive: true, since: s.from.since.Add(-rest)}.notBefore(after)
	pods, err := r.pods.get(from, namespace, func() ([]reader.Pod, error) {
		began := time.Now()
		defer func() { r.podRests.Store(namespace, restPerList*time.Since(began)) }()
		return live.Pods(ctx, r.live, namespace)
	})
	if err != nil {
		return nil, err
	}
	return live.Readers(ctx, r.live, namespace, pods, objects)
}

// restartReader has a workload's own controller replace its pods. The patch fails if the workload has
// changed since it was read, as when another set has just restarted it.
func (r *secretSetReconciler) restartReader(
	ctx context.Context, set *v1alpha1.SecretSet, restart readers.Restart,
) error {
	before := unstructuredOf(appsv1.SchemeGroupVersion.WithKind(restart.Kind))
	before.SetNamespace(set.Namespace)
	before.SetName(restart.Name)
	before.SetResourceVersion(restart.Version)
	after := before.DeepCopy()
	err := unstructured.SetNestedField(after.Object, state.Timestamp(restart.At),
		"spec", "template", "metadata", "annotations", profile.RestartAnnotation)
	if err == nil {
		err = r.patch(ctx, before, after)
	}
	if err != nil {
		return fmt.Errorf("the API server refused the restart of %s: %w", restart, err)
	}
	r.record(set, after, corev1.EventTypeNormal, "Restarted", fmt.Sprintf("%s restarts, to load a change", restart))
	return nil
}
