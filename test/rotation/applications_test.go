package rotation

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
)

func TestApplicationsStayConnectedThroughARenewalAndARotation(t *testing.T) {
	db, apps := startWithApplications(t)
	old := db.roots("orders-tls")

	db.request(v1alpha1.RenewAnnotation, "1")
	db.Eventually(db.set).Should(beRollingOut())
	db.killLeader()
	db.Eventually(db.set).Should(beSettled())
	apps.Expect(apps.starts("restarts")).To(Equal(2))

	apps.run("forgotten", "")
	db.request(v1alpha1.RotateAnnotation, "1")
	db.Eventually(db.set).Should(beAtStep("Trust"))
	db.killLeader()
	stopped := awaitApproval("Trust", "Deployment "+apps.Name+"/forgotten is behind", "restart it", "annotate it", "spec.overrides")
	db.Eventually(db.set).Should(And(stopped, HaveCondition("InUse", "False", "ReadersBehind", "forgotten")))
	db.Consistently(db.set).Should(stopped)
	db.Expect(db.RunShell(".", "certlatch status orders -n shop || true")).To(And(
		MatchRegexp(`ConfigMap orders-ca +Deployment %s/forgotten +- +Behind`, apps.Name),
		MatchRegexp(`ConfigMap orders-ca +Deployment %s/reloads +reload +Current`, apps.Name)))

	apps.Annotate(&appsv1.Deployment{ObjectMeta: apps.Meta("forgotten")}, v1alpha1.OnChangeAnnotation, v1alpha1.OnChangeRestart)
	for _, step := range []v1alpha1.RotationStep{"Switch", "Drop"} {
		db.Eventually(db.set).Should(beAtStep(step))
		db.killLeader()
	}
	db.Eventually(db.set).Should(beSettled())
	db.expectOneNewRoot(old, "orders-tls", "checkout-tls")
	apps.Expect(apps.bundle()).To(Equal(db.bundle()))

	ended := time.Now()
	for name, starts := range map[string]int{"restarts": 1 + 1 + 3, "forgotten": 1 + 3, "reloads": 1} {
		apps.awaitConnection(name, ended)
		apps.Expect(apps.lines("failed", name)).To(BeEmpty())
		apps.Expect(apps.starts(name)).To(Equal(starts), name)
		t.Logf("%s made %d connections, and none failed", name, len(apps.lines("connected", name)))
	}
	db.Expect(db.restarts()).To(HaveEach(0))
	db.AwaitQuiet(8, time.Second, time.Minute)
	apps.AwaitQuiet(8, time.Second, time.Minute)
}

func TestApplicationsConnectAgainAfterAPasswordChange(t *testing.T) {
	const password = "p@ss/w:rd?#%41 &sslmode=disable"
	db, apps := startWithApplications(t)
	db.PutSecret("checkout-login", data{"password": []byte(password)})
	db.Eventually(db.set).Should(HaveField("Status.Secrets", ContainElement(HaveReason("SecretChanged"))))
	db.asAdmin("alter role checkout password '" + password + "'")
	changed := time.Now()
	apps.Eventually(apps.lines).WithArguments("failed", "reloads").ShouldNot(BeEmpty())
	db.consent()

	for name, starts := range map[string]int{"restarts": 2, "reloads": 1} {
		apps.awaitConnection(name, changed)
		apps.Expect(apps.starts(name)).To(Equal(starts), name)
	}
	db.Eventually(db.set).Should(beSettled())
	db.Expect(db.restarts()).To(HaveEach(0))
	for _, name := range []string{"restarts", "reloads"} {
		failures := apps.lines("failed", name)
		apps.Expect(failures).To(HaveEach(ContainSubstring("password authentication failed")))
		t.Logf("%s could not connect for %s", name, timeOf(failures[len(failures)-1]).Sub(timeOf(failures[0]))+time.Second)
	}
}

// applications is a namespace whose pods connect to a database in another, again and again.
type applications struct{ *namespace }

// connect copies what it needs before the loop or, for an application that reloads, in each turn.
// The kubelet replaces the folder ..data as a whole, so a certificate and its key belong together.
const connect = `
load() {
  until cp "$(readlink -f /tls/..data)"/tls.* /ca/ca.crt /login/uri /tmp; do sleep 0.1; done
  chmod 600 /tmp/tls.* /tmp/ca.crt /tmp/uri
}
echo "started $NAME $(date +%s)"
load
while sleep 0.5; do
  [ "$ON_CHANGE" != reload ] || load
  began=$(date +%s)
  if answer=$(psql "$(cat /tmp/uri)" -Atc 'select 1' 2>&1); then echo "connected $NAME $began"; else echo failed $NAME $began $answer; fi
done`

// startWithApplications runs PostgreSQL, which reloads its certificates whenever it is probed, so that
// no connection has the excuse of a restart.
func startWithApplications(t *testing.T) (postgreSQL, applications) {
	db := postgreSQL{gated(t)}
	apps := applications{&namespace{NewNamespace(t, kube.Cluster)}}
	t.Cleanup(func() { apps.DeleteAll(&appsv1.Deployment{}) })
	shared := "shareWith: [{namespace: " + apps.Name + "}]"
	from := func(name string) string {
		return fmt.Sprintf("name: %s, from: {namespace: %s, name: %[1]s}", name, db.Name)
	}

	apps.ApplySet("checkout", "trustBundle: {"+from("orders-ca")+"}", secrets("{role: tls, "+from("checkout-tls")+"}", "{role: opaque, "+from("orders-app")+"}"))
	db.PutSecret("checkout-login", data{"password": []byte("the-first-password")})
	db.Apply(secretSet("StatefulSet", "trustBundle: {name: orders-ca, "+shared+"}", secrets(
		"{name: orders-tls, role: tls, source: Generate, tls: {dnsNames: [orders, orders.shop.svc.cluster.local], subject: {commonName: postgres}}}",
		"{name: orders-admin, role: password, source: Generate, keys: [{name: password}]}",
		"{name: checkout-tls, role: tls, source: Generate, tls: {subject: {commonName: checkout}}, "+shared+"}",
		`{name: orders-app, role: password, from: {name: checkout-login}, `+shared+`, keys: [{name: password}, {name: uri, template:
			"postgresql://checkout:{{ urlescape .password }}@orders.shop.svc.cluster.local/postgres?sslmode=verify-full"}]}`)),
		strings.NewReplacer(
			"kind: StatefulSet, metadata: {", "kind: StatefulSet, metadata: {annotations: {certlatch.io/on-change: reload}, ",
			"[pg_isready]", "[sh, -c, pg_isready && pg_ctl reload]").Replace(postgresServer))
	db.awaitSettled(1)
	db.asAdmin("create role checkout login password 'the-first-password'")
	apps.run("restarts", v1alpha1.OnChangeRestart)
	apps.run("reloads", v1alpha1.OnChangeReload)
	return db, apps
}

func (db postgreSQL) asAdmin(statement string) {
	db.T.Helper()
	db.Eventually(db.query).WithArguments(ctx, db.client(), statement).Should(HaveSuffix(" ROLE"))
}

func (apps applications) run(name, onChange string) {
	apps.T.Helper()
	annotations := "{}"
	if onChange != "" {
		annotations = "{certlatch.io/on-change: " + onChange + "}"
	}
	apps.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, annotations: %s}, spec: {
		selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {
			terminationGracePeriodSeconds: 1,
			containers: [{
				name: client, image: %[3]s, command: [sh, -c, %[4]q],
				env: [{name: NAME, value: %[1]s}, {name: ON_CHANGE, value: %[5]q},
					{name: PGSSLCERT, value: /tmp/tls.crt}, {name: PGSSLKEY, value: /tmp/tls.key}, {name: PGSSLROOTCERT, value: /tmp/ca.crt}],
				volumeMounts: [{name: tls, mountPath: /tls}, {name: ca, mountPath: /ca}, {name: login, mountPath: /login}]}],
			volumes: [
				{name: tls, secret: {secretName: checkout-tls}}, {name: ca, configMap: {name: orders-ca}},
				{name: login, projected: {sources: [{secret: {name: orders-app}}]}}]}}}}`,
		name, annotations, postgresImage, connect, onChange))
	apps.awaitConnection(name, time.Now())
}

// lines returns what an application's pods have printed after a word, which begins with the time.
func (apps applications) lines(word, name string) []string {
	return Submatches(" "+word+" "+name+" (.*)", node.Log(kube.Cluster, apps.Name))
}

func timeOf(line string) time.Time {
	return time.Unix(must.Get(strconv.ParseInt(strings.Fields(line)[0], 10, 64)), 0)
}

func (apps applications) starts(name string) int { return len(apps.lines("started", name)) }

func (apps applications) awaitConnection(name string, after time.Time) {
	apps.T.Helper()
	apps.Eventually(apps.lines).WithArguments("connected", name).Should(
		ContainElement(WithTransform(timeOf, BeTemporally(">", after))), func() string { return fmt.Sprint(apps.lines("failed", name)) })
}

// As in Bitnami's chart for Redis, whose master and replicas have one certificate.
func TestTwoStatefulSetsOfOneDatabaseAcceptEachOtherThroughARotation(t *testing.T) {
	ns := gated(t)
	m := ns.runMembers("orders-tls")
	replicas := strings.NewReplacer("{name: orders}", "{name: orders-replicas}", "app: orders", "app: replicas").Replace(statefulSet(2, "orders-tls"))
	ns.Apply(replicas, statefulSet(1, "orders-tls"), secretSet("StatefulSet", secrets(generated)))
	ns.awaitSettled(3)
	old := ns.roots("orders-tls")

	ns.request(v1alpha1.RotateAnnotation, "1")
	ns.expectRolls(3)
	ns.Expect(ns.roots("orders-tls")).To(HaveExactElements(Not(BeElementOf(old))))
	ns.expectAllToHave(m, "orders-tls")
}
