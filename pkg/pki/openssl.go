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
	path := []*x509.Certificate{b.Leaf()}
	top := b.Leaf()
	inTrust := false
	for !namesIssuer(top, top) && len(path) <= maxChain {
		// OpenSSL looks in ca.crt first, and from there never goes back to tls.crt.
		ca := pickIssuer(top, b.Trust, now)
		inTrust = inTrust || ca != nil
		if !inTrust {
			ca = pickIssuer(top, b.Chain[1:], now)
		}
		switch {
		case ca == nil:
			return b.explainDeadEnd(top)
		case !IssuedBy(top, ca):
			cause := fmt.Sprintf("two CAs are called %.200q, "+
				"and OpenSSL cannot tell by a key identifier which of them tls.crt depends on", ca.Subject)
			return finding.New(cause, "put that one first, or reissue with subject and authority key identifiers")
		case !isCurrent(ca, now):
			const cause = "ca.crt has an expired copy of the CA %.200q, and OpenSSL prefers it to the one in tls.crt"
			return finding.New(fmt.Sprintf(cause, ca.Subject), "remove it from ca.crt")
		}
		top = ca
		path = append(path, ca)
	}
	switch {
	case b.Trusts(top):
		return b.checkCAKeys(path)
	case len(b.path) > 1 && len(path) == 1:
		return finding.New("tls.crt has the same subject as its CA, so OpenSSL takes it for self-signed",
			"reissue it with another subject")
	}
	return b.explainDeadEnd(top)
}

// checkCAKeys finds a CA whose key is too small for OpenSSL's security level 2.
func (b *Bundle) checkCAKeys(path []*x509.Certificate) *finding.Finding {
	const weak = " has an RSA key of %d bits, which OpenSSL refuses"
	isWeak := func(ca *x509.Certificate) bool { return ca.PublicKeyAlgorithm == x509.RSA && keyBits(ca) < minRSABits }
	if depth := 1 + slices.IndexFunc(path[1:], isWeak); depth > 0 {
		return finding.New(nameInPath(depth, path[depth])+fmt.Sprintf(weak, keyBits(path[depth])), "use a stronger CA")
	}
	// A server does not even load a file with a weak key in it.
	if at := 1 + slices.IndexFunc(b.Chain[1:], isWeak); at > 0 {
		return finding.New(fmt.Sprintf("certificate %d of tls.crt"+weak, at+1, keyBits(b.Chain[at])),
			"remove it, as the chain is whole without it")
	}
	return nil
}

// explainDeadEnd says why OpenSSL finds no issuer for the top of its path.
func (b *Bundle) explainDeadEnd(top *x509.Certificate) *finding.Finding {
	isIssuer := func(ca *x509.Certificate) bool { return !b.Trusts(ca) && !isRoot(ca) && namesIssuer(top, ca) }
	if slices.ContainsFunc(b.Chain[1:], isIssuer) {
		cause := fmt.Sprintf("ca.crt has an intermediate but not its issuer %.200q, "+
			"and OpenSSL does not look for that in tls.crt", top.Issuer)
		return finding.New(cause, "add it to ca.crt, or keep only the root there")
	}
	cause := fmt.Sprintf("tls.crt depends on another edition of the CA %.200q, "+
		"with another serial number or key identifier, and OpenSSL accepts no substitute", top.Issuer)
	return finding.New(cause, "add the CA's earlier certificate to ca.crt, or reissue under the present one")
}

// pickIssuer returns the first CA that the certificate names and that is valid now, or else the
// last that it names.
func pickIssuer(certificate *x509.Certificate, among []*x509.Certificate, now time.Time) (picked *x509.Certificate) {
	for _, ca := range among {
		if namesIssuer(certificate, ca) && (picked == nil || !isCurrent(picked, now)) {
			picked = ca
		}
	}
	return picked
}

// namesIssuer reports whether all that a certificate says about its issuer fits ca.
func namesIssuer(certificate, ca *x509.Certificate) bool {
	algorithm := certificate.SignatureAlgorithm
	keyID := certificate.AuthorityKeyId
	switch {
	case !bytes.Equal(certificate.RawIssuer, ca.RawSubject),
		algorithm != x509.UnknownSignatureAlgorithm &&
			!strings.Contains(algorithm.String(), ca.PublicKeyAlgorithm.String()),
		len(keyID) > 0 && len(ca.SubjectKeyId) > 0 && !bytes.Equal(keyID, ca.SubjectKeyId):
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
