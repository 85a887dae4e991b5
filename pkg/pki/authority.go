package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"go.step.sm/crypto/keyutil"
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
	csr, err := Request{Subject: subject}.CSR(key)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		RawSubject:            csr.RawSubject,
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(authorityLifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	certificate, err := createCertificate(template, template, key.Public(), key)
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
	signer, fault := parsePrivateKey(key)
	if fault != nil || !keyutil.Equal(certificates[0].PublicKey, signer.Public()) {
		return nil, errors.New("the CA's key is damaged or belongs to another certificate")
	}
	return &Authority{Certificate: certificates[0], key: signer}, nil
}

// Encode returns the CA's certificate and key as PEM.
func (a *Authority) Encode() (certificate, key []byte, err error) {
	key, err = encodePrivateKey(a.key)
	return EncodeCertificates([]*x509.Certificate{a.Certificate}), key, err
}

// Issue certifies a private key, and returns the data of a TLS Secret.
func (a *Authority) Issue(request Request, key crypto.Signer, now time.Time) (map[string][]byte, error) {
	csr, err := request.CSR(key)
	if err != nil {
		return nil, err
	}
	leaf, err := a.Sign(csr, request.Usages, request.Duration, now)
	if err != nil {
		return nil, err
	}
	intermediates, roots := a.Chain()
	return Encode(key, append([]*x509.Certificate{leaf}, intermediates...), roots)
}

// Sign issues a leaf with the subject and names of the request. It never outlives the CA.
func (a *Authority) Sign(csr *x509.CertificateRequest, usages []x509.ExtKeyUsage, lifetime time.Duration, now time.Time) (*x509.Certificate, error) {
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
	if csr.PublicKeyAlgorithm == x509.RSA {
		template.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	return createCertificate(template, a.Certificate, csr.PublicKey, a.key)
}

func createCertificate(template, parent *x509.Certificate, public crypto.PublicKey, signer crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, public, signer)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	return x509.ParseCertificate(der)
}
