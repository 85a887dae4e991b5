package gitops

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"

	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// databaseKind has the statuses that an operator gives a database at its first generation.
type databaseKind struct {
	operator             *operators.Operator
	example              string
	held, failing, ready string
	// heldMessage is how Argo CD's message begins while it is held.
	heldMessage string
	// alsoHeld has any other statuses that it can have while it is held.
	alsoHeld []string
}

const gateRefusal = "denied request: certlatch: the database is held [certlatch:Held]"

var everyDatabase = []databaseKind{{
	operator: operators.Percona, example: "percona", heldMessage: gateRefusal,
	held:    fmt.Sprintf("{state: error, message: %q}", gateRefusal),
	failing: "{state: error, message: wrong psmdb options}",
	ready:   "{state: ready, message: ''}",
	alsoHeld: []string{
		`{state: error, message: "Error: reconcile users secret: users secret 'orders-users' is required for unmanaged clusters"}`,
		`{state: error, message: "Error: update secret providers: new vault: critical\nget vault tls secret: Secret \"vault-ca\" not found"}`,
	},
}, {
	operator: operators.XtraDB, example: "xtradb", heldMessage: gateRefusal,
	held:     fmt.Sprintf("{state: error, message: [%q]}", gateRefusal),
	failing:  "{state: error, message: ['Error: PXC size must be at least 3']}",
	ready:    "{state: ready, message: null}",
	alsoHeld: []string{`{state: error, message: ["Error: validate passwords: invalid proxyadmin password"]}`},
}, {
	operator: operators.Scylla, example: "scylla", heldMessage: gateRefusal,
	held:    fmt.Sprintf("{observedGeneration: 1, conditions: [{type: Degraded, status: 'True', message: %q}]}", gateRefusal),
	failing: "{observedGeneration: 1, conditions: [{type: Degraded, status: 'True', message: broken}]}",
	ready:   "{observedGeneration: 1, conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'False'}]}",
}, {
	operator: operators.Cassandra, example: "cassandra", heldMessage: "Waiting for the operator",
	held:    "{cassandraOperatorProgress: Updating}",
	failing: "{conditions: [{type: Valid, status: 'False'}]}",
	ready:   "{observedGeneration: 1, cassandraOperatorProgress: Ready, conditions: [{type: Ready, status: 'True'}]}",
}, {
	operator: operators.K8ssandra, example: "k8ssandra", heldMessage: gateRefusal,
	held:    fmt.Sprintf("{error: %q}", gateRefusal),
	failing: "{error: broken, conditions: [{type: CassandraInitialized, status: 'True'}]}",
	ready: `{error: None, conditions: [{type: CassandraInitialized, status: 'True'}],
  datacenters: {dc1: {cassandra: {cassandraOperatorProgress: Ready, conditions: [{type: Ready, status: 'True'}]}}}}`,
	alsoHeld: []string{fmt.Sprintf(`{error: %q, conditions: [{type: CassandraInitialized, status: 'True'}],
  datacenters: {dc1: {cassandra: {cassandraOperatorProgress: Ready, conditions: [{type: Ready, status: 'True'}]}}}}`, gateRefusal)},
}, {
	operator: operators.CloudNativePG, example: "cloudnativepg", heldMessage: "Unable to create required cluster objects: " + gateRefusal,
	held:    fmt.Sprintf("{phase: Unable to create required cluster objects, phaseReason: %q, conditions: [{type: Ready, status: 'False'}]}", gateRefusal),
	failing: "{phase: Cluster is unrecoverable and needs manual intervention, conditions: [{type: Ready, status: 'False'}]}",
	ready:   "{phase: Cluster in healthy state, phaseReason: '', conditions: [{type: Ready, status: 'True'}]}",
}, {
	operator: operators.Zalando, example: "zalando", heldMessage: "CreateFailed: held or failing",
	held:    "{PostgresClusterStatus: CreateFailed}",
	failing: "{PostgresClusterStatus: Invalid}",
	ready:   "{PostgresClusterStatus: Running}",
}, {
	operator: operators.Crunchy, example: "crunchy", heldMessage: "Waiting for the first instance",
	held:    "{observedGeneration: 1, instances: [{name: main}]}",
	failing: "{conditions: [{type: Progressing, status: 'False', message: please fill in spec.backups}]}",
	ready:   "{observedGeneration: 1, patroni: {systemIdentifier: '7'}, instances: [{name: main, replicas: 2, readyReplicas: 2, updatedReplicas: 2}]}",
}, {
	operator: operators.MariaDB, example: "mariadb", heldMessage: "Error reconciling Secret: " + gateRefusal,
	held:     fmt.Sprintf("{conditions: [{type: Ready, status: 'False', reason: Failed, message: 'Error reconciling Secret: %s'}]}", gateRefusal),
	alsoHeld: []string{"{conditions: [{type: Ready, status: 'False', reason: StatefulSetNotReady, message: Not ready}]}"},
	failing:  "{replicas: 1, conditions: [{type: Ready, status: 'False', reason: Failed, message: broken}]}",
	ready:    "{replicas: 1, conditions: [{type: Ready, status: 'True', reason: StatefulSetReady, message: Running}]}",
}, {
	operator: operators.RabbitMQ, example: "rabbitmq", heldMessage: gateRefusal,
	held: fmt.Sprintf(`{conditions: [{type: AllReplicasReady, status: Unknown, reason: MissingStatefulSet},
  {type: ReconcileSuccess, status: 'False', reason: Error, message: %q}]}`, gateRefusal),
	alsoHeld: []string{`{conditions: [{type: ReconcileSuccess, status: 'False', reason: TLSError, message: 'secrets "orders-tls" not found'}]}`},
	failing:  "{conditions: [{type: AllReplicasReady, status: 'True'}, {type: ReconcileSuccess, status: 'False', reason: Error, message: broken}]}",
	ready:    "{observedGeneration: 1, conditions: [{type: AllReplicasReady, status: 'True'}, {type: ReconcileSuccess, status: 'True', reason: Success}]}",
}}

// addEveryDatabase fills a folder with a database of each kind, all named orders. No operator
// gives them a status: only Percona's runs, and it is kept from that.
func (s shop) addEveryDatabase(folder string) {
	GinkgoHelper()
	refuse(operators.Percona.Account, "perconaservermongodbs/status", "orders")
	var manifests []string
	for _, db := range everyDatabase {
		manifests = append(manifests, s.read("examples/"+db.example+"/database.yaml"))
	}
	s.write(folder+"/database.yaml", strings.Join(manifests, "---\n"))
}

// reportEveryDatabase plays the part of their operators.
func (s shop) reportEveryDatabase(status func(databaseKind) string) {
	GinkgoHelper()
	for _, db := range everyDatabase {
		s.OK(kube.Client.Status().Patch(ctx, db.operator.Database(s.Name, "orders"), MergePatch("status: "+withConditionsWhole(status(db)))))
	}
}

var condition = regexp.MustCompile(`\{type: \w+, status: [^,}]+(, reason: \w+)?(, message: )?`)

// withConditionsWhole adds the fields that the real CRDs ask of a condition, and that no health check reads.
func withConditionsWhole(status string) string {
	return condition.ReplaceAllStringFunc(status, func(begun string) string {
		missing := "lastTransitionTime: '2026-01-01T00:00:00Z', "
		for field, value := range map[string]string{"reason: ": "Any", "message: ": "''"} {
			if !strings.Contains(begun, field) {
				missing += field + value + ", "
			}
		}
		return "{" + missing + begun[1:]
	})
}
