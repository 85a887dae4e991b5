package profiles

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// site is a Kubernetes cluster of its own, with certlatch, cass-operator and the namespace shop.
type site struct{ Namespace }

func newSite(t *testing.T) site {
	c := StartCluster(t, operators.InstallCRDs(operators.K8ssandra, operators.Cassandra), operators.Cassandra.Start(nil),
		cluster.Install("config/default"), cluster.Controller(), cluster.AwaitGate)
	s := site{NamespaceNamed(t, c, "shop")}
	s.Apply(ExampleFile("k8ssandra/namespace"))
	return s
}

func (s site) secrets() map[string]map[string][]byte {
	var list corev1.SecretList
	s.List(&list)
	data := map[string]map[string][]byte{}
	for _, secret := range list.Items {
		data[secret.Name] = secret.Data
	}
	return data
}

// start waits for a datacenter to be let through, and then plays the part of its pods.
func (s site) start(datacenter string) {
	s.Eventually(s.StatefulSets).ShouldNot(BeEmpty(), datacenter)
	s.Expect(operators.Cassandra.Bootstrap(ctx, s.Cluster, "shop", datacenter)).To(Succeed())
}

func TestThreeClustersGetTheSameCredentialsAndTrust(t *testing.T) {
	if operators.K8ssandra.IsReal() {
		// Its webhook has a fixed port, so only one can run at a time.
		operators.K8ssandra.Stop()
		t.Cleanup(func() { must.Do(kube.Do(ctx, operators.K8ssandra.Start(nil))) })
	}
	home, east, west := newSite(t), newSite(t), newSite(t)
	home.OK(home.Do(ctx, operators.K8ssandra.Start(map[string]*cluster.Cluster{"east": east.Cluster, "west": west.Cluster})))

	// East has no set. West has one of the same name as at home, which would generate if it could.
	// Its API server turns the copy of the keystores away, as a broken link would.
	reconnect := west.RefuseSecret("orders-internode")
	west.Apply(`{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: orders}, spec: {database: {kind: CassandraDatacenter, name: dc3},
  unlisted: Generate, secrets: [{name: orders-superuser, role: superuser}, {name: orders-internode, role: keystore}]}}`)

	home.Apply(patched(ExampleFile("k8ssandra/database"), `cassandra: {datacenters: [{metadata: {name: dc1}, size: 1},
		{metadata: {name: dc2}, size: 1, k8sContext: east}, {metadata: {name: dc3}, size: 1, k8sContext: west}]}`))
	home.Apply(setFor("K8ssandraCluster", "orders", "unlisted: Generate"))
	home.EventuallySet("orders").Should(BeReleased())

	// The operator reads the keystores' passwords in every cluster before it creates a datacenter in any.
	east.EventuallySecret("orders-internode").Should(HaveField("Data", Not(BeEmpty())))
	west.EventuallySet("orders").Should(HaveCondition("Ready", "False", "WaitingForSecret", "shop/orders-internode"))
	home.Consistently(home.StatefulSets).Should(BeEmpty())
	west.Expect(west.StatefulSets()).To(BeEmpty())
	reconnect()
	west.EventuallySet("orders").Should(BeReady())

	home.start("dc1")
	east.start("dc2")
	west.Eventually(west.StatefulSets).ShouldNot(BeEmpty())
	home.Expect(home.Set("orders").Status.Freeze).NotTo(BeNil(), "the bootstrap ends only with the last datacenter")
	west.start("dc3")
	home.FinishBootstrap(operators.K8ssandra)
	west.EventuallySet("orders").Should(BeReleased())
	west.Expect(west.Set("orders").Status.Secrets).To(HaveEach(And(HaveField("Owner", v1alpha1.OwnerExternal), HaveField("Reason", "Valid"))))

	originals := home.secrets()
	store := originals["orders-certlatch-store"]
	delete(originals, "orders-certlatch-store")
	home.Expect(originals).To(HaveLen(4))
	east.Expect(east.secrets()).To(Equal(originals))
	copies := west.secrets()
	west.Expect(copies["orders-certlatch-store"]).NotTo(Equal(store))
	west.Expect(string(copies["orders-certlatch-store"]["store.json"])).NotTo(ContainSubstring(`"authority"`))
	delete(copies, "orders-certlatch-store")
	west.Expect(copies).To(Equal(originals))

	stores := originals["orders-internode"]
	keys, fault := new(keystore.Opener).Open(keystore.File{}, stores["keystore"], string(stores["keystore-password"]))
	home.Expect(fault).To(BeNil())
	home.Expect(keys.Certificates[0].IsCA).To(BeFalse())
	for i := 1; i <= 3; i++ {
		home.Expect(keys.Certificates[0].VerifyHostname(fmt.Sprintf("orders-dc%d-service.shop.svc", i))).To(Succeed())
	}
}
