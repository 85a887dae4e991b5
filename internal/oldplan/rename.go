package oldplan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// A database that is pointed at another Secret, or another key, still holds the values of the one
// before. Records know what they were used for, so that the values follow.

// former is what the database read before it read one of an item's keys, or the whole item.
type former struct {
	secret string
	record *store.Record
	// keys has the former name of each pinned key.
	keys map[string]string
}

// formers returns what the item takes the place of.
func (d *decision) formers(it *item) (all []former) {
	for _, use := range slices.Sorted(maps.Keys(it.uses)) {
		key := it.uses[use]
		if before, known := it.record.Uses[use]; known {
			if before != key && before != "" && key != "" {
				all = append(all, it.former(it.Name, it.record, before, key))
			}
			continue
		}
		for _, name := range d.formerUsers[use] {
			record := d.Store.Secrets[name]
			all = append(all, it.former(name, record, record.Uses[use], key))
		}
	}
	return all
}

// findFormerUsers returns, for each use, the Secrets that had it and that the database no longer reads.
func (d *decision) findFormerUsers() map[string][]string {
	users := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(d.Store.Secrets)) {
		for use := range d.Store.Secrets[name].Uses {
			if d.Database != nil && !d.Database.Reads(name) {
				users[use] = append(users[use], name)
			}
		}
	}
	return users
}

func (it *item) former(secret string, record *store.Record, before, after string) former {
	f := former{secret: secret, record: record, keys: map[string]string{}}
	for _, key := range it.values() {
		if before == "" || after == "" {
			f.keys[key.Name] = key.Name
		} else if key.Name == after {
			f.keys[after] = before
		}
	}
	maps.DeleteFunc(f.keys, func(_, old string) bool { return record.Pins[old] == "" })
	return f
}

// inherit gives a Secret that the set is yet to fill the values of the one that it replaces or, if
// those were somebody else's, the knowledge that they existed.
func (d *decision) inherit(it *item) {
	if !it.Writes() || (it.live != nil && !it.record.History.Ours()) || it.record.History == ownership.HandedOver {
		return
	}
	for _, f := range d.formers(it) {
		ours := f.record.History.Ours() && len(f.record.Data) > 0
		switch {
		case !it.holdsPEM():
			it.inheritValues(f)
		case len(it.record.Data) > 0 || !it.essential:
		case ours:
			it.record = f.record.Clone()
			it.record.History, it.record.Superseded, it.record.Displaced = ownership.Written, nil, nil
		case it.generate:
			it.record.Served = true
		}
	}
}

func (it *item) inheritValues(f former) {
	record := it.record
	applied := f.record.HasPin(store.PinApplied)
	for key, old := range f.keys {
		switch value, kept := f.record.Data[old]; {
		case record.Fingerprint(key) != "":
			continue
		case kept && f.record.History.Ours():
			it.update(map[string][]byte{key: value})
			record.History, record.Generated = cmp.Or(record.History, ownership.Written), f.record.Generated
		case applied:
			// The operator sets new ones.
			continue
		default:
			record.Fingerprints = labels.Merge(record.Fingerprints, labels.Set{key: f.record.Fingerprint(old)})
		}
		record.Pin(key, f.record.Pins[old])
		record.Served, record.Marks = true, union(record.Marks, f.record.Marks)
	}
}

// guardRename reports a Secret that has other values than the one which it replaces. The database
// reads it already, so it is too late to withhold them, and they may be meant.
func (d *decision) guardRename(it *item) result {
	data := d.current(it.Name)
	for _, f := range d.formers(it) {
		applied := f.record.HasPin(store.PinApplied)
		for _, key := range slices.Sorted(maps.Keys(f.keys)) {
			old := f.keys[key]
			if applied || f.record.Fingerprint(old) == store.Fingerprint(data[key]) {
				continue
			}
			changed := warning(v1alpha1.ReasonSecretChanged,
				"the database started on %s of Secret %s, and now reads %s here, which differs; point it back", old, f.secret, key)
			if f.record.Pins[old] == store.PinEncryption {
				changed.state, changed.reason = v1alpha1.SecretFaulty, v1alpha1.ReasonMaterialLost
			}
			if changed, consented := d.ask(it, changed, "confirm the change"); !consented {
				return changed
			}
		}
	}
	return result{}
}

// recordUses moves the item's uses to its record, once nothing is left to say about the change.
func (d *decision) recordUses(it *item) {
	if len(it.uses) == 0 || !it.ready || it.renamed {
		return
	}
	for use := range it.uses {
		for _, name := range d.formerUsers[use] {
			delete(d.plan.Store.Secrets[name].Uses, use)
		}
	}
	it.record.Uses = labels.Merge(it.record.Uses, it.uses)
}

// isStillUsed reports whether the database has put another Secret to a use that the record had.
func (d *decision) isStillUsed(record *store.Record) bool {
	return slices.ContainsFunc(d.Entries, func(entry Entry) bool {
		return sets.KeySet(entry.uses).HasAny(slices.Collect(maps.Keys(record.Uses))...)
	})
}
