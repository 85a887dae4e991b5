package gate

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NudgeAnnotation is changed on a released database to wake its operator. A refused operator backs
// off for up to 1000 s, and a change to the Namespace wakes nobody.
const NudgeAnnotation = "certlatch.io/nudge"

const (
	firstPause = 500 * time.Millisecond
	lastPause  = 5 * time.Minute
)

// Nudge returns the annotation's next value if a nudge is due, and how long to wait for the one
// after. An API server may learn of the release only after the operator's retry, so nudges repeat,
// ever more slowly, until the caller sees a workload.
func Nudge(resource metav1.Object, now time.Time) (value string, wait time.Duration) {
	return nextNudge(resource, resource.GetAnnotations()[NudgeAnnotation], now)
}

// slowCount is the first count after which the pause is 16 seconds.
const slowCount = 6

// NudgeSlowly returns the annotation's next value, whether or not a nudge is due. It leaves the operator time
// for a whole pass: one that is nudged again while it waits for the pods may attend to no other database meanwhile.
func NudgeSlowly(resource metav1.Object, now time.Time) string {
	count, _ := lastNudge(resource, resource.GetAnnotations()[NudgeAnnotation])
	return nudgeValue(max(count+1, slowCount), now)
}

func nudgeValue(count uint, at time.Time) string {
	return fmt.Sprintf("%d %s", count, at.UTC().Format(time.RFC3339Nano))
}

const (
	touchManager = "certlatch-nudge"
	touchPrefix  = `{"f:metadata":{"f:annotations":{"f:` + NudgeAnnotation + "="
	touchSuffix  = `":{}}}}`
)

// Touch is Nudge for an operator that copies the database's annotations to its pod template, where
// adding, changing or removing one restarts the pods. It puts the value in an entry of the
// resource's managedFields instead. Watchers see an update, and nobody copies it.
func Touch(resource metav1.Object, apiVersion string, now time.Time) (touched bool, wait time.Duration) {
	var (
		others []metav1.ManagedFieldsEntry
		last   string
	)
	for _, entry := range resource.GetManagedFields() {
		if entry.Manager != touchManager {
			others = append(others, entry)
		} else if entry.FieldsV1 != nil {
			fields := string(entry.FieldsV1.GetRawBytes())
			last = strings.TrimSuffix(strings.TrimPrefix(fields, touchPrefix), touchSuffix)
		}
	}
	value, wait := nextNudge(resource, last, now)
	if value != "" {
		// The entry has no time, since the freeze takes the latest of those for the server's clock.
		resource.SetManagedFields(append(others, metav1.ManagedFieldsEntry{
			Manager: touchManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: apiVersion,
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(touchPrefix + value + touchSuffix),
		}))
	}
	return value != "", wait
}

func nextNudge(resource metav1.Object, previous string, now time.Time) (value string, wait time.Duration) {
	count, last := lastNudge(resource, previous)
	wait = last.Add(pause(count)).Sub(now)
	if wait > 0 && wait <= lastPause {
		return "", wait
	}
	return nudgeValue(count+1, now), pause(count + 1)
}

func lastNudge(resource metav1.Object, value string) (count uint, at time.Time) {
	var stamp string
	if _, err := fmt.Sscan(value, &count, &stamp); err != nil {
		return 0, time.Time{}
	}
	// An annotation older than its resource came with a restore or from git.
	at, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil || at.Before(resource.GetCreationTimestamp().Time) {
		return 0, time.Time{}
	}
	return count, at
}

func pause(count uint) time.Duration {
	return min(firstPause/2<<min(count, 16), lastPause)
}
