// Package live finds readers through the API server. No cache has pods: a cluster's would take
// gigabytes, and one that is behind could miss a pod that still has an old CA.
package live

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
)

// pageSize bounds the memory of a list, since only one page at a time has whole pods.
const pageSize = 250

// Pods returns those of a namespace that read anything.
func Pods(ctx context.Context, cluster client.Reader, namespace string) (pods []reader.Pod, _ error) {
	for next := ""; ; {
		var page corev1.PodList
		err := cluster.List(ctx, &page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		if err != nil {
			return nil, fmt.Errorf("listing the pods of namespace %s: %w", namespace, err)
		}
		for i := range page.Items {
			if pod, reads := reader.PodOf(&page.Items[i]); reads {
				pods = append(pods, pod)
			}
		}
		if next = page.Continue; next == "" {
			return pods, nil
		}
	}
}

// Readers picks the pods that read any of some objects, and looks up their workloads.
func Readers(
	ctx context.Context, cluster client.Reader, namespace string, pods []reader.Pod, objects []reader.Object,
) ([]reader.Pod, error) {
	readers, known := reader.Reading(pods, objects), map[string]reader.Workload{}
	for i, pod := range readers {
		owner := pod.Controller
		if owner.APIVersion != appsv1.SchemeGroupVersion.String() {
			continue
		}
		workload, isKnown := known[pod.Workload.String()]
		if !isKnown {
			var err error
			workload, err = workloadOf(ctx, cluster, namespace, owner)
			// A workload that has been deleted may leave its pods.
			if client.IgnoreNotFound(err) != nil {
				return nil, fmt.Errorf("reading %s in namespace %s: %w", workload, namespace, err)
			}
			known[pod.Workload.String()] = workload
		}
		workload.OnChange = cmp.Or(workload.OnChange, pod.Workload.OnChange)
		readers[i].Workload = workload
	}
	return readers, nil
}

// workloadOf names the workload even if it cannot be read.
func workloadOf(
	ctx context.Context, cluster client.Reader, namespace string, owner metav1.OwnerReference,
) (workload reader.Workload, err error) {
	workload = reader.Workload{Kind: owner.Kind, Name: owner.Name}
	get := func(into client.Object) error {
		return cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: owner.Name}, into)
	}
	describe := func(object metav1.ObjectMeta, template corev1.PodTemplateSpec, rolls bool) {
		workload.OnChange = cmp.Or(object.Annotations[v1alpha1.OnChangeAnnotation],
			template.Annotations[v1alpha1.OnChangeAnnotation])
		workload.Rolls = rolls && err == nil && object.DeletionTimestamp == nil
		workload.Version = object.ResourceVersion
		workload.RestartedAt, _ = time.Parse(time.RFC3339, template.Annotations[profile.RestartAnnotation])
	}
	switch owner.APIVersion + " " + owner.Kind {
	case "apps/v1 ReplicaSet":
		var w appsv1.ReplicaSet
		err = get(&w)
		if above := metav1.GetControllerOf(&w); above != nil && above.Kind != owner.Kind {
			return workloadOf(ctx, cluster, namespace, *above)
		}
		describe(w.ObjectMeta, w.Spec.Template, false)
	case "apps/v1 Deployment":
		var w appsv1.Deployment
		err = get(&w)
		describe(w.ObjectMeta, w.Spec.Template, !w.Spec.Paused)
	case "apps/v1 StatefulSet":
		var w appsv1.StatefulSet
		err = get(&w)
		describe(w.ObjectMeta, w.Spec.Template, w.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType)
	case "apps/v1 DaemonSet":
		var w appsv1.DaemonSet
		err = get(&w)
		describe(w.ObjectMeta, w.Spec.Template, w.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType)
	}
	return workload, err
}
