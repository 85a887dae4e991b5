package cli

import (
	"encoding/json"
	"strings"

	. "github.com/onsi/gomega"

	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func allNamespaces(n namespace) {
	other, ungated := namespace{NewNamespace(n.T, n.Cluster)}, namespace{NewNamespace(n.T, n.Cluster)}
	name := "db-" + n.Name
	database := "{apiVersion: scylla.scylladb.com/v1, kind: ScyllaCluster, metadata: {name: " + name + "}, spec: {}}"
	n.gate()
	other.gate()
	n.Apply(database, SetManifest("first", "database: {kind: ScyllaCluster, name: "+name+"}"))
	other.Apply(database)
	ungated.Apply(database)

	// A set in one namespace does not speak for a database of the same name in another.
	n.Expect(ungated.status("-A")).To(And(
		says(0, n.Name+": ScyllaCluster/"+name+" (SecretSet first): ", other.Name+": ScyllaCluster/"+name+": Held: no SecretSet names it"),
		omits(ungated.Name)))

	var report struct{ Items []struct{ Namespace string } }
	n.OK(json.Unmarshal([]byte(n.status("-A", name, "-o", "json").Out), &report))
	n.Expect(report.Items).To(ConsistOf(HaveField("Namespace", n.Name), HaveField("Namespace", other.Name)))
	n.Expect(n.status("-A", "absent")).To(And(says(1), HaveField("Err", ContainSubstring(`no namespace has a SecretSet or gated database named "absent"`))))
}

func absentTrustBundle(n namespace) {
	const (
		bundle      = "trustBundle: {name: clients}"
		password    = "{name: login, role: password, source: Generate}"
		certificate = "{name: web, role: tls, source: Generate, tls: {dnsNames: [web]}}"
	)
	allSay := func(reason, message string, manifests ...string) {
		n.T.Helper()
		n.Apply(manifests...)
		n.await("app", "Published", reason)
		n.Expect(n.status()).To(says(0, "The trust bundle is not published ("+reason+"): ConfigMap "+n.Name+"/clients "+message))
		n.Expect(n.doctor()).To(says(0, "but 1 warning", message))
		n.Expect(certlatch(n.T, strings.Join(manifests, "\n---\n"), "check", "-f", "-")).To(says(1, "warning: ", message))
	}
	allSay("InvalidSpec", "cannot be written, because no Secret of the set has a server's certificate", SetManifest("app", bundle, "secrets: ["+password+"]"))

	// A certificate may yet come from someone else, or with the database.
	n.ApplySet("app", bundle, "secrets: [{name: issued, role: tls}]")
	n.await("app", "Published", "WaitingForSecret")
	n.Expect(n.status()).To(says(0, "is written once the set has a certificate"))
	n.ApplySet("early", "trustBundle: {name: early}", eventsSet)
	n.await("early", "Published", "WaitingForSecret")
	n.Delete(n.Set("early"))

	const foreign = "{apiVersion: v1, kind: ConfigMap, metadata: {name: clients}}"
	allSay("OwnershipConflict", "exists, and this set did not make it", foreign, SetManifest("app", bundle, "secrets: ["+certificate+"]"))
	n.Delete(n.Apply(foreign))
	n.await("app", "Published", "Published")
	n.Expect(n.status()).To(And(says(0, "SecretSet app: Ready"), omits("trust bundle")))
}
