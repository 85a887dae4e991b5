package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/pki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// applyReplicaSet applies the example database with no sharding and as few pods as the operator takes.
func (ns namespace) applyReplicaSet() {
	GinkgoHelper()
	size := "size: 1"
	if percona.IsReal() {
		size = "size: 3"
	}
	ns.applyDatabase("enabled: true", "enabled: false", "size: 3", size)
}

// runReplicaSet is runOrders for specs that restart or restore every pod.
func (ns namespace) runReplicaSet(spec string) {
	GinkgoHelper()
	ns.ApplySet("orders", spec)
	ns.applyReplicaSet()
	ns.EventuallySet("orders").Should(BeReleased())
	Eventually(ns.StatefulSets).Should(HaveLen(1))
	ns.FinishBootstrap(percona)
}

func (ns namespace) playPods() *v1alpha1.SecretSet { return ns.playPodsOf("orders") }

var podIsReady = MergePatch(`status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)

// playPodsOf reports every pod as ready, as a kubelet would, and returns the set.
func (ns namespace) playPodsOf(set string) *v1alpha1.SecretSet {
	GinkgoHelper()
	for _, pod := range ns.pods() {
		if pod.Status.Phase != corev1.PodRunning {
			Expect(client.IgnoreNotFound(ns.Client.Status().Patch(ctx, &pod, podIsReady))).To(Succeed())
		}
	}
	return ns.Set(set)
}

// awaitApproval plays the pods until a rotation waits for nothing else, and returns its token.
func (ns namespace) awaitApproval() (token string) {
	GinkgoHelper()
	requiresControllerManager()
	Eventually(ns.playPods).Should(HaveField("Status.Rotation", And(Not(BeNil()), HaveField("OverrideToken", Not(BeEmpty())))))
	return ns.Set("orders").Status.Rotation.OverrideToken
}

// awaitRotation plays the pods until the rotation that is under way has ended.
func (ns namespace) awaitRotation() {
	GinkgoHelper()
	requiresControllerManager()
	Eventually(ns.playPods).WithTimeout(3 * time.Minute).Should(And(HaveField("Status.Rotation", BeNil()), HaveCondition("InUse", "True", "Loaded")))
}

// rootsOf returns the subject and serial number of each CA in a Secret's ca.crt.
func rootsOf(content data) (roots []string) {
	certificates, _ := pki.ParseCertificates("ca.crt", content["ca.crt"])
	for _, certificate := range certificates {
		roots = append(roots, certificate.Subject.CommonName+" "+certificate.SerialNumber.String())
	}
	return roots
}

var _ = Describe("certlatch rotate", Label("backup"), func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })
	rotate := func(args ...string) *gexec.Session {
		return inBackground(ns.CLI(ctx, append([]string{"rotate", "-n", ns.Name}, args...)...))
	}

	It("follows a rotation to its end, and renews under the same CA", func() {
		requiresControllerManager()
		ns.runReplicaSet(generateAll)
		original := ns.material()

		rotating := rotate("orders", "--wait")
		Eventually(rotating.Err).Should(gbytes.Say(`Trust: .* pod orders-`))
		Expect(ns.certlatch("status", "-n", ns.Name)).To(exitWith(0, "Rotation, step Trust", "InUse is False"))
		Expect(ns.certlatch("rotate", "orders", "-n", ns.Name)).To(exitWith(1, "is changing its CA already"))
		Eventually(func() *gexec.Session { ns.playPods(); return rotating }).WithTimeout(3 * time.Minute).Should(gexec.Exit())
		Expect(rotating).To(exitWith(0, "asked for a rotation", "orders: done"))
		rotated := ns.material()
		Expect(ns.Set("orders")).To(And(HaveField("Status.Rotation", BeNil()), HaveCondition("InUse", "True", "Loaded"),
			HaveField("ManagedFields", ContainElement(HaveField("Manager", "certlatch-rotate")))))
		Expect(rootsOf(rotated[ssl])).To(And(HaveLen(1), Not(Equal(rootsOf(original[ssl])))))

		renewing := rotate("orders", "--certificates", "--wait")
		Eventually(renewing.Err).Should(gbytes.Say(`pod orders-`))
		Eventually(renewing.Interrupt()).Should(exitWith(1, "the request stands"))
		Expect(ns.Data(ssl)).To(And(HaveKeyWithValue("ca.crt", rotated[ssl]["ca.crt"]), Not(HaveKeyWithValue("tls.crt", rotated[ssl]["tls.crt"]))))
		Expect(ns.Data(users)).To(Equal(original[users]))
	})

	It("replaces passwords that the operator applies, and no user name or encryption key", func() {
		ns.runOrders(generateAll)
		original := ns.material()
		Eventually(rotate("orders", "--passwords", users, "--wait")).Should(exitWith(0, "new passwords in orders-users", "done"))
		for key, value := range ns.Data(users) {
			Expect(bytes.Equal(value, original[users][key])).To(Equal(strings.HasSuffix(key, "_USER")), key)
		}

		original[users] = ns.Data(users)
		Eventually(rotate("orders", "--passwords", users, "--passwords", encryptionKey)).Should(exitWith(1, "has no password in Secret "+encryptionKey))
		ns.Annotate(ns.Set("orders"), v1alpha1.RotatePasswordsAnnotation, encryptionKey+"@git")
		ns.eventuallyStatus("orders", encryptionKey).Should(report("Ready", "SecretChanged", "it keeps its values"))
		Expect(ns.material()).To(Equal(original))
	})

	It("refuses new passwords for a StatefulSet, and its advice gets one to the pods", func() {
		requiresControllerManager()
		ns.Apply(ExampleFile("statefulset/secretset"), ExampleFile("statefulset/statefulset"))
		settled := And(HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Freeze", BeNil()))
		Eventually(ns.playPodsOf).WithArguments("ledger").Should(settled)
		first := ns.pods()[0].UID
		Eventually(rotate("ledger", "--passwords", "ledger-admin")).Should(exitWith(1, "has no password in Secret ledger-admin", "from"))
		Expect(ns.Set("ledger").Annotations).To(BeEmpty())

		next := data{"password": []byte(rand.Text())}
		ns.putSecret("next", next)
		ns.Apply(ExampleFile("statefulset/secretset", "source: Generate\n    keys: [{name: password, length: 32}]", "from: {name: next}\n    keys: [{name: password}]"))
		ns.eventuallyStatus("ledger", "ledger-admin").Should(report("Ready", "SecretChanged", "spec.overrides"))
		ns.Patch(ns.Set("ledger"), "spec: {overrides: [{token: "+ns.secretStatus("ledger", "ledger-admin").OverrideToken+"}]}")
		Eventually(ns.pods).Should(ConsistOf(HaveField("UID", Not(Equal(first)))))
		Expect(ns.Data("ledger-admin")).To(Equal(next))
		Eventually(ns.playPodsOf).WithArguments("ledger").Should(settled)
		ns.expectQuiet()
		Expect(ns.StatefulSets()[0].Generation).To(BeEquivalentTo(2))
	})

	It("asks for nothing that could have no effect", func() {
		ns.putSecret("source", data{"username": []byte("app"), "password": []byte("their-own-password")})
		ns.runSet("app", "secrets: [{name: app, role: password, from: {name: source}}, {name: own, role: password, source: Generate}]")
		for message, args := range map[string][]string{
			"has no database whose operator":           {"app", "--passwords", "own"},
			"has issued no certificate":                {"app"},
			`generates no password in a Secret "app"`:  {"app", "--passwords", "app"},
			`generates no password in a Secret ""`:     {"app", "--passwords", ""},
			"reading SecretSet " + ns.Name + "/absent": {"absent"},
		} {
			Eventually(rotate(args...)).Should(exitWith(1, message))
		}
		Expect(ns.Set("app").Annotations).To(BeEmpty())
	})
})

var _ = Describe("A changed source", Label("backup"), func() {
	It("reaches a database whose operator applies it, unless it is an encryption key", func() {
		ns, key := gatedNamespace(), operators.PerconaEncryptionKey()
		const spec = generateAll + `, secrets: [{name: orders-mongodb-encryption-key, role: encryptionKey, from: {name: key}},
			{name: orders-users, role: users, from: {name: passwords, passwordChanges: %s}}]`
		ns.putSecret("key", key)
		ns.putSecret("passwords", operators.PerconaUsers())
		ns.runOrders(fmt.Sprintf(spec, "Automatic"))

		second := operators.PerconaUsers()
		ns.putSecret("passwords", second)
		ns.EventuallyData(users).Should(Equal(second))

		ns.putSecret("key", operators.PerconaEncryptionKey())
		ns.eventuallyStatus("orders", encryptionKey).Should(And(report("Ready", "SecretChanged", "old value is still delivered"), HaveField("OverrideToken", "")))
		Expect(ns.Data(encryptionKey)).To(Equal(key))

		By("waiting for an override if the entry says so")
		ns.ApplySet("orders", fmt.Sprintf(spec, "Manual"))
		ns.EventuallySet("orders").Should(BeReleased())
		third := operators.PerconaUsers()
		ns.putSecret("passwords", third)
		ns.eventuallyStatus("orders", users).Should(report("Ready", "SecretChanged", "spec.overrides"))
		Expect(ns.Data(users)).To(Equal(second))
		ns.ApplySet("orders", fmt.Sprintf(spec+", overrides: [{token: %s}]", "Manual", ns.secretStatus("orders", users).OverrideToken))
		ns.EventuallyData(users).Should(Equal(third))
	})

	It("never reaches a database that cannot follow, however often it is regenerated", func() {
		requiresControllerManager()
		ns := gatedNamespace()
		regenerate := func() { ns.putSecret("rendered", data{"password": []byte(rand.Text())}) }
		regenerate()
		ns.ApplySet("orders", `database: {kind: StatefulSet, name: ledger}, secrets: [{name: ledger-tls, role: tls, source: Generate, tls: {dnsNames: [ledger]}},
			{name: ledger-admin, role: password, keys: [{name: password}], from: {name: rendered}}]`)
		ns.Apply(ExampleFile("statefulset/statefulset", "certlatch.io/set: ledger", "certlatch.io/set: orders"))
		Eventually(ns.playPods).Should(And(BeReleased(), HaveField("Status.Freeze", BeNil())))
		delivered := ns.Secret("ledger-admin")

		for range 3 {
			regenerate()
			ns.eventuallyStatus("orders", "ledger-admin").Should(report("Ready", "SecretChanged", "old value is still delivered"))
		}
		ns.expectQuiet()
		Expect(ns.Secret("ledger-admin").ResourceVersion).To(Equal(delivered.ResourceVersion))
		Expect(ns.StatefulSets()[0].Generation).To(BeEquivalentTo(1))
	})
})
