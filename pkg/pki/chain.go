package pki

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

// maxSignatureChecks bounds the work on a bundle full of CAs that share a name.
const maxSignatureChecks = 100

func isRoot(certificate *x509.Certificate) bool {
	return bytes.Equal(certificate.RawIssuer, certificate.RawSubject) &&
		(len(certificate.AuthorityKeyId) == 0 || bytes.Equal(certificate.AuthorityKeyId, certificate.SubjectKeyId))
}

// findPath follows signatures from the leaf for as far as they lead, whatever the dates. Where there
// is a choice it takes a trusted root, then ca.crt before tls.crt as OpenSSL does, and then the
// issuer that lasts longest.
func (b *Bundle) findPath() []*x509.Certificate {
	longestFirst := func(certificates []*x509.Certificate) []*x509.Certificate {
		return slices.SortedStableFunc(slices.Values(certificates), func(x, y *x509.Certificate) int { return y.NotAfter.Compare(x.NotAfter) })
	}
	roots := slices.DeleteFunc(longestFirst(b.Trust), func(c *x509.Certificate) bool { return !isRoot(c) })
	candidates := slices.Concat(roots, longestFirst(b.Trust), longestFirst(b.Chain[1:]))

	path, budget := []*x509.Certificate{b.Leaf()}, maxSignatureChecks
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

// checkChain wants a path to a self-signed root in ca.crt. Go would stop at a trusted
// intermediate, but OpenSSL, and so most databases, will not.
func checkChain(b *Bundle, want Requirement, now time.Time) *finding.Finding {
	options := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		CurrentTime:   now,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	for _, ca := range b.Trust {
		if isRoot(ca) || want.PartialChain {
			options.Roots.AddCert(ca)
		} else {
			options.Intermediates.AddCert(ca)
		}
	}
	for _, ca := range b.Chain[1:] {
		options.Intermediates.AddCert(ca)
	}
	if _, err := b.Leaf().Verify(options); err != nil {
		return b.explainChain(err, want, now)
	}
	if want.PartialChain {
		return nil
	}
	return b.checkOpenSSLPath(now)
}

func (b *Bundle) explainChain(err error, want Requirement, now time.Time) *finding.Finding {
	for i, certificate := range b.path {
		if fault := cmp.Or(checkDates(nameInPath(i, certificate), certificate, now), checkLink(i, certificate)); fault != nil {
			return fault
		}
	}
	var invalid x509.CertificateInvalidError
	switch top := b.path[len(b.path)-1]; {
	case !slices.ContainsFunc(b.path, b.Trusts):
		return finding.New(fmt.Sprintf("tls.crt is not signed by any CA in ca.crt: its chain ends at the issuer %.200q", top.Issuer),
			"add that CA to ca.crt, add a missing intermediate to tls.crt, or reissue the certificate")
	case want.PartialChain || isRoot(top) && b.Trusts(top):
	case !slices.ContainsFunc(b.path[1:], b.Trusts):
		return finding.New(fmt.Sprintf("ca.crt has the certificate itself but not its issuer %.200q, and OpenSSL accepts no chain without its root", b.Leaf().Issuer),
			"put the root in ca.crt")
	case isRoot(top):
		return finding.New(fmt.Sprintf("ca.crt has an intermediate but not the root %.200q: the root is only in tls.crt, where OpenSSL does not trust it", top.Issuer),
			"add the root to ca.crt")
	default:
		return finding.New(fmt.Sprintf("ca.crt has an intermediate but not the root %.200q, and OpenSSL accepts no chain without its root", top.Issuer),
			"add the root to ca.crt")
	}
	if errors.As(err, &invalid) && invalid.Reason == x509.CANotAuthorizedForThisName {
		return finding.New(fmt.Sprintf("tls.crt has a name that the name constraints of its CA forbid (%.300s)", invalid.Detail),
			"reissue it without that name, or use another CA")
	}
	return finding.New(fmt.Sprintf("the chain of tls.crt is not valid (%.300v)", err), "reissue the certificate or its CA")
}

// nameInPath is what a message calls the certificate at a place on the way from the leaf to its root.
func nameInPath(place int, certificate *x509.Certificate) string {
	if place == 0 {
		return CertificateKey
	}
	return fmt.Sprintf("the CA %.200q, on which tls.crt depends,", certificate.Subject)
}

// checkLink says why a certificate cannot have its place on the way from the leaf to its root.
func checkLink(place int, certificate *x509.Certificate) *finding.Finding {
	name := nameInPath(place, certificate)
	switch {
	case weakSignature(certificate) != "":
		return finding.New(name+" "+weakSignature(certificate), "reissue it with SHA-256")
	case len(certificate.UnhandledCriticalExtensions) > 0:
		return finding.New(fmt.Sprintf("%s has the critical extension %.100s, which verifiers do not know", name, certificate.UnhandledCriticalExtensions[0]),
			"reissue it without that extension, or with it not critical")
	case place == 0:
	case !certificate.IsCA && (certificate.Version >= 3 || !isRoot(certificate)):
		return finding.New(name+" is not marked as a CA, so the chain of tls.crt is not valid", "issue under a CA that has basicConstraints CA:TRUE")
	case certificate.KeyUsage != 0 && certificate.KeyUsage&x509.KeyUsageCertSign == 0:
		return finding.New(name+" lacks the key usage keyCertSign", "reissue the CA with that usage")
	case certificate.IsCA && certificate.MaxPathLen >= 0 && place-1 > certificate.MaxPathLen:
		return finding.New(fmt.Sprintf("%s allows %d intermediates under it, but there are %d", name, certificate.MaxPathLen, place-1),
			"issue from a CA higher up, or reissue that one with a greater path length")
	}
	return nil
}

func checkDates(name string, certificate *x509.Certificate, now time.Time) *finding.Finding {
	switch {
	case now.After(certificate.NotAfter):
		return finding.New(name+" expired at "+timestamp(certificate.NotAfter), "renew it")
	case now.Before(certificate.NotBefore):
		return finding.New(name+" is not valid before "+timestamp(certificate.NotBefore),
			"wait until then, or correct the issuer's clock and reissue it")
	}
	return nil
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
