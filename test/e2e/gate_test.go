package e2e

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func beRefused(texts ...string) types.GomegaMatcher {
	return And(MatchError(apierrors.IsForbidden, "Forbidden"), MatchError(ContainAll(append(texts, "certlatch: ")...)))
}

// asOperator returns a dry run of the operator creating an object.
func (ns namespace) asOperator(object client.Object) func() error {
	return func() error { return ns.DryRun(object, client.FieldOwner(percona.Account)) }
}

func (ns namespace) probeStatefulSet(db client.Object) *appsv1.StatefulSet {
	sts := operators.StatefulSet(ns.Meta(db.GetName()+"-rs9"), map[string]string{"app": "probe"})
	sts.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(db, db.GetObjectKind().GroupVersionKind())}
	return sts
}

func (ns namespace) skip(list string) {
	GinkgoHelper()
	ns.Annotate(ns.Object(), "certlatch.io/skip", list)
}

var _ = Describe("The gate", Label("gate", "percona"), func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	Context("with the controller stopped", func() {
		It("holds the held, serves the released, and ignores everyone else", func() {
			ns.runOrders(generateAll)
			stopController()

			By("holding a new database, even one whose name begins like a released one's")
			ns.applyDatabase("orders", "orders-eu")
			Eventually(ns.refusal("orders-eu")).Should(ContainSubstring("is held"))
			Expect(ns.Data("orders-eu-users")).To(BeEmpty())
			Expect(ns.asOperator(ns.probeStatefulSet(ns.database("orders-eu")))()).To(beRefused("PerconaServerMongoDB/orders-eu is held"))

			By("letting the released one get a StatefulSet again")
			lost := ns.StatefulSets()[0]
			ns.Delete(&lost)
			Eventually(ns.StatefulSets).Should(And(HaveLen(2), Not(ContainElement(HaveField("UID", lost.UID)))))

			By("admitting unrelated Secrets, and the operator's as they come back from git")
			ns.putSecret("unrelated", data{"a": []byte("1")})
			ns.putSecret("unrelated", data{"a": []byte("2")})
			exported := ns.ProbeSecret("orders-eu-users")
			exported.Labels = map[string]string{"app.kubernetes.io/managed-by": percona.Account, "app.kubernetes.io/instance": "orders-eu"}
			ns.Create(exported)
			ns.deleteSecrets("unrelated", keyFile)
		})

		It("releases by hand, and only what is listed", func() {
			stopController()
			ns.skip("StatefulSet/other,\n PerconaServerMongoDB/orders")
			ns.applyDatabase()
			Eventually(ns.StatefulSets).Should(HaveLen(2))

			other := percona.Database(ns.Name, "other")
			other.SetUID("1234")
			Expect(ns.asOperator(ns.probeStatefulSet(other))()).To(beRefused("is held"))
		})

		It("does not pass a release on to a new database of the same name", func() {
			ns.runOrders(generateAll)
			stopController()
			ns.Delete(ns.database("orders"))
			ns.applyDatabase()
			Expect(ns.asOperator(ns.probeStatefulSet(ns.database("orders")))()).To(beRefused("is held"))
		})
	})

	It("wakes the operator after a manual release, and holds the neighbours", func() {
		ns.applyDatabase("orders", "carts")
		ns.applyDatabase()
		Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/held", And(ContainSubstring("/carts"), ContainSubstring("/orders"))))
		By("making the operator back off, so that its own retry cannot come before the nudge")
		Eventually(func() int {
			ns.Patch(ns.database("orders"), fmt.Sprintf(`{"metadata":{"annotations":{"poke":"%d"}}}`, time.Now().UnixNano()))
			return strings.Count(ns.refusal("orders")(), "\n")
		}).Should(BeNumerically(">", 20))
		ns.skip("PerconaServerMongoDB/orders")
		Eventually(ns.StatefulSets).Should(HaveLen(2))
		Expect(ns.database("orders").GetAnnotations()).To(HaveKey("certlatch.io/nudge"))
		Expect(ns.asOperator(ns.ProbeSecret("carts-users"))()).To(beRefused("is held"))
		Expect(ns.asOperator(ns.ProbeSecret("a-name-of-no-database"))()).To(beRefused("is held"))
	})

	It("keeps the operator from completing a partial users Secret", func() {
		partial := data{"MONGODB_USER_ADMIN_USER": []byte("userAdmin")}
		ns.putSecret(users, partial)
		ns.runOrdersUntilRefused(generateAll + ", secrets: [{name: orders-users, role: users}]")
		ns.EventuallySet("orders").Should(beHeld("InvalidSecret", "MONGODB_BACKUP_PASSWORD", "keys found: MONGODB_USER_ADMIN_USER"))
		Expect(ns.Data(users)).To(Equal(partial))
	})

	It("lets a released operator make new Secrets, but not covered ones or a held neighbour's", func() {
		ns.runOrders(generateAll)
		ns.applyDatabase("orders", "orders-eu")
		Eventually(ns.asOperator(ns.ProbeSecret("orders-eu-conn-str"))).Should(beRefused("is held"))

		Expect(ns.asOperator(ns.ProbeSecret("orders-conn-str"))()).To(Succeed())
		Expect(ns.asOperator(ns.ProbeSecret("pbm-config"))()).To(Succeed())
		Expect(ns.asOperator(ns.ProbeSecret("internal-orders-eu-users"))()).To(beRefused("is held"))
		for _, covered := range []string{ssl, sslInternal, users, keyFile, encryptionKey} {
			Expect(ns.asOperator(ns.ProbeSecret(covered))()).To(beRefused("Secret " + covered + " is reserved"))
		}

		certificate := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "cert-manager.io/v1", "kind": "Certificate",
			"metadata": map[string]any{"namespace": ns.Name, "generateName": "checker-"},
			"spec":     map[string]any{"secretName": "checker", "issuerRef": map[string]any{"name": "any"}},
		}}
		Expect(ns.asOperator(certificate)()).To(Succeed())
		Expect(unstructured.SetNestedField(certificate.Object, ssl, "spec", "secretName")).To(Succeed())
		Expect(ns.asOperator(certificate)()).To(beRefused("is reserved"))
	})

	It("knows the operator by its ServiceAccount alone", func() {
		Expect(ns.asAccount("psmdb-operator").Create(ctx, ns.ProbeSecret("any"))).To(beRefused("is held"))
		Expect(ns.asAccount("operator").Create(ctx, ns.ProbeSecret("any"))).To(Succeed())
	})

	It("serves a namespace with 500 released databases", func() {
		stopController()
		var released, uncovered []string
		for i := range 500 {
			released = append(released, fmt.Sprintf("PerconaServerMongoDB.psmdb.percona.com/database-%d/%036d", i, i))
			for _, secret := range []string{"ssl", "ssl-internal", "users", "mongodb-keyfile", "mongodb-encryption-key"} {
				uncovered = append(uncovered, fmt.Sprintf("PerconaServerMongoDB.psmdb.percona.com/database-%d/database-%[1]d-%s", i, secret))
			}
		}
		ns.Patch(ns.Object(), fmt.Sprintf(`{"metadata":{"annotations":{"certlatch.io/released":%q,"certlatch.io/uncovered":%q}}}`,
			strings.Join(released, ","), strings.Join(uncovered, ",")))
		Eventually(ns.asOperator(ns.ProbeSecret("database-499-conn-str"))).Should(Succeed())
		Expect(ns.asOperator(ns.ProbeSecret("database-500-conn-str"))()).To(beRefused("is held"))
	})

	It("goes by what an earlier release wrote until that is rewritten", func() {
		ns.runOrders(generateAll)
		restart, want := stopController(), ns.Annotations()
		ns.Patch(ns.Object(), `{"metadata":{"annotations":null}}`)
		Eventually(ns.asOperator(ns.ProbeSecret("orders-conn-str"))).Should(beRefused("is held"))
		ns.Patch(ns.Object(), fmt.Sprintf(`metadata: {annotations: {certlatch.io/released: PerconaServerMongoDB/orders/%s, certlatch.io/reserved: "%s,%s"}}`,
			ns.database("orders").GetUID(), ssl, users))
		Eventually(ns.asOperator(ns.ProbeSecret("orders-conn-str"))).Should(Succeed())
		Expect(ns.asOperator(ns.probeStatefulSet(ns.database("orders")))()).To(Succeed())
		Expect(ns.asOperator(ns.ProbeSecret(users))()).To(beRefused("is reserved"))
		restart()
		Eventually(ns.Annotations).Should(Equal(want))
	})

	It("tells kinds of one name apart in a manual release", func() {
		stopController()
		workload := percona.Database(ns.Name, "orders")
		workload.SetUID("1234")
		ns.skip("PerconaServerMongoDB.example.com/orders")
		Consistently(ns.asOperator(ns.probeStatefulSet(workload))).Should(beRefused("is held"))
		ns.skip("PerconaServerMongoDB.psmdb.percona.com/orders")
		Eventually(ns.asOperator(ns.probeStatefulSet(workload))).Should(Succeed())
	})

	It("holds a database, and says why, when the Namespace has no room to release it", func() {
		ns.Patch(ns.Object(), fmt.Sprintf(`{"metadata":{"annotations":{"filler":%q}}}`, strings.Repeat("x", 256*1024-50)))
		ns.ApplySet("orders", generateAll+", freeze: {timeout: 0s}")
		ns.applyDatabase()
		ns.EventuallySet("orders").Should(HaveCondition("Released", "False", "Releasing", "see the events"))
		Eventually(ns.Events).Should(ContainElement(And(HavePrefix("Warning RequestFailed"), HaveSuffix("move some databases to another namespace"))))
		ns.Patch(ns.Object(), `{"metadata":{"annotations":{"filler":null}}}`)
		ns.awaitRunning()
	})

	It("writes erased annotations back, with or without the set", func() {
		ns.startOrders(generateAll)
		want := ns.Annotations()
		Expect(want).To(HaveKey("certlatch.io/frozen"))
		Expect(want).To(HaveKeyWithValue("certlatch.io/released", HaveSuffix(string(ns.database("orders").GetUID()))))
		ns.Patch(ns.Object(), `{"metadata":{"annotations":null}}`)
		Eventually(ns.Annotations).Should(Equal(want))

		ns.deleteSet("orders")
		ns.Patch(ns.Object(), `{"metadata":{"annotations":null}}`)
		Eventually(ns.Annotations).Should(Equal(want))
	})

	It("takes only its own annotations away when the last database and its set go", func() {
		ns.Patch(ns.Object(), `{"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"{}"}}}`)
		before := ns.Annotations()
		ns.runOrders(generateAll)
		ns.Delete(ns.database("orders"))
		ns.deleteSet("orders")
		Eventually(ns.Annotations).Should(Equal(before))
		Expect(ns.kubectl("get", "namespace", ns.Name, "--show-labels")).NotTo(Or(ContainSubstring("covered"), ContainSubstring("frozen")))
	})

	It("releases a database that already runs, as it is", func() {
		ns = plainNamespace()
		ns.applyDatabase()
		Eventually(ns.StatefulSets).Should(HaveLen(2))
		before := ns.Secret(users)
		ns.Patch(ns.Object(), `{"metadata":{"labels":{"certlatch.io/gate":"enforce"}}}`)
		Eventually(ns.Annotations).Should(HaveKey("certlatch.io/released"))

		By("leaving its operator free while it has no set")
		lost := ns.StatefulSets()[0]
		ns.Delete(&lost)
		ns.deleteSecrets(keyFile)
		Eventually(ns.StatefulSets).Should(And(HaveLen(2), Not(ContainElement(HaveField("UID", lost.UID)))))
		ns.EventuallyData(keyFile).ShouldNot(BeEmpty())

		By("accepting the operator's Secrets once it has one")
		ns.ApplySet("orders", forOrders)
		ns.EventuallySet("orders").Should(BeReleased())
		Expect(ns.Secret(users).ResourceVersion).To(Equal(before.ResourceVersion))

		By("not mistaking someone else's edit of the operator's Secret for the operator's")
		changed := operators.PerconaUsers()
		Expect(ns.Client.Update(ctx, &corev1.Secret{ObjectMeta: ns.Secret(users).ObjectMeta, Data: changed}, client.DryRunAll)).To(Succeed())
	})

	It("never takes a release back", func() {
		ns.putSecret(users, operators.PerconaUsers())
		ns.runOrders(generateAll + ", secrets: [{name: orders-users, role: users}]")
		ns.deleteSecrets(users)
		ns.EventuallySet("orders").Should(And(waitBecause("WaitingForSecret"), HaveCondition("Released", "True", "Released")))
		Expect(ns.asOperator(ns.probeStatefulSet(ns.database("orders")))()).To(Succeed())
	})

	It("lets a namespace be deleted", func() {
		requiresControllerManager()
		ns.runOrders(generateAll)
		ns.Delete(ns.Object())
		Eventually(func() error { return ns.Client.Get(ctx, client.ObjectKey{Name: ns.Name}, ns.Object()) }).Should(MatchError(apierrors.IsNotFound, "NotFound"))
	})
})

func (ns namespace) runOrdersUntilRefused(spec string) {
	GinkgoHelper()
	ns.ApplySet("orders", spec)
	ns.applyDatabase()
	Eventually(ns.refusal("orders")).Should(ContainSubstring("certlatch"))
}
