package pki

import (
	"crypto"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"
	"time"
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
	subject, err := r.Subject.marshal()
	if err != nil {
		return nil, fmt.Errorf("encoding the subject: %w", err)
	}
	template := &x509.CertificateRequest{RawSubject: subject, DNSNames: r.DNSNames, IPAddresses: r.IPAddresses}
	der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	if err != nil {
		return nil, fmt.Errorf("creating a signing request: %w", err)
	}
	return x509.ParseCertificateRequest(der)
}
