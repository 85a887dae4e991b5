package profiles

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

const (
	crunchyApp    = "orders-pguser-app"
	crunchyLabels = "{postgres-operator.crunchydata.com/cluster: orders, postgres-operator.crunchydata.com/pguser: app}"
	withPgBouncer = "proxy: {pgBouncer: {}}"
)

var crunchy = subject{
	Operator: operators.Crunchy, folder: "crunchy",
	external: "orders-app-password", data: "password: first", delivered: crunchyApp, reference: "orders-tls",
	generated: []string{"orders-tls", "orders-replication-tls", crunchyApp}, own: "(pgo-root-cacert|-certs?)",
	bare: "customTLSSecret: null, customReplicationTLSSecret: null", needed: crunchyApp, madeUp: true,
	added:  []string{"verifier", "user", "host", "port", "dbname", "uri", "jdbc-uri"},
	labels: map[string]string{"postgres-operator.crunchydata.com/pguser": "app"},
	volume: map[string]string{"postgres-operator.crunchydata.com/cluster": "orders"},
}

func startCrunchy(t *testing.T, manifests ...string) namespace {
	ns := gated(t)
	ns.Apply(manifests...)
	ns.awaitRunning()
	ns.FinishBootstrap(crunchy.Operator)
	ns.awaitCompleted(crunchyApp)
	return ns
}

// awaitCompleted returns a Secret's data once the operator has written its keys for the present password.
func (ns namespace) awaitCompleted(name string) (data map[string][]byte) {
	ns.T.Helper()
	ns.Eventually(func(g Gomega) {
		data = ns.Data(name)
		g.Expect(data).To(HaveKey("verifier"))
		g.Expect(string(data["jdbc-uri"])).To(ContainSubstring("password=" + url.QueryEscape(string(data["password"])) + "&"))
	}).Should(Succeed())
	return data
}

// expectTruce wants the operator's next pass to change nothing in a Secret, and certlatch to find no fault in it.
func (ns namespace) expectTruce(name string) {
	ns.T.Helper()
	writes, version := ns.expectQuiet(), ns.Secret(name).ResourceVersion
	applies := func() int {
		return strings.Count(fmt.Sprintln(ns.WritesBy(crunchy.Account, cluster.Request.Landed)), "secrets/"+name)
	}
	before := applies()
	ns.OK(crunchy.Poke(ctx, kube, ns.Name, "orders"))
	ns.Eventually(applies).Should(BeNumerically(">", before))
	ns.Expect(ns.expectQuiet()).To(Equal(writes))
	ns.Expect(ns.Secret(name).ResourceVersion).To(Equal(version))
	ns.Expect(ns.Set("orders").Status.Secrets).To(HaveEach(HaveField("Reason", "Valid")))
}

func TestApplicationsFindWhatCrunchyWouldHaveWritten(t *testing.T) {
	t.Parallel()
	keys := func(ns namespace) map[string]string {
		data, found := ns.awaitCompleted(crunchyApp), map[string]string{}
		password := string(data["password"])
		same := strings.NewReplacer(ns.Name, "NAMESPACE", string(data["verifier"]), "VERIFIER",
			password, "PASSWORD", url.QueryEscape(password), "PASSWORD", url.User(password).String(), "PASSWORD")
		for key, value := range data {
			found[key] = same.Replace(string(value))
		}
		return found
	}
	without := ungated(t)
	without.Apply(crunchy.bareDatabase(withPgBouncer))

	ns := startCrunchy(t, crunchy.generatingSet(), crunchy.bareDatabase(withPgBouncer))
	ns.Expect(keys(ns)).To(And(HaveLen(12), Equal(keys(without))))
	ns.expectTruce(crunchyApp)
	ns.Delete(ns.Secret(crunchyApp))
	ns.Expect(keys(ns)).To(Equal(keys(without)))

	// The operator's owner reference must not make it look like the operator's own.
	ns.Delete(ns.Secret("orders-certlatch-store"))
	ns.Eventually(ns.Events).Should(ContainElement(ContainSubstring("StoreRebuilt")))
	ns.Apply(crunchy.bareDatabase("port: 5433"))
	ns.EventuallyData(crunchyApp).Should(And(HaveKeyWithValue("port", BeEquivalentTo("5433")), Not(HaveKey("pgbouncer-uri"))))
	ns.expectTruce(crunchyApp)
}

// The operator sets the verifier in the database, and would keep that of the old password.
func TestCrunchyAppliesANewPassword(t *testing.T) {
	t.Parallel()
	expectNew := func(ns namespace, change func()) {
		before := ns.Data(crunchyApp)
		change()
		ns.EventuallyData(crunchyApp).ShouldNot(HaveKeyWithValue("password", before["password"]))
		ns.Expect(ns.awaitCompleted(crunchyApp)).NotTo(HaveKeyWithValue("verifier", before["verifier"]))
		ns.expectTruce(crunchyApp)
	}
	t.Run("from a source that has keys of the operator's", func(t *testing.T) {
		t.Parallel()
		source := func(password string) string {
			return SecretManifest(crunchy.external, "host: elsewhere, verifier: stale, password: "+password)
		}
		ns := startCrunchy(t, source("first"), crunchy.set(), crunchy.database())
		expectNew(ns, func() { ns.Apply(source("second")) })
		ns.Expect(string(ns.Data(crunchyApp)["host"])).To(HavePrefix("orders-primary."))
	})
	t.Run("in a Secret that was the operator's", func(t *testing.T) {
		t.Parallel()
		ns := ungated(t)
		ns.Apply(crunchy.bareDatabase())
		ns.awaitCompleted(crunchyApp)
		ns.Annotate(ns.Secret(crunchyApp), v1alpha1.OwnerAnnotation, string(v1alpha1.OwnerCertlatch))
		ns.Apply(crunchy.generatingSet())
		ns.awaitRunning()
		ns.FinishBootstrap(crunchy.Operator)
		ns.expectTruce(crunchyApp)
		expectNew(ns, func() { ns.Annotate(ns.Set("orders"), v1alpha1.RotatePasswordsAnnotation, crunchyApp+"@first") })
	})
}

func TestNoLaterChangeHaltsCrunchy(t *testing.T) {
	t.Parallel()
	const (
		reports = "orders-pguser-reports"
		newUser = "users: [{name: app, databases: [orders]}, {name: reports, databases: [orders]}]"
		backups = "backups: {pgbackrest: {repos: [{name: repo1, volume: {volumeClaimSpec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}]}}"
	)
	for _, policy := range policies {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			set := fmt.Sprintf("unlisted: %s, secrets: [{name: %s, role: password, source: Generate}]", policy, crunchyApp)
			ns := startCrunchy(t, setFor("PostgresCluster", "orders", set), crunchy.bareDatabase())
			for range 2 {
				ns.Apply(crunchy.bareDatabase(newUser, backups, withPgBouncer))
				ns.awaitCompleted(reports)
				// These come after the passwords.
				ns.EventuallyData("orders-pgbackrest").ShouldNot(BeEmpty())
				ns.EventuallyData("orders-pgbouncer").ShouldNot(BeEmpty())
				ns.expectAccepted(reports)
				ns.expectTruce(reports)

				ns.Apply(crunchy.bareDatabase(backups))
				ns.EventuallyData(crunchyApp).ShouldNot(HaveKey("pgbouncer-host"))
				ns.EventuallySet("orders").Should(And(BeReady(), HaveField("Status.Secrets", HaveLen(1))))
			}
		})
	}
}

func TestCrunchyIsHeldForAPasswordThatItCouldNotUse(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	writer := ns.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: writer}}")
	secret := &corev1.Secret{ObjectMeta: ns.Meta(crunchyApp), StringData: map[string]string{"password": "Jq4vN8xwT2mK"}}
	ns.Create(secret)
	ns.Apply(setFor("PostgresCluster", "orders", "unlisted: Wait"), crunchy.bareDatabase())
	ns.EventuallySet("orders").Should(beHeld("LabelMissing", "postgres-operator.crunchydata.com/pguser=app"))
	ns.Patch(secret, fmt.Sprintf("metadata: {labels: %s, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: writer, uid: %s, controller: true}]}", crunchyLabels, writer.GetUID()))
	ns.EventuallySet("orders").Should(beHeld("OwnershipConflict", "ConfigMap writer controls it"))
	ns.expectNothingMade(crunchy)

	ns.Patch(secret, "metadata: {ownerReferences: null}")
	ns.awaitRunning()
	ns.Expect(ns.awaitCompleted(crunchyApp)).To(HaveKeyWithValue("password", BeEquivalentTo("Jq4vN8xwT2mK")))
	ns.expectTruce(crunchyApp)
	ns.Expect(ns.Events()).NotTo(ContainElement(ContainSubstring("created again")))

	ns.Apply(setFor("PostgresCluster", "orders", "secrets: [{name: "+crunchyApp+", role: password, source: Generate, keys: [{name: uri, template: mine}]}]"))
	ns.EventuallySet("orders").Should(HaveCondition("Stalled", "True", "InvalidSpec", "the operator writes uri"))
}

// Both own the namespace's CA, and the operator writes that first.
func TestAHeldPostgresClusterDoesNotHaltItsNeighbour(t *testing.T) {
	t.Parallel()
	ns := startCrunchy(t, crunchy.generatingSet(), crunchy.bareDatabase())
	ns.Apply(strings.Replace(crunchy.bareDatabase(), `"name":"orders"`, `"name":"carts"`, 1))
	ns.EventuallySecret("pgo-root-cacert").Should(HaveField("OwnerReferences", HaveLen(2)))
	ns.Patch(ns.Secret("pgo-root-cacert"), "data: {root.crt: null}")
	ns.Apply(crunchy.bareDatabase("port: 5433"))
	ns.EventuallyData(crunchyApp).Should(HaveKeyWithValue("port", BeEquivalentTo("5433")))
	ns.Expect(ns.WritesBy(crunchy.Account, refusedAs("certlatch"))).NotTo(ContainElement(HaveSuffix("/pgo-root-cacert")))
	ns.Expect(ns.WritesBy(crunchy.Account, created)).NotTo(ContainElement(ContainSubstring("/carts")))
}

func TestPostgreSQLAcceptsTheCertificatesOfCrunchyAndZalando(t *testing.T) {
	RequiresPrograms(t, "initdb")
	t.Parallel()
	start := func(ns namespace, config postgres.Config) *postgres.Server {
		config.TLS = ns.Data("orders-tls")
		server, err := postgres.Start(ctx, config)
		ns.OK(err)
		t.Cleanup(server.Stop)
		return server
	}
	ns, other := gated(t), gated(t)
	ns.Apply(crunchy.database(), crunchy.generatingSet())
	other.Apply(zalando.database(), zalando.generatingSet())
	ns.awaitRunning()
	other.awaitRunning()

	server := start(ns, postgres.Config{User: "_crunchyrepl", ClientCA: ns.Data("orders-tls")["ca.crt"]})
	replica := postgres.Client{TLS: ns.Data("orders-replication-tls"), CA: ns.Data("orders-replication-tls")["ca.crt"]}
	for _, replica.Host = range []string{"orders-primary", "orders-primary." + ns.Name + ".svc", "orders-replicas"} {
		ns.Expect(server.Query(ctx, replica, "select current_user")).To(Equal("_crunchyrepl"))
	}

	login := other.Data(zalando.external)
	server = start(other, postgres.Config{User: string(login["username"]), Password: string(login["password"])})
	app := postgres.Client{CA: other.Data("orders-tls")["ca.crt"], Password: string(login["password"])}
	for _, app.Host = range []string{"orders", "orders-repl." + other.Name, "orders-pooler." + other.Name + ".svc.cluster.local"} {
		other.Expect(server.Query(ctx, app, "select current_user")).To(Equal("app"))
	}
}
