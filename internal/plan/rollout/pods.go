package rollout

import (
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// observePods finds whether the pods are all ready on the present certificates.
func observePods(d *state.Draft, r *store.Rollout, isStale func(corev1.Pod) bool) Progress {
	behind := func(format string, args ...any) Progress { return Progress{Obstacle: fmt.Sprintf(format, args...)} }
	db := d.Database
	if d.Members == nil {
		return behind("the pods have yet to be looked at")
	}
	var stale, unready []string
	for _, pod := range d.Members.Pods {
		switch {
		case isStale(pod):
			stale = append(stale, pod.Name)
		case !isReady(pod):
			unready = append(unready, pod.Name)
		}
	}
	switch count := len(d.Members.Pods); {
	case len(unready) > 0:
		return behind("pod %s is not ready; look there if this lasts", slices.Min(unready))
	case len(stale) > 0:
		return behind("pod %s has yet to restart (%d of %d have)", slices.Min(stale), count-len(stale), count)
	case count == 0 && len(db.Pods) == 0 && r.Requested:
		// Every member is elsewhere.
	case count == 0:
		return behind("%s has no pods to go by; start it", db)
	case count < d.Members.Wanted:
		return behind("%s has %d of its %d pods; look at its workloads if this lasts", db, count, d.Members.Wanted)
	}
	return Progress{CaughtUp: true}
}

// stalenessTest returns a test for a pod that may have started before the present revision.
func stalenessTest(d *state.Draft, r *store.Rollout) func(corev1.Pod) bool {
	hasRevision, intact := revisionTest(d, r), intactUntil(r)
	return func(pod corev1.Pod) bool {
		return !hasRevision(pod) && !pod.CreationTimestamp.After(r.Since) && !lastStart(pod).Before(intact)
	}
}

// revisionTest returns a test for the annotations of a pod that was started for the present revision.
func revisionTest(d *state.Draft, r *store.Rollout) func(corev1.Pod) bool {
	liveData := func(name string) state.Data { return ptr.Deref(d.Secrets[name], corev1.Secret{}).Data }
	wanted := d.Database.PodAnnotations(r.Revision, liveData)
	selector := labels.SelectorFromValidatedSet(wanted)
	return func(pod corev1.Pod) bool { return len(wanted) > 0 && selector.Matches(labels.Set(pod.Annotations)) }
}

// lastStart is when a pod may last have read its Secrets.
func lastStart(pod corev1.Pod) time.Time {
	last := pod.CreationTimestamp.Time
	for _, container := range pod.Status.ContainerStatuses {
		if running := container.State.Running; running != nil && running.StartedAt.After(last) {
			last = running.StartedAt.Time
		}
	}
	return last
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// readiness reports whether some of the database's pods are ready, and whether all are.
func readiness(d *state.Draft) (some, all bool) {
	if d.Members == nil {
		stillUp := d.WasInUse() && d.Database.Progress.Bootstrapped
		return stillUp, stillUp
	}
	ready := 0
	for _, pod := range d.Members.Pods {
		if isReady(pod) {
			ready++
		}
	}
	return ready > 0, ready >= max(len(d.Members.Pods), d.Members.Wanted, 1)
}

// intactUntil is zero unless the Secrets are back to what every pod once had. A pod that has not
// started since they changed has the present certificates, and needs no restart.
func intactUntil(r *store.Rollout) time.Time {
	if len(r.Earlier) == 0 || !maps.Equal(r.Earlier[0].Secrets, r.Secrets) {
		return time.Time{}
	}
	return r.Earlier[0].Intact
}

// stillLoaded returns those of the earlier versions that a pod may have.
func stillLoaded(d *state.Draft, r *store.Rollout) []store.Version {
	members, isAllHere := d.Members, d.Database.Elsewhere() == ""
	switch {
	case r.Loaded || (members != nil && len(members.Pods) == 0 && !d.Presence.Runs && isAllHere):
		return nil
	case members == nil || !isAllHere || (len(members.Pods) == 0 && members.Wanted > 0):
		return r.Earlier
	}
	hasRevision := revisionTest(d, r)
	return slices.DeleteFunc(slices.Clone(r.Earlier), func(version store.Version) bool {
		return !slices.ContainsFunc(members.Pods, func(pod corev1.Pod) bool {
			return !hasRevision(pod) && !pod.CreationTimestamp.After(version.Until)
		})
	})
}

// PodsMayPresent reports whether a pod may have a certificate from a CA.
func PodsMayPresent(d *state.Draft, ca *x509.Certificate) bool {
	r := d.Next.Rollout
	if r == nil || d.Database == nil || !d.Database.Exists() || !d.Now.Before(ca.NotAfter) {
		return false
	}
	wanted := identity(ca)
	for _, version := range append([]store.Version{{Trust: r.Trust}}, r.Earlier...) {
		for _, trust := range version.Trust {
			if slices.Contains(trust.Issuers, wanted) && d.Now.Before(trust.Expiry) {
				return true
			}
		}
	}
	return false
}
