package readers

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
)

// The siblings of a StatefulSet are followed as readers. As part of the database they need no
// annotation to be restarted, and they take turns, so that no two lose a pod at once.

func isSibling(d *state.Draft, workload reader.Workload) bool {
	return workload.Kind == "StatefulSet" && d.Database.Sibling(workload.Name) != nil
}

// isRestarted reports whether certlatch is to restart a workload, if it can.
func isRestarted(d *state.Draft, workload reader.Workload) bool {
	if !isSibling(d, workload) {
		return workload.OnChange == v1alpha1.OnChangeRestart
	}
	return d.Set.Spec.Restart == nil || d.Set.Spec.Restart.Mode != v1alpha1.Manual
}

// unfinishedSiblings returns those that lack a ready pod. One may have no old pod left to be found by.
func unfinishedSiblings(d *state.Draft) []*profile.Database {
	if d.Database == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Database.Siblings), (*profile.Database).IsRolledOut)
}

func workloadOf(sibling *profile.Database) reader.Workload {
	at, _, _ := unstructured.NestedString(sibling.Resource.Object,
		"spec", "template", "metadata", "annotations", profile.RestartAnnotation)
	workload := reader.Workload{Kind: sibling.Profile.Kind, Name: sibling.Resource.GetName(), Rolls: true}
	workload.RestartedAt, _ = time.Parse(time.RFC3339, at)
	return workload
}

// whoseTurn names the part of the database that is restarting, or is "".
func whoseTurn(d *state.Draft, pods rollout.Result, lags []*lag) string {
	if pods.Condition.Status == metav1.ConditionFalse && d.Members != nil && d.Members.Wanted > 0 {
		return "StatefulSet " + d.Database.Resource.GetName()
	}
	var next string
	for _, l := range lags {
		switch {
		case !isSibling(d, l.Workload) || !l.isRestartable():
		case l.wasAsked(d.Now):
			return l.String()
		default:
			next = cmp.Or(next, l.String())
		}
	}
	return next
}
