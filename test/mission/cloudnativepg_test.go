package mission

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

const (
	// The operator reads the major version from the tag.
	postgresImage, poolerImage = "registry.invalid/postgresql:18.0", "registry.invalid/pgbouncer:1"

	serverNames = "orders-rw, orders-rw.shop.svc, orders-pool.shop.svc"

	pooledCluster = `
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: orders}, spec: {
	instances: 3, imageName: "` + postgresImage + `", storage: {size: 1Gi},
	bootstrap: {initdb: {database: orders, owner: orders}},
	managed: {roles: [{name: reports, login: true, passwordSecret: {name: orders-reports}}]},
	certificates: {serverCASecret: orders-server, serverTLSSecret: orders-server,
		clientCASecret: orders-client-ca, replicationTLSSecret: orders-replication-tls}}}
---
{apiVersion: postgresql.cnpg.io/v1, kind: Pooler, metadata: {name: orders-pool}, spec: {
	cluster: {name: orders}, instances: 1, type: rw, pgbouncer: {poolMode: transaction},
	template: {spec: {containers: [{name: pgbouncer, image: "` + poolerImage + `"}]}}}}`

	clusterOrders = "clusters.postgresql.cnpg.io/orders"
)

var pushPostgreSQL = sync.OnceFunc(func() {
	must.Do(kube.Do(ctx, node.Push(postgresImage, postgres.Image(ctx)), node.Push(poolerImage, node.Shell().Install("pgbouncer"))))
})

type cloudNativePG struct{ namespace }

func TestCloudNativePGServesWhileItsSecretsChangeAndFailsOverWithoutCertlatch(t *testing.T) {
	db := cloudNativePG{gated(t, operators.CloudNativePG)}
	pushPostgreSQL()

	db.step("The database comes first, and its issuer last.")
	db.Apply(pooledCluster, certificate("orders-issued", "first", serverNames))
	db.ApplySet("orders", "database: {kind: Cluster, name: orders}", "unlisted: Generate", "trustBundle: {name: orders-ca}",
		"secrets: [{name: orders-server, role: serverTLS, from: {name: orders-issued}}]")
	db.Eventually(db.set).Should(HaveCondition("Released", "False", "WaitingForSecret"))
	db.Consistently(db.field, 10*time.Second, time.Second).WithArguments("jobs,pods", ".items").Should(Equal("[]"))
	first := db.newIssuer("first")
	db.awaitReady()
	db.Expect(db.secretsWrittenBy(operators.CloudNativePG)).To(HaveEach(HaveSuffix("/orders-pooler")))

	db.step("A client that trusts only the company's root writes, directly and through the Pooler.")
	db.OK(db.run("orders-rw", first, "orders-app", "create table records ()"))
	db.Eventually(db.run).WithArguments("orders-pool", first, "orders-app", "table records").Should(Succeed())
	direct, pooled := db.startWriting("orders-rw"), db.startWriting("orders-pool")

	db.step("cert-manager renews the certificate.")
	db.Apply(certificate("orders-issued", "first", serverNames+", orders-ro.shop.svc, orders-pool.shop.svc.cluster.local"))
	db.Eventually(db.run).WithArguments("orders-ro", first, "orders-app", "table records").Should(Succeed())
	db.Eventually(db.connect).WithArguments(ctx, db.Localize("orders-pool.shop.svc.cluster.local"), first, "orders-app", "select 1").Should(Not(BeEmpty()))

	db.step("A role gets a new password.")
	db.OK(db.run("orders-pool", first, "orders-reports", "select"))
	db.PutSecret("former", db.Data("orders-reports"))
	db.RunShell(t.TempDir(), "certlatch rotate orders -n shop --passwords orders-reports --wait")
	db.Eventually(db.run).WithArguments("orders-pool", first, "orders-reports", "select").Should(Succeed())
	db.Expect(db.run("orders-rw", first, "former", "select")).To(MatchError(ContainSubstring("authentication failed")))

	db.step("The company moves to another root.")
	second := db.newIssuer("second")
	db.Apply(certificate("orders-issued", "second", serverNames))
	db.Eventually(db.bundle).Should(And(ContainSubstring(string(second)), Not(ContainSubstring(string(first)))))
	db.awaitReady()
	db.OK(db.run("orders-pool", second, "orders-app", "table records"))

	db.step("The CA of the replicas is rotated.")
	replication := db.Data("orders-replication-tls")
	db.RunShell(t.TempDir(), "certlatch rotate orders -n shop --wait --timeout 15m")
	db.Expect(db.Data("orders-replication-tls")).NotTo(Equal(replication))
	db.awaitReady()
	written := db.expectNoFailure(direct) + db.expectNoFailure(pooled)
	db.Expect(kube.Restarts(db.Name)).To(HaveEach(0))
	db.Expect(db.field("deployment/orders-pool", ".metadata.generation")).To(Equal("1"))

	db.step("Superuser access is switched on, and the primary is lost.")
	db.Patch(operators.CloudNativePG.Database(db.Name, "orders"), "spec: {enableSuperuserAccess: true}")
	db.failOver()
	db.Eventually(db.run).WithArguments("orders-rw", second, "orders-superuser", "select").Should(Succeed())

	db.step("certlatch is stopped, and the primary is lost.")
	db.OK(kube.Do(ctx, node.ScaleController(0)))
	t.Cleanup(func() { must.Do(kube.Do(ctx, node.ScaleController(2))) })
	db.failOver()
	db.Eventually(db.run).WithArguments("orders-pool", second, "orders-app", "insert into records select").Should(Succeed())
	db.Expect(strconv.Atoi(must.Get(db.query(ctx, "orders-rw", second, "orders-app", "select count(*) from records")))).To(BeNumerically(">", written))
}

func TestWithoutCertlatchANewRootCutsOffAPooler(t *testing.T) {
	requiresReal(t, operators.CloudNativePG)
	db := cloudNativePG{namespace{NewNamespace(t, kube.Cluster)}}
	pushPostgreSQL()

	db.step("The database comes first. Its operator waits for a certificate that is named, and makes up the rest.")
	const clientCertificates = "clientCASecret: orders-client-ca, replicationTLSSecret: orders-replication-tls"
	db.Apply(strings.Replace(pooledCluster, clientCertificates, "", 1), certificate("orders-server", "first", serverNames))
	first := db.newIssuer("first")
	db.awaitHealthy()
	db.Expect(db.secretsWrittenBy(operators.CloudNativePG)).To(ContainElements("create secrets/orders-app", "create secrets/orders-ca"))
	db.Patch(db.Secret("orders-server"), "metadata: {labels: {cnpg.io/reload: 'true'}}")
	db.Eventually(db.run).WithArguments("orders-pool", first, "orders-app", "select").Should(Succeed())

	db.step("The company moves to another root.")
	second := db.newIssuer("second")
	db.Apply(certificate("orders-server", "second", serverNames))
	db.Eventually(db.run).WithArguments("orders-rw", second, "orders-app", "select").Should(Succeed())
	rejected := MatchError(ContainSubstring("certificate verify failed"))
	db.Expect(db.run("orders-rw", first, "orders-app", "select")).To(rejected)
	db.Consistently(db.run, 2*time.Minute, 5*time.Second).WithArguments("orders-pool", second, "orders-app", "select").Should(rejected)
}

// query logs in with the user and password of a Secret.
func (db cloudNativePG) query(ctx context.Context, service string, trusted []byte, secret, statement string) (string, error) {
	return db.connect(ctx, service+"."+db.Name+".svc", trusted, secret, statement)
}

func (db cloudNativePG) connect(ctx context.Context, host string, trusted []byte, secret, statement string) (string, error) {
	login := db.Data(secret)
	client := postgres.Client{
		Host: host, CA: trusted, Database: "orders", User: string(login["username"]), Password: string(login["password"]),
	}
	return client.Query(ctx, statement, "LOCALDOMAIN=cluster.local", "RES_OPTIONS=ndots:3")
}

func (db cloudNativePG) run(service string, trusted []byte, secret, statement string) error {
	_, err := db.query(ctx, service, trusted, secret, statement)
	return err
}

// startWriting has a client that never retries.
func (db cloudNativePG) startWriting(service string) *traffic {
	return db.startTraffic(func(ctx context.Context) error {
		_, err := db.query(ctx, service, db.bundle(), "orders-app", "insert into records select")
		return err
	})
}

func (db cloudNativePG) awaitHealthy() {
	db.T.Helper()
	db.awaitField(clusterOrders, ".status['phase', 'readyInstances']", Equal("Cluster in healthy state 3"))
}

func (db cloudNativePG) awaitReady() {
	db.T.Helper()
	db.Eventually(db.set).Should(And(BeReleased(), HaveField("Status.Rotation", BeNil()), HaveField("Status.Freeze", BeNil())))
	db.awaitHealthy()
}

func (db cloudNativePG) failOver() {
	db.T.Helper()
	primary := db.field(clusterOrders, ".status.currentPrimary")
	db.Delete(&corev1.Pod{ObjectMeta: db.Meta(primary)})
	db.awaitField(clusterOrders, ".status.currentPrimary", And(HavePrefix("orders-"), Not(Equal(primary))))
	db.awaitHealthy()
}
