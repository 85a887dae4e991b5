// Package pki parses, checks, repairs and issues certificates. It has no Kubernetes client and
// no clock: bytes and the time go in, values and findings come out.
package pki

import (
	"crypto"
	"crypto/x509"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/pkg/finding"
)

// The keys of a TLS Secret.
const (
	CertificateKey = "tls.crt"
	PrivateKeyKey  = "tls.key"
	TrustKey       = "ca.crt"
)

// Bundle is the parsed content of a TLS Secret.
type Bundle struct {
	// Chain is tls.crt: the leaf, then any intermediates.
	Chain []*x509.Certificate
	// Trust is ca.crt.
	Trust []*x509.Certificate

	key crypto.Signer
	// path leads from the leaf towards a root.
	path []*x509.Certificate
	// data is what was parsed.
	data map[string][]byte
}

// Parse reads the data of a TLS Secret, or says why it cannot. It accepts CRLF, a byte order mark
// and text around the PEM blocks.
func Parse(data map[string][]byte) (*Bundle, *finding.Finding) {
	if fault := finding.MissingKeys(data, CertificateKey, PrivateKeyKey); fault != nil {
		return nil, fault
	}
	chain, fault := parseCertificates(CertificateKey, data[CertificateKey], maxChain)
	if fault != nil {
		return nil, fault
	}
	// Only the issuer identifies it: cert-manager 1.21 drops the fixed serial number when it signs.
	if chain[0].Issuer.CommonName == "cert-manager.local" {
		return nil, &finding.Finding{
			Cause:   "tls.crt is the temporary certificate that cert-manager writes while it is still issuing",
			Fix:     "wait, or look at the Certificate if this lasts",
			Pending: true,
		}
	}
	key, fault := parseKey(PrivateKeyKey, data[PrivateKeyKey])
	if fault != nil {
		return nil, fault
	}
	if len(data[TrustKey]) == 0 {
		return nil, finding.New(
			"ca.crt is missing or empty, and waiting will not help if the issuer gives no CA, as with ACME",
			"add the root CA as ca.crt, or deliver the Secret with from "+
				"and name a Secret or ConfigMap that has it in from.trust")
	}
	trust, fault := ParseCertificates(TrustKey, data[TrustKey])
	if fault != nil {
		return nil, fault
	}
	bundle := &Bundle{Chain: chain, Trust: trust, key: key, data: maps.Clone(data)}
	bundle.path = bundle.findPath()
	return bundle, nil
}

// Encode returns the data of a TLS Secret, with the key in PKCS#8.
func Encode(key crypto.Signer, chain, trust []*x509.Certificate) (map[string][]byte, error) {
	encodedKey, err := encodePrivateKey(key)
	if err != nil {
		return nil, err
	}
	return map[string][]byte{
		CertificateKey: EncodeCertificates(chain),
		PrivateKeyKey:  encodedKey,
		TrustKey:       EncodeCertificates(trust),
	}, nil
}

// Leaf returns the certificate that the bundle's holder presents.
func (b *Bundle) Leaf() *x509.Certificate { return b.Chain[0] }

// PrivateKey returns tls.key.
func (b *Bundle) PrivateKey() crypto.Signer { return b.key }

// Trusts reports whether ca.crt holds the certificate.
func (b *Bundle) Trusts(ca *x509.Certificate) bool { return slices.ContainsFunc(b.Trust, ca.Equal) }
