package rollout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

const notShown = ", and its pods do not show when"

// reloadPods reports on pods that take up certificates in place, and wakes the Poolers that are behind.
func reloadPods(d *state.Draft, r *store.Rollout) Result {
	stale := stalePoolers(d, r)
	result := awaitReload(d, r, poolerObstacle(stale))
	if len(stale) == 0 {
		return result
	}
	result.RecheckAt(nextPoll(d, r))
	// The operator reads from a cache. Once that has the Secrets, one wake-up is enough.
	if unnoticed(d, r) == "" {
		result.Reloads = map[string]string{}
		for _, pooler := range stale {
			if revision := poolerRevision(d, r); pooler.Revision != revision {
				result.Reloads[pooler.Name] = revision
			}
		}
	}
	return result
}

// awaitReload cannot see that pods have reloaded. So a rotation goes on once they are ready, have
// been told, and have had time. poolers is what poolerObstacle returns.
func awaitReload(d *state.Draft, r *store.Rollout, poolers string) Result {
	inPlace := fmt.Sprintf("%s reloads its certificates in place", d.Database)
	if !d.Next.Rotation.NeedsProof() && poolers == "" {
		return caughtUp(r, metav1.ConditionUnknown, v1alpha1.ReasonNotObservable, inPlace+notShown)
	}
	noneIsStale := func(corev1.Pod) bool { return false }
	if obstacle := cmp.Or(unnoticed(d, r), poolers, observePods(d, r, noneIsStale).Obstacle); obstacle != "" {
		r.Reloading = time.Time{}
		result := rollingOut(r, obstacle)
		result.RecheckAt(nextPoll(d, r))
		return result
	}
	r.Reloading = cmp.Or(r.Reloading, d.Now)
	end := r.Reloading.Add(d.ReloadTime + d.Database.Profile.Rollout.ReloadsWithin)
	if !d.Now.Before(end) {
		return caughtUp(r, metav1.ConditionUnknown, v1alpha1.ReasonNotObservable, inPlace+notShown)
	}
	result := rollingOut(r, fmt.Sprintf("%s, which may take until %s; wait", inPlace, state.Timestamp(end)))
	result.RecheckAt(end)
	return result
}

// unnoticed gives the cause and the fix if the operator may not know the present Secrets, and is otherwise "".
func unnoticed(d *state.Draft, r *store.Rollout) string {
	if slices.ContainsFunc(d.All, func(s *state.Secret) bool { return s.Write != nil && r.Secrets[s.Name] != "" }) {
		return beingDelivered
	}
	if secret := d.Database.Unnoticed(func(name string) string { return liveVersion(d, name) }); secret != "" {
		return fmt.Sprintf("the operator has yet to notice the change to Secret %s; "+
			"if this lasts, see that Secret's message and the operator's log", secret)
	}
	return ""
}

func liveVersion(d *state.Draft, secret string) string {
	return ptr.Deref(d.Secrets[secret], corev1.Secret{}).ResourceVersion
}

// stalePoolers returns those that were last told of another version of a Secret than the present one.
func stalePoolers(d *state.Draft, r *store.Rollout) (stale []profile.Pooler) {
	if d.Members == nil {
		return nil
	}
	for _, pooler := range d.Members.Poolers {
		for secret, version := range pooler.Versions {
			if r.Secrets[secret] != "" && version != liveVersion(d, secret) {
				stale = append(stale, pooler)
				break
			}
		}
	}
	return stale
}

func poolerObstacle(stale []profile.Pooler) string {
	if len(stale) == 0 {
		return ""
	}
	return "Pooler " + stale[0].Name + " has yet to reload; if this lasts, see its status and the operator's log"
}

// poolerRevision changes with every write to the Secrets.
func poolerRevision(d *state.Draft, r *store.Rollout) string {
	var versions []string
	for _, secret := range slices.Sorted(maps.Keys(r.Secrets)) {
		versions = append(versions, liveVersion(d, secret))
	}
	return nameRevision(fmt.Append(nil, versions))
}
