package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func waitBecause(reason string, texts ...string) types.GomegaMatcher {
	return And(HaveCondition("Ready", "False", reason, texts...), HaveCondition("Reconciling", "True", reason))
}

func beHeld(reason string, texts ...string) types.GomegaMatcher {
	return And(waitBecause(reason, texts...), HaveCondition("Released", "False", reason))
}

func awaitItsDatabase() types.GomegaMatcher {
	return HaveCondition("Released", "False", "DatabaseNotFound")
}

func beStalled(reason string, texts ...string) types.GomegaMatcher {
	return And(HaveCondition("Stalled", "True", reason, texts...), HaveCondition("Ready", "False", reason),
		Not(HaveField("Status.Conditions", ContainElement(HaveField("Type", "Reconciling")))))
}

func report(state v1alpha1.SecretState, reason string, texts ...string) types.GomegaMatcher {
	return And(HaveField("State", state), HaveReason(reason, texts...))
}

// runSet applies a set and waits until it is ready.
func (ns namespace) runSet(name, spec string) {
	GinkgoHelper()
	ns.ApplySet(name, spec)
	ns.EventuallySet(name).Should(BeReady())
}

// startOrders has a set with the given spec release the example database.
func (ns namespace) startOrders(spec string) {
	GinkgoHelper()
	ns.ApplySet("orders", spec)
	ns.applyDatabase()
	ns.awaitRunning()
}

// runOrders is startOrders up to the end of the bootstrap.
func (ns namespace) runOrders(spec string) {
	GinkgoHelper()
	ns.startOrders(spec)
	ns.FinishBootstrap(percona)
}

func (ns namespace) awaitRunning() {
	GinkgoHelper()
	ns.EventuallySet("orders").Should(BeReleased())
	Eventually(ns.StatefulSets).Should(HaveLen(2))
}

func (ns namespace) expectQuiet() []string {
	return ns.AwaitQuiet(15, 50*time.Millisecond, 15*time.Second)
}
