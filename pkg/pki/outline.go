package pki

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/certlatch/certlatch/pkg/finding"
)

// Outline describes a certificate that is yet to be issued.
type Outline struct {
	Subject     Subject
	DNSNames    []string
	IPAddresses []net.IP
	KeyUsage    x509.KeyUsage
	Usages      []x509.ExtKeyUsage
	// Key is zero if it is not known. PKCS8 is whether it will have that form.
	Key   KeySpec
	PKCS8 bool
}

// Check returns those of the faults of Bundle.Check that are certain before the certificate exists.
func (o Outline) Check(want Requirement) []*finding.Finding {
	leaf := &x509.Certificate{
		DNSNames: o.DNSNames, IPAddresses: o.IPAddresses, KeyUsage: o.KeyUsage, ExtKeyUsage: o.Usages,
	}
	leaf.Subject.CommonName = o.Subject.CommonName
	leaf.Subject.Organization, leaf.Subject.OrganizationalUnit = o.Subject.Organizations, o.Subject.OrganizationalUnits
	for _, component := range o.Subject.DomainComponents {
		leaf.Subject.Names = append(leaf.Subject.Names, pkix.AttributeTypeAndValue{
			Type: oidDomainComponent, Value: component,
		})
	}
	b := &Bundle{Chain: []*x509.Certificate{leaf}, path: []*x509.Certificate{leaf}}

	var findings []*finding.Finding
	if o.Key != (KeySpec{}) {
		findings = append(findings, checkKeySpec(o.Key, want.Key))
	}
	if want.PKCS8 && !o.PKCS8 {
		findings = append(findings, notPKCS8())
	}
	for _, check := range []func(*Bundle, Requirement, time.Time) *finding.Finding{
		checkUsages, checkSubject, checkMembership, checkNames, checkHosts,
	} {
		findings = append(findings, check(b, want, time.Time{}))
	}
	return slices.DeleteFunc(findings, func(f *finding.Finding) bool { return f == nil })
}

// CheckSameMembership wants a member's subject to agree with that of the member in another Secret.
func CheckSameMembership(own, theirs Subject, theirSecret string) *finding.Finding {
	if own.Membership() == theirs.Membership() {
		return nil
	}
	return finding.New(
		fmt.Sprintf("the subject of tls.crt has %s but that in %s has %s, so members would not recognise each other",
			own.Membership(), theirSecret, theirs.Membership()),
		"give both the same O, OU and DC")
}
