package readers

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/finding"
)

// merged has one status for each workload. Those that need a person come first, and among them
// those whose certificates end soonest.
func merged(statuses []v1alpha1.ReaderStatus) (all []v1alpha1.ReaderStatus) {
	byName := map[[3]string]int{}
	for _, status := range statuses {
		name := [3]string{status.Namespace, status.Kind, status.Name}
		if at, known := byName[name]; known {
			all[at].Objects = state.Union(all[at].Objects, status.Objects)
			continue
		}
		byName[name] = len(all)
		all = append(all, status)
	}
	urgency := func(status v1alpha1.ReaderStatus) int64 {
		switch {
		case status.State != v1alpha1.ReaderBehind:
			return math.MaxInt64
		case status.Expiry == nil:
			return math.MaxInt64 - 1
		}
		return status.Expiry.Unix()
	}
	slices.SortFunc(all, func(a, b v1alpha1.ReaderStatus) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return all
}

// summarize returns the fields of Progress.
func summarize(statuses []v1alpha1.ReaderStatus) (moving, stuck string) {
	var movingOnes, stuckOnes []v1alpha1.ReaderStatus
	for _, status := range statuses {
		if status.State == v1alpha1.ReaderBehind {
			stuckOnes = append(stuckOnes, status)
		} else {
			movingOnes = append(movingOnes, status)
		}
	}
	return tellOf(movingOnes), tellOf(stuckOnes)
}

// tellOf gives the message of the first, and names a few more.
func tellOf(statuses []v1alpha1.ReaderStatus) string {
	const mostNamed = 5
	if len(statuses) == 0 {
		return ""
	}
	var others []string
	for _, status := range statuses[1:min(len(statuses), mostNamed)] {
		others = append(others, status.Kind+" "+status.Namespace+"/"+status.Name)
	}
	if more := len(statuses) - mostNamed; more > 0 {
		others = append(others, fmt.Sprintf("%d more in status.readers", more))
	}
	if len(others) == 0 {
		return statuses[0].Message
	}
	return statuses[0].Message + " (also behind: " + finding.List(others) + ")"
}

func whyUnseen(d *state.Draft) string {
	if d.Readers == nil {
		return "the readers have yet to be looked at; wait"
	}
	return "the readers cannot be found: " + d.Readers.Unread + "; remove that cause, and certlatch tries again"
}

// inUse puts what the readers lack before anything but a fault of the database's own pods.
func inUse(d *state.Draft, pods rollout.Result, r Result) metav1.Condition {
	condition := func(status metav1.ConditionStatus, reason, message string) metav1.Condition {
		return state.Condition(v1alpha1.ConditionInUse, status, reason, "%s", message)
	}
	switch moving, stuck := summarize(r.Statuses); {
	case pods.Condition.Status == metav1.ConditionFalse:
		return pods.Condition
	case r.Unseen:
		return condition(metav1.ConditionUnknown, v1alpha1.ReasonReadersUnknown, whyUnseen(d))
	case moving != "" && stuck != "":
		return condition(metav1.ConditionFalse, v1alpha1.ReasonRollingOut, stuck+". Also, "+moving)
	case moving != "":
		return condition(metav1.ConditionFalse, v1alpha1.ReasonRollingOut, moving)
	case stuck != "":
		return condition(metav1.ConditionFalse, v1alpha1.ReasonReadersBehind, stuck)
	case pods.Condition.Type == "" && hasOnlyReaders(d):
		return condition(metav1.ConditionTrue, v1alpha1.ReasonLoaded, "no pod has a change to load")
	}
	return pods.Condition
}

// hasOnlyReaders reports whether InUse is to be given although no member has to be followed.
func hasOnlyReaders(d *state.Draft) bool {
	db := d.Database
	if db == nil {
		return !slices.ContainsFunc(d.All, func(s *state.Secret) bool { return !s.Outcome.Ready() })
	}
	hadInUse := meta.FindStatusCondition(d.Set.Status.Conditions, v1alpha1.ConditionInUse) != nil
	readsCertificates := slices.ContainsFunc(d.All, func(s *state.Secret) bool {
		return s.HasPEM() && db.Reads(s.Name)
	})
	return db.Progress.Bootstrapped && !d.IsBeingDeleted() && d.Started() && (hadInUse || readsCertificates)
}
