// Package rollout follows the certificates and credentials that a database reads to its pods, and has
// those restarted.
package rollout

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

const (
	// A restart waits this long for changes that belong with the first, and longer for an issuer
	// that has yet to answer.
	gatherChanges = 2 * time.Second
	gatherAnswers = time.Minute
	// Pods are not watched, so they are polled, the less often the longer a rollout has lasted.
	fastestPoll = 500 * time.Millisecond
	slowestPoll = 30 * time.Second
)

const beingDelivered = "new values are being delivered; wait"

// Progress says how far the pods have come. With the zero value, no rotation advances.
type Progress struct {
	// CaughtUp is set if no pod is left to load the present certificates.
	CaughtUp bool
	// Obstacle otherwise gives the cause and the fix.
	Obstacle string
}

// Result is where the rollout stands.
type Result struct {
	// Rollout is for the next store.
	Rollout *store.Rollout
	Progress
	// Condition is InUse, or zero if there is nothing to roll out.
	Condition metav1.Condition
	// Restart, if set, is the value for the database's restart field or, if there are any, for the
	// revision label of each of Outdated, in that order.
	Restart  string
	Outdated []corev1.Pod
	// Reloads has, by Pooler, the value for its revision annotation.
	Reloads map[string]string
	// Swapped names the Secrets whose CA was replaced in one step, and Warning is for their status.
	Swapped []string
	Warning state.Outcome
	state.Effects
}

// Decide takes whether this very plan releases the database.
func Decide(d *state.Draft, releases bool) Result {
	db, r := d.Database, d.Next.Rollout.Clone()
	if releases && r != nil && d.Members != nil && len(d.Members.Pods) > 0 {
		// A restart that was asked of the resource before this one went with it, and the pods did not.
		r.Requested = false
	}
	if db != nil && (!db.Exists() || d.IsBeingDeleted()) {
		return Result{Rollout: r, Progress: Progress{Obstacle: fmt.Sprintf("%s has no pods to go by; apply it", db)}}
	}
	digests, newCredentials := digestsOf(d), hasNewCredentials(d)
	if len(digests) == 0 && isLeftToReaders(d, r) {
		r = nil
	}
	if (len(digests) == 0 && !newCredentials && !followsOnlyCredentials(d, r)) || !d.Started() {
		return Result{Rollout: r, Progress: Progress{CaughtUp: true}}
	}
	if r == nil {
		r = &store.Rollout{Since: d.Now, Loaded: releases && !d.Presence.Runs}
	}
	r = withChanges(d, withEdits(d, r), digests)
	if newCredentials {
		r = withNewCredentials(d, r)
	}

	isUnusable := func(s *state.Secret) bool { return digests[s.Name] == unusable }
	if at := slices.IndexFunc(d.All, isUnusable); at >= 0 {
		// A restart would load it.
		return blocked(r, metav1.ConditionUnknown, v1alpha1.ReasonNotObservable,
			"Secret "+d.All[at].Name+" is not ready; put that right")
	}
	if r.Since.IsZero() {
		isDue := func(s *state.Secret) bool {
			return s.Write != nil && (digests[s.Name] != "" || (len(s.Record.Superseded) > 0 && db.Reads(s.Name)))
		}
		if slices.ContainsFunc(d.All, isDue) {
			return rollingOut(r, beingDelivered)
		}
		r.Since = d.Now
		r.Earlier = endedAt(r.Earlier, d.Now)
	}
	if !r.Loaded {
		pods := observePods(d, r, stalenessTest(d, r))
		r.Loaded = pods.CaughtUp && len(stalePoolers(d, r)) == 0
		r.Earlier = stillLoaded(d, r)
		if !r.Loaded {
			return restartPods(d, r, pods.Obstacle)
		}
	}
	if db.Elsewhere() != "" && r.Revision != "" {
		return caughtUp(r, metav1.ConditionUnknown, v1alpha1.ReasonNotObservable,
			fmt.Sprintf("the pods here have the present certificates, but %s %s", db, db.Elsewhere()))
	}
	return loaded(d, r)
}

// isLeftToReaders reports whether the members have come to reload every Secret of a rollout.
func isLeftToReaders(d *state.Draft, r *store.Rollout) bool {
	isLoaded := func(name string) bool { return !d.Database.Reads(name) || d.Database.Loads(name) }
	return d.Database != nil && r != nil && len(r.Secrets) > 0 &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(r.Secrets)), isLoaded)
}

// loaded reports on pods that can have nothing but the present Secrets. One that has yet to run has
// none at all. Once all have run, a single ready pod will do.
func loaded(d *state.Draft, r *store.Rollout) (result Result) {
	db := d.Database
	some, all := readiness(d)
	inUse := all || (some && d.WasInUse())
	if inUse {
		result = caughtUp(r, metav1.ConditionTrue, v1alpha1.ReasonLoaded,
			fmt.Sprintf("no pod of %s has to restart for the present Secrets", db))
	} else {
		// The message names no pod, which would cost a write for each.
		result = caughtUp(r, metav1.ConditionUnknown, v1alpha1.ReasonPodsNotReady, fmt.Sprintf(
			"the pods of %s are missing or not ready; if this lasts, see certlatch doctor -n %s", db, d.Set.Namespace))
	}
	// The set is woken when the database comes up, and when it first falters. Nothing tells of the rest.
	if !all && (inUse || db.Progress.Bootstrapped) {
		result.RecheckAt(d.Now.Add(slowestPoll))
	}
	return result
}

func blocked(r *store.Rollout, status metav1.ConditionStatus, reason, message string) Result {
	condition := state.Condition(v1alpha1.ConditionInUse, status, reason, "%s", message)
	return Result{Rollout: r, Progress: Progress{Obstacle: message}, Condition: condition}
}

func rollingOut(r *store.Rollout, obstacle string) Result {
	return blocked(r, metav1.ConditionFalse, v1alpha1.ReasonRollingOut, obstacle)
}

func caughtUp(r *store.Rollout, status metav1.ConditionStatus, reason, message string) Result {
	result := blocked(r, status, reason, message)
	result.Progress = Progress{CaughtUp: true}
	return result
}

// restartPods reports on pods that are not known to have the present certificates, and gets them there.
func restartPods(d *state.Draft, r *store.Rollout, obstacle string) (result Result) {
	db, how := d.Database, d.Database.Profile.Rollout
	switch {
	case r.Revision == "":
		result = blocked(r, metav1.ConditionUnknown, v1alpha1.ReasonNotObservable,
			fmt.Sprintf("%s was running before certlatch saw its certificates, which have not changed since", db))
		if hasOnlyInferred(d, r) {
			result.Progress = Progress{CaughtUp: true}
		}
		return result
	case how.Reloads():
		return reloadPods(d, r)
	}

	swap := findSwap(d, r)
	switch whyByHand, isByHand := isRestartedByHand(d); {
	case how.RestartsItself:
		result = rollingOut(r, obstacle)
		result.Swapped, result.Warning = swap.secrets, swap.warning("the operator restarts the pods by itself")
	case isByHand:
		result = rollingOut(r, obstacle+"; "+whyByHand)
		result.Swapped, result.Warning = swap.secrets, swap.warning("the pods are yours to restart")
	case len(swap.secrets) > 0 && !r.Requested && !d.IsOverridden(swap.token):
		question := swap.question()
		result = blocked(r, metav1.ConditionFalse, v1alpha1.ReasonConsentNeeded,
			d.About(swap.secrets[0], question.Message))
		result.Swapped, result.Warning = swap.secrets, question
	case mayBeReplaced(db):
		result = rollingOut(r, obstacle)
		result.Restart, result.Outdated = outdatePods(d, r)
	default:
		result = rollingOut(r, obstacle)
		result.Restart = requestRestart(d, r)
	}
	result.RecheckAt(nextPoll(d, r))
	return result
}

func nextPoll(d *state.Draft, r *store.Rollout) time.Time {
	return d.Now.Add(min(max(d.Now.Sub(r.Since)/20, fastestPoll), slowestPoll))
}

// isRestartedByHand reports whether certlatch leaves restarts to the user, and why.
func isRestartedByHand(d *state.Draft) (why string, byHand bool) {
	db := d.Database
	strategy, _, _ := unstructured.NestedString(db.Resource.Object, "spec", "updateStrategy", "type")
	switch restart := d.Set.Spec.Restart; {
	case restart != nil && restart.Mode == v1alpha1.Manual:
		return "spec.restart leaves restarts to you", true
	case db.Parent.Name != "":
		return "restart it through " + db.Profile.ParentKind.Kind + " " + db.Parent.Name, true
	case db.Profile.Rollout.Field == nil:
		return "its profile gives no way to restart it, so delete the pods one by one", true
	case strategy == "OnDelete":
		return "its update strategy is OnDelete, so delete the pods one by one", true
	}
	return "", false
}
