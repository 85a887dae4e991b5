package profiles

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// elsewhere returns the example with its one datacenter, named orders too, in another namespace.
func elsewhere(far namespace) string {
	return patched(ExampleFile("k8ssandra/database"), "cassandra: {datacenters: [{size: 1, metadata: {name: orders, namespace: "+far.Name+"}}]}")
}

func TestADatacenterInAnotherNamespaceNeedsNoSet(t *testing.T) {
	t.Parallel()
	near, far, s := gated(t), gated(t), subjectOf(operators.K8ssandra)
	near.Apply(s.secret(), s.set(), elsewhere(far))
	far.Eventually(far.workloads).ShouldNot(BeEmpty())
	for _, name := range append(s.generated, s.external) {
		far.EventuallySecret(name).Should(HaveField("Data", near.Data(name)))
	}
	far.Expect(far.Data("orders-certlatch-store")).To(BeEmpty())
	far.Expect(far.Data("orders-internode")).NotTo(HaveKey("ca.key"))
}

func TestADatacentersOwnSetHoldsItAndTakesTheCopiesAsExternal(t *testing.T) {
	t.Parallel()
	near, far, s := gated(t), gated(t), subjectOf(operators.K8ssandra)
	// The set has the name that is on the copies' label, and would generate them if it could.
	far.Apply(setFor("CassandraDatacenter", "orders", "unlisted: Generate, secrets: [{name: late, role: opaque}]"))
	near.Apply(elsewhere(far), s.generatingSet())
	far.EventuallySet("orders").Should(beHeld("WaitingForSecret", "/late:", "3 of 4"))
	far.expectNothingMade(subjectOf(operators.Cassandra))
	far.Apply(SecretManifest("late", "a: b"))
	far.awaitRunning()
	far.FinishBootstrap(operators.Cassandra)
	near.FinishBootstrap(s.Operator)
	far.Expect(far.Secret("orders-internode").Labels).To(HaveKeyWithValue(v1alpha1.SetLabel, "orders"))
	far.Expect(far.Set("orders").Status.Secrets).To(HaveEach(And(HaveField("Owner", v1alpha1.OwnerExternal), HaveField("Reason", "Valid"))))

	// The rule Own guards the original and not the copy.
	original := near.Data("orders-internode")
	near.Apply(setFor("K8ssandraCluster", "orders",
		"unlisted: Generate, secrets: [{name: orders-internode, role: serverEncryptionStores, source: Generate, tls: {dnsNames: [new.example.com]}}]"))
	near.EventuallySecret("orders-internode").ShouldNot(HaveField("Data", original))
	far.EventuallySecret("orders-internode").Should(HaveField("Data", near.Data("orders-internode")))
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
	ns.Apply(SecretManifest("copied", "username: a, password: b"))
	ns.Create(ns.Parse(madeDatacenter())[0], client.FieldOwner("manager"))
	ns.Eventually(ns.workloads).ShouldNot(BeEmpty())
}

func TestALateCopyIsAwaitedAndNotGenerated(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	ns.Apply(setFor("CassandraDatacenter", "orders", "unlisted: Generate"), madeDatacenter())
	ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "/copied:"))
	ns.expectNothingMade(subjectOf(operators.Cassandra))

	// The original was adopted, and its annotation comes along.
	late := &corev1.Secret{ObjectMeta: ns.Meta("copied"), StringData: map[string]string{"username": "a", "password": "b"}}
	late.Annotations = map[string]string{v1alpha1.OwnerAnnotation: string(v1alpha1.OwnerCertlatch)}
	late.Labels = map[string]string{v1alpha1.SetLabel: "orders", "k8ssandra.io/replicated-by": "k8ssandracluster-controller", "k8ssandra.io/cluster-name": "far"}
	ns.Create(late, client.FieldOwner("manager"))
	ns.awaitRunning()
	ns.Expect(ns.Set("orders").Status.Secrets).To(ConsistOf(HaveField("Owner", v1alpha1.OwnerExternal)))
}

func TestARestoredDatacenterWaitsForItsParent(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	ns.Apply(SecretManifest("copied", "username: a, password: b"), strings.Replace(s.bareDatabase(), `"name":"orders"`, `"name":"far"`, 1))
	ns.Eventually(ns.Annotations).Should(HaveKey("certlatch.io/held"))
	ns.Apply(madeDatacenter())
	ns.Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/held", "CassandraDatacenter.cassandra.datastax.com/orders,K8ssandraCluster.k8ssandra.io/far"))
	ns.Apply(setFor("K8ssandraCluster", "far", "unlisted: Generate"))
	ns.Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/released", ContainSubstring("CassandraDatacenter.cassandra.datastax.com/orders/")))
}

func TestK8ssandraIsHeldAtTheDatacenterIfItManagesNoSecrets(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	// The hold begins once certlatch has seen the cluster. An unreachable context keeps the operator from being first.
	ns.Apply(s.bareDatabase("secretsProvider: external, cassandra: {datacenters: [{size: 1, metadata: {name: dc1}, k8sContext: unreachable}]}"))
	ns.Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/held", ContainSubstring(s.id())))
	datacenter := ns.Parse(strings.Replace(madeDatacenter(), `"far"`, `"orders"`, 1))[0]
	ns.Eventually(ns.DryRun).WithArguments(datacenter, client.FieldOwner("manager")).Should(MatchError(ContainSubstring("is held")))
}

func TestK8ssandraThatManagesNoSecretsIsHeldFromTheStartByASetThatCameFirst(t *testing.T) {
	t.Parallel()
	ns := ungated(t)
	ns.Apply(setFor("K8ssandraCluster", "orders", "unlisted: Generate"))
	ns.EventuallySet("orders").Should(beHeld("DatabaseNotFound"))
	datacenter := ns.Parse(strings.Replace(madeDatacenter(), `"far"`, `"orders"`, 1))[0]
	ns.Eventually(ns.DryRun).WithArguments(datacenter, client.FieldOwner("manager")).Should(MatchError(ContainSubstring("is held")))
}

func TestK8ssandraMakesNothingWhileAContextIsUnknown(t *testing.T) {
	t.Parallel()
	ns, s := ungated(t), subjectOf(operators.K8ssandra)
	ns.Apply(s.bareDatabase("cassandra: {datacenters: [{size: 1, metadata: {name: dc1}, k8sContext: unreachable}]}"))
	ns.expectNothingMade(s)
	ns.Apply(s.bareDatabase())
	ns.EventuallyData(s.needed).Should(HaveKey("password"))
}

// The real operator changes a datacenter only for a new generation of the cluster.
func TestTheRestartFieldReachesThePodsOfARunningK8ssandraCluster(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	ns.Apply(s.generatingSet(), s.bareDatabase())
	ns.awaitRunning()
	ns.FinishBootstrap(s.Operator)

	p := must.Get(profile.Find(v1alpha1.DatabaseReference{Kind: s.Kind.Kind}))
	db := s.Database(ns.Name, "orders")
	ns.Get(db)
	ns.Patch(db, string(must.Get(p.Read(db).RestartPatch("revision"))))
	ns.Eventually(ns.workloads).Should(ConsistOf(HaveField("Annotations", HaveKeyWithValue(p.Rollout.PodAnnotation, "revision"))))
}

func TestAClientConfigsKubeconfigIsCheckedAndFrozen(t *testing.T) {
	if operators.K8ssandra.IsReal() {
		t.Skip("the real operator exits when a ClientConfig appears")
	}
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	clientConfig := func(name, spec string) string {
		return fmt.Sprintf("{apiVersion: config.k8ssandra.io/v1beta1, kind: ClientConfig, metadata: {name: %s}, spec: {%s}}", name, spec)
	}
	kubeconfig := func(key, context string) string {
		return SecretManifest("access", fmt.Sprintf(`%s: "{clusters: [{name: c}], users: [{name: u}], contexts: [{name: %s, context: {cluster: c, user: u}}]}"`, key, context))
	}
	ns.Apply(s.bareDatabase("cassandra: {datacenters: [{size: 1, metadata: {name: dc1}, k8sContext: east}]}"), setFor("K8ssandraCluster", "orders", "unlisted: Wait"))
	ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "0 of 1"))
	ns.Apply(clientConfig("unused", "kubeConfigSecret: {name: none}"), clientConfig("first", "contextName: east, kubeConfigSecret: {name: access}"))
	ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "/access:", "ClientConfig first", "0 of 2"))

	ns.Apply(kubeconfig("config", "east"), s.generatingSet())
	ns.EventuallySet("orders").Should(beHeld("InvalidSecret", "no value for kubeconfig"))
	ns.Apply(kubeconfig("kubeconfig", "west"))
	ns.EventuallySet("orders").Should(beHeld("InvalidSecret", `no context named "east"`))
	ns.Apply(kubeconfig("kubeconfig", "east"))
	ns.EventuallySet("orders").Should(BeReleased())
	ns.Expect(ns.TryApply(kubeconfig("kubeconfig", "west"))).To(MatchError(ContainSubstring("Secret access is frozen")))
}

func TestMedusasStorageIsFoundThroughItsConfiguration(t *testing.T) {
	t.Parallel()
	ns, s := gated(t), subjectOf(operators.K8ssandra)
	withMedusa := func(configuration string) string {
		return s.bareDatabase("medusa: {medusaConfigurationRef: {name: " + configuration + "}, storageProperties: {prefix: orders}}")
	}
	ns.Apply(withMedusa("shared"), s.generatingSet())
	ns.EventuallySet("orders").Should(beHeld("WaitingForResource", "MedusaConfiguration shared"))
	ns.Apply(`{apiVersion: medusa.k8ssandra.io/v1alpha1, kind: MedusaConfiguration, metadata: {name: shared},
		spec: {storageProperties: {storageProvider: s3, bucketName: backups, storageSecretRef: {name: bucket}}}}`)
	ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "/bucket:", "of MedusaConfiguration shared"))
	ns.expectNothingMade(s)

	ns.Apply(SecretManifest("bucket", "credentials: Jq4vN8xwT2mK"))
	ns.awaitRunning()
	ns.Expect(ns.TryApply(withMedusa("another"))).To(MatchError(ContainSubstring("is frozen")))
}
