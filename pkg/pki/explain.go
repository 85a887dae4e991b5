package pki

import (
	"bytes"
	"encoding/pem"
	"strings"

	"github.com/certlatch/certlatch/pkg/finding"
)

// explainText says why a value is not PEM.
func explainText(key string, text []byte) *finding.Finding {
	if _, worn := unmask(text); len(worn) > 0 {
		return finding.New(key+" "+worn[0].cause, worn[0].fix)
	}
	if bytes.Contains(text, blockStart) {
		return finding.New(key+" has a PEM block that is cut short or damaged", "copy it again from the original file")
	}
	return finding.New(key+" has no PEM block", "store the content of the PEM file there")
}

// explainBlock says what a block is, and what to do if a certificate belongs in its place. It never
// quotes the type, which is part of the value.
func explainBlock(block *pem.Block) (what, fix string) {
	const keepCertificates = "keep only certificates there"
	switch kind := block.Type; {
	case kind == certificateBlock:
		return "a certificate", ""
	case isKey(block):
		return "a private key", keepCertificates + ", and the private key in tls.key"
	case strings.HasSuffix(kind, "CERTIFICATE REQUEST"):
		return "a signing request", "have the CA sign it, and store the certificate that comes back"
	case strings.HasSuffix(kind, "PUBLIC KEY"):
		return "a public key", keepCertificates
	case strings.HasSuffix(kind, "PARAMETERS"):
		return "key parameters", keepCertificates
	case kind == "X509 CRL":
		return "a revocation list", keepCertificates
	case kind == pkcs7Block:
		return "a PKCS#7 bundle", "unpack it (openssl pkcs7 -print_certs)"
	case kind == "TRUSTED CERTIFICATE":
		return "one with OpenSSL's trust settings attached", "remove them (openssl x509 -in FILE)"
	}
	return "something else", keepCertificates
}
