package oldplan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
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
	d := p.decision
	aboutSet := p.Events[len(d.secretEvents()):]
	for name, cause := range failures {
		it := d.byName[name]
		it.result, it.ready = d.unwritten(it, cause), false
		for i := range d.deeds {
			d.deeds[i].secrets = slices.DeleteFunc(d.deeds[i].secrets, func(secret string) bool { return secret == name })
		}
		if d.Database != nil && d.Database.Reads(name) {
			p.Restart = ""
		}
	}
	d.deeds = slices.DeleteFunc(d.deeds, func(done deed) bool { return len(done.secrets) == 0 })
	p.Events = append(d.secretEvents(), aboutSet...)

	p.TrustBundle = nil
	meta.RemoveStatusCondition(&d.conditions, v1alpha1.ConditionPublished)
	d.publish()
	p.Status = d.status(d.secretStatuses())
}

// unwritten is the result for a Secret that stays as it was.
func (d *decision) unwritten(it *item, cause error) result {
	r := faulty(v1alpha1.ReasonRequestFailed, "%v"+refusalFix, cause)
	if !it.ready {
		// Its own fault may come with a token, which lasts only as long as the reason.
		it.result.message = r.message + ". Also, " + it.result.message
		r = it.result
	}
	r.expiry = time.Time{}
	for _, before := range d.Set.Status.Secrets {
		if before.Name == it.Name && it.live != nil {
			r.expiry = cmp.Or(before.Expiry, &metav1.Time{}).Time
		}
	}
	return r
}

// TrustBundleFailed changes Status to say that TrustBundle was not written.
func (p *Plan) TrustBundleFailed(cause error) { p.conditionFailed(v1alpha1.ConditionPublished, cause) }

// RestartFailed changes Status to say that Restart was not written.
func (p *Plan) RestartFailed(cause error) { p.conditionFailed(v1alpha1.ConditionInUse, cause) }

func (p *Plan) conditionFailed(kind string, cause error) {
	d := p.decision
	meta.SetStatusCondition(&d.conditions, condition(kind, metav1.ConditionFalse, v1alpha1.ReasonRequestFailed, cause.Error()+refusalFix))
	p.Status = d.status(d.secretStatuses())
}
