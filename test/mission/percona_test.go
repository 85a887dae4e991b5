package mission

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/mongo"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const (
	mongoImage  = "registry.invalid/mongodb"
	memberNames = `"*.orders-rs0.shop.svc.cluster.local", "*.orders-cfg.shop.svc.cluster.local", orders-mongos.shop.svc.cluster.local,
		orders-mongos-0.shop.svc.cluster.local, orders-mongos-1.shop.svc.cluster.local`
	// rejectedPeer is what a member logs when it does not trust a client or another member.
	rejectedPeer = "certificate validation failed"
	// routers have a Service each. Behind a shared one, a driver's retry may reach the very router that is shutting down.
	routers = "orders-mongos-0.shop.svc.cluster.local:27017,orders-mongos-1.shop.svc.cluster.local:27017"
)

// sharded has strict TLS where the operator's version can be told to. Its pods share the one node.
func sharded() string {
	const pods = "affinity: {antiAffinityTopologyKey: none}"
	const members = pods + ", size: 3, volumeSpec: {persistentVolumeClaim: {resources: {requests: {storage: 1Gi}}}}"
	version, tls := cmp.Or(os.Getenv("PERCONA_VERSION"), "1.14.0"), "tls: {mode: requireTLS, allowInvalidCertificates: false},"
	if version < "1.16" {
		tls = ""
	}
	return fmt.Sprintf(`{apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, metadata: {name: orders}, spec: {
		crVersion: %s, image: %s, imagePullPolicy: IfNotPresent, %s
		updateStrategy: SmartUpdate, upgradeOptions: {apply: disabled}, secrets: {users: orders-users},
		replsets: [{name: rs0, %s}], sharding: {enabled: true, configsvrReplSet: {%[4]s}, mongos: {size: 2, expose: {servicePerPod: true}, %s}}}}`,
		version, mongoImage, tls, members, pods)
}

var pushMongoDB = sync.OnceFunc(func() {
	must.Do(kube.Do(ctx, node.Push(mongoImage, mongo.Image().WithBash().Copy(os.Getenv("PERCONA_SHELL"), "/").As("1001"))))
})

type percona struct{ namespace }

// prepare has the pods go when the test ends. Beside a second database they would miss their probes.
func (db percona) prepare() {
	pushMongoDB()
	db.T.Cleanup(func() {
		if !db.T.Failed() {
			must.Get(db.Kubectl(ctx, "", "delete", "--namespace", db.Name, "psmdb/orders", "--cascade=foreground"))
		}
	})
}

func TestPerconaStartsOnTheRightSecretsAndServesWhileTheyChange(t *testing.T) {
	db := percona{gated(t, operators.Percona)}
	db.prepare()

	db.step("The database comes first, and its issuer last.")
	db.Apply(sharded())
	db.awaitField("psmdb/orders", ".status.message", ContainSubstring("certlatch"))
	db.Apply(certificate("orders-issued", "first", memberNames))
	db.ApplySet("orders", "database: {kind: PerconaServerMongoDB, name: orders}", "unlisted: Generate", "trustBundle: {name: orders-ca}", `secrets: [
		{name: orders-ssl, role: ssl, from: {name: orders-issued}},
		{name: app-tls, role: tls, source: Generate, tls: {dnsNames: [app]}}]`)
	db.Eventually(db.set).Should(HaveCondition("Released", "False", "WaitingForSecret"))
	db.Consistently(db.StatefulSets, 10*time.Second, time.Second).Should(BeEmpty())
	first := db.newIssuer("first")
	db.awaitReady()
	db.Expect(db.field("statefulset/orders-mongos", ".status.readyReplicas")).To(Equal("2"))
	db.Expect(db.secretsWrittenBy(operators.Percona)).To(HaveEach(HaveSuffix("/internal-orders-users")))
	db.Expect(kube.Restarts(db.Name)).To(And(HaveLen(8), HaveEach(0)))

	db.step("A client that trusts only the company's root writes through mongos.")
	db.OK(db.use(ctx, first, db.admin(), func(ctx context.Context, shop *driver.Database) error {
		return shop.RunCommand(ctx, bson.D{{Key: "createUser", Value: application.Username}, {Key: "pwd", Value: application.Password}, {Key: "roles", Value: bson.A{"readWrite"}}}).Err()
	}))
	db.OK(db.use(ctx, first, application, insert))
	traffic := db.startTraffic(func(ctx context.Context) error { return db.use(ctx, db.bundle(), application, insert) })

	db.step("cert-manager renews the certificate.")
	db.Apply(certificate("orders-issued", "first", memberNames+", orders.example.com"))
	db.awaitRestarts(1)

	db.step("The operator's own users get new passwords.")
	former := db.admin()
	db.RunShell(t.TempDir(), "certlatch rotate orders -n shop --passwords orders-users --wait")
	db.Eventually(db.use).WithArguments(ctx, first, db.admin(), ping).Should(Succeed())
	db.Eventually(db.use).WithArguments(ctx, first, former, ping).Should(MatchError(ContainSubstring("Authentication failed")))
	db.EventuallyData("internal-orders-users").Should(ContainElement(BeEquivalentTo(db.admin().Password)))
	db.awaitReady()

	db.step("The company moves to another root.")
	second := db.newIssuer("second")
	db.Apply(certificate("orders-issued", "second", memberNames))
	db.Eventually(db.bundle).Should(And(ContainSubstring(string(second)), Not(ContainSubstring(string(first)))))
	db.awaitRestarts(1 + 3)
	db.OK(db.use(ctx, second, application, insert))
	db.Expect(db.use(ctx, first, application, insert)).To(MatchError(ContainSubstring("x509")))

	written := db.expectNoFailure(traffic)
	db.T.Log("restarts:", kube.Restarts(db.Name))
	db.OK(db.use(ctx, second, application, func(ctx context.Context, shop *driver.Database) error {
		db.Expect(shop.Collection("records").CountDocuments(ctx, bson.D{})).To(BeNumerically(">=", written+2))
		return nil
	}))
	db.Expect(node.Log(db.Cluster, db.Name)).NotTo(ContainSubstring(rejectedPeer))
}

func TestWithoutCertlatchPerconaStartsOnSecretsOfItsOwn(t *testing.T) {
	requiresReal(t, operators.Percona)
	db := percona{namespace{NewNamespace(t, kube.Cluster)}}
	db.prepare()

	db.step("The database comes first.")
	db.Apply(sharded())
	db.Eventually(kube.Restarts).WithArguments(db.Name).Should(HaveKey("orders-rs0-1"))
	invented := db.Data("orders-users")

	db.step("Its certificate and its passwords arrive while it starts.")
	db.newIssuer("first")
	db.Apply(certificate("orders-ssl", "first", memberNames))
	db.PutSecret("orders-users", operators.PerconaUsers())

	// What follows is the operator's affair, so it is reported and not judged.
	var seen string
	wait.Until(func() {
		if now := fmt.Sprintf("state %q, mongos %q, restarts %v, %s", db.field("psmdb/orders", ".status.state"),
			db.field("psmdb/orders", ".status.mongos.ready"), kube.Restarts(db.Name), db.field("psmdb/orders", ".status.message")); now != seen {
			seen = now
			db.step(now)
		}
	}, 10*time.Second, after(t, 8*time.Minute))
	db.T.Log("certificates that mongod has rejected:", strings.Count(node.Log(db.Cluster, db.Name), rejectedPeer))
	db.Expect(invented).NotTo(BeEmpty())
	db.Expect(db.secretsWrittenBy(operators.Percona)).To(ContainElements("create secrets/orders-users", "create secrets/orders-mongodb-encryption-key"))
}

func after(t *testing.T, d time.Duration) <-chan struct{} {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx.Done()
}

// application keeps its password. MongoDB takes one at a time, so no client outlasts a change to its own.
var application = &options.Credential{Username: "app", Password: "an application's password", AuthSource: "shop"}

func (db percona) admin() *options.Credential { return mongo.AdminOf(db.Data("orders-users")) }

func (db percona) use(ctx context.Context, trusted []byte, login *options.Credential, use func(context.Context, *driver.Database) error) error {
	client := mongo.Client{CA: trusted, TLS: db.Data("app-tls"), Login: login, Retries: true}
	return client.Use(ctx, db.Localize(routers), use)
}

func insert(ctx context.Context, shop *driver.Database) error {
	_, err := shop.Collection("records").InsertOne(ctx, bson.M{})
	return err
}

func ping(ctx context.Context, shop *driver.Database) error { return shop.Client().Ping(ctx, nil) }

func (db percona) awaitReady() {
	db.T.Helper()
	db.awaitField("psmdb/orders", ".status.state", Equal("ready"))
	db.Eventually(db.set).Should(And(BeReleased(), HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Rotation", BeNil())))
}

func (db percona) awaitRestarts(times int) {
	db.T.Helper()
	db.Eventually(kube.Restarts).WithArguments(db.Name).Should(HaveEach(BeNumerically(">=", times)))
	db.awaitReady()
}
