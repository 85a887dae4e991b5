// Package testpki makes certificates for tests, independently of the code that they test.
package testpki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"time"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// Pair is a certificate with its key.
type Pair struct {
	Certificate *x509.Certificate
	Key         crypto.Signer
}

// Option changes a certificate before it is signed.
type Option func(*x509.Certificate)

// Valid sets the period of validity. The default is from an hour ago, for 90 days.
func Valid(from, until time.Time) Option {
	return func(c *x509.Certificate) { c.NotBefore, c.NotAfter = from, until }
}

// Names sets the DNS names.
func Names(names ...string) Option { return func(c *x509.Certificate) { c.DNSNames = names } }

// Organization sets the subject's O.
func Organization(names ...string) Option {
	return func(c *x509.Certificate) { c.Subject.Organization = names }
}

// Usages sets the extended key usages. The default is server and client.
func Usages(usages ...x509.ExtKeyUsage) Option {
	return func(c *x509.Certificate) { c.ExtKeyUsage = usages }
}

// Root makes a self-signed CA that lasts a year.
func Root(name string, options ...Option) *Pair { return (*Pair)(nil).CA(name, options...) }

// CA makes an intermediate that lasts a year.
func (p *Pair) CA(name string, options ...Option) *Pair {
	return p.Leaf(name, append([]Option{asCA}, options...)...)
}

func asCA(c *x509.Certificate) {
	c.IsCA, c.KeyUsage, c.ExtKeyUsage, c.NotAfter = true, x509.KeyUsageCertSign, nil, time.Now().AddDate(1, 0, 0)
}

// Leaf makes a certificate with a new ECDSA key. On a nil Pair it is self-signed.
func (p *Pair) Leaf(name string, options ...Option) *Pair {
	return p.LeafFor(must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), name, options...)
}

// LeafFor is Leaf for a given key.
func (p *Pair) LeafFor(key crypto.Signer, name string, options ...Option) *Pair {
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 0, 90),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	for _, option := range options {
		option(template)
	}
	if p == nil {
		p = &Pair{template, key}
	}
	der := must.Get(x509.CreateCertificate(rand.Reader, template, p.Certificate, key.Public(), p.Key))
	return &Pair{must.Get(x509.ParseCertificate(der)), key}
}

// Data returns the data of a TLS Secret that holds the pair and trusts the given CAs.
func (p *Pair) Data(trust ...*Pair) map[string][]byte {
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(p.Key))})
	return map[string][]byte{"tls.crt": PEM(p), "tls.key": key, "ca.crt": PEM(trust...)}
}

// Encode returns a certificate as PEM.
func Encode(certificate *x509.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
}

// PEM encodes the certificates of the pairs.
func PEM(pairs ...*Pair) []byte {
	var text []byte
	for _, pair := range pairs {
		text = append(text, Encode(pair.Certificate)...)
	}
	return text
}
