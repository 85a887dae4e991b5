// Package rotation takes a set through a change of CA. That has three steps, for all of its Secrets
// together:
//
//	Trust   every list of CAs has the old root and the new
//	Switch  the certificates are replaced
//	Drop    the old root goes
//
// Each Secret follows the step that is in the store. The step advances once the pods have it all.
package rotation

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// trustLead is how long the step Trust takes for a set that has no pods to go by.
const trustLead = 24 * time.Hour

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
	state.Effects
}

// Next ends the present step of a rotation, which may be nil, if nothing stands in the way.
func Next(r *store.Rotation, e Evidence) Result {
	if r == nil {
		return Result{}
	}
	wait := cmp.Or(obstacle(r, e), approval(r, e))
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
		return Result{Effects: state.Effects{Events: []state.Event{done}}}
	}
	step := next.Rotation.Step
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

// wait is what keeps a step from ending. A token may end it, or a time.
type wait struct {
	cause, token string
	until        time.Time
}

func because(format string, args ...any) *wait { return &wait{cause: fmt.Sprintf(format, args...)} }

// obstacle is nil if all that certlatch can see is ready for the next step.
func obstacle(r *store.Rotation, e Evidence) *wait {
	switch {
	case e.Writing:
		return because(beingWritten)
	case !e.InUse:
		return nil
	case e.AwaitsIssuer != "" && r.Step != v1alpha1.StepDrop:
		return because("Secret %s has yet to get a certificate from its issuer; see its message", e.AwaitsIssuer)
	case e.Frozen && r.Step == v1alpha1.StepDrop:
		return because("the Secrets are frozen until %s is ready", e.Database)
	case e.Unpublished != "" && r.Step == v1alpha1.StepTrust:
		return because("%s", e.Unpublished)
	case e.Distrust != nil && r.Step == v1alpha1.StepTrust:
		return because("Secret %s verifies %s and lacks its new root; have its writer add that to %s",
			e.Distrust.Verifier, e.Distrust.Secret, e.Distrust.Key)
	case !e.Pods.CaughtUp:
		return because("%s", e.Pods.Obstacle)
	}
	return nil
}

// approval stands in for evidence that certlatch cannot have: of clients, and of members that it
// cannot see. It is nil if none is needed, or it has been given.
func approval(r *store.Rotation, e Evidence) *wait {
	const noPods = "the set has no database whose pods could show that "
	token := state.Token(fmt.Appendln(nil, r.Since.Unix(), r.Count, r.CAs))
	var w *wait
	switch db := e.Database; {
	case r.Step == v1alpha1.StepDrop || !e.InUse || slices.Contains(e.Overrides, v1alpha1.Override{Token: token}):
		return nil
	case db != nil && db.Elsewhere() != "":
		w = because("%s %s; once every member there has restarted on the present Secrets", db, db.Elsewhere())
	case r.Step == v1alpha1.StepTrust && e.Manual:
		w = because("spec.rotation asks for an approval; once every client trusts the new root")
	case db != nil:
		return nil
	case r.Step == v1alpha1.StepSwitch:
		w = because(noPods + "the old root is unused; once it is")
	default:
		at := r.Since.Add(min(trustLead, e.KeptUntil.Sub(r.Since)/2))
		if !e.Now.Before(at) {
			return nil
		}
		w = because(noPods+"the new root is trusted; wait until %s or, once it is", state.Timestamp(at))
		w.until = at
	}
	w.token = token
	w.cause += fmt.Sprintf(", add {token: %s} to spec.overrides", token)
	return w
}
