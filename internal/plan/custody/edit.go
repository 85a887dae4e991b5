package custody

import (
	"bytes"
	"crypto/x509"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// fightWindow is the time within which repeated edits mean a controller rather than a person.
const fightWindow = 10 * time.Minute

// isAltered reports whether someone else has changed what the store says belongs in the Secret.
// Keys that others have added are theirs, and a missing key of our own Secret is simply put back.
func isAltered(d *state.Draft, s *state.Secret) bool {
	if s.Live == nil || !s.Record.History.Ours() {
		return false
	}
	marked := ownership.SetOf(s.Live) == d.Set.Name
	for key := range s.Record.Data {
		if _, present := s.Live.Data[key]; (present || !marked) && differs(s, key) {
			return true
		}
	}
	return false
}

// differs reports whether a live value is neither the stored one nor the one that it is to replace.
func differs(s *state.Secret, key string) bool {
	value := s.Live.Data[key]
	return !bytes.Equal(value, s.Record.Data[key]) && store.Fingerprint(value) != s.Record.Superseded[key]
}

// SettleEdit deals with a Secret that is Altered. Mostly the record is right, and the edit is kept
// aside. If the record may be the one that is wrong, only a person can tell.
func SettleEdit(d *state.Draft, s *state.Secret) state.Outcome {
	disputed := disputedKeys(d, s)
	if len(disputed) == 0 && hasRenewalOfExpired(d, s) {
		maps.Copy(s.Record.Data, s.LiveValues())
		s.Altered = false
		s.Tell("Updated", "took its certificate into the store, whose own has expired")
		return state.Outcome{}
	}
	// The copy of a source that no database has started on is as right as that source.
	if len(disputed) == 0 || (s.From != "" && d.Database == nil && len(s.Record.Pins) == 0) {
		return keepEdit(d, s)
	}

	record, found := s.Record, s.LiveValues()
	dispute := s.RequireOverride(d.Snapshot, state.Faulty(v1alpha1.ReasonSecretChanged,
		"%s differs from the store, and either may be what the database has, as after a restore of an older store; "+
			"both are kept, so delete the Secret to get the store's back", finding.List(disputed)), "keep the Secret's")
	if dispute.Objects() {
		if slices.ContainsFunc(disputed, func(key string) bool { return !record.Keeps(key, found[key]) }) {
			record.Displace(store.Displaced{At: d.Now, Version: s.Live.ResourceVersion, Data: found, Served: true})
		}
		return dispute
	}
	record.Displace(store.Displaced{At: d.Now, Data: maps.Clone(record.Data), Served: true})
	maps.Copy(record.Data, found)
	// The store may not have the key of the certificate's CA.
	record.Inherited = record.Inherited || s.HasPEM()
	record.Due = false
	s.Altered = false
	s.Consent = ""
	s.Tell("Updated", "took "+finding.List(disputed)+" into the store, which keeps the former value")
	return state.Outcome{}
}

// hasRenewalOfExpired reports whether a later store has renewed a certificate that is expired in
// this one. Its successor must wait for the pods, as that of an expired one would not.
func hasRenewalOfExpired(d *state.Draft, s *state.Secret) bool {
	managers := ownership.ManagersOf(s.Live)
	for key := range s.LiveValues() {
		if !managers.Ours(key) {
			return false
		}
	}
	stored, live := d.BundleIn(s, s.Record.Data), d.BundleIn(s, s.Live.Data)
	return stored != nil && live != nil && !d.Now.Before(stored.Expiry()) && d.Now.Before(live.Expiry())
}

// disputedKeys returns the keys whose live values must not be overwritten: an encryption key,
// whoever changed it, and whatever certlatch itself delivered from a later store than this one.
func disputedKeys(d *state.Draft, s *state.Secret) (disputed []string) {
	record, managers := s.Record, ownership.ManagersOf(s.Live)
	// Such a CA is taken into the record when the Secret is provided.
	hasLaterOperatorCA := s.Trust != nil && len(record.Data[pki.SignerKey]) == 0 && len(s.Live.Data[pki.SignerKey]) > 0
	for _, key := range slices.Sorted(maps.Keys(record.Data)) {
		value := s.Live.Data[key]
		if len(value) == 0 || !differs(s, key) {
			continue
		}
		isFromLaterStore := managers.Ours(key) && !record.Had(key, value) && !hasLaterOperatorCA
		matters := slices.Contains(guardedKeys(s), key) || (key == pki.TrustKey && mayHaveLaterTrust(d, s))
		if record.Pins[key] == store.PinEncryption || (isFromLaterStore && matters) {
			disputed = append(disputed, key)
		}
	}
	return disputed
}

// mayHaveLaterTrust reports whether the Secret has gone on to a CA that its record does not know, and
// that is not older than all of the record's. An issuer's CA may be of any age, so it also counts if
// the two would reject each other.
func mayHaveLaterTrust(d *state.Draft, s *state.Secret) bool {
	known := d.StoredCAs(s)
	for _, ca := range d.ParseList(s.Live.Data[pki.TrustKey]) {
		isNoNewer := func(old *x509.Certificate) bool { return !old.NotBefore.After(ca.NotBefore) }
		if !slices.ContainsFunc(known, ca.Equal) && slices.ContainsFunc(known, isNoNewer) {
			return true
		}
	}
	return rejects(d, s.Live.Data, s.Record.Data) || rejects(d, s.Record.Data, s.Live.Data)
}

// rejects reports whether the CAs in one Secret's data have issued no part of the chain in another's.
func rejects(d *state.Draft, verifier, peer state.Data) bool {
	chain := d.ParseList(peer[pki.CertificateKey])
	return len(chain) > 0 && len(state.IssuersOf(chain, d.ParseList(verifier[pki.TrustKey]))) == 0
}

// keepEdit saves what someone put in the Secret, before the stored value takes its place again.
func keepEdit(d *state.Draft, s *state.Secret) state.Outcome {
	var edits []store.Displaced
	for _, displaced := range s.Record.Displaced {
		if displaced.Version == s.Live.ResourceVersion {
			return state.Outcome{}
		}
		if displaced.Version != "" && !displaced.Served && d.Now.Sub(displaced.At) < fightWindow {
			edits = append(edits, displaced)
		}
	}
	if len(edits) == store.MaxDisplaced {
		s.RecheckAt(edits[0].At.Add(fightWindow))
		return state.Faulty(v1alpha1.ReasonOwnershipConflict,
			"%s keeps changing it, so certlatch has paused putting the stored value back; "+
				"stop that writer, or annotate the Secret %s=external",
			ownership.Describe(s.Live), v1alpha1.OwnerAnnotation)
	}
	s.Record.Displace(store.Displaced{At: d.Now, Version: s.Live.ResourceVersion, Data: s.LiveValues()})
	return state.Outcome{}
}
