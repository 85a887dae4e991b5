package custody

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// rememberedKeys returns the keys whose values the database may keep. Where neither it nor the
// entry names any, as with envFrom, those that are called a password count. So do any inferred ones.
func rememberedKeys(s *state.Secret) []credentials.Key {
	keys := s.Credentials()
	isNamed := func(key credentials.Key) bool { return !s.IsOnlyInVariable(key.Name) }
	goesByName := !slices.ContainsFunc(keys, isNamed) && s.Remembered && !s.IsForPEM()
	for _, name := range slices.Sorted(maps.Keys(s.LiveData())) {
		isCalledOne := goesByName && strings.Contains(strings.ToLower(name), "password") && !s.IsDerived(name)
		if isCalledOne || (s.Inferred != nil && slices.Contains(s.Inferred.Passwords, name)) {
			keys = append(keys, credentials.Key{Name: name})
		}
	}
	return keys
}

// guardedKeys returns the keys whose changes are noticed: the remembered ones, and all that are pinned.
func guardedKeys(s *state.Secret) []string {
	keys := sets.KeySet(s.Record.Pins)
	for _, key := range rememberedKeys(s) {
		keys.Insert(key.Name)
	}
	// A certificate may have been pinned before it was known for one.
	return slices.DeleteFunc(sets.List(keys), s.IsCertificateKey)
}

// fingerprints leaves certificates out, because they are meant to change. A pinned key that is not
// in data keeps its last fingerprint.
func fingerprints(s *state.Secret, data state.Data) map[string]string {
	all := map[string]string{}
	for _, key := range guardedKeys(s) {
		if value, ok := data[key]; ok {
			all[key] = store.Fingerprint(value)
		} else if last := s.Record.Fingerprint(key); last != "" && s.Record.Pins[key] != "" {
			all[key] = last
		}
	}
	return all
}

// changedKeys returns the credentials in data that differ from their last accepted values. One
// that is gone counts unless the database is there to show that it does without.
func changedKeys(d *state.Draft, s *state.Secret, data state.Data) []string {
	return slices.DeleteFunc(guardedKeys(s), func(key string) bool {
		known := s.Record.Fingerprint(key)
		value, present := data[key]
		return known == "" || known == store.Fingerprint(value) || (!present && !NeedsKey(d, s, key))
	})
}

// changedPins returns those of the changedKeys that data may depend on.
func changedPins(d *state.Draft, s *state.Secret, data state.Data) []string {
	return slices.DeleteFunc(changedKeys(d, s, data), func(key string) bool { return s.Record.Pins[key] == "" })
}

// NeedsKey reports whether a key must stay in the Secret, even if its source no longer has it.
func NeedsKey(d *state.Draft, s *state.Secret, key string) bool {
	pin := s.Record.Pins[key]
	if pin == store.PinEncryption ||
		slices.ContainsFunc(s.Keys, func(k credentials.Key) bool { return k.Name == key }) {
		return true
	}
	_, delivered := s.Record.Data[key]
	return pin != "" && delivered && (d.Database == nil || !d.Database.Exists() || s.ReadWhole)
}

// guardChanged objects to keys that have changed in a Secret which the database reads already.
func guardChanged(d *state.Draft, s *state.Secret, keys []string) state.Outcome {
	if len(keys) == 0 {
		return state.Outcome{}
	}
	return s.RequireOverride(d.Snapshot, state.Faulty(v1alpha1.ReasonSecretChanged,
		"%s changed after the database started, and the database may still have the old value; put that back",
		finding.List(keys)), "confirm the change")
}

// GuardRecreated objects to a frozen Secret that was deleted and created again with other data. The
// gate cannot refuse that, because it cannot tell it from a Secret that returns as it was.
func GuardRecreated(d *state.Draft, s *state.Secret) state.Outcome {
	admitted, isFrozen := d.Next.Frozen[s.Name]
	if !isFrozen || !d.Database.Reads(s.Name) || admitted.Digest == store.ContentOf(s.Live).Digest {
		return state.Outcome{}
	}
	if len(s.OperatorKeys) > 0 && admitted.UID == s.Live.UID {
		// The operator has added its keys.
		return state.Outcome{}
	}
	return state.Faulty(v1alpha1.ReasonSecretChanged,
		"it was deleted and created again with other data while %s bootstraps, which can leave that stuck; "+
			"create it again with the earlier data, or annotate it %s to keep the new",
		d.Database, d.Unfreeze(s.Name))
}

// GuardEncryptionKey objects to a Secret that does not have the key which the data is encrypted with.
func GuardEncryptionKey(d *state.Draft, s *state.Secret) state.Outcome {
	for _, key := range guardedKeys(s) {
		want, value := s.Record.Fingerprint(key), s.LiveData()[key]
		if s.Record.Pins[key] != store.PinEncryption || want == "" || want == store.Fingerprint(value) {
			continue
		}
		lost := state.Faulty(v1alpha1.ReasonMaterialLost,
			"%s is missing or is not the key that the data is encrypted with; "+
				"restore the value whose fingerprint is %s",
			key, want)
		if len(value) > 0 {
			lost = s.RequireOverride(d.Snapshot, lost, "accept a key that cannot read that data")
		}
		if lost.Objects() {
			return lost
		}
		delete(s.Record.Fingerprints, key)
	}
	return state.Outcome{}
}

// GuardSource keeps a source's new credentials from a database that started on others and cannot follow.
func GuardSource(d *state.Draft, s *state.Secret, data state.Data) state.Outcome {
	if withheld := guardOwnPins(d, s, changedPins(d, s, data)); withheld.Objects() {
		return withheld
	}
	changed, where := PinnedElsewhere(d, s, data)
	if len(changed) == 0 {
		return state.Outcome{}
	}
	neighbour := d.Neighbours[where]
	withheld := state.Warning(v1alpha1.ReasonSecretChanged,
		"its source %s is not delivered, because the store %s shows that %s started on another %s; "+
			"put that back in the source", s.From, where, neighbour.Database, finding.List(changed))
	theirs := neighbour.Secrets[s.Name]
	if s.Live != nil && slices.ContainsFunc(changed, func(key string) bool {
		return theirs.Pins[key] == store.PinEncryption && theirs.Fingerprint(key) == store.Fingerprint(s.Live.Data[key])
	}) {
		// No override replaces the key that another database's data is encrypted with.
		return withheld
	}
	return s.RequireOverride(d.Snapshot, withheld, "deliver the new one")
}

func guardOwnPins(d *state.Draft, s *state.Secret, changed []string) state.Outcome {
	if len(changed) == 0 {
		return state.Outcome{}
	}
	withheld := state.Warning(v1alpha1.ReasonSecretChanged,
		"%s changed in its source %s after the database started, so the old value is still delivered; "+
			"put that back in the source", finding.List(changed), s.From)
	isEncryptionKey := func(key string) bool { return s.Record.Pins[key] == store.PinEncryption }
	if slices.ContainsFunc(changed, isEncryptionKey) && d.MayHaveData() {
		return withheld
	}
	isApplied := !slices.ContainsFunc(changed, func(key string) bool { return !IsApplied(d, s, key) })
	if isApplied && s.Spec.From.PasswordChanges != v1alpha1.Manual {
		withheld = GuardNewPassword(d, s, "the change in its source "+s.From)
		if withheld.Reason != v1alpha1.ReasonSecretChanged {
			return withheld
		}
	}
	return s.RequireOverride(d.Snapshot, withheld, "deliver the new one")
}

// GuardTemplate objects to a template that would change a value which the database started on.
func GuardTemplate(d *state.Draft, s *state.Secret, key string) state.Outcome {
	withheld := state.Warning(v1alpha1.ReasonSecretChanged,
		"%s keeps the value that the database started with, not that of its template; change the template back", key)
	if s.Record.Pins[key] == store.PinEncryption {
		return withheld
	}
	if withheld = s.RequireOverride(d.Snapshot, withheld, "deliver the new one"); !withheld.Objects() {
		KeepFormer(d, s)
		// It is no consent to generating anything.
		s.Consent = ""
	}
	return withheld
}

// IsApplied reports whether the operator sets a new value of a key in the running database.
func IsApplied(d *state.Draft, s *state.Secret, key string) bool {
	return d.Database != nil && d.Database.Applies(s.Name, key)
}

// GuardNewPassword keeps a new password from a database that is not ready. Its operator could not
// log in to change it, and a pod that started meanwhile would have the wrong one.
func GuardNewPassword(d *state.Draft, s *state.Secret, change string) state.Outcome {
	switch {
	case d.IsFrozen(s):
		return d.Frozen(change)
	case !d.Database.Progress.Bootstrapped:
		return state.Warning(v1alpha1.ReasonSecretChanged, "%s is delivered once %s is ready; wait", change, d.Database)
	}
	return state.Outcome{}
}

// PinnedElsewhere returns the keys that data would change under another set's database, and that
// set's store. A store that knows other values than the present ones is out of date.
func PinnedElsewhere(d *state.Draft, s *state.Secret, data state.Data) (keys []string, where string) {
	for name, theirs := range neighbourRecords(d.Snapshot, s.Name) {
		for _, key := range slices.Sorted(maps.Keys(theirs.Pins)) {
			want, have := theirs.Fingerprint(key), s.Record.Fingerprint(key)
			follows := have != "" && (have != want || theirs.Pins[key] == store.PinApplied)
			if want != store.Fingerprint(data[key]) && !follows {
				keys = append(keys, key)
			}
		}
		if len(keys) > 0 {
			return keys, name
		}
	}
	return nil, ""
}
