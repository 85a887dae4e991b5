package oldplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// guardDraw objects to generating what has existed before, or what a database may hold. Only a store
// that has seen the database start can tell a Secret that is new from one that is lost.
func (d *decision) guardDraw(it *item, what string) result {
	var why string
	switch witness := d.witness(it); {
	case it.consent != "":
		return result{}
	case d.awaitsRestore(it):
		why = fmt.Sprintf("%s is to be filled from a backup by %s, which has the original %s; import the store that goes with it, or list the Secret as External and supply the originals",
			d.Database, d.Presence.Restore, what)
	case witness != "":
		why = fmt.Sprintf("%s is in neither the Secret nor the store, but %s; restore the Secret or the store from a backup", what, witness)
	case !d.hasData() || d.couldBeNew(it):
		return result{}
	case d.Presence.Volume != "":
		why = fmt.Sprintf("%s is in neither the Secret nor the store, and %s has the volume %s; restore the Secret or the store from a backup", what, d.Database, d.Presence.Volume)
	default:
		why = fmt.Sprintf("%s is in neither the Secret nor the store, and %s has workloads; restore the Secret or the store from a backup", what, d.Database)
	}
	lost, consented := d.ask(it, faulty(v1alpha1.ReasonMaterialLost, "%s", why), "generate new material that the existing data does not know")
	if consented {
		return result{}
	}
	return lost
}

// couldBeNew reports whether the store has seen the database start, and the database could have
// done so without the item.
func (d *decision) couldBeNew(it *item) bool {
	return d.plan.Store.Released != "" && !it.holdsEncryptionKey()
}

// knowsEveryVolume reports whether the database has volumes, and all have the store's own mark.
func (d *decision) knowsEveryVolume() bool {
	return len(d.Volumes) > 0 && !slices.ContainsFunc(d.Volumes, func(v profile.Volume) bool { return v.Mark == "" || v.Mark != d.plan.Store.Mark })
}

// witness says what shows that something which the item lacks has been in use, or is "".
func (d *decision) witness(it *item) string {
	record := it.record
	lacksPinOf := func(other *store.Record) bool {
		return slices.ContainsFunc(it.values(), func(key credentials.Key) bool { return other.Pins[key.Name] != "" && len(record.Data[key.Name]) == 0 })
	}
	isEmpty := len(record.Data) == 0
	switch {
	case lacksPinOf(record):
		return "the database has started on it"
	case isEmpty && record.Served && d.inUse():
		return "the set has seen it in use"
	}
	for _, name := range slices.Sorted(maps.Keys(d.Neighbours)) {
		if theirs := d.Neighbours[name].Secrets[it.Name]; theirs != nil && ((isEmpty && theirs.Served) || lacksPinOf(theirs)) {
			return "the store " + name + " shows that it has been in use"
		}
	}
	return ""
}

// awaitsRestore reports whether the item has credentials that a backup, yet to be restored, brings
// its own of. Certificates and the members' key file are not in the data.
func (d *decision) awaitsRestore(it *item) bool {
	return d.Presence.Restore != "" && !d.started() && !it.holdsPEM() && d.Database.Reads(it.Name) &&
		slices.ContainsFunc(it.keys, func(key credentials.Key) bool { return key.Format != credentials.KeyFile })
}

// drawn takes newly made material into the record.
func (d *decision) drawn(it *item, data map[string][]byte) {
	if len(it.record.Data) == 0 {
		// With data present, guardDraw has either ruled out a loss or been overridden.
		it.record.Generated, it.record.Served = true, d.hasData() || it.consent != ""
		it.record.Marks = d.marks()
	}
	it.update(data)
}

// guardOldData objects to generated material meeting data that it never served, as when a set has
// run ahead of a restore. Until the release any older volume is such data. From then on, only the
// mark of other material tells.
func (d *decision) guardOldData(it *item) result {
	record, data := it.record, ""
	provisional, foreign := record.Generated && !record.Served, d.foreignVolume(it)
	if d.couldBeNew(it) && d.knowsEveryVolume() {
		// It would have been generated with the volumes there, too.
		provisional = false
	}
	record.MetOldData = foreign != "" || (provisional && d.Presence.Volume != "" && (record.MetOldData || d.Presence.OldVolume != ""))
	switch {
	case foreign != "":
		data = "the volume " + foreign + " holds"
	case !provisional:
		return result{}
	case record.MetOldData:
		data = "the volume " + cmp.Or(d.Presence.OldVolume, d.Presence.Volume) + " may hold"
	case d.awaitsRestore(it):
		data = d.Presence.Restore + " is to restore"
	default:
		return result{}
	}
	lost, consented := d.ask(it, faulty(v1alpha1.ReasonMaterialLost,
		"it was newly generated, but %s data from before; import the original store, or annotate the Secret %s=external and write the original values into it",
		data, v1alpha1.OwnerAnnotation),
		"use the generated ones")
	if !consented {
		return lost
	}
	record.Served, record.MetOldData, record.Marks = true, false, union(record.Marks, d.marks())
	return result{}
}

// foreignVolume names a volume that was written with other values than the item's generated ones, or is "".
func (d *decision) foreignVolume(it *item) string {
	record := it.record
	// A record of an earlier format has served, and knows no mark yet.
	if !record.Generated || it.holdsPEM() || (record.Served && len(record.Marks) == 0) {
		return ""
	}
	for _, volume := range d.Volumes {
		if volume.Mark != "" && volume.Mark != d.plan.Store.Mark && !slices.Contains(record.Marks, volume.Mark) {
			return volume.Name
		}
	}
	return ""
}
