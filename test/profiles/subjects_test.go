package profiles

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// subject is what the shared tests need to know of a profile. Its database is named orders.
type subject struct {
	*operators.Operator
	// folder has its example.
	folder string
	// external is the Secret that the example waits for, and data its content.
	external, data string
	// delivered is the Secret to which the example copies that, if it does.
	delivered string
	// reference is a Secret that a field of the example names, if none names the external one.
	reference string
	// generated are the Secrets that the example has certlatch write.
	generated []string
	// own matches the end of the names of Secrets that the operator may make at any time.
	own string

	// bare is a merge patch for the spec of the example that leaves it naming as little as it can.
	bare string
	// needed is a Secret of the bare database that certlatch generates.
	needed string
	// madeUp is whether the operator makes that Secret if it is missing.
	madeUp bool
	// added are the keys that the operator adds to that Secret.
	added []string
	// labels are some that the operator wants on that Secret.
	labels map[string]string
	// volume has the labels by which the operator marks the database's volumes.
	volume map[string]string
}

var subjects = []subject{
	{
		Operator: operators.Scylla, folder: "scylla",
		external: "orders-agent-config", data: `scylla-manager-agent.yaml: "auth_token: first"`,
		generated: []string{"orders-tls"}, own: "-(auth-token|local-.*)",
		bare: `datacenter: {racks: [{name: a, members: 3, storage: {capacity: 1Gi}, resources: {limits: {cpu: 1, memory: 1Gi}},
			scyllaAgentConfig: scylla-agent-config}]}`,
		needed: "scylla-agent-config", volume: map[string]string{"scylla/cluster": "orders"},
	},
	{
		Operator: operators.Cassandra, folder: "cassandra",
		external: "orders-superuser", data: "username: admin, password: first",
		generated: []string{"orders-management-client", "orders-management-server"},
		bare:      "superuserSecretName: null, managementApiAuth: {manual: null, insecure: {}}",
		needed:    "retail-superuser", madeUp: true,
		volume: map[string]string{"cassandra.datastax.com/cluster": "retail", "cassandra.datastax.com/datacenter": "orders"},
	},
	{
		Operator: operators.K8ssandra, folder: "k8ssandra",
		external: "orders-superuser", data: "username: admin, password: first",
		generated: []string{"orders-internode", "orders-reaper", "orders-reaper-ui"},
		bare:      "reaper: null, cassandra: {superuserSecretRef: null, config: null, serverEncryptionStores: null}",
		needed:    "orders-superuser", madeUp: true, labels: map[string]string{"k8ssandra.io/cluster-name": "orders"},
		volume: map[string]string{"cassandra.datastax.com/cluster": "orders", "cassandra.datastax.com/datacenter": "dc1"},
	},
	{
		Operator: operators.CloudNativePG, folder: "cloudnativepg",
		external: "orders-owner", data: "username: orders, password: first",
		generated: []string{"orders-client-ca", "orders-replication-tls", "orders-server-ca", "orders-server-tls"},
		bare:      "certificates: null, bootstrap: {initdb: {secret: null}}",
		needed:    "orders-app", madeUp: true, labels: map[string]string{"cnpg.io/reload": ""},
		volume: map[string]string{"cnpg.io/cluster": "orders"},
	},
	xtraDB,
	zalando,
	crunchy,
	maria, rabbit,
}

// forEach runs a test for every subject, all at once.
func forEach(t *testing.T, test func(*testing.T, subject)) {
	t.Parallel()
	for _, s := range subjects {
		t.Run(s.folder, func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

func subjectOf(operator *operators.Operator) subject {
	return subjects[slices.IndexFunc(subjects, func(s subject) bool { return s.Operator == operator })]
}

func (s subject) String() string { return s.Kind.Kind + "/orders" }

// makesUp allows for the real cass-operator, which comes to its superuser only once pods run.
func (s subject) makesUp() bool {
	return s.madeUp && (s.Operator != operators.Cassandra || !s.IsReal())
}

func (s subject) beOwnSecret() types.GomegaMatcher {
	return MatchRegexp(" secrets/.*" + cmp.Or(s.own, "/") + "$")
}

// haveSameValues is for a Secret to which the operator may add its keys again.
func (s subject) haveSameValues(original *corev1.Secret) types.GomegaMatcher {
	withoutAdded := func(data map[string][]byte) map[string][]byte {
		data = maps.Clone(data)
		maps.DeleteFunc(data, func(key string, _ []byte) bool { return slices.Contains(s.added, key) })
		return data
	}
	return HaveField("Data", WithTransform(withoutAdded, Equal(withoutAdded(original.Data))))
}

// id is how the gate's annotations name the database.
func (s subject) id() string { return s.Kind.GroupKind().String() + "/orders" }

func (s subject) database() string { return ExampleFile(s.folder + "/database") }

func (s subject) set() string { return ExampleFile(s.folder + "/secretset") }

func (s subject) secret() string { return SecretManifest(s.external, s.data) }

func (s subject) generatingSet() string {
	return setFor(s.Kind.Kind, "orders", "unlisted: Generate")
}

// bareDatabase returns the example after the patch bare and any others.
func (s subject) bareDatabase(patches ...string) string {
	return patched(s.database(), append([]string{s.bare}, patches...)...)
}

// patched applies merge patches, written as the fields of a spec, to a manifest.
func patched(manifest string, patches ...string) string {
	result := must.Get(yaml.YAMLToJSON([]byte(manifest)))
	for _, fields := range patches {
		result = must.Get(jsonpatch.MergePatch(result, must.Get(MergePatch("spec: {"+fields+"}").Data(nil))))
	}
	return string(result)
}
