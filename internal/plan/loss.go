package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/credentials"
)

// guardDraw objects to drawing new material for a database that may hold the old. Only a store
// that has seen the database start can tell a Secret that is new from one that is lost.
func (d *decision) guardDraw(it *item, what string) result {
	wasExternal := it.record.Served && len(it.record.Data) == 0
	isNew := d.plan.Store.Released != "" && !it.essential && !wasExternal
	var why string
	switch {
	case it.consent != "":
		return result{}
	case d.awaitsRestore(it):
		why = fmt.Sprintf("%s is to be filled from a backup by %s, which has the original %s; import the store that goes with it, or list the Secret as External and supply the originals",
			d.Database, d.Presence.Restore, what)
	case !d.hasData() || isNew:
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
	}
	it.update(data)
}

// guardOldData objects to provisional material meeting data that it never served, as when a set
// has run ahead of a restore.
func (d *decision) guardOldData(it *item) result {
	record, data := it.record, ""
	provisional := record.Generated && !record.Served
	record.Doubted = provisional && d.Presence.Volume != "" && (record.Doubted || d.Presence.OldVolume != "")
	switch {
	case !provisional:
		return result{}
	case record.Doubted:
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
	record.Served, record.Doubted = true, false
	return result{}
}
