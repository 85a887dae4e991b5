package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var _ = Describe("A Percona database", func() {
	var ns namespace
	BeforeEach(func() { ns = gatedNamespace() })

	It("is held for what its operator reads, and for nothing else", func() {
		ns.ApplySet("orders", generateAll)
		ns.applyDatabase("  sharding:", "  allowUnsafeConfigurations: true\n  mongod: {security: {encryptionKeySecret: former}}\n  sharding:",
			"  - name: rs0\n", "  - sidecars: [{name: exporter, image: registry.invalid/exporter, envFrom: [{secretRef: {name: exporter}}]}]\n")
		ns.EventuallySet("orders").Should(waitBecause("WaitingForSecret", "exporter"))
		Expect(ns.StatefulSets()).To(BeEmpty())
		ns.putSecret("exporter", data{"token": []byte("Jq4vN8xwT2mK")})
		ns.awaitRunning()
		Expect(ns.Set("orders").Status.Secrets).To(ConsistOf(HaveField("Name", "exporter"), HaveField("Name", "former"), HaveField("Name", users), HaveField("Name", keyFile)))
		Expect(ns.Secret("former").Labels).To(HaveKey(v1alpha1.SetLabel))
		for _, unused := range []string{ssl, sslInternal, encryptionKey} {
			Expect(ns.Data(unused)).To(BeNil(), unused)
		}
		for _, patch := range []string{"mongod: {security: {encryptionKeySecret: another}}", "sharding: {mongos: {sidecarVolumes: [{name: a, secret: {secretName: another}}]}}"} {
			Expect(ns.Client.Patch(ctx, ns.database("orders"), MergePatch("spec: {"+patch+"}"), client.DryRunAll)).To(beRefused("the choice of Secrets is frozen"))
		}
	})

	It("that becomes unmanaged keeps its Secrets, even through the loss of its store", func() {
		ns.runOrders(generateAll)
		before := ns.Data(users)
		Eventually(func() error {
			return ns.Client.Patch(ctx, ns.database("orders"), MergePatch("spec: {unmanaged: true, updateStrategy: RollingUpdate}"))
		}).Should(Succeed())
		ns.eventuallyStatus("orders", users).Should(HaveField("RotatablePasswords", BeEmpty()))
		ns.deleteSecrets(ordersStore)
		ns.EventuallyData(ordersStore).ShouldNot(BeEmpty())
		ns.expectQuiet()
		ns.deleteSecrets(users)
		ns.EventuallyData(users).Should(Equal(before))
	})
})
