package pki

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

// SignerKey is where a Secret keeps the key of the first certificate in ca.crt.
const SignerKey = "ca.key"

// CheckTrust returns the first fault of a Secret whose ca.crt an operator reads by itself, or nil.
func CheckTrust(data map[string][]byte) *finding.Finding {
	_, unreadable := ParseCertificates(TrustKey, data[TrustKey])
	return cmp.Or(finding.MissingKeys(data, TrustKey), unreadable, checkNoBOM(data, TrustKey))
}

// CheckSigner returns the first fault of a Secret with ca.crt and ca.key that an operator signs
// with, or nil. That operator reads only the first PEM block of each, and only a key in SEC 1 form.
func CheckSigner(data map[string][]byte, now time.Time) *finding.Finding {
	if fault := finding.MissingKeys(data, TrustKey, SignerKey); fault != nil {
		return fault
	}
	certificates, fault := ParseCertificates(TrustKey, data[TrustKey])
	if fault != nil {
		return fault
	}
	key, fault := parseKey(SignerKey, data[SignerKey])
	if fault != nil {
		return fault
	}
	if fault := checkNoBOM(data, TrustKey, SignerKey); fault != nil {
		return fault
	}
	ca := certificates[0]
	first := decodeBlocks(data[SignerKey])[0]
	switch _, form := decodeKey(first.Bytes); {
	case !certifies(ca, key):
		return finding.New("ca.key does not match the first certificate in ca.crt",
			"write a key and its certificate together, and put that certificate first")
	case !ca.IsCA || !allows(ca, x509.KeyUsageCertSign):
		return finding.New("the first certificate in ca.crt may not sign others",
			"use a CA (isCA: true on a Certificate)")
	case ca.PublicKeyAlgorithm != x509.ECDSA:
		return finding.New(fmt.Sprintf("ca.key is %s, but the operator signs only with ECDSA", ca.PublicKeyAlgorithm),
			"use a CA with such a key, or supply the certificates that it would sign")
	case first.Type != sec1Block || form != sec1Block:
		return finding.New(
			"ca.key does not begin with an EC PRIVATE KEY block (SEC 1), the only form that the operator reads",
			"convert it (openssl ec -in FILE)")
	}
	return checkDates(TrustKey, ca, now)
}

// AuthorityKeys names the keys of a Secret's data that hold the private key of a CA: ca.key, and any
// whose PEM goes with a CA's certificate in the same data.
func AuthorityKeys(data map[string][]byte) (names []string) {
	var cas []*x509.Certificate
	keys := map[string]*pem.Block{}
	for name, value := range data {
		blocks := decodeBlocks(value)
		keys[name] = firstKey(blocks)
		for _, block := range blocks {
			if certificate, err := parseCertificate(block.Bytes); err == nil && certificate.IsCA {
				cas = append(cas, certificate)
			}
		}
	}
	isOfCA := func(block *pem.Block) bool {
		key := DecodeKey(block.Bytes)
		return key != nil && indexOfKey(cas, key) >= 0
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if name == SignerKey || (len(cas) > 0 && keys[name] != nil && isOfCA(keys[name])) {
			names = append(names, name)
		}
	}
	return names
}
