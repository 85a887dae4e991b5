package reader

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Pod is the little that is kept of a pod that reads anything.
type Pod struct {
	Labels  map[string]string
	Created time.Time
	Reads   []Read
	// Controller is the pod's own, or zero. Workload is the one that a person would name, and is the
	// same until package live has looked it up.
	Controller metav1.OwnerReference
	Workload   Workload
}

// Read is a use by a pod that exists.
type Read struct {
	Use
	// Started is when the container last did, or else when the pod was created. It is zero while the
	// container is known to have yet to start.
	Started time.Time
}

// Workload is what runs some pods, or a pod that nothing runs.
type Workload struct {
	Kind, Name string
	// OnChange is the value of v1alpha1.OnChangeAnnotation on it, or else on its pods.
	OnChange string
	// Rolls is set if a change to its template replaces its pods.
	Rolls bool
	// RestartedAt is when certlatch last restarted it, or zero.
	RestartedAt time.Time
	// Version is its resourceVersion.
	Version string
}

// String returns the kind and the name as a message has them.
func (w Workload) String() string { return w.Kind + " " + w.Name }

// PodOf is false for a pod that reads nothing, or has ended.
func PodOf(pod *corev1.Pod) (_ Pod, reads bool) {
	kept := Pod{Labels: pod.Labels, Created: pod.CreationTimestamp.Time}
	kept.Workload = Workload{Kind: "Pod", Name: pod.Name, OnChange: pod.Annotations[v1alpha1.OnChangeAnnotation]}
	if owner := metav1.GetControllerOf(pod); owner != nil {
		kept.Controller, kept.Workload.Kind, kept.Workload.Name = *owner, owner.Kind, owner.Name
	}
	for _, use := range UsesOf(&pod.Spec) {
		kept.Reads = append(kept.Reads, Read{use, startOf(pod, use.Container)})
	}
	return kept, len(kept.Reads) > 0 && !HasEnded(pod)
}

// HasEnded reports whether none of a pod's containers will run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func startOf(pod *corev1.Pod, container string) time.Time {
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
	}) {
		return time.Time{}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch state := status.State; {
		case status.Name != container:
		case state.Running != nil:
			return cmp.Or(state.Running.StartedAt.Time, pod.CreationTimestamp.Time)
		case state.Terminated != nil:
			return cmp.Or(state.Terminated.StartedAt.Time, pod.CreationTimestamp.Time)
		case state.Waiting != nil:
			return time.Time{}
		}
	}
	return pod.CreationTimestamp.Time
}

// Reading returns the pods that read any of some objects, each with only those reads.
func Reading(pods []Pod, objects []Object) (readers []Pod) {
	isOther := func(read Read) bool { return !slices.Contains(objects, read.Object) }
	for _, pod := range pods {
		if pod.Reads = slices.DeleteFunc(slices.Clone(pod.Reads), isOther); len(pod.Reads) > 0 {
			readers = append(readers, pod)
		}
	}
	return readers
}
