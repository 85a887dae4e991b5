package profile_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestADatacenterIsKnownByTheLabelOfEveryVersion(t *testing.T) {
	db := read("CassandraDatacenter", "spec: {clusterName: Shop, datacenterName: DC_East}")
	for label, belongs := range map[string]bool{"dc-east": true, "DC_East": true, "db": true, "DC_West": false} {
		labels := map[string]string{
			"app.kubernetes.io/managed-by": "cass-operator", "cassandra.datastax.com/cluster": "Shop", "cassandra.datastax.com/datacenter": label,
		}
		NewWithT(t).Expect(db.HasClaim(&metav1.ObjectMeta{Labels: labels})).To(Equal(belongs), "a volume of %s", label)
		NewWithT(t).Expect(db.IsMember(labels, "StatefulSet")).To(Equal(belongs), "a pod of %s", label)
	}
}

func TestReapersCertificateHasTheNameOfItsService(t *testing.T) {
	for spec, service := range map[string]string{
		"cassandra: {datacenters: [{metadata: {name: a}}]}":                                          "db-a-reaper-service.shop",
		"cassandra: {datacenters: [{metadata: {name: a, namespace: far}, datacenterName: DC_East}]}": "db-dc-east-reaper-service.far",
		"cassandra: {clusterName: My_Shop, datacenters: [{datacenterName: 1st}]}":                    "my-shop-1st-reaper-service.shop",
		"cassandra: {datacenters: [{metadata: {name: a}}]}, reaper: {reaperRef: {name: shared}}":     "shared-service.shop",
	} {
		need, _ := read("K8ssandraCluster", "spec: {"+spec+"}").Role("reaperServerCert")
		NewWithT(t).Expect(need.TLS.IssueNames).To(And(HaveLen(5), ContainElements("localhost", service)), spec)
	}
}

func TestOnlyWhatCassandrasPodsReadRestartsThem(t *testing.T) {
	g := NewWithT(t)
	db := read("K8ssandraCluster", `spec: {cassandra: {datacenters: [{}], clientEncryptionStores: {keystoreSecretRef: {name: store}}},
		medusa: {serviceProperties: {encryption: {serverSecretName: grpc}}},
		reaper: {encryption: {serverCertName: server, clientCertName: client}, httpManagement: {keystores: {name: management}},
			additionalEnvVars: [{valueFrom: {secretKeyRef: {name: variable, key: k}}}]}}`)
	for _, secret := range []string{"db-reaper", "db-reaper-ui", "server", "client", "management", "variable", "store"} {
		g.Expect(db.Reads(secret)).To(BeTrue(), secret)
		g.Expect(db.Loads(secret)).To(BeFalse(), secret)
	}
	g.Expect(db.Loads("db-medusa")).To(BeTrue())
	g.Expect(db.Loads("grpc")).To(BeTrue())
	g.Expect(db.Applies("db-reaper", "password")).To(BeTrue())
	g.Expect(db.Applies("db-medusa", "password")).To(BeFalse())
}
