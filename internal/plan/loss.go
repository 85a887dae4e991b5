package plan

import (
	"github.com/certlatch/certlatch/api/v1alpha1"
)

// guardDraw objects to drawing new material for a database that may hold the old. Only a store
// that has seen the database start can tell a Secret that is new from one that is lost.
func (d *decision) guardDraw(it *item, what string) result {
	wasExternal := it.record.Served && len(it.record.Data) == 0
	isNew := d.plan.Store.Released != "" && !it.essential && !wasExternal
	if !d.hasData() || isNew || it.consent != "" {
		return result{}
	}
	evidence := "workloads"
	if d.Presence.Volume != "" {
		evidence = "the volume " + d.Presence.Volume
	}
	lost, consented := d.ask(it, faulty(v1alpha1.ReasonMaterialLost,
		"%s is in neither the Secret nor the store, and %s has %s; restore the Secret or the store from a backup", what, d.Database, evidence),
		"generate new material that the existing data does not know")
	if consented {
		return result{}
	}
	return lost
}

// drawn takes newly made material into the record.
func (d *decision) drawn(it *item, data map[string][]byte) {
	if len(it.record.Data) == 0 {
		// With data present, guardDraw has either ruled out a loss or been overridden.
		it.record.Generated, it.record.Served = true, d.hasData()
	}
	it.update(data)
}

// guardOldVolumes objects to provisional material meeting data that it never served, as when a set
// has run ahead of a restore.
func (d *decision) guardOldVolumes(it *item) result {
	if !it.record.Generated || it.record.Served || d.Presence.OldVolume == "" {
		return result{}
	}
	lost, consented := d.ask(it, faulty(v1alpha1.ReasonMaterialLost,
		"it was newly generated, but the volume %s may hold data from before; annotate the Secret %s=external and write the original values into it",
		d.Presence.OldVolume, v1alpha1.OwnerAnnotation),
		"use the generated ones")
	if !consented {
		return lost
	}
	it.record.Served = true
	return result{}
}
