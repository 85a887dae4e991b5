package rotation

import (
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// trustLead is how long the step Trust takes for a set that has no pods to go by.
const trustLead = 24 * time.Hour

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

// tokenOf names one step of one rotation.
func tokenOf(r *store.Rotation) string {
	return state.Token(fmt.Appendln(nil, r.Since.Unix(), r.Count, r.CAs))
}

// awaitReaders is nil if every reader has loaded the step. An override passes over only those that
// need a person, and not one that is about to follow.
func awaitReaders(r *store.Rotation, e Evidence) *wait {
	switch token := tokenOf(r); {
	case !e.InUse:
	case e.Readers.Stuck != "" && !e.isOverridden(token):
		w := because("%s, or add {token: %s} to spec.overrides to end this step regardless", e.Readers.Stuck, token)
		w.token = token
		return w
	case e.Readers.Moving != "":
		return because("%s", e.Readers.Moving)
	}
	return nil
}

// awaitKubelet gives a step the time in which a change reaches any pod's files. A trust bundle may
// have readers that certlatch cannot see, such as those of a copy that another tool makes.
func awaitKubelet(r *store.Rotation, e Evidence) *wait {
	end := slices.MaxFunc([]time.Time{r.Since, e.Readers.Published}, time.Time.Compare).Add(e.ReloadTime)
	if !e.InUse || (!e.Readers.Found && e.Readers.Published.IsZero()) || !e.Now.Before(end) {
		return nil
	}
	w := because("the kubelet may take until %s to update the files of clients; wait", state.Timestamp(end))
	w.until = end
	return w
}

// approval stands in for evidence that certlatch cannot have: of clients that it has not found, and of members that it
// cannot see. It is nil if none is needed, or it has been given.
func approval(r *store.Rotation, e Evidence) *wait {
	const noPods = "the set has no database whose pods could show that "
	token := tokenOf(r)
	var w *wait
	switch db := e.Database; {
	case r.Step == v1alpha1.StepDrop || !e.InUse || e.isOverridden(token):
		return nil
	case db != nil && db.Elsewhere() != "":
		w = because("%s %s; once every member there has restarted on the present Secrets", db, db.Elsewhere())
	case r.Step == v1alpha1.StepTrust && e.Manual:
		w = because("spec.rotation asks for an approval; once every client trusts the new root")
	case db != nil || e.Readers.Found:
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
