package e2e

import (
	"maps"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/percona"
)

var _ = Describe("Ownership", func() {
	const generateApp = "secrets: [{name: app, role: password, source: Generate}]"
	theirs := data{"username": []byte("app"), "password": []byte("their-own-password")}
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("names the writer of a Secret that is in the way, and takes either way out", func() {
		ns.putSecret("app", theirs)
		ns.applySet("app", generateApp)
		Eventually(ns.set("app")).Should(waitBecause("OwnershipConflict", "field manager someone", "owner=external", "owner=certlatch"))

		ns.declareOwner("app", "external")
		Eventually(ns.set("app")).Should(beReady())
		Expect(ns.expectQuiet()).NotTo(ContainElement(HaveSuffix("secrets/app")))

		ns.declareOwner("app", "certlatch")
		Eventually(ns.secretStatus("app", "app")).Should(HaveField("Owner", v1alpha1.OwnerCertlatch))
		ns.deleteSecrets("app")
		Eventually(ns.data("app")).Should(Equal(theirs))
	})

	It("remembers a handover when the Secret is deleted", func() {
		ns.applySet("app", generateApp)
		Eventually(ns.set("app")).Should(beReady())
		ns.declareOwner("app", "external")
		Eventually(ns.secretStatus("app", "app")).Should(HaveField("Owner", v1alpha1.OwnerExternal))
		ns.deleteSecrets("app")
		Eventually(ns.set("app")).Should(waitBecause("WaitingForSecret", "handed over"))

		ns.putSecret("app", theirs)
		Eventually(ns.set("app")).Should(beReady())
		Expect(ns.secret("app").Data).To(Equal(theirs))
	})

	DescribeTable("finds a rival before generating, even of a kind installed after the controller started", func(manifest, rival string) {
		Expect(kube.InstallCRDs(cluster.Path("test", "e2e", "testdata", "claim-crds.yaml"))).To(Succeed())
		ns.apply(manifest)
		ns.applySet("app", generateApp)
		Eventually(ns.set("app")).Should(waitBecause("OwnershipConflict", rival+" targets it"))
		Expect(ns.ownWrites()).NotTo(ContainElement(ContainSubstring("secrets/")))

		must.Get(ns.Kubectl(ctx, manifest, "delete", "-n", ns.name, "-f", "-"))
		Eventually(ns.set("app")).Should(beReady())
	},
		Entry(nil, "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: app, commonName: a, issuerRef: {name: absent}}}", "Certificate web"),
		Entry(nil, "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: pull}, spec: {target: {name: app}}}", "ExternalSecret pull"),
		Entry(nil, "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: app}, spec: {}}", "SealedSecret app"),
	)

	It("follows a rival's kind to a new version", func() {
		crds := cluster.Path("test", "e2e", "testdata", "claim-crds.yaml")
		Expect(kube.InstallCRDs(crds)).To(Succeed())
		ns.applySet("before", "secrets: [{name: before, role: password, source: Generate}]")
		Eventually(ns.set("before")).Should(beReady())

		DeferCleanup(func() { ns.kubectl("delete", "crd", "externalsecrets.external-secrets.io") })
		ns.kubectl("patch", "crd", "externalsecrets.external-secrets.io", "--type=json", `--patch=[
			{"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/1"},
			{"op": "replace", "path": "/spec/versions/0/served", "value": false},
			{"op": "replace", "path": "/spec/versions/0/storage", "value": false},
			{"op": "replace", "path": "/spec/versions/1/name", "value": "v2"}]`)
		Eventually(func() error {
			return ns.tryApply("{apiVersion: external-secrets.io/v2, kind: ExternalSecret, metadata: {name: app}}")
		}).Should(Succeed())
		ns.applySet("app", generateApp)
		Eventually(ns.set("app")).Should(waitBecause("OwnershipConflict", "ExternalSecret app targets it"))
	})

	It("does not fight cert-manager for a Secret that it has overwritten", func() {
		ns = plainNamespace()
		ns.applySet("app", "secrets: [{name: orders-ssl, role: tls, source: Generate, tls: {dnsNames: [localhost]}}]")
		Eventually(ns.set("app")).Should(beReady())
		ns.apply(example("certificate", "certlatch.io/owner", "note"))
		Eventually(func() map[string]string { return ns.secret(ssl).Annotations }).Should(HaveKey("cert-manager.io/certificate-name"))
		ns.kubectl("delete", "certificate", "orders")
		Eventually(ns.set("app")).Should(waitBecause("OwnershipConflict", "cert-manager changed it"))
		Expect(ns.expectQuiet()).NotTo(ContainElement("update secrets/" + ssl))
	})

	It("lets two sets read a Secret and one write it", func() {
		ns.applySet("writer", generateApp)
		Eventually(ns.set("writer")).Should(beReady())
		written := ns.secret("app")
		ns.applySet("a-reader", "secrets: [{name: app, role: password}]")
		ns.applySet("a-rival", generateApp)
		Eventually(ns.set("a-reader")).Should(beReady())
		Eventually(ns.set("a-rival")).Should(waitBecause("OwnershipConflict", "SecretSet writer writes it"))
		ns.expectQuiet()
		Expect(ns.secret("app").ResourceVersion).To(Equal(written.ResourceVersion))

		By("passing it to the rival when the writer is deleted")
		ns.deleteSet("writer")
		Eventually(ns.set("a-rival")).Should(beReady())
		Expect(ns.secret("app").Data).To(Equal(written.Data))
	})

	It("stalls a second set for the same database until the first is gone", func() {
		ns.runOrders(generateAll)
		ns.applySet("a-second", generateAll)
		Eventually(ns.set("a-second")).Should(beStalled("DuplicateDatabase", "spec.database", "SecretSet orders"))
		Expect(ns.set("orders")()).To(beReleased())
		ns.deleteSet("orders")
		Eventually(ns.set("a-second")).Should(beReleased())
	})

	It("does not take the operator's Secret for the awaited one", func() {
		ns = plainNamespace()
		ns.create(&corev1.Secret{ObjectMeta: ns.meta(users), Data: percona.Users()}, client.FieldOwner(percona.Account))
		ns.applySet("orders", forOrders+", secrets: [{name: orders-users, role: users}]")
		Eventually(ns.set("orders")).Should(waitBecause("OwnershipConflict", "the database operator ("+percona.Account+") made it"))
		ns.putSecret(users, percona.Users())
		ns.declareOwner(users, "external")
		Eventually(ns.set("orders")).Should(beReady())
	})
})

var _ = Describe("An external Secret", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("holds the database while it is wrong, says why, and is never touched", func() {
		root := testpki.Root("company")
		intermediate := root.CA("issuing")
		names := testpki.Names("*.orders-rs0."+ns.name+".svc.cluster.local", "*.orders-cfg."+ns.name+".svc.cluster.local", "orders-mongos."+ns.name+".svc.cluster.local")
		members := testpki.Organization("Example")
		mismatched := root.Leaf("db", names, members).Data(root)
		mismatched["tls.key"] = root.Data()["tls.key"]

		ns.runOrdersUntilRefused(generateAll + ", secrets: [{name: orders-ssl, role: ssl}]")
		for fault, content := range map[string]data{
			"tls.crt is binary":             {"tls.crt": []byte("\x00\xff"), "tls.key": []byte("x")},
			"tls.key does not match":        mismatched,
			"not the root":                  intermediate.Leaf("db", names, members).Data(intermediate),
			"has no O, OU or DC":            root.Leaf("db", names).Data(root),
			"does not cover orders-rs0-0.o": root.Leaf("db", members, testpki.Names("*."+ns.name+".svc.cluster.local")).Data(root),
		} {
			ns.putSecret(ssl, content)
			Eventually(ns.set("orders")).Should(beHeld("InvalidSecret", "Secret "+ns.name+"/"+ssl, fault))
			Eventually(ns.events).Should(ContainElement(And(HavePrefix("Warning InvalidSecret"), ContainSubstring(fault))))
		}
		Expect(ns.expectQuiet()).NotTo(ContainElement(HaveSuffix("/" + ssl)))
		Expect(ns.operatorWrites()).To(BeEmpty())

		By("releasing by the clock alone, once a certificate becomes valid")
		ns.putSecret(ssl, root.Leaf("db", names, members, testpki.Valid(time.Now().Add(2*time.Second), time.Now().Add(time.Hour))).Data(root))
		ns.awaitRunning()
	})

	It("is not yet issued while it holds cert-manager's temporary certificate", func() {
		ns.apply(example("certificate", "company-ca", "absent", "  namespace: shop", `  annotations: {cert-manager.io/issue-temporary-certificate: "true"}`))
		ns.applySet("orders", forOrders+", secrets: [{name: orders-ssl, role: ssl}]")
		Eventually(ns.set("orders")).Should(waitBecause("IssuerPending", "temporary certificate"))
	})

	It("is reported as lost if it is an encryption key that changes under the data", func() {
		key := percona.EncryptionKey()
		ns.putSecret(encryptionKey, key)
		ns.runOrders(generateAll + ", secrets: [{name: orders-mongodb-encryption-key, role: encryptionKey}]")
		ns.putSecret(encryptionKey, percona.EncryptionKey())
		Eventually(ns.set("orders")).Should(waitBecause("MaterialLost", "fingerprint is sha256:"))
		ns.putSecret(encryptionKey, key)
		Eventually(ns.set("orders")).Should(beReleased())
	})

	It("is delivered through from, and the last good value outlives a bad one", func() {
		root := testpki.Root("company")
		ns.applySet("app", "secrets: [{name: app, role: tls, from: {name: issued}}]")
		Eventually(ns.set("app")).Should(waitBecause("WaitingForSecret", "its source issued"))
		good := root.Leaf("app").Data(root)
		ns.putSecret("issued", good)
		Eventually(ns.data("app")).Should(Equal(good))

		bad := maps.Clone(good)
		delete(bad, "ca.crt")
		ns.putSecret("issued", bad)
		Eventually(ns.secretStatus("app", "app")).Should(report("Ready", "InvalidSecret", "ca.crt is missing", "last good value"))
		Expect(ns.set("app")()).To(beReady())
		Expect(ns.secret("app").Data).To(Equal(good))

		renewed := root.Leaf("app").Data(root)
		ns.putSecret("issued", renewed)
		Eventually(ns.data("app")).Should(Equal(renewed))
		Expect(ns.ownWrites()).NotTo(ContainElement(HaveSuffix("/issued")))
	})
})
