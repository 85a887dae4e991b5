package pki

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

// Go tries every path that the signatures allow. OpenSSL picks one by names and identifiers, and
// fails if that one is bad.

var oidAuthorityKeyID = asn1.ObjectIdentifier{2, 5, 29, 35}

// checkOpenSSLPath says why OpenSSL rejects a chain that Go accepts, or returns nil.
func (b *Bundle) checkOpenSSLPath(now time.Time) *finding.Finding {
	path, trusted := []*x509.Certificate{b.Leaf()}, false
	for top := b.Leaf(); !names(top, top) && len(path) <= maxChain; top = path[len(path)-1] {
		// It looks in ca.crt first, and from there never goes back to tls.crt.
		ca := pickIssuer(top, b.Trust, now)
		if trusted = trusted || ca != nil; !trusted {
			ca = pickIssuer(top, b.Chain[1:], now)
		}
		if ca == nil {
			return b.explainDeadEnd(top)
		}
		if !IssuedBy(top, ca) {
			return finding.New(fmt.Sprintf("two CAs are called %.200q, and OpenSSL cannot tell by a key identifier which of them tls.crt depends on", ca.Subject),
				"put that one first, or reissue with subject and authority key identifiers")
		}
		if !isCurrent(ca, now) {
			return finding.New(fmt.Sprintf("ca.crt has an expired copy of the CA %.200q, and OpenSSL prefers it to the one in tls.crt", ca.Subject),
				"remove it from ca.crt")
		}
		path = append(path, ca)
	}
	if top := path[len(path)-1]; !b.Trusts(top) {
		if len(b.path) > 1 && len(path) == 1 {
			return finding.New("tls.crt has the same subject as its CA, so OpenSSL takes it for self-signed", "reissue it with another subject")
		}
		return b.explainDeadEnd(top)
	}
	for i, ca := range path[1:] {
		if weakness := weakKey(ca); weakness != "" {
			return finding.New(nameInPath(i+1, ca)+" "+weakness, "use a stronger CA")
		}
	}
	// A server does not even load a file with a weak key in it.
	for i, ca := range b.Chain[1:] {
		if weakness := weakKey(ca); weakness != "" {
			return finding.New(fmt.Sprintf("certificate %d of tls.crt %s", i+2, weakness), "remove it, as the chain is whole without it")
		}
	}
	return nil
}

func (b *Bundle) explainDeadEnd(top *x509.Certificate) *finding.Finding {
	if slices.ContainsFunc(b.Chain[1:], func(ca *x509.Certificate) bool { return !b.Trusts(ca) && !isRoot(ca) && names(top, ca) }) {
		return finding.New(fmt.Sprintf("ca.crt has an intermediate but not its issuer %.200q, and OpenSSL does not look for that in tls.crt", top.Issuer),
			"add it to ca.crt, or keep only the root there")
	}
	return finding.New(fmt.Sprintf("tls.crt depends on another edition of the CA %.200q, with another serial number or key identifier, and OpenSSL accepts no substitute", top.Issuer),
		"add the CA's earlier certificate to ca.crt, or reissue under the present one")
}

// pickIssuer returns the first CA that the certificate names and that is valid now, or else any that it names.
func pickIssuer(certificate *x509.Certificate, among []*x509.Certificate, now time.Time) (picked *x509.Certificate) {
	for _, ca := range among {
		if names(certificate, ca) {
			if picked = ca; isCurrent(ca, now) {
				break
			}
		}
	}
	return picked
}

// names reports whether all that a certificate says about its issuer fits ca.
func names(certificate, ca *x509.Certificate) bool {
	if !bytes.Equal(certificate.RawIssuer, ca.RawSubject) {
		return false
	}
	if algorithm := certificate.SignatureAlgorithm; algorithm != x509.UnknownSignatureAlgorithm &&
		!strings.Contains(algorithm.String(), ca.PublicKeyAlgorithm.String()) {
		return false
	}
	if len(certificate.AuthorityKeyId) > 0 && len(ca.SubjectKeyId) > 0 && !bytes.Equal(certificate.AuthorityKeyId, ca.SubjectKeyId) {
		return false
	}
	var authority struct {
		KeyID  []byte        `asn1:"optional,tag:0"`
		Issuer asn1.RawValue `asn1:"optional,tag:1"`
		Serial *big.Int      `asn1:"optional,tag:2"`
	}
	_, err := asn1.Unmarshal(extension(certificate, oidAuthorityKeyID), &authority)
	return err != nil || authority.Serial == nil || authority.Serial.Cmp(ca.SerialNumber) == 0
}

func extension(certificate *x509.Certificate, oid asn1.ObjectIdentifier) []byte {
	for _, e := range certificate.Extensions {
		if e.Id.Equal(oid) {
			return e.Value
		}
	}
	return nil
}

func isCurrent(certificate *x509.Certificate, now time.Time) bool {
	return !now.Before(certificate.NotBefore) && !now.After(certificate.NotAfter)
}

// weakKey and weakSignature follow security level 2, the default since OpenSSL 3.2 and in Debian
// and Red Hat before that.
func weakKey(certificate *x509.Certificate) string {
	if bits := keyBits(certificate); certificate.PublicKeyAlgorithm == x509.RSA && bits < minRSABits {
		return fmt.Sprintf("has an RSA key of %d bits, which OpenSSL refuses", bits)
	}
	return ""
}

func weakSignature(certificate *x509.Certificate) string {
	weak := []x509.SignatureAlgorithm{x509.MD5WithRSA, x509.SHA1WithRSA, x509.DSAWithSHA1, x509.ECDSAWithSHA1}
	// Nobody relies on the signature of a root.
	if slices.Contains(weak, certificate.SignatureAlgorithm) && !isRoot(certificate) {
		return fmt.Sprintf("is signed with %s, which is no longer accepted", certificate.SignatureAlgorithm)
	}
	return ""
}
