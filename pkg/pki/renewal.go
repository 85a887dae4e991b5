package pki

import (
	"bytes"
	"crypto/x509"
	"slices"
	"time"
)

// Expiry returns the earliest expiry on the way from the leaf to its root.
func (b *Bundle) Expiry() time.Time {
	return slices.MinFunc(b.path, func(x, y *x509.Certificate) int { return x.NotAfter.Compare(y.NotAfter) }).NotAfter
}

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
	return bytes.Equal(a.RawSubject, b.RawSubject) && bytes.Equal(a.RawSubjectPublicKeyInfo, b.RawSubjectPublicKeyInfo)
}

// Anchors returns those certificates of ca.crt on which the leaf's chain depends.
func (b *Bundle) Anchors() []*x509.Certificate {
	return slices.DeleteFunc(slices.Clone(b.path), func(c *x509.Certificate) bool { return !b.Trusts(c) })
}
