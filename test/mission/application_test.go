package mission

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// wiki tries its connection string once a second, from the moment that it starts.
const wiki = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: wiki, annotations: {certlatch.io/on-change: restart}}, spec: {
	selector: {matchLabels: {app: wiki}}, template: {metadata: {labels: {app: wiki}}, spec: {
		terminationGracePeriodSeconds: 1,
		containers: [{name: web, image: "` + postgresImage + `",
			command: [sh, -c, 'while :; do psql "$URL" -c select >/dev/null 2>&1 && echo "wiki $HOSTNAME connected" || echo "wiki $HOSTNAME failed"; sleep 1; done'],
			env: [{name: URL, valueFrom: {secretKeyRef: {name: orders-app, key: uri}}}]}]}}}}`

func TestAnApplicationFollowsANewPasswordInTheOperatorsOwnKeys(t *testing.T) {
	requiresReal(t, operators.CloudNativePG)
	db := cloudNativePG{namespace{NewNamespace(t, kube.Cluster)}}
	pushPostgreSQL()
	attempts := func() []string { return Submatches(` wiki (wiki-.*)`, node.Log(kube.Cluster, db.Name)) }

	db.step("The operator writes the Secrets, and an application connects.")
	db.Apply(`{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: orders}, spec: {
		instances: 1, imageName: "` + postgresImage + `", storage: {size: 1Gi}, enableSuperuserAccess: true}}`)
	db.awaitField(clusterOrders, ".status['phase', 'readyInstances']", Equal("Cluster in healthy state 1"))
	db.Apply(wiki)
	db.Eventually(attempts).Should(ContainElement(HaveSuffix(" connected")))
	first, _, _ := strings.Cut(attempts()[0], " ")
	theirs := map[string]map[string][]byte{"orders-app": db.Data("orders-app"), "orders-superuser": db.Data("orders-superuser")}

	db.step("certlatch adopts them, and changes their passwords.")
	for name := range theirs {
		db.Annotate(db.Secret(name), "certlatch.io/owner", "certlatch")
	}
	db.ApplySet("orders", "database: {kind: Cluster, name: orders}",
		"secrets: [{name: orders-app, role: app, source: Generate}, {name: orders-superuser, role: superuser, source: Generate}]")
	db.Eventually(db.set).Should(And(BeReady(), HaveField("Status.Secrets", HaveEach(HaveField("RotatablePasswords", ConsistOf("password"))))))
	db.RunShell(t.TempDir(), "certlatch rotate orders -n shop --passwords orders-app --passwords orders-superuser --wait")
	for name, before := range theirs {
		after := db.Data(name)
		db.Expect(after).To(HaveLen(len(before)))
		db.Expect(after["password"]).NotTo(Equal(before["password"]))
		for key, value := range before {
			db.Expect(string(after[key])).To(Equal(string(bytes.ReplaceAll(value, before["password"], after["password"]))), key)
		}
	}

	db.step("The application is restarted once the operator has applied the password.")
	ofSuccessor := func() []string {
		return slices.DeleteFunc(attempts(), func(attempt string) bool { return strings.HasPrefix(attempt, first) })
	}
	db.Eventually(ofSuccessor).Should(ContainElement(HaveSuffix(" connected")))
	db.Expect(ofSuccessor()).To(HaveEach(HaveSuffix(" connected")))
	t.Logf("the first pod failed %d times", len(slices.DeleteFunc(attempts(), func(a string) bool { return a != first+" failed" })))
}
