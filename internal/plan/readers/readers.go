// Package readers follows a set's Secrets and its trust bundle to every pod that reads them, other
// than the database's members, and has those restarted that ask for it.
package readers

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
)

const (
	// MaxListed bounds a set's status.
	MaxListed = 64

	// Pods are not watched, so they are polled, the less often the older the change is.
	fastestPoll       = 500 * time.Millisecond
	slowestInRotation = 30 * time.Second
	slowestPoll       = 5 * time.Minute
)

// Result is where the readers stand.
type Result struct {
	// Editions and Copies are for the next store.
	Editions map[reader.Object][]store.Edition
	Copies   []store.Copy
	// Unseen is set if the pods have to be looked at, and were not.
	Unseen bool
	// Progress is that of those who read certificates.
	Progress

	Restarts []Restart
	Statuses []v1alpha1.ReaderStatus
	Sharing  map[reader.Object]*v1alpha1.Sharing
	// Condition is InUse, for the database's pods and the readers together. It may be zero.
	Condition metav1.Condition
	state.Effects
}

// Progress says how far some readers have come.
type Progress struct {
	// Found is set if there are any.
	Found bool
	// Moving tells of those that may catch up by themselves, and Stuck of those that need a person.
	// Each gives the cause and the fix, or is "".
	Moving, Stuck string
	// Published is when the trust bundle last changed, or zero if there is none.
	Published time.Time
}

// Decide takes what the stages for the trust bundle and for the database's pods have decided.
func Decide(d *state.Draft, bundle publish.Result, pods rollout.Result) Result {
	ordered, subjects := subjectsOf(d, bundle, pods), map[reader.Object]*subject{}
	needsPods := d.Next.Rotation != nil
	for _, s := range ordered {
		subjects[s.object] = s
		needsPods = needsPods || len(s.history()) > 1
	}
	result := Result{Editions: editionsOfOthers(d), Sharing: map[reader.Object]*v1alpha1.Sharing{}}
	result.Unseen = needsPods && (d.Readers == nil || d.Readers.Unread != "")

	var lags []*lag
	if needsPods && !result.Unseen {
		lags, result.Found = findLags(d, subjects)
	}
	statuses := result.judgeAll(d, subjects, lags, whoseTurn(d, pods, lags))
	for _, s := range ordered {
		statuses = append(statuses, result.conclude(d, s, lags, pods)...)
	}

	statuses = merged(statuses)
	result.Statuses = statuses[:min(len(statuses), MaxListed)]
	hasCertificates := func(object string) bool { return subjects[reader.Object(object)].hasCertificates() }
	hasThemAll := func(r v1alpha1.ReaderStatus) bool { return !slices.ContainsFunc(r.Objects, hasCertificates) }
	result.Moving, result.Stuck = summarize(slices.DeleteFunc(slices.Clone(statuses), hasThemAll))
	if result.Unseen {
		result.Moving, result.Statuses = whyUnseen(d), d.Set.Status.Readers
	}
	result.Condition = inUse(d, pods, result)
	if len(statuses) > 0 || result.Unseen || slices.ContainsFunc(ordered, result.awaitsOperator) {
		result.RecheckAt(nextPoll(d, ordered))
	}
	return result
}

// editionsOfOthers keeps those of Secrets that have left the set, and may return.
func editionsOfOthers(d *state.Draft) map[reader.Object][]store.Edition {
	kept := map[reader.Object][]store.Edition{}
	for object, editions := range d.Store.Editions {
		if object.IsSecret() && d.Next.Secrets[object.Name()] != nil {
			kept[object] = editions
		}
	}
	return kept
}

// judgeAll adds the restarts that are due, and returns the status of each lag.
func (r *Result) judgeAll(
	d *state.Draft, subjects map[reader.Object]*subject, lags []*lag, turn string,
) (statuses []v1alpha1.ReaderStatus) {
	for _, l := range lags {
		v := l.judge(d, subjects, turn)
		statuses = append(statuses, l.status(d.Set.Namespace, v))
		r.RecheckAt(v.until)
		if v.restart {
			r.Restarts = append(r.Restarts, Restart{l.Workload, d.Now})
		}
	}
	return statuses
}

// conclude adds what there is to keep and to tell of one subject, and returns who is behind in its copies.
func (r *Result) conclude(
	d *state.Draft, s *subject, lags []*lag, pods rollout.Result,
) (behind []v1alpha1.ReaderStatus) {
	present := len(s.editions) - 1
	oldest, isLoaded := present, !r.Unseen
	for _, l := range lags {
		if edition, isBehind := l.oldest[s.object]; isBehind {
			oldest, isLoaded = min(oldest, edition), false
		}
	}
	if r.Unseen {
		oldest = 0
	}
	r.Editions[s.object] = s.editions[oldest:]

	held := copiesOf(d, s)
	for _, c := range held {
		behind = append(behind, c.behind(d, s)...)
	}
	copies, strays := rememberCopies(d, s, held)
	r.Copies = append(r.Copies, copies...)
	r.Found = r.Found || (s.hasCertificates() && len(held)+len(copies) > 0)
	if s.secret == nil {
		r.Published = s.present().Since
	}

	isMembers := s.secret != nil && s.hasCertificates() && d.Database != nil && d.Database.Loads(s.secret.Name)
	isLoaded = isLoaded && len(behind) == 0 && (pods.CaughtUp || !isMembers || !d.Started())
	r.Sharing[s.object] = sharingOf(d, s, held, isLoaded)
	return append(behind, strays...)
}

// awaitsOperator reports whether other sets wait to hear that a password has been applied.
func (r *Result) awaitsOperator(s *subject) bool {
	return s.present().Unapplied && r.Sharing[s.object] != nil
}

func nextPoll(d *state.Draft, subjects []*subject) time.Time {
	var changed time.Time
	for _, s := range subjects {
		changed = later(changed, s.history()[len(s.history())-1].Since)
	}
	slowest := slowestPoll
	if d.Next.Rotation != nil {
		slowest = slowestInRotation
	}
	return d.Now.Add(min(max(d.Now.Sub(changed)/20, fastestPoll), slowest))
}
