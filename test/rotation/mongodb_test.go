package rotation

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/mongo"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const (
	perconaKind = "PerconaServerMongoDB"
	generateAll = "unlisted: Generate"
	// rejectedPeer is what a member logs when it does not trust a client or another member.
	rejectedPeer = "certificate validation failed"

	threeMembers = `{apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, metadata: {name: orders},
		spec: {crVersion: 1.14.0, secrets: {users: orders-users}, replsets: [{name: rs0, size: 3}]}}`
)

func TestMongoDBGoesThroughARotationUnharmed(t *testing.T) {
	db := mongoDB{gated(t)}
	db.start(generateAll)
	old, traffic := db.roots("orders-ssl"), db.startTraffic("orders-ssl", db.insert)

	db.request(v1alpha1.RotateAnnotation, "1")
	db.Eventually(db.set).Should(beAtStep("Trust"))
	db.Eventually(db.set).Should(beSettled())

	db.expectNoHarm(traffic, db.records)
	db.expectOneNewRoot(old, "orders-ssl", "orders-ssl-internal")
	// The operator may look between the writes of the two Secrets, and then begins its roll again.
	db.Expect(db.restarts()).To(And(HaveKeyWithValue("orders-rs0-0", 3), HaveKeyWithValue("orders-rs0-1", 3), HaveKeyWithValue("orders-rs0-2", BeNumerically(">=", 3))))
	db.Expect(db.logged(rejectedPeer)).To(BeEmpty())
	db.Expect(db.logged(`"mechanism":"MONGODB-X509".*"user":"CN=orders-ssl-internal,O=PSMDB"`)).NotTo(BeEmpty())

	former := db.client()
	db.RunShell(t.TempDir(), "certlatch rotate orders -n shop --passwords orders-users --wait")
	ping := func(ctx context.Context, shop *driver.Database) error { return shop.Client().Ping(ctx, nil) }
	db.Eventually(db.client().Use).WithArguments(ctx, db.address("orders-rs0-0"), ping).Should(Succeed())
	db.Expect(former.Use(ctx, db.address("orders-rs0-0"), ping)).To(MatchError(ContainSubstring("Authentication failed")))
}

func TestMongoDBFailsIfItsCAIsSwappedInOneStep(t *testing.T) {
	db := mongoDB{gated(t)}
	issue := func() {
		root := testpki.Root("company")
		for _, name := range []string{"orders-ssl", "orders-ssl-internal"} {
			db.PutSecret(name, db.forMembers(root).Data(root))
		}
	}
	issue()
	db.start(generateAll, secrets("{name: orders-ssl, role: ssl}", "{name: orders-ssl-internal, role: sslInternal}"))
	traffic := db.startTraffic("orders-ssl", db.insert)
	db.Expect(db.logged(rejectedPeer)).To(BeEmpty())

	issue()
	// The bundle keeps the old CA, so it is mongod that rejects the client's new certificate.
	db.Eventually(traffic.sofar).Should(HaveField("Failures", Not(BeEmpty())))
	db.Eventually(db.logged).WithArguments(rejectedPeer).ShouldNot(BeEmpty())
	traffic.stop()
	db.Eventually(db.logged).WithArguments(`"c":"REPL_HB".*` + rejectedPeer).ShouldNot(BeEmpty())
}

// forMembers issues a certificate that suits threeMembers.
func (ns *namespace) forMembers(root *testpki.Pair) *testpki.Pair {
	return root.Leaf("orders", testpki.Organization("PSMDB"), testpki.Names("localhost", "*.orders-rs0."+ns.Name+".svc.cluster.local"))
}

// mongoDB is a real replica set behind the stand-in for Percona's operator.
type mongoDB struct{ *namespace }

func requiresPerconaStandIn(t testing.TB) {
	if operators.Percona.IsReal() {
		t.Skip("test/mission has the specs for the real operator")
	}
}

func (db mongoDB) start(spec ...string) {
	db.apply(spec...)
	db.awaitSettled(3)
}

func (db mongoDB) apply(spec ...string) {
	requiresPerconaStandIn(db.T)
	db.Apply(secretSet(perconaKind, append(spec, withBundle)...), strings.Replace(threeMembers, "spec: {", "spec: {image: "+mongoImage+", ", 1))
}

func (db mongoDB) client() mongo.Client {
	return mongo.Client{CA: db.bundle(), TLS: db.Data("orders-ssl"), Login: db.login()}
}

func (db mongoDB) login() *options.Credential { return mongo.AdminOf(db.Data("orders-users")) }

func (db mongoDB) address(pod string) string {
	return pod + ".orders-rs0." + db.Name + ".svc.cluster.local:27017"
}

func (db mongoDB) logged(pattern string) []string {
	return regexp.MustCompile(".*"+pattern+".*").FindAllString(node.Log(db.Cluster, db.Name), 3)
}

// insert sends its write to any member. One that does not lead answers with a refusal.
func (db mongoDB) insert(ctx context.Context, a attempt) (bool, error) {
	err := mongo.Client{CA: a.ca, TLS: a.tls, Login: db.login()}.Use(ctx, db.address(a.pod), func(ctx context.Context, shop *driver.Database) error {
		_, err := shop.Collection("records", options.Collection().SetWriteConcern(writeconcern.Majority())).InsertOne(ctx, bson.M{"_id": a.record})
		return err
	})
	const notWritablePrimary, primarySteppedDown, interruptedDueToReplStateChange = 10107, 189, 11602
	if answer, ok := errors.AsType[driver.ServerError](err); ok &&
		slices.ContainsFunc([]int{notWritablePrimary, primarySteppedDown, interruptedDueToReplStateChange}, answer.HasErrorCode) {
		return false, nil
	}
	return err == nil, err
}

// records returns what the primary has.
func (db mongoDB) records() (records []int, err error) {
	for _, pod := range db.serving() {
		if err = db.client().Use(ctx, db.address(pod), func(ctx context.Context, shop *driver.Database) error {
			if role, err := mongo.RoleOf(ctx, shop); !role.IsWritablePrimary {
				return errors.Join(err, errors.New("no member leads"))
			}
			return shop.Collection("records").Distinct(ctx, "_id", bson.D{}).Decode(&records)
		}); err == nil {
			break
		}
	}
	return records, err
}
