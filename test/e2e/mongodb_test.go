package e2e

import (
	"crypto/x509"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/mongo"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("Real MongoDB", Label("mongodb"), func() {
	var ns namespace
	var node *mongo.Node
	BeforeEach(func() {
		RequiresPrograms(GinkgoTB(), "mongod")
		ns = gatedNamespace()
	})
	startNode := func(server, member data) {
		GinkgoHelper()
		node = must.Get(mongo.NewNode(kube, server, member))
		DeferCleanup(node.Stop)
	}
	patiently := func(attempt func() error) {
		GinkgoHelper()
		Eventually(attempt).WithTimeout(2 * time.Minute).WithPolling(250 * time.Millisecond).Should(Succeed())
	}
	run := func(address string, login *options.Credential, command ...bson.E) func() error {
		return func() error {
			_, err := node.Run(ctx, address, login, command)
			return err
		}
	}
	replicaSet := func(name string, members int, flags ...string) []string {
		GinkgoHelper()
		addresses := must.Get(node.Mongod(ctx, name, members, flags...))
		patiently(func() error { return node.Initiate(ctx, name, addresses) })
		return addresses
	}
	// createAdmin does what the operator does first, by the exception that MongoDB makes for localhost.
	createAdmin := func(address string, copies int) *options.Credential {
		GinkgoHelper()
		login := mongo.AdminOf(ns.Data(users))
		patiently(run(address, nil, mongo.CreateRoot(login, copies)...))
		return login
	}

	It("forms a three-member replica set by X.509 on generated Secrets, and takes the generated password", func() {
		ns.runOrders(generateAll)
		startNode(ns.Data(ssl), ns.Data(sslInternal))
		members := replicaSet("rs0", 3)
		login := createAdmin(members[0], 3)

		for _, member := range members {
			patiently(run(member, login, bson.E{Key: "usersInfo", Value: 1}))
		}
		Expect(run(members[0], &options.Credential{Username: login.Username, Password: "wrong"}, bson.E{Key: "usersInfo", Value: 1})()).
			To(MatchError(ContainSubstring("Authentication failed")))
		Expect(node.Log()).To(MatchRegexp(`Successfully authenticated.*"mechanism":"MONGODB-X509".*"user":"CN=orders-ssl-internal,O=PSMDB"`))
	})

	It("runs a sharded cluster with mongos on the example's Secrets, from two CAs", func() {
		ns.putSecret(users, operators.PerconaUsers())
		ns.Apply(ExampleFile("percona/certificate"), ExampleFile("percona/secretset"))
		ns.applyDatabase()
		ns.awaitRunning()
		startNode(ns.Data(ssl), ns.Data(sslInternal))

		config, shard := replicaSet("cfg", 1, "--configsvr"), replicaSet("rs0", 1, "--shardsvr")
		router := must.Get(node.Mongos(ctx, "cfg/"+config[0]))
		login := createAdmin(router, 1)
		patiently(run(router, login, bson.E{Key: "addShard", Value: "rs0/" + shard[0]}))
		Expect(must.Get(node.Run(ctx, router, login, bson.D{{Key: "listShards", Value: 1}})).String()).To(ContainSubstring("rs0/" + shard[0]))
	})

	It("does not form on a certificate that certlatch would hold", func() {
		root := testpki.Root("company")
		serverOnly := root.Leaf("db", testpki.Names("localhost"), testpki.Organization("Example"), testpki.Usages(x509.ExtKeyUsageServerAuth)).Data(root)
		ns.putSecret(sslInternal, serverOnly)
		ns.ApplySet("orders", forOrders+", secrets: [{name: orders-ssl-internal, role: sslInternal}]")
		ns.EventuallySet("orders").Should(waitBecause("InvalidSecret", "lacks the usage clientAuth"))

		startNode(root.Leaf("db", testpki.Names("localhost"), testpki.Organization("Example")).Data(root), serverOnly)
		members := must.Get(node.Mongod(ctx, "rs0", 2))
		for _, member := range members {
			patiently(run(member, nil, bson.E{Key: "ping", Value: 1}))
		}
		Expect(node.Initiate(ctx, "rs0", members)).To(MatchError(ContainSubstring("quorum check failed")))
		Expect(node.Log()).To(ContainSubstring("certificate purpose"))
	})
})
