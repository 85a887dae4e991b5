package pki_test

import (
	"crypto/x509"
	"net"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	zx509 "github.com/zmap/zcrypto/x509"
	"github.com/zmap/zlint/v3"
	"github.com/zmap/zlint/v3/lint"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/pkg/pki"
)

func issue(g Gomega, ca *pki.Authority, request pki.Request, at time.Time) *pki.Bundle {
	secret, err := ca.Issue(request, must.Get(request.Key.Generate()), at)
	g.Expect(err).NotTo(HaveOccurred())
	bundle, fault := pki.Parse(secret)
	g.Expect(fault).To(BeNil())
	return bundle
}

func expectRFC5280(g Gomega, certificate *x509.Certificate) {
	parsed, err := zx509.ParseCertificate(certificate.Raw)
	g.Expect(err).NotTo(HaveOccurred())
	lints, err := lint.GlobalRegistry().Filter(lint.FilterOptions{IncludeSources: lint.SourceList{lint.RFC5280, lint.RFC5480}})
	g.Expect(err).NotTo(HaveOccurred())
	results := zlint.LintCertificateEx(parsed, lints).Results
	g.Expect(results).NotTo(BeEmpty())
	for name, result := range results {
		g.Expect(result.Status).To(BeNumerically("<", lint.Error), name)
	}
}

func TestAuthorityIssuesWhatIsAsked(t *testing.T) {
	for name, tc := range map[string]struct{ ask, want pki.KeySpec }{
		"default": {want: pki.KeySpec{Algorithm: x509.ECDSA, Bits: 256}},
		"P-384":   {pki.KeySpec{Algorithm: x509.ECDSA, Bits: 384}, pki.KeySpec{Algorithm: x509.ECDSA, Bits: 384}},
		"RSA":     {pki.KeySpec{Algorithm: x509.RSA}, pki.KeySpec{Algorithm: x509.RSA, Bits: 2048}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			made, err := pki.NewAuthority(pki.Subject{CommonName: "ca"}, must.Get(tc.ask.Generate()), now)
			g.Expect(err).NotTo(HaveOccurred())
			certificate, key, err := made.Encode()
			g.Expect(err).NotTo(HaveOccurred())
			ca, err := pki.ParseAuthority(certificate, key)
			g.Expect(err).NotTo(HaveOccurred())

			request := pki.Request{
				Subject:  pki.Subject{CommonName: "db", Organizations: []string{"Müller & Söhne", "B"}, DomainComponents: []string{"org", "example"}},
				DNSNames: []string{"*.db.example"}, IPAddresses: []net.IP{net.IPv6loopback}, Usages: bothUsages, Key: tc.ask, Duration: 720 * time.Hour,
			}
			bundle := issue(g, ca, request, now)
			g.Expect(bundle.Check(pki.Requirement{DNSNames: request.DNSNames, IPAddresses: request.IPAddresses, Usages: bothUsages, Key: tc.want, Joined: true}, now)).To(BeEmpty())
			g.Expect(bundle.Subject()).To(Equal(request.Subject))
			g.Expect(bundle.Expiry()).To(BeTemporally("~", now.Add(720*time.Hour), time.Second))
			expectRFC5280(g, bundle.Leaf())
			expectRFC5280(g, ca.Certificate)
		})
	}
}

func TestAuthorityLimits(t *testing.T) {
	g := NewWithT(t)
	ca, err := pki.NewAuthority(pki.Subject{CommonName: "ca"}, must.Get(pki.KeySpec{}.Generate()), now)
	g.Expect(err).NotTo(HaveOccurred())
	request := pki.Request{Subject: pki.Subject{CommonName: "db"}, Duration: 10 * time.Second}
	g.Expect(issue(g, ca, request, now).Leaf().NotBefore).To(BeTemporally(">", now.Add(-5*time.Second)), "a short certificate is backdated too far")

	request.Duration = time.Hour
	end := ca.Certificate.NotAfter
	g.Expect(issue(g, ca, request, end.Add(-time.Minute)).Leaf().NotAfter).To(Equal(end))
	_, err = ca.Sign(&x509.CertificateRequest{}, nil, time.Hour, end)
	g.Expect(err).To(MatchError(ContainSubstring("the CA expired")))

	certificate, _, _ := ca.Encode()
	_, err = pki.ParseAuthority(certificate, good.Data()["tls.key"])
	g.Expect(err).To(MatchError(ContainSubstring("belongs to another certificate")))
}
