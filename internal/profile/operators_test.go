package profile_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/profile"
)

const (
	scylla    = "ScyllaCluster"
	cassandra = "CassandraDatacenter"
	k8ssandra = "K8ssandraCluster"
	postgres  = "Cluster"

	oneDatacenter = "datacenters: [{metadata: {name: a}}]"
	internode     = "config: {cassandraYaml: {server_encryption_options: {internode_encryption: all}}}"
	stores        = "serverEncryptionStores: {keystoreSecretRef: {name: s}, truststoreSecretRef: {name: s}}"
)

func TestWhatIsTheOperatorsOwnIsOpenUntilTheResourceArrives(t *testing.T) {
	NewWithT(t).Expect(read(postgres, "").Profile.Expect("shop", "db").OwnedByOperator("db-server")).To(BeFalse())
}

func TestEveryRoleHasAValidName(t *testing.T) {
	for _, p := range profile.All() {
		for _, role := range p.Expect("shop", "db").Roles() {
			NewWithT(t).Expect(string(role)).To(MatchRegexp(`^[a-z][A-Za-z0-9]*$`))
		}
	}
}

func TestK8ssandrasStores(t *testing.T) {
	g := NewWithT(t)
	db := read(k8ssandra, "spec: {cassandra: {"+internode+", "+stores+
		", datacenters: [{metadata: {name: a}}, {metadata: {name: b, namespace: far}, k8sContext: east, datacenterName: Real_B}]}}")
	need := db.Needs[1]
	g.Expect(need.Keystores).To(Equal([]keystore.File{
		{Key: "keystore", Format: keystore.JKS, Password: keystore.Password{Key: "keystore-password"}, ForJava11: true},
		{Key: "truststore", Format: keystore.JKS, Password: keystore.Password{Key: "truststore-password"}, Trust: true, ForJava11: true},
	}))
	g.Expect(need.TLS.IssueNames).To(ContainElements("*.db-a-all-pods-service.shop.svc.cluster.local", "db-b-service.far.svc", "db-real-b-service.far"))
	g.Expect(need.Labels).To(Equal(map[string]string{
		"k8ssandra.io/replicated-by": "k8ssandracluster-controller", "k8ssandra.io/cluster-name": "db", "k8ssandra.io/cluster-namespace": "shop",
	}))
	g.Expect(need.Unlabelled).NotTo(BeEmpty())
	g.Expect(db.Needs[0].Unlabelled).To(BeEmpty(), "the operator labels the superuser itself")
	g.Expect(db.Contexts).To(Equal([]string{"east"}))
	g.Expect(db.Pods).To(HaveLen(1))

	db = read(k8ssandra, "spec: {cassandra: {"+oneDatacenter+`,
		config: {cassandraYaml: {client_encryption_options: {enabled: true, store_type: PKCS12, truststore_password: public}}},
		clientEncryptionStores: {keystoreSecretRef: {name: k, key: k.p12}, keystorePasswordSecretRef: {name: p, key: pw}, truststoreSecretRef: {name: t}}}}`)
	g.Expect(needs(db)).To(Equal([]string{"db-superuser", "k", "t", "p/pw"}))
	g.Expect(db.Needs[1].Keystores).To(ConsistOf(keystore.File{Key: "k.p12", Format: keystore.PKCS12, Password: keystore.Password{Secret: "p", Key: "pw"}, ForJava11: true}))
	g.Expect(db.Needs[1].TLS.VerifiedBy).To(ConsistOf("t"))
	g.Expect(db.Needs[2].Keystores).To(ConsistOf(HaveField("Password.Fixed", "public")))
}

func TestFaultsOfAnOperatorsResource(t *testing.T) {
	for _, tc := range []struct{ kind, spec, want string }{
		{k8ssandra, "{cassandra: {" + oneDatacenter + ", " + internode + ", " + strings.Replace(stores, "name: s", "name: s, key: k", 1) + "}}", "add spec.cassandra.serverEncryptionStores.keystorePasswordSecretRef"},
		{k8ssandra, "{cassandra: {datacenters: [" + strings.Repeat("{},", 65) + "]}}", "the limit is 64"},
		{scylla, "{datacenter: {racks: [{scyllaAgentConfig: 'a,b'}]}}", "racks[0].scyllaAgentConfig"},
		{postgres, "{managed: {services: {additional: [" + strings.Repeat("{serviceTemplate: {metadata: {name: a}}},", 1100) + "]}}, certificates: {serverTLSSecret: a}}", "the limit is 4096"},
		{cassandra, "text", "spec has the wrong type (string)"},
		{percona, "{replsets: [{size: '3'}]}", "spec.replsets.size has the wrong type (string)"},
		{"StatefulSet", "{replicas: '3'}", "spec.replicas has the wrong type (string)"},
	} {
		NewWithT(t).Expect(read(tc.kind, "spec: "+tc.spec)).To(And(HaveField("Fault", MatchError(ContainSubstring(tc.want))), HaveField("Needs", BeEmpty())))
	}
}

func TestWhatOperatorsDemandOfAValue(t *testing.T) {
	check := func(kind string, role v1alpha1.Role, key, value string) string {
		need, _ := read(kind, "spec: {}").Role(role)
		data := map[string][]byte{"username": []byte("postgres"), "password": []byte("kT7wq2"), key: []byte(value)}
		if findings := credentials.Check(data, need.Keys); len(findings) > 0 {
			return findings[0].String()
		}
		return ""
	}
	g := NewWithT(t)
	const agent = "scylla-manager-agent.yaml"
	for _, fine := range []string{"auth_token: kT7wq2", "\ufeff# ours\r\nauth_token: kT7wq2\r\n", "s3: {region: eu}"} {
		g.Expect(check(scylla, "scyllaAgentConfig", agent, fine)).To(BeEmpty(), fine)
	}
	g.Expect(check(scylla, "scyllaAgentConfig", agent, "kT7wq2")).To(And(ContainSubstring("auth_token: TOKEN"), Not(ContainSubstring("kT7wq2"))))
	g.Expect(check(scylla, "scyllaAgentConfig", agent, "auth_token: ${TOKEN}")).To(ContainSubstring("Placeholder"))
	g.Expect(check(cassandra, "superuser", "password", strings.Repeat("kT7w.", 11))).To(BeEmpty())
	g.Expect(check(cassandra, "superuser", "password", strings.Repeat("kT7w.", 11)+"q")).To(ContainSubstring("55 bytes"))
	g.Expect(check(cassandra, "configSecret", "config", "cassandra-yaml: {}")).To(ContainSubstring("not a JSON object"))
	g.Expect(check(postgres, "superuser", "username", "postgres")).To(BeEmpty())
	g.Expect(check(postgres, "superuser", "username", "admin")).To(ContainSubstring(`not "postgres"`))
}

func TestPods(t *testing.T) {
	g := NewWithT(t)
	g.Expect(read(percona, `spec: {image: i, imagePullSecrets: [{name: p}], backup: {image: unused},
		replsets: [{serviceAccountName: a, arbiter: {enabled: true}, hidden: {serviceAccountName: unused}}]}`).Pods).To(Equal([]profile.Pod{
		{Images: []profile.Image{{Name: "i", Field: "spec.image"}}, ServiceAccount: "a", PullSecrets: []string{"p"}},
		{Images: []profile.Image{{Name: "i", Field: "spec.image"}}, ServiceAccount: "default", PullSecrets: []string{"p"}},
	}))
	g.Expect(read(cassandra, `spec: {configBuilderImage: b, serviceAccount: old,
		podTemplateSpec: {spec: {serviceAccountName: unused, imagePullSecrets: [{name: p}], containers: [{name: cassandra}, {image: c}]}}}`).Pods).To(Equal([]profile.Pod{{
		Images:         []profile.Image{{Name: "b", Field: "spec.configBuilderImage"}, {Name: "c", Field: "spec.podTemplateSpec.spec.containers[1].image"}},
		ServiceAccount: "old", PullSecrets: []string{"p"},
	}}))
	g.Expect(read(scylla, "spec: {version: '6.2'}").Pods).To(ConsistOf(And(
		HaveField("ServiceAccount", "db-member"), HaveField("Images", ContainElement(HaveField("Name", "docker.io/scylladb/scylla:6.2"))))))
	g.Expect(read(postgres, "spec: {imagePullSecrets: [{name: p}]}").Pods).To(ConsistOf(And(HaveField("ServiceAccount", "db"), HaveField("PullSecrets", ConsistOf("p")))))
	g.Expect(read(postgres, "spec: {imagePullSecrets: [{name: p}], serviceAccountName: a}").Pods).To(ConsistOf(HaveField("PullSecrets", BeEmpty())))
	g.Expect(read("StatefulSet", "spec: {selector: {matchLabels: {a: b}}, template: {spec: {containers: [{image: i}]}}}")).To(And(
		HaveField("PodLabels", Equal(map[string]string{"a": "b"})), HaveField("Pods", ConsistOf(HaveField("ServiceAccount", "default")))))
}

func TestPresenceOfAnOperatorsDatabase(t *testing.T) {
	const intermediate = "ownerReferences: [{apiVersion: scylla.scylladb.com/v1alpha1, kind: ScyllaDBDatacenter, name: db, uid: u2}], "
	runs, data := profile.Presence{Runs: true}, profile.Presence{Volume: "v", OldVolume: "v"}
	for name, tc := range map[string]struct {
		kind, rest, workload, volume string
		want                         profile.Presence
	}{
		"through a datacenter":      {kind: scylla, workload: intermediate + later, want: runs},
		"a predecessor's":           {kind: scylla, workload: intermediate + earlier},
		"restored":                  {kind: cassandra, workload: "labels: {app.kubernetes.io/managed-by: cass-operator, cassandra.datastax.com/datacenter: db}", want: runs},
		"in another cluster":        {kind: k8ssandra, rest: "status: {datacenters: {a: {}}}", want: runs},
		"in initdb":                 {kind: postgres, rest: "status: {jobCount: 1}", want: runs},
		"hibernating":               {kind: postgres, rest: "status: {currentPrimary: db-1}", want: runs},
		"only restored volumes":     {kind: postgres, rest: "status: {instances: 3, conditions: [{type: Initialized, status: 'True'}]}", volume: "cnpg.io/cluster: db", want: data},
		"volume by its other name":  {kind: cassandra, rest: "spec: {clusterName: A b, datacenterName: Real_DC}", volume: "cassandra.datastax.com/cluster: Ab, cassandra.datastax.com/datacenter: real-dc", want: data},
		"another cluster's volume":  {kind: cassandra, rest: "spec: {clusterName: a}", volume: "cassandra.datastax.com/cluster: b, cassandra.datastax.com/datacenter: db"},
		"an unrelated empty volume": {kind: k8ssandra, rest: "spec: {cassandra: {clusterName: '-'}}"},
	} {
		volumes := []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Name: "v"}}}
		NewWithT(t).Expect(yaml.Unmarshal([]byte("{"+tc.volume+"}"), &volumes[0].Labels)).To(Succeed())
		workloads := profile.IndexWorkloads([]unstructured.Unstructured{*object("StatefulSet", tc.workload, "")})
		NewWithT(t).Expect(read(tc.kind, tc.rest).Presence(workloads, volumes, false)).To(Equal(tc.want), name)
	}
}
