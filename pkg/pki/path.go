package pki

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"slices"
	"time"

	"k8s.io/utils/lru"
)

// maxSignatureChecks bounds the work on a bundle full of CAs that share a name.
const maxSignatureChecks = 100

// findPath follows signatures from the leaf for as far as they lead, whatever the dates. Where there
// is a choice it takes a trusted root, then ca.crt before tls.crt as OpenSSL does, and then the
// issuer that lasts longest.
func (b *Bundle) findPath() []*x509.Certificate {
	trusted := slices.SortedStableFunc(slices.Values(b.Trust), latestExpiryFirst)
	presented := slices.SortedStableFunc(slices.Values(b.Chain[1:]), latestExpiryFirst)
	candidates := slices.Concat(rootsAmong(trusted), trusted, presented)

	path := []*x509.Certificate{b.Leaf()}
	budget := maxSignatureChecks
	// A leaf may have the subject of its CA, and so look like a root.
	for top := b.Leaf(); !isRoot(top) || len(path) == 1 && !b.Trusts(top) && !IssuedBy(top, top); {
		next := slices.IndexFunc(candidates, func(ca *x509.Certificate) bool {
			if !bytes.Equal(top.RawIssuer, ca.RawSubject) || slices.Contains(path, ca) {
				return false
			}
			budget--
			return budget >= 0 && IssuedBy(top, ca)
		})
		if next < 0 {
			break
		}
		top = candidates[next]
		path = append(path, top)
	}
	return path
}

func latestExpiryFirst(x, y *x509.Certificate) int { return y.NotAfter.Compare(x.NotAfter) }

func isRoot(certificate *x509.Certificate) bool {
	return bytes.Equal(certificate.RawIssuer, certificate.RawSubject) &&
		(len(certificate.AuthorityKeyId) == 0 || bytes.Equal(certificate.AuthorityKeyId, certificate.SubjectKeyId))
}

func rootsAmong(certificates []*x509.Certificate) []*x509.Certificate {
	return slices.DeleteFunc(slices.Clone(certificates), func(c *x509.Certificate) bool { return !isRoot(c) })
}

// verified caches the latest good signatures. One decision asks about the same certificate and
// issuer many times, and checking the signature again would be a third of its cost.
var verified = lru.New(1024)

func pairOf(certificate, ca *x509.Certificate) [2][sha256.Size]byte {
	return [2][sha256.Size]byte{sha256.Sum256(certificate.Raw), sha256.Sum256(ca.Raw)}
}

// IssuedBy reports whether ca's key signed the certificate. Names alone prove nothing, because a
// renewed CA often keeps its name and changes its key.
func IssuedBy(certificate, ca *x509.Certificate) bool {
	if !bytes.Equal(certificate.RawIssuer, ca.RawSubject) {
		return false
	}
	pair := pairOf(certificate, ca)
	if _, known := verified.Get(pair); known {
		return true
	}
	if ca.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) != nil {
		return false
	}
	verified.Add(pair, nil)
	return true
}

// Expiry returns the earliest expiry on the way from the leaf to its root.
func (b *Bundle) Expiry() time.Time { return slices.MaxFunc(b.path, latestExpiryFirst).NotAfter }

// NextChange returns when the passing of time alone next changes what Check says, or the zero time
// if it never will.
func (b *Bundle) NextChange(now time.Time) time.Time {
	for _, certificate := range b.path {
		if now.Before(certificate.NotBefore) {
			return certificate.NotBefore
		}
	}
	if now.After(b.Expiry()) {
		return time.Time{}
	}
	return b.Expiry().Add(time.Second)
}

// Root returns the certificate at which the leaf's chain ends.
func (b *Bundle) Root() *x509.Certificate { return b.path[len(b.path)-1] }

// SameCA reports whether whoever trusts one CA accepts what the other signs. A CA that was renewed
// with its name and its key is the same; one that kept only its name is not.
func SameCA(a, b *x509.Certificate) bool {
	return bytes.Equal(a.RawSubject, b.RawSubject) &&
		bytes.Equal(a.RawSubjectPublicKeyInfo, b.RawSubjectPublicKeyInfo)
}

// Anchors returns those certificates of ca.crt on which the leaf's chain depends.
func (b *Bundle) Anchors() []*x509.Certificate {
	return slices.DeleteFunc(slices.Clone(b.path), func(c *x509.Certificate) bool { return !b.Trusts(c) })
}
