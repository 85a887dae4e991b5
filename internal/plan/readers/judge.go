package readers

import (
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/pkg/finding"
)

const (
	// gatherChanges lets one restart load the changes that belong together, and gatherAnswers those
	// that an issuer has yet to answer for.
	gatherChanges = 2 * time.Second
	gatherAnswers = time.Minute
	// patience is how long something may take to catch up by itself, before it needs a person.
	patience = 10 * time.Minute
)

// Restart is a workload whose pod template is to get profile.RestartAnnotation.
type Restart struct {
	reader.Workload
	At time.Time
}

func (l *lag) isRestartable() bool { return l.needsRestart && l.restarts && l.Rolls }

// wasAsked passes over a time in the future, which only someone else can have written.
func (l *lag) wasAsked(now time.Time) bool {
	return !l.RestartedAt.Before(l.latest) && !l.RestartedAt.After(now.Add(time.Minute))
}

// verdict is what to say of a lag, and do about it.
type verdict struct {
	state v1alpha1.ReaderState
	// advice follows the sentence that says what the workload has missed.
	advice  string
	restart bool
	// until is when time alone changes the verdict, or zero.
	until time.Time
}

// judge takes the part of the database whose turn it is to restart.
func (l *lag) judge(d *state.Draft, subjects map[reader.Object]*subject, turn string) verdict {
	switch {
	case !l.needsRestart:
		until := l.latest.Add(d.ReloadTime)
		advice := "the kubelet may take until " + state.Timestamp(until) + " to update it; wait"
		return verdict{state: v1alpha1.ReaderReloading, advice: advice, until: until}
	case !l.isRestartable():
		return verdict{state: v1alpha1.ReaderBehind, advice: l.whyLeftAlone(d)}
	case l.wasAsked(d.Now):
		return patiently(d, l.RestartedAt, v1alpha1.ReaderRestarting,
			"its restart began at "+state.Timestamp(l.RestartedAt)+"; if this lasts, look at its pods")
	}

	ready := l.latest.Add(gatherChanges)
	for _, object := range sets.List(l.reads) {
		s := subjects[object]
		if s.obstacle != "" {
			return patiently(d, l.latest, v1alpha1.ReaderRestarting, "it is not restarted yet, because "+s.obstacle)
		}
		ready = later(ready, later(s.present().Since, s.present().Applied).Add(gatherChanges))
		if s.write != nil {
			ready = later(ready, d.Now.Add(gatherChanges))
		}
		if s.secret != nil && (s.secret.Request != nil || s.secret.Generating) {
			ready = later(ready, l.latest.Add(gatherAnswers))
		}
	}
	if isSibling(d, l.Workload) && turn != l.String() {
		return verdict{state: v1alpha1.ReaderRestarting, advice: "it is restarted after " + turn + "; wait"}
	}
	return verdict{
		state: v1alpha1.ReaderRestarting, advice: "certlatch restarts it; wait",
		restart: !d.Now.Before(ready), until: ready,
	}
}

// patiently is for what should pass by itself. If it does not, someone has to act.
func patiently(d *state.Draft, since time.Time, meanwhile v1alpha1.ReaderState, advice string) verdict {
	if end := since.Add(patience); d.Now.Before(end) {
		return verdict{state: meanwhile, advice: advice, until: end}
	}
	return verdict{state: v1alpha1.ReaderBehind, advice: advice}
}

func (l *lag) whyLeftAlone(d *state.Draft) string {
	const annotation = v1alpha1.OnChangeAnnotation
	switch {
	case l.Kind == "Job":
		return "a Job's pod counts until it ends; let it end, or restart it"
	case l.restarts:
		return "certlatch can restart only a Deployment, a StatefulSet or a DaemonSet that is not paused " +
			"and whose strategy is not OnDelete; restart it yourself"
	case isSibling(d, l.Workload):
		return "spec.restart leaves restarts to you; restart it"
	case l.fixed != "":
		return fmt.Sprintf("it reads that through %s, which never reloads; restart it, or annotate it %s=%s",
			l.fixed, annotation, v1alpha1.OnChangeRestart)
	case l.OnChange != "":
		return fmt.Sprintf("its annotation %s is %.40q; restart it, or annotate it with %s or %s",
			annotation, l.OnChange, v1alpha1.OnChangeRestart, v1alpha1.OnChangeReload)
	}
	return fmt.Sprintf("restart it, or annotate it %s=%s or, if it reloads by itself, %[1]s=%[3]s",
		annotation, v1alpha1.OnChangeRestart, v1alpha1.OnChangeReload)
}

func (l *lag) status(namespace string, v verdict) v1alpha1.ReaderStatus {
	status := v1alpha1.ReaderStatus{
		Kind: l.Kind, Namespace: namespace, Name: l.Name, State: v.state,
		Since: metav1.NewTime(l.since.Truncate(time.Second)),
	}
	var names []string
	for _, object := range slices.Sorted(maps.Keys(l.oldest)) {
		status.Objects, names = append(status.Objects, string(object)), append(names, object.String())
	}
	var expires string
	if !l.expiry.IsZero() {
		status.Expiry = &metav1.Time{Time: l.expiry}
		expires = ", and its certificate ends at " + state.Timestamp(l.expiry)
	}
	status.Message = state.Printable(fmt.Sprintf("%s %s/%s is behind in %.300s since %s%s: %s",
		l.Kind, namespace, l.Name, finding.List(names), state.Timestamp(l.since), expires, v.advice))
	return status
}
