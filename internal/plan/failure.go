package plan

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/state"
)

// These methods amend a plan whose Store is saved, after one of its later writes has failed. The
// store needs no amending: a plan with Secrets to write neither releases nor ends a rotation's step.

const refusalFix = "; remove that cause, and certlatch tries again"

// SecretsFailed takes back what depended on some of Secrets, given by name with what went wrong.
// It changes TrustBundle, Restart, Events and Status.
func (p *Plan) SecretsFailed(failures map[string]error) {
	if len(failures) == 0 {
		return
	}
	d := p.stages.draft
	for name, cause := range failures {
		s := d.Secret(name)
		s.Outcome = unwritten(d, s, cause)
		s.Events = slices.DeleteFunc(s.Events, func(event state.Event) bool { return event.Secret == name })
		if d.Database != nil && d.Database.Reads(name) {
			p.Restart = ""
		}
	}
	p.stages.bundle = publish.Decide(d)
	p.TrustBundle = p.stages.bundle.Write
	p.report()
}

// unwritten is the outcome for a Secret that stays as it was.
func unwritten(d *state.Draft, s *state.Secret, cause error) state.Outcome {
	outcome := state.Faulty(v1alpha1.ReasonRequestFailed, "%v"+refusalFix, cause)
	if !s.Outcome.Ready() {
		// Its own fault may come with a token, which lasts only as long as the reason.
		outcome = s.Outcome.Prefixed(outcome.Message + ". Also, ")
	}
	outcome.Expiry = time.Time{}
	if before := d.LastStatus(s.Name).Expiry; before != nil && s.Live != nil {
		outcome.Expiry = before.Time
	}
	return outcome
}

// TrustBundleFailed changes Status to say that TrustBundle was not written.
func (p *Plan) TrustBundleFailed(cause error) {
	p.stages.bundle.Condition = failed(v1alpha1.ConditionPublished, cause)
	p.report()
}

// RolloutFailed changes Status to say that Restart, or one of Reloads or Restarts, was not written.
func (p *Plan) RolloutFailed(cause error) {
	p.stages.readers.Condition = failed(v1alpha1.ConditionInUse, cause)
	p.report()
}

func failed(kind string, cause error) metav1.Condition {
	return state.Condition(kind, metav1.ConditionFalse, v1alpha1.ReasonRequestFailed, "%v"+refusalFix, cause)
}
