package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

func TestTheReleaseWaitsForTheFreezeAndReadsAgain(t *testing.T) {
	w := newWorld(t, generateAll+", secrets: [{name: app, role: password}]")
	w.setDatabase("")
	w.put("app", password("A"))
	w.unconfirmed = true
	w.settle()
	w.Expect(w.last.Store).To(And(HaveField("Freeze", Not(BeNil())), HaveField("Released", BeEmpty())))

	w.put("app", password(""))
	w.unconfirmed = false
	w.settle()
	w.Expect(w.last.Store).To(And(HaveField("Freeze", BeNil()), HaveField("Released", BeEmpty())))

	w.put("app", password("B"))
	w.unconfirmed = true
	w.settle()
	w.now = w.now.Add(10 * time.Second)
	w.settle()
	w.Expect(w.last.Store.Released).To(BeEmpty(), "the freeze failed open")
	w.now = w.now.Add(time.Hour)
	w.settle()
	w.Expect(w.last.Store.Released).To(BeEmpty(), "the freeze failed open when it ran out")

	w.set.Spec.Overrides = []v1alpha1.Override{{Token: w.set.Status.Freeze.OverrideToken}}
	w.settle()
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
}

func TestNoFreezeForWhatRunsOrOptsOut(t *testing.T) {
	for spec, runs := range map[string]bool{generateAll + ", freeze: {timeout: 0s}": false, generateAll: true} {
		w := newWorld(t, spec)
		w.settle()
		w.setDatabase("")
		w.pass(100)
		w.presence.Runs, w.unconfirmed = runs, true
		w.settle()
		w.Expect(w.last.Store).To(And(HaveField("Freeze", BeNil()), HaveField("Released", Not(BeEmpty()))), spec)
	}
}

func TestCertlatchKeepsItsOwnFreeze(t *testing.T) {
	w := newWorld(t, generateAll)
	w.setDatabase("")
	before := w.data("db-ssl")
	w.setDatabase("replsets: [{name: added}]")
	w.Expect(w.status("db-ssl")).To(report("Ready", v1alpha1.ReasonFrozen, "a new certificate is delivered once"))
	w.Expect(w.data("db-ssl")).To(Equal(before))

	w.Expect(w.last.Recheck).To(Equal(w.set.Status.Freeze.Until.Time))
	w.now = w.last.Recheck
	w.Expect(w.data("db-ssl")).NotTo(Equal(before))
	w.Expect(w.set.Status.Freeze).To(BeNil())
}
