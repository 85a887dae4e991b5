package gitops

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/ssa/utils"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func parse(manifest string) *unstructured.Unstructured {
	GinkgoHelper()
	return must.Get(utils.ReadObject(strings.NewReader(manifest)))
}

var _ = Describe("Argo CD's health check", func() {
	var checks healthChecks
	BeforeEach(func() {
		checks = as[corev1.ConfigMap](parse(ExampleFile("argocd/argocd-cm"))).Data
	})

	It("follows the status that the controller gives a SecretSet", func() {
		s := newShop()
		kubectl("apply", "-f", s.path("examples/argocd/orders/secrets/namespace.yaml"))
		current := func() health { return checks.assess(s.set()) }

		// The answer to a write shows the object as it is before the controller has looked.
		set := parse(s.read("examples/argocd/orders/secrets/secretset.yaml"))
		Expect(kube.Client.Create(ctx, set)).To(Succeed())
		Expect(checks.assess(set)).To(haveHealth(progressing, "this generation"))
		Eventually(current).Should(haveHealth(progressing, "WaitingForSecret: ", "orders-ssl-issued"))

		By("a Secret that is wrong, which is no fault of the spec")
		kubectl("create", "secret", "generic", "orders-ssl-issued", "-n", s.Name, "--from-literal=tls.crt=a", "--from-literal=tls.key=b", "--from-literal=ca.crt=c")
		Eventually(current).Should(haveHealth(progressing, "InvalidSecret: ", "tls.crt"))

		By("being ready with no database")
		kubectl("delete", "secret", "orders-ssl-issued", "-n", s.Name)
		kubectl("apply", "-f", s.path("examples/argocd/orders/secrets/certificate.yaml"))
		Eventually(current).Should(haveHealth(healthy, "6 of 6 Secrets ready"))
		Expect(s.condition("Released")()).To(HavePrefix("DatabaseNotFound"))

		By("a fault in the spec, and its fix, neither of which is judged by the status before it")
		setRole := func(role string) health {
			patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/secrets/2/role","value":%q}]`, role)
			Expect(kube.Client.Patch(ctx, set, client.RawPatch(types.JSONPatchType, patch))).To(Succeed())
			return checks.assess(set)
		}
		Expect(setRole("usres")).To(haveHealth(progressing, "this generation"))
		Eventually(current).Should(haveHealth(degraded, "InvalidSpec: ", "usres"))
		Expect(setRole("users")).To(haveHealth(progressing, "this generation"))
		Eventually(current).Should(haveHealth(healthy))
	})

	// The statuses from here on are written from each project's API, for an object at generation 2.
	of := func(apiVersion, kind string) func(string, string, string) {
		return func(fields, status, text string) {
			object := parse(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: orders\n  generation: 2\n%s", apiVersion, kind, fields))
			Expect(checks.assess(object)).To(haveHealth(status, text))
		}
	}

	var printable string
	for c := ' '; c <= '~'; c++ {
		printable += string(c)
	}
	failure := func(message string) string { return fmt.Sprintf("status: {state: error, message: %q}", message) }
	DescribeTable("of a PerconaServerMongoDB", of("psmdb.percona.com/v1", "PerconaServerMongoDB"),
		Entry("new", "", progressing, "Waiting for the operator"),
		Entry("held, after any ASCII text", failure(printable+"\ncertlatch: held"), progressing, "certlatch: held"),
		Entry("held, with the mark last", failure("certlatch: "), progressing, "certlatch: "),
		Entry("failing", failure("Error: wrong psmdb options"), degraded, "wrong psmdb options"),
		Entry("failing in a namespace named certlatch", failure("Error: get certlatch/orders: timeout"), degraded, "timeout"),
		Entry("failing at great length", failure(strings.Repeat("é error ", 20000)), degraded, "error"),
		Entry("failing with no message", "status: {state: error}", degraded, ""),
		Entry("ready for an older spec", "status: {state: ready, observedGeneration: 1}", progressing, "this generation"),
		Entry("ready", "status: {state: ready, observedGeneration: 2}", healthy, "ready"),
		Entry("stopping", "status: {state: stopping}", progressing, "stopping"),
		Entry("paused", "status: {state: paused}", suspended, "paused"),
	)

	DescribeTable("of a PerconaXtraDBCluster", of("pxc.percona.com/v1", "PerconaXtraDBCluster"),
		Entry("new", "", progressing, "Waiting for the operator"),
		Entry("held, after another message", "status: {state: error, message: ['pxc: slow', 'Error: certlatch: held']}", progressing, "certlatch: held"),
		Entry("failing", "status: {state: error, message: ['Error: TLS must be enabled']}", degraded, "TLS must be enabled"),
		Entry("failing with no message", "status: {state: error}", degraded, ""),
		Entry("starting", "status: {state: initializing, observedGeneration: 2}", progressing, "initializing"),
		Entry("ready for an older spec", "status: {state: ready, observedGeneration: 1}", progressing, "this generation"),
		Entry("ready", "status: {state: ready, observedGeneration: 2}", healthy, "ready"),
		Entry("paused", "status: {state: paused, observedGeneration: 2}", suspended, "paused"),
	)

	DescribeTable("of an Application", of("argoproj.io/v1alpha1", "Application"),
		Entry("new", "", progressing, "to sync"),
		Entry("with nothing applied", "status: {health: {status: Healthy}, sync: {status: OutOfSync}}", progressing, "to sync"),
		Entry("failing", "status: {health: {status: Degraded, message: why}, sync: {status: OutOfSync}}", degraded, "why"),
		Entry("synced", "status: {health: {status: Healthy}, sync: {status: Synced}}", healthy, ""),
	)

	scylla := func(generation int, available, progress, fault string) string {
		return fmt.Sprintf(`status: {observedGeneration: %d, conditions: [{type: Available, status: %q},
  {type: Progressing, status: %q, message: rolling}, {type: Degraded, status: %q, message: broken}]}`, generation, available, progress, fault)
	}
	DescribeTable("of a ScyllaCluster", of("scylla.scylladb.com/v1", "ScyllaCluster"),
		Entry("new", "", progressing, "this generation"),
		Entry("available for an older spec", scylla(1, "True", "False", "False"), progressing, "this generation"),
		Entry("unavailable", scylla(2, "False", "False", "False"), progressing, "Waiting for members"),
		Entry("rolling", scylla(2, "True", "True", "False"), progressing, "rolling"),
		Entry("failing", scylla(2, "True", "True", "True"), degraded, "broken"),
		Entry("held", strings.Replace(scylla(2, "False", "False", "True"), "broken", strconv.Quote(printable+"\ncertlatch: held"), 1), progressing, "certlatch: held"),
		Entry("available", scylla(2, "True", "False", "False"), healthy, "available"),
	)

	const postgresReady = `status: {phase: Cluster in healthy state, conditions: [{type: Ready, status: "True"}`
	DescribeTable("of a CloudNativePG Cluster", of("postgresql.cnpg.io/v1", "Cluster"),
		Entry("new", "", progressing, "Waiting for the operator"),
		Entry("held", "status: {phase: Unable to create required cluster objects, phaseReason: 'certlatch: held'}", progressing, "certlatch: held"),
		Entry("starting", "status: {phase: Setting up primary}", progressing, "Setting up primary"),
		Entry("unrecoverable", "status: {phase: Cluster is unrecoverable and needs manual intervention, phaseReason: no pods}", degraded, "no pods"),
		Entry("hibernating", postgresReady+`, {type: cnpg.io/hibernation, status: "True"}]}`, suspended, "hibernat"),
		Entry("on its way to hibernation", postgresReady+`, {type: cnpg.io/hibernation, status: "False", message: deleting pods}]}`, progressing, "deleting pods"),
		Entry("not reconciled", "  annotations: {cnpg.io/reconciliationLoop: disabled}", suspended, "disabled"),
		Entry("ready", postgresReady+"]}", healthy, "healthy"),
	)

	DescribeTable("of Zalando's postgresql", of("acid.zalan.do/v1", "postgresql"),
		Entry("new", "", progressing, "Waiting for the operator"),
		Entry("held", "status: {PostgresClusterStatus: CreateFailed}", progressing, "certlatch status"),
		Entry("held and changed", "status: {PostgresClusterStatus: UpdateFailed}", progressing, "UpdateFailed"),
		Entry("held at a resync", "status: {PostgresClusterStatus: SyncFailed}", progressing, "SyncFailed"),
		Entry("updating", "status: {PostgresClusterStatus: Updating}", progressing, "Updating"),
		Entry("invalid", "status: {PostgresClusterStatus: Invalid}", degraded, "Invalid"),
		Entry("running", "status: {PostgresClusterStatus: Running}", healthy, "Running"),
	)

	crunchy := func(generation, ready, updated int) string {
		return fmt.Sprintf(`spec: {instances: [{replicas: 2}, {name: extra}]}
status: {observedGeneration: %d, patroni: {systemIdentifier: "7"},
  instances: [{name: "00", readyReplicas: %d, updatedReplicas: %d}, {name: extra, readyReplicas: 1, updatedReplicas: 1}]}`, generation, ready, updated)
	}
	const pausedAt = `status: {conditions: [{type: Progressing, status: "False", message: please fill in spec.backups, observedGeneration: %d}]}`
	DescribeTable("of Crunchy's PostgresCluster", of("postgres-operator.crunchydata.com/v1beta1", "PostgresCluster"),
		Entry("new", "", progressing, "this generation"),
		Entry("held", "status: {observedGeneration: 2, instances: [{name: main}]}", progressing, "first instance"),
		Entry("ready for an older spec", crunchy(1, 2, 2), progressing, "this generation"),
		Entry("starting", crunchy(2, 1, 2), progressing, "Of 3 instances, 2 are ready"),
		Entry("updating", crunchy(2, 2, 1), progressing, "2 up to date"),
		Entry("paused", "spec: {paused: true}", suspended, "paused"),
		Entry("without its backups", fmt.Sprintf(pausedAt, 2), degraded, "spec.backups"),
		Entry("with its backups again", fmt.Sprintf(pausedAt, 1), progressing, "this generation"),
		Entry("shut down", "spec: {shutdown: true}\nstatus: {observedGeneration: 2}", suspended, "shut down"),
		Entry("ready", crunchy(2, 2, 2), healthy, "ready"),
	)

	DescribeTable("of a MariaDB", of("k8s.mariadb.com/v1alpha1", "MariaDB"),
		Entry("suspended", "spec: {suspend: true}", suspended, "suspended"),
		Entry("failing", "status: {replicas: 1, conditions: [{type: Ready, status: 'False', reason: Failed, message: broken}]}", degraded, "broken"),
		Entry("updating", "status: {replicas: 1, conditions: [{type: Ready, status: 'False', reason: Updating, message: Updating}]}", progressing, "Updating"),
	)

	rabbit := func(generation int, pods, pass string) string {
		return fmt.Sprintf("status: {observedGeneration: %d, conditions: [{type: AllReplicasReady, %s}, {type: ReconcileSuccess, %s}]}", generation, pods, pass)
	}
	DescribeTable("of a RabbitmqCluster", of("rabbitmq.com/v1beta1", "RabbitmqCluster"),
		Entry("ready for an older spec", rabbit(1, "status: 'True'", "status: 'True'"), progressing, "this generation"),
		Entry("restarting", rabbit(2, "status: 'False', message: 2/3 Pods ready", "status: 'True'"), progressing, "2/3"),
		Entry("scaled to zero", rabbit(2, "status: 'False', reason: ScaledToZero", "status: 'True'"), suspended, "zero"),
		Entry("failing", rabbit(1, "status: 'True'", "status: 'False', reason: Error, message: broken"), degraded, "broken"),
		Entry("invalid from the start", rabbit(0, "status: Unknown", "status: 'False', reason: InvalidConfiguration, message: shell"), degraded, "shell"),
	)

	const ready, stopped = `{type: Ready, status: "True"}`, `{type: Stopped, status: "True"}`
	datacenter := func(generation int, progress, conditions string) string {
		return fmt.Sprintf("{observedGeneration: %d, cassandraOperatorProgress: %s, conditions: [%s]}", generation, progress, conditions)
	}
	DescribeTable("of a CassandraDatacenter", of("cassandra.datastax.com/v1beta1", "CassandraDatacenter"),
		Entry("new", "", progressing, "this generation"),
		Entry("ready for an older spec", "status: "+datacenter(1, "Ready", ready), progressing, "this generation"),
		Entry("not ready", "status: "+datacenter(2, "Ready", `{type: Ready, status: "False"}`), progressing, "become ready"),
		Entry("updating", "status: "+datacenter(2, "Updating", ready), progressing, "become ready"),
		Entry("rejected", "status: "+datacenter(1, "Ready", ready+`, {type: Valid, status: "False", message: no room}`), degraded, "no room"),
		Entry("stopped", "spec: {stopped: true}\nstatus: "+datacenter(2, "Ready", stopped), suspended, "stopped"),
		Entry("resuming", "status: "+datacenter(1, "Ready", stopped), progressing, "this generation"),
		Entry("ready", "status: "+datacenter(2, "Ready", ready), healthy, "ready"),
	)

	up, down, updating := datacenter(1, "Ready", ready), datacenter(1, "Ready", stopped), datacenter(1, "Updating", ready)
	started := func(generation int, fault, east, west string) string {
		return fmt.Sprintf(`status: {observedGeneration: %d, error: %s, conditions: [{type: CassandraInitialized, status: "True"}],
  datacenters: {east: {cassandra: %s}, west: {cassandra: %s}}}`, generation, fault, east, west)
	}
	DescribeTable("of a K8ssandraCluster", of("k8ssandra.io/v1alpha1", "K8ssandraCluster"),
		Entry("new", "", progressing, "to start"),
		Entry("waiting for a Secret", "status: {error: keystore not found}", progressing, "keystore not found"),
		Entry("failing after its start", started(2, "broken", up, up), degraded, "broken"),
		Entry("ready for an older spec", started(1, "None", up, up), progressing, "this generation"),
		Entry("updating", started(2, "None", updating, "{}"), progressing, "Waiting for east, west"),
		Entry("partly stopped", started(2, "None", up, down), healthy, "ready"),
		Entry("stopped", started(2, "None", down, down), suspended, "No datacenter"),
		Entry("ready", started(2, "None", up, up), healthy, "ready"),
	)
})

var _ = It("Both tools' health checks take a held database for one in progress, whatever its operator says then", func() {
	argo := healthChecks(as[corev1.ConfigMap](parse(ExampleFile("argocd/argocd-cm"))).Data)
	flux := as[kustomization](parse(ExampleFile("flux/health-checks"))).Spec.HealthCheckExprs
	for _, db := range everyDatabase {
		kind := db.operator.Kind
		for _, status := range append([]string{"{}", db.held}, db.alsoHeld...) {
			live := parse(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: orders, generation: 1}\nstatus: %s", kind.GroupVersion(), kind.Kind, status))
			if argo.script(live) != "" {
				Expect(argo.assess(live)).To(haveHealth(progressing), "%s %s", kind.Kind, status)
			}
			for _, exprs := range flux {
				if exprs.GroupVersionKind() == kind {
					Expect(exprs.evaluate(live)).To(HaveField("Status", BeEquivalentTo("InProgress")), "%s %s", kind.Kind, status)
				}
			}
		}
	}
})
