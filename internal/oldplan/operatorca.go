package oldplan

import (
	"crypto/x509"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// An operator that signs certificates itself takes ca.key and the first certificate in ca.crt. It
// gets a CA of its own for that, so the key of the set's CA stays in the store.

// operatorCA returns the certificate that goes with the item's stored ca.key, or nil.
func (it *item) operatorCA() *x509.Certificate {
	cas, _ := pki.ParseCertificates(pki.TrustKey, it.record.Data[pki.TrustKey])
	if it.trust == nil || len(cas) == 0 || len(it.record.Data[pki.SignerKey]) == 0 {
		return nil
	}
	return cas[0]
}

// provideOperatorCA gives a generated Secret the CA that its operator signs with, or may come to.
// The CAs that are there stay, so no certificate is cut off.
func (d *decision) provideOperatorCA(it *item) result {
	// An adopted Secret keeps its bytes until the operator needs more.
	wanted := it.trust.Signs || (it.trust.MaySign && !d.frozen(it) && (!it.record.Inherited || it.trust.Requested != ""))
	present := it.operatorCA()
	switch {
	case !wanted:
		return result{}
	case present == nil && d.keepOperatorCA(it):
		return result{}
	case present != nil && !d.needsSuccessor(it, present):
		return result{}
	}
	if it.trust.Signs && d.Set.Spec.Issuer != nil && it.spec == nil && !d.started() {
		return waiting(v1alpha1.ReasonWaitingForSecret,
			"the operator signs with it, and spec.issuer cannot supply a CA's key; name a certificate in the database too, or list the Secret with source: Generate for a CA of its own")
	}
	// A Secret that is known without a key has lost none.
	if len(it.record.Data) == 0 {
		if lost := d.guardDraw(it, "its CA"); !lost.ready() {
			return lost
		}
	}
	made, unfilled := d.drawAuthority(it)
	if !unfilled.ready() {
		return unfilled
	}
	if it.live != nil && len(it.live.Data[pki.SignerKey]) > 0 {
		it.record.Displace(store.Displaced{At: d.now.UTC(), Data: it.live.Data})
	}
	data, _ := pki.Repair(map[string][]byte{pki.TrustKey: made[pki.TrustKey], pki.SignerKey: made[pki.PrivateKeyKey]}, pki.Requirement{})
	data[pki.TrustKey] = slices.Concat(data[pki.TrustKey], it.record.Data[pki.TrustKey])
	d.drawn(it, data)
	return result{}
}

// needsSuccessor reports whether a CA that certlatch made for clients' certificates is due a successor.
// Only the database verifies those, and it goes on trusting both.
func (d *decision) needsSuccessor(it *item, ca *x509.Certificate) bool {
	return !it.trust.SignsServer && !it.record.Inherited && !d.frozen(it) && d.isOld(&pki.Authority{Certificate: ca})
}

// keepOperatorCA takes into the record a working ca.key that only the Secret has, as when the store
// is from an older backup. The operator may have signed with it. It reports whether there was one.
func (d *decision) keepOperatorCA(it *item) bool {
	if it.live == nil || pki.CheckSigner(it.live.Data, d.now) != nil {
		return false
	}
	cas, _ := pki.ParseCertificates(pki.TrustKey, it.live.Data[pki.TrustKey])
	if !d.isNamedFor(cas[0].Subject, it.Name) && !slices.ContainsFunc(d.casOf(it, it.record.Data), cas[0].Equal) {
		// Somebody's edit must not add to the CAs that the database trusts.
		return false
	}
	it.update(map[string][]byte{pki.SignerKey: it.live.Data[pki.SignerKey]})
	it.leadWith(cas[0])
	return true
}

// leadWith puts a CA first in the item's ca.crt.
func (it *item) leadWith(ca *x509.Certificate) {
	cas, _ := pki.ParseCertificates(pki.TrustKey, it.record.Data[pki.TrustKey])
	if len(cas) == 0 || !cas[0].Equal(ca) {
		cas = slices.Insert(slices.DeleteFunc(cas, ca.Equal), 0, ca)
		it.update(map[string][]byte{pki.TrustKey: pki.EncodeCertificates(cas)})
	}
}

// checkOperatorCA warns of CAs that verify what they must, but cannot sign what has been asked for.
func (d *decision) checkOperatorCA(it *item, opened map[string][]byte) result {
	if it.trust == nil || it.trust.Requested == "" {
		return result{}
	}
	fault := pki.CheckSigner(opened, d.now)
	if fault == nil {
		return result{}
	}
	if len(opened[pki.SignerKey]) == 0 {
		fault = finding.New("ca.key is missing", "add the key of the first CA in ca.crt, or supply that certificate yourself")
	}
	return warning(v1alpha1.ReasonInvalidSecret, "the operator must sign %s, but %s", it.trust.Requested, fault)
}
