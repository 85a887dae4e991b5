package model

import (
	"fmt"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// kind is how one kind of database behaves. It is written from the operators, not from the profiles.
type kind struct {
	name, apiVersion string
	needs            []need
	// spec returns the fields of the resource's spec, as JSON.
	spec   func(options) string
	status func(progress) string

	claim       string
	claimLabels map[string]string
	// workloadLabels are on the StatefulSet that the operator makes. They are nil if it makes none.
	workloadLabels map[string]string

	// restartField is the text in the resource whose change rolls the pods. They then have it in
	// the annotation podAnnotation. Percona's operator goes by the certificates instead.
	restartField  []string
	podAnnotation string
	// reloads is set if pods take up new certificates without a restart.
	reloads bool
	// staysBootstrapped is set if the status does not fall back once all pods have been ready.
	staysBootstrapped bool
}

// options are what varies in a database resource.
type options struct {
	tls, feature, plainClaim bool
	set                      string
}

// progress is what a database's status tells.
type progress struct {
	pods, ready  int
	bootstrapped bool
}

const revisionAnnotation = "certlatch.io/revision"

var kinds = []*kind{statefulSet, percona, scylla, cassandra, k8ssandra, postgres}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func conditionOf(name string, p progress) string {
	status := map[bool]string{true: "True", false: "False"}[p.bootstrapped]
	return fmt.Sprintf(`"conditions": [{"type": %q, "status": %q}]`, name, status)
}

var statefulSet = &kind{
	name: "StatefulSet", apiVersion: "apps/v1",
	needs: []need{
		{name: "db-tls", role: v1alpha1.RoleTLS, content: certificate},
		{name: "db-admin", role: v1alpha1.RolePassword, content: password, key: "password"},
		{name: "db-metrics", role: v1alpha1.RolePassword, content: password, key: "password", ofFeature: true},
	},
	spec: func(o options) string {
		return `"replicas": 2, "selector": {"matchLabels": {"app": "db"}},` +
			when(!o.plainClaim, `"volumeClaimTemplates": [{"metadata": {"name": "data"}}],`) +
			`"template": {"metadata": {"labels": {"app": "db", "certlatch.io/set": "` + o.set + `"}}, "spec": {"volumes": [` +
			when(o.plainClaim, `{"name": "data", "persistentVolumeClaim": {"claimName": "`+plainClaim+`"}},`) +
			when(o.tls, `{"name": "tls", "secret": {"secretName": "db-tls"}},`) +
			when(o.feature, `{"name": "metrics", "secret": {"secretName": "db-metrics"}},`) +
			`{"name": "admin", "secret": {"secretName": "db-admin"}}]}}`
	},
	status: func(p progress) string { return fmt.Sprintf(`"replicas": %d, "readyReplicas": %d`, p.pods, p.ready) },
	claim:  "data-db-0",

	restartField: []string{"spec", "template", "metadata", "annotations", revisionAnnotation}, podAnnotation: revisionAnnotation,
}

var perconaLabels = map[string]string{"app.kubernetes.io/managed-by": "percona-server-mongodb-operator", "app.kubernetes.io/instance": "db"}

var percona = &kind{
	name: "PerconaServerMongoDB", apiVersion: "psmdb.percona.com/v1",
	needs: []need{
		{name: "db-ssl", role: "ssl", content: certificate},
		{name: "db-ssl-internal", role: "sslInternal", content: certificate},
		{name: "db-users", role: "users", content: password, key: "MONGODB_USER_ADMIN_PASSWORD", applied: true},
		{name: "db-mongodb-keyfile", role: "keyFile", content: password, key: "mongodb-key", provider: generated},
		{name: "db-mongodb-encryption-key", role: "encryptionKey", content: encryptionKey, key: "encryption-key"},
		{name: "db-app", role: v1alpha1.RolePassword, content: password, key: "password", applied: true, ofFeature: true},
	},
	spec: func(o options) string {
		return when(!o.tls, `"tls": {"mode": "disabled"},`) +
			when(o.feature, `"users": [{"name": "app", "db": "admin", "passwordSecretRef": {"name": "db-app"}}],`) +
			`"crVersion": "1.22.0", "secrets": {"users": "db-users"}, "replsets": [{"name": "rs0", "size": 2}]`
	},
	status: func(p progress) string {
		return fmt.Sprintf(`"state": %q`, map[bool]string{true: "ready", false: "initializing"}[p.bootstrapped])
	},
	claim: "mongod-data-db-rs0-0", claimLabels: perconaLabels, workloadLabels: perconaLabels,
}

const scyllaAgentKey = "scylla-manager-agent.yaml"

var scyllaLabels = map[string]string{"app.kubernetes.io/managed-by": "scylla-operator", "scylla/cluster": "db"}

var scylla = &kind{
	name: "ScyllaCluster", apiVersion: "scylla.scylladb.com/v1",
	needs: []need{
		{name: "db-alternator-local-serving-certs", role: "servingCertificate", content: certificate, servesOnly: true},
		{name: "db-agent", role: "scyllaAgentConfig", content: password, key: scyllaAgentKey},
		{name: "db-metrics", role: v1alpha1.RolePassword, content: password, key: "password", ofFeature: true},
	},
	spec: func(o options) string {
		return when(o.tls, `"alternator": {"servingCertificate": {"type": "UserManaged"}},`) + `"datacenter": {"racks": [{` +
			when(o.feature, `"volumes": [{"name": "metrics", "secret": {"secretName": "db-metrics"}}],`) + `"scyllaAgentConfig": "db-agent"}]}`
	},
	status: func(p progress) string {
		return fmt.Sprintf(`"readyMembers": %d, %s`, p.ready, conditionOf("Available", p))
	},
	claim: "data-db-dc-rack-0", claimLabels: scyllaLabels, workloadLabels: scyllaLabels,

	restartField: []string{"spec", "forceRedeploymentReason"}, podAnnotation: "scylla-operator.scylladb.com/force-redeployment-reason",
}

var cassandraLabels = map[string]string{
	"app.kubernetes.io/managed-by": "cass-operator", "cassandra.datastax.com/cluster": "db", "cassandra.datastax.com/datacenter": "db",
}

var cassandra = &kind{
	name: "CassandraDatacenter", apiVersion: "cassandra.datastax.com/v1beta1",
	needs: []need{
		{name: "db-client", role: "managementApiClient", content: certificate},
		{name: "db-server", role: "managementApiServer", content: certificate},
		{name: "db-superuser", role: "superuser", content: password, key: "password", user: "db-superuser", applied: true},
		{name: "db-app", role: v1alpha1.RolePassword, content: password, key: "password", user: "db-app", applied: true, ofFeature: true},
	},
	spec: func(o options) string {
		return when(o.tls, `"managementApiAuth": {"manual": {"clientSecretName": "db-client", "serverSecretName": "db-server"}},`) +
			when(o.feature, `"users": [{"secretName": "db-app"}],`) + `"clusterName": "db"`
	},
	status: func(p progress) string { return conditionOf("Initialized", p) },
	claim:  "server-data-db-db-default-sts-0", claimLabels: cassandraLabels, workloadLabels: cassandraLabels,

	restartField: []string{"spec", "podTemplateSpec", "metadata", "annotations", revisionAnnotation}, podAnnotation: revisionAnnotation,
	staysBootstrapped: true,
}

var k8ssandra = &kind{
	name: "K8ssandraCluster", apiVersion: "k8ssandra.io/v1alpha1",
	needs: []need{
		{name: "db-stores", role: "serverEncryptionStores", content: certificate, inStores: true},
		{name: "db-superuser", role: "superuser", content: password, key: "password", user: "db-superuser", applied: true},
		{name: "db-medusa", role: "medusaUser", content: password, key: "password", user: "db-medusa", ofFeature: true},
	},
	spec: func(o options) string {
		return when(o.feature, `"medusa": {},`) + `"cassandra": {` +
			when(o.tls, `"config": {"cassandraYaml": {"server_encryption_options": {"internode_encryption": "all"}}},
				"serverEncryptionStores": {"keystoreSecretRef": {"name": "db-stores"}, "truststoreSecretRef": {"name": "db-stores"}},`) +
			`"datacenters": [{"metadata": {"name": "dc1"}}]}`
	},
	status: func(p progress) string {
		return `"datacenters": {"dc1": {}}, ` + conditionOf("CassandraInitialized", p)
	},
	claim: "server-data-db-dc1-default-sts-0", claimLabels: map[string]string{"cassandra.datastax.com/cluster": "db"},

	restartField: []string{"spec", "cassandra", "metadata", "pods", "annotations", revisionAnnotation}, podAnnotation: revisionAnnotation,
	staysBootstrapped: true,
}

var postgres = &kind{
	name: "Cluster", apiVersion: "postgresql.cnpg.io/v1",
	needs: []need{
		{name: "db-tls", role: "serverTLS", content: certificate},
		{name: "db-app", role: "app", content: password, key: "password", user: "app", applied: true},
		{name: "db-superuser", role: "superuser", content: password, key: "password", user: "postgres", applied: true, ofFeature: true},
	},
	spec: func(o options) string {
		return when(o.tls, `"certificates": {"serverTLSSecret": "db-tls", "serverCASecret": "db-tls"},`) +
			when(o.feature, `"enableSuperuserAccess": true,`) + `"instances": 2`
	},
	status: func(p progress) string { return `"currentPrimary": "db-1", ` + conditionOf("Ready", p) },
	claim:  "db-1", claimLabels: map[string]string{"cnpg.io/cluster": "db"},

	reloads: true,
}
