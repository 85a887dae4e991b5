package e2e

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// installWriter makes a CRD that takes any fields for a kind of the table. Its controller does not run.
func installWriter(c *cluster.Cluster, name string) {
	GinkgoHelper()
	kinds := ownership.ClaimKinds()
	kind := kinds[slices.IndexFunc(kinds, func(k ownership.ClaimKind) bool { return k.Kind == name })]
	crd := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.%[2]s}, spec: {group: %[2]s, scope: %[3]s,
		names: {kind: %[4]s, plural: %[1]s}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		kind.Resource, kind.Group, map[bool]string{true: "Cluster", false: "Namespaced"}[kind.ClusterWide], kind.Kind)
	Expect(c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(ParseObjects(crd)[0]), client.FieldOwner("gitops"))).To(Succeed())
}

// applyWriter waits for the API server to serve the kind.
func (ns namespace) applyWriter(manifest string) {
	GinkgoHelper()
	Eventually(func() error {
		_, err := ns.Kubectl(ctx, manifest, "apply", "-n", ns.Name, "-f", "-")
		return err
	}).Should(Succeed())
}

const vaultWriter = "{apiVersion: secrets.hashicorp.com/v1, kind: VaultStaticSecret, metadata: {name: pull}, spec: {destination: {name: password, create: true}}}"

var _ = Describe("A writer of the table", func() {
	const password = "secrets: [{name: password, role: password, source: Generate}]"

	// Writers in other namespaces are read from the cache, so the specs wait for that to have them.
	awaitWriter := func(ns namespace, writer string) {
		GinkgoHelper()
		ns.ApplySet("reader", "secrets: [{name: password, role: password}]")
		ns.EventuallySet("reader").Should(waitBecause("WaitingForSecret", writer+" is to write it"))
	}

	It("is a rival from another namespace, until it goes", func() {
		installWriter(kube, "DopplerSecret")
		ns, other, bystander := plainNamespace(), plainNamespace(), plainNamespace()
		other.applyWriter("{apiVersion: secrets.doppler.com/v1, kind: DopplerSecret, metadata: {name: pull}, spec: {managedSecret: {name: password, namespace: " + ns.Name + "}}}")
		awaitWriter(ns, "DopplerSecret "+other.Name+"/pull")
		ns.ApplySet("app", password)
		ns.EventuallySet("app").Should(waitBecause("OwnershipConflict", "DopplerSecret "+other.Name+"/pull targets it"))
		Expect(ns.Data("password")).To(BeEmpty())
		bystander.runSet("app", password)

		other.kubectl("delete", "dopplersecret", "pull")
		ns.EventuallySet("app").Should(BeReady())
	})

	It("is a rival for as long as it selects the namespace", func() {
		installWriter(kube, "Bundle")
		ns := plainNamespace()
		ns.kubectl("label", "namespace", ns.Name, "bundle="+ns.Name)
		bundle := "{apiVersion: trust.cert-manager.io/v1, kind: Bundle, metadata: {name: password}, spec: {target: {secret: {key: ca}, namespaceSelector: {matchLabels: {bundle: " + ns.Name + "}}}}}"
		ns.applyWriter(bundle)
		DeferCleanup(func() { must.Get(ns.Kubectl(ctx, bundle, "delete", "-f", "-")) })
		awaitWriter(ns, "Bundle password")
		ns.ApplySet("app", password)
		ns.EventuallySet("app").Should(waitBecause("OwnershipConflict", "Bundle password targets it"))

		ns.kubectl("label", "namespace", ns.Name, "bundle-")
		ns.EventuallySet("app").Should(BeReady())
	})

	It("does not stop the restore of a Secret that is in use", func() {
		installWriter(kube, "VaultStaticSecret")
		ns := plainNamespace()
		ns.runSet("app", password)
		ns.applyWriter(vaultWriter)
		ns.applyWriter(strings.NewReplacer("pull", "second", "password", "unused").Replace(vaultWriter))
		ns.ApplySet("new", strings.Replace(password, "name: password", "name: unused", 1))
		ns.EventuallySet("new").Should(waitBecause("OwnershipConflict", "VaultStaticSecret second targets it"))
		ns.expectPasswordRestored()
	})
})

// No CSI driver runs. Like that, the specs write the Secret only once there is a pod.
var _ = Describe("A Secret that is written only once a pod mounts a volume", Label("gate"), func() {
	// The kubectl of Kubernetes 1.30 takes a file that begins with a brace for JSON.
	const (
		class = "---\n" + `{apiVersion: secrets-store.csi.x-k8s.io/v1, kind: SecretProviderClass, metadata: {name: tickets},
			spec: {secretObjects: [{secretName: login, type: Opaque, data: [{objectName: db, key: password}]}]}}`
		database = "---\n" + `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: tickets}, spec: {serviceName: tickets, selector: {matchLabels: {app: tickets}},
			template: {metadata: {labels: {app: tickets, certlatch.io/set: tickets}}, spec: {
			containers: [{name: db, image: "postgres:17", env: [{name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}]}],
			volumes: [{name: vault, csi: {driver: secrets-store.csi.k8s.io, volumeAttributes: {secretProviderClass: tickets}}}]}}}}`
		forDatabase = "database: {kind: StatefulSet, name: tickets}"
	)
	var ns namespace
	BeforeEach(func() {
		requiresControllerManager()
		installWriter(kube, "SecretProviderClass")
		ns = gatedNamespace()
	})
	expectStart := func() {
		GinkgoHelper()
		Eventually(ns.pods).Should(HaveLen(1))
		ns.eventuallyStatus("tickets", "login").Should(report("Waiting", "WaitingForSecret", "syncSecret.enabled"))
		Expect(ns.OwnWrites()).NotTo(ContainElement(ContainSubstring("secrets/login")))
	}

	It("lets a set in an earlier wave be ready, and is checked when it comes", func() {
		ns.applyWriter(class)
		ns.ApplySet("tickets", forDatabase+", secrets: [{name: login, role: password, keys: [{name: password}]}]")
		ns.EventuallySet("tickets").Should(HaveCondition("Ready", "True", "SecretsReady", "0 of 1 Secrets ready; not checked", "login"))
		Expect(ns.secretStatus("tickets", "login")).To(report("Waiting", "WaitingForPod", "once a pod mounts SecretProviderClass tickets"))
		ns.Apply(database)
		expectStart()
		pod := ns.pods()[0].UID

		ns.putSecret("login", data{"passwd": []byte("Xq81LmPz7vB2")})
		ns.eventuallyStatus("tickets", "login").Should(report("Faulty", "InvalidSecret", "no value for password"))
		ns.deleteSecrets("login")
		ns.ApplySet("tickets", forDatabase+", secrets: [{name: login, role: password, keys: [{name: password}]}], overrides: [{token: "+ns.Set("tickets").Status.Freeze.OverrideToken+"}]")
		ns.putSecret("login", data{"password": []byte("Xq81LmPz7vB2")})
		ns.eventuallyStatus("tickets", "login").Should(report("Ready", "Valid"))
		ns.expectQuiet()
		Expect(ns.pods()).To(ConsistOf(HaveField("UID", pod)))
	})

	It("is not generated, even if its class comes last", func() {
		ns.Apply(database)
		ns.ApplySet("tickets", forDatabase+", unlisted: Generate")
		ns.EventuallySet("tickets").Should(beHeld("WaitingForResource", "SecretProviderClass tickets"))
		ns.applyWriter(class)
		expectStart()

		ns.putSecret("login", data{"password": []byte("Xq81LmPz7vB2")})
		ns.EventuallySet("tickets").Should(And(BeReleased(), HaveCondition("Ready", "True", "SecretsReady", "1 of 1 Secrets ready")))
		ns.expectQuiet()
		Expect(ns.StatefulSets()).To(ConsistOf(HaveField("Generation", BeEquivalentTo(1))))
	})

	It("may have a certificate, whose arrival restarts nothing", func() {
		ns.applyWriter(strings.Replace(class, "secretName: login", "secretName: tls", 1))
		ns.putSecret("login", data{"password": []byte("Xq81LmPz7vB2")})
		ns.runSet("issuer", "secrets: [{name: issued, role: tls, source: Generate, tls: {dnsNames: [tickets]}}]")
		ns.Apply(strings.Replace(database, "volumes: [", "volumes: [{name: tls, secret: {secretName: tls}}, ", 1))
		ns.ApplySet("tickets", forDatabase+", secrets: [{name: tls, role: tls}]")
		Eventually(ns.pods).Should(HaveLen(1))
		ns.eventuallyStatus("tickets", "tls").Should(report("Waiting", "WaitingForSecret"))
		ns.putSecret("tls", ns.Data("issued"))
		Eventually(ns.playPodsOf).WithArguments("tickets").Should(And(BeReady(), HaveCondition("InUse", "True", "Loaded")))
		Expect(ns.StatefulSets()).To(ConsistOf(HaveField("Generation", BeEquivalentTo(1))))
	})

	It("may be the source of from", func() {
		ns.applyWriter(strings.Replace(class, "secretName: login", "secretName: synced", 1))
		ns.Apply(database)
		ns.ApplySet("tickets", forDatabase+", secrets: [{name: login, role: password, keys: [{name: password}], from: {name: synced}}]")
		expectStart()
		ns.putSecret("synced", data{"password": []byte("Xq81LmPz7vB2")})
		ns.eventuallyStatus("tickets", "login").Should(report("Ready", "Valid"))
		Expect(ns.Data("login")).To(Equal(ns.Data("synced")))
	})

	It("holds a database whose own pods do not mount it", func() {
		ns.applyWriter(class)
		ns.Apply(strings.Replace(database, "secretProviderClass", "other", 1))
		ns.ApplySet("tickets", forDatabase)
		ns.EventuallySet("tickets").Should(beHeld("WaitingForSecret", "writes it only once a pod mounts that"))
		Expect(ns.pods()).To(BeEmpty())
	})
})
