package gitops

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var _ = Describe("The Flux example", Label("flux"), func() {
	var (
		s shop
		f flux
	)
	BeforeEach(func() { s = newShop() })

	waitFor := func(kind string) types.GomegaMatcher {
		return ContainSubstring("%s/%s/orders status: 'InProgress'", kind, s.Name)
	}
	converge := func() {
		GinkgoHelper()
		Eventually(f.advance).Should(HaveEach(reconciled))
	}
	// handOver runs the guide's commands, and returns the function that starts certlatch's pod.
	handOver := func() (startPod func()) {
		GinkgoHelper()
		start := withoutDeployment()
		f = startFlux(s.repository)
		Expect(s.documented("guides/flux.md", "Set it up").Run()).To(Succeed())
		return func() { start(func() { f.advance() }) }
	}
	install := func() {
		GinkgoHelper()
		startPod := handOver()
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
		writes := func() []string { return s.WritesBy(fluxNamespace, cluster.Request.Landed) }
		before := writes()
		Expect(before).To(ContainElements("patch namespaces/"+s.Name, "patch secretsets/orders"))
		f.push()
		converge()
		Expect(writes()).To(Equal(before))
		Expect(s.condition("Released")()).To(HavePrefix("Released: "))
	}
	// installFirst is install, and sees that nothing is applied before certlatch.
	installFirst := func() {
		GinkgoHelper()
		startPod := handOver()
		Eventually(f.advance).Should(HaveKeyWithValue("certlatch", ContainSubstring("Deployment/certlatch-system/certlatch status: 'InProgress'")))
		Expect(find("v1", "Namespace", client.ObjectKey{Name: s.Name})).To(BeNil())
		startPod()
	}
	useSingle := func() { s.edit("examples/flux/kustomization.yaml", "- ordered", "- single") }

	It("applies certlatch, then the Secrets, then the database, and does not drift", func() {
		restoreIssuer := withoutIssuer()
		installFirst()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", waitFor("SecretSet")))
		Expect(f.advance()).To(HaveKeyWithValue("orders-database", "dependency 'flux-system/orders-secrets' is not ready"))
		Expect(s.database()).To(BeNil())

		restoreIssuer()
		startDatabase("orders-database")
		Expect(s.ExistingSecret("orders-ssl").Data).To(Equal(s.ExistingSecret("orders-ssl-issued").Data))
		expectNoDrift()
	})

	It("connects an application in another namespace", func() {
		s.edit("examples/flux/kustomization.yaml", "- ordered", "- ordered\n- application")
		install()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-database", waitFor("PerconaServerMongoDB")))
		s.finishBootstrap()
		s.expectApplication(func() { f.advance() }, func() {
			f.push()
			converge()
		})
	})

	It("holds the database in one Kustomization, and does not drift", func() {
		restoreIssuer := withoutIssuer()
		useSingle()
		installFirst()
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
			f.push()
			Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", reconciled))
			Eventually(s.condition("Released")).Should(HavePrefix("Released: "))
			Expect(s.keys()).To(Equal(keys))
		}

		By("pruning the Namespace, the Certificate and the SecretSet")
		s.write("examples/flux/orders/secrets/other.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: "+s.Name+"}}")
		revert := s.edit(secrets, "- namespace.yaml\n- certificate.yaml\n- secretset.yaml", "- other.yaml")
		f.push()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-secrets", reconciled))
		Expect(find("v1", "Namespace", client.ObjectKey{Name: s.Name}).GetDeletionTimestamp()).To(BeNil())
		expectRecovery(revert)

		By("forcing a SecretSet that the API server rejects")
		revert = s.edit(set, "source: Generate", "source: Generated")
		f.push()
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

	DescribeTable("takes a fix that is committed during a health wait within a minute", func(layout, waiting string) {
		s.edit("examples/flux/kustomization.yaml", "- ordered", "- "+layout)
		fix := s.edit("examples/flux/orders/secrets/certificate.yaml", "company-ca", "company-cb")
		install()
		until := func(want string) {
			GinkgoHelper()
			Eventually(func() string { f.advance(); return s.condition("Ready")() }).Should(HavePrefix(want))
		}
		until("WaitingForSecret")

		fix()
		f.push()
		committed := f.now()
		Eventually(f.advance).Should(HaveKeyWithValue(waiting, Not(Equal(behind))))
		Expect(f.now().Sub(committed)).To(BeNumerically("<", time.Minute))
		until("SecretsReady")
	},
		Entry(nil, "ordered", "orders-secrets"), Entry(nil, "single", "orders"),
	)

	It("has its circle named if the set depends on the database", func() {
		s.write("examples/flux/orders/database/namespace.yaml", s.read("examples/flux/orders/secrets/namespace.yaml"))
		s.edit("examples/flux/orders/database/kustomization.yaml", "- database.yaml", "- namespace.yaml\n- database.yaml")
		s.edit("examples/flux/orders/secrets/kustomization.yaml", "- namespace.yaml\n", "")
		s.edit("examples/flux/ordered/orders-secrets.yaml", "- name: certlatch", "- name: orders-database")
		s.edit("examples/flux/ordered/orders-database.yaml", "- name: orders-secrets", "- name: certlatch")
		Expect(s.certlatch("certlatch check -f examples/flux/ordered -f examples/flux/orders")).To(ContainSubstring("CircularOrder"))
		install()
		Eventually(f.advance).Should(HaveKeyWithValue("orders-database", waitFor("PerconaServerMongoDB")))
		s.expectCircle("remove orders-database from the dependsOn of Kustomization flux-system/orders-secrets")
	})

	It("gives no Kustomization a longer health wait", func() {
		for _, object := range append(s.build("examples/flux/ordered"), s.build("examples/flux/single")...) {
			if object.GetKind() == "Kustomization" {
				Expect(as[kustomization](object).Spec.Timeout.Duration).To(Equal(30*time.Second), object.GetName())
			}
		}
	})

	It("keeps the guide's manual release, and one in git, but not a plain kubectl annotate", func() {
		withoutIssuer()
		useSingle()
		install()
		Eventually(func() string { f.advance(); return s.databaseStatus() }).Should(ContainSubstring("[certlatch:Held]"))
		// reapply has Flux write the Namespace.
		reapply := func(label string) {
			GinkgoHelper()
			s.edit("examples/flux/orders/secrets/namespace.yaml", "  labels:\n", "  labels:\n    "+label+": applied\n")
			f.push()
			Eventually(func() map[string]string {
				f.advance()
				return find("v1", "Namespace", client.ObjectKey{Name: s.Name}).GetLabels()
			}).Should(HaveKey(label))
		}

		kubectl("annotate", "namespace", s.Name, v1alpha1.SkipAnnotation+"=PerconaServerMongoDB/orders")
		reapply("first")
		Expect(s.Annotations()).NotTo(HaveKey(v1alpha1.SkipAnnotation))

		Expect(s.documented("guides/flux.md", "Release a database by hand").Run()).To(Succeed())
		reapply("second")
		s.expectReleasedByHand()

		kubectl("annotate", "namespace", s.Name, v1alpha1.SkipAnnotation+"-")
		s.edit("examples/flux/orders/secrets/namespace.yaml", "  annotations:\n", "  annotations:\n    certlatch.io/skip: PerconaServerMongoDB/orders\n")
		reapply("third")
		s.expectReleasedByHand()
	})

	It("waits for every kind of database, with no operator and while it is held", func() {
		s.addEveryDatabase("examples/flux/orders/database")
		s.edit("examples/flux/orders/kustomization.yaml", "- secrets", "- secrets/namespace.yaml")
		s.edit("examples/flux/kustomization.yaml", "- ordered", "- single\n"+CodeBlocks("yaml", "docs/guides/flux.md")[0])
		install()
		var waits []types.GomegaMatcher
		for _, db := range everyDatabase {
			waits = append(waits, waitFor(db.operator.Kind.Kind))
		}
		Eventually(f.advance).Should(HaveKeyWithValue("orders", And(waits...)))

		s.reportEveryDatabase(func(db databaseKind) string { return db.held })
		f.push()
		Eventually(f.advance).Should(HaveKeyWithValue("orders", And(waits...)))

		s.reportEveryDatabase(func(db databaseKind) string { return db.ready })
		converge()
	})

	It("fails a database only for an error that is not the gate's", func() {
		all := as[kustomization](parse(s.read("examples/flux/health-checks.yaml"))).Spec.HealthCheckExprs
		Expect(all).To(HaveLen(len(everyDatabase)))
		for i, db := range everyDatabase {
			for status, verdict := range map[string]string{"{}": "InProgress", db.held: "InProgress", db.failing: "Failed", db.ready: "Current"} {
				live := parse("apiVersion: " + all[i].APIVersion + "\nkind: " + all[i].Kind + "\nmetadata: {name: orders, generation: 1}\nstatus: " + status)
				Expect(all[i].evaluate(live)).To(HaveField("Status", BeEquivalentTo(verdict)), "%s %s", db.example, status)
			}
		}
		for _, file := range []string{"ordered/orders-database.yaml", "single/orders.yaml"} {
			Expect(as[kustomization](parse(s.read("examples/flux/"+file))).Spec.HealthCheckExprs).To(Equal(all[:1]), file)
		}
	})
})
