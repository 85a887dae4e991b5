package pki

import (
	"bytes"
	"crypto"
	"encoding/pem"
	"slices"
	"time"

	"go.step.sm/crypto/keyutil"

	"github.com/certlatch/certlatch/pkg/finding"
)

// The checks here are of the files' bytes, in which consumers differ.

func checkJoinable(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	const joins = ", and the database joins tls.key and tls.crt into one file"
	switch {
	case !want.Joined:
	case !bytes.HasSuffix(b.data[PrivateKeyKey], []byte("\n")):
		return finding.New("tls.key does not end in a newline"+joins, "end tls.key with a newline")
	case bytes.HasPrefix(b.data[CertificateKey], byteOrderMark):
		return finding.New("tls.crt begins with a byte order mark"+joins, "save it without the mark")
	case shadows(decodeBlocks(b.data[PrivateKeyKey]), b.key):
		return finding.New("tls.key also holds a certificate that is not the key's"+joins, "keep only the key there")
	}
	return nil
}

// shadows reports whether the first certificate among a key's blocks is another key's.
func shadows(blocks []*pem.Block, key crypto.Signer) bool {
	first := slices.IndexFunc(blocks, func(block *pem.Block) bool { return block.Type == certificateBlock })
	if first < 0 {
		return false
	}
	certificate, err := parseCertificate(blocks[first].Bytes)
	return err != nil || !keyutil.Equal(certificate.PublicKey, key.Public())
}

func checkPKCS8(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	if blocks := decodeBlocks(b.data[PrivateKeyKey]); want.PKCS8 && blocks[slices.IndexFunc(blocks, isKey)].Type != pkcs8Block {
		return finding.New("tls.key is not in PKCS#8 form, the only one that the database reads",
			"convert it (openssl pkey -in FILE), or set spec.privateKey.encoding: PKCS8 on its Certificate")
	}
	return nil
}

func checkMarks(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	if !want.Unmarked {
		return nil
	}
	return checkUnmarked(b.data, CertificateKey, PrivateKeyKey, TrustKey)
}

func checkUnmarked(data map[string][]byte, keys ...string) *finding.Finding {
	for _, key := range keys {
		if isMarked(data[key]) {
			return finding.New(key+" has a byte order mark, which hides a PEM block from the operator", "save it without the mark")
		}
	}
	return nil
}

// isMarked reports whether a byte order mark hides a block from Go, in which operators are written.
func isMarked(text []byte) bool {
	hidden := bytes.Count(text, blockStart)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		hidden--
	}
	return hidden > 0
}
