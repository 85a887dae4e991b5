package gitops

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("The Argo CD example", Label("argocd"), func() {
	var (
		s    shop
		argo argoCD
	)
	BeforeEach(func() { s = newShop() })

	// handOver runs the guide's commands, and returns the function that starts certlatch's pod.
	handOver := func() (startPod func()) {
		GinkgoHelper()
		start := withoutDeployment()
		argo = startArgoCD(s.repository)
		Expect(s.documented("guides/argocd.md", "Set it up").Run()).To(Succeed())
		return func() { start(func() { argo.advance() }) }
	}
	// withoutRoot leaves it to the spec to create the Applications.
	withoutRoot := func() {
		GinkgoHelper()
		argo = startArgoCD(s.repository)
		kubectl("patch", "configmap", "argocd-cm", "-n", argoNamespace, "--patch-file", s.path("examples/argocd/argocd-cm.yaml"))
	}
	create := func(app string) { kubectl("apply", "-f", s.path("examples/argocd/apps/"+app+".yaml")) }
	// startDatabase sees that its Application waits for it, and that then all of them are healthy.
	startDatabase := func(app string, apps int) {
		GinkgoHelper()
		Eventually(argo.advance).Should(HaveKeyWithValue(app, haveHealth(progressing, "The database is initializing")))
		s.finishBootstrap()
		Eventually(argo.advance).Should(And(HaveLen(apps), HaveEach(haveHealth(healthy))))
	}

	It("syncs certlatch, then the Secrets, then the database", func() {
		s.edit("examples/argocd/orders/secrets/secretset.yaml", "role: users, source: Generate", "role: users, from: {name: orders-users-issued}")
		restoreIssuer, startPod := withoutIssuer(), handOver()

		By("waiting for certlatch")
		Eventually(argo.advance).MustPassRepeatedly(3).Should(HaveKeyWithValue("certlatch", haveHealth(progressing, "Deployment certlatch is Progressing")))
		Expect(argo.advance()).NotTo(HaveKey("orders"))
		startPod()

		By("waiting for the certificate")
		Eventually(argo.advance).MustPassRepeatedly(3).Should(HaveKeyWithValue("orders", haveHealth(progressing, "Certificate orders is Progressing")))
		Expect(s.database()).To(BeNil())
		restoreIssuer()

		By("waiting for the SecretSet")
		Eventually(argo.advance).MustPassRepeatedly(3).Should(HaveKeyWithValue("orders", haveHealth(progressing, "WaitingForSecret: ", "orders-users-issued")))
		Expect(s.database()).To(BeNil())
		s.PutSecret("orders-users-issued", operators.PerconaUsers())

		startDatabase("orders", 3)
		Expect(s.ExistingSecret("orders-ssl").Data).To(Equal(s.ExistingSecret("orders-ssl-issued").Data))
	})

	It("connects an application in another namespace", func() {
		s.edit("examples/argocd/apps/waves/kustomization.yaml", "- orders.yaml", "- orders.yaml\n- ../checkout")
		startPod := handOver()
		startPod()
		Eventually(argo.advance).Should(HaveKeyWithValue("orders", haveHealth(progressing, "The database is initializing")))
		s.finishBootstrap()
		s.expectApplication(func() { argo.advance() }, func() {
			argo.push()
			Eventually(argo.advance).Should(And(HaveLen(4), HaveEach(haveHealth(healthy))))
		})
	})

	DescribeTable("converges after one refusal", func(layout, resource, name, app string, apps int) {
		s.edit("examples/argocd/root.yaml", "path: examples/argocd/apps/waves", "path: examples/argocd/apps/"+layout)
		lift, startPod := refuse(argoNamespace, resource, name), handOver()
		startPod()
		Eventually(func() []cluster.Request {
			argo.advance()
			return slices.Concat(must.Get(kube.Writes(argoNamespace, argoNamespace)), must.Get(kube.Writes(argoNamespace, s.Name)))
		}).Should(ContainElement(And(HaveField("Object.Resource", resource), HaveField("Response.Message", ContainSubstring("refused by the test")))))
		lift()
		startDatabase(app, apps)
	},
		Entry("of orders-secrets", "split", "applications", "orders-secrets", "orders-database", 4),
		Entry("of the Certificate", "waves", "certificates", "orders", "orders", 3),
	)

	It("is never Degraded while it holds a database that another Application syncs", func() {
		restoreIssuer := withoutIssuer()
		withoutRoot()

		By("failing to apply the database before the labelled Namespace")
		create("split/orders-database")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-database", haveHealth(missing, s.Name, "not found")))

		By("holding it")
		create("split/orders-secrets")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-database", haveHealth(progressing, "certlatch: ")))
		s.expectHeld()

		restoreIssuer()
		startDatabase("orders-database", 2)
	})

	It("keeps the guide's manual release", func() {
		s.edit("examples/argocd/orders/secrets/secretset.yaml", "orders-ssl-issued", "never-issued")
		withoutRoot()
		create("split/orders-secrets")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-secrets", haveHealth(progressing, "WaitingForSecret")))
		create("split/orders-database")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-database", haveHealth(progressing, "[certlatch:Held]")))

		Expect(s.documented("guides/argocd.md", "Release a database by hand").Run()).To(Succeed())
		s.edit("examples/argocd/orders/secrets/namespace.yaml", "  labels:\n", "  labels:\n    team: orders\n")
		argo.push()
		Eventually(func() map[string]string {
			argo.advance()
			return find("v1", "Namespace", client.ObjectKey{Name: s.Name}).GetLabels()
		}).Should(HaveKey("team"))
		s.expectReleasedByHand()
	})

	It("has a later wave wait for every kind of database, with no operator and while it is held", func() {
		s.addEveryDatabase("examples/argocd/orders/database")
		s.write("examples/argocd/orders/later.yaml",
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: later, namespace: "+s.Name+", annotations: {argocd.argoproj.io/sync-wave: '1'}}}")
		s.write("examples/argocd/orders/kustomization.yaml", "resources: [secrets/namespace.yaml, database, later.yaml]")
		withoutRoot()
		create("waves/orders")
		expectWait := func(message func(databaseKind) string) {
			GinkgoHelper()
			var waits []string
			for _, db := range everyDatabase {
				waits = append(waits, db.operator.Kind.Kind+" orders is Progressing: "+message(db))
			}
			Eventually(argo.advance).MustPassRepeatedly(3).Should(HaveKeyWithValue("orders", haveHealth(progressing, waits...)))
			Expect(argo.statuses()["orders"].OperationState).To(And(HaveField("Phase", "Running"), HaveField("RetryCount", 0)))
			Expect(find("v1", "ConfigMap", s.Key("later"))).To(BeNil())
		}
		expectWait(func(databaseKind) string { return "Waiting for the " })

		s.reportEveryDatabase(func(db databaseKind) string { return db.held })
		expectWait(func(db databaseKind) string { return db.heldMessage })

		s.reportEveryDatabase(func(db databaseKind) string { return db.ready })
		Eventually(argo.advance).Should(HaveKeyWithValue("orders", haveHealth(healthy)))
		Expect(find("v1", "ConfigMap", s.Key("later"))).NotTo(BeNil())
	})

	It("has its circle named if the database is in an earlier wave than its set", func() {
		s.edit("examples/argocd/orders/database/database.yaml", `sync-wave: "2"`, `sync-wave: "0"`)
		Expect(s.certlatch("certlatch check -f examples/argocd")).To(ContainSubstring("CircularOrder"))
		Expect(s.certlatch("kubectl kustomize examples/argocd/orders | certlatch check -f -")).To(ContainSubstring("CircularOrder"))
		withoutRoot()
		create("waves/orders")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders", haveHealth(progressing, "[certlatch:Held]")))
		s.expectCircle("move SecretSet shop/orders to wave 0")
	})

	It("reports a frozen Secret that a forced replace gives other data", func() {
		const file = "examples/argocd/orders/secrets/keyfile.yaml"
		keyFile := func() string {
			return fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {mongodb-key: %s}, metadata: {name: orders-mongodb-keyfile, namespace: %s,
  annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}}}`, rand.Text()+rand.Text(), s.Name)
		}
		s.write(file, keyFile())
		s.edit("examples/argocd/orders/secrets/kustomization.yaml", "- secretset.yaml", "- secretset.yaml\n- keyfile.yaml")
		s.edit("examples/argocd/orders/secrets/secretset.yaml", "role: keyFile, source: Generate", "role: keyFile")
		withoutRoot()
		create("split/orders-secrets")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-secrets", haveHealth(healthy)))
		create("split/orders-database")
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-database", haveHealth(progressing, "The database is initializing")))

		s.write(file, keyFile())
		argo.push()
		Eventually(argo.advance).Should(HaveKeyWithValue("orders-secrets",
			haveHealth(progressing, "SecretChanged", "it was deleted and created again", "certlatch.io/unfreeze")))
	})

	It("does not restart a StatefulSet again when it replaces it after a renewal", func() {
		const file = "examples/argocd/orders/statefulset.yaml"
		s.write(file, strings.Replace(s.read("examples/statefulset/statefulset.yaml"),
			"metadata:\n", "metadata:\n  annotations: {argocd.argoproj.io/sync-options: Replace=true, commit: first}\n", 1))
		s.write("examples/argocd/orders/secretset.yaml", s.read("examples/statefulset/secretset.yaml"))
		s.write("examples/argocd/orders/kustomization.yaml", "resources: [secrets/namespace.yaml, secretset.yaml, statefulset.yaml]")
		withoutRoot()
		create("waves/orders")
		settledPod := func(g Gomega) types.UID {
			argo.advance()
			pod := &corev1.Pod{ObjectMeta: s.Meta("ledger-0")}
			g.Expect(kube.Client.Status().Patch(ctx, pod, MergePatch("status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"))).To(Succeed())
			g.Expect(s.Set("ledger")).To(And(HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Freeze", BeNil())))
			return pod.UID
		}
		var first, renewed types.UID
		Eventually(func(g Gomega) { first = settledPod(g) }).Should(Succeed())
		s.Annotate(s.Set("ledger"), v1alpha1.RenewAnnotation, "now")
		Eventually(func(g Gomega) types.UID { renewed = settledPod(g); return renewed }).ShouldNot(Equal(first))

		s.edit(file, "commit: first", "commit: second")
		argo.push()
		Eventually(func() map[string]string { argo.advance(); return s.StatefulSets()[0].Annotations }).Should(HaveKeyWithValue("commit", "second"))
		Consistently(settledPod, 3*time.Second, time.Second).Should(Equal(renewed))
	})

	It("keeps the settings that argocd-cm already has", func() {
		handOver()
		Expect(installedChecks()).To(And(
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
