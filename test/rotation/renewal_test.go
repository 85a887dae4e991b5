package rotation

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func (ns *namespace) statefulSet() *appsv1.StatefulSet {
	return get(&appsv1.StatefulSet{ObjectMeta: ns.Meta("orders")})
}

func issuedBy(root *testpki.Pair) data {
	return root.Leaf("orders", testpki.Names("orders")).Data(root)
}

func TestARenewalCausesOneRollAndThenNoWrite(t *testing.T) {
	ns := gated(t)
	m := ns.startStatefulSet(secrets(generated))
	roots := ns.roots("orders-tls")
	ns.Expect(ns.statefulSet().Spec.Template.Annotations).To(BeEmpty())

	free := m.stick("orders-1")
	ns.request(v1alpha1.RenewAnnotation, "1")
	ns.Eventually(ns.set).Should(And(beRollingOut("pod orders-1 is not ready"), HaveField("Status.Rotation", BeNil())))
	free()
	ns.expectRolls(1)
	ns.expectAllToHave(m, "orders-tls")
	ns.Expect(ns.roots("orders-tls")).To(Equal(roots))

	// Git applies the StatefulSet again, without the annotation that certlatch has put there.
	writes := ns.writes()
	ns.Apply(statefulSet(3, "orders-tls"))
	ns.Consistently(ns.writes).Should(Equal(writes))
	ns.Expect(ns.restarts()).To(HaveEach(1))
}

func TestTwoCertificatesThatRenewTogetherCauseOneRoll(t *testing.T) {
	ns, root := gated(t), testpki.Root("company")
	m := ns.runMembers("orders-tls", "orders-peer")
	issue := func() {
		ns.PutSecret("orders-issued", issuedBy(root))
		ns.PutSecret("orders-peer", issuedBy(root))
	}
	issue()
	ns.Apply(secretSet("StatefulSet", secrets(delivered, "{name: orders-peer, role: tls}")), statefulSet(3, "orders-tls", "orders-peer"))
	ns.awaitSettled(3)

	issue()
	ns.expectRolls(1)
	ns.expectAllToHave(m, "orders-tls", "orders-peer")
	ns.Expect(ns.statefulSet().Generation).To(BeEquivalentTo(2))
}

func TestACertificateThatIsUnreadOrBrokenCausesNoRoll(t *testing.T) {
	ns, root := gated(t), testpki.Root("company")
	ns.PutSecret("orders-tls", issuedBy(root))
	ns.startStatefulSet(secrets("{name: orders-tls, role: tls}", "{name: app-tls, role: tls, source: Generate, tls: {dnsNames: [app]}}"))
	before := ns.Data("app-tls")

	ns.request(v1alpha1.RenewAnnotation, "1")
	ns.Eventually(ns.Data).WithArguments("app-tls").ShouldNot(Equal(before))
	ns.Consistently(ns.restarts).Should(HaveEach(0))

	mismatched := issuedBy(root)
	mismatched["tls.key"] = issuedBy(root)["tls.key"]
	ns.PutSecret("orders-tls", mismatched)
	ns.Eventually(ns.set).Should(HaveCondition("Ready", "False", "InvalidSecret"))
	ns.Consistently(ns.restarts).Should(HaveEach(0))

	ns.PutSecret("orders-tls", issuedBy(root))
	ns.expectRolls(1)
}

func TestRestartsCanBeLeftToTheUser(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ restart, strategy, advice string }{
		"by spec.restart": {"Manual", "RollingUpdate", "spec.restart leaves restarts to you"},
		"by OnDelete":     {"Automatic", "OnDelete", "delete the pods one by one"},
	} {
		t.Run(name, func(t *testing.T) {
			ns := gated(t)
			m := ns.startStatefulSet(secrets(generated), "restart: {mode: "+c.restart+"}")
			ns.Patch(ns.statefulSet(), "spec: {updateStrategy: {rollingUpdate: null, type: "+c.strategy+"}}")

			ns.request(v1alpha1.RenewAnnotation, "1")
			ns.Eventually(ns.set).Should(beRollingOut("pod orders-0 has yet to restart (0 of 3 have)", c.advice))
			ns.Consistently(ns.statefulSet).Should(HaveField("Spec.Template.Annotations", BeEmpty()))
			ns.restartByHand("orders-0", "orders-1")
			ns.Eventually(ns.set).Should(beRollingOut("pod orders-2 has yet to restart (2 of 3 have)"))
			ns.restartByHand("orders-2")
			ns.expectRolls(1)
			ns.expectAllToHave(m, "orders-tls")
		})
	}
}

func TestPodsThatRanBeforeTheSetAreRestartedOnlyForAChange(t *testing.T) {
	ns, root := gated(t), testpki.Root("company")
	m := ns.runMembers("orders-tls")
	ns.PutSecret("orders-tls", issuedBy(root))
	ns.Annotate(ns.Object(), "certlatch.io/skip", "StatefulSet/orders")
	ns.Apply(statefulSet(3, "orders-tls"))
	ns.Eventually(ns.serving).Should(HaveLen(3))

	ns.Apply(secretSet("StatefulSet", secrets("{name: orders-tls, role: tls}")))
	ns.Eventually(ns.set).Should(HaveCondition("InUse", "Unknown", "NotObservable", "was running before"))
	ns.Consistently(ns.restarts).Should(HaveEach(0))

	ns.PutSecret("orders-tls", issuedBy(root))
	ns.expectRolls(1)
	ns.expectAllToHave(m, "orders-tls")
}
