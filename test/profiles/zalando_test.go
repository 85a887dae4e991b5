package profiles

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const zalandoSuffix = ".orders.credentials.postgresql.acid.zalan.do"

var zalando = subject{
	Operator: operators.Zalando, folder: "zalando",
	external: "app" + zalandoSuffix, data: "username: app, password: first", reference: "orders-tls",
	generated: []string{"orders-tls", "postgres" + zalandoSuffix, "standby" + zalandoSuffix},
	bare:      "tls: null", needed: "app" + zalandoSuffix, madeUp: true,
	volume: map[string]string{"application": "spilo", "cluster-name": "orders"},
}

// foundExisting is how the operator reads a Secret.
func foundExisting(w cluster.Request) bool {
	return w.Object.Resource == "secrets" && w.Verb == "create" && w.Response.Code == http.StatusConflict
}

// startZalando returns once the gate would refuse the operator whatever it will refuse a running database.
func startZalando(t *testing.T, set string, patches ...string) namespace {
	ns := gated(t)
	ns.Apply(setFor("postgresql", "orders", set), zalando.bareDatabase(patches...))
	ns.awaitRunning()
	ns.FinishBootstrap(zalando.Operator)
	return ns
}

// expectResync wants the operator to get through the Secrets of some users, with no refusal.
func (ns namespace) expectResync(users ...string) {
	ns.T.Helper()
	ns.expectQuiet()
	refused, read := ns.WritesBy(zalando.Account, refusedAs("certlatch")), len(ns.WritesBy(zalando.Account, foundExisting))
	ns.OK(zalando.Poke(ctx, kube, ns.Name, "orders"))
	for _, user := range users {
		ns.Eventually(func() []string { return ns.WritesBy(zalando.Account, foundExisting)[read:] }).Should(ContainElement("create secrets/" + user + zalandoSuffix))
	}
	ns.Expect(ns.WritesBy(zalando.Account, refusedAs("certlatch"))).To(Equal(refused))
}

// On an annotation alone, the operator would start the pods without the passwords, and create no database.
func TestZalandoIsWokenToAWholePass(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	db := ns.Apply(zalando.bareDatabase("patroni: {synchronous_node_count: 2}"))
	applied := db.DeepCopy()
	ns.Eventually(ns.WritesBy).WithArguments(zalando.Account, refusedAs("postgresql/orders is held")).ShouldNot(BeEmpty())
	ns.Apply(zalando.generatingSet())
	ns.awaitRunning()

	steps := ns.WritesBy(zalando.Account, func(w cluster.Request) bool { return foundExisting(w) || created(w) })
	ns.Expect(steps[:slices.Index(steps, "create statefulsets/orders")]).To(ContainElements(
		"create secrets/postgres"+zalandoSuffix, "create secrets/standby"+zalandoSuffix, "create secrets/app"+zalandoSuffix))
	ns.expectQuiet()
	ns.Get(db)
	ns.Expect(db.Object["spec"]).To(Equal(applied.Object["spec"]))
}

func TestAWakeThatWasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	ns := startZalando(t, "unlisted: Generate")
	db := zalando.Database(ns.Name, "orders")
	ns.Patch(db, "spec: {patroni: {loop_wait: -1, ttl: 40}}")
	ns.Eventually(func() any {
		ns.Get(db)
		return db.Object["spec"]
	}).Should(HaveKeyWithValue("patroni", And(HaveLen(1), HaveKey("ttl"))))
}

func TestApplicationsFindWhatZalandoWouldHaveWritten(t *testing.T) {
	t.Parallel()
	const users = `users: {batch_job: [nologin], admin: [], postgres: []}, preparedDatabases: {
		stock: {defaultUsers: true, schemas: {history: {defaultUsers: true}, bare: {defaultUsers: true, defaultRoles: false}}}, plain: {}}`
	logins := func(ns namespace) map[string]string {
		var secrets corev1.SecretList
		ns.List(&secrets)
		found := map[string]string{}
		for _, secret := range secrets.Items {
			if strings.HasSuffix(secret.Name, zalandoSuffix) {
				found[secret.Name] = fmt.Sprint(len(secret.Data), string(secret.Data["username"]), len(secret.Data["password"]) > 0,
					secret.Type, secret.Labels["application"], secret.Labels["cluster-name"])
			}
		}
		return found
	}
	without := ungated(t)
	without.Apply(zalando.bareDatabase(users))
	without.Eventually(without.workloads).ShouldNot(BeEmpty())

	ns := startZalando(t, "unlisted: Generate", users)
	ns.Expect(logins(ns)).To(And(HaveLen(10), Equal(logins(without))))
	ns.Expect(ns.WritesBy(zalando.Account, created)).NotTo(ContainElement(HavePrefix("create secrets/")))
	ns.expectResync("postgres", "batch-job", "stock-history-reader-user")
	ns.Expect(ns.WritesBy(zalando.Account, cluster.Request.Landed)).NotTo(ContainElement(HavePrefix("update secrets/")))
}

func TestNoLaterChangeHaltsZalando(t *testing.T) {
	t.Parallel()
	for _, policy := range policies {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			ns := startZalando(t, fmt.Sprintf(`unlisted: %s, secrets: [{name: postgres%s, role: superuser, source: Generate},
  {name: standby%[2]s, role: standby, source: Generate}, {name: app%[2]s, role: password, source: Generate}]`, policy, zalandoSuffix))
			ns.expectQuiet()
			refused := ns.WritesBy(zalando.Account, refusedAs("certlatch"))

			const grown = "enableLogicalBackup: true, users: {reports: []}, preparedDatabases: {stock: {defaultUsers: true}}"
			for _, pooler := range []bool{true, false, true} {
				ns.Apply(zalando.bareDatabase(grown, fmt.Sprint("enableConnectionPooler: ", pooler)))
				ns.Eventually(func() bool { return ns.Data("pooler"+zalandoSuffix) != nil }).Should(Equal(pooler))
			}
			ns.expectAccepted("reports"+zalandoSuffix, "stock-owner-user"+zalandoSuffix)
			ns.expectResync("postgres", "app", "reports", "stock-owner-user", "pooler")
			ns.Expect(ns.Set("orders")).To(BeReady())
			ns.Expect(ns.WritesBy(zalando.Account, refusedAs("certlatch"))).To(Equal(refused))
		})
	}
}

func TestZalandoMayRotateAPasswordThatCertlatchGenerated(t *testing.T) {
	t.Parallel()
	const name = "app" + zalandoSuffix
	ns := startZalando(t, "unlisted: Generate")
	first := ns.Data(name)["password"]
	ns.Apply(zalando.bareDatabase("usersWithInPlaceSecretRotation: [app]"))
	ns.EventuallySecret(name).Should(And(HaveField("Data", HaveKey("nextRotation")), HaveField("Labels", Not(HaveKey(v1alpha1.SetLabel)))))
	ns.Eventually(ns.Annotations).ShouldNot(HaveKeyWithValue("certlatch.io/reserved", ContainSubstring(name)))

	ns.Patch(ns.Secret(name), `stringData: {nextRotation: "2020-01-01T00:00:00Z"}`)
	ns.expectResync("app")
	ns.EventuallyData(name).ShouldNot(HaveKeyWithValue("password", first))
	ns.expectQuiet()
	ns.Expect(ns.Data(name)).NotTo(HaveKeyWithValue("password", first))
	ns.Expect(ns.Set("orders")).To(And(BeReady(), HaveField("Status.Secrets", ContainElement(And(
		HaveField("Name", name), HaveField("Owner", v1alpha1.OwnerExternal), HaveField("Reason", "Valid"))))))
}

func TestPasswordsOutliveADatabaseThatZalandoDeletes(t *testing.T) {
	t.Parallel()
	ns := startZalando(t, "unlisted: Generate")
	ns.expectResync("postgres")
	before := ns.Secret(zalando.needed)
	ns.Delete(zalando.Database(ns.Name, "orders"))
	ns.EventuallySecret(zalando.needed).ShouldNot(HaveField("UID", before.UID))
	ns.Eventually(ns.workloads).Should(BeEmpty())
	ns.Eventually(ns.Annotations).ShouldNot(HaveKey("certlatch.io/released"))

	ns.Apply(zalando.bareDatabase())
	ns.awaitRunning()
	ns.Expect(ns.Data(zalando.needed)).To(Equal(before.Data))
}

func TestZalandoIsHeldBeforeCertlatchKnowsTheDatabase(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	meta := func(name string, labels map[string]string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: ns.Name, Name: name, Labels: labels}
	}
	try := func(object client.Object) error { return ns.DryRun(object, client.FieldOwner("postgres-operator")) }
	headless := corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}
	ns.Eventually(try).WithArguments(&corev1.Service{ObjectMeta: meta("orders", zalando.volume), Spec: headless}).Should(MatchError(ContainSubstring("postgresql/orders is held")))
	ns.Expect(try(&corev1.Service{ObjectMeta: meta("other", nil), Spec: headless})).To(Succeed(), "other operators have the same name")
	ns.Expect(try(&corev1.Secret{ObjectMeta: meta("app"+zalandoSuffix, zalando.volume)})).To(MatchError(ContainSubstring("postgresql/orders is held")), "a resync begins with these")
	for _, user := range []string{ns.Name + ".app", "sales-owner-user"} {
		ns.Expect(try(&corev1.Secret{ObjectMeta: meta(user+zalandoSuffix, zalando.volume)})).To(Succeed(), "its database may be in another namespace")
	}
}
