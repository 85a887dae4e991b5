package custody

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Three things in a record say that something depends on its values:
//
//	Served  something may have read them, so they are no longer provisional
//	Pins    the keys whose values a database may keep, each with what it takes to change it
//	Marks   the volumes whose data they are known to fit
//
// Every guard goes by these, and none by what the spec and the database happen to say at the moment.

func markServed(record *store.Record) { record.Served = true }

// markProvisional is only for values that nothing can have read. Their pins stay.
func markProvisional(record *store.Record) { record.Served = false }

// recallDependence adds what the record should already say, but may not after a restore or an upgrade.
func recallDependence(d *state.Draft, s *state.Secret) {
	if d.Database == nil && d.LastStatus(s.Name).State == v1alpha1.SecretReady {
		markServed(s.Record)
	}
	pinFound(d, s)
	if s.Record.Served && d.Database != nil && d.Next.Serves(d.Database.ID()) {
		// A store of an earlier format has no pins yet.
		pin(d, s)
	}
}

// hasBeenRead reports whether a decided Secret is one that a database or anyone else may have read.
func hasBeenRead(d *state.Draft, s *state.Secret) bool {
	if s.Outcome.Ready() && (d.Database == nil || d.Presence.Runs) {
		return true
	}
	// A running database has read its Secret, right or not. One in conflict may have been made up.
	return d.Presence.Runs && s.Live != nil && !s.HasStoredData() && d.Database.Reads(s.Name) &&
		(s.Verdict.Action != ownership.Refuse || d.Next.Released != "")
}

// RecordGenerated takes newly made material into the record.
func RecordGenerated(d *state.Draft, s *state.Secret, data state.Data) {
	if !s.HasStoredData() {
		s.Record.Generated = true
		s.Record.Marks = volumeMarks(d)
		markProvisional(s.Record)
		if d.HasData() || s.Consent != "" {
			// GuardGeneration has either ruled out a loss or been overridden.
			markServed(s.Record)
		}
	}
	s.Update(data)
}

// pin records that the database may keep each value that the Secret has.
func pin(d *state.Draft, s *state.Secret) {
	if d.Database == nil {
		return
	}
	for _, key := range rememberedKeys(s) {
		switch {
		case s.Record.Fingerprint(key.Name) == "":
		case key.Format == credentials.EncryptionKey:
			s.Record.Pin(key.Name, store.PinEncryption)
		case d.Database.Applies(s.Name, key.Name):
			s.Record.Pin(key.Name, store.PinApplied)
		case d.Database.Exists() || s.Record.Pins[key.Name] == "":
			s.Record.Pin(key.Name, store.PinFixed)
		}
	}
}

// pinFound pins what was found in a Secret once there is data, which a restore may bring later.
// A source that differs must not displace what the volumes were written with.
func pinFound(d *state.Draft, s *state.Secret) {
	if !s.Record.Found || !d.HasData() {
		return
	}
	s.Record.Found = false
	if s.From != "" {
		markServed(s.Record)
	}
	pin(d, s)
}

// RecordDependence notes what a started database depends on, and returns the volumes that are to
// get the store's mark. released says that the database has been let through on these very values.
func RecordDependence(d *state.Draft, released bool) (unmarked []profile.Volume) {
	db, stored := d.Database, d.Next
	if db == nil {
		return nil
	}
	var served []*store.Record
	for _, s := range d.All {
		if released && !s.Outcome.AwaitsPod() {
			markServed(s.Record)
		}
		if s.Record.Served {
			pin(d, s)
			recordUses(d, s)
			served = append(served, s.Record)
		}
	}
	// The volumes of other StatefulSets keep anything from being generated, but bind the store to no
	// name that may be a typo.
	mayBeMistyped := !db.Exists() && len(db.Siblings) > 0
	startedOnThese := d.Started() && !mayBeMistyped && (len(served) > 0 || stored.Released != "")
	if !startedOnThese && !stored.Serves(db.ID()) {
		return nil
	}

	var names []string
	for _, volume := range d.Volumes {
		names = append(names, volume.Name)
	}
	stored.AddDependent(db.ID(), names...)

	// A mark says that the data fits the material, and none is ever replaced.
	if !slices.ContainsFunc(d.All, (*state.Secret).IsLost) {
		stored.Mark = cmp.Or(stored.Mark, newMark(d))
		unmarked = slices.DeleteFunc(slices.Clone(d.Volumes), func(v profile.Volume) bool { return v.Mark != "" })
	}
	for _, record := range served {
		if !record.MetOldData && stored.Mark != "" {
			record.Marks = state.Union(state.Union(record.Marks, []string{stored.Mark}), volumeMarks(d))
		}
	}
	return unmarked
}

// newMark goes on with the mark that the volumes have, so that a rebuilt store agrees with the one
// that was lost. Otherwise it differs for each store that a set begins.
func newMark(d *state.Draft) string {
	if marks := volumeMarks(d); len(marks) > 0 {
		return marks[0]
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, d.Set.UID, d.Set.ResourceVersion, d.Now.UnixNano())))
}

func volumeMarks(d *state.Draft) []string {
	marks := sets.New[string]()
	for _, volume := range d.Volumes {
		marks.Insert(volume.Mark)
	}
	return sets.List(marks.Delete(""))
}

// ForgetUnneeded drops the record of somebody else's Secret that the running database has given up,
// so that the operator may make it again when the feature returns. What no operator could set anew
// in the database is never forgotten.
func ForgetUnneeded(d *state.Draft) {
	if d.Database == nil || !d.Database.Exists() || !d.Presence.Runs {
		return
	}
	maps.DeleteFunc(d.Next.Secrets, func(name string, record *store.Record) bool {
		hasNothing := record.History == ownership.NotOurs && len(record.Data) == 0 && len(record.Displaced) == 0
		canBeSetAnew := len(record.Pins) == 0 || record.HasPin(store.PinApplied)
		return d.Secret(name) == nil && hasNothing && canBeSetAnew && !hasSuccessor(d, record)
	})
}
