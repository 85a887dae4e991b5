package profiles

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// elsewhere returns the example with its one datacenter, named orders too, in another namespace.
func elsewhere(far namespace) string {
	// The name is split so that it is not taken for the near namespace's.
	return strings.Replace(patched(example("k8ssandra", "database"), "cassandra: {datacenters: [{size: 1, metadata: {name: orders, namespace: FAR}}]}"),
		"FAR", `\u0073`+far.name[1:], 1)
}

func TestADatacenterInAnotherNamespaceNeedsNoSet(t *testing.T) {
	t.Parallel()
	near, far, s := gated(t), gated(t), subjectOf(operators.K8ssandra)
	near.apply(s.secret(), s.set(), elsewhere(far))
	far.Eventually(far.workloads).ShouldNot(BeEmpty())
	for _, name := range append(s.generated, s.external) {
		far.Eventually(far.secret(name)).Should(HaveField("Data", near.secret(name)().Data))
	}
	far.Expect(far.secret("orders-certlatch-store")().Data).To(BeEmpty())
	far.Expect(far.secret("orders-internode")().Data).NotTo(HaveKey("ca.key"))
}

func TestADatacentersOwnSetHoldsItAndTakesTheCopiesAsExternal(t *testing.T) {
	t.Parallel()
	near, far, s := gated(t), gated(t), subjectOf(operators.K8ssandra)
	// The set has the name that is on the copies' label, and would generate them if it could.
	far.apply(setManifest("CassandraDatacenter", "orders", "unlisted: Generate, secrets: [{name: late, role: opaque}]"))
	near.apply(elsewhere(far), s.generatingSet())
	far.Eventually(far.set("orders")).Should(beHeld("WaitingForSecret", "/late:", "2 of 3"))
	far.expectNothingMade(subjectOf(operators.Cassandra))
	far.apply(secretManifest("late", "a: b"))
	far.awaitRunning()
	far.finishBootstrap(subjectOf(operators.Cassandra))
	near.finishBootstrap(s)
	far.Expect(far.secret("orders-internode")().Labels).To(HaveKeyWithValue(v1alpha1.SetLabel, "orders"))
	far.Expect(far.set("orders")().Status.Secrets).To(HaveEach(And(HaveField("Owner", v1alpha1.OwnerExternal), HaveField("Reason", "Valid"))))

	// The rule Own guards the original and not the copy.
	original := near.secret("orders-internode")().Data
	near.apply(setManifest("K8ssandraCluster", "orders",
		"unlisted: Generate, secrets: [{name: orders-internode, role: serverEncryptionStores, source: Generate, tls: {dnsNames: [new.example.com]}}]"))
	near.Eventually(near.secret("orders-internode")).ShouldNot(HaveField("Data", original))
	far.Eventually(far.secret("orders-internode")).Should(HaveField("Data", near.secret("orders-internode")().Data))
	far.Expect(far.expectQuiet()).NotTo(ContainElement(MatchRegexp("secrets/orders-(internode|superuser)")))
}

// madeDatacenter returns a datacenter as K8ssandra would make it for a parent named far.
func madeDatacenter() string {
	return strings.Replace(subjectOf(operators.Cassandra).bareDatabase("superuserSecretName: copied"), `"metadata":{`,
		`"metadata":{"labels":{"k8ssandra.io/cluster-name":"far","k8ssandra.io/cluster-namespace":"shop"},`, 1)
}

// In a remote cluster the parent's namespace may well have the name of the datacenter's.
func TestADatacenterWhoseParentIsInAnotherCluster(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	ns.apply(secretManifest("copied", "username: a, password: b"))
	ns.create(ns.parse(madeDatacenter()), client.FieldOwner("manager"))
	ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
}

func TestALateCopyIsAwaitedAndNotGenerated(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	ns.apply(setManifest("CassandraDatacenter", "orders", "unlisted: Generate"), madeDatacenter())
	ns.Eventually(ns.set("orders")).Should(beHeld("WaitingForSecret", "/copied:"))
	ns.expectNothingMade(subjectOf(operators.Cassandra))

	// The original was adopted, and its annotation comes along.
	late := &corev1.Secret{ObjectMeta: ns.meta("copied"), StringData: map[string]string{"username": "a", "password": "b"}}
	late.Annotations = map[string]string{v1alpha1.OwnerAnnotation: string(v1alpha1.OwnerCertlatch)}
	late.Labels = map[string]string{v1alpha1.SetLabel: "orders", "k8ssandra.io/replicated-by": "k8ssandracluster-controller", "k8ssandra.io/cluster-name": "far"}
	ns.create(late, client.FieldOwner("manager"))
	ns.awaitRunning()
	ns.Expect(ns.set("orders")().Status.Secrets).To(ConsistOf(HaveField("Owner", v1alpha1.OwnerExternal)))
}

func TestARestoredDatacenterWaitsForItsParent(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	ns.apply(secretManifest("copied", "username: a, password: b"), strings.Replace(s.bareDatabase(), `"name":"orders"`, `"name":"far"`, 1))
	ns.Eventually(ns.annotations).Should(HaveKey("certlatch.io/held"))
	ns.apply(madeDatacenter())
	ns.Eventually(ns.annotations).Should(HaveKeyWithValue("certlatch.io/held", "CassandraDatacenter/orders,K8ssandraCluster/far"))
	ns.apply(setManifest("K8ssandraCluster", "far", "unlisted: Generate"))
	ns.Eventually(ns.annotations).Should(HaveKeyWithValue("certlatch.io/released", ContainSubstring("CassandraDatacenter/orders/")))
}

func TestK8ssandraIsHeldAtTheDatacenterIfItManagesNoSecrets(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	// The hold begins once certlatch has seen the cluster. An unreachable context keeps the operator from being first.
	ns.apply(s.bareDatabase("secretsProvider: external, cassandra: {datacenters: [{size: 1, metadata: {name: dc1}, k8sContext: unreachable}]}"))
	ns.Eventually(ns.annotations).Should(HaveKeyWithValue("certlatch.io/held", ContainSubstring(s.String())))
	ns.Eventually(func() error {
		return dryRun(ns.parse(strings.Replace(madeDatacenter(), `"far"`, `"orders"`, 1)), "manager")
	}).
		Should(MatchError(ContainSubstring("is held")))
}

func TestAClientConfigsKubeconfigIsChecked(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	clientConfig := func(name, spec string) string {
		return fmt.Sprintf("{apiVersion: config.k8ssandra.io/v1beta1, kind: ClientConfig, metadata: {name: %s}, spec: {%s}}", name, spec)
	}
	kubeconfig := func(key, context string) string {
		return secretManifest("access", fmt.Sprintf(`%s: "{clusters: [{name: c}], users: [{name: u}], contexts: [{name: %s, context: {cluster: c, user: u}}]}"`, key, context))
	}
	ns.apply(s.bareDatabase("cassandra: {datacenters: [{size: 1, metadata: {name: dc1}, k8sContext: east}]}"), setManifest("K8ssandraCluster", "orders", "unlisted: Wait"))
	ns.Eventually(ns.set("orders")).Should(beHeld("WaitingForSecret", "0 of 1"))
	ns.apply(clientConfig("unused", "kubeConfigSecret: {name: none}"), clientConfig("first", "contextName: east, kubeConfigSecret: {name: access}"))
	ns.Eventually(ns.set("orders")).Should(beHeld("WaitingForSecret", "/access:", "ClientConfig first", "0 of 2"))

	ns.apply(kubeconfig("config", "east"), s.generatingSet())
	ns.Eventually(ns.set("orders")).Should(beHeld("InvalidSecret", "no value for kubeconfig"))
	ns.apply(kubeconfig("kubeconfig", "west"))
	ns.Eventually(ns.set("orders")).Should(beHeld("InvalidSecret", `no context named "east"`))
	ns.apply(kubeconfig("kubeconfig", "east"))
	ns.Eventually(ns.set("orders")).Should(beReleased())
}
