package pki

import (
	"crypto/x509"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

// OpenAuthority reads a CA from the data of a TLS Secret, or says why it cannot sign. Its root may
// be in ca.crt or in tls.crt.
func OpenAuthority(data map[string][]byte, now time.Time) (*Authority, *finding.Finding) {
	trust := data[TrustKey]
	if len(trust) == 0 {
		trust = data[CertificateKey]
	}
	bundle, fault := Parse(map[string][]byte{CertificateKey: data[CertificateKey], PrivateKeyKey: data[PrivateKeyKey], TrustKey: trust})
	if fault != nil {
		return nil, fault
	}
	ca := bundle.Leaf()
	if !ca.IsCA || (ca.KeyUsage != 0 && ca.KeyUsage&x509.KeyUsageCertSign == 0) {
		return nil, finding.New("tls.crt is not a CA that may sign certificates", "supply one that is (isCA: true on a Certificate)")
	}
	for _, fault := range bundle.Check(Requirement{}, now) {
		if fault.Waiver == "" {
			return nil, fault
		}
	}
	return &Authority{Certificate: ca, key: bundle.key, bundle: bundle}, nil
}

// Chain returns what follows a leaf of the CA in tls.crt, and what goes in ca.crt.
func (a *Authority) Chain() (intermediates, roots []*x509.Certificate) {
	if a.bundle == nil {
		return nil, []*x509.Certificate{a.Certificate}
	}
	return slices.DeleteFunc(slices.Clone(a.bundle.path), isRoot),
		slices.DeleteFunc(slices.Clone(a.bundle.Trust), func(c *x509.Certificate) bool { return !isRoot(c) })
}

// Expiry returns the earliest expiry on the way from the CA to its root.
func (a *Authority) Expiry() time.Time {
	if a.bundle == nil {
		return a.Certificate.NotAfter
	}
	return a.bundle.Expiry()
}
