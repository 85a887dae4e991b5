package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	forPostgres   = "database: {kind: Cluster, name: db}, unlisted: Generate"
	ownServerCert = "certificates: {serverTLSSecret: server, serverCASecret: ca}"
	forCassandra  = "database: {kind: CassandraDatacenter, name: db}, unlisted: Generate"
	managedByTLS  = "clusterName: db, managementApiAuth: {manual: {serverSecretName: server, clientSecretName: client}}"
)

func TestACertificateIsCheckedAgainstTheSecretThatVerifiesIt(t *testing.T) {
	w := newWorld(t, forPostgres+", secrets: [{name: server, role: serverTLS}, {name: ca, role: serverCA}]")
	root := testpki.Root("root")
	w.put("server", root.Leaf("db-rw", testpki.Names("db-rw")).Data())
	w.put("ca", data{"ca.crt": testpki.PEM(testpki.Root("other"))})
	w.Expect(w.status("server").State).To(BeEquivalentTo("Ready"), "a wave would wait for the database")

	w.setDatabase(ownServerCert)
	w.Expect(w.status("server")).To(report("Faulty", "InvalidSecret", "not signed by any CA in ca.crt of Secret ca"))
	w.put("ca", data{"ca.crt": testpki.PEM(root)})
	w.Expect(w.status("server")).To(report("Ready", "LabelMissing", "label it cnpg.io/reload="))
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
}

func TestGeneratedCAsFollowTheCertificate(t *testing.T) {
	w := newWorld(t, forPostgres+", secrets: [{name: server, role: serverTLS}, {name: ca, role: serverCA, source: Generate}]")
	w.Expect(w.status("ca")).To(report("Ready", "DatabaseNotFound", "it is generated once Cluster/db says"))
	w.setDatabase(ownServerCert)
	root := testpki.Root("root")
	leaf := root.Leaf("db-rw", testpki.Names("db-rw"))
	w.put("server", leaf.Data())
	w.Expect(w.status("ca")).To(report("Waiting", "WaitingForSecret", "takes its CAs from the ca.crt of server"))
	w.put("server", leaf.Data(root))
	w.Expect(w.data("ca")).To(Equal(data{"ca.crt": testpki.PEM(root)}))
}

func TestAnOperatorThatSignsGetsACAOfItsOwn(t *testing.T) {
	w := newWorld(t, viaIssuer+forPostgres)
	w.useCompany()
	w.setDatabase("certificates: {serverTLSSecret: server, serverCASecret: ca, clientCASecret: ca}")
	w.Expect(w.status("ca")).To(report("Waiting", "WaitingForSecret", "spec.issuer cannot supply a CA's key"))

	w.setSpec(forPostgres)
	w.Expect(pki.CheckSigner(w.data("ca"), w.now)).To(BeNil())
	w.Expect(string(w.data("ca")["ca.crt"])).To(And(ContainSubstring(string(w.data("server")["ca.crt"])), Not(HavePrefix(string(w.data("server")["ca.crt"])))))
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
}

func TestTwoSecretsThatVerifyEachOther(t *testing.T) {
	w := newWorld(t, forCassandra+", secrets: [{name: server, role: tls, from: {name: a}}, {name: client, role: tls, from: {name: b}}]")
	w.setDatabase(managedByTLS)
	old, next := testpki.Root("root"), testpki.Root("root")
	w.put("a", old.Leaf("server").Data(old))
	w.put("b", next.Leaf("client").Data(next))
	w.Expect(w.status("server")).To(report("Faulty", "InvalidSecret", "not signed by any CA in ca.crt of Secret client"))

	for _, root := range []*testpki.Pair{old, next} {
		w.put("a", root.Leaf("server").Data(root))
		w.put("b", root.Leaf("client").Data(root))
		for w.roll() != "" {
			continue
		}
		w.Expect(w.data("server")).To(Equal(w.data("a")))
		w.Expect(w.data("client")).To(Equal(w.data("b")))
		w.Expect(w.secrets["client"].Type).To(Equal(corev1.SecretTypeTLS))
		w.now = w.now.Add(time.Hour) // The freeze ends.
	}

	w.setSpec(forCassandra + ", secrets: [{name: a, role: tls}, {name: b, role: tls}]")
	w.setDatabase("clusterName: db, managementApiAuth: {manual: {serverSecretName: a, clientSecretName: b}}")
	w.Expect(w.status("a")).To(report("Faulty", "InvalidSecret", "the operator takes only kubernetes.io/tls"))
}
