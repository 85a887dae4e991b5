package pki

import (
	"bytes"
	"crypto"
	"encoding/pem"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

// These checks are about how the files are laid out, which only some consumers mind.

func checkJoinable(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	const joins = ", and the database joins tls.key and tls.crt into one file"
	switch {
	case !want.Joined:
	case !bytes.HasSuffix(b.data[PrivateKeyKey], []byte("\n")):
		return finding.New("tls.key does not end in a newline"+joins, "end tls.key with a newline")
	case bytes.HasPrefix(b.data[CertificateKey], byteOrderMark):
		return finding.New("tls.crt begins with a byte order mark"+joins, "save it without the mark")
	case hasForeignCertificate(decodeBlocks(b.data[PrivateKeyKey]), b.key):
		return finding.New("tls.key also holds a certificate that is not the key's"+joins, "keep only the key there")
	}
	return nil
}

// hasForeignCertificate reports whether the first certificate in a key's file is for another key.
func hasForeignCertificate(blocks []*pem.Block, key crypto.Signer) bool {
	first := slices.IndexFunc(blocks, func(block *pem.Block) bool { return block.Type == certificateBlock })
	if first < 0 {
		return false
	}
	certificate, err := parseCertificate(blocks[first].Bytes)
	return err != nil || !certifies(certificate, key)
}

func checkPKCS8(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	if want.PKCS8 && firstKey(decodeBlocks(b.data[PrivateKeyKey])).Type != pkcs8Block {
		return notPKCS8()
	}
	return nil
}

func notPKCS8() *finding.Finding {
	return finding.New("tls.key is not in PKCS#8 form, the only one that the database reads",
		"convert it (openssl pkey -in FILE), or set spec.privateKey.encoding: PKCS8 on its Certificate")
}

func checkBOMs(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	if !want.Unmarked {
		return nil
	}
	return checkNoBOM(b.data, CertificateKey, PrivateKeyKey, TrustKey)
}

func checkNoBOM(data map[string][]byte, keys ...string) *finding.Finding {
	for _, key := range keys {
		if bomHidesBlock(data[key]) {
			return finding.New(key+" has a byte order mark, which hides a PEM block from the operator",
				"save it without the mark")
		}
	}
	return nil
}

// bomHidesBlock reports whether a byte order mark hides a block from Go, in which operators are written.
func bomHidesBlock(text []byte) bool {
	hidden := bytes.Count(text, blockStart)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		hidden--
	}
	return hidden > 0
}
