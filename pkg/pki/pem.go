package pki

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"go.step.sm/crypto/keyutil"

	"github.com/certlatch/certlatch/pkg/finding"
)

const (
	// maxBytes is all that a Secret can hold.
	maxBytes = 1 << 20
	// The most PEM blocks that a key may hold. A bundle of all public roots has about 150.
	maxChain = 16
	maxTrust = 512
	// maxRSABits is OpenSSL's limit. The cost of a larger key grows much faster than its size.
	maxRSABits  = 16384
	maxKeyBytes = 10 << 10
)

const (
	certificateBlock = "CERTIFICATE"
	pkcs8Block       = "PRIVATE KEY"
	pkcs1Block       = "RSA PRIVATE KEY"
	sec1Block        = "EC PRIVATE KEY"
	parametersBlock  = "EC PARAMETERS"
	pkcs7Block       = "PKCS7"
)

var (
	byteOrderMark = []byte("\uFEFF")
	blockStart    = []byte("-----BEGIN")
)

// decodeBlocks returns the blocks of well-formed PEM, and nil for anything else.
func decodeBlocks(text []byte) []*pem.Block {
	var blocks []*pem.Block
	for rest := bytes.ReplaceAll(text, byteOrderMark, nil); ; {
		block, after := pem.Decode(rest)
		if block == nil {
			break
		}
		read := rest[:len(rest)-len(after)]
		blockText := read[max(0, bytes.LastIndex(read, blockStart)):]
		if hasGap(blockText) || block.Type == certificateBlock && len(block.Headers) > 0 {
			return nil
		}
		blocks = append(blocks, block)
		rest = after
	}
	// pem.Decode skips a damaged block silently.
	if len(blocks) != bytes.Count(text, blockStart) {
		return nil
	}
	return blocks
}

// hasGap looks for an empty line in a block, other than one that ends its headers. Go reads past
// it, but OpenSSL does not.
func hasGap(block []byte) bool {
	inHeaders := true
	for line := range bytes.Lines(block) {
		if !inHeaders && len(bytes.TrimSpace(line)) == 0 {
			return true
		}
		inHeaders = inHeaders && (bytes.HasPrefix(line, blockStart) || bytes.Contains(line, []byte(":")))
	}
	return false
}

func checkSize(key string, text []byte, limit int) *finding.Finding {
	if len(text) > maxBytes {
		return finding.New(fmt.Sprintf("%s has %d bytes, and the limit is %d", key, len(text), maxBytes),
			"remove what is not needed")
	}
	if begun := bytes.Count(text, blockStart); begun > limit {
		return finding.New(fmt.Sprintf("%s has %d PEM blocks, and the limit is %d", key, begun, limit),
			"remove those that are not needed")
	}
	return nil
}

func parseBlocks(key string, text []byte, limit int) ([]*pem.Block, *finding.Finding) {
	if fault := checkSize(key, text, limit); fault != nil {
		return nil, fault
	}
	blocks := decodeBlocks(text)
	if blocks == nil {
		return nil, explainText(key, text)
	}
	return blocks, nil
}

// ParseCertificates reads a bundle of CAs, or says why it cannot. key names it in the finding.
func ParseCertificates(key string, text []byte) ([]*x509.Certificate, *finding.Finding) {
	return parseCertificates(key, text, maxTrust)
}

func parseCertificates(key string, text []byte, limit int) ([]*x509.Certificate, *finding.Finding) {
	blocks, fault := parseBlocks(key, text, limit)
	if fault != nil {
		return nil, fault
	}
	certificates := make([]*x509.Certificate, len(blocks))
	for i, block := range blocks {
		var err error
		certificates[i], err = parseCertificate(block.Bytes)
		if block.Type != certificateBlock || err != nil && isPKCS7(block) {
			what, fix := explainBlock(block)
			return nil, finding.New(fmt.Sprintf("PEM block %d of %s is not a certificate but %s", i+1, key, what), fix)
		}
		if err != nil {
			return nil, finding.New(fmt.Sprintf("certificate %d of %s cannot be read (%.200v)", i+1, key, err),
				"copy it again, or reissue it")
		}
	}
	return certificates, nil
}

func parseCertificate(der []byte) (*x509.Certificate, error) {
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	if key, ok := certificate.PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() > maxRSABits {
		return nil, fmt.Errorf("its key has more than %d bits", maxRSABits)
	}
	return certificate, nil
}

func isKey(block *pem.Block) bool { return strings.HasSuffix(block.Type, pkcs8Block) }

func isEncrypted(block *pem.Block) bool {
	return strings.Contains(block.Type+block.Headers["Proc-Type"], "ENCRYPTED")
}

// firstKey returns the block that consumers take for the key, or nil. EC parameters may precede it.
func firstKey(blocks []*pem.Block) *pem.Block {
	if at := slices.IndexFunc(blocks, isKey); at >= 0 {
		return blocks[at]
	}
	return nil
}

func certifies(certificate *x509.Certificate, key crypto.Signer) bool {
	return keyutil.Equal(certificate.PublicKey, key.Public())
}

// indexOfKey returns the index of the first certificate for a key, or -1.
func indexOfKey(certificates []*x509.Certificate, key crypto.Signer) int {
	return slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return certifies(c, key) })
}

func parseKey(key string, text []byte) (crypto.Signer, *finding.Finding) {
	blocks, fault := parseBlocks(key, text, maxChain)
	if fault != nil {
		return nil, fault
	}
	block := firstKey(blocks)
	if block == nil {
		what, _ := explainBlock(blocks[len(blocks)-1])
		return nil, finding.New(key+" holds no private key but "+what, storeKey)
	}
	signer, form := decodeKey(block.Bytes)
	switch {
	case isEncrypted(block):
		return nil, finding.New(key+" is protected by a passphrase", "store it without one (openssl pkey -in FILE)")
	case block.Type == "OPENSSH PRIVATE KEY":
		return nil, finding.New(key+" is an OpenSSH key", storeKey+", as PKCS#8")
	case signer == nil:
		return nil, finding.New(
			key+" holds no private key of RSA, Ed25519 or a NIST curve in PKCS#8, PKCS#1 or SEC 1 form",
			"copy it again, or reissue the certificate with such a key")
	case isMislabelled(block, signer, form):
		cause := fmt.Sprintf("the BEGIN line of %s does not fit its content, which is that of %q", key, form)
		return nil, finding.New(cause, "restore the line, and convert the key with openssl pkey instead of editing it")
	}
	return signer, nil
}

// isMislabelled reports whether a key's BEGIN line does not fit its form. Like OpenSSL, it allows
// PKCS#8 under the label of the key's algorithm.
func isMislabelled(block *pem.Block, key crypto.Signer, form string) bool {
	switch key.(type) {
	case *rsa.PrivateKey:
		return block.Type != form && block.Type != pkcs1Block
	case *ecdsa.PrivateKey:
		return block.Type != form && block.Type != sec1Block
	}
	return block.Type != form
}

// DecodeKey reads a private key from DER. It is nil for anything else, and for a key past the limits.
func DecodeKey(der []byte) crypto.Signer {
	key, _ := decodeKey(der)
	return key
}

// decodeKey reads a private key, and returns the type of PEM block that fits its form.
func decodeKey(der []byte) (crypto.Signer, string) {
	if len(der) > maxKeyBytes || omitsCRT(der) {
		return nil, ""
	}
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		signer, _ := key.(crypto.Signer)
		return signer, pkcs8Block
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, sec1Block
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, pkcs1Block
	}
	return nil, ""
}

// omitsCRT reports whether an RSA key is without the values that RFC 8017 derives from its primes.
// OpenSSL refuses such a key. Go works them out, which takes minutes for a few kilobytes of prime.
func omitsCRT(der []byte) bool {
	var pkcs8 struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
		Key       []byte
	}
	if _, err := asn1.Unmarshal(der, &pkcs8); err == nil {
		der = pkcs8.Key
	}
	var pkcs1 struct {
		Version, N, E, D, P, Q *big.Int
		DP, DQ, QInv           *big.Int `asn1:"optional"`
	}
	_, err := asn1.Unmarshal(der, &pkcs1)
	return err == nil && pkcs1.QInv == nil
}

// EncodeCertificates returns the certificates as PEM.
func EncodeCertificates(certificates []*x509.Certificate) []byte {
	var text []byte
	for _, certificate := range certificates {
		text = append(text, encodeBlock(certificateBlock, certificate.Raw)...)
	}
	return text
}

func encodePrivateKey(key crypto.Signer) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a private key: %w", err)
	}
	return encodeBlock(pkcs8Block, der), nil
}

func encodeBlock(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
