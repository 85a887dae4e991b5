package e2e

import (
	"bytes"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/profile"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func keyOf(letter string) data {
	return data{"encryption-key": []byte(letter + "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=")}
}

var _ = Describe("What data depends on", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	Context("in a StatefulSet with a plain claim", func() {
		const (
			forCache    = "database: {kind: StatefulSet, name: cache}, freeze: {timeout: 0s}"
			generated   = forCache + ", unlisted: Generate"
			fromSource  = forCache + ", secrets: [{name: cache, role: opaque, from: {name: source}}]"
			statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: cache}, spec: {
				selector: {matchLabels: {app: cache}},
				template: {metadata: {labels: {app: cache, certlatch.io/set: cache}}, spec: {
					volumes: [{name: data, persistentVolumeClaim: {claimName: disk}}],
					containers: [{name: cache, image: redis, env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: cache, key: password}}}]}]}}}}`
		)
		first, second := data{"password": []byte("first")}, data{"password": []byte("second")}
		mark := func() string {
			claim := operators.Volume(ns.Meta("disk"))
			ns.Get(claim)
			return claim.Annotations[profile.MarkAnnotation("StatefulSet/cache")]
		}
		run := func(spec string) {
			GinkgoHelper()
			ns.addVolume("disk")
			ns.ApplySet("cache", spec)
			ns.Apply(statefulSet)
			ns.EventuallySet("cache").Should(BeReleased())
			Eventually(ns.StatefulSets).Should(ConsistOf(HaveField("Status.Replicas", int32(1))))
			Eventually(mark).ShouldNot(BeEmpty())
		}
		deleteStatefulSet := func() {
			GinkgoHelper()
			ns.Delete(&appsv1.StatefulSet{ObjectMeta: ns.Meta("cache")})
			ns.EventuallySet("cache").Should(HaveCondition("Released", "False", "DatabaseNotFound"))
		}
		BeforeEach(requiresControllerManager)

		It("stays when the StatefulSet is deleted without its pods, and applied again", func() {
			ns.putSecret("source", first)
			run(fromSource)
			ns.putSecret("source", second)
			ns.eventuallyStatus("cache", "cache").Should(report("Ready", "SecretChanged", "old value is still delivered"))

			ns.kubectl("delete", "statefulset", "cache", "--cascade=orphan")
			ns.EventuallySet("cache").Should(HaveCondition("Released", "False", "DatabaseNotFound"))
			ns.Apply(statefulSet)
			ns.EventuallySet("cache").Should(BeReleased())
			Expect(ns.Data("cache")).To(Equal(first))
			Expect(ns.secretStatus("cache", "cache")).To(report("Ready", "SecretChanged"))
		})

		It("is reported lost when all but the claim is deleted and applied again", func() {
			run(generated)
			deleteStatefulSet()
			restart := stopController()
			ns.deleteSet("cache")
			ns.deleteSecrets("cache", "cache-certlatch-store")
			ns.ApplySet("cache", generated)
			ns.Apply(statefulSet)
			restart()
			ns.EventuallySet("cache").Should(beHeld("MaterialLost", "the volume disk"))
			Expect(ns.Data("cache")).To(BeEmpty())
		})

		It("is reported lost when a volume of other material turns up after the release", func() {
			run(generated)
			restored := operators.Volume(ns.Meta("restored"))
			restored.Annotations = map[string]string{profile.MarkAnnotation("StatefulSet/cache"): "0123456789abcdef"}
			ns.Create(restored)
			ns.EventuallySet("cache").Should(waitBecause("MaterialLost", "the volume restored holds data from before"))
		})

		It("does not include a key that has left the source", func() {
			ns.putSecret("source", data{"password": first["password"], "note": []byte("old")})
			run(fromSource)
			ns.putSecret("source", first)
			ns.EventuallyData("cache").Should(Equal(first))

			ns.putSecret("source", data{"note": []byte("new")})
			ns.eventuallyStatus("cache", "cache").Should(report("Ready", "InvalidSecret", "the last good value is still delivered"))
			Expect(ns.Data("cache")).To(Equal(first))
		})

		It("is not replaced by a set of another name", func() {
			run(generated)
			ns.deleteSet("cache")
			ns.awaitSetsSeen()
			ns.expectQuiet()
			ns.deleteSecrets("cache")
			ns.ApplySet("stranger", "secrets: [{name: cache, role: password, source: Generate}]")
			ns.EventuallySet("stranger").Should(waitBecause("MaterialLost", "the store cache-certlatch-store shows"))
			Expect(ns.Data("cache")).To(BeEmpty())
		})
	})

	It("outlasts a mistyped database", Label("percona"), func() {
		const rest = ", unlisted: Generate, trustBundle: {name: roots}, secrets: [{name: " + encryptionKey + ", role: encryptionKey, from: {name: source}}]"
		ns.putSecret("source", keyOf("A"))
		ns.runOrders(forOrders + rest)
		ns.putSecret("source", keyOf("B"))
		ns.eventuallyStatus("orders", encryptionKey).Should(report("Ready", "SecretChanged"))

		ns.ApplySet("orders", "database: {kind: PerconaServerMongoDB, name: ordres}"+rest)
		ns.EventuallySet("orders").Should(And(
			beStalled("DatabaseChanged", "has served PerconaServerMongoDB/orders"),
			HaveField("Status.Conditions", ContainElements(HaveField("Type", "InUse"), HaveField("Type", "Published")))))
		ns.ApplySet("orders", forOrders+rest)
		ns.EventuallySet("orders").Should(BeReleased())
		Expect(ns.Data(encryptionKey)).To(Equal(keyOf("A")))
		Expect(ns.secretStatus("orders", encryptionKey)).To(report("Ready", "SecretChanged", "old value is still delivered"))
	})

	It("is not overwritten from an older store", Label("percona"), func() {
		ns.runOrders(generateAll)
		older := ns.Data(ordersStore)
		By("replacing the key on purpose")
		restart := stopController()
		ns.deleteSecrets(ordersStore, encryptionKey)
		restart()
		ns.eventuallyStatus("orders", encryptionKey).Should(report("Faulty", "MaterialLost"))
		override := func() {
			ns.ApplySet("orders", generateAll+fmt.Sprintf(", overrides: [{token: %s}]", ns.secretStatus("orders", encryptionKey).OverrideToken))
			ns.EventuallySet("orders").Should(BeReleased())
		}
		override()
		live := ns.Data(encryptionKey)

		ns.putSecret(ordersStore, older)
		ns.eventuallyStatus("orders", encryptionKey).Should(report("Faulty", "SecretChanged", "differs from the store"))
		Expect(ns.Data(encryptionKey)).To(Equal(live))
		override()
		ns.deleteSecrets(encryptionKey)
		ns.EventuallyData(encryptionKey).Should(Equal(live))
	})

	It("is known from the status of a set without a database", func() {
		ns.runSet("app", appPassword)
		restart := stopController()
		ns.deleteSecrets("app", "app-certlatch-store")
		restart()
		ns.EventuallySet("app").Should(waitBecause("MaterialLost", "has seen it in use"))
		Expect(ns.Data("app")).To(BeEmpty())
	})

	It("comes back with the labels and annotations that others added", func() {
		ns.runSet("app", appPassword)
		before := ns.Data("app-certlatch-store")
		ns.Patch(&corev1.Secret{ObjectMeta: ns.Meta("app")}, `{"metadata":{"labels":{"team":"shop"},"annotations":{"reflector/allowed":"true"}}}`)
		ns.EventuallyData("app-certlatch-store").ShouldNot(Equal(before))
		ns.deleteSecrets("app")
		ns.EventuallySecret("app").Should(And(
			HaveField("Labels", HaveKeyWithValue("team", "shop")), HaveField("Annotations", HaveKeyWithValue("reflector/allowed", "true"))))
	})
})

var _ = Describe("A fault of one set or Secret", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("stays with a source that outgrows the store", func() {
		ns.putSecret("source", data{"blob": []byte("small")})
		ns.runSet("app", `secrets: [{name: copy, role: opaque, from: {name: source}}, {name: app, role: password, source: Generate},
			{name: tls, role: tls, source: Generate, tls: {dnsNames: [app.example], duration: 10s}}]`)
		ns.putSecret("source", data{"blob": bytes.Repeat([]byte("x"), 800_000)})
		ns.eventuallyStatus("app", "copy").Should(report("Ready", "LimitExceeded", "the last good value is still delivered"))

		password, certificate := ns.Data("app"), ns.Data("tls")
		ns.deleteSecrets("app")
		ns.EventuallyData("app").Should(Equal(password))
		ns.EventuallyData("tls").ShouldNot(Equal(certificate))
		ns.deleteSet("app")
	})

	It("stays with a damaged store of a deleted predecessor", Label("percona"), func() {
		ns.runOrders(generateAll)
		ns.deleteSet("orders")
		ns.ApplySet("renamed", generateAll)
		ns.EventuallySet("renamed").Should(BeReleased())
		before := ns.Data(users)
		ns.putSecret(ordersStore, data{"store.json": []byte("{")})
		ns.deleteSecrets(users)
		ns.EventuallyData(users).Should(Equal(before))
		Expect(ns.Set("renamed")).To(BeReleased())
	})

	It("reserves no Secret of another database", Label("percona"), func() {
		ns.runOrders(generateAll)
		const listing = "database: {kind: PerconaServerMongoDB, name: carts}, secrets: [{name: internal-orders-users, role: opaque}, {name: orders-added-later, role: opaque}, {name: extra, role: opaque}]"
		ns.applyDatabase("orders", "carts")
		ns.ApplySet("carts", "database: {kind: PerconaServerMongoDB, name: carts}")
		ns.EventuallySet("carts").Should(beHeld("WaitingForSecret"))
		ns.ApplySet("duplicate", listing)
		ns.EventuallySet("duplicate").Should(beStalled("DuplicateDatabase"))
		Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/reserved", ContainSubstring("extra")))
		Expect(ns.Annotations()["certlatch.io/reserved"]).NotTo(Or(ContainSubstring("internal-orders-users"), ContainSubstring("orders-added-later")))

		ns.deleteSecrets("internal-orders-users")
		ns.Patch(percona.Database(ns.Name, "orders"), `{"metadata":{"annotations":{"wake":"up"}}}`)
		ns.EventuallyData("internal-orders-users").ShouldNot(BeEmpty())
	})

	It("quotes other people's text without its control characters", func() {
		secret := &corev1.Secret{ObjectMeta: ns.Meta("app"), Data: data{"password": []byte("theirs")}}
		ns.Create(secret, client.FieldOwner("someone"))
		ns.Patch(secret, `{"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Thing","name":"a\u001b[2J\u009bb","uid":"1","controller":true}]}}`)
		ns.ApplySet("app", appPassword)
		ns.EventuallySet("app").Should(waitBecause("OwnershipConflict", "the controller of Thing a\ufffd[2J\ufffdb"))
	})
})
