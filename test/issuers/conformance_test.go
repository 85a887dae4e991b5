package issuers

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	zx509 "github.com/zmap/zcrypto/x509"
	"github.com/zmap/zlint/v3"
	"github.com/zmap/zlint/v3/lint"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// backends all pass every case of conformance, and survivesRestart.
var backends = []backend{suppliedCA, certManager, stepCA, vaultPKI}

// backend starts issuers of one kind, and says where that kind bends a request.
type backend struct {
	name  string
	start func(*bench, setup) *signer
	// outage and refusal match what is reported then.
	outage, refusal types.GomegaMatcher
	// local sends no request, so its tap stays empty.
	local bool
	// dropsSubject leaves out O and OU, unless it is set up for members.
	dropsSubject bool
	// refusesLonger does not shorten a lifetime that is above its limit.
	refusesLonger bool
}

// setup asks for an issuer that differs from the usual.
type setup struct {
	// capped grants nothing that is usable for longer than limit.
	capped bool
	// picky refuses the name unwelcome.
	picky bool
	// forMembers gives certificates the subject members.
	forMembers bool
	// lagging is a Vault standby, which does not know a token the first two times that it sees it.
	lagging bool
	// paused takes requests and answers none, until signer.resume.
	paused bool
}

const (
	limit     = 2 * time.Hour
	unwelcome = "app.example.net"
	members   = "subject: {organizations: [Example Company], organizationalUnits: [orders members]}"
)

// signer is one case's own issuer.
type signer struct {
	*tap
	// spec is the content of spec.issuer.
	spec string
	root *x509.Certificate
	// setDown begins or ends an outage.
	setDown func(bool)
	resume  func()
}

// overHTTP returns the signer of a server that is behind a tap.
func overHTTP(t *tap, with setup, spec string, root *x509.Certificate) *signer {
	t.paused.Store(with.paused)
	return &signer{tap: t, spec: spec, root: root, setDown: t.down.Store, resume: func() { t.paused.Store(false) }}
}

var conformance = map[string]func(*bench, backend){
	"issues once, and keeps the key": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{})
		b.ask(issuer.spec, forHost+", ipAddresses: [10.1.2.3]")
		leaf := b.awaitCertificate(issuer.root)
		b.Expect(leaf.DNSNames).To(ConsistOf(host))
		b.Expect(leaf.IPAddresses).To(ConsistOf(Satisfy(net.IPv4(10, 1, 2, 3).Equal)))
		b.Expect(leaf.ExtKeyUsage).To(ConsistOf(x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth))
		b.Expect(lintFindings(leaf)).To(BeEmpty())

		writes := b.awaitQuiet()
		b.Patch(&corev1.Secret{ObjectMeta: b.Meta(secretName)}, `{"metadata": {"annotations": {"certlatch.io/wake": "up"}}}`)
		b.Consistently(b.OwnWrites).Should(Equal(writes))
		b.expectOneIssuance(kind, issuer)

		key := b.delivered()["tls.key"]
		block, _ := pem.Decode(key)
		for _, form := range []string{strings.Split(string(key), "\n")[2], base64.StdEncoding.EncodeToString(key), base64.StdEncoding.EncodeToString(block.Bytes)} {
			b.keepSecret(form)
			for _, sent := range issuer.received() {
				b.Expect(sent.whole).NotTo(ContainSubstring(form))
			}
		}
	},

	"issues for an RSA key": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{})
		b.ask(issuer.spec, forHost+", privateKey: {algorithm: RSA}")
		leaf := b.awaitCertificate(issuer.root)
		b.Expect(leaf.PublicKeyAlgorithm).To(Equal(x509.RSA))
		b.Expect(leaf.KeyUsage & x509.KeyUsageKeyEncipherment).NotTo(BeZero())
		b.Expect(lintFindings(leaf)).To(BeEmpty())
	},

	"issues for a wildcard alone": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{})
		b.ask(issuer.spec, `dnsNames: ["*.`+host+`"]`)
		b.Expect(b.awaitCertificate(issuer.root).DNSNames).To(ConsistOf("*." + host))
	},

	"renews with a new key": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{})
		b.ask(issuer.spec, forHost+", duration: 20s")
		first := b.awaitCertificate(issuer.root)
		b.Eventually(func() []byte { return b.verify(b.delivered(), issuer.root).RawSubjectPublicKeyInfo }).ShouldNot(Equal(first.RawSubjectPublicKeyInfo))
		b.Expect(b.awaitCertificate(issuer.root).NotAfter).To(BeTemporally(">", first.NotAfter.Add(10*time.Second)), "renewed too early")
	},

	"waits out an outage, and turns to no other issuer": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{})
		issuer.setDown(true)
		b.ask(issuer.spec, forHost)
		b.awaitWithheld(kind.outage)
		b.Consistently(b.delivered).Should(BeNil())
		issuer.setDown(false)
		b.awaitCertificate(issuer.root)

		present := b.delivered()
		issuer.setDown(true)
		b.ask(issuer.spec, forHost+", duration: 12h")
		b.Eventually(b.status).Should(And(kind.outage, HaveField("Message", ContainSubstring("The present certificate is valid until"))))
		b.Expect(b.isReady(setName)).To(BeTrue())
		b.Expect(b.delivered()).To(Equal(present))
		issuer.setDown(false)
		b.Expect(b.awaitCertificate(issuer.root).NotAfter).To(BeTemporally("~", time.Now().Add(12*time.Hour), 10*time.Minute))
	},

	"explains a refusal, and does not insist": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{picky: true})
		b.ask(issuer.spec, "dnsNames: ["+host+", "+unwelcome+"]")
		b.awaitWithheld(kind.refusal)
		b.awaitQuiet()
		b.ask(issuer.spec, forHost)
		b.awaitCertificate(issuer.root)
	},

	"takes a shorter lifetime than asked": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{capped: true})
		b.ask(issuer.spec, forHost+", duration: 720h")
		if kind.refusesLonger {
			b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "720h0m0s is longer than", "remove tls.duration"))
			issuer.forget()
			b.ask(issuer.spec, forHost)
		}
		b.awaitCertificate(issuer.root)
		b.Expect(b.status().Expiry.Time).To(BeTemporally("~", time.Now().Add(limit), 10*time.Minute))
		b.awaitQuiet()
		b.expectOneIssuance(kind, issuer)
	},

	"delivers no certificate without its subject": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{})
		b.ask(issuer.spec, forHost+", "+members)
		if kind.dropsSubject {
			b.awaitWithheld(HaveReason(v1alpha1.ReasonIssuerFailed, "is not usable", "Example Company"))
			b.awaitQuiet()
			return
		}
		b.Expect(b.awaitCertificate(issuer.root).Subject.String()).To(HaveSuffix("OU=orders members,O=Example Company"))
	},

	"takes over from the built-in CA": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{})
		b.ask("", forHost)
		b.Eventually(b.status).Should(HaveReason(v1alpha1.ReasonValid))
		before := b.delivered()
		b.Expect(lintFindings(leafOf(before))).To(BeEmpty())
		bothRoots := And(ContainSubstring(string(before["ca.crt"])), ContainSubstring(string(testpki.Encode(issuer.root))))

		b.ask(issuer.spec, forHost)
		token := b.awaitStep(v1alpha1.StepTrust)
		b.Expect(b.delivered()).To(And(HaveKeyWithValue("ca.crt", bothRoots), HaveKeyWithValue("tls.crt", before["tls.crt"])))
		b.override(token)
		token = b.awaitStep(v1alpha1.StepSwitch)
		b.Expect(b.delivered()).To(And(HaveKeyWithValue("ca.crt", bothRoots), Not(HaveKeyWithValue("tls.crt", before["tls.crt"]))))
		b.override(token)
		b.Eventually(func() *v1alpha1.RotationStatus { return b.Set(setName).Status.Rotation }).Should(BeNil())
		b.awaitCertificate(issuer.root)
	},

	"releases a Percona database": func(b *bench, kind backend) {
		issuer := kind.start(b, setup{forMembers: true})
		b.Apply(ExampleFile("percona/database"))
		b.T.Cleanup(func() {
			b.Delete(operators.Percona.Database(b.Name, "orders"))
		})
		const tls = members + ", allowedDomains: [cluster.local]"
		b.applySet("orders", issuer.spec, "database: {kind: PerconaServerMongoDB, name: orders}, unlisted: Generate, "+
			"secrets: ["+generated("orders-ssl", "ssl", tls)+", "+generated("orders-ssl-internal", "sslInternal", tls)+"]")

		b.Eventually(func() v1alpha1.SecretSetStatus { return b.Set("orders").Status }).Should(Satisfy(func(status v1alpha1.SecretSetStatus) bool {
			return meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReleased)
		}))
		for _, name := range []string{"orders-ssl", "orders-ssl-internal"} {
			leaf := b.verify(b.Data(name), issuer.root)
			b.Expect(leaf.VerifyHostname("orders-rs0-0.orders-rs0." + b.Name + ".svc.cluster.local")).To(Succeed())
			b.Expect(leaf.Subject.OrganizationalUnit).To(ConsistOf("orders members"))
			b.Expect(lintFindings(leaf)).To(BeEmpty())
		}
		b.Eventually(func() (string, error) {
			return kube.Kubectl(ctx, "", "get", "statefulsets", "--namespace", b.Name, "--output=name")
		}).WithPolling(time.Second).Should(ContainSubstring("orders-rs0"))
	},
}

// survivesRestart kills the controller while the issuer has its request.
func survivesRestart(b *bench, kind backend) {
	issuer := kind.start(b, setup{paused: true})
	b.ask(issuer.spec, forHost)
	b.awaitWithheld(HaveField("State", v1alpha1.SecretWaiting))
	if !kind.local {
		b.Eventually(issuer.csrs).ShouldNot(BeEmpty())
	}
	kube.Controller.Stop()
	issuer.resume()
	restart(anyServer)

	leaf := b.awaitCertificate(issuer.root)
	for _, csr := range issuer.csrs() {
		b.Expect(csr.PublicKey).To(Equal(leaf.PublicKey), "the key of the first request was lost")
	}
}

// awaitStep returns the token that ends a step of a change of CA.
func (b *bench) awaitStep(step v1alpha1.RotationStep) (token string) {
	b.T.Helper()
	b.Eventually(func() string {
		if rotation := b.Set(setName).Status.Rotation; rotation != nil && rotation.Step == step {
			token = rotation.OverrideToken
		}
		return token
	}).ShouldNot(BeEmpty())
	return token
}

func (b *bench) override(token string) {
	b.Patch(&v1alpha1.SecretSet{ObjectMeta: b.Meta(setName)}, fmt.Sprintf(`{"spec": {"overrides": [{"token": %q}]}}`, token))
}

func (b *bench) expectOneIssuance(kind backend, issuer *signer) {
	b.T.Helper()
	b.Expect(b.OwnWrites()).To(And(ContainElement("create secrets/"+secretName), Not(ContainElement("update secrets/"+secretName))))
	if !kind.local {
		b.Expect(issuer.csrs()).To(HaveLen(1))
	}
}

// lintFindings names the lints of RFC 5280 that give an error.
func lintFindings(certificate *x509.Certificate) []string {
	registry := must.Get(lint.GlobalRegistry().Filter(lint.FilterOptions{IncludeSources: lint.SourceList{lint.RFC5280}}))
	var findings []string
	for name, result := range zlint.LintCertificateEx(must.Get(zx509.ParseCertificate(certificate.Raw)), registry).Results {
		if result.Status >= lint.Error {
			findings = append(findings, name)
		}
	}
	return findings
}

func leafOf(content data) *x509.Certificate {
	block, _ := pem.Decode(content["tls.crt"])
	return must.Get(x509.ParseCertificate(block.Bytes))
}
