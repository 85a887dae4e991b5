package profiles

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// The tests of this file change a database that runs, so that it comes to need another Secret.

// growth is such a change.
type growth struct {
	name     string
	operator *operators.Operator
	// before and after are merge patches for the spec of the bare database.
	before, after string
	// first is the Secret that it starts with, if any, and added those that it comes to need.
	first string
	added []string
}

var (
	superuserAccess = growth{
		name: "superuser access", operator: operators.CloudNativePG, after: "enableSuperuserAccess: true",
		first: "{name: orders-app, role: app, source: Generate}", added: []string{"orders-superuser"},
	}
	growths = []growth{
		superuserAccess,
		{
			name: "promotion", operator: operators.CloudNativePG,
			before: `bootstrap: {initdb: null, pg_basebackup: {source: origin, database: orders, owner: orders}}, replica: {enabled: true, source: origin},
				externalClusters: [{name: origin, connectionParameters: {host: origin.invalid}}]`,
			after: "replica: {enabled: false}", added: []string{"orders-app"},
		},
		{
			name: "Reaper and Medusa", operator: operators.K8ssandra,
			after: "reaper: {}, medusa: {storageProperties: {storageProvider: s3, bucketName: backups, credentialsType: role-based}}",
			first: "{name: orders-superuser, role: superuser, source: Generate}", added: []string{"orders-reaper", "orders-reaper-ui", "orders-medusa"},
		},
	}
	policies = []v1alpha1.UnlistedPolicy{v1alpha1.UnlistedGenerate, v1alpha1.UnlistedWait}
)

// running is a database that has bootstrapped.
type running struct {
	namespace
	growth
	policy v1alpha1.UnlistedPolicy
}

func startRunning(t *testing.T, g growth, policy v1alpha1.UnlistedPolicy) running {
	if g.operator.IsReal() && g.operator != operators.K8ssandra {
		t.Skip("the real operator would wait for a real database")
	}
	r, s := running{gated(t), g, policy}, subjectOf(g.operator)
	r.Apply(s.bareDatabase(g.before), setFor(s.Kind.Kind, "orders", fmt.Sprintf("unlisted: %s, secrets: [%s]", policy, g.first)))
	r.awaitRunning()
	r.FinishBootstrap(s.Operator)
	return r
}

func (r running) grow() { r.Apply(subjectOf(r.operator).bareDatabase(r.before, r.after)) }

func (r running) shrink() { r.Apply(subjectOf(r.operator).bareDatabase(r.before)) }

// expectFullPass shows that an operator gets past its Secrets, by deleting what it makes next.
func (ns namespace) expectFullPass(operator *operators.Operator) {
	ns.T.Helper()
	next := ns.Parse("{apiVersion: v1, kind: Service, metadata: {name: orders-ro}}")[0]
	if operator == operators.K8ssandra {
		next = ns.Parse("{apiVersion: replication.k8ssandra.io/v1alpha1, kind: ReplicatedSecret, metadata: {name: orders}}")[0]
	}
	ns.Get(next)
	deleted := next.GetUID()
	ns.Delete(next)
	// A finalizer keeps the old one for a while, and K8ssandra does not hear of its going.
	ns.Eventually(func(g Gomega) {
		g.Expect(operator.Poke(ctx, kube, ns.Name, "orders")).To(Succeed())
		g.Expect(kube.Client.Get(ctx, client.ObjectKeyFromObject(next), next)).To(Succeed())
		g.Expect(next.GetUID()).NotTo(Equal(deleted))
	}).Should(Succeed(), "the operator has stopped")
}

func (r running) expectOperatorToGoOn() {
	r.T.Helper()
	for _, name := range r.added {
		r.EventuallySecret(name).Should(HaveField("Data", HaveKey("password")), name)
	}
	r.expectFullPass(r.operator)
}

func (ns namespace) expectAccepted(secrets ...string) {
	ns.T.Helper()
	for _, name := range secrets {
		ns.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", ContainElement(HaveField("Name", name)))))
	}
}

// expectBack deletes a Secret. One that certlatch made must come back the same. One that the
// operator made after the start stays the operator's to make, and to set in the database.
func (ns namespace) expectBack(name string, poke func()) {
	ns.T.Helper()
	before := ns.Secret(name)
	back := HaveField("Data", HaveLen(len(before.Data)))
	if before.Labels[v1alpha1.SetLabel] != "" {
		ns.awaitReserved(name)
		back = HaveField("Data", before.Data)
	}
	ns.Delete(before)
	ns.Eventually(func() *corev1.Secret {
		poke()
		return ns.Secret(name)
	}).Should(back)
	ns.expectQuiet()
	ns.expectAccepted(name)
}

func (ns namespace) awaitReserved(name string) {
	ns.T.Helper()
	ns.Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/reserved", MatchRegexp(`(^|,)%s(:|,|$)`, name)))
	ns.expectQuiet()
}

func (r running) poke() { r.OK(r.operator.Poke(ctx, kube, r.Name, "orders")) }

func TestARunningDatabaseGetsTheSecretsThatItComesToNeed(t *testing.T) {
	t.Parallel()
	for _, g := range growths {
		for _, policy := range policies {
			t.Run(fmt.Sprintf("%s/%s", g.name, policy), func(t *testing.T) {
				t.Parallel()
				r := startRunning(t, g, policy)
				r.grow()
				r.expectOperatorToGoOn()
				r.expectAccepted(g.added...)
				r.expectBack(g.added[0], r.poke)
			})
		}
	}
}

func TestASuppliedSecretThatCameLaterIsNotReplacedByTheOperator(t *testing.T) {
	t.Parallel()
	r := startRunning(t, superuserAccess, v1alpha1.UnlistedWait)
	r.Apply(SecretManifest("orders-superuser", "username: postgres, password: Jq4vN8xwT2mK"))
	r.grow()
	r.expectOperatorToGoOn()
	r.awaitReserved("orders-superuser")

	r.Delete(r.Secret("orders-superuser"))
	r.poke()
	r.Eventually(r.WritesBy).WithArguments(r.operator.Account, refusedAs("orders-superuser is reserved")).ShouldNot(BeEmpty())
	r.EventuallySet("orders").Should(HaveCondition("Ready", "False", "WaitingForSecret", "/orders-superuser"))
}

func TestSuperuserAccessMayGoOffAndOnAgain(t *testing.T) {
	t.Parallel()
	for _, policy := range policies {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			r := startRunning(t, superuserAccess, policy)
			for range 2 {
				r.grow()
				r.expectOperatorToGoOn()
				r.expectAccepted(r.added...)

				// The operator deletes the Secret if it made it.
				r.shrink()
				r.expectFullPass(r.operator)
				r.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", HaveLen(1))))
			}
		})
	}
}

// This test runs alone, so all its databases share one stop of the controller.
func TestARunningDatabaseGrowsWhileTheControllerIsStopped(t *testing.T) {
	var all []running
	for _, g := range growths {
		for _, policy := range policies {
			all = append(all, startRunning(t, g, policy))
		}
	}
	kube.Controller.Stop()
	func() {
		defer func() { all[0].OK(kube.RestartController(ctx)) }()
		for _, r := range all {
			r.grow()
			r.expectOperatorToGoOn()
		}
	}()
	for _, r := range all {
		made := r.Data(r.added[0])
		r.expectAccepted(r.added...)
		r.Expect(r.Data(r.added[0])).To(Equal(made))
	}
}

func TestPerconaGetsAPasswordForEachNewUser(t *testing.T) {
	if operators.Percona.IsReal() {
		t.Skip("the real operator would wait for a real database")
	}
	t.Parallel()
	const passwords = "orders-custom-user-secret"
	for _, policy := range policies {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			ns := gated(t)
			// With no pods, the stand-in cannot tell by itself that the database is ready.
			reportReady := func() { ns.OK(operators.Percona.Bootstrap(ctx, kube, ns.Name, "orders")) }
			database := "{apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, metadata: {name: orders}, spec: {replsets: [{name: rs0, size: 3}]}}"
			ns.Apply(database, setFor("PerconaServerMongoDB", "orders", "unlisted: "+string(policy)+`, secrets: [
  {name: percona-server-mongodb-users, role: users, source: Generate}, {name: orders-mongodb-keyfile, role: keyFile, source: Generate},
  {name: orders-ssl, role: ssl, source: Generate}, {name: orders-ssl-internal, role: sslInternal, source: Generate},
  {name: orders-mongodb-encryption-key, role: encryptionKey, source: Generate}]`))
			ns.awaitRunning()
			ns.FinishBootstrap(operators.Percona)

			var users string
			earlier := map[string][]byte{}
			for _, user := range []string{"reports", "billing"} {
				users += fmt.Sprintf("{name: %s, db: admin, roles: [{name: read, db: %[1]s}]},", user)
				ns.Apply(patched(database, "users: ["+users+"]"))
				ns.Eventually(func() *corev1.Secret {
					reportReady()
					return ns.Secret(passwords)
				}).Should(HaveField("Data", HaveKey(user)))
				ns.expectQuiet()
				ns.expectAccepted(passwords)
				earlier[user] = ns.Data(passwords)[user]
				ns.Expect(ns.Data(passwords)).To(Equal(earlier))
			}
			ns.expectBack(passwords, reportReady)
		})
	}
}
