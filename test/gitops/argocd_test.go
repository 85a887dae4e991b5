package gitops

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The Argo CD example", func() {
	var s shop
	BeforeEach(func() { s = newShop() })

	It("syncs certlatch, then the Secrets, then the database", func() {
		startPod, restoreIssuer := withoutDeployment(), withoutIssuer()
		argo := startArgoCD(s.repository)

		By("waiting for certlatch")
		Eventually(argo.advance).MustPassRepeatedly(3).Should(HaveKeyWithValue("certlatch", haveHealth(progressing, "Deployment certlatch")))
		Expect(argo.advance()).NotTo(HaveKey("orders"))
		startPod()

		By("waiting for the certificate")
		Eventually(argo.advance).MustPassRepeatedly(3).Should(HaveKeyWithValue("orders", haveHealth(progressing, "WaitingForSecret: ", "orders-ssl-issued")))
		Expect(s.database()).To(BeNil())
		restoreIssuer()

		By("waiting for the database")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders", haveHealth(progressing, "The database is initializing")))
		s.finishBootstrap()
		Eventually(argo.advance).Should(And(HaveLen(3), HaveEach(haveHealth(healthy))))
		Expect(s.ExistingSecret("orders-ssl").Data).To(Equal(s.ExistingSecret("orders-ssl-issued").Data))
	})

	It("is never Degraded while it holds a database that another Application syncs", func() {
		startPod, restoreIssuer := withoutDeployment(), withoutIssuer()
		s.edit("examples/argocd/root.yaml", "path: examples/argocd/apps/waves", "path: examples/argocd/apps/split")
		argo := startArgoCD(s.repository)
		argo.paused = "orders-secrets"
		Eventually(argo.advance).Should(HaveKeyWithValue("certlatch", haveHealth(progressing, "Deployment certlatch")))
		startPod()

		By("failing to apply the database before the labelled Namespace")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-database", haveHealth("Missing", s.Name, "not found")))
		argo.paused = ""

		By("holding it")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-database", haveHealth(progressing, "certlatch: ")))
		s.expectHeld()
		restoreIssuer()

		Eventually(argo.advance).Should(HaveKeyWithValue("orders-database", haveHealth(progressing, "The database is initializing")))
		s.finishBootstrap()
		Eventually(argo.advance).Should(And(HaveLen(4), HaveEach(haveHealth(healthy))))
	})

	It("keeps the settings that argocd-cm already has", func() {
		Expect(startArgoCD(s.repository).checks).To(And(
			HaveKeyWithValue("admin.enabled", "false"), HaveKey("resource.customizations.health.certlatch.io_SecretSet")))
	})

	It("has every Application outlast a freeze and a missing CRD", func() {
		var names []string
		for _, object := range slices.Concat(s.build("examples/argocd"), s.build("examples/argocd/apps/waves"), s.build("examples/argocd/apps/split")) {
			if object.GetKind() != "Application" {
				continue
			}
			names = append(names, object.GetName())
			policy := as[application](object).Spec.SyncPolicy
			Expect(policy.SyncOptions).To(ConsistOf("SkipDryRunOnMissingResource=true"), object.GetName())

			var total time.Duration
			backoff := policy.Retry.Backoff
			for try, wait := 0, backoff.Duration.Duration; try < policy.Retry.Limit; try++ {
				total += wait
				wait = min(wait*time.Duration(backoff.Factor), backoff.MaxDuration.Duration)
			}
			Expect(total).To(BeNumerically(">", 30*time.Minute+backoff.MaxDuration.Duration), object.GetName())
		}
		Expect(names).To(ContainElements("databases", "certlatch", "orders", "orders-secrets", "orders-database"))
	})

	It("keeps the Namespace from being pruned", func() {
		Expect(s.build("examples/argocd/orders/secrets")).To(ContainElement(And(
			HaveField("GetKind()", "Namespace"),
			HaveField("GetAnnotations()", HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false")))))
	})
})
