package gitops

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = Describe("The Flux example", func() {
	var (
		s shop
		f *flux
	)
	BeforeEach(func() { s = newShop() })

	waitFor := func(kind string) types.GomegaMatcher {
		return ContainSubstring("%s/%s/orders status: 'InProgress'", kind, s.Name)
	}
	converge := func() {
		GinkgoHelper()
		Eventually(f.advance).Should(HaveEach(reconciled))
	}
	// install brings certlatch up, and sees that nothing is applied before it.
	install := func() {
		GinkgoHelper()
		startPod := withoutDeployment()
		f = startFlux(s.repository)
		Eventually(f.advance).Should(HaveKeyWithValue("certlatch", ContainSubstring("Deployment/certlatch-system/certlatch status: 'InProgress'")))
		Expect(find("v1", "Namespace", client.ObjectKey{Name: s.Name})).To(BeNil())
		startPod()
	}
	// startDatabase sees that the Kustomization with the database waits for it.
	startDatabase := func(name string) {
		GinkgoHelper()
		Eventually(f.advance).Should(HaveKeyWithValue(name, waitFor("PerconaServerMongoDB")))
		s.finishBootstrap()
		converge()
	}
	expectNoDrift := func() {
		GinkgoHelper()
		f.pull()
		converge()
		Expect(f.changes).To(BeEmpty())
		Expect(s.condition("Released")()).To(HavePrefix("Released: "))
	}
	useSingle := func() { s.edit("examples/flux/kustomization.yaml", "- ordered", "- single") }

	It("applies certlatch, then the Secrets, then the database, and does not drift", func() {
		restoreIssuer := withoutIssuer()
		install()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", waitFor("SecretSet")))
		Expect(f.advance()).To(HaveKeyWithValue("orders-database", "dependency orders-secrets is not ready"))
		Expect(s.database()).To(BeNil())

		restoreIssuer()
		startDatabase("orders-database")
		Expect(s.ExistingSecret("orders-ssl").Data).To(Equal(s.ExistingSecret("orders-ssl-issued").Data))
		expectNoDrift()
	})

	It("holds the database in one Kustomization, and does not drift", func() {
		restoreIssuer := withoutIssuer()
		useSingle()
		install()
		Eventually(f.advance).Should(HaveKeyWithValue("orders", waitFor("SecretSet")))
		s.expectHeld()
		Eventually(f.advance).Should(HaveKeyWithValue("orders", And(waitFor("SecretSet"), waitFor("PerconaServerMongoDB"))))

		restoreIssuer()
		startDatabase("orders")
		expectNoDrift()
	})

	DescribeTable("loses no key to prune or force", func(deletion string) {
		const secrets, set = "examples/flux/orders/secrets/kustomization.yaml", "examples/flux/orders/secrets/secretset.yaml"
		s.edit(set, "spec:\n", "spec:\n"+deletion)
		s.edit("examples/flux/ordered/orders-secrets.yaml", "prune: true", "prune: true\n  force: true")
		install()
		startDatabase("orders-database")
		keys := s.keys()
		// Restoring a deleted Secret proves that the store came through as well.
		expectRecovery := func(revert func()) {
			GinkgoHelper()
			Expect(s.set()).To(BeNil())
			Expect(s.keys()).To(Equal(keys))
			kubectl("delete", "secret", "orders-mongodb-encryption-key", "-n", s.Name)
			revert()
			f.pull()
			Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", reconciled))
			Eventually(s.condition("Released")).Should(HavePrefix("Released: "))
			Expect(s.keys()).To(Equal(keys))
		}

		By("pruning the Namespace, the Certificate and the SecretSet")
		s.write("examples/flux/orders/secrets/other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: "+s.Name+"}}")
		revert := s.edit(secrets, "- namespace.yaml\n- certificate.yaml\n- secretset.yaml", "- other.yaml")
		f.pull()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", reconciled))
		Expect(f.changes).To(ContainElement("Namespace/" + s.Name + " skipped"))
		expectRecovery(revert)

		By("forcing a SecretSet that the API server rejects")
		revert = s.edit(set, "source: Generate", "source: Generated")
		f.pull()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", ContainSubstring(`Unsupported value: "Generated"`)))
		expectRecovery(revert)
	},
		Entry("by default", ""), Entry("under the policy Delete", "  deletion: {policy: Delete}\n"),
	)

	It("fails at once on a fault in the SecretSet's spec", func() {
		s.edit("examples/flux/orders/secrets/secretset.yaml", "role: users", "role: usres")
		install()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", And(
			ContainSubstring("failed early"), ContainSubstring("SecretSet/%s/orders status: 'Failed'", s.Name))))
	})

	DescribeTable("fails a database only for an error that is not the gate's", func(file string) {
		exprs := as[kustomization](parse(s.read(file))).Spec.HealthCheckExprs
		Expect(exprs).To(HaveLen(1))
		for message, verdict := range map[string]string{"denied request: certlatch: held": "InProgress", "wrong psmdb options": "Failed"} {
			db := parse(s.read("examples/flux/orders/database/database.yaml"))
			db.Object["status"] = map[string]any{"state": "error", "message": message}
			Expect(exprs[0].evaluate(db)).To(HaveField("Status", BeEquivalentTo(verdict)), message)
		}
	},
		Entry(nil, "examples/flux/ordered/orders-database.yaml"), Entry(nil, "examples/flux/single/orders.yaml"),
	)
})
