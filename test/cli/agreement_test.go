package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

type finding struct{ Reason, Message string }

func (n namespace) check(manifests ...string) []finding {
	var result struct{ Findings []finding }
	checked := certlatch(n.T, strings.Join(manifests, "\n---\n"), "check", "-f", "-", "-n", n.Name, "-o", "json")
	n.Expect(checked).To(says(1))
	n.Expect(json.Unmarshal([]byte(checked.Out), &result)).To(Succeed())
	return result.Findings
}

func checkAgreesWithTheController(n namespace) {
	root := testpki.Root("company")
	mismatched := root.Leaf("app", testpki.Names("app.example")).Data(root)
	mismatched["tls.key"] = root.Leaf("other").Data(root)["tls.key"]

	// Each is a set's name, the reason that it gets, and its spec.
	faults := [][3]string{
		{"events", "WaitingForSecret", eventsSet},
		{"newline", "InvalidSecret", "secrets: [{name: newline, role: password}]"},
		{"renamed", "InvalidSecret", "secrets: [{name: copy, role: opaque, keys: [{name: token}], from: {name: newline}}]"},
		{"key", "InvalidSecret", "secrets: [{name: mismatched, role: tls}]"},
		{"a-writer", "SecretsReady", "secrets: [{name: contested, role: password, source: Generate}]"},
		{"rival", "OwnershipConflict", "secrets: [{name: contested, role: password, source: Generate}]"},
		{"role", "InvalidSpec", "secrets: [{name: users, role: users}]"},
		{"kind", "InvalidSpec", "database: {kind: Oracle, name: db}"},
		{"second", "DuplicateDatabase", eventsSet},
		{"broken", "InvalidDatabase", "database: {kind: ScyllaCluster, name: broken}"},
		{"carts", "SecretsReady", "database: {kind: CassandraDatacenter, name: dc1}, secrets: [{name: redhat, role: pullSecret}]"},
	}
	manifests := []string{
		shared("scylla"), shared("cassandra"), shared("redhat"), account("default", "redhat"),
		strings.NewReplacer("name: events", "name: broken", "scylla-agent-config", "Not_A_Name").Replace(shared("scylla")),
		SecretManifest("newline", `username: app, password: "hunter2Xq81LmPz7\n"`),
		fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: mismatched}, data: %s}", must.Get(json.Marshal(mismatched))),
	}
	n.Apply(manifests...)

	var said []finding
	for _, fault := range faults {
		manifests = append(manifests, SetManifest(fault[0], fault[2]))
		n.Apply(SetManifest(fault[0], fault[2]))
		status := n.await(fault[0], "Ready", fault[1]).Status
		for _, secret := range status.Secrets {
			if secret.Message != "" {
				said = append(said, finding{secret.Reason, secret.Message})
			}
		}
		switch ready := meta.FindStatusCondition(status.Conditions, "Ready"); {
		case len(status.Secrets) > 0:
		case ready.Reason == "InvalidDatabase":
			said = append(said, finding{ready.Reason, ready.Message})
		default:
			said = append(said, finding{ready.Reason, fmt.Sprintf("SecretSet %s/%s: %s", n.Name, fault[0], ready.Message)})
		}
	}
	n.Expect(said).To(HaveLen(len(faults) - 1))
	n.Expect(n.check(manifests...)).To(ConsistOf(said))
}

func checkAgreesWithTheAPIServer(n namespace) {
	for name, c := range map[string]struct{ spec, words string }{
		"unknown":   {"secret: []", "spec.secret"},
		"empty":     {"unlisted: Wait", "give spec.database, spec.secrets or both"},
		"twice":     {"secrets: [{name: a, role: opaque}, {name: a, role: opaque}]", "uplicate"},
		"short":     {"secrets: [{name: a, role: password, keys: [{name: k, length: 4}]}]", "should be greater than or equal to 8"},
		"nameless":  {"secrets: [{name: a, role: tls, source: Generate}]", "a generated certificate needs a name"},
		"freeze":    {eventsSet + ", freeze: {timeout: 2d}", "must be at most 24h"},
		"Uppercase": {eventsSet, "RFC 1123 subdomain"},
	} {
		n.Expect(n.TryApply(SetManifest(name, c.spec))).To(MatchError(ContainSubstring(c.words)))
		n.Expect(n.check(SetManifest(name, c.spec))).To(ConsistOf(And(HaveField("Reason", "InvalidSpec"), HaveField("Message", ContainSubstring(c.words)))))
	}
}

func initReleases(n namespace) {
	n.gate()
	orders := ExampleFile("percona/database", "namespace: shop", "")
	databases := strings.Join([]string{
		orders, shared("scylla"), shared("cassandra"), shared("ledger"),
		strings.Replace(shared("k8ssandra"), ", k8sContext: west", "", 1),
		"{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: billing}, spec: {instances: 1, storage: {size: 1Gi}}}",
	}, "\n---\n")
	sets := certlatch(n.T, databases, "init", "-f", "-")
	n.Expect(sets).To(says(0))
	sets.Out = strings.ReplaceAll(sets.Out, "# source: Generate", "source: Generate")
	n.Expect(certlatch(n.T, databases+"\n---\n"+sets.Out, "check", "-f", "-")).To(says(0, "Clean (checked 6 SecretSets and 6 databases)"))

	// The sets may be in an earlier wave than their databases. Only dc1 has a Secret that comes with its database.
	names := []string{"orders", "events", "ledger", "stock", "billing"}
	n.Apply(sets.Out)
	for _, name := range names {
		n.EventuallySet(name).Should(BeReady())
	}
	n.Apply(databases)
	for _, name := range append(names, "dc1") {
		n.await(name, "Released", "Released")
	}
}
