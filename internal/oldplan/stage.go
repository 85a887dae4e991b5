package oldplan

import (
	"crypto/x509"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/pkg/pki"
)

// stageSource returns what to deliver of a source's data, so that a source which swaps its CA in one
// write reaches a running database in the steps of a rotation. next is the source's certificate, or
// nil. A set without a database has no pods to pace that by, and gets the data as it is.
func (d *decision) stageSource(it *item, data map[string][]byte, next *pki.Bundle) (map[string][]byte, result) {
	if !it.holdsPEM() || len(it.record.Data) == 0 || !d.started() {
		return data, result{}
	}
	if current := d.bundleOf(it); next != nil && d.isVerified(it) && !d.mayPresent(it, current, next, it.From, "gets another CA from its source "+it.From) {
		kept, unfilled := d.withCAs(it, it.record.Data, slices.Concat(next.Trust, d.rotationTrust(it)))
		return kept, unfilled.and(d.staged(current, "its source "+it.From))
	}

	// The source may be done with a CA before the database is.
	offered := d.casOf(it, data)
	if d.buildsStores(it) {
		// The stores in data are still those that certlatch built last.
		offered, _ = pki.ParseCertificates(pki.TrustKey, data[pki.TrustKey])
	}
	held := slices.DeleteFunc(d.casOf(it, it.record.Data), func(ca *x509.Certificate) bool {
		return slices.ContainsFunc(offered, func(other *x509.Certificate) bool { return pki.SameCA(ca, other) }) || !d.holds(it, ca)
	})
	return d.withCAs(it, data, append(held, d.rotationTrust(it)...))
}

// holds reports whether the item must keep a CA that its source no longer offers.
func (d *decision) holds(it *item, ca *x509.Certificate) bool {
	switch rollout := d.plan.Store.Rollout; {
	case !d.now.Before(ca.NotAfter):
		return false
	case d.isNeededBeside(it, ca):
		return true
	case d.inRotation(ca):
		return d.needsProof()
	case (rollout != nil && rollout.Loaded) || !d.Database.Reads(it.Name):
		return false
	}
	// Pods may still present a certificate from it, as when the store was lost in mid-rotation.
	d.joinRotation(it, v1alpha1.StepSwitch, "loses a CA in its source "+it.From, ca)
	return true
}

// isVerified reports whether the set has any CAs for the item's certificate, and so could stage them.
func (d *decision) isVerified(it *item) bool {
	opened, _ := d.asPEM(it, it.record.Data)
	_, known := d.anchorsOf(it, opened)
	return known
}

// isNeededBeside reports whether a certificate that the item verifies depends on a CA.
func (d *decision) isNeededBeside(it *item, ca *x509.Certificate) bool {
	return slices.ContainsFunc(d.Entries, func(entry Entry) bool {
		other := d.byName[entry.Name]
		return slices.Contains(d.readersOf(other), it) && slices.ContainsFunc(d.bundleOf(other).Anchors(), ca.Equal)
	})
}

// withCAs returns data that also has these CAs, in the form in which the source supplies its own.
func (d *decision) withCAs(it *item, data map[string][]byte, more []*x509.Certificate) (map[string][]byte, result) {
	at := slices.IndexFunc(it.stores, func(s keystore.File) bool { return s.Trust })
	sealed := at >= 0 && !d.buildsStores(it)
	cas, _ := pki.ParseCertificates(pki.TrustKey, data[pki.TrustKey])
	if sealed {
		cas = d.casOf(it, data)
	}
	all := slices.Clone(cas)
	for _, ca := range more {
		if !slices.ContainsFunc(all, ca.Equal) {
			all = append(all, ca)
		}
	}
	if len(cas) == 0 || len(all) == len(cas) {
		return data, result{}
	}

	data = maps.Clone(data)
	if !sealed {
		data[pki.TrustKey] = pki.EncodeCertificates(all)
		return data, result{}
	}
	store := it.stores[at]
	store.Format = keystore.FormatOf(data[store.Key])
	encoded, unfilled := d.seal(it, store, keystore.Content{Certificates: all}, data)
	data[store.Key] = encoded
	return data, unfilled
}
