package custody

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Take copies an existing Secret into the store: it is being adopted, or the store was lost. data
// is what to keep of it, and issuer is that of store.Record.
func Take(d *state.Draft, s *state.Secret, data state.Data, issuer string) {
	adopting, before := s.Verdict.History == ownership.Adopted, s.Record
	known := fingerprints(s, s.Live.Data)
	retire(d, before, s.Live.Data)
	s.Record = &store.Record{
		History:      s.Verdict.History,
		Type:         s.Live.Type,
		Data:         maps.Clone(data),
		Fingerprints: known,
		Displaced:    before.Displaced,
		Pins:         before.Pins,
		Uses:         before.Uses,
		Marks:        before.Marks,
		FromSpec:     before.FromSpec,
		Copied:       before.Copied,
		Received:     before.Received,
		Request:      s.RequestDigest(),
		Issuer:       issuer,
		Inherited:    adopting && s.HasPEM(),
		// If it still has the values that were generated here, they are as provisional as they were.
		Generated:  before.Generated,
		MetOldData: before.Generated && before.MetOldData,
		Found:      !before.Generated,
	}
	if (before.Generated && before.Served) || (!before.Generated && d.Presence.Runs) {
		markServed(s.Record)
	}
	pinFound(d, s)
	s.Altered = false
	if adopting {
		s.Tell("Adopted", "adopted as it is")
	} else {
		s.Tell("StoreRebuilt", "copied back into the store")
	}
}

// GuardTake objects to taking a Secret back with other values than the database started on, as when
// someone changed it while its entry was gone. The operator may have applied a password since,
// unless the Secret was certlatch's all along.
func GuardTake(d *state.Draft, s *state.Secret) state.Outcome {
	if lost := GuardEncryptionKey(d, s); lost.Objects() {
		return lost
	}
	if recreated := GuardRecreated(d, s); recreated.Objects() {
		return recreated
	}
	wasOurs := s.Record.History.Ours()
	changed := slices.DeleteFunc(changedPins(d, s, s.Live.Data), func(key string) bool {
		return s.Record.Pins[key] == store.PinApplied && !wasOurs
	})
	if len(changed) == 0 || (s.Verdict.History == ownership.Adopted && !wasOurs) {
		return state.Outcome{}
	}
	if drift := guardChanged(d, s, changed); drift.Objects() {
		return drift
	}
	// Confirming a change is no consent to generating anything.
	s.Consent = ""
	return state.Outcome{}
}

// RecordWritten records that the set writes the Secret from the data in its record. Only pinned
// keys that have left that data still need a fingerprint.
func RecordWritten(s *state.Secret) {
	record := s.Record
	record.History = s.Verdict.History
	maps.DeleteFunc(record.Fingerprints, func(key, _ string) bool {
		return record.Data[key] != nil || record.Pins[key] == ""
	})
}

// LeaveToOthers records that someone else writes the Secret.
func LeaveToOthers(s *state.Secret) {
	record := s.Record
	if record.History.Ours() {
		s.Tell("HandedOver", "certlatch no longer writes it")
		record.Fingerprints = fingerprints(s, record.Data)
		record.Superseded = nil
	}
	record.History = s.Verdict.History
}

// AcceptExternal takes note of the values in a valid Secret that someone else writes, unless they
// changed under the database.
func AcceptExternal(d *state.Draft, s *state.Secret) state.Outcome {
	if drift := guardChanged(d, s, changedPins(d, s, s.Live.Data)); drift.Objects() {
		return drift.AsWarning()
	}
	s.Record.Fingerprints = fingerprints(s, s.Live.Data)
	retire(d, s.Record, s.Live.Data)
	// A handover alone does not make provisional values the original ones.
	return GuardOldData(d, s)
}

// AcceptSource replaces the stored data with that of the entry's source. Only a former certificate
// that came from a source is not kept.
func AcceptSource(d *state.Draft, s *state.Secret, data state.Data) {
	s.Record.Fingerprints = fingerprints(s, data)
	if s.Record.Generated || !s.HasPEM() || len(changedKeys(d, s, data)) > 0 {
		retire(d, s.Record, data)
	}
	s.Update(data)
	s.Record.Data = data
	s.Record.Found = false
}

// KeepFormer keeps a copy of the stored data, which is about to change.
func KeepFormer(d *state.Draft, s *state.Secret) {
	s.Record.Displace(store.Displaced{At: d.Now, Data: maps.Clone(s.Record.Data)})
}

// retire moves the stored data aside if the Secret now has something else, so that it is neither
// lost nor ever delivered again.
func retire(d *state.Draft, record *store.Record, current state.Data) {
	if len(record.Data) == 0 || state.SameData(record.Data, current) {
		return
	}
	record.Displace(store.Displaced{At: d.Now, Data: record.Data})
	record.Data = nil
	record.Generated = false
	record.MetOldData = false
}

// certificateRoom is kept free for each certificate that the set is yet to generate.
const certificateRoom = 8 << 10

// GuardRoom objects to data that would leave the store too full for the set's other Secrets.
func GuardRoom(d *state.Draft, s *state.Secret, data state.Data) state.Outcome {
	size, room := store.DataSize(data), store.Capacity
	if size <= max(store.DataSize(s.Record.Data), certificateRoom) {
		return state.Outcome{}
	}
	for name, record := range d.Next.Secrets {
		if name != s.Name {
			room -= store.DataSize(record.Data)
		}
	}
	for _, other := range d.All {
		if other != s && other.Writes() && !other.HasStoredData() {
			room -= certificateRoom
		}
	}
	if size <= room {
		return state.Outcome{}
	}
	// A store has its values in base64.
	const perKiB = 1024 * 4 / 3
	return state.Faulty(v1alpha1.ReasonLimitExceeded,
		"it has %d KiB, and the set's store has room for %d KiB; "+
			"make it smaller, or have the database read it in place",
		size/perKiB, max(room, 0)/perKiB)
}
