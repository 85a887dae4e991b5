package backend

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"

	"go.step.sm/crypto/pemutil"
)

func encodeCSR(csr *x509.CertificateRequest) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: csr.Raw})
}

func addressesOf(csr *x509.CertificateRequest) []string {
	var addresses []string
	for _, address := range csr.IPAddresses {
		addresses = append(addresses, address.String())
	}
	return addresses
}

// parseOptional takes empty text for no certificates.
func parseOptional(text []byte) ([]*x509.Certificate, error) {
	if len(text) == 0 {
		return nil, nil
	}
	return pemutil.ParseCertificateBundle(text)
}

func isRoot(certificate *x509.Certificate) bool {
	return bytes.Equal(certificate.RawSubject, certificate.RawIssuer) &&
		(len(certificate.AuthorityKeyId) == 0 || bytes.Equal(certificate.AuthorityKeyId, certificate.SubjectKeyId))
}
