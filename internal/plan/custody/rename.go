package custody

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// A database that is pointed at another Secret, or another key, still has the values of the one
// before. Records know what they were used for, so that the values follow.

// former is what the database read before it read a Secret, or one of its keys.
type former struct {
	secret string
	record *store.Record
	// keys has the former name of each pinned key.
	keys map[string]string
}

// formerUsers returns, for each use, the Secrets that had it and that the database no longer reads.
func formerUsers(snap *state.Snapshot) map[string][]string {
	users := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(snap.Store.Secrets)) {
		for use := range snap.Store.Secrets[name].Uses {
			if snap.Database != nil && !snap.Database.Reads(name) {
				users[use] = append(users[use], name)
			}
		}
	}
	return users
}

// formers returns what the Secret takes the place of.
func formers(d *state.Draft, s *state.Secret) (all []former) {
	for _, use := range slices.Sorted(maps.Keys(s.Uses)) {
		key := s.Uses[use]
		if before, known := s.Record.Uses[use]; known {
			if before != key && before != "" && key != "" {
				all = append(all, former{s.Name, s.Record, formerKeys(s, s.Record, before, key)})
			}
			continue
		}
		for _, name := range d.FormerUsers[use] {
			record := d.Store.Secrets[name]
			all = append(all, former{name, record, formerKeys(s, record, record.Uses[use], key)})
		}
	}
	return all
}

// formerKeys takes the one key that a use read before, and reads now. Either is "" for all keys.
func formerKeys(s *state.Secret, record *store.Record, before, now string) map[string]string {
	keys := map[string]string{}
	for _, key := range s.Credentials() {
		if before == "" || now == "" {
			keys[key.Name] = key.Name
		} else if key.Name == now {
			keys[now] = before
		}
	}
	maps.DeleteFunc(keys, func(_, old string) bool { return record.Pins[old] == "" })
	return keys
}

// inheritFromFormer gives a Secret that the set is yet to fill the values of the one that it
// replaces or, if those were somebody else's, the knowledge that they existed.
func inheritFromFormer(d *state.Draft, s *state.Secret) {
	if !s.Writes() || (s.Live != nil && !s.Record.History.Ours()) || s.Record.History == ownership.HandedOver {
		return
	}
	for _, f := range formers(d, s) {
		switch {
		case !s.HasPEM():
			inheritValues(s, f)
		case s.HasStoredData() || !s.Essential:
		case hasOwnData(f.record):
			s.Record = f.record.Clone()
			s.Record.History = ownership.Written
			s.Record.Superseded = nil
			s.Record.Displaced = nil
		case s.Generate:
			markServed(s.Record)
		}
	}
}

func inheritValues(s *state.Secret, f former) {
	record := s.Record
	isApplied := f.record.HasPin(store.PinApplied)
	for key, old := range f.keys {
		switch value, kept := f.record.Data[old]; {
		case record.Fingerprint(key) != "":
			continue
		case kept && f.record.History.Ours():
			s.Update(state.Data{key: value})
			record.History = cmp.Or(record.History, ownership.Written)
			record.Generated = f.record.Generated
		case isApplied:
			// The operator sets new ones.
			continue
		default:
			record.Fingerprints = labels.Merge(record.Fingerprints, labels.Set{key: f.record.Fingerprint(old)})
		}
		markServed(record)
		record.Pin(key, f.record.Pins[old])
		record.Marks = state.Union(record.Marks, f.record.Marks)
	}
}

// GuardRename reports a Secret that has other values than the one which it replaces. The database
// reads it already, so it is too late to withhold them, and they may be meant.
func GuardRename(d *state.Draft, s *state.Secret) state.Outcome {
	for _, f := range formers(d, s) {
		for _, key := range slices.Sorted(maps.Keys(f.keys)) {
			old := f.keys[key]
			if f.record.HasPin(store.PinApplied) || f.record.Fingerprint(old) == store.Fingerprint(s.Data()[key]) {
				continue
			}
			changed := state.Warning(v1alpha1.ReasonSecretChanged,
				"the database started on %s of Secret %s, and now reads %s here, which differs; point it back",
				old, f.secret, key)
			if f.record.Pins[old] == store.PinEncryption {
				changed = state.Faulty(v1alpha1.ReasonMaterialLost, "%s", changed.Message)
			}
			if unconfirmed := s.RequireOverride(d.Snapshot, changed, "confirm the change"); unconfirmed.Objects() {
				return unconfirmed
			}
		}
	}
	return state.Outcome{}
}

// recordUses moves the Secret's uses to its record, once nothing is left to say about the change.
func recordUses(d *state.Draft, s *state.Secret) {
	if len(s.Uses) == 0 || !s.Outcome.Ready() || s.Renamed {
		return
	}
	for use := range s.Uses {
		for _, name := range d.FormerUsers[use] {
			delete(d.Next.Secrets[name].Uses, use)
		}
	}
	s.Record.Uses = labels.Merge(s.Record.Uses, s.Uses)
}

// hasSuccessor reports whether the database has put another Secret to a use that the record had.
func hasSuccessor(d *state.Draft, record *store.Record) bool {
	uses := slices.Collect(maps.Keys(record.Uses))
	return slices.ContainsFunc(d.Entries, func(entry state.Entry) bool {
		return sets.KeySet(entry.Uses).HasAny(uses...)
	})
}
