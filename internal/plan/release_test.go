package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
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

func TestATokenThatIsLeftOnASourceDeliversOneChange(t *testing.T) {
	root := testpki.Root("root")
	w := newWorld(t, "database: {kind: StatefulSet, name: db}, secrets: [{name: app, role: tls, from: {name: issued}}]")
	w.put("issued", root.Leaf("db").Data(root))
	w.setDatabase(mountsApp)
	w.settle()
	token := w.set.Status.Freeze.OverrideToken
	for _, token := range []string{token, token + "-2"} {
		before, renewed := w.data("app"), root.Leaf("db").Data(root)
		w.put("issued", renewed)
		w.Expect(w.status("app")).To(report("Ready", "Frozen", "certlatch.io/unfreeze="+token+" "))
		w.Expect(w.data("app")).To(Equal(before))
		w.secrets["issued"].Annotations = map[string]string{v1alpha1.UnfreezeAnnotation: token}
		w.Expect(w.data("app")).To(Equal(renewed))
	}
}

func TestASecretThatIsCreatedAgainWithOtherDataBreaksTheFreeze(t *testing.T) {
	root := testpki.Root("root")
	for name, c := range map[string]struct {
		source string
		owner  v1alpha1.Owner
	}{"external": {"External", ""}, "handed over": {"Generate", "external"}, "adopted": {"Generate", "certlatch"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "database: {kind: StatefulSet, name: db}, secrets: [{name: app, role: tls, tls: {dnsNames: [db]}, source: "+c.source+"}]")
			w.put("app", root.Leaf("db", testpki.Names("db")).Data(root))
			w.declareOwner("app", "external")
			w.setDatabase(mountsApp)
			w.settle()
			w.presence.Runs = true
			w.roll()

			w.put("app", root.Leaf("db", testpki.Names("db")).Data(root))
			w.secrets["app"].UID = "another"
			w.declareOwner("app", c.owner)
			w.Expect(w.restartsInAWhile()).To(BeEmpty())
			w.Expect(w.ready()).To(be("False", "created again with other data"))

			w.now = w.set.Status.Freeze.Until.Time
			w.Expect(w.ready()).To(be("True", ""))
			w.Expect(w.last.Store.Frozen).To(BeEmpty())
		})
	}
}
