package gate

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
)

// byDatabase are the annotations whose entries begin with Kind/.
var byDatabase = []string{releasedAnnotation, heldAnnotation, uncoveredAnnotation, frozenAnnotation, crowdedAnnotation}

// keptEntries returns the entries of each annotation that may concern a database of an unread kind.
func (a *annotator) keptEntries(namespace metav1.Object, unread sets.Set[string]) map[string][]string {
	kept := map[string][]string{}
	for _, key := range byDatabase {
		for _, entry := range entriesOf(namespace, key) {
			if unread.Has(kindOf(entry)) {
				kept[key] = append(kept[key], entry)
			}
		}
	}
	if len(kept) == 0 {
		return kept
	}

	// A reservation does not name its database, so it may go only if it is known to be for one that was read.
	known := sets.New[string]()
	for _, db := range a.Databases {
		known.Insert(a.secretsOf(db).UnsortedList()...)
	}
	for database, c := range a.covers {
		if unread.Has(kindOf(database)) {
			known.Delete(c.secrets...)
		}
	}
	kept[reservedAnnotation] = slices.DeleteFunc(entriesOf(namespace, reservedAnnotation), known.Has)
	return kept
}

// awaitsUnreadParent reports whether the database would follow a parent that could not be read, and
// may be held. followsParent would take that parent for one in another cluster.
func (a *annotator) awaitsUnreadParent(db *profile.Database, unread sets.Set[string]) bool {
	parent := db.LocalParent()
	return unread.Has(kindOf(parent)) && !a.before.opensAny(parent) &&
		db.OptedOut == "" && !a.covers[db.String()].hasSet() && !a.passes(db)
}

// Vanished returns the kinds of the released or frozen databases that are not among the given ones.
// Annotate would remove their entries, so the caller must first make sure that its cache is not behind.
func Vanished(namespace metav1.Object, databases []*profile.Database) sets.Set[string] {
	state := Read(namespace)
	for _, db := range databases {
		state.released.Delete(releaseEntry(db))
		state.frozen.Delete(db.String())
	}
	kinds := sets.New[string]()
	for entry := range state.released.Union(state.frozen).Delete("") {
		kinds.Insert(kindOf(entry))
	}
	return kinds
}

// opensAny reports whether the gate lets a database of that Kind/name through, whatever its UID.
func (s State) opensAny(database string) bool {
	return s.skipped.Has(database) || slices.ContainsFunc(s.released.UnsortedList(), func(entry string) bool {
		return strings.HasPrefix(entry, database+"/")
	})
}

func entriesOf(namespace metav1.Object, key string) []string {
	return strings.FieldsFunc(namespace.GetAnnotations()[key], func(r rune) bool { return r == ',' })
}

func kindOf(entry string) string {
	kind, _, _ := strings.Cut(entry, "/")
	return kind
}
