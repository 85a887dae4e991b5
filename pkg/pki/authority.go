package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

const (
	authorityLifetime = 10 * 365 * 24 * time.Hour
	// clockSkew is how far back validity begins, for peers whose clocks are behind.
	clockSkew = 5 * time.Minute
)

// Authority is a CA with its key.
type Authority struct {
	Certificate *x509.Certificate

	key crypto.Signer
	// bundle is set for a CA that was supplied, and may be an intermediate.
	bundle *Bundle
}

// NewAuthority makes a CA that lasts ten years and can sign only leaves.
func NewAuthority(subject Subject, key crypto.Signer, now time.Time) (*Authority, error) {
	name, err := subject.encode()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		RawSubject:            name,
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(authorityLifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	self := Authority{Certificate: template, key: key}
	certificate, err := self.create(template, key.Public())
	if err != nil {
		return nil, err
	}
	return &Authority{Certificate: certificate, key: key}, nil
}

// ParseAuthority reads what Authority.Encode returned.
func ParseAuthority(certificate, key []byte) (*Authority, error) {
	certificates, fault := parseCertificates("the CA's certificate", certificate, 1)
	if fault != nil {
		return nil, errors.New(fault.Cause)
	}
	signer, fault := parseKey(PrivateKeyKey, key)
	if fault != nil || !certifies(certificates[0], signer) {
		return nil, errors.New("the CA's key is damaged or belongs to another certificate")
	}
	return &Authority{Certificate: certificates[0], key: signer}, nil
}

// OpenAuthority reads a CA from the data of a TLS Secret, or says why it cannot sign. Its root may
// be in ca.crt or in tls.crt.
func OpenAuthority(data map[string][]byte, now time.Time) (*Authority, *finding.Finding) {
	trust := data[TrustKey]
	if len(trust) == 0 {
		trust = data[CertificateKey]
	}
	bundle, fault := Parse(map[string][]byte{
		CertificateKey: data[CertificateKey], PrivateKeyKey: data[PrivateKeyKey], TrustKey: trust,
	})
	if fault != nil {
		return nil, fault
	}
	ca := bundle.Leaf()
	if !ca.IsCA || !allows(ca, x509.KeyUsageCertSign) {
		return nil, finding.New("tls.crt is not a CA that may sign certificates",
			"supply one that is (isCA: true on a Certificate)")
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
	return slices.DeleteFunc(slices.Clone(a.bundle.path), isRoot), rootsAmong(a.bundle.Trust)
}

// Expiry returns the earliest expiry on the way from the CA to its root.
func (a *Authority) Expiry() time.Time {
	if a.bundle == nil {
		return a.Certificate.NotAfter
	}
	return a.bundle.Expiry()
}

// KeySpec returns the kind of the CA's key.
func (a *Authority) KeySpec() KeySpec {
	return KeySpec{Algorithm: a.Certificate.PublicKeyAlgorithm, Bits: keyBits(a.Certificate)}
}

// Encode returns the CA's certificate and key as PEM.
func (a *Authority) Encode() (certificate, key []byte, err error) {
	key, err = encodePrivateKey(a.key)
	return EncodeCertificates([]*x509.Certificate{a.Certificate}), key, err
}

// Signed reports whether the CA issued a bundle's leaf. It is false if either is nil.
func (a *Authority) Signed(bundle *Bundle) bool {
	return a != nil && bundle != nil && IssuedBy(bundle.Leaf(), a.Certificate)
}

// Issue certifies a private key, and returns the data of a TLS Secret.
func (a *Authority) Issue(request Request, key crypto.Signer, now time.Time) (map[string][]byte, error) {
	name, err := request.Subject.encode()
	if err != nil {
		return nil, err
	}
	// Nobody needs proof that it has the key, so the request is not signed.
	csr := &x509.CertificateRequest{
		RawSubject: name, DNSNames: request.DNSNames, IPAddresses: request.IPAddresses, PublicKey: key.Public(),
	}
	leaf, err := a.Sign(csr, request.Usages, request.Duration, now)
	if err != nil {
		return nil, err
	}
	intermediates, roots := a.Chain()
	return Encode(key, append([]*x509.Certificate{leaf}, intermediates...), roots)
}

// Sign issues a leaf with the subject and names of the request. It never outlives the CA.
func (a *Authority) Sign(
	csr *x509.CertificateRequest, usages []x509.ExtKeyUsage, lifetime time.Duration, now time.Time,
) (*x509.Certificate, error) {
	if !now.Before(a.Certificate.NotAfter) {
		return nil, fmt.Errorf("the CA expired at %s", timestamp(a.Certificate.NotAfter))
	}
	template := &x509.Certificate{
		RawSubject:  csr.RawSubject,
		DNSNames:    csr.DNSNames,
		IPAddresses: csr.IPAddresses,
		// Backdating counts towards the lifetime, so a short certificate gets less of it, or it
		// would be due for renewal at once.
		NotBefore:             now.Add(-min(clockSkew, lifetime/10)),
		NotAfter:              now.Add(min(lifetime, a.Certificate.NotAfter.Sub(now))),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           usages,
		BasicConstraintsValid: true,
	}
	if _, isRSA := csr.PublicKey.(*rsa.PublicKey); isRSA {
		template.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	return a.create(template, csr.PublicKey)
}

// create signs a certificate with the CA's key.
func (a *Authority) create(template *x509.Certificate, public crypto.PublicKey) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, a.Certificate, public, a.key)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err == nil && a.Certificate != template {
		// CreateCertificate has checked the signature.
		verified.Add(pairOf(certificate, a.Certificate), nil)
	}
	return certificate, err
}
