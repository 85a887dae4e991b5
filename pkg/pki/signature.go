package pki

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"

	"k8s.io/utils/lru"
)

// verified has the latest pairs of a certificate and its issuer. One decision asks about the same
// pair many times, and checking the signature again would be a third of its cost.
var verified = lru.New(1024)

// IssuedBy reports whether ca's key signed the certificate. Names alone prove nothing, because a
// renewed CA often keeps its name and changes its key.
func IssuedBy(certificate, ca *x509.Certificate) bool {
	if !bytes.Equal(certificate.RawIssuer, ca.RawSubject) {
		return false
	}
	pair := [2][sha256.Size]byte{sha256.Sum256(certificate.Raw), sha256.Sum256(ca.Raw)}
	if _, known := verified.Get(pair); known {
		return true
	}
	if ca.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) != nil {
		return false
	}
	verified.Add(pair, nil)
	return true
}
