package oldplan

import (
	"crypto/x509"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Some databases read a certificate from one Secret and the CAs that verify it from another.

// anchors is one list of CAs that a certificate must lead to.
type anchors struct {
	// name says where the list is.
	name string
	pem  []byte
}

// anchorsOf returns every list that the database checks the item's certificate against, as far as
// they exist. A Secret that certlatch generates is left out: it follows the certificate. Until any
// CAs are known, the certificate's own chain stands in for them.
func (d *decision) anchorsOf(it *item, opened map[string][]byte) (lists []anchors, known bool) {
	if !it.tls.NoTrust || it.trust != nil {
		lists = append(lists, anchors{it.trustKey(), opened[pki.TrustKey]})
	}
	for _, name := range it.tls.VerifiedBy {
		peer := d.byName[name]
		if peer == nil || peer == it || peer.isGenerated() {
			continue
		}
		cas := d.casOf(peer, d.current(name))
		if peer.From != "" && peer.tls != nil {
			// Two sources that verify each other change their CA together, or neither ever could.
			incoming, _, _ := d.readSource(peer)
			cas = append(cas, d.casOf(peer, incoming)...)
		}
		if len(cas) > 0 {
			lists = append(lists, anchors{peer.trustKey() + " of Secret " + name, pki.EncodeCertificates(cas)})
		}
	}
	switch {
	case len(lists) > 0:
		return lists, true
	case len(opened[pki.TrustKey]) > 0:
		return []anchors{{pki.TrustKey, opened[pki.TrustKey]}}, true
	}
	return []anchors{{pki.CertificateKey, opened[pki.CertificateKey]}}, false
}

func (d *decision) casOf(it *item, data map[string][]byte) []*x509.Certificate {
	opened, _ := d.asPEM(it, data)
	cas, _ := pki.ParseCertificates(pki.TrustKey, opened[pki.TrustKey])
	return cas
}

// vouchedFor returns the CAs of the certificates that are checked against the item.
func (d *decision) vouchedFor(it *item) (cas []*x509.Certificate, named []string) {
	for _, entry := range d.Entries {
		if entry.tls != nil && entry.Name != it.Name && slices.Contains(entry.tls.VerifiedBy, it.Name) {
			peer := d.byName[entry.Name]
			named = append(named, peer.Name)
			if d.isReplacedUnused(peer) {
				// No rotation would drop its CA again.
				continue
			}
			// Two that verify each other would hand a retired CA back and forth.
			own := slices.DeleteFunc(d.casOf(peer, d.current(peer.Name)), func(ca *x509.Certificate) bool { return peer.owner() == v1alpha1.OwnerCertlatch && d.isRetired(ca) })
			cas = append(cas, own...)
		}
	}
	return cas, named
}

// isReplacedUnused reports whether the item's certificate is to be reissued before anything has used it.
func (d *decision) isReplacedUnused(it *item) bool {
	if d.inUse() || !it.isGenerated() {
		return false
	}
	bundle := d.bundleOf(it)
	return bundle != nil && d.misfit(it, bundle) != ""
}

// trustBundle generates a Secret that holds only CAs.
func (d *decision) trustBundle(it *item) result {
	cas, named := d.vouchedFor(it)
	// Alone in the Secret, a CA that signs nothing yet would have the operator reject the certificate.
	if it.trust.Signs || len(cas) > 0 || len(it.record.Data) > 0 {
		if unfilled := d.provideOperatorCA(it); !unfilled.ready() {
			return unfilled
		}
	}
	if !d.frozen(it) && (!it.record.Inherited || d.plan.Store.Rotation != nil) {
		d.dropRetired(it, cas)
		d.addTrust(it, cas)
	}
	switch {
	case len(cas) == 0 && len(named) > 0:
		return waiting(v1alpha1.ReasonWaitingForSecret, "it takes its CAs from the ca.crt of %s, and there is none yet; if none is to come, supply this Secret too", finding.List(named))
	case len(it.record.Data) > 0:
		return result{}
	case d.Database.Exists():
		return faulty(v1alpha1.ReasonInvalidSecret, "%s verifies no certificate with it, so there is nothing to put in it; correct its name, or remove the entry", d.Database)
	}
	return warning(v1alpha1.ReasonDatabaseNotFound, "it is generated once %s says which certificate it verifies; apply that", d.Database)
}

// addTrust adds to the item's ca.crt those CAs that it lacks and that have not expired. It returns
// all that are there then.
func (d *decision) addTrust(it *item, cas []*x509.Certificate) []*x509.Certificate {
	trust, _ := pki.ParseCertificates(pki.TrustKey, it.record.Data[pki.TrustKey])
	before := len(trust)
	for _, ca := range cas {
		if !slices.ContainsFunc(trust, ca.Equal) && d.now.Before(ca.NotAfter) {
			trust = append(trust, ca)
		}
	}
	if len(trust) > before {
		it.update(map[string][]byte{pki.TrustKey: pki.EncodeCertificates(trust)})
		if !d.hasEvent(it) {
			d.event(it, "Updated", "added a CA to ca.crt")
		}
	}
	return trust
}

// dropRetired takes out of the item's ca.crt the CAs that a rotation is done with, unless they are
// still wanted. It returns those that are left.
func (d *decision) dropRetired(it *item, wanted []*x509.Certificate) []*x509.Certificate {
	trust, _ := pki.ParseCertificates(pki.TrustKey, it.record.Data[pki.TrustKey])
	signer := it.operatorCA()
	// Before the start a list of CAs simply follows its certificates.
	follows := it.tls == nil && len(wanted) > 0 && !d.inUse()
	kept := slices.DeleteFunc(slices.Clone(trust), func(ca *x509.Certificate) bool {
		return !ca.Equal(signer) && (follows || d.isRetired(ca)) && !slices.ContainsFunc(wanted, ca.Equal)
	})
	if len(kept) == len(trust) || len(kept) == 0 {
		return trust
	}
	it.update(map[string][]byte{pki.TrustKey: pki.EncodeCertificates(kept)})
	d.event(it, "Updated", "dropped the old CA from ca.crt")
	return kept
}

// checkTrust judges the CAs of a Secret by themselves.
func (d *decision) checkTrust(it *item, opened map[string][]byte) []*finding.Finding {
	fault := pki.CheckTrust(opened)
	if fault == nil && it.trust.Signs {
		fault = pki.CheckSigner(opened, d.now)
	}
	if fault == nil {
		return nil
	}
	return []*finding.Finding{fault}
}

func withTrust(data map[string][]byte, trust []byte) map[string][]byte {
	return map[string][]byte{pki.CertificateKey: data[pki.CertificateKey], pki.PrivateKeyKey: data[pki.PrivateKeyKey], pki.TrustKey: trust}
}
