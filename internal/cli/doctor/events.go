package doctor

import (
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// eventIndex has each object's events, the latest first. An earlier object of the same name has its own.
type eventIndex map[types.UID][]corev1.Event

func indexEvents(events []corev1.Event) eventIndex {
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	index := eventIndex{}
	for _, event := range events {
		index[event.InvolvedObject.UID] = append(index[event.InvolvedObject.UID], event)
	}
	return index
}

// lastSeen allows for both versions of the events API.
func lastSeen(event corev1.Event) time.Time {
	times := []time.Time{event.CreationTimestamp.Time, event.LastTimestamp.Time, event.EventTime.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// messages returns those of the object's events that have one of the reasons.
func (x eventIndex) messages(object metav1.Object, reasons ...string) []string {
	var messages []string
	for _, event := range x[object.GetUID()] {
		if slices.Contains(reasons, event.Reason) {
			messages = append(messages, event.Message)
		}
	}
	return messages
}

var secretNotFound = regexp.MustCompile(`secrets? "([a-z0-9][-.a-z0-9]*)" not found`)

// unmounted returns the Secrets that the kubelet has not found for a pod which has yet to start.
func (x eventIndex) unmounted(pod *corev1.Pod) []string {
	if pod.Status.Phase != corev1.PodPending {
		return nil
	}
	var secrets []string
	for _, message := range x.messages(pod, "FailedMount") {
		for _, match := range secretNotFound.FindAllStringSubmatch(message, -1) {
			secrets = append(secrets, match[1])
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
