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
	"github.com/certlatch/certlatch/test/internal/percona"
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
			claim := &corev1.PersistentVolumeClaim{}
			Expect(ns.Client.Get(ctx, ns.key("disk"), claim)).To(Succeed())
			return claim.Annotations[profile.MarkAnnotation("StatefulSet/cache")]
		}
		run := func(spec string) {
			GinkgoHelper()
			ns.addVolume("disk")
			ns.applySet("cache", spec)
			ns.apply(statefulSet)
			Eventually(ns.set("cache")).Should(beReleased())
			Eventually(ns.statefulSets).Should(ConsistOf(HaveField("Status.Replicas", int32(1))))
			Eventually(mark).ShouldNot(BeEmpty())
		}
		deleteStatefulSet := func() {
			GinkgoHelper()
			ns.delete(&appsv1.StatefulSet{ObjectMeta: ns.meta("cache")})
			Eventually(ns.set("cache")).Should(haveCondition("Released", "False", "DatabaseNotFound"))
		}
		BeforeEach(requiresControllerManager)

		It("stays when the StatefulSet is deleted without its pods, and applied again", func() {
			ns.putSecret("source", first)
			run(fromSource)
			ns.putSecret("source", second)
			Eventually(ns.secretStatus("cache", "cache")).Should(report("Ready", "SecretChanged", "old value is still delivered"))

			ns.kubectl("delete", "statefulset", "cache", "--cascade=orphan")
			Eventually(ns.set("cache")).Should(haveCondition("Released", "False", "DatabaseNotFound"))
			ns.apply(statefulSet)
			Eventually(ns.set("cache")).Should(beReleased())
			Expect(ns.secret("cache").Data).To(Equal(first))
			Expect(ns.secretStatus("cache", "cache")()).To(report("Ready", "SecretChanged"))
		})

		It("is reported lost when all but the claim is deleted and applied again", func() {
			run(generated)
			deleteStatefulSet()
			restart := stopController()
			ns.deleteSet("cache")
			ns.deleteSecrets("cache", "cache-certlatch-store")
			ns.applySet("cache", generated)
			ns.apply(statefulSet)
			restart()
			Eventually(ns.set("cache")).Should(beHeld("MaterialLost", "the volume disk"))
			Expect(ns.secret("cache").Data).To(BeEmpty())
		})

		It("is doubted when a volume of other material turns up after the release", func() {
			run(generated)
			restored := &corev1.PersistentVolumeClaim{}
			Expect(ns.Client.Get(ctx, ns.key("disk"), restored)).To(Succeed())
			restored.ObjectMeta = ns.meta("restored")
			restored.Annotations = map[string]string{profile.MarkAnnotation("StatefulSet/cache"): "0123456789abcdef"}
			ns.create(restored)
			Eventually(ns.set("cache")).Should(waitBecause("MaterialLost", "the volume restored holds data from before"))
		})

		It("does not include a key that has left the source", func() {
			ns.putSecret("source", data{"password": first["password"], "note": []byte("old")})
			run(fromSource)
			ns.putSecret("source", first)
			Eventually(ns.data("cache")).Should(Equal(first))

			ns.putSecret("source", data{"note": []byte("new")})
			Eventually(ns.secretStatus("cache", "cache")).Should(report("Ready", "InvalidSecret", "the last good value is still delivered"))
			Expect(ns.secret("cache").Data).To(Equal(first))
		})

		It("is not replaced by a set of another name", func() {
			run(generated)
			ns.deleteSet("cache")
			ns.awaitSetsSeen()
			ns.expectQuiet()
			ns.deleteSecrets("cache")
			ns.applySet("stranger", "secrets: [{name: cache, role: password, source: Generate}]")
			Eventually(ns.set("stranger")).Should(waitBecause("MaterialLost", "the store cache-certlatch-store shows"))
			Expect(ns.secret("cache").Data).To(BeEmpty())
		})
	})

	It("outlasts a mistyped database", Label("percona"), func() {
		const rest = ", unlisted: Generate, trustBundle: {name: roots}, secrets: [{name: " + encryptionKey + ", role: encryptionKey, from: {name: source}}]"
		ns.putSecret("source", keyOf("A"))
		ns.runOrders(forOrders + rest)
		ns.putSecret("source", keyOf("B"))
		Eventually(ns.secretStatus("orders", encryptionKey)).Should(report("Ready", "SecretChanged"))

		ns.applySet("orders", "database: {kind: PerconaServerMongoDB, name: ordres}"+rest)
		Eventually(ns.set("orders")).Should(And(
			beStalled("DatabaseChanged", "has served PerconaServerMongoDB/orders"),
			HaveField("Status.Conditions", ContainElements(HaveField("Type", "InUse"), HaveField("Type", "Published")))))
		ns.applySet("orders", forOrders+rest)
		Eventually(ns.set("orders")).Should(beReleased())
		Expect(ns.secret(encryptionKey).Data).To(Equal(keyOf("A")))
		Expect(ns.secretStatus("orders", encryptionKey)()).To(report("Ready", "SecretChanged", "old value is still delivered"))
	})

	It("is not overwritten from an older store", Label("percona"), func() {
		ns.runOrders(generateAll)
		older := ns.secret(ordersStore).Data
		By("replacing the key on purpose")
		restart := stopController()
		ns.deleteSecrets(ordersStore, encryptionKey)
		restart()
		Eventually(ns.secretStatus("orders", encryptionKey)).Should(report("Faulty", "MaterialLost"))
		override := func() {
			ns.applySet("orders", generateAll+fmt.Sprintf(", overrides: [{token: %s}]", ns.secretStatus("orders", encryptionKey)().OverrideToken))
			Eventually(ns.set("orders")).Should(beReleased())
		}
		override()
		live := ns.secret(encryptionKey).Data

		ns.putSecret(ordersStore, older)
		Eventually(ns.secretStatus("orders", encryptionKey)).Should(report("Faulty", "SecretChanged", "differs from the store"))
		Expect(ns.secret(encryptionKey).Data).To(Equal(live))
		override()
		ns.deleteSecrets(encryptionKey)
		Eventually(ns.data(encryptionKey)).Should(Equal(live))
	})

	It("is known from the status of a set without a database", func() {
		ns.applySet("app", "secrets: [{name: app, role: password, source: Generate}]")
		Eventually(ns.set("app")).Should(beReady())
		restart := stopController()
		ns.deleteSecrets("app", "app-certlatch-store")
		restart()
		Eventually(ns.set("app")).Should(waitBecause("MaterialLost", "has seen it in use"))
		Expect(ns.secret("app").Data).To(BeEmpty())
	})

	It("comes back with the labels and annotations that others added", func() {
		ns.applySet("app", "secrets: [{name: app, role: password, source: Generate}]")
		Eventually(ns.set("app")).Should(beReady())
		before := ns.secret("app-certlatch-store").Data
		ns.patch(&corev1.Secret{ObjectMeta: ns.meta("app")}, `{"metadata":{"labels":{"team":"shop"},"annotations":{"reflector/allowed":"true"}}}`)
		Eventually(ns.data("app-certlatch-store")).ShouldNot(Equal(before))
		ns.deleteSecrets("app")
		Eventually(ns.secret).WithArguments("app").Should(And(
			HaveField("Labels", HaveKeyWithValue("team", "shop")), HaveField("Annotations", HaveKeyWithValue("reflector/allowed", "true"))))
	})
})

var _ = Describe("A fault of one set or Secret", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("stays with a source that outgrows the store", func() {
		ns.putSecret("source", data{"blob": []byte("small")})
		ns.applySet("app", `secrets: [{name: copy, role: opaque, from: {name: source}}, {name: app, role: password, source: Generate},
			{name: tls, role: tls, source: Generate, tls: {dnsNames: [app.example], duration: 10s}}]`)
		Eventually(ns.set("app")).Should(beReady())
		ns.putSecret("source", data{"blob": bytes.Repeat([]byte("x"), 800_000)})
		Eventually(ns.secretStatus("app", "copy")).Should(report("Ready", "LimitExceeded", "the last good value is still delivered"))

		password, certificate := ns.secret("app").Data, ns.secret("tls").Data
		ns.deleteSecrets("app")
		Eventually(ns.data("app")).Should(Equal(password))
		Eventually(ns.data("tls")).ShouldNot(Equal(certificate))
		ns.deleteSet("app")
	})

	It("stays with a damaged store of a deleted predecessor", Label("percona"), func() {
		ns.runOrders(generateAll)
		ns.deleteSet("orders")
		ns.applySet("renamed", generateAll)
		Eventually(ns.set("renamed")).Should(beReleased())
		before := ns.secret(users).Data
		ns.putSecret(ordersStore, data{"store.json": []byte("{")})
		ns.deleteSecrets(users)
		Eventually(ns.data(users)).Should(Equal(before))
		Expect(ns.set("renamed")()).To(beReleased())
	})

	It("reserves no Secret of another database", Label("percona"), func() {
		ns.runOrders(generateAll)
		const listing = "database: {kind: PerconaServerMongoDB, name: carts}, secrets: [{name: internal-orders-users, role: opaque}, {name: orders-added-later, role: opaque}, {name: extra, role: opaque}]"
		ns.applyDatabase("orders", "carts")
		ns.applySet("carts", "database: {kind: PerconaServerMongoDB, name: carts}")
		Eventually(ns.set("carts")).Should(beHeld("WaitingForSecret"))
		ns.applySet("duplicate", listing)
		Eventually(ns.set("duplicate")).Should(beStalled("DuplicateDatabase"))
		Eventually(ns.annotations).Should(HaveKeyWithValue("certlatch.io/reserved", ContainSubstring("extra")))
		Expect(ns.annotations()["certlatch.io/reserved"]).NotTo(Or(ContainSubstring("internal-orders-users"), ContainSubstring("orders-added-later")))

		ns.deleteSecrets("internal-orders-users")
		ns.patch(percona.Database(ns.name, "orders"), `{"metadata":{"annotations":{"wake":"up"}}}`)
		Eventually(ns.data("internal-orders-users")).ShouldNot(BeEmpty())
	})

	It("quotes other people's text without its control characters", func() {
		secret := &corev1.Secret{ObjectMeta: ns.meta("app"), Data: data{"password": []byte("theirs")}}
		ns.create(secret, client.FieldOwner("someone"))
		ns.patch(secret, `{"metadata":{"ownerReferences":[{"apiVersion":"example.com/v1","kind":"Thing","name":"a\u001b[2J\u009bb","uid":"1","controller":true}]}}`)
		ns.applySet("app", "secrets: [{name: app, role: password, source: Generate}]")
		Eventually(ns.set("app")).Should(waitBecause("OwnershipConflict", "the controller of Thing a\ufffd[2J\ufffdb"))
	})
})
