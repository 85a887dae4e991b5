package rollout

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// requestRestart returns the revision once it is time to ask for it, and notes in r how far that
// has come. It asks once: asking again after git has put the field back would restart the pods for ever.
func requestRestart(d *state.Draft, r *store.Rollout) (revision string) {
	value, _, _ := unstructured.NestedString(d.Database.Resource.Object, d.Database.Profile.Rollout.Field...)
	r.Requested = r.Requested || value == r.Revision
	if r.Requested || isGathering(d, r) {
		return ""
	}
	return r.Revision
}

// mayBeReplaced reports whether the database is a StatefulSet that Argo CD syncs. With Replace=true,
// which may be set on the Application alone, a sync drops the restart field and so restarts the pods.
func mayBeReplaced(db *profile.Database) bool {
	annotations := db.Resource.GetAnnotations()
	return db.Profile.Kind == "StatefulSet" && (annotations["argocd.argoproj.io/tracking-id"] != "" ||
		strings.Contains(annotations["argocd.argoproj.io/sync-options"], "Replace=true"))
}

// outdatePods is requestRestart for a StatefulSet whose template must stay as it is. Its controller
// rolls every pod whose label names another revision than the template's. It does so from the
// highest ordinal down, and the pods are in that order, or two of them could be down at once.
func outdatePods(d *state.Draft, r *store.Rollout) (revision string, pods []corev1.Pod) {
	if d.Members == nil {
		return "", nil
	}
	isStale := stalenessTest(d, r)
	for _, pod := range d.Members.Pods {
		switch {
		case pod.Labels[appsv1.StatefulSetRevisionLabel] == r.Revision:
			r.Requested = true
		case isStale(pod) && pod.DeletionTimestamp == nil && metav1.IsControlledBy(&pod, d.Database.Resource):
			pods = append(pods, pod)
		}
	}
	if len(pods) == 0 || (!r.Requested && isGathering(d, r)) {
		return "", nil
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int {
		return cmp.Or(cmp.Compare(len(b.Name), len(a.Name)), cmp.Compare(b.Name, a.Name))
	})
	return r.Revision, pods
}

// isGathering reports whether a restart is to wait for further changes, and notes in r since when.
func isGathering(d *state.Draft, r *store.Rollout) bool {
	// An issuer may have said nothing at all to a request, as after a restart of certlatch.
	var awaited, unanswered bool
	for name := range r.Secrets {
		if request := d.Secret(name).Request; request != nil {
			_, answered := d.Answers[request.ID]
			awaited = true
			unanswered = unanswered || !answered
		}
	}
	switch {
	case !awaited:
		r.Gathering = time.Time{}
	case r.Gathering.IsZero():
		r.Gathering = d.Now
	}
	return unanswered || d.Now.Sub(r.Since) < gatherChanges || d.Now.Sub(r.Gathering) < gatherAnswers
}
