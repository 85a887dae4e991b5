package plan_test

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

const viaIssuer = "issuer: {certManager: {name: company}}, "

// company plays a remote issuer, so that its answers and the clock can be chosen freely. The real
// ones are tested in test/issuers.
type company struct {
	root, ca *testpki.Pair
	lifetime time.Duration
	bend     testpki.Option
	fails    error
	asked    []issuer.Request
}

func (w *world) useCompany() *company {
	root := testpki.Root("company", testpki.Valid(w.now.Add(-day), w.now.Add(3650*day)))
	c := &company{root: root, ca: root, lifetime: 30 * day, bend: func(*x509.Certificate) {}}
	w.remote = func(request issuer.Request) issuer.Answer {
		if c.asked = append(c.asked, request); c.fails != nil {
			return issuer.Answer{Err: c.fails}
		}
		template := &x509.Certificate{
			Subject: request.CSR.Subject, DNSNames: request.CSR.DNSNames, ExtKeyUsage: request.Usages, PublicKey: request.CSR.PublicKey,
			NotBefore: w.now.Add(-time.Minute), NotAfter: w.now.Add(c.lifetime), KeyUsage: x509.KeyUsageDigitalSignature,
		}
		c.bend(template)
		der, err := x509.CreateCertificate(rand.Reader, template, c.ca.Certificate, template.PublicKey, c.ca.Key)
		w.Expect(err).NotTo(HaveOccurred())
		leaf, err := x509.ParseCertificate(der)
		answer := issuer.Answer{Err: err, Certificate: issuer.Certificate{Chain: []*x509.Certificate{leaf}}}
		if c.ca != c.root {
			answer.Certificate.Chain = append(answer.Certificate.Chain, c.ca.Certificate)
		}
		if c.root != nil {
			answer.Certificate.Roots = []*x509.Certificate{c.root.Certificate}
		}
		return answer
	}
	return c
}

// advance moves the clock to when the plan next wants a look.
func (w *world) advance() time.Duration {
	w.settle()
	wait := w.last.Recheck.Sub(w.now)
	w.Expect(wait).To(BeNumerically(">", 0))
	w.now = w.last.Recheck
	w.settle()
	return wait
}

func TestTheKeyIsStoredBeforeTheRequestAndOutlastsARestart(t *testing.T) {
	w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app.shop.svc]"))
	c := w.useCompany()
	c.fails = issuer.Pending("it waits for approval")
	w.Expect(w.status("app")).To(report("Waiting", "IssuerPending", "it waits for approval"))
	key := w.last.Store.Secrets["app"].Signing.Key

	w.answers, c.fails = nil, nil
	w.Expect(w.data("app")).To(HaveKeyWithValue("tls.key", key))
	w.Expect(c.asked).To(HaveEach(And(HaveField("ID", c.asked[0].ID), HaveField("Duration", BeZero()))))
	w.Expect(w.bundle("app").Subject().CommonName).To(Equal("app.shop.svc"))
	w.Expect(w.last.Store.Secrets["app"].Signing).To(BeNil())
	w.Expect(w.last.Store.Authority).To(BeNil(), "the built-in CA was made")
	w.Expect(w.last.Requests).To(BeEmpty())
}

func TestRenewalGoesByWhatWasGranted(t *testing.T) {
	for _, lifetime := range []time.Duration{30 * day, 20 * time.Second} {
		w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app], duration: 1440h"))
		c := w.useCompany()
		c.lifetime = lifetime
		first := w.data("app")
		w.Expect(c.asked).To(HaveLen(1))
		w.Expect(w.advance()).To(And(BeNumerically(">=", (lifetime-time.Second)*6/10), BeNumerically("<=", lifetime*2/3)))
		w.Expect(w.data("app")["tls.key"]).NotTo(Equal(first["tls.key"]))
		w.Expect(c.asked).To(HaveLen(2))
	}
}

func TestSetsRenewApartAndASetsCertificatesTogether(t *testing.T) {
	times, now := map[time.Duration]bool{}, time.Now()
	for i := range 20 {
		w := newWorld(t, generateAll)
		w.now, w.set.Namespace = now, fmt.Sprint("shop-", i)
		w.setDatabase("")
		ssl, internal := w.data("db-ssl"), w.data("db-ssl-internal")
		w.advance() // The freeze ends.
		times[w.advance().Round(time.Minute)] = true
		w.Expect(w.data("db-ssl")).NotTo(Equal(ssl))
		w.Expect(w.data("db-ssl-internal")).NotTo(Equal(internal))
	}
	NewWithT(t).Expect(len(times)).To(BeNumerically(">", 15))
}

func TestRetriesSlowDownAndStayWellInsideTheTimeLeft(t *testing.T) {
	for failure, most := range map[error]time.Duration{errors.New("it is down"): 2 * time.Minute, issuer.Refused("it says no"): 10 * time.Minute} {
		w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app]"))
		c := w.useCompany()
		c.lifetime = 9 * time.Hour
		first, expiry := w.data("app"), w.bundle("app").Expiry()
		c.fails = failure
		w.advance()
		w.Expect(w.status("app")).To(report("Ready", "IssuerFailed", failure.Error()+". The present certificate is valid until "+expiry.Format(time.RFC3339)))

		var longest time.Duration
		for left := expiry.Sub(w.now); left > 10*time.Second; left = expiry.Sub(w.now) {
			asked := len(c.asked)
			pause := w.advance()
			w.Expect(pause).To(BeNumerically("<=", min(most, left/10)))
			w.Expect(c.asked).To(HaveLen(asked + 1))
			w.Expect(c.asked[asked].ID).NotTo(Equal(c.asked[asked-1].ID))
			longest = max(longest, pause)
		}
		w.Expect(longest).To(BeNumerically(">", most/2))
		w.Expect(w.data("app")).To(Equal(first))

		c.fails = nil
		w.advance()
		w.Expect(w.status("app")).To(beValid())
	}
}

// Let's Encrypt allows a burst of five, and gives one back after each interval.
func TestRetriesLeaveAPublicCAsAllowance(t *testing.T) {
	for name, test := range map[string]struct {
		interval time.Duration
		spoil    func(*company)
	}{
		"certificates that lack a name": {34 * time.Hour, func(c *company) { c.bend = testpki.Names("other") }},
		"certificates with no root":     {34 * time.Hour, func(c *company) { c.root = nil }},
		"orders that fail":              {12 * time.Minute, func(c *company) { c.fails = issuer.Failed("the challenge failed") }},
	} {
		w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app]"))
		c := w.useCompany()
		test.spoil(c)
		for allowance := 4.0; len(c.asked) < 20; {
			allowance = min(allowance+float64(w.advance())/float64(test.interval), 5) - 1
			w.Expect(allowance).To(BeNumerically(">=", 1), "%s, after %d", name, len(c.asked))
		}
	}
}

func TestTheLongPauseIsOnlyForWastedCertificatesAndEndsOnRequest(t *testing.T) {
	w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app]"))
	c := w.useCompany()
	c.fails, c.bend = errors.New("it is down"), testpki.Names("other")
	for range 10 {
		w.advance()
	}
	c.fails = nil
	w.advance()
	w.Expect(w.last.Recheck).To(BeTemporally("~", w.now.Add(time.Hour), 12*time.Minute))
	w.Expect(w.status("app")).To(report("Faulty", "IssuerFailed", "for one now, annotate the set with certlatch.io/renew="))
	c.bend = testpki.Names("app")
	w.request(v1alpha1.RenewAnnotation, "now")
	w.Expect(w.status("app")).To(beValid())

	// A server of one's own has no allowance.
	w = newWorld(t, "issuer: {vault: {url: 'https://vault', role: r, auth: {token: {name: login}}}}, "+appCertificate("dnsNames: [app]"))
	w.useCompany().bend = testpki.Names("other")
	w.put("login", data{"token": []byte("token")})
	w.Expect(w.advance()).To(BeNumerically("<=", 15*time.Second))
}

func TestACommonNameThatTheIssuerHasGrantedStays(t *testing.T) {
	w := newWorld(t, viaIssuer+appCertificate("dnsNames: ['*.shop.svc']"))
	c := w.useCompany()
	// Earlier releases asked for this one.
	c.bend = func(c *x509.Certificate) { c.Subject = pkix.Name{CommonName: "app"} }
	w.advance()
	w.Expect(c.asked).To(HaveExactElements(HaveField("CSR.Subject.CommonName", "*.shop.svc"), HaveField("CSR.Subject.CommonName", "app")))
}

func TestAChangedSpecOrCredentialEndsThePause(t *testing.T) {
	w := newWorld(t, "issuer: {vault: {url: 'https://vault', role: r, auth: {token: {name: login}}}}, "+appCertificate("dnsNames: [app]"))
	c := w.useCompany()
	c.fails = issuer.Refused("permission denied")
	w.Expect(w.status("app")).To(report("Waiting", "WaitingForSecret", "spec.issuer needs Secret login"))
	w.put("login", data{"token": []byte("old")})
	w.Expect(w.status("app")).To(report("Faulty", "IssuerFailed", "permission denied"))
	w.set.Generation++
	w.settle()
	w.Expect(c.asked).To(HaveLen(2))

	c.fails = nil
	w.put("login", data{"token": []byte("new")})
	w.Expect(w.status("app")).To(beValid())

	delete(w.secrets, "login")
	w.Expect(w.status("app")).To(report("Ready", "WaitingForSecret", "it could not be renewed"))
}

func TestABentAnswerIsNeverDelivered(t *testing.T) {
	for want, bend := range map[string]testpki.Option{
		"did not answer with a certificate for the key": func(c *x509.Certificate) { c.PublicKey = testpki.Root("other").Key.Public() },
		"does not cover b":           testpki.Names("a"),
		`lacks O="Shop"`:             func(c *x509.Certificate) { c.Subject = pkix.Name{CommonName: "a"} },
		"lacks the usage clientAuth": testpki.Usages(x509.ExtKeyUsageServerAuth),
		"is not valid before":        func(c *x509.Certificate) { c.NotBefore = c.NotBefore.Add(time.Hour) },
	} {
		w := newWorld(t, viaIssuer+appCertificate("dnsNames: [a, b], usages: [clientAuth], subject: {organizations: [Shop]}"))
		c := w.useCompany()
		c.bend = bend
		w.Expect(w.status("app")).To(report("Faulty", "IssuerFailed", want))
		w.Expect(w.secrets).NotTo(HaveKey("app"))
		w.Expect(c.asked).To(HaveLen(1))
	}
}

func TestAnIssuersClockMayBeALittleAhead(t *testing.T) {
	w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app]"))
	c := w.useCompany()
	c.bend = func(c *x509.Certificate) { c.NotBefore = w.now.Add(time.Minute) }
	w.Expect(w.status("app")).To(report("Waiting", "IssuerPending", "is ahead"))
	w.advance()
	w.Expect(w.status("app")).To(beValid())
	w.Expect(c.asked).To(HaveLen(1))
}

func TestARootThatTheIssuerDoesNotGiveComesFromTrust(t *testing.T) {
	w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app]"))
	c := w.useCompany()
	root := c.root
	c.root, c.ca = nil, root.CA("issuing")
	w.Expect(w.status("app")).To(report("Faulty", "IssuerFailed", "name its root in the field trust"))

	w.setSpec("issuer: {certManager: {name: company, trust: {configMap: {name: roots, key: all.pem}}}}, " + appCertificate("dnsNames: [app]"))
	w.Expect(w.status("app")).To(report("Waiting", "WaitingForSecret", "needs ConfigMap roots, which does not exist"))
	w.configMaps = map[string]*corev1.ConfigMap{"roots": {Data: map[string]string{"all.pem": string(testpki.PEM(root))}}}
	w.Expect(w.data("app")).To(HaveKeyWithValue("ca.crt", testpki.PEM(root)))
}

func TestAnExpiringIntermediateCausesNoUselessRenewal(t *testing.T) {
	w := newWorld(t, viaIssuer+appCertificate("dnsNames: [app]"))
	c := w.useCompany()
	c.ca = c.root.CA("issuing", testpki.Valid(w.now.Add(-day), w.now.Add(9*day)))
	first := w.data("app")
	w.Expect(w.advance()).To(BeNumerically("<=", 6*day))
	w.Expect(w.status("app")).To(report("Ready", "IssuerFailed", "would last no longer"))
	w.Expect(w.data("app")).To(Equal(first))

	c.ca = c.root.CA("issuing")
	w.advance()
	w.Expect(w.status("app")).To(beValid())
}

func TestMembersMayHaveTheIssuersSubjectButKeepIt(t *testing.T) {
	w := newWorld(t, viaIssuer+generateAll)
	c := w.useCompany()
	w.setDatabase("")
	c.bend = testpki.Organization()
	w.Expect(w.status("db-ssl")).To(report("Faulty", "IssuerFailed", "has no O, OU or DC"))
	w.Expect(w.last.Store.Released).To(BeEmpty())

	c.bend = testpki.Organization("Company")
	w.advance()
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())

	w.presence, c.bend = profile.Presence{Runs: true}, testpki.Organization("Renamed")
	w.now = w.now.Add(21 * day)
	w.Expect(w.status("db-ssl")).To(report("Ready", "IssuerFailed", "running members would not recognise each other"))
}

func TestTheReleaseWaitsForTheDatabasesOwnNames(t *testing.T) {
	w := newWorld(t, viaIssuer+generateAll+", secrets: [{name: db-ssl, role: ssl, source: Generate, tls: {allowedDomains: [svc.cluster.local]}}]")
	c := w.useCompany()
	w.Expect(w.bundle("db-ssl").Leaf().DNSNames).To(HaveEach(HaveSuffix(".shop.svc.cluster.local")))

	w.setDatabase("replsets: [{name: other}], secrets: {sslInternal: db-ssl}")
	c.fails = issuer.Pending("it waits for approval")
	w.Expect(w.status("db-ssl")).To(report("Waiting", "IssuerPending", "approval"))
	w.Expect(w.last.Store.Released).To(BeEmpty())
	c.fails = nil
	w.Expect(w.bundle("db-ssl").Leaf().DNSNames).To(ContainElement("*.db-other.shop.svc.cluster.local"))
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
}

func TestConsentToALossOutlastsASlowIssuer(t *testing.T) {
	w := newWorld(t, viaIssuer+generateAll)
	c := w.useCompany()
	w.setDatabase("")
	w.presence, c.fails = profile.Presence{Volume: "old"}, issuer.Pending("it waits for approval")
	w.override("db-ssl")
	w.override("db-ssl-internal")
	w.Expect(w.status("db-ssl").Reason).To(Equal("IssuerPending"))
	c.fails = nil
	w.Expect(w.status("db-ssl-internal")).To(And(beValid(), HaveField("OverrideToken", "")))
}

func TestASuppliedCA(t *testing.T) {
	w := newWorld(t, "issuer: {ca: {name: mine}}, "+appCertificate("dnsNames: [app]"))
	root := testpki.Root("root")
	ca := root.CA("issuing", testpki.Valid(w.now.Add(-day), w.now.Add(30*day)))
	w.put("mine", root.Leaf("leaf").Data(root))
	w.Expect(w.status("app")).To(report("Faulty", "IssuerFailed", "the CA in Secret mine cannot sign: tls.crt is not a CA"))
	w.put("mine", ca.Data())
	w.Expect(w.status("app")).To(report("Faulty", "IssuerFailed", "root"))

	w.put("mine", ca.Data(root))
	w.Expect(w.bundle("app").Chain).To(HaveExactElements(HaveField("NotAfter", ca.Certificate.NotAfter), ca.Certificate))
	w.Expect(w.data("app")).To(HaveKeyWithValue("ca.crt", testpki.PEM(root)))
	w.Expect(w.last.Store.Authority).To(BeNil())
	w.advance()
	w.Expect(w.status("app")).To(report("Ready", "IssuerFailed", "the CA in Secret mine expires at"))

	next := root.CA("issuing")
	w.put("mine", next.Data(root))
	w.Expect(pki.IssuedBy(w.bundle("app").Leaf(), next.Certificate)).To(BeTrue())
}

func TestAGeneratedCAIsMadeOnceAndSigns(t *testing.T) {
	w := newWorld(t, "issuer: {ca: {name: shared}}, secrets: [{name: shared, role: ca, source: Generate}, {name: app, role: tls, source: Generate, tls: {dnsNames: [app]}}]")
	shared := w.data("shared")
	w.Expect(w.data("app")).To(HaveKeyWithValue("ca.crt", shared["tls.crt"]))
	delete(w.secrets, "shared")
	w.Expect(w.data("shared")).To(Equal(shared))
	w.loseStore()
	app := w.secrets["app"].Data
	w.Expect(w.data("shared")).To(Equal(shared))
	w.Expect(w.data("app")).To(Equal(app))
}

func TestAChangeOfIssuerOutlastsTheStore(t *testing.T) {
	w, root := newWorld(t, appCertificate("dnsNames: [app]")), testpki.Root("root")
	w.settle()
	w.put("mine", root.Data(root))
	w.setSpec("issuer: {ca: {name: mine}}, " + appCertificate("dnsNames: [app]"))
	w.settle()
	w.loseStore()
	w.settle()
	w.Expect(w.set.Status.Rotation).To(HaveField("Step", BeEquivalentTo("Trust")))
}
