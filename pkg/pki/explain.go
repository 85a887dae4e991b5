package pki

import (
	"bytes"
	"encoding/pem"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/pkg/finding"
)

const (
	storePEM = "store the content of the PEM file there"
	storeKey = "store the key that belongs to the certificate there"
	reload   = "load it from the original file"
)

// lookalikes are what people take for PEM, and what no repair can turn into it.
var lookalikes = []struct {
	shows      func([]byte) bool
	cause, fix string
}{
	{isPKCS12, "is a PKCS#12 (PFX) file", "take the key and the certificates out of it " +
		"(openssl pkcs12 -noenc, or the pkcs12 functions of an ExternalSecret's template)"},
	{isJavaKeystore, "is a Java key store",
		"export it (keytool -importkeystore to PKCS#12, then openssl pkcs12 -noenc)"},
	{matches(`^PuTTY-User-Key-File`), "is a PuTTY key", storeKey + ", as PKCS#8"},
	{matches(`^(ssh-(rsa|ed25519)|ecdsa-sha2-\w+) AAAA|^---- BEGIN SSH2`), "is an SSH key", storePEM},
	{matches(`[–—−]-* ?BEGIN `), "has had its dashes changed by a word processor", reload},
	{matches(`(?m)^[ \t]*(#|//|>)[ \t]*-----BEGIN`), "has a PEM block that is commented out or quoted from an email",
		"remove the block, or the marks before its lines"},
	{matches(`[^\s\x{FEFF}"'-][ \t"']*-----BEGIN`), "has other text before a BEGIN line, on the same line",
		reload + ", with its line breaks"},
	{matches(`-----BEGIN`), "has a PEM block that is cut short or damaged", "copy it again from the original file"},
	{matches(`^Certificate:\s+Data:`), "is only the description of a certificate", "export it again without -noout"},
	{func(text []byte) bool { return len(bytes.TrimFunc(text, isBlank)) == 0 },
		"has nothing but white space", storePEM},
	{func(text []byte) bool { return !utf8.Valid(text) },
		"is binary, and neither a certificate nor a key without a passphrase", storePEM},
}

func matches(pattern string) func([]byte) bool { return regexp.MustCompile(pattern).Match }

func isJavaKeystore(text []byte) bool {
	const jks, jceks = "\xFE\xED\xFE\xED", "\xCE\xCE\xCE\xCE"
	return bytes.HasPrefix(text, []byte(jks)) || bytes.HasPrefix(text, []byte(jceks))
}

// isPKCS12 reads only the header, which needs no password. Azure Key Vault hands out such
// files in base64.
func isPKCS12(text []byte) bool {
	if decoded := fromBase64(text); decoded != nil {
		text = decoded
	}
	const versionThree = "\x02\x01\x03\x30"
	return bytes.HasPrefix(text, []byte{0x30}) && bytes.Contains(text[:min(len(text), 9)], []byte(versionThree))
}

// explainText says why a value is not PEM.
func explainText(key string, text []byte) *finding.Finding {
	if _, undone := recoverPEM(text); len(undone) > 0 {
		return finding.New(key+" "+undone[0].cause, undone[0].fix)
	}
	if fault := mistake.Explain(key, text); fault != nil {
		return fault
	}
	for _, lookalike := range lookalikes {
		if lookalike.shows(text) {
			return finding.New(key+" "+lookalike.cause, lookalike.fix)
		}
	}
	return finding.New(key+" has no PEM block", storePEM)
}

// explainBlock says what a block is, and what to do if a certificate belongs in its place. It never
// quotes the type, which is part of the value.
func explainBlock(block *pem.Block) (what, fix string) {
	const keepCertificates = "keep only certificates there"
	switch kind := block.Type; {
	case isPKCS7(block):
		return "a PKCS#7 bundle", "unpack it (openssl pkcs7 -print_certs)"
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
	case kind == "AGE ENCRYPTED FILE" || kind == "PGP MESSAGE":
		return "a file that is still encrypted by age or PGP", "have it decrypted before it is applied"
	case kind == "TRUSTED CERTIFICATE":
		return "one with OpenSSL's trust settings attached", "remove them (openssl x509 -in FILE)"
	}
	return "something else", keepCertificates
}
