package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestCheckFindsACircleInAnExampleOnlyOnceItHasOne(t *testing.T) {
	type edit struct{ file, pattern, replacement string }
	annotate := func(file, wave string) edit {
		return edit{file, "\nmetadata:\n", "\nmetadata:\n  annotations: {argocd.argoproj.io/sync-wave: '" + wave + "'}\n"}
	}
	for name, c := range map[string]struct {
		tool  string
		edits []edit
		want  string
	}{
		"a late set": {"argocd", []edit{{"orders/secrets/secretset.yaml", `sync-wave: "1"`, `sync-wave: "7"`}},
			"waits for SecretSet shop/orders, which is in wave 7 of Application argocd/orders"},
		"a late Certificate": {"argocd", []edit{annotate("orders/secrets/certificate.yaml", "2")},
			"SecretSet shop/orders waits for Certificate shop/orders, which is in wave 2 of Application argocd/orders"},
		"a reversed dependency": {"flux", []edit{
			{"ordered/orders-database.yaml", "- name: orders-secrets", "- name: certlatch"},
			{"ordered/orders-secrets.yaml", "- name: certlatch", "- name: orders-database"},
		}, "which comes from Kustomization flux-system/orders-secrets, which depends on Kustomization flux-system/orders-database"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, folder := NewWithT(t), filepath.Join(t.TempDir(), "examples", c.tool)
			must.Do(os.CopyFS(folder, os.DirFS(cluster.Path("examples", c.tool))))
			// The excluded lead to folders that have not been copied.
			g.Expect(certlatch(t, "", "check", "-f", folder, "--exclude", "install", "--exclude", "health-checks.yaml")).To(says(0, "Clean (checked 3 SecretSets and 2 databases)"))
			for _, e := range c.edits {
				text := strings.Replace(ReadFile("examples", c.tool, e.file), e.pattern, e.replacement, 1)
				must.Do(os.WriteFile(filepath.Join(folder, e.file), []byte(text), 0o600))
			}
			g.Expect(certlatch(t, "", "check", "-f", folder)).To(says(1, "error: ", c.want, "[CircularOrder]"))
		})
	}
}

const (
	theDatabase = "group: scylla.scylladb.com, kind: ScyllaCluster, namespace: shop, name: events"
	theSet      = "group: certlatch.io, kind: SecretSet, namespace: shop, name: events"
)

// application returns one whose sync has applied the resource first, in wave -1, and not those in wave 0.
func application(name, first, hookPhase string, later ...string) string {
	resources := fmt.Sprintf("{%s, status: Synced, syncWave: -1}", first)
	for _, resource := range later {
		resources += fmt.Sprintf(", {%s, status: OutOfSync}", resource)
	}
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s},
		spec: {destination: {server: "https://kubernetes.default.svc"}},
		status: {health: {status: Progressing}, resources: [%s], operationState: {phase: Running,
			syncResult: {resources: [{%s, status: Synced, syncPhase: Sync, hookPhase: %s}]}}}}`, name, resources, first, hookPhase)
}

// bothSay expects the same words of status and doctor.
func (n namespace) bothSay(parts ...string) {
	n.T.Helper()
	for i := range parts {
		parts[i] = n.Localize(parts[i])
	}
	n.Expect(n.status()).To(says(0, parts...))
	n.Expect(n.doctor()).To(says(1, append(parts, "[CircularOrder]")...))
}

func (n namespace) neitherSeesACircle(args ...string) {
	n.T.Helper()
	n.Expect(n.status(args...)).To(And(says(0, ": Held"), omits("circle")))
	n.Expect(n.doctor(args...)).To(And(says(1, "is held by the gate"), omits("circle"), omits("Application"), omits("Kustomization")))
}

func setInALaterWave(n namespace) {
	n.gate()
	app := n.Apply(shared("scylla"), application("events", theDatabase, "Running", theSet))
	n.bothSay("ScyllaCluster shop/events waits for SecretSet shop/events, which is in wave 0 of Application shop/events " +
		"and so waits for wave -1, which has ScyllaCluster shop/events. That is a circle; move SecretSet shop/events to wave -1 or an earlier one")
	n.Expect(n.status()).To(And(says(0, "Held (CircularOrder)"), omits("apply one")))
	n.Expect(n.doctor()).To(And(says(1, "Faulty (CircularOrder, WaitingForSecret)\n"), omits("certlatch init")))

	// Only its name tells which database a set in git is for.
	n.Apply(application("events", theDatabase, "Running", theSet+"-logins"))
	n.bothSay("If SecretSet shop/events-logins provides that, they wait in a circle", "if git has none")
	n.ApplySet("events-logins", "secrets: [{name: login, role: password, source: Generate}]")
	n.neitherSeesACircle()

	// With no health check for its kind, the wave has passed.
	n.Apply(application("events", theDatabase, "Succeeded", theSet))
	n.neitherSeesACircle()

	n.Apply(application("events", theDatabase, "Running", theSet))
	n.Patch(app, "spec: {destination: {server: 'https://other.example.com'}}")
	n.neitherSeesACircle()
}

func appOfApps(n namespace) {
	const child = "group: argoproj.io, kind: Application, namespace: shop, name: "
	n.gate()
	n.Apply(shared("scylla"), application("database", theDatabase, "Running"),
		application("root", child+"database", "Running", child+"frontend", child+"secrets"))
	n.bothSay("If Application shop/secrets provides that, they wait in a circle, because it is in wave 0 of Application shop/root "+
		"and so waits for wave -1, which has Application shop/database, which waits for the health of ScyllaCluster shop/events; "+
		"move Application shop/secrets to wave -1", "The same goes for Application shop/frontend")

	// An Application that exists syncs whatever its parent waits for.
	n.Apply(application("frontend", theSet, "Running"), application("secrets", theSet, "Running"))
	n.neitherSeesACircle()
}

func writerInALaterWave(n namespace) {
	const (
		certificate = "group: cert-manager.io, kind: Certificate, namespace: shop, name: web"
		issuer      = "group: cert-manager.io, kind: ClusterIssuer, name: company"
	)
	n.gate()
	n.Apply(shared("scylla"), SetManifest("events", eventsSet, "secrets: [{name: web, role: tls, from: {name: issued}}]"),
		application("events", theDatabase, "Running", "kind: Secret, namespace: shop, name: scylla-agent-config", certificate, issuer))
	n.await("events", "Released", "WaitingForSecret")
	n.bothSay("ScyllaCluster shop/events waits for Secret shop/scylla-agent-config, which is in wave 0",
		"waits for Secret shop/issued. If Certificate shop/web provides that")

	n.Apply(application("events", theSet, "Running", issuer),
		"{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: issued, issuerRef: {kind: ClusterIssuer, name: company}}}")
	n.bothSay("SecretSet shop/events waits for ClusterIssuer company, which is in wave 0")

	// A slow issuer is no circle, whatever comes after the database.
	n.Apply(application("events", theDatabase, "Running", certificate))
	n.neitherSeesACircle()
}

func kustomization(name, spec, status string) string {
	return fmt.Sprintf("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s}, spec: {%s}, status: {%s}}", name, spec, status)
}

func fluxWaitsForTheDatabase(n namespace) {
	const inventory = "inventory: {entries: [{id: shop_events_scylla.scylladb.com_ScyllaCluster, v: v1}]}"
	n.gate()
	db := n.Apply(kustomization("database", "wait: true", inventory), kustomization("between", "dependsOn: [{name: database}]", ""),
		kustomization("secrets", "dependsOn: [{name: between}]", ""), shared("scylla"))
	n.bothSay("If Kustomization shop/secrets provides that, they wait in a circle, because it depends on Kustomization shop/between, " +
		"which depends on Kustomization shop/database, which waits for the health of ScyllaCluster shop/events; " +
		"remove between from the dependsOn of Kustomization shop/secrets")

	// Its inventory tells of a set that has been deleted since.
	n.Apply(kustomization("secrets", "dependsOn: [{name: database}]", "inventory: {entries: [{id: shop_events_certlatch.io_SecretSet}]}"))
	certain := "waits for SecretSet shop/events, which comes from Kustomization shop/secrets, which depends on Kustomization shop/database"
	n.bothSay(certain, "That is a circle")
	n.Apply(kustomization("database", "healthChecks: [{apiVersion: scylla.scylladb.com/v1, kind: ScyllaCluster, namespace: shop, name: events}]", ""))
	n.bothSay(certain)

	n.Apply(kustomization("database", "", inventory))
	n.neitherSeesACircle()
	ready := n.Apply(kustomization("database", "wait: true", inventory))
	n.Apply(kustomization("database", "wait: true", fmt.Sprintf("%s, observedGeneration: %d, conditions: [{type: Ready, status: 'True'}]", inventory, ready.GetGeneration()+1)))
	n.neitherSeesACircle()

	n.Patch(db, n.Localize("metadata: {labels: {helm.toolkit.fluxcd.io/name: events, helm.toolkit.fluxcd.io/namespace: shop}}"))
	n.Apply("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: events}}",
		kustomization("database", "wait: true", "inventory: {entries: [{id: shop_events_helm.toolkit.fluxcd.io_HelmRelease}]}"))
	n.bothSay(certain + ", which waits for the health of HelmRelease shop/events, which waits for the health of ScyllaCluster shop/events")
}

func deployersOutOfSight(n namespace) {
	n.gate()
	n.Apply(shared("scylla"), application("events", theDatabase, "Running", theSet))
	rules := "- {apiGroups: ['', apps, certlatch.io, scylla.scylladb.com, psmdb.percona.com, cassandra.datastax.com, k8ssandra.io, postgresql.cnpg.io], resources: ['*'], verbs: [get, list]}\n"
	n.grant("viewer", rules)
	n.Eventually(n.allows).WithArguments("viewer", authorizationv1.ResourceAttributes{Verb: "list", Resource: "pods"}).Should(BeTrue())
	viewer := must.Get(n.KubeconfigFor(n.T.Context(), n.Name, "viewer"))
	n.neitherSeesACircle("--kubeconfig", viewer)

	// It may list them in the namespace, though not in the cluster.
	n.grant("viewer", rules+"- {apiGroups: [argoproj.io], resources: [applications], verbs: [list]}")
	n.Eventually(func() outcome { return n.status("--kubeconfig", viewer) }).Should(says(0, "That is a circle"))
}
