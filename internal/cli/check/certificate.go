package check

import (
	"cmp"
	"crypto/x509"
	"net"
	"slices"
	"strings"

	cmutil "github.com/cert-manager/cert-manager/pkg/api/util"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

var certificateKind = schema.GroupKind{Group: cmapi.SchemeGroupVersion.Group, Kind: cmapi.CertificateKind}

// certificate is what a Certificate of cert-manager asks for.
type certificate struct {
	*manifest.Object
	pki.Outline
	// openNames are yet to be filled in. The flags are set if any of the subject or the usages is.
	openNames               []string
	openSubject, openUsages bool
	// isFollowed is false if the issuer is known to be one that may choose the subject and the usages
	// itself, and make a name of the CN.
	isFollowed bool
}

// certificateSpec has the fields that decide what is in a certificate. The others may be unreadable
// until Flux has filled them in.
type certificateSpec struct {
	CommonName     string                      `json:"commonName"`
	Subject        cmapi.X509Subject           `json:"subject"`
	LiteralSubject string                      `json:"literalSubject"`
	DNSNames       []string                    `json:"dnsNames"`
	IPAddresses    []string                    `json:"ipAddresses"`
	Usages         []cmapi.KeyUsage            `json:"usages"`
	IsCA           bool                        `json:"isCA"`
	PrivateKey     cmapi.CertificatePrivateKey `json:"privateKey"`
}

// readCertificate returns nil for any other manifest, and for one that cannot be read.
func (in *Input) readCertificate(object *manifest.Object) *certificate {
	var spec certificateSpec
	if object.GroupKind() != certificateKind ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(mapping(object, "spec"), &spec) != nil {
		return nil
	}
	c := &certificate{Object: object}
	issuer, _ := order.Provider(&object.Unstructured)
	known := in.manifests[issuer]
	c.isFollowed = issuer.Group == certificateKind.Group &&
		(known == nil || mapping(known, "spec", "ca") != nil || mapping(known, "spec", "selfSigned") != nil)
	c.readSubject(spec)
	c.readNames(spec)
	c.readUsages(spec)
	c.readKey(spec.PrivateKey)
	return c
}

func (c *certificate) readSubject(spec certificateSpec) {
	c.Subject = pki.Subject{
		CommonName:    spec.CommonName,
		Organizations: spec.Subject.Organizations, OrganizationalUnits: spec.Subject.OrganizationalUnits,
	}
	for attribute := range strings.SplitSeq(spec.LiteralSubject, ",") {
		switch label, value, _ := strings.Cut(strings.TrimSpace(attribute), "="); label {
		case "CN":
			c.Subject.CommonName = value
		case "O":
			c.Subject.Organizations = append(c.Subject.Organizations, value)
		case "OU":
			c.Subject.OrganizationalUnits = append(c.Subject.OrganizationalUnits, value)
		case "DC":
			c.Subject.DomainComponents = append(c.Subject.DomainComponents, value)
		case "", "C", "L", "ST", "STREET", "UID", "SERIALNUMBER":
		default:
			c.openSubject = true
		}
	}
	// Escapes, encoded values and sets are left to cert-manager.
	c.openSubject = c.openSubject || strings.ContainsAny(spec.LiteralSubject, `\#+;"`) ||
		ownership.IsUnfilled(spec.LiteralSubject+c.Subject.CommonName+c.Subject.Membership())
}

func (c *certificate) readNames(spec certificateSpec) {
	names := spec.DNSNames
	if !c.isFollowed && c.Subject.CommonName != "" {
		names = append(names, c.Subject.CommonName)
	}
	for _, name := range names {
		if ownership.IsUnfilled(name) {
			c.openNames = append(c.openNames, strings.Replace(name, "*", "${label}", 1))
		}
		c.DNSNames = append(c.DNSNames, name)
	}
	for _, address := range spec.IPAddresses {
		if ip := net.ParseIP(address); ip != nil {
			c.IPAddresses = append(c.IPAddresses, ip)
		} else {
			c.openNames = append(c.openNames, address)
		}
	}
}

// readUsages follows cert-manager, whose default has no extended usage, and so is good for all.
func (c *certificate) readUsages(spec certificateSpec) {
	if len(spec.Usages) == 0 {
		spec.Usages = cmapi.DefaultKeyUsages()
	}
	if spec.IsCA {
		c.KeyUsage = x509.KeyUsageCertSign
	}
	for _, usage := range spec.Usages {
		if basic, found := cmutil.KeyUsageType(usage); found {
			c.KeyUsage |= basic
		} else if extended, found := cmutil.ExtKeyUsageType(usage); found {
			c.Usages = append(c.Usages, extended)
		} else {
			c.openUsages = true
		}
	}
}

func (c *certificate) readKey(key cmapi.CertificatePrivateKey) {
	c.PKCS8 = key.Encoding != "" && key.Encoding != cmapi.PKCS1
	switch key.Algorithm {
	case "", cmapi.RSAKeyAlgorithm:
		c.Key = pki.KeySpec{Algorithm: x509.RSA, Bits: cmp.Or(key.Size, 2048)}
	case cmapi.ECDSAKeyAlgorithm:
		c.Key = pki.KeySpec{Algorithm: x509.ECDSA, Bits: cmp.Or(key.Size, 256)}
	case cmapi.Ed25519KeyAlgorithm:
		c.Key, c.PKCS8 = pki.KeySpec{Algorithm: x509.Ed25519, Bits: 256}, true
	default:
		c.PKCS8 = true
	}
}

// certificateFor returns the Certificate whose tls.crt an entry will have, or nil.
func (it *subject) certificateFor(entry state.Entry) *certificate {
	all := it.namespace.combined(cmp.Or(entry.From, entry.Name))
	replacesIt := func(key v1alpha1.KeyMapping) bool { return key.Name == pki.CertificateKey }
	if all == nil || entry.TLS == nil || (entry.From != "" && slices.ContainsFunc(entry.Spec.From.Keys, replacesIt)) {
		return nil
	}
	return all.certificate
}

// checkCertificate judges a Certificate as the controller will judge what is issued for it.
func (it *subject) checkCertificate(entry state.Entry) (findings []report.Finding) {
	c := it.certificateFor(entry)
	if c == nil {
		return nil
	}
	tell := func(severity report.Severity, field string, faults ...*finding.Finding) {
		for _, fault := range faults {
			if fault == nil || entry.Waives(fault) {
				continue
			}
			doubt := ""
			if severity != report.Error {
				doubt = ", unless its issuer sets that itself"
			}
			f := it.fault(severity, entry, state.Faulty(v1alpha1.ReasonInvalidSecret,
				"as Certificate %s asks for it%s, %s", c.GetName(), doubt, fault))
			findings = append(findings, f.At(c.File, c.Line(field)))
		}
	}
	want, ofUsages, ofSubject := entry.TLS.Requirement, report.Error, report.Error
	if !c.isFollowed {
		ofUsages, ofSubject = report.Warning, report.Note
	}
	// A copy is converted, and a keystore has a form of its own.
	isReadAsIs := entry.From == "" && len(entry.Keystores) == 0
	tell(report.Error, "spec.privateKey", c.Check(pki.Requirement{Key: want.Key, PKCS8: want.PKCS8 && isReadAsIs})...)

	// The key is judged once.
	rest := c.Outline
	rest.Key = pki.KeySpec{}
	tell(report.Error, "spec.dnsNames", rest.Check(c.certainNames(want))...)
	if !c.openUsages {
		tell(ofUsages, "spec.usages", rest.Check(pki.Requirement{Usages: want.Usages})...)
	}
	if !c.openSubject {
		faults := rest.Check(pki.Requirement{Subject: want.Subject, Member: want.Member})
		if len(faults) == 0 {
			faults = append(faults, it.checkFellowMember(entry, c))
		}
		tell(ofSubject, "spec.subject", faults...)
	}
	return findings
}

// certainNames returns the names of a requirement that no name which is yet to be filled in can cover.
func (c *certificate) certainNames(want pki.Requirement) pki.Requirement {
	mayBeCovered := func(name string) bool {
		return slices.ContainsFunc(c.openNames, func(open string) bool { return ownership.MayBecome(open, name) })
	}
	mayHaveIP := func(ip net.IP) bool { return mayBeCovered(ip.String()) }
	return pki.Requirement{
		DNSNames:    slices.DeleteFunc(slices.Clone(want.DNSNames), mayBeCovered),
		Hosts:       slices.DeleteFunc(slices.Clone(want.Hosts), mayBeCovered),
		IPAddresses: slices.DeleteFunc(slices.Clone(want.IPAddresses), mayHaveIP),
	}
}

// checkFellowMember compares a member's Certificate with the first that any member has.
func (it *subject) checkFellowMember(entry state.Entry, c *certificate) *finding.Finding {
	if !entry.IsMember() {
		return nil
	}
	for _, other := range it.Entries {
		theirs := it.certificateFor(other)
		if other.IsMember() && theirs != nil && theirs.isFollowed && !theirs.openSubject &&
			theirs.Subject.Membership() != "" {
			return pki.CheckSameMembership(c.Subject, theirs.Subject, other.Name)
		}
	}
	return nil
}
