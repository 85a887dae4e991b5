package readers

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// lag is what a workload has yet to load.
type lag struct {
	reader.Workload
	// restarts is set if certlatch is to restart it.
	restarts bool
	// oldest has, for each object that it is behind in, the index of the first edition that it may have.
	oldest map[reader.Object]int
	// reads has all that it reads, which a restart would load.
	reads sets.Set[reader.Object]
	// since and latest are the first and the last change that it has missed.
	since, latest time.Time
	// expiry is that of a certificate which it may have and which has been replaced, or zero.
	expiry time.Time
	// needsRestart is set unless time alone will do. fixed is then a reader.Use's, if any is the cause.
	needsRestart bool
	fixed        string
}

// findLags returns the workloads that may have an earlier edition of anything, in order, and whether
// any pod at all reads certificates.
func findLags(d *state.Draft, subjects map[reader.Object]*subject) (lags []*lag, readsCertificates bool) {
	byWorkload := map[string]*lag{}
	of := func(workload reader.Workload) *lag {
		if byWorkload[workload.String()] == nil {
			byWorkload[workload.String()] = &lag{
				Workload: workload, restarts: isRestarted(d, workload),
				oldest: map[reader.Object]int{}, reads: sets.New[reader.Object](),
			}
		}
		return byWorkload[workload.String()]
	}
	for _, pod := range d.Readers.Pods {
		for _, read := range pod.Reads {
			if s := subjects[read.Object]; s != nil && !isLeftToRollout(d, pod, s) {
				readsCertificates = readsCertificates || s.hasCertificates()
				of(pod.Workload).add(d, pod, read, s)
			}
		}
	}
	for _, sibling := range unfinishedSiblings(d) {
		for _, s := range subjects {
			workload := workloadOf(sibling)
			if len(s.editions) > 1 && s.secret != nil && sibling.Reads(s.secret.Name) &&
				!workload.RestartedAt.Before(s.present().Since) {
				l := of(workload)
				l.miss(s, len(s.editions)-2)
				l.needsRestart = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byWorkload)) {
		if l := byWorkload[name]; len(l.oldest) > 0 {
			lags = append(lags, l)
		}
	}
	return lags, readsCertificates
}

// isLeftToRollout reports whether a pod is a member, which package rollout follows for this Secret.
func isLeftToRollout(d *state.Draft, pod reader.Pod, s *subject) bool {
	db := d.Database
	return db != nil && s.secret != nil && db.Loads(s.secret.Name) && !isSibling(d, pod.Workload) &&
		db.IsMember(pod.Labels, pod.Controller.Kind)
}

// add compares the present edition with each that a pod may have loaded.
func (l *lag) add(d *state.Draft, pod reader.Pod, read reader.Read, s *subject) {
	l.reads.Insert(s.object)
	reloads := pod.Workload.OnChange == v1alpha1.OnChangeReload ||
		(d.Database != nil && d.Database.IsPooler(pod.Labels))
	follows := read.Started.IsZero() || (reloads && read.Fixed == "")

	// A container reads its files as it starts, and the kubelet may have been behind with those.
	to := read.Started
	if follows {
		to = d.Now
	}
	from := later(pod.Created, to.Add(-d.ReloadTime))

	history := s.history()
	present := history[len(history)-1]
	for i, edition := range history[:len(history)-1] {
		isDue := s.due != nil && i == len(history)-2
		hasEnded := !isDue && !from.Before(history[i+1].Since)
		hasBegun := i == 0 || !to.Add(2*time.Second).Before(edition.Since)
		changed := changedKeys(read.Use, edition, present, l.restarts)
		if hasEnded || !hasBegun || len(changed) == 0 {
			continue
		}
		l.miss(s, i)
		if !follows {
			l.needsRestart, l.fixed = true, cmp.Or(l.fixed, read.Fixed)
		}
		if !edition.Expiry.Equal(present.Expiry) && !slices.Equal(changed, []string{pki.TrustKey}) {
			l.expiry = earlier(l.expiry, edition.Expiry)
		}
	}
}

// miss notes that the workload may have the edition at an index.
func (l *lag) miss(s *subject, edition int) {
	if oldest, known := l.oldest[s.object]; !known || edition < oldest {
		l.oldest[s.object] = edition
	}
	ended := s.history()[edition+1].Since
	l.since, l.latest = earlier(l.since, ended), later(l.latest, ended)
}

// earlier takes zero for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// changedKeys returns the keys of a use that differ between two editions. A key that has come or gone
// breaks no reader, and counts only for one that has asked to be restarted for any change.
func changedKeys(use reader.Use, loaded, present store.Edition, anyChange bool) (changed []string) {
	keys := use.Keys
	if _, isFolded := labels.Merge(loaded.Keys, present.Keys)[allKeys]; isFolded {
		keys, anyChange = nil, true
	}
	for _, key := range keys {
		if _, had := loaded.Keys[key]; !had && !use.Optional {
			// The pod could not have started on that edition.
			return nil
		}
	}
	if keys == nil {
		keys = slices.Collect(maps.Keys(labels.Merge(loaded.Keys, present.Keys)))
	}
	for _, key := range keys {
		before, had := loaded.Keys[key]
		after, has := present.Keys[key]
		// Without a key that it needs, a pod would not start again.
		isFatal := !has && use.Keys != nil && !use.Optional
		if before != after && ((had && has) || anyChange) && !isFatal {
			changed = append(changed, key)
		}
	}
	return changed
}
