package rotation

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const inPlace = "{name: orders-tls, role: tls}"

func needConsent() types.GomegaMatcher {
	return And(BeReady(), HaveCondition("InUse", "False", "ConsentNeeded", "/orders-tls: its CA was replaced in one step", "put the earlier certificates back"))
}

func (ns *namespace) consent() {
	ns.T.Helper()
	var token string
	for _, secret := range ns.set().Status.Secrets {
		token += secret.OverrideToken
	}
	ns.Expect(token).NotTo(BeEmpty())
	ns.Patch(ns.set(), fmt.Sprintf("spec: {overrides: [{token: %s}]}", token))
}

func TestASwappedCAWaitsForConsentAcrossARestart(t *testing.T) {
	ns := gatedAlone(t)
	ns.PutSecret("orders-tls", underNewRoot())
	m := ns.startStatefulSet(secrets(inPlace), withBundle)
	old := ns.roots("orders-tls")

	ns.scaleController(0)
	ns.PutSecret("orders-tls", underNewRoot())
	ns.scaleController(2)
	ns.Eventually(ns.set).Should(needConsent())
	token := ns.set().Status.Secrets[0].OverrideToken

	ns.scaleController(0)
	ns.PatchStatus(ns.set(), "{secrets: null, conditions: null}")
	ns.scaleController(2)
	ns.Eventually(ns.set).Should(needConsent())
	ns.Consistently(ns.statefulSet).ShouldNot(HaveField("Spec.Template.Annotations", HaveKey("certlatch.io/revision")))
	ns.Expect(ns.set().Status.Secrets[0].OverrideToken).To(Equal(token))
	ns.Expect(rootsIn(ns.bundle())).To(And(HaveLen(2), ContainElement(old[0])))

	// This is the outage that certlatch would not start by itself.
	ns.consent()
	ns.expectRolls(1)
	ns.Expect(m.takeRejections()).NotTo(BeEmpty())
	ns.Eventually(ns.bundle).Should(Equal(ns.Data("orders-tls")["ca.crt"]))
}

func TestASwapCanBeUndoneAndThenStaged(t *testing.T) {
	ns, old, next := gated(t), testpki.Root("company"), testpki.Root("company")
	before, after := old.Leaf("orders"), next.Leaf("orders")
	original := before.Data(old)
	ns.PutSecret("orders-tls", original)
	m := ns.startStatefulSet(secrets(inPlace))
	// Times on the API server have whole seconds, and the pods must be seen to precede the swap.
	ns.Eventually(time.Now).Should(BeTemporally(">", time.Now().Add(time.Second)))

	ns.PutSecret("orders-tls", after.Data(next))
	ns.Eventually(ns.set).Should(needConsent())
	ns.PutSecret("orders-tls", original)
	ns.expectRolls(0)

	for i, step := range []data{before.Data(old, next), after.Data(old, next), after.Data(next)} {
		ns.PutSecret("orders-tls", step)
		ns.expectRolls(i + 1)
	}
	ns.expectAllToHave(m, "orders-tls")
}
