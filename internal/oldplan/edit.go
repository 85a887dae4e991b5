package oldplan

import (
	"bytes"
	"crypto/x509"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// fightWindow is the time within which repeated edits mean a controller rather than a person.
const fightWindow = 10 * time.Minute

// settleEdit deals with a Secret that differs from its record. Mostly the record is right. If it
// may be the one that is wrong, only a person can tell.
func (d *decision) settleEdit(it *item) result {
	disputed := it.disputedKeys()
	if len(disputed) == 0 && d.hasRenewalOfExpired(it) {
		maps.Copy(it.record.Data, it.liveValues())
		it.altered = false
		d.event(it, "Updated", "took its certificate into the store, whose own has expired")
		return result{}
	}
	// The copy of a source that no database has started on is as right as that source.
	if len(disputed) == 0 || (it.From != "" && d.Database == nil && len(it.record.Pins) == 0) {
		return d.keepEdit(it)
	}
	record, found := it.record, it.liveValues()
	dispute, consented := d.ask(it, faulty(v1alpha1.ReasonSecretChanged,
		"%s differs from the store, and either may be what the database has, as after a restore of an older store; "+
			"both are kept, so delete the Secret to get the store's back", finding.List(disputed)), "keep the Secret's")
	if !consented {
		if slices.ContainsFunc(disputed, func(key string) bool { return !record.Keeps(key, found[key]) }) {
			record.Displace(store.Displaced{At: d.now.UTC(), Version: it.live.ResourceVersion, Data: found, Served: true})
		}
		return dispute
	}
	record.Displace(store.Displaced{At: d.now.UTC(), Data: maps.Clone(record.Data), Served: true})
	maps.Copy(record.Data, found)
	// The store may lack the key of the certificate's CA.
	record.Inherited, record.Due = record.Inherited || it.holdsPEM(), false
	it.altered, it.consent = false, ""
	d.event(it, "Updated", "took "+finding.List(disputed)+" into the store, which keeps the former value")
	return result{}
}

// hasRenewalOfExpired reports whether a later store has renewed a certificate that is expired in
// this one. Its successor must wait for the pods, as that of an expired one would not.
func (d *decision) hasRenewalOfExpired(it *item) bool {
	managers := ownership.ManagersOf(it.live)
	for key := range it.liveValues() {
		if !managers.Ours(key) {
			return false
		}
	}
	stored, live := d.bundleIn(it, it.record.Data), d.bundleIn(it, it.live.Data)
	return stored != nil && live != nil && !d.now.Before(stored.Expiry()) && d.now.Before(live.Expiry())
}

// disputedKeys returns the keys whose live values must not be overwritten: an encryption key,
// whoever changed it, and whatever certlatch itself delivered from a later store than this one.
func (it *item) disputedKeys() []string {
	record, managers, guarded := it.record, ownership.ManagersOf(it.live), it.guardedKeys()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(record.Data)), func(key string) bool {
		value := it.live.Data[key]
		switch {
		case len(value) == 0 || bytes.Equal(value, record.Data[key]) || store.Fingerprint(value) == record.Superseded[key]:
			return true
		case record.Pins[key] == store.PinEncryption:
			return false
		case !managers.Ours(key) || record.Had(key, value):
			return true
		case it.trust != nil && len(record.Data[pki.SignerKey]) == 0 && len(it.live.Data[pki.SignerKey]) > 0:
			// keepOperatorCA takes that CA into the record.
			return true
		}
		return !slices.Contains(guarded, key) && (key != pki.TrustKey || !it.mayHaveLaterTrust())
	})
}

// mayHaveLaterTrust reports whether the Secret has gone on to a CA that its record does not know.
// An issuer's CA may be of any age, so it also counts if the two would reject each other.
func (it *item) mayHaveLaterTrust() bool {
	live, stored := it.live.Data, it.record.Data
	return hasLaterCA(live[pki.TrustKey], stored[pki.TrustKey]) || rejects(live, stored) || rejects(stored, live)
}

// rejects reports whether the CAs in one Secret's data have issued no part of the chain in another's.
func rejects(verifier, peer map[string][]byte) bool {
	cas, _ := pki.ParseCertificates(pki.TrustKey, verifier[pki.TrustKey])
	chain, _ := pki.ParseCertificates(pki.CertificateKey, peer[pki.CertificateKey])
	return len(chain) > 0 && !slices.ContainsFunc(chain, func(link *x509.Certificate) bool {
		return slices.ContainsFunc(cas, func(ca *x509.Certificate) bool { return pki.IssuedBy(link, ca) })
	})
}

// hasLaterCA reports whether one list of CAs has any that is unknown to another, and not older
// than all of that one's.
func hasLaterCA(list, other []byte) bool {
	cas, _ := pki.ParseCertificates(pki.TrustKey, list)
	known, _ := pki.ParseCertificates(pki.TrustKey, other)
	return slices.ContainsFunc(cas, func(ca *x509.Certificate) bool {
		return !slices.ContainsFunc(known, ca.Equal) && slices.ContainsFunc(known, func(old *x509.Certificate) bool { return !ca.NotBefore.Before(old.NotBefore) })
	})
}

// liveValues returns what the Secret has under the keys that certlatch writes.
func (it *item) liveValues() map[string][]byte {
	values := maps.Clone(it.live.Data)
	maps.DeleteFunc(values, func(key string, _ []byte) bool { return it.record.Data[key] == nil })
	return values
}

// keepEdit saves what someone put in the Secret, before the stored value takes its place again.
func (d *decision) keepEdit(it *item) result {
	var edits []store.Displaced
	for _, displaced := range it.record.Displaced {
		if displaced.Version == it.live.ResourceVersion {
			return result{}
		}
		if displaced.Version != "" && !displaced.Served && d.now.Sub(displaced.At) < fightWindow {
			edits = append(edits, displaced)
		}
	}
	if len(edits) == store.MaxDisplaced {
		d.recheckAt(edits[0].At.Add(fightWindow))
		return faulty(v1alpha1.ReasonOwnershipConflict,
			"%s keeps changing it, so certlatch has paused putting the stored value back; stop that writer, or annotate the Secret %s=external",
			ownership.Describe(it.live), v1alpha1.OwnerAnnotation)
	}
	it.record.Displace(store.Displaced{At: d.now.UTC(), Version: it.live.ResourceVersion, Data: it.liveValues()})
	return result{}
}
