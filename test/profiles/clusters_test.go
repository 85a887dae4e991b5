package profiles

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// site is a Kubernetes cluster of its own, with certlatch, cass-operator and the namespace shop.
type site struct {
	*WithT
	*cluster.Cluster
}

func newSite(t *testing.T) site {
	s := site{WithT: NewWithT(t)}
	s.SetDefaultEventuallyTimeout(2 * time.Minute)
	s.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	var err error
	s.Cluster, err = cluster.Start(ctx)
	s.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { s.Expect(s.Stop()).To(Succeed()) })
	s.Expect(operators.InstallCRDs(s.Cluster)).To(Succeed())
	s.Expect(s.Install(ctx, "config/default")).To(Succeed())
	s.Expect(s.RunController(ctx)).Error().NotTo(HaveOccurred())
	s.run(t, operators.Cassandra, nil)
	s.Expect(s.AwaitGate(ctx)).To(Succeed())
	s.apply(example("k8ssandra", "namespace"))
	return s
}

func (s site) run(t *testing.T, operator *operators.Operator, remotes map[string]*cluster.Cluster) {
	stop, err := operator.Start(ctx, s.Cluster, remotes)
	s.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(stop)
}

func (s site) apply(manifest string) {
	s.Expect(s.Kubectl(ctx, "---\n"+manifest, "apply", "--namespace=shop", "--filename=-")).Error().NotTo(HaveOccurred())
}

func (s site) set() *v1alpha1.SecretSet {
	set := &v1alpha1.SecretSet{}
	s.Expect(s.Client.Get(ctx, client.ObjectKey{Namespace: "shop", Name: "orders"}, set)).To(Succeed())
	return set
}

func (s site) secrets() map[string]map[string][]byte {
	var list corev1.SecretList
	s.Expect(s.Client.List(ctx, &list, client.InNamespace("shop"))).To(Succeed())
	data := map[string]map[string][]byte{}
	for _, secret := range list.Items {
		data[secret.Name] = secret.Data
	}
	return data
}

func (s site) statefulSets() []appsv1.StatefulSet {
	var list appsv1.StatefulSetList
	s.Expect(s.Client.List(ctx, &list, client.InNamespace("shop"))).To(Succeed())
	return list.Items
}

// start waits for a datacenter to be let through, and then plays the part of its pods.
func (s site) start(datacenter string) {
	s.Eventually(s.statefulSets).ShouldNot(BeEmpty(), datacenter)
	s.Expect(operators.Cassandra.Bootstrap(ctx, s.Cluster, "shop", datacenter)).To(Succeed())
}

// cutOff has the API server turn the copy of the stores away, as a broken link would.
const cutOff = `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: cut-off}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]},
  validations: [{expression: "object.metadata.name != 'orders-internode'"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: cut-off},
  spec: {policyName: cut-off, validationActions: [Deny]}}`

func TestThreeClustersGetTheSameCredentialsAndTrust(t *testing.T) {
	home, east, west := newSite(t), newSite(t), newSite(t)
	home.run(t, operators.K8ssandra, map[string]*cluster.Cluster{"east": east.Cluster, "west": west.Cluster})

	// East has no set. West has one of the same name as at home, which would generate if it could.
	west.apply(cutOff)
	west.Eventually(func() error {
		_, err := west.Kubectl(ctx, "", "create", "secret", "generic", "orders-internode", "--namespace=shop", "--dry-run=server")
		return err
	}).Should(MatchError(ContainSubstring("cut-off")))
	west.apply(`{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: orders}, spec: {database: {kind: CassandraDatacenter, name: dc3},
  unlisted: Generate, secrets: [{name: orders-superuser, role: superuser}, {name: orders-internode, role: keystore}]}}`)

	home.apply(patched(example("k8ssandra", "database"), `cassandra: {datacenters: [{metadata: {name: dc1}, size: 1},
		{metadata: {name: dc2}, size: 1, k8sContext: east}, {metadata: {name: dc3}, size: 1, k8sContext: west}]}`))
	home.apply(setManifest("K8ssandraCluster", "orders", "unlisted: Generate"))
	home.Eventually(home.set).Should(beReleased())
	home.start("dc1")
	east.start("dc2")

	west.Eventually(west.set).Should(haveCondition("Ready", "False", "WaitingForSecret", "shop/orders-internode"))
	west.Expect(west.statefulSets()).To(BeEmpty())
	west.Expect(west.Kubectl(ctx, "", "delete", "validatingadmissionpolicybinding", "cut-off")).Error().NotTo(HaveOccurred())
	west.start("dc3")
	west.Eventually(west.set).Should(beReleased())
	west.Expect(west.set().Status.Secrets).To(HaveEach(And(HaveField("Owner", v1alpha1.OwnerExternal), HaveField("Reason", "Valid"))))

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
	keys, fault := keystore.Store{}.Open(stores["keystore"], string(stores["keystore-password"]))
	home.Expect(fault).To(BeNil())
	home.Expect(keys.Certificates[0].IsCA).To(BeFalse())
	for i := 1; i <= 3; i++ {
		home.Expect(keys.Certificates[0].VerifyHostname(fmt.Sprintf("orders-dc%d-service.shop.svc", i))).To(Succeed())
	}
}
