package oldplan

import (
	"crypto/x509/pkix"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// makeAuthority gives the set a new built-in CA.
func (d *decision) makeAuthority(key pki.KeySpec) result {
	d.noteKey(key)
	// The CA is no Secret of the set, so its order goes under no name.
	made, unfilled := d.collect(&item{}, "authority", newAuthority(d.authoritySubject(d.Set.Name), key))
	if !unfilled.ready() {
		return unfilled
	}
	stored := &store.Authority{Certificate: made[pki.CertificateKey], Key: made[pki.PrivateKeyKey]}
	d.plan.Store.Previous, d.plan.Store.Authority = d.plan.Store.Authority, stored
	d.previous, d.signer.authority = d.signer.authority, openAuthority(stored)
	return result{}
}

// succeedAuthority replaces the built-in CA on request, or when it grows old. Its certificates
// follow through a rotation.
func (d *decision) succeedAuthority(asked bool) {
	if d.Set.Spec.Issuer == nil && d.Authority != nil && d.previous == nil && (asked || d.isOld(d.Authority)) {
		d.makeAuthority(d.Authority.KeySpec())
	}
}

// isOld reports whether four fifths of a CA's life have passed, which leaves two years for a rotation.
func (d *decision) isOld(authority *pki.Authority) bool {
	ca := authority.Certificate
	at := ca.NotAfter.Add(-ca.NotAfter.Sub(ca.NotBefore) / 5)
	d.recheckAt(at)
	return !d.now.Before(at)
}

// forgetPrevious lets go of the former built-in CA's key once no certificate is from it.
func (d *decision) forgetPrevious() {
	if d.plan.Store.Previous == nil {
		return
	}
	for _, it := range d.byName {
		if bundle, fault := pki.Parse(it.record.Data); fault == nil && it.record.History.Ours() && signedBy(bundle, d.previous) {
			return
		}
	}
	d.plan.Store.Previous = nil
}

// openAuthority returns nil for a CA that is absent or damaged.
func openAuthority(stored *store.Authority) *pki.Authority {
	if stored == nil {
		return nil
	}
	authority, _ := pki.ParseAuthority(stored.Certificate, stored.Key)
	return authority
}

// sharedAuthority makes the CA of an entry with the role ca, and a successor when one is due. The
// sets that sign with it then each go through a rotation.
func (d *decision) sharedAuthority(it *item) result {
	record := it.record
	if len(record.Data) > 0 {
		present := openAuthority(&store.Authority{Certificate: record.Data[pki.CertificateKey], Key: record.Data[pki.PrivateKeyKey]})
		// An adopted CA may be an intermediate, which only its own issuer can succeed.
		if !record.Due && (present == nil || record.History != ownership.Written || !d.isOld(present)) {
			return result{}
		}
	} else if lost := d.guardDraw(it, "its CA"); !lost.ready() {
		return lost
	}
	made, unfilled := d.drawAuthority(it)
	if !unfilled.ready() {
		return unfilled
	}
	if len(record.Data) > 0 {
		record.Displace(store.Displaced{At: d.now.UTC(), Data: maps.Clone(record.Data)})
	}
	record.Type, record.Due = corev1.SecretTypeTLS, false
	d.drawn(it, made)
	return result{}
}

func (d *decision) drawAuthority(it *item) (map[string][]byte, result) {
	made, unfilled := d.collect(it, "authority", newAuthority(d.authoritySubject(it.Name), pki.KeySpec{}))
	if unfilled.ready() {
		d.event(it, "Generated", "generated a CA")
	}
	return made, unfilled
}

func (d *decision) authoritySubject(name string) pki.Subject {
	return pki.Subject{Organizations: []string{"certlatch"}, OrganizationalUnits: []string{d.Set.Namespace}, CommonName: commonName(name)}
}

// namesOwnAuthority reports whether a certificate says that it is from the set's built-in CA. That
// is all there is to go by when the store is lost in the middle of a change of issuer.
func (d *decision) namesOwnAuthority(data map[string][]byte) bool {
	chain, _ := pki.ParseCertificates(pki.CertificateKey, data[pki.CertificateKey])
	return len(chain) > 0 && d.isNamedFor(chain[0].Issuer, d.Set.Name)
}

// isNamedFor reports whether a CA has the subject that certlatch gives that of a set or an entry.
func (d *decision) isNamedFor(ca pkix.Name, name string) bool {
	own := d.authoritySubject(name)
	return ca.CommonName == own.CommonName && slices.Equal(ca.Organization, own.Organizations) && slices.Equal(ca.OrganizationalUnit, own.OrganizationalUnits)
}

func (d *decision) checkAuthority(it *item, data map[string][]byte) result {
	authority, fault := pki.OpenAuthority(data, d.now)
	if fault != nil {
		return d.weigh(it, []*finding.Finding{fault})
	}
	d.recheckAt(authority.Expiry().Add(time.Second))
	return result{expiry: authority.Expiry()}
}
