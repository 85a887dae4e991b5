package rotation

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// example is a database of three pods from the folder examples.
type example struct {
	*operators.Operator
	folder string
	// external is the Secret that it waits for.
	external string
	// loaded are the Secrets with its certificates.
	loaded []string
}

var (
	scylla = example{operators.Scylla, "scylla", `{name: orders-agent-config}, stringData: {scylla-manager-agent.yaml: "auth_token: first"}`, []string{"orders-tls"}}

	cassandra = example{operators.Cassandra, "cassandra", superuser, []string{"orders-management-server", "orders-management-client"}}
	k8ssandra = example{operators.K8ssandra, "k8ssandra", superuser, []string{"orders-internode"}}

	cloudNativePG = example{
		operators.CloudNativePG, "cloudnativepg", "{name: orders-owner}, stringData: {username: orders, password: first}",
		[]string{"orders-server-tls", "orders-server-ca", "orders-replication-tls", "orders-client-ca"},
	}
)

const superuser = "{name: orders-superuser}, stringData: {username: admin, password: first}"

func (ns *namespace) startExample(e example) *members {
	if e.IsReal() || (e.Operator == operators.K8ssandra && operators.Cassandra.IsReal()) {
		ns.T.Skip("the real operator would wait for a real database")
	}
	m := ns.runMembers(e.loaded...)
	ns.Apply("{apiVersion: v1, kind: Secret, metadata: "+e.external+"}",
		ExampleFile(e.folder+"/secretset")+"  "+withBundle, ExampleFile(e.folder+"/database"))
	ns.Eventually(ns.set).Should(HaveCondition("Released", "True", "Released"))
	ns.Eventually(func() *v1alpha1.SecretSet {
		ns.OK(e.Bootstrap(ctx, ns.Cluster, ns.Name, "orders"))
		return ns.set()
	}).Should(HaveField("Status.Freeze", BeNil()))
	ns.awaitSettled(3)
	return m
}

func TestEachOperatorRollsOnceForARenewalAndThriceForARotation(t *testing.T) {
	t.Parallel()
	for _, e := range []example{scylla, cassandra, k8ssandra} {
		t.Run(e.folder, func(t *testing.T) {
			ns := gated(t)
			m := ns.startExample(e)
			old := rootsIn(ns.bundle())

			ns.request(v1alpha1.RenewAnnotation, "1")
			ns.expectRolls(1)
			ns.expectAllToHave(m, e.loaded...)

			ns.request(v1alpha1.RotateAnnotation, "1")
			ns.expectRolls(1 + 3)
			ns.expectAllToHave(m, e.loaded...)
			ns.expectOneNewRoot(old, e.loaded...)
		})
	}
}

func TestCloudNativePGAndItsPoolerReloadAndAreNeverRestarted(t *testing.T) {
	ns := gated(t)
	ns.startExample(cloudNativePG)
	// The operator's own CA for clients comes first, and stays.
	old, signer := rootsIn(ns.bundle()), ns.roots("orders-client-ca")[0]
	reloads := And(HaveCondition("InUse", "Unknown", "NotObservable", "reloads its certificates in place"), HaveField("Status.Rotation", BeNil()))

	pooler := ns.Apply("{apiVersion: postgresql.cnpg.io/v1, kind: Pooler, metadata: {name: pool}, spec: {cluster: {name: orders}, pgbouncer: {}}}")
	poolerIsCurrent := func() bool {
		told, _, _ := unstructured.NestedString(get(pooler).Object, "status", "secrets", "clientTLS", "version")
		return told == ns.Secret("orders-server-tls").ResourceVersion
	}
	ns.Eventually(poolerIsCurrent).Should(BeTrue())
	leaf := ns.leaf("orders-server-tls")

	ns.request(v1alpha1.RenewAnnotation, "1")
	ns.Eventually(ns.leaf).WithArguments("orders-server-tls").ShouldNot(Equal(leaf))
	ns.Eventually(poolerIsCurrent).Should(BeTrue())
	ns.Eventually(ns.set).Should(reloads)
	ns.Consistently(ns.restarts).Should(HaveEach(0))

	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.Eventually(ns.set).Should(beAtStep("Trust", "reloads its certificates in place"))
	ns.Eventually(ns.set).Should(beAtStep("Switch", "reloads its certificates in place"))
	ns.Eventually(ns.set).Should(reloads)
	ns.expectOneNewRoot(old, "orders-server-ca")
	ns.Expect(ns.roots("orders-client-ca")).To(Equal(append([]string{signer}, rootsIn(ns.bundle())...)))
	ns.Expect(ns.restarts()).To(HaveEach(0))
	ns.Expect(poolerIsCurrent()).To(BeTrue())
}

func TestAStuckRouterKeepsTheOldRoot(t *testing.T) {
	requiresPerconaStandIn(t)
	ns := gated(t)
	m := ns.runMembers("orders-ssl", "orders-ssl-internal")
	sharded := strings.Replace(threeMembers, "size: 3}]", "size: 1}], sharding: {enabled: true, configsvrReplSet: {size: 1}, mongos: {size: 1}}", 1)
	ns.Apply(secretSet(perconaKind, generateAll, withBundle, "rotation: {approval: Manual}"), sharded)
	ns.awaitSettled(3)
	old := ns.roots("orders-ssl")
	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.Eventually(ns.set).Should(awaitApproval("Trust"))

	free := m.stick("orders-mongos-0")
	ns.approve()
	ns.expectHeldAt("orders-ssl-internal", beAtStep("Switch", "pod orders-mongos-0 is not ready"))
	free()
	ns.Eventually(ns.set).Should(beSettled())
	ns.expectOneNewRoot(old, "orders-ssl", "orders-ssl-internal")
	ns.expectAllToHave(m, "orders-ssl", "orders-ssl-internal")
	ns.Expect(ns.writes()).NotTo(ContainElement(HavePrefix("statefulsets/")))
}

func TestTwoSourcesMayMoveToANewCAAtDifferentTimes(t *testing.T) {
	requiresPerconaStandIn(t)
	ns, before, after := gated(t), testpki.Root("company"), testpki.Root("company")
	m := ns.runMembers("orders-ssl", "orders-ssl-internal")
	ns.PutSecret("first", ns.forMembers(before).Data(before))
	ns.PutSecret("second", ns.forMembers(before).Data(before))
	ns.Apply(threeMembers, secretSet(perconaKind, generateAll, withBundle,
		secrets("{name: orders-ssl, role: ssl, from: {name: first}}", "{name: orders-ssl-internal, role: sslInternal, from: {name: second}}")))
	ns.awaitSettled(3)

	for _, move := range []struct{ source, secret string }{{"first", "orders-ssl"}, {"second", "orders-ssl-internal"}} {
		leaf := ns.forMembers(after)
		ns.PutSecret(move.source, leaf.Data(after))
		ns.Eventually(ns.leaf).WithArguments(move.secret).Should(Equal(keysOf(leaf.Certificate)))
		ns.Eventually(ns.set).Should(beSettled())
	}
	ns.Eventually(ns.bundle).Should(Equal(testpki.PEM(after)))
	ns.Eventually(ns.set).Should(beSettled())
	ns.expectOneNewRoot(keysOf(before.Certificate), "orders-ssl", "orders-ssl-internal")
	ns.expectAllToHave(m, "orders-ssl", "orders-ssl-internal")
}

func TestARotationWaitsForTheWriterOfASecretThatMustTrustIt(t *testing.T) {
	requiresPerconaStandIn(t)
	ns, before, after := gated(t), testpki.Root("company"), testpki.Root("company")
	ns.runMembers("orders-ssl", "orders-ssl-internal")
	internal, successor := ns.forMembers(before), ns.forMembers(after)
	ns.PutSecret("orders-issued", ns.forMembers(before).Data(before))
	ns.PutSecret("orders-ssl-internal", internal.Data(before))
	ns.Apply(threeMembers, secretSet(perconaKind, generateAll, withBundle,
		secrets("{name: orders-ssl, role: ssl, from: {name: orders-issued}}", "{name: orders-ssl-internal, role: sslInternal}")))
	ns.awaitSettled(3)

	ns.PutSecret("orders-issued", successor.Data(after))
	ns.expectHeldAt("orders-ssl", beAtStep("Trust", "Secret orders-ssl-internal verifies orders-ssl and lacks its new root"))
	ns.PutSecret("orders-ssl-internal", internal.Data(before, after))
	ns.Eventually(ns.leaf).WithArguments("orders-ssl").Should(Equal(keysOf(successor.Certificate)))
	ns.Eventually(ns.set).Should(beSettled())
	// The other certificate is still from the old root.
	ns.Expect(ns.roots("orders-ssl")).To(ConsistOf(keysOf(before.Certificate, after.Certificate)))
}

func TestMembersInAnotherClusterNeedAnApprovalForEachStep(t *testing.T) {
	requiresPerconaStandIn(t)
	ns := gated(t)
	ns.runMembers("orders-ssl", "orders-ssl-internal")
	ns.Apply(secretSet(perconaKind, generateAll, withBundle), strings.Replace(threeMembers, "size: 3", "size: 3, externalNodes: [{host: east.invalid}]", 1))
	ns.awaitSettled(3)
	old, leaf := ns.roots("orders-ssl"), ns.leaf("orders-ssl")

	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.expectHeldAt("orders-ssl", awaitApproval("Trust", "has members in another cluster"))
	ns.Expect(ns.leaf("orders-ssl")).To(Equal(leaf))
	ns.approve()
	ns.expectHeldAt("orders-ssl", awaitApproval("Switch", "has members in another cluster"))
	ns.approve()
	ns.Eventually(ns.set).Should(And(HaveField("Status.Rotation", BeNil()), HaveCondition("InUse", "Unknown", "NotObservable", "the pods here have")))
	ns.expectOneNewRoot(old, "orders-ssl", "orders-ssl-internal")
}
