// Package custody keeps track of whose each value is, and of what depends on it. It adopts, hands
// over and restores Secrets, tells what is lost from what is new, and objects to any change that
// data would not survive. It is the only stage that marks a value as depended on: see dependence.go.
//
// A function named Guard returns an objection, or the zero Outcome if the change may go ahead.
// That may be by an override, which it notes on the Secret.
package custody

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Open begins a draft. Each Secret has all that any store knows of it, and a verdict on who writes it.
func Open(snap *state.Snapshot, now time.Time, generator state.Generator) *state.Draft {
	d := &state.Draft{
		Snapshot:        snap,
		Now:             now.UTC(),
		Generator:       generator,
		Next:            nextStore(snap),
		FormerUsers:     formerUsers(snap),
		ServesNeighbour: servesNeighbour(snap),
	}
	dropIdleKeys(d)
	for _, entry := range snap.Entries {
		s := &state.Secret{Entry: entry, Live: snap.Secrets[entry.Name], Record: d.Next.Secrets[entry.Name]}
		if s.Record == nil {
			s.Record = &store.Record{}
		}
		settleRace(d, s)
		inheritFromFormer(d, s)
		inheritFromPredecessor(d, s)
		keepFilesAsStarted(d, s)
		recallDependence(d, s)

		s.Signing = s.Record.Signing
		s.Record.Signing = nil
		s.Altered = isAltered(d, s)
		s.Verdict = ownership.Decide(facts(d, s))
		if s.IsRotatedByOperator() {
			s.Verdict = ownership.Verdict{Action: ownership.Read}
		}
		d.All = append(d.All, s)
	}
	return d
}

// Remember puts a decided Secret's record in the store, unless nothing of it has existed yet.
func Remember(d *state.Draft, s *state.Secret) {
	if isLeftToOperator(d, s) || s.IsRotatedByOperator() {
		return
	}
	record := s.Record
	if hasBeenRead(d, s) {
		markServed(record)
	}
	_, known := d.Next.Secrets[s.Name]
	if !known && racesOperator(d, s) {
		record.Contested = true
	}
	if known || s.Outcome.Ready() || record.Served || record.History != ownership.NotOurs || record.Signing != nil {
		d.Next.Secrets[s.Name] = record
	}
}

func facts(d *state.Draft, s *state.Secret) ownership.Facts {
	facts := ownership.Facts{
		Set:          d.Set.Name,
		Predecessors: formerWriters(d.Snapshot),
		Writes:       s.Writes(),
		Yields:       s.Spec == nil && d.Next.Released != "" && d.Started(),
		Secret:       s.Live,
		History:      s.Record.History,
		Altered:      s.Altered,
		Relied:       s.Record.Served && d.InUse(),
		Claims:       rivalClaims(d, s),
		OtherSet:     ownership.Writer(s.Name, s.Live, d.Set, d.Others),
		Started:      d.Started(),
	}
	if d.Database != nil {
		facts.Operator = d.Database.Profile.Maker()
	}
	return facts
}

// rivalClaims leaves out the resources that only add keys of their own to a Secret which the set writes.
// Once that is in use, only a strict claim stops its renewals and restores.
func rivalClaims(d *state.Draft, s *state.Secret) []ownership.Claim {
	isOurs := func(key string) bool {
		source := d.Secrets[s.From]
		return s.HasPEM() || s.IsDerived(key) || s.Record.Data[key] != nil ||
			(source != nil && source.Data[key] != nil) ||
			slices.ContainsFunc(s.Keys, func(k credentials.Key) bool { return k.Name == key })
	}
	isInUse := s.Record.History.Ours() && s.Record.Served && d.InUse()
	return slices.DeleteFunc(d.ClaimsOn(s.Name), func(claim ownership.Claim) bool {
		added := claim.Added()
		return claim.Maybe || (isInUse && !claim.Strict) || (len(added) > 0 && !slices.ContainsFunc(added, isOurs))
	})
}

// formerWriters names the predecessors whose Secrets the set may take over. Without a database in
// common, those are the ones whose store it has inherited.
func formerWriters(snap *state.Snapshot) []string {
	if snap.Set.Spec.Database != nil {
		return snap.Predecessors
	}
	isUnrelated := func(set string) bool { return snap.Neighbours[store.Name(set)] != nil }
	return slices.DeleteFunc(slices.Clone(snap.Predecessors), isUnrelated)
}

// inheritFromPredecessor finds values that are in neither the Secret nor the set's store in that of
// a deleted set for the same database. That is not inherited whole if the set began one beside it.
func inheritFromPredecessor(d *state.Draft, s *state.Secret) {
	isUnknown := s.Record.History == ownership.NotOurs && !s.HasStoredData() && len(s.Record.Fingerprints) == 0
	if !s.Writes() || s.HasPEM() || s.Live != nil || !isUnknown {
		return
	}
	for _, set := range d.Predecessors {
		stored := d.Neighbours[store.Name(set)]
		if stored == nil {
			continue
		}
		if theirs := stored.Secrets[s.Name]; theirs != nil && theirs.Served && hasOwnData(theirs) {
			*s.Record = *theirs.Clone()
			return
		}
	}
}

func hasOwnData(record *store.Record) bool { return record.History.Ours() && len(record.Data) > 0 }

// neighbourRecords yields the name of each unrelated store that knows a Secret, and its record.
func neighbourRecords(snap *state.Snapshot, secret string) iter.Seq2[string, *store.Record] {
	return func(yield func(string, *store.Record) bool) {
		for _, name := range slices.Sorted(maps.Keys(snap.Neighbours)) {
			if record := snap.Neighbours[name].Secrets[secret]; record != nil && !yield(name, record) {
				return
			}
		}
	}
}

// servesNeighbour reports whether another store's database has started on a Secret that the set writes.
func servesNeighbour(snap *state.Snapshot) bool {
	for _, entry := range snap.Entries {
		if own := snap.Store.Secrets[entry.Name]; own == nil || !own.History.Ours() {
			continue
		}
		for name, theirs := range neighbourRecords(snap, entry.Name) {
			if theirs.Served && len(snap.Neighbours[name].Dependents) > 0 {
				return true
			}
		}
	}
	return false
}
