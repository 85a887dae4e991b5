package plan_test

import (
	"crypto/x509"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

const day = 24 * time.Hour

func appCertificate(tls string) string {
	return "secrets: [{name: app, role: tls, source: Generate, tls: {" + tls + "}}]"
}

func TestRenewalComesByTwoThirdsAndSurvivesACrash(t *testing.T) {
	w := newWorld(t, forDB+", "+appCertificate("dnsNames: [app], duration: 720h"))
	first := w.data("app")
	w.Expect(w.last.Recheck).To(BeTemporally("~", w.now.Add(19*day), day))
	due := w.last.Recheck
	w.now = due.Add(-time.Second)
	w.Expect(w.data("app")).To(Equal(first))

	w.now = due
	w.pass(1)
	renewed := w.last.Store.Secrets["app"].Data
	w.Expect(w.data("app")).To(And(Equal(renewed), Not(Equal(first)), HaveKeyWithValue("ca.crt", first["ca.crt"])))
	w.Expect(w.status("app")).To(beValid())
}

func TestACertificateFollowsItsEntry(t *testing.T) {
	w := newWorld(t, appCertificate("dnsNames: [a, b]"))
	w.Expect(w.bundle("app").Leaf().PublicKeyAlgorithm).To(Equal(x509.ECDSA))
	w.setSpec(appCertificate("dnsNames: [a], usages: [clientAuth], privateKey: {algorithm: RSA}"))
	w.Expect(w.bundle("app").Leaf()).To(And(HaveField("DNSNames", []string{"a"}),
		HaveField("PublicKeyAlgorithm", x509.RSA), HaveField("ExtKeyUsage", []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth})))
}

func TestACertificateMadeEarlyFollowsTheDatabaseOnlyIfItMust(t *testing.T) {
	w := newWorld(t, generateAll+", freeze: {timeout: 0s}, secrets: [{name: db-ssl, role: ssl, source: Generate}]")
	early := w.data("db-ssl")
	w.setDatabase("replsets: [{name: rs0, size: 3}]")
	w.Expect(w.data("db-ssl")).To(Equal(early))

	w.setDatabase("replsets: [{name: other, size: 3, splitHorizons: {a: {b: '192.0.2.1:1'}}}]")
	w.Expect(w.bundle("db-ssl").Leaf().VerifyHostname("db-other-2.db-other.shop.svc.cluster.local")).To(Succeed())
	w.Expect(w.status("db-ssl")).To(beValid())
	late := w.data("db-ssl")
	w.resource = nil
	w.Expect(w.data("db-ssl")).To(Equal(late))
}

func TestANameThatCannotBeIssuedIsReportedNotRetried(t *testing.T) {
	w := newWorld(t, generateAll)
	w.setDatabase("replsets: [{name: grüße, size: 1}]")
	w.Expect(w.status("db-ssl")).To(report("Faulty", "IssuerFailed", "could not be issued"))
	w.Expect(w.last.Recheck).To(BeTemporally("==", w.now.Add(time.Minute)))
}

func TestMembersShareASubjectThatNobodyElseGets(t *testing.T) {
	company := testpki.Root("company")
	w := newWorld(t, generateAll+", secrets: [{name: db-ssl, role: ssl}, {name: app, role: tls, source: Generate, tls: {dnsNames: [a], subject: {organizations: [Example]}}}]")
	w.setDatabase("")
	w.Expect(w.status("db-ssl-internal")).To(report("Waiting", "WaitingForSecret", "depends on that of db-ssl"))

	w.put("db-ssl", company.Leaf("db", testpki.Organization("Example")).Data(company))
	w.Expect(w.bundle("db-ssl-internal").Subject().Organizations).To(ConsistOf("Example"))
	w.Expect(w.bundle("db-ssl-internal").Trusts(company.Certificate)).To(BeTrue())
	w.Expect(w.status("app")).To(report("Faulty", "IssuerFailed", "every right in the database"))
	w.Expect(w.data("app")).To(BeNil())

	w.setSpec(generateAll + ", secrets: [{name: db-ssl, role: ssl}, {name: app, role: tls}]")
	w.put("app", company.Leaf("app", testpki.Organization("Example")).Data(company))
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", "every right in the database"))

	w.presence.Runs = true
	before := w.data("db-ssl-internal")
	w.put("db-ssl", company.Leaf("db", testpki.Organization("Renamed")).Data(company))
	w.Expect(w.status("db-ssl-internal")).To(report("Faulty", "InvalidSecret", "members would not recognise each other"))
	w.Expect(w.data("db-ssl-internal")).To(Equal(before))
}

// expectStagedChangeOfCA follows a certificate that is due, and whose CA certlatch does not have.
func expectStagedChangeOfCA(w *world, name string) {
	w.t.Helper()
	old, _ := pki.Parse(w.secrets[name].Data)
	widened := w.bundle(name)
	w.Expect(widened.Leaf()).To(Equal(old.Leaf()))
	w.Expect(widened.Trust).To(HaveLen(2))
	w.Expect(w.status(name)).To(report("Ready", "IssuerPending", "once the new root in ca.crt is trusted everywhere"))

	w.now = w.now.Add(day)
	switched := w.bundle(name)
	w.Expect(pki.IssuedBy(switched.Leaf(), widened.Trust[1])).To(BeTrue())
	w.Expect(switched.Trust).To(ConsistOf(widened.Trust))
	w.Expect(w.rotation()).To(waitAt("Switch", "the set has no database"))
	w.approve()
	w.Expect(w.bundle(name).Trust).To(ConsistOf(widened.Trust[1]))
	w.Expect(switched.Subject()).To(Equal(old.Subject()))
	w.Expect(switched.Leaf().DNSNames).To(ContainElements(old.Leaf().DNSNames))
	w.Expect(w.status(name)).To(beValid())
}

func TestAnAdoptedCertificateIsKeptAndThenRenewed(t *testing.T) {
	company := testpki.Root("company")
	w := newWorld(t, "secrets: [{name: app, role: tls}]")
	w.put("app", company.Leaf("app").Data(testpki.Root("another")))
	w.declareOwner("app", v1alpha1.OwnerCertlatch)
	w.secrets["app"].OwnerReferences = []metav1.OwnerReference{{Kind: "Database", Controller: new(true)}}
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", "not signed by any CA"))

	theirs := company.Leaf("app", testpki.Names("app.example"), testpki.Organization("Example")).Data(company)
	w.put("app", theirs)
	w.Expect(w.data("app")).To(Equal(theirs))
	w.Expect(w.secrets["app"].OwnerReferences).To(BeEmpty())
	w.now = w.last.Recheck
	expectStagedChangeOfCA(w, "app")
}

func TestALostCAIsReplacedOnlyOnRequest(t *testing.T) {
	w := newWorld(t, appCertificate("dnsNames: [app]"))
	before := w.data("app")
	w.loseStore()
	w.now = w.now.Add(70 * day)
	w.Expect(w.status("app")).To(report("Ready", "MaterialLost", "cannot be renewed"))

	w.set.Spec.Secrets = append(w.set.Spec.Secrets, v1alpha1.SecretEntry{Name: "a-new", Role: "tls", Source: "Generate"})
	w.Expect(w.status("a-new")).To(report("Faulty", "MaterialLost", "CA is lost"))
	w.Expect(w.data("app")).To(Equal(before))
	w.Expect(w.last.Store.Authority).To(BeNil())

	w.override("app")
	expectStagedChangeOfCA(w, "app")
}
