package gate

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
)

// room is the gate's share of the 256 KiB that a Namespace's annotations may have.
// Past that limit, the API server would refuse every update, and no database could be released.
const room = 232 << 10

// roomForKeys is the part of that for the lists of reserved keys. A Secret whose list does not fit is
// reserved as a whole.
const roomForKeys = 8 << 10

// crowdedOut returns the databases for which the annotations have no room. Those that have begun to
// start keep their entries, and the oldest of the rest come next.
func (a *annotator) crowdedOut() sets.Set[profile.ID] {
	left := room - roomForKeys
	for _, entry := range slices.Concat(a.lists[expectedAnnotation], a.lists[setsAnnotation]) {
		left -= len(entry) + 1
	}
	var waiting []*profile.Database
	for _, db := range a.Databases {
		switch {
		case a.before.Skipped(db) || a.before.Frozen(db) || a.passes(db) || !a.gates(db):
			left -= a.footprint(db)
		case db.OptedOut == "":
			left -= crowdedFootprint(db)
			waiting = append(waiting, db)
		}
	}
	slices.SortFunc(waiting, func(x, y *profile.Database) int {
		byAge := x.Resource.GetCreationTimestamp().Compare(y.Resource.GetCreationTimestamp().Time)
		return cmp.Or(byAge, cmp.Compare(x.Resource.GetUID(), y.Resource.GetUID()))
	})
	crowded := sets.New[profile.ID]()
	for _, db := range waiting {
		if more := a.footprint(db) - crowdedFootprint(db); more <= left {
			left -= more
		} else {
			crowded.Insert(db.ID())
		}
	}
	return crowded
}

// footprint is the most that a database will take from now on: its release, its reservations and,
// unless that is over, its freeze.
func (a *annotator) footprint(db *profile.Database) int {
	if db.OptedOut != "" && !a.before.Released(db) {
		return 0
	}
	secrets := a.secretsOf(db)
	names := 0
	for name := range secrets {
		names += len(name) + 1
	}
	release := len(releaseEntry(db.ID(), db.Resource.GetUID())) + 1
	size := release + names + len(secrets)*len(":9")
	if !a.freezeIsOver(db) && a.gates(db) {
		// The deadline, the token and the store's name, which is seldom longer than the database's.
		const head = 54
		size += len(db.ID()) + len(db.Resource.GetName()) + head + names
	}
	if !a.covers[db.ID()].hasSet() && matchesByName(db.Profile) {
		size = max(size, release+names+len(secrets)*(len(db.ID())+1))
	}
	return size
}

// crowdedFootprint is a database's entry among the crowded.
func crowdedFootprint(db *profile.Database) int { return len(db.ID()) + 1 }
