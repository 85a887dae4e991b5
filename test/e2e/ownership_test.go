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
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("Ownership", func() {
	theirs := data{"username": []byte("app"), "password": []byte("their-own-password")}
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("names the writer of a Secret that is in the way, and takes either way out", func() {
		ns.putSecret("app", theirs)
		ns.ApplySet("app", appPassword)
		ns.EventuallySet("app").Should(waitBecause("OwnershipConflict", "field manager someone", "owner=external", "owner=certlatch"))

		ns.declareOwner("app", "external")
		ns.EventuallySet("app").Should(BeReady())
		Expect(ns.expectQuiet()).NotTo(ContainElement(HaveSuffix("secrets/app")))

		ns.declareOwner("app", "certlatch")
		ns.eventuallyStatus("app", "app").Should(HaveField("Owner", v1alpha1.OwnerCertlatch))
		ns.deleteSecrets("app")
		ns.EventuallyData("app").Should(Equal(theirs))
	})

	It("remembers a handover when the Secret is deleted", func() {
		ns.runSet("app", appPassword)
		ns.declareOwner("app", "external")
		ns.eventuallyStatus("app", "app").Should(HaveField("Owner", v1alpha1.OwnerExternal))
		ns.deleteSecrets("app")
		ns.EventuallySet("app").Should(waitBecause("WaitingForSecret", "handed over"))

		ns.putSecret("app", theirs)
		ns.EventuallySet("app").Should(BeReady())
		Expect(ns.Data("app")).To(Equal(theirs))
	})

	DescribeTable("finds a rival before generating, even of a kind installed after the controller started", func(manifest, rival string) {
		Expect(kube.Do(ctx, cluster.CRDs(cluster.Path("test", "e2e", "testdata", "claim-crds.yaml")))).To(Succeed())
		ns.Apply(manifest)
		ns.ApplySet("app", appPassword)
		ns.EventuallySet("app").Should(waitBecause("OwnershipConflict", rival+" targets it"))
		Expect(ns.OwnWrites()).NotTo(ContainElement(ContainSubstring("secrets/")))

		must.Get(ns.Kubectl(ctx, manifest, "delete", "-n", ns.Name, "-f", "-"))
		ns.EventuallySet("app").Should(BeReady())
	},
		Entry(nil, "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: app, commonName: a, issuerRef: {name: absent}}}", "Certificate web"),
		Entry(nil, "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: pull}, spec: {target: {name: app}}}", "ExternalSecret pull"),
		Entry(nil, "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: app}, spec: {}}", "SealedSecret app"),
	)

	It("follows a rival's kind to a new version", func() {
		crds := cluster.Path("test", "e2e", "testdata", "claim-crds.yaml")
		Expect(kube.Do(ctx, cluster.CRDs(crds))).To(Succeed())
		ns.runSet("before", "secrets: [{name: before, role: password, source: Generate}]")

		DeferCleanup(func() { ns.kubectl("delete", "crd", "externalsecrets.external-secrets.io") })
		ns.kubectl("patch", "crd", "externalsecrets.external-secrets.io", "--type=json", `--patch=[
			{"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/1"},
			{"op": "replace", "path": "/spec/versions/0/served", "value": false},
			{"op": "replace", "path": "/spec/versions/0/storage", "value": false},
			{"op": "replace", "path": "/spec/versions/1/name", "value": "v2"}]`)
		Eventually(func() error {
			return ns.TryApply("{apiVersion: external-secrets.io/v2, kind: ExternalSecret, metadata: {name: app}}")
		}).Should(Succeed())
		ns.ApplySet("app", appPassword)
		ns.EventuallySet("app").Should(waitBecause("OwnershipConflict", "ExternalSecret app targets it"))
	})

	It("does not fight cert-manager for a Secret that it has overwritten", func() {
		ns = plainNamespace()
		ns.runSet("app", "secrets: [{name: orders-ssl, role: tls, source: Generate, tls: {dnsNames: [localhost]}}]")
		ns.Apply(ExampleFile("percona/certificate", "certlatch.io/owner", "note"))
		Eventually(func() map[string]string { return ns.Secret(ssl).Annotations }).Should(HaveKey("cert-manager.io/certificate-name"))
		ns.kubectl("delete", "certificate", "orders")
		ns.EventuallySet("app").Should(waitBecause("OwnershipConflict", "cert-manager changed it"))
		Expect(ns.expectQuiet()).NotTo(ContainElement("update secrets/" + ssl))
	})

	It("lets two sets read a Secret and one write it", func() {
		ns.runSet("writer", appPassword)
		written := ns.Secret("app")
		ns.ApplySet("a-reader", "secrets: [{name: app, role: password}]")
		ns.ApplySet("a-rival", appPassword)
		ns.EventuallySet("a-reader").Should(BeReady())
		ns.EventuallySet("a-rival").Should(waitBecause("OwnershipConflict", "SecretSet writer writes it"))
		ns.expectQuiet()
		Expect(ns.Secret("app").ResourceVersion).To(Equal(written.ResourceVersion))

		By("passing it to the rival when the writer is deleted")
		ns.deleteSet("writer")
		ns.EventuallySet("a-rival").Should(BeReady())
		Expect(ns.Data("app")).To(Equal(written.Data))
	})

	It("stalls a second set for the same database until the first is gone", func() {
		ns.runOrders(generateAll)
		ns.ApplySet("a-second", generateAll)
		ns.EventuallySet("a-second").Should(beStalled("DuplicateDatabase", "spec.database", "SecretSet orders"))
		Expect(ns.Set("orders")).To(BeReleased())
		ns.deleteSet("orders")
		ns.EventuallySet("a-second").Should(BeReleased())
	})

	It("does not take the operator's Secret for the awaited one", func() {
		ns = plainNamespace()
		ns.Create(&corev1.Secret{ObjectMeta: ns.Meta(users), Data: operators.PerconaUsers()}, client.FieldOwner(percona.Account))
		ns.ApplySet("orders", forOrders+", secrets: [{name: orders-users, role: users}]")
		ns.EventuallySet("orders").Should(waitBecause("OwnershipConflict", "the database operator ("+percona.Account+") made it"))
		ns.putSecret(users, operators.PerconaUsers())
		ns.declareOwner(users, "external")
		ns.EventuallySet("orders").Should(BeReady())
	})
})

var _ = Describe("An external Secret", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("holds the database while it is wrong, says why, and is never touched", func() {
		root := testpki.Root("company")
		intermediate := root.CA("issuing")
		names := testpki.Names("*.orders-rs0."+ns.Name+".svc.cluster.local", "*.orders-cfg."+ns.Name+".svc.cluster.local", "orders-mongos."+ns.Name+".svc.cluster.local")
		members := testpki.Organization("Example")
		mismatched := root.Leaf("db", names, members).Data(root)
		mismatched["tls.key"] = root.Data()["tls.key"]

		ns.runOrdersUntilRefused(generateAll + ", secrets: [{name: orders-ssl, role: ssl}]")
		for fault, content := range map[string]data{
			"tls.crt is binary":             {"tls.crt": []byte("\x00\xff"), "tls.key": []byte("x")},
			"tls.key does not match":        mismatched,
			"not the root":                  intermediate.Leaf("db", names, members).Data(intermediate),
			"has no O, OU or DC":            root.Leaf("db", names).Data(root),
			"does not cover orders-rs0-0.o": root.Leaf("db", members, testpki.Names("*."+ns.Name+".svc.cluster.local")).Data(root),
		} {
			ns.putSecret(ssl, content)
			ns.EventuallySet("orders").Should(beHeld("InvalidSecret", "Secret "+ns.Name+"/"+ssl, fault))
			Eventually(ns.Events).Should(ContainElement(And(HavePrefix("Warning InvalidSecret"), ContainSubstring(fault))))
		}
		Expect(ns.expectQuiet()).NotTo(ContainElement(HaveSuffix("/" + ssl)))
		Expect(ns.operatorWrites()).To(BeEmpty())

		By("releasing by the clock alone, once a certificate becomes valid")
		ns.putSecret(ssl, root.Leaf("db", names, members, testpki.Valid(time.Now().Add(2*time.Second), time.Now().Add(time.Hour))).Data(root))
		ns.awaitRunning()
	})

	It("is not yet issued while it holds cert-manager's temporary certificate", func() {
		ns.Apply(ExampleFile("percona/certificate", "company-ca", "absent", "  namespace: shop", `  annotations: {cert-manager.io/issue-temporary-certificate: "true"}`))
		ns.ApplySet("orders", forOrders+", secrets: [{name: orders-ssl, role: ssl}]")
		ns.EventuallySet("orders").Should(waitBecause("IssuerPending", "temporary certificate"))
	})

	It("is reported as lost if it is an encryption key that changes under the data", func() {
		key := operators.PerconaEncryptionKey()
		ns.putSecret(encryptionKey, key)
		ns.runOrders(generateAll + ", secrets: [{name: orders-mongodb-encryption-key, role: encryptionKey}]")
		ns.putSecret(encryptionKey, operators.PerconaEncryptionKey())
		ns.EventuallySet("orders").Should(waitBecause("MaterialLost", "fingerprint is sha256:"))
		ns.putSecret(encryptionKey, key)
		ns.EventuallySet("orders").Should(BeReleased())
	})

	It("is delivered through from, and the last good value outlives a bad one", func() {
		root := testpki.Root("company")
		ns.ApplySet("app", "secrets: [{name: app, role: tls, from: {name: issued}}]")
		ns.EventuallySet("app").Should(waitBecause("WaitingForSecret", "its source issued"))
		good := root.Leaf("app").Data(root)
		ns.putSecret("issued", good)
		ns.EventuallyData("app").Should(Equal(good))

		bad := maps.Clone(good)
		delete(bad, "ca.crt")
		ns.putSecret("issued", bad)
		ns.eventuallyStatus("app", "app").Should(report("Ready", "InvalidSecret", "ca.crt is missing", "last good value"))
		Expect(ns.Set("app")).To(BeReady())
		Expect(ns.Data("app")).To(Equal(good))

		renewed := root.Leaf("app").Data(root)
		ns.putSecret("issued", renewed)
		ns.EventuallyData("app").Should(Equal(renewed))
		Expect(ns.OwnWrites()).NotTo(ContainElement(HaveSuffix("/issued")))
	})
})
