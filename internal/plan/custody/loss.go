package custody

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// GuardGeneration objects to generating what has existed before, or what a database may have.
func GuardGeneration(d *state.Draft, s *state.Secret, what string) state.Outcome {
	if s.Consent != "" {
		return state.Outcome{}
	}
	var why string
	if awaitsRestore(d, s) {
		why = fmt.Sprintf("%s is to be filled from a backup by %s, which has the original %s; "+
			"import the store that goes with it, or list the Secret as External and supply the originals",
			d.Database, d.Presence.Restore, what)
	} else if evidence, isLost := evidenceOfLoss(d, s); isLost {
		why = fmt.Sprintf(
			"%s is in neither the Secret nor the store, %s; restore the Secret or the store from a backup",
			what, evidence)
	} else {
		return state.Outcome{}
	}
	return s.RequireOverride(d.Snapshot, state.Faulty(v1alpha1.ReasonMaterialLost, "%s", why),
		"generate new material that the existing data does not know")
}

// evidenceOfLoss says what shows that a value which the Secret is missing may have been in use.
func evidenceOfLoss(d *state.Draft, s *state.Secret) (evidence string, isLost bool) {
	missesPinOf := func(record *store.Record) bool {
		return slices.ContainsFunc(s.Credentials(), func(key credentials.Key) bool {
			return record.Pins[key.Name] != "" && len(s.Record.Data[key.Name]) == 0
		})
	}
	switch {
	case missesPinOf(s.Record):
		return "but the database has started on it", true
	case !s.HasStoredData() && s.Record.Served && d.InUse():
		return "but the set has seen it in use", true
	}
	for name, theirs := range neighbourRecords(d.Snapshot, s.Name) {
		if (!s.HasStoredData() && theirs.Served) || missesPinOf(theirs) {
			return "but the store " + name + " shows that it has been in use", true
		}
	}
	switch {
	case !d.HasData() || couldBeNew(d, s):
		return "", false
	case d.Presence.Volume != "":
		return fmt.Sprintf("and %s has the volume %s", d.Database, d.Presence.Volume), true
	}
	return fmt.Sprintf("and %s has workloads", d.Database), true
}

// couldBeNew reports whether the database could have started without the Secret. Only a store that
// saw it start can tell a Secret that is new from one that is lost.
func couldBeNew(d *state.Draft, s *state.Secret) bool {
	readsIt := func(sibling *profile.Database) bool { return sibling.Reads(s.Name) }
	return d.Next.Released != "" && !s.HasEncryptionKey() && !slices.ContainsFunc(d.Presence.Newcomers, readsIt)
}

// awaitsRestore reports whether a backup that is yet to be restored brings its own values for the
// Secret. Certificates and the members' key file are not in the data.
func awaitsRestore(d *state.Draft, s *state.Secret) bool {
	isInData := func(key credentials.Key) bool { return key.Format != credentials.KeyFile }
	return d.Presence.Restore != "" && !d.Started() && !s.HasPEM() && d.Database.Reads(s.Name) &&
		slices.ContainsFunc(s.Keys, isInData)
}

// GuardOldData objects to generated material that meets data which it never served, as when a set
// has run ahead of a restore, and notes the meeting in the record. Until the release any older
// volume is such data. From then on, only the mark of other material tells.
func GuardOldData(d *state.Draft, s *state.Secret) state.Outcome {
	record, presence := s.Record, d.Presence
	// It would have been generated with the store's own volumes there, too.
	provisional := record.Generated && !record.Served && (!couldBeNew(d, s) || !hasOnlyOwnVolumes(d))
	foreign, hasForeign := foreignVolume(d, s)
	record.MetOldData = hasForeign ||
		(provisional && presence.Volume != "" && (record.MetOldData || presence.OldVolume != ""))

	var holder string
	switch {
	case hasForeign:
		holder = "the volume " + foreign + " holds"
	case record.MetOldData:
		holder = "the volume " + cmp.Or(presence.OldVolume, presence.Volume) + " may hold"
	case provisional && awaitsRestore(d, s):
		holder = presence.Restore + " is to restore"
	default:
		return state.Outcome{}
	}
	lost := s.RequireOverride(d.Snapshot, state.Faulty(v1alpha1.ReasonMaterialLost,
		"it was newly generated, but %s data from before; import the original store, "+
			"or annotate the Secret %s=external and write the original values into it",
		holder, v1alpha1.OwnerAnnotation), "use the generated ones")
	if !lost.Objects() {
		markServed(record)
		record.MetOldData = false
		record.Marks = state.Union(record.Marks, volumeMarks(d))
	}
	return lost
}

// hasOnlyOwnVolumes reports whether the database has volumes, and all have the store's own mark.
func hasOnlyOwnVolumes(d *state.Draft) bool {
	isUnknown := func(volume profile.Volume) bool { return volume.Mark == "" || volume.Mark != d.Next.Mark }
	return len(d.Volumes) > 0 && !slices.ContainsFunc(d.Volumes, isUnknown)
}

// foreignVolume names a volume that was written with other values than the Secret's generated ones.
func foreignVolume(d *state.Draft, s *state.Secret) (name string, found bool) {
	record := s.Record
	// A record of an earlier format has served, and knows no mark yet.
	if !record.Generated || s.HasPEM() || (record.Served && len(record.Marks) == 0) {
		return "", false
	}
	for _, volume := range d.Volumes {
		if volume.Mark != "" && volume.Mark != d.Next.Mark && !slices.Contains(record.Marks, volume.Mark) {
			return volume.Name, true
		}
	}
	return "", false
}
