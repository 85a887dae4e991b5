package pki

import (
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

// Requirement is what a certificate must satisfy beyond being valid. The zero value asks nothing.
type Requirement struct {
	DNSNames    []string
	IPAddresses []net.IP
	// Hosts are names that the database is expected to be reached by. Unlike DNSNames they are
	// inferred, so an entry may waive them.
	Hosts   []string
	Usages  []x509.ExtKeyUsage
	Subject Subject
	Key     KeySpec
	// Member is set if the holder proves its membership of a cluster by its subject.
	Member bool
	// Joined is set if the consumer appends tls.crt to tls.key to make one file.
	Joined bool
	// PKCS8 is set if the consumer reads only PRIVATE KEY blocks.
	PKCS8 bool
	// Unmarked is set if the consumer cannot read past a byte order mark, as Go programs cannot.
	Unmarked bool
	// PartialChain is set if the consumer takes any certificate in ca.crt for a root, as Java and Go do.
	PartialChain bool
	// WholeTrust is set if the consumer verifies its own certificate without the rest of tls.crt, so that
	// ca.crt needs the intermediates too.
	WholeTrust bool
	// Plain has Repair also remove what most consumers tolerate: CRLF, a missing last newline, text
	// around the blocks, and intermediates that repeat or are out of order. Check ignores it.
	Plain bool
}

var checks = []func(*Bundle, Requirement, time.Time) *finding.Finding{
	checkKeyMatches,
	checkKeyKind,
	checkChain,
	checkWholeTrust,
	checkUsages,
	checkNetscapeType,
	checkSubject,
	checkMembership,
	checkJoinable,
	checkBOMs,
	checkPKCS8,
	checkNames,
	checkHosts,
}

// Check returns the bundle's faults, the most basic first.
func (b *Bundle) Check(want Requirement, now time.Time) []*finding.Finding {
	var findings []*finding.Finding
	for _, check := range checks {
		if fault := check(b, want, now); fault != nil {
			findings = append(findings, fault)
		}
	}
	return findings
}

func checkKeyMatches(b *Bundle, _ Requirement, _ time.Time) *finding.Finding {
	switch indexOfKey(b.Chain, b.key) {
	case 0:
		return nil
	case -1:
		return finding.New("tls.key does not match the certificate in tls.crt",
			"write a key and its certificate together")
	default:
		return finding.New("tls.key matches a certificate in tls.crt, but not the first",
			"put the leaf first and its issuers after it")
	}
}

func checkKeyKind(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	return checkKeySpec(KeySpec{b.Leaf().PublicKeyAlgorithm, keyBits(b.Leaf())}, want.Key)
}

func checkKeySpec(have, want KeySpec) *finding.Finding {
	least := max(want.Bits, 256) // TLS 1.3 has no smaller curve than P-256.
	if have.Algorithm == x509.RSA {
		least = max(least, minRSABits)
	}
	switch {
	case want.Algorithm != x509.UnknownPublicKeyAlgorithm && have.Algorithm != want.Algorithm:
		return finding.New(fmt.Sprintf("tls.key is %s, but %s is required", have.Algorithm, want.Algorithm),
			"reissue it with such a key")
	case have.Bits < least:
		return finding.New(fmt.Sprintf("tls.key has %d bits, but at least %d are required", have.Bits, least),
			"reissue it with a larger key")
	}
	return nil
}

func checkWholeTrust(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	for _, ca := range b.path[1:] {
		if want.WholeTrust && !b.Trusts(ca) {
			const cause = "ca.crt lacks the intermediate %.200q, and the database does not look for it in tls.crt"
			return &finding.Finding{
				Cause: fmt.Sprintf(cause, ca.Subject), Fix: "add it to ca.crt, or deliver the Secret with from",
				Waiver: "Intermediates",
			}
		}
	}
	return nil
}

func checkUsages(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	if len(want.Usages) > 0 && !allows(b.Leaf(), x509.KeyUsageDigitalSignature) {
		return finding.New("tls.crt lacks the key usage digitalSignature", "reissue it with that usage")
	}
	for _, usage := range want.Usages {
		for i, certificate := range b.path {
			// A certificate that lists no extended usage is good for all.
			limited := len(certificate.ExtKeyUsage)+len(certificate.UnknownExtKeyUsage) > 0
			if !limited || slices.Contains(certificate.ExtKeyUsage, usage) {
				continue
			}
			if i == 0 {
				return finding.New(fmt.Sprintf("tls.crt lacks the usage %s", usage), "reissue it with that usage")
			}
			cause := fmt.Sprintf("the CA %.200q of tls.crt may not issue for %s", certificate.Subject, usage)
			return finding.New(cause, "use a CA that may")
		}
	}
	return nil
}

// checkNetscapeType is for certificates from old OpenSSL and easy-rsa templates. Go ignores the
// extension, but OpenSSL and Java obey it.
func checkNetscapeType(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	var kinds asn1.BitString
	_, err := asn1.Unmarshal(extension(b.Leaf(), asn1.ObjectIdentifier{2, 16, 840, 1, 113730, 1, 1}), &kinds)
	for bit, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth} {
		if err == nil && kinds.At(bit) == 0 && slices.Contains(want.Usages, usage) {
			cause := fmt.Sprintf("tls.crt has an nsCertType that rules out %s", usage)
			return finding.New(cause, "reissue it without that extension")
		}
	}
	return nil
}

func checkSubject(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	var missing []string
	have := b.Subject()
	if name := want.Subject.CommonName; name != "" && name != have.CommonName {
		missing = append(missing, fmt.Sprintf("CN=%q", name))
	}
	for i, attribute := range want.Subject.attributes() {
		for _, value := range attribute.values {
			if !slices.Contains(have.attributes()[i].values, value) {
				missing = append(missing, fmt.Sprintf("%s=%q", attribute.label, value))
			}
		}
	}
	if len(missing) > 0 {
		return finding.New("the subject of tls.crt lacks "+finding.List(missing), "reissue it with that subject")
	}
	return nil
}

func checkMembership(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	if want.Member && b.Subject().Membership() == "" {
		return finding.New("the subject of tls.crt has no O, OU or DC, by which members recognise each other",
			"reissue it with an organization (spec.subject.organizations on a Certificate)")
	}
	return nil
}

func checkNames(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	names := slices.Clone(want.DNSNames)
	for _, ip := range want.IPAddresses {
		names = append(names, ip.String())
	}
	return b.uncovered(names, "")
}

func checkHosts(b *Bundle, want Requirement, _ time.Time) *finding.Finding {
	return b.uncovered(want.Hosts, "DNSNames")
}

func (b *Bundle) uncovered(names []string, waiver string) *finding.Finding {
	covers := func(name string) bool { return b.Leaf().VerifyHostname(name) == nil }
	missing := slices.DeleteFunc(slices.Clone(names), covers)
	if len(missing) == 0 {
		return nil
	}
	cause := "tls.crt does not cover " + finding.List(missing)
	if len(b.Leaf().DNSNames)+len(b.Leaf().IPAddresses) == 0 {
		cause += ": it has no subject alternative names, and many clients ignore the CN"
	}
	const fix = "reissue it with those names (a wildcard covers one label)"
	return &finding.Finding{Cause: cause, Fix: fix, Waiver: waiver}
}
