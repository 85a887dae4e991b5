package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("A namespace without the label", Label("gate", "percona"), func() {
	const waitsForUsers = generateAll + ", secrets: [{name: orders-users, role: users}]"
	var ns namespace
	BeforeEach(func() { ns = plainNamespace() })

	workloadsOf := func(db string) (names []string) {
		for _, sts := range ns.StatefulSets() {
			if sts.OwnerReferences[0].Name == db {
				names = append(names, sts.Name)
			}
		}
		return names
	}

	It("has a set's own database held, frozen, reserved and owned, and the others left alone", func() {
		ns.ApplySet("orders", waitsForUsers)
		ns.EventuallySet("orders").Should(awaitItsDatabase())

		By("holding it as it arrives, under any name for its Secrets")
		restart := stopController()
		ns.applyDatabase("orders-users", "named-otherwise")
		Eventually(ns.refusal("named-otherwise")).Should(ContainSubstring("is held"))
		ns.applyDatabase()
		restart()
		ns.EventuallySet("orders").Should(beHeld("WaitingForSecret"))
		Expect(ns.operatorWrites()).To(BeEmpty())

		By("letting others start, even one whose name begins like it")
		ns.applyDatabase("orders", "orders-eu")
		Eventually(workloadsOf).WithArguments("orders-eu").Should(HaveLen(2))
		restart = stopController()
		ns.applyDatabase("orders", "carts")
		Eventually(workloadsOf).WithArguments("carts").Should(HaveLen(2))
		restart()
		Expect(workloadsOf("orders")).To(BeEmpty())

		ns.putSecret(users, operators.PerconaUsers())
		Eventually(workloadsOf).WithArguments("orders").Should(HaveLen(2))
		Expect(ns.TryPutSecret(users, operators.PerconaUsers())).To(beRefused("is frozen"))
		ns.FinishBootstrap(percona)
		Eventually(ns.TryPutSecret).WithArguments(keyFile, data{"mongodb-key": []byte("another")}).Should(beRefused("[certlatch:Owned]"))
		Expect(ns.TryPutSecret("carts-users", operators.PerconaUsers())).To(Succeed())

		By("keeping the operator from a lost Secret after the set is pruned")
		ns.deleteSet("orders")
		ns.Patch(ns.Object(), "metadata: {annotations: null, labels: null}")
		Eventually(ns.Annotations).Should(HaveKey("certlatch.io/reserved"))
		Eventually(ns.asOperator(ns.ProbeSecret(encryptionKey))).Should(beRefused("is reserved"))
	})

	It("keeps a set's database held when it has only just lost the label", func() {
		ns = gatedNamespace()
		ns.runOrdersUntilRefused(waitsForUsers)
		ns.EventuallySet("orders").Should(beHeld("WaitingForSecret"))
		stopController()
		ns.Patch(ns.Object(), "metadata: {labels: {certlatch.io/gate: null}}")
		Eventually(ns.asOperator(ns.ProbeSecret("of-no-database"))).Should(Succeed())
		Expect(ns.asOperator(ns.probeStatefulSet(ns.database("orders")))()).To(beRefused("is held"))
	})

	It("lets a database go once the set that named it by mistake is corrected", func() {
		ns.ApplySet("orders", forOrders)
		ns.EventuallySet("orders").Should(awaitItsDatabase())
		ns.applyDatabase()
		ns.EventuallySet("orders").Should(beHeld("WaitingForSecret"))
		ns.ApplySet("orders", "database: {kind: PerconaServerMongoDB, name: carts}")
		Eventually(workloadsOf).WithArguments("orders").Should(HaveLen(2))
		Expect(ns.Data(users)).NotTo(BeEmpty())
	})

	It("has a running database released as it is when its set arrives", func() {
		ns.applyDatabase()
		Eventually(ns.StatefulSets).Should(HaveLen(2))
		ns.ApplySet("orders", forOrders)
		ns.EventuallySet("orders").Should(BeReleased())
		Expect(ns.refusal("orders")()).To(BeEmpty())
		Expect(ns.Annotations()).NotTo(HaveKey("certlatch.io/frozen"))
	})
})
