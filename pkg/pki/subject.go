package pki

import (
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"slices"
	"strings"
)

var oidDomainComponent = asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 25}

// Subject holds the attributes of a distinguished name that databases look at.
type Subject struct {
	CommonName          string
	Organizations       []string
	OrganizationalUnits []string
	DomainComponents    []string
}

// Subject returns the subject of the leaf.
func (b *Bundle) Subject() Subject {
	name := b.Leaf().Subject
	subject := Subject{
		CommonName: name.CommonName, Organizations: name.Organization, OrganizationalUnits: name.OrganizationalUnit,
	}
	for _, attribute := range name.Names {
		if attribute.Type.Equal(oidDomainComponent) {
			subject.DomainComponents = append(subject.DomainComponents, fmt.Sprint(attribute.Value))
		}
	}
	return subject
}

// Membership returns O, OU and DC in a fixed order, or "" if there are none. MongoDB takes any
// trusted certificate with the same membership as its own for a member of the cluster.
func (s Subject) Membership() string {
	var parts []string
	for _, attribute := range s.attributes() {
		for _, value := range slices.Sorted(slices.Values(attribute.values)) {
			parts = append(parts, fmt.Sprintf("%s=%q", attribute.label, value))
		}
	}
	return strings.Join(parts, ", ")
}

// attribute is one attribute of a subject, with the ASN.1 string type of its values.
type attribute struct {
	label  string
	oid    asn1.ObjectIdentifier
	tag    int
	values []string
}

func (s Subject) attributes() []attribute {
	return []attribute{
		{"DC", oidDomainComponent, asn1.TagIA5String, s.DomainComponents},
		{"O", asn1.ObjectIdentifier{2, 5, 4, 10}, asn1.TagUTF8String, s.Organizations},
		{"OU", asn1.ObjectIdentifier{2, 5, 4, 11}, asn1.TagUTF8String, s.OrganizationalUnits},
	}
}

// name gives each value a relative name of its own, as OpenSSL does, and puts CN last. The other
// fields of pkix.Name would put all values of one attribute in a single set.
func (s Subject) name() pkix.Name {
	var names []pkix.AttributeTypeAndValue
	for _, attribute := range s.attributes() {
		for _, value := range attribute.values {
			encoded := asn1.RawValue{Tag: attribute.tag, Bytes: []byte(value)}
			names = append(names, pkix.AttributeTypeAndValue{Type: attribute.oid, Value: encoded})
		}
	}
	if s.CommonName != "" {
		names = append(names, pkix.AttributeTypeAndValue{Type: asn1.ObjectIdentifier{2, 5, 4, 3}, Value: s.CommonName})
	}
	return pkix.Name{ExtraNames: names}
}

func (s Subject) encode() ([]byte, error) {
	der, err := asn1.Marshal(s.name().ToRDNSequence())
	if err != nil {
		return nil, fmt.Errorf("encoding the subject: %w", err)
	}
	return der, nil
}
