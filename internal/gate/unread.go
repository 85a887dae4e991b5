package gate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
)

// byDatabase are the annotations whose entries begin with a database that exists.
var byDatabase = []string{
	releasedAnnotation, heldAnnotation, ungatedAnnotation, uncoveredAnnotation, frozenAnnotation, crowdedAnnotation,
}

var allAnnotations = slices.Concat(byDatabase,
	[]string{expectedAnnotation, setsAnnotation, reservedAnnotation, reservedKeysAnnotation})

// isUnread also holds for a kind whose profile is missing or refused. Its policies may still be in force,
// and would stop the operator of a running database that lost its release.
func (f Facts) isUnread(db profile.ID) bool {
	p := db.Profile()
	return p == nil || f.Unread.Has(p)
}

// keepUnread begins the lists with the entries that may concern a database of an unread kind.
func (a *annotator) keepUnread(namespace metav1.Object) {
	a.lists, a.reserved = map[string][]string{}, reservations{}
	for _, key := range byDatabase {
		for _, entry := range entriesOf(namespace, key) {
			if a.isUnread(databaseOf(entry)) {
				a.add(key, entry)
			}
		}
	}
	if len(a.lists) == 0 {
		return
	}
	a.isCovered = a.before.Covered
	// A reservation does not name its database, so it may go only if it is known to be for one that was read.
	known := sets.New[string]()
	for _, db := range a.Databases {
		known.Insert(a.secretsOf(db).UnsortedList()...)
	}
	for db, c := range a.covers {
		if a.isUnread(db) {
			known.Delete(c.secrets...)
		}
	}
	a.reserved = readReservations(namespace)
	for name := range known {
		delete(a.reserved, name)
	}
}

// awaitsUnreadParent reports whether the database would follow a parent that could not be read, and
// may be held. It would otherwise pass for the child of a parent in another cluster.
func (a *annotator) awaitsUnreadParent(db *profile.Database) bool {
	parent := a.before.Of(db.LocalParent())
	return a.Unread.Has(db.LocalParent().Profile()) && parent.Gated && !parent.Skipped && parent.Released == "" &&
		db.OptedOut == "" && !a.covers[db.ID()].hasSet() && !a.passes(db)
}

// Vanished returns the released or frozen databases that are not among the given ones. Annotate would
// remove their entries, so the caller must first make sure that its cache is not behind.
func (s State) Vanished(databases []*profile.Database) sets.Set[profile.ID] {
	released, frozen := sets.KeySet(s.released), s.frozen.Clone()
	for _, db := range databases {
		if s.Released(db) {
			released.Delete(db.ID())
		}
		frozen.Delete(db.ID())
	}
	return released.Union(frozen)
}
