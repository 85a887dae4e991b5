package profiles

import (
	"crypto/x509"
	"testing"

	. "github.com/onsi/gomega"
	"go.step.sm/crypto/pemutil"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const poolerManifest = "{apiVersion: postgresql.cnpg.io/v1, kind: Pooler, metadata: {name: orders-pooler-rw}, spec: {cluster: {name: orders}, instances: 1, type: rw, pgbouncer: {}}}"

// addPooler starts the example on a set, and then gives it a Pooler.
func (ns namespace) addPooler(set string) {
	ns.T.Helper()
	s := subjectOf(operators.CloudNativePG)
	if s.IsReal() {
		ns.T.Skip("the real operator would wait for a real database")
	}
	ns.Apply(s.database(), setFor("Cluster", "orders", set))
	ns.awaitRunning()
	ns.FinishBootstrap(s.Operator)
	ns.Apply(poolerManifest)
}

func TestCloudNativePGSignsForAPoolerWithAGeneratedClientCA(t *testing.T) {
	t.Parallel()
	for name, issuer := range map[string]string{"the built-in CA": "", "an issuer": ", issuer: {ca: {name: company}}"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, company := gated(t), testpki.Root("company")
			ns.Create(&corev1.Secret{ObjectMeta: ns.Meta("company"), Data: company.Data(company)})
			ns.addPooler("unlisted: Generate" + issuer)
			ns.EventuallySecret("orders-pooler").Should(HaveField("Data", HaveKey("tls.crt")))
			ns.expectFullPass(operators.CloudNativePG)
			ns.Expect(ns.Set("orders")).To(And(BeReleased(), HaveField("Status.Secrets", HaveEach(HaveField("Reason", "Valid")))))

			options := x509.VerifyOptions{Roots: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
			options.Roots.AppendCertsFromPEM(ns.Data("orders-client-ca")["ca.crt"])
			for _, name := range []string{"orders-pooler", "orders-replication-tls"} {
				leaf, err := pemutil.ParseCertificate(ns.Data(name)["tls.crt"])
				ns.OK(err)
				ns.Expect(leaf.Verify(options)).NotTo(BeEmpty(), name)
			}
		})
	}
}

func TestASuppliedClientCAWithoutItsKeyWarnsOfAPooler(t *testing.T) {
	t.Parallel()
	ns, root := gated(t), testpki.Root("company")
	ns.Create(&corev1.Secret{ObjectMeta: ns.Meta("orders-client-ca"), Data: map[string][]byte{"ca.crt": testpki.PEM(root)}})
	ns.Create(&corev1.Secret{ObjectMeta: ns.Meta("orders-replication-tls"), Data: root.Leaf("streaming_replica").Data()})
	ns.addPooler("unlisted: Generate, secrets: [{name: orders-client-ca, role: clientCA}, {name: orders-replication-tls, role: replicationTLS}]")
	ns.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", ContainElement(And(
		HaveField("Reason", "InvalidSecret"), HaveField("Message", MatchRegexp("orders-client-ca: the operator must sign a Pooler's certificate.*ca.key is missing")))))))
}
