package pki

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"net"
	"time"

	"go.step.sm/crypto/keyutil"
)

// Request describes a certificate to issue.
type Request struct {
	Subject     Subject
	DNSNames    []string
	IPAddresses []net.IP
	Usages      []x509.ExtKeyUsage
	Key         KeySpec
	Duration    time.Duration
}

// CSR returns the signing request for a private key, which should be of the kind in Key.
func (r Request) CSR(key crypto.Signer) (*x509.CertificateRequest, error) {
	template := &x509.CertificateRequest{Subject: r.Subject.name(), DNSNames: r.DNSNames, IPAddresses: r.IPAddresses}
	der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	if err != nil {
		return nil, fmt.Errorf("creating a signing request: %w", err)
	}
	return x509.ParseCertificateRequest(der)
}

const minRSABits = 2048

// KeySpec is a kind of private key. The zero value generates ECDSA P-256 and accepts any key.
type KeySpec struct {
	Algorithm x509.PublicKeyAlgorithm
	// Bits is the size to generate and the least to accept. Zero means the smallest safe size.
	Bits int
}

// Generate makes a private key.
func (s KeySpec) Generate() (crypto.Signer, error) {
	if s.Algorithm == x509.RSA {
		return keyutil.GenerateSigner("RSA", "", cmp.Or(s.Bits, minRSABits))
	}
	return keyutil.GenerateSigner("EC", fmt.Sprintf("P-%d", cmp.Or(s.Bits, 256)), 0)
}

func keyBits(certificate *x509.Certificate) int {
	switch key := certificate.PublicKey.(type) {
	case *rsa.PublicKey:
		return key.N.BitLen()
	case *ecdsa.PublicKey:
		return key.Params().BitSize
	default:
		return 256 // Ed25519
	}
}
