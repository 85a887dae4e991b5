package plan_test

import (
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

const ownReplicationCert = "certificates: {replicationTLSSecret: replication, clientCASecret: ca}"

func newRunningPostgres(t *testing.T, spec, certificates string) *world {
	w := newWorld(t, spec+forPostgres+", freeze: {timeout: 0s}")
	w.useCompany()
	w.setDatabase(certificates)
	w.settle()
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
	w.presence.Runs = true
	w.settle()
	return w
}

// expectToSign checks that the Secret ca can sign, and still verifies a certificate.
func (w *world) expectToSign(verified string) {
	w.t.Helper()
	w.Expect(w.status("ca")).To(beValid())
	w.Expect(pki.CheckSigner(w.data("ca"), w.now)).To(BeNil())
	cas, _ := pki.ParseCertificates("ca.crt", w.data("ca")["ca.crt"])
	w.Expect(cas).To(HaveExactElements(Not(Equal(w.bundle(verified).Root())), w.bundle(verified).Root()))
}

// forgetOperatorCA leaves the store as releases did that gave the client CA no key.
func (w *world) forgetOperatorCA() data {
	keyless := data{"ca.crt": w.data("replication")["ca.crt"]}
	w.last.Store.Secrets["ca"].Data = keyless
	w.Expect(w.last.Store.EncodeInto(w.secrets["set-certlatch-store"], "set")).To(Succeed())
	return maps.Clone(keyless)
}

func TestAGeneratedClientCACanAlwaysSign(t *testing.T) {
	for name, spec := range map[string]string{"the built-in CA": "", "an issuer": viaIssuer} {
		t.Run(name, func(t *testing.T) {
			w := newRunningPostgres(t, spec, ownReplicationCert)
			w.expectToSign("replication")

			replication := w.data("replication")
			w.put("ca", w.forgetOperatorCA())
			w.expectToSign("replication")
			w.Expect(w.data("replication")).To(Equal(replication))
			w.Expect(w.restartsInAWhile()).To(BeEmpty())
		})
	}
}

func TestAnOlderStoreKeepsTheCAThatTheOperatorHasSignedWith(t *testing.T) {
	w := newRunningPostgres(t, "", ownReplicationCert)
	before := w.data("ca")
	w.forgetOperatorCA()
	w.Expect(w.data("ca")).To(Equal(before))
	delete(w.secrets, "ca")
	w.Expect(w.data("ca")).To(Equal(before))
}

func TestTheOperatorsCAOutlastsRenewalsAndRotations(t *testing.T) {
	for verified, certificates := range map[string]string{
		"replication": ownReplicationCert, "ca": "certificates: {replicationTLSSecret: ca, clientCASecret: ca}",
	} {
		t.Run(verified, func(t *testing.T) {
			w := newRunningPostgres(t, "trustBundle: {name: clients}, ", certificates)
			signer := w.data("ca")["ca.key"]
			for _, request := range []string{v1alpha1.RenewAnnotation, v1alpha1.RotateAnnotation} {
				w.request(request, "1")
				for w.roll() != "" {
					w.now = w.now.Add(time.Minute)
				}
				w.expectToSign(verified)
				w.Expect(w.data("ca")).To(HaveKeyWithValue("ca.key", signer))
				w.Expect(w.publishedCAs()).To(ConsistOf(w.bundle(verified).Root()))
			}
		})
	}
}

func TestARunningClusterMayLeaveSigningToItsOperator(t *testing.T) {
	w := newRunningPostgres(t, viaIssuer, ownServerCert)
	w.Expect(w.data("ca")).NotTo(HaveKey("ca.key"))
	w.setDatabase("certificates: {serverCASecret: ca}")
	w.Expect(w.status("ca")).To(beValid())
	w.Expect(pki.CheckSigner(w.data("ca"), w.now)).To(BeNil())
}

func TestASuppliedClientCASaysThatItCannotSignForAPooler(t *testing.T) {
	root := testpki.Root("root")
	w := newWorld(t, forPostgres+", secrets: [{name: replication, role: replicationTLS, from: {name: a}}, {name: ca, role: clientCA, from: {name: b}}]")
	w.put("a", root.Leaf("streaming_replica").Data())
	w.put("b", data{"ca.crt": testpki.PEM(root)})
	w.setDatabase(ownReplicationCert)
	w.Expect(w.status("ca")).To(beValid())

	w.resource.Object["status"] = map[string]any{"poolerIntegrations": map[string]any{"pgBouncerIntegration": map[string]any{"secrets": []any{"db-pooler"}}}}
	w.Expect(w.status("ca")).To(report("Ready", "InvalidSecret", `a Pooler's certificate in Secret "db-pooler"`))
}

func TestTheClientCAIsSucceededBeforeItExpires(t *testing.T) {
	w := newRunningPostgres(t, "", "certificates: {clientCASecret: ca}")
	old, _ := pki.ParseCertificates("ca.crt", w.data("ca")["ca.crt"])
	w.now = old[0].NotAfter.Add(-365 * day)
	cas, _ := pki.ParseCertificates("ca.crt", w.data("ca")["ca.crt"])
	w.Expect(cas).To(HaveExactElements(Not(Equal(old[0])), old[0]))
	w.Expect(pki.CheckSigner(w.data("ca"), old[0].NotAfter.Add(day))).To(BeNil())
}

func TestTheTrustBundleHasTheCAThatSignsTheServersCertificate(t *testing.T) {
	w := newRunningPostgres(t, "trustBundle: {name: clients}, ", "certificates: {serverCASecret: server-ca, replicationTLSSecret: replication, clientCASecret: ca}")
	signer, _ := pki.ParseCertificates("ca.crt", w.data("server-ca")["ca.crt"])
	w.Expect(w.publishedCAs()).To(ConsistOf(signer[0], w.bundle("replication").Root()))
}
