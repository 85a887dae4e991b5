package profiles

import (
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/pki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const xtraDBKind = "PerconaXtraDBCluster"

var xtraDB = subject{
	Operator: operators.XtraDB, folder: "xtradb",
	external: "orders-users", data: "root: first, xtrabackup: b7Qx, monitor: m4Lp, proxyadmin: p9Zr, operator: o2Wn, replication: r6Ty",
	generated: []string{"orders-ssl", "orders-ssl-internal"}, own: "internal-orders",
	bare: "secretsName: null", needed: "orders-secrets", madeUp: true,
	volume: map[string]string{
		"app.kubernetes.io/name": "percona-xtradb-cluster", "app.kubernetes.io/instance": "orders", "app.kubernetes.io/component": "pxc",
	},
}

func (ns namespace) statefulSetNames() (names []string) {
	for _, workload := range ns.StatefulSets() {
		names = append(names, workload.Name)
	}
	return names
}

func TestXtraDBGetsAllThatItsOperatorWouldHaveMade(t *testing.T) {
	t.Parallel()
	database := xtraDB.bareDatabase("tls: {SANs: [mysql.example.com]}")
	alone, ns := ungated(t), gated(t)
	alone.Apply(database)
	ns.Apply(database, xtraDB.generatingSet())
	alone.Eventually(alone.statefulSetNames).Should(ContainElement("orders-pxc"))
	ns.Eventually(ns.statefulSetNames).Should(ContainElement("orders-pxc"))

	for _, name := range []string{"orders-secrets", "orders-ssl", "orders-ssl-internal"} {
		theirs, ours := alone.ExistingSecret(name), ns.ExistingSecret(name)
		ns.Expect(ours.Labels).To(HaveKey(v1alpha1.SetLabel))
		ns.Expect(slices.Sorted(maps.Keys(ours.Data))).To(Equal(slices.Sorted(maps.Keys(theirs.Data))), name)
		ns.Expect(ours.Type).To(Equal(theirs.Type), name)
		if ours.Type != corev1.SecretTypeTLS {
			continue
		}
		own, _ := pki.Parse(theirs.Data)
		generated, _ := pki.Parse(ours.Data)
		ns.Expect(generated.Leaf().PublicKeyAlgorithm).To(Equal(x509.RSA))
		ns.Expect(own.Leaf().DNSNames).To(ContainElement("mysql.example.com"))
		for _, host := range own.Leaf().DNSNames {
			ns.Expect(generated.Leaf().DNSNames).To(ContainElement(strings.Replace(host, alone.Name, ns.Name, 1)), name)
		}
	}
	ns.Expect(ns.Data("internal-orders")).To(Equal(ns.Data("orders-secrets")), "the pods read the operator's copy")

	// certlatch follows a renewal by the hashes that the operator puts on the pods.
	db := must.Get(profile.Find(v1alpha1.DatabaseReference{Kind: xtraDBKind})).Read(ns.Parse(database)[0])
	first := db.PodAnnotations("", ns.Data)
	ns.FinishBootstrap(xtraDB.Operator)
	ns.Annotate(ns.Set("orders"), v1alpha1.RenewAnnotation, "now")
	ns.Eventually(func(g Gomega) {
		nodes := &appsv1.StatefulSet{ObjectMeta: ns.Meta("orders-pxc")}
		ns.Get(nodes)
		hashes := db.PodAnnotations("", ns.Data)
		g.Expect(hashes).To(HaveLen(2))
		for annotation, hash := range hashes {
			g.Expect(hash).NotTo(Equal(first[annotation]))
			g.Expect(nodes.Spec.Template.Annotations).To(HaveKeyWithValue(annotation, hash))
		}
	}).Should(Succeed())

	// What the operator made passes the checks, so a running database can be adopted.
	alone.ApplySet("orders", "database: {kind: "+xtraDBKind+", name: orders}")
	alone.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", And(HaveLen(3), HaveEach(HaveField("Reason", "Valid"))))))
}

// The operator's copy of the passwords has no owner and no label, and its name begins like a neighbour's.
func TestXtraDBIsHeldBesideOneThatRuns(t *testing.T) {
	t.Parallel()
	ns := gated(t)
	ns.Apply(xtraDB.bareDatabase(), xtraDB.generatingSet())
	ns.awaitRunning()
	neighbour := strings.NewReplacer("orders", "orders-eu")
	ns.Apply(neighbour.Replace(xtraDB.secret()), neighbour.Replace(xtraDB.database()))
	ns.Eventually(ns.WritesBy).WithArguments(xtraDB.Account, refusedAs("is held")).Should(ContainElement("create secrets/internal-orders-eu"))
	ns.Expect(ns.WritesBy(xtraDB.Account, created)).NotTo(ContainElement(MatchRegexp("(secrets|statefulsets)/.*orders-eu")))

	// No other set can reserve that copy.
	ns.Apply(strings.ReplaceAll(xtraDB.database(), "orders", "other"))
	ns.ApplySet("other", "database: {kind: "+xtraDBKind+", name: other}, secrets: [{name: internal-orders-eu, role: opaque}, {name: other-users, role: users}]")
	ns.Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/reserved", ContainSubstring("other-users")))
	ns.Apply(neighbour.Replace(xtraDB.set()))
	ns.Eventually(ns.statefulSetNames).Should(ContainElement("orders-eu-pxc"))
}

// The two operators give their objects the same labels, and their Secrets the same default names.
func TestXtraDBSharesANamespaceAndANameWithMongoDB(t *testing.T) {
	if operators.Percona.IsReal() {
		t.Skip("Percona's real operator for MongoDB does not run in this suite")
	}
	t.Parallel()
	type side struct{ account, set, kind, workload, volume string }
	mysql := side{xtraDB.Account, "mysql", xtraDBKind, "orders-pxc", "datadir-orders-pxc-0"}
	mongo := side{operators.Percona.Account, "mongo", "PerconaServerMongoDB", "orders-rs0", "mongod-data-orders-rs0-0"}
	labels := map[side]map[string]string{
		mysql: xtraDB.volume, mongo: {"app.kubernetes.io/instance": "orders", "app.kubernetes.io/managed-by": mongo.account},
	}
	for first, second := range map[side]side{mysql: mongo, mongo: mysql} {
		t.Run(first.set+" first", func(t *testing.T) {
			t.Parallel()
			ns := gated(t)
			start := func(s side) {
				ns.ApplySet(s.set, "database: {kind: "+s.kind+", name: orders}, unlisted: Generate")
				ns.EventuallySet(s.set).Should(BeReleased())
				ns.Eventually(ns.statefulSetNames).Should(ContainElement(s.workload))
			}
			ns.Apply(xtraDB.bareDatabase("sslSecretName: orders-mysql-ssl, sslInternalSecretName: orders-mysql-ssl-internal"),
				"{apiVersion: psmdb.percona.com/v1, kind: PerconaServerMongoDB, metadata: {name: orders}, spec: {replsets: [{name: rs0, size: 3}]}}")
			start(first)
			// The StatefulSet of a real operator brings its own.
			volume := operators.Volume(metav1.ObjectMeta{Namespace: ns.Name, Name: first.volume, Labels: labels[first]})
			ns.OK(client.IgnoreAlreadyExists(ns.Client.Create(ctx, volume)))
			ns.Eventually(func() map[string]string {
				ns.Get(volume)
				return volume.Annotations
			}).Should(HaveKey(profile.MarkAnnotation(profile.Of(ns.Set(first.set)))))
			refusals := len(ns.WritesBy(second.account, refusedAs("certlatch")))
			ns.Eventually(func() int {
				ns.OK(xtraDB.Poke(ctx, kube, ns.Name, "orders"))
				ns.OK(operators.Percona.Poke(ctx, kube, ns.Name, "orders"))
				return len(ns.WritesBy(second.account, refusedAs("certlatch")))
			}).Should(BeNumerically(">", refusals))
			ns.Expect(ns.WritesBy(second.account, created)).To(BeEmpty())

			start(second)
			ns.Expect(ns.Set(first.set)).To(BeReleased())
			ns.Expect(ns.WritesBy(mysql.account, created)).NotTo(ContainElement(And(HavePrefix("create secrets/"), Not(HaveSuffix("/internal-orders")))))
			ns.Expect(ns.WritesBy(mongo.account, created)).NotTo(ContainElement(And(HavePrefix("create secrets/"), Not(HaveSuffix("/internal-orders-users")))))
		})
	}
}

// expectXtraDBToGoOn waits for a pass of the operator over the present spec that ends without an error.
func (ns namespace) expectXtraDBToGoOn(change string) {
	ns.T.Helper()
	ns.Eventually(func(g Gomega) {
		db := xtraDB.Database(ns.Name, "orders")
		ns.Get(db)
		g.Expect(db.Object["status"]).To(And(
			HaveKeyWithValue("observedGeneration", db.GetGeneration()), HaveKeyWithValue("state", BeElementOf("initializing", "ready"))))
	}).Should(Succeed(), change)
	service := &corev1.Service{ObjectMeta: ns.Meta("orders-pxc-unready")}
	ns.Eventually(ns.Client.Delete).WithArguments(ctx, service).Should(Succeed(), change)
	ns.OK(xtraDB.Poke(ctx, kube, ns.Name, "orders"))
	ns.Eventually(ns.Client.Get).WithArguments(ctx, ns.Key(service.Name), service).Should(Succeed(), change)
}

func TestNoChangeToItsSpecHaltsXtraDB(t *testing.T) {
	t.Parallel()
	const (
		plain   = "tls: {enabled: false}, unsafeFlags: {tls: true}"
		withTLS = "tls: {enabled: true}"
	)
	for _, policy := range policies {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			ns := gated(t)
			set := func(users string) string {
				return setFor(xtraDBKind, "orders", fmt.Sprintf("unlisted: %s, secrets: [{name: %s, role: users, source: Generate}]", policy, users))
			}
			change := func(patch string) {
				// The real operator writes to the spec itself, when TLS comes or goes.
				ns.Patch(xtraDB.Database(ns.Name, "orders"), "spec: {"+patch+"}")
				ns.expectXtraDBToGoOn(patch)
			}
			ns.Apply(xtraDB.bareDatabase(plain), set("orders-secrets"))
			ns.awaitRunning()
			ns.FinishBootstrap(xtraDB.Operator)
			passwords := ns.Data("orders-secrets")

			// The operator deletes both certificates when TLS goes.
			for range 2 {
				change(withTLS)
				ns.expectAccepted("orders-ssl", "orders-ssl-internal")
				change(plain)
				ns.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", HaveLen(1))))
				ns.EventuallyData("orders-ssl").Should(BeEmpty())
			}
			change("haproxy: {enabled: false}, proxysql: {enabled: true, size: 2, image: registry.invalid/proxysql, volumeSpec: {emptyDir: {}}}")
			ns.Eventually(ns.statefulSetNames).Should(ContainElement("orders-proxysql"))

			// The operator would make a Secret that it finds missing before certlatch has heard of the name.
			ns.Apply(set("renamed"))
			ns.EventuallyData("renamed").ShouldNot(BeEmpty())
			change("secretsName: renamed")
			ns.expectAccepted("renamed")

			change("vaultSecretName: later, pxc: {envVarsSecret: variables}, users: [{name: ann, passwordSecretRef: {name: anns}}]")
			ns.EventuallySet("orders").Should(And(HaveCondition("Ready", "False", "WaitingForSecret"), HaveCondition("Released", "True", "Released")))
			ns.Expect(ns.Data("orders-secrets")).To(Equal(passwords))
		})
	}
}

func TestXtraDBGetsNewPasswordsWhileItRuns(t *testing.T) {
	if xtraDB.IsReal() {
		t.Skip("the real operator would wait for a real database")
	}
	t.Parallel()
	const custom = "orders-custom-user-secret"
	for _, policy := range policies {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			ns := gated(t)
			reportReady := func() { ns.OK(xtraDB.Bootstrap(ctx, kube, ns.Name, "orders")) }
			const plain = "allowUnsafeConfigurations: true"
			ns.Apply(xtraDB.bareDatabase(plain), setFor(xtraDBKind, "orders", "unlisted: "+string(policy)+", secrets: [{name: orders-secrets, role: users, source: Generate}]"))
			ns.awaitRunning()
			ns.FinishBootstrap(xtraDB.Operator)

			users, earlier := "", map[string][]byte{}
			for _, user := range []string{"reports", "billing"} {
				users += "{name: " + user + "},"
				ns.Apply(xtraDB.bareDatabase(plain, "users: ["+users+"]"))
				ns.EventuallyData(custom).Should(HaveKey(user))
				ns.expectAccepted(custom)
				earlier[user] = ns.Data(custom)[user]
				ns.Expect(ns.Data(custom)).To(Equal(earlier))
			}
			ns.expectBack(custom, reportReady)

			// The operator makes another Secret of its own for this.
			old := ns.Data("orders-secrets")["root"]
			ns.Annotate(ns.Set("orders"), v1alpha1.RotatePasswordsAnnotation, "orders-secrets@1")
			ns.EventuallyData("internal-orders").Should(HaveKeyWithValue("root", Not(Equal(old))))
			ns.Expect(ns.Data("internal-orders")).To(HaveKeyWithValue("root", ns.Data("orders-secrets")["root"]))
			ns.Expect(ns.Data("orders-mysql-init")).NotTo(BeEmpty())
		})
	}
}
