package controllers

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=list

// observeMembers reads the database's pods, but only while a change has yet to reach them. A cache
// of every pod in the cluster would cost far more, and could be behind.
func (r *secretSetReconciler) observeMembers(ctx context.Context, seen *observation) error {
	if !seen.NeedsMembers() {
		return nil
	}
	db, selector := seen.Database, labels.SelectorFromValidatedSet(seen.Database.PodLabels)
	var pods corev1.PodList
	if err := r.live.List(ctx, &pods, client.InNamespace(seen.Set.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return fmt.Errorf("listing the pods of %s: %w", db, err)
	}
	seen.Members = &plan.Members{Wanted: db.Instances(), Pods: slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed || (owner != nil && owner.Kind == "Job")
	})}

	workloads, err := listUnstructured(ctx, r.cached, statefulSetKind, client.InNamespace(seen.Set.Namespace))
	for _, workload := range workloads {
		podLabels, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
		if replicas, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas"); selector.Matches(labels.Set(podLabels)) {
			seen.Members.Wanted += int(replicas)
		}
	}
	return err
}

// restart has the database's own controller restart its pods, in the order that is safe for it.
func (r *secretSetReconciler) restart(ctx context.Context, db *profile.Database, revision string) error {
	patch, err := db.RestartPatch(revision)
	if err != nil {
		return err
	}
	if err := r.writer.Patch(ctx, db.Resource.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("the API server refused the restart of %s: %w", db, err)
	}
	return nil
}
