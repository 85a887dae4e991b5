// Package rotation takes a set through a change of CA. That has three steps, for all of its Secrets
// together:
//
//	Trust   every list of CAs has the old root and the new
//	Switch  the certificates are replaced
//	Drop    the old root goes
//
// Each Secret follows the step that is in the store. The step advances once the database's pods and
// every reader have it all.
package rotation

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

const beingWritten = "its Secrets are being written"

// Join returns a rotation with more CAs. It begins one at a step if r is nil, or takes r back to
// that step. why gives the cause.
func Join(r *store.Rotation, step v1alpha1.RotationStep, why string, cas []*x509.Certificate, now time.Time) Result {
	joined := Result{Rotation: cmp.Or(r.Clone(), &store.Rotation{Secrets: map[string]store.Successor{}})}
	if at := joined.Rotation.Step; at != v1alpha1.StepTrust && at != step {
		joined.Rotation.Why = why
		joined = begin(joined.Rotation, step, now)
	}
	joined.Rotation.CAs = state.Union(joined.Rotation.CAs, sets.List(sets.New(state.Fingerprints(cas)...)))
	return joined
}

// Result is where a rotation stands.
type Result struct {
	// Rotation and Status are nil if none is under way.
	Rotation *store.Rotation
	Status   *v1alpha1.RotationStatus
	SharedCA *v1alpha1.SharedCAStatus
	state.Effects
}

// Next ends the present step of a rotation, which may be nil, if nothing stands in the way.
func Next(r *store.Rotation, e Evidence) Result {
	if r == nil {
		return Result{SharedCA: e.SharedCA.status(nil, false)}
	}
	own := cmp.Or(obstacle(r, e), awaitReaders(r, e), approval(r, e), awaitKubelet(r, e))
	wait := cmp.Or(own, awaitPeers(r, e))
	next := Result{Rotation: r}
	switch {
	case wait != nil:
		next.RecheckAt(wait.until)
	case r.Step == v1alpha1.StepTrust:
		next, wait = begin(r, v1alpha1.StepSwitch, e.Now), because(beingWritten)
	case r.Step == v1alpha1.StepSwitch:
		next, wait = begin(r, v1alpha1.StepDrop, e.Now), because(beingWritten)
	default:
		done := state.Event{Reason: "Rotated", Message: "the change of CA is complete"}
		return Result{SharedCA: e.SharedCA.status(nil, false), Effects: state.Effects{Events: []state.Event{done}}}
	}
	step := next.Rotation.Step
	next.SharedCA = e.SharedCA.status(next.Rotation, own == nil && step == r.Step)
	next.Status = &v1alpha1.RotationStatus{
		Step:          step,
		Since:         metav1.NewTime(next.Rotation.Since),
		Message:       state.Printable(fmt.Sprintf("%s. The step %s waits, because %s", r.Why, step, wait.cause)),
		OverrideToken: wait.token,
	}
	return next
}

func begin(r *store.Rotation, step v1alpha1.RotationStep, now time.Time) Result {
	r = r.Clone()
	r.Step = step
	r.Since = now.Truncate(time.Second)
	r.Count++
	begun := state.Event{Reason: "Rotating", Message: fmt.Sprintf("%s: the step %s begins", r.Why, step)}
	return Result{Rotation: r, Effects: state.Effects{Events: []state.Event{begun}}}
}
