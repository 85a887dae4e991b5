package state

import (
	"crypto/x509"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// AsPEM returns data with the content of the Secret's keystores under the keys of a TLS Secret. It
// is nil if a keystore does not open, and the outcome says why, unless that is waived.
func (d *Draft) AsPEM(s *Secret, data Data) (Data, Outcome) {
	opened := Data{}
	if s.Inferred != nil {
		opened = s.Inferred.pem(data)
	} else {
		maps.Copy(opened, data)
	}
	for _, file := range s.Keystores {
		if fault := finding.MissingKeys(data, file.Key); fault != nil {
			fault.Fix += ", or deliver it with from, which can rename a key or build the store from PEM"
			return nil, d.Weigh(&s.Entry, fault)
		}
		password, missing := d.Password(s, file, data)
		if !missing.Ready() {
			return nil, missing
		}
		content, fault := d.open(file, data[file.Key], password)
		if fault != nil {
			return nil, d.Weigh(&s.Entry, fault)
		}
		if file.Trust {
			opened[pki.TrustKey] = pki.EncodeCertificates(content.Certificates)
			continue
		}
		pem, err := pki.Encode(content.Key, content.Certificates, nil)
		if err != nil {
			return nil, Faulty(v1alpha1.ReasonInvalidSecret, "%s has a key of an unusual kind; use RSA or ECDSA",
				file.Key)
		}
		opened[pki.CertificateKey] = pem[pki.CertificateKey]
		opened[pki.PrivateKeyKey] = pem[pki.PrivateKeyKey]
	}
	return opened, Outcome{}
}

// Password returns that of a keystore in data.
func (d *Draft) Password(s *Secret, file keystore.File, data Data) (string, Outcome) {
	where := file.Password
	if where.Fixed != "" {
		return where.Fixed, Outcome{}
	}
	if where.Secret != "" && where.Secret != s.Name {
		data = d.Secret(where.Secret).Data()
	}
	if len(data[where.Key]) == 0 {
		return "", Waiting(v1alpha1.ReasonWaitingForSecret, "%s needs %s, which is not there yet; add it",
			file.Key, where)
	}
	return string(data[where.Key]), Outcome{}
}

// CAsOf returns the CAs that the database reads from a Secret.
func (d *Draft) CAsOf(s *Secret) []*x509.Certificate { return d.CAsIn(s, s.Data()) }

// CAsIn returns the CAs that the database would read if the Secret had this data.
func (d *Draft) CAsIn(s *Secret, data Data) []*x509.Certificate {
	opened, _ := d.AsPEM(s, data)
	return d.ParseList(opened[pki.TrustKey])
}

// StoredCAs returns those in the record's ca.crt, from which any truststore is built.
func (d *Draft) StoredCAs(s *Secret) []*x509.Certificate {
	return d.ParseList(s.Record.Data[pki.TrustKey])
}

// OperatorCA returns the certificate that goes with the stored ca.key, or nil. An operator that
// signs certificates itself takes the first in ca.crt for that.
func (d *Draft) OperatorCA(s *Secret) *x509.Certificate {
	cas := d.StoredCAs(s)
	if s.Trust == nil || len(cas) == 0 || len(s.Record.Data[pki.SignerKey]) == 0 {
		return nil
	}
	return cas[0]
}

// BundleOf returns a Secret's certificate, or nil if it has none that can be read.
func (d *Draft) BundleOf(s *Secret) *pki.Bundle { return d.BundleIn(s, s.Data()) }

// BundleIn is BundleOf for other data.
func (d *Draft) BundleIn(s *Secret, data Data) *pki.Bundle {
	if s.TLS == nil {
		return nil
	}
	opened, _ := d.AsPEM(s, data)
	if opened == nil {
		return nil
	}
	lists, _ := d.TrustLists(s, opened)
	bundle, _ := d.ParseWithTrust(opened, lists[0].PEM)
	return bundle
}

// TrustList is a list of CAs that a certificate must lead to.
type TrustList struct {
	// Name says where the list is.
	Name string
	PEM  []byte
}

// TrustLists returns every list that the database checks a certificate against, as far as they
// exist. Some databases read those from other Secrets. One that certlatch generates is left out,
// because it follows the certificate. Until any CAs are known, the certificate's own chain stands in.
func (d *Draft) TrustLists(s *Secret, opened Data) (lists []TrustList, known bool) {
	if s.HasCAs() {
		lists = append(lists, TrustList{s.TrustKey(), opened[pki.TrustKey]})
	}
	for _, name := range s.TLS.VerifiedBy {
		peer := d.Secret(name)
		if peer == nil || peer == s || peer.IsGenerated() {
			continue
		}
		cas := d.CAsOf(peer)
		if peer.From != "" && peer.TLS != nil {
			// Two sources that verify each other change their CA together, or neither ever could.
			incoming, _ := d.ReadSource(peer)
			cas = append(cas, d.CAsIn(peer, incoming.Data)...)
		}
		if len(cas) > 0 {
			lists = append(lists, TrustList{peer.TrustKey() + " of Secret " + name, pki.EncodeCertificates(cas)})
		}
	}
	switch {
	case len(lists) > 0:
		return lists, true
	case len(opened[pki.TrustKey]) > 0:
		return []TrustList{{pki.TrustKey, opened[pki.TrustKey]}}, true
	}
	return []TrustList{{pki.CertificateKey, opened[pki.CertificateKey]}}, false
}

// Verifiers returns the other Secrets by whose CAs the database accepts a Secret's present
// certificate. It is nil for nil.
func (d *Draft) Verifiers(s *Secret) (verifiers []*Secret) {
	if s == nil {
		return nil
	}
	bundle := d.BundleOf(s)
	if bundle == nil {
		return nil
	}
	for _, other := range d.All {
		if other != s && s.IsVerifiedBy(&other.Entry) && slices.ContainsFunc(d.CAsOf(other), bundle.Root().Equal) {
			verifiers = append(verifiers, other)
		}
	}
	return verifiers
}

// Fingerprints returns those of certificates, in the same order.
func Fingerprints(certificates []*x509.Certificate) []string {
	all := make([]string, len(certificates))
	for i, certificate := range certificates {
		all[i] = store.Fingerprint(certificate.Raw)
	}
	return all
}

// HasSameCA reports whether whoever trusts a list accepts what a CA signs.
func HasSameCA(list []*x509.Certificate, ca *x509.Certificate) bool {
	return slices.ContainsFunc(list, func(other *x509.Certificate) bool { return pki.SameCA(ca, other) })
}

// IssuersOf returns those of some CAs that have issued any part of a chain.
func IssuersOf(chain, cas []*x509.Certificate) []*x509.Certificate {
	return slices.DeleteFunc(slices.Clone(cas), func(ca *x509.Certificate) bool {
		return !slices.ContainsFunc(chain, func(link *x509.Certificate) bool { return pki.IssuedBy(link, ca) })
	})
}
