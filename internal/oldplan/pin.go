package oldplan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// That data may depend on a value is written down once, as a pin in its record. Every guard goes by
// the pins, and none by what the spec and the database happen to say at the moment.

// pin records that the database may hold each value that the item has.
func (d *decision) pin(it *item) {
	if d.Database == nil {
		return
	}
	for _, key := range it.heldKeys() {
		switch {
		case it.record.Fingerprint(key.Name) == "":
		case key.Format == credentials.EncryptionKey:
			it.record.Pin(key.Name, store.PinEncryption)
		case d.Database.Applies(it.Name, key.Name):
			it.record.Pin(key.Name, store.PinApplied)
		case d.Database.Exists() || it.record.Pins[key.Name] == "":
			it.record.Pin(key.Name, store.PinFixed)
		}
	}
}

// pinFound pins what was found in a Secret once there is data, which a restore may bring later.
// A source that differs must not displace what the volumes were written with.
func (d *decision) pinFound(it *item) {
	if it.record.Found && d.hasData() {
		it.record.Found, it.record.Served = false, it.record.Served || it.From != ""
		d.pin(it)
	}
}

// heldKeys returns the keys whose values the database may keep. Where neither it nor the entry
// names any, as with envFrom, those that are called a password count.
func (it *item) heldKeys() []credentials.Key {
	keys := it.values()
	if len(keys) > 0 || !it.held || it.holdsPEM() || it.live == nil {
		return keys
	}
	for _, name := range slices.Sorted(maps.Keys(it.live.Data)) {
		if strings.Contains(strings.ToLower(name), "password") {
			keys = append(keys, credentials.Key{Name: name})
		}
	}
	return keys
}

// pinned returns those of some keys whose values data may depend on.
func (it *item) pinned(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return it.record.Pins[key] == "" })
}

// guardedKeys returns the keys whose changes are noticed: the entry's values, and all that is pinned.
func (it *item) guardedKeys() []string {
	keys := sets.KeySet(it.record.Pins)
	for _, key := range it.heldKeys() {
		keys.Insert(key.Name)
	}
	return sets.List(keys)
}

// fingerprints leaves certificates out, because it is in their nature to change. A pinned key
// that data lacks keeps its last one.
func (it *item) fingerprints(data map[string][]byte) map[string]string {
	fingerprints := map[string]string{}
	for _, key := range it.guardedKeys() {
		if value, ok := data[key]; ok {
			fingerprints[key] = store.Fingerprint(value)
		} else if last := it.record.Fingerprint(key); last != "" && it.record.Pins[key] != "" {
			fingerprints[key] = last
		}
	}
	return fingerprints
}

// changedKeys returns the credentials in data that differ from their last accepted values. One
// that is gone counts unless the database is there to show that it does without.
func (d *decision) changedKeys(it *item, data map[string][]byte) []string {
	return slices.DeleteFunc(it.guardedKeys(), func(key string) bool {
		known := it.record.Fingerprint(key)
		value, present := data[key]
		return known == "" || known == store.Fingerprint(value) || (!present && !d.needsKey(it, key))
	})
}

func (d *decision) needsKey(it *item, key string) bool {
	if slices.ContainsFunc(it.keys, func(k credentials.Key) bool { return k.Name == key }) {
		return true
	}
	_, delivered := it.record.Data[key]
	pin := it.record.Pins[key]
	return pin == store.PinEncryption || (pin != "" && delivered && (d.Database == nil || !d.Database.Exists() || it.readWhole))
}

// mayHaveData is false only if every database that the store has served is seen to have no data.
func (d *decision) mayHaveData() bool {
	return d.started() || slices.ContainsFunc(d.plan.Store.Dependents, func(dependent store.Dependent) bool { return dependent.Database != d.plan.Store.Database })
}

// pinnedElsewhere returns the keys that data would change under another set's database, and that
// set's store. A store that knows other values than the present ones is out of date.
func (d *decision) pinnedElsewhere(it *item, data map[string][]byte) (keys []string, where string) {
	for _, name := range slices.Sorted(maps.Keys(d.Neighbours)) {
		theirs := d.Neighbours[name].Secrets[it.Name]
		if theirs == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(theirs.Pins)) {
			want, have := theirs.Fingerprint(key), it.record.Fingerprint(key)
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

// holdsEncryptionKeyOf reports whether the Secret has, under one of these keys, what another
// store's record says that data is encrypted with.
func (it *item) holdsEncryptionKeyOf(theirs *store.Record, keys []string) bool {
	return it.live != nil && slices.ContainsFunc(keys, func(key string) bool {
		return theirs.Pins[key] == store.PinEncryption && theirs.Fingerprint(key) == store.Fingerprint(it.live.Data[key])
	})
}

// recordDependence notes what the database, once started, depends on, and has its volumes marked.
func (d *decision) recordDependence(items []*item) {
	stored, db := d.plan.Store, d.Database
	if db == nil {
		return
	}
	served := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !it.record.Served })
	for _, it := range served {
		d.pin(it)
		d.recordUses(it)
	}
	if !stored.Serves(db.String()) && (!d.started() || (len(served) == 0 && stored.Released == "")) {
		return
	}
	var names []string
	for _, volume := range d.Volumes {
		names = append(names, volume.Name)
	}
	stored.AddDependent(db.String(), names...)

	// A mark says that the data fits the material.
	if !slices.ContainsFunc(items, (*item).isLost) {
		d.markVolumes()
	}
	for _, it := range served {
		if !it.record.MetOldData && stored.Mark != "" {
			it.record.Marks = union(union(it.record.Marks, []string{stored.Mark}), d.marks())
		}
	}
}

func (it *item) isLost() bool { return !it.ready && it.result.reason == v1alpha1.ReasonMaterialLost }

// markVolumes goes on with the mark that the volumes have, so that a rebuilt store agrees with the
// one that was lost. No mark is ever replaced.
func (d *decision) markVolumes() {
	stored := d.plan.Store
	if stored.Mark == "" {
		stored.Mark = append(d.marks(), d.newMark())[0]
	}
	for _, volume := range d.Volumes {
		if volume.Mark == "" {
			d.plan.Marks = append(d.plan.Marks, volume)
		}
	}
}

// newMark differs for each store that a set begins.
func (d *decision) newMark() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, d.Set.UID, d.Set.ResourceVersion, d.now.UnixNano())))
}

// marks returns those of the database's volumes.
func (d *decision) marks() []string {
	marks := sets.New[string]()
	for _, volume := range d.Volumes {
		marks.Insert(volume.Mark)
	}
	return sets.List(marks.Delete(""))
}

// forgetUnneeded drops the record of somebody else's Secret that the running database has given
// up, so that the operator may make it again when the feature returns. What no operator could set
// anew in the database is never forgotten.
func (d *decision) forgetUnneeded() {
	if d.Database == nil || !d.Database.Exists() || !d.Presence.Runs {
		return
	}
	maps.DeleteFunc(d.plan.Store.Secrets, func(name string, record *store.Record) bool {
		return d.byName[name] == nil && record.History == ownership.NotOurs && len(record.Data) == 0 && len(record.Displaced) == 0 &&
			(len(record.Pins) == 0 || record.HasPin(store.PinApplied)) && !d.isStillUsed(record)
	})
}
