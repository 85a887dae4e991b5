package pki

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/lru"

	"github.com/certlatch/certlatch/pkg/finding"
)

// checkChain requires a path to a self-signed root in ca.crt. Go would stop at a trusted
// intermediate, but OpenSSL, and so most databases, will not.
func checkChain(b *Bundle, want Requirement, now time.Time) *finding.Finding {
	if err := b.verify(want.PartialChain, now); err != nil {
		return b.explainChain(err, want, now)
	}
	if want.PartialChain {
		return nil
	}
	return b.checkOpenSSLPath(now)
}

// goodChains has the validity of the latest chains that Verify has found, by a digest of what it was
// given. Its answer changes only with the time, and one decision asks it many times.
var goodChains = lru.New(256)

func (b *Bundle) verify(partial bool, now time.Time) error {
	given := fmt.Append(nil, partial, len(b.Chain), ";")
	for _, certificate := range slices.Concat(b.Chain, b.Trust) {
		given = append(given, certificate.Raw...)
	}
	digest := sha256.Sum256(given)
	if known, ok := goodChains.Get(digest); ok && known.(validity).includes(now) {
		return nil
	}
	options := x509.VerifyOptions{
		Roots:         x509.NewCertPool(),
		Intermediates: x509.NewCertPool(),
		CurrentTime:   now,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	for _, ca := range b.Trust {
		if isRoot(ca) || partial {
			options.Roots.AddCert(ca)
		} else {
			options.Intermediates.AddCert(ca)
		}
	}
	for _, ca := range b.Chain[1:] {
		options.Intermediates.AddCert(ca)
	}
	chains, err := b.Leaf().Verify(options)
	if err != nil {
		return err
	}
	latestStart := func(x, y *x509.Certificate) int { return x.NotBefore.Compare(y.NotBefore) }
	goodChains.Add(digest, validity{
		slices.MaxFunc(chains[0], latestStart).NotBefore, slices.MaxFunc(chains[0], latestExpiryFirst).NotAfter,
	})
	return nil
}

type validity struct{ from, until time.Time }

func (v validity) includes(now time.Time) bool { return !now.Before(v.from) && !now.After(v.until) }

// explainChain turns an error from Verify into a finding that names the certificate at fault.
func (b *Bundle) explainChain(err error, want Requirement, now time.Time) *finding.Finding {
	for i, certificate := range b.path {
		dates := checkDates(nameInPath(i, certificate), certificate, now)
		if fault := cmp.Or(dates, checkLink(i, certificate)); fault != nil {
			return fault
		}
	}
	const (
		noRoot    = "ca.crt has an intermediate but not the root %.200q"
		needsRoot = ", and OpenSSL accepts no chain without its root"
		addRoot   = "add the root to ca.crt"
	)
	switch top := b.Root(); {
	case !slices.ContainsFunc(b.path, b.Trusts):
		return finding.New(
			fmt.Sprintf("tls.crt is not signed by any CA in ca.crt: its chain ends at the issuer %.200q", top.Issuer),
			"add that CA to ca.crt, add a missing intermediate to tls.crt, or reissue the certificate")
	case want.PartialChain || isRoot(top) && b.Trusts(top):
		// The path ends where it should, so only the error can say what is wrong.
	case !slices.ContainsFunc(b.path[1:], b.Trusts):
		cause := fmt.Sprintf("ca.crt has the certificate itself but not its issuer %.200q", b.Leaf().Issuer)
		return finding.New(cause+needsRoot, "put the root in ca.crt")
	case isRoot(top):
		cause := fmt.Sprintf(noRoot+": the root is only in tls.crt, where OpenSSL does not trust it", top.Issuer)
		return finding.New(cause, addRoot)
	default:
		return finding.New(fmt.Sprintf(noRoot+needsRoot, top.Issuer), addRoot)
	}
	invalid, ok := errors.AsType[x509.CertificateInvalidError](err)
	if ok && invalid.Reason == x509.CANotAuthorizedForThisName {
		cause := fmt.Sprintf("tls.crt has a name that the name constraints of its CA forbid (%.300s)", invalid.Detail)
		return finding.New(cause, "reissue it without that name, or use another CA")
	}
	cause := fmt.Sprintf("the chain of tls.crt is not valid (%.300v)", err)
	return finding.New(cause, "reissue the certificate or its CA")
}

// nameInPath is what a message calls the certificate at a depth of the path. The leaf is at 0.
func nameInPath(depth int, certificate *x509.Certificate) string {
	if depth == 0 {
		return CertificateKey
	}
	return fmt.Sprintf("the CA %.200q, on which tls.crt depends,", certificate.Subject)
}

// weakSignatures are refused at OpenSSL's security level 2, which is the default since 3.2, and in
// Debian and Red Hat before that.
var weakSignatures = []x509.SignatureAlgorithm{x509.MD5WithRSA, x509.SHA1WithRSA, x509.DSAWithSHA1, x509.ECDSAWithSHA1}

// checkLink says why a certificate is not valid at its depth of the path.
func checkLink(depth int, c *x509.Certificate) *finding.Finding {
	fault := func(cause, fix string) *finding.Finding { return finding.New(nameInPath(depth, c)+" "+cause, fix) }
	switch unknown := c.UnhandledCriticalExtensions; {
	case slices.Contains(weakSignatures, c.SignatureAlgorithm) && !isRoot(c): // Nobody checks a root's signature.
		cause := fmt.Sprintf("is signed with %s, which is no longer accepted", c.SignatureAlgorithm)
		return fault(cause, "reissue it with SHA-256")
	case len(unknown) > 0:
		return fault(fmt.Sprintf("has the critical extension %.100s, which verifiers do not know", unknown[0]),
			"reissue it without that extension, or with it not critical")
	case depth == 0:
	case !c.IsCA && (c.Version >= 3 || !isRoot(c)):
		return fault("is not marked as a CA, so the chain of tls.crt is not valid",
			"issue under a CA that has basicConstraints CA:TRUE")
	case !allows(c, x509.KeyUsageCertSign):
		return fault("lacks the key usage keyCertSign", "reissue the CA with that usage")
	case c.IsCA && c.MaxPathLen >= 0 && depth-1 > c.MaxPathLen:
		return fault(fmt.Sprintf("allows %d intermediates under it, but there are %d", c.MaxPathLen, depth-1),
			"issue from a CA higher up, or reissue that one with a greater path length")
	}
	return nil
}

// allows reports whether a certificate has a key usage. One that lists none has them all.
func allows(certificate *x509.Certificate, usage x509.KeyUsage) bool {
	return certificate.KeyUsage == 0 || certificate.KeyUsage&usage != 0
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
