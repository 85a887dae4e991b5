package gate

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
)

// byDatabase are the annotations whose entries begin with Kind/.
var byDatabase = []string{releasedAnnotation, heldAnnotation, uncoveredAnnotation, frozenAnnotation, crowdedAnnotation}

// AnnotateRead is Annotate for facts that lack the databases of some kinds, because those could not
// be read. What the annotations say of such databases stays as it is.
func AnnotateRead(namespace metav1.Object, facts Facts, unread sets.Set[string], now time.Time) time.Duration {
	kept := map[string][]string{}
	for _, key := range byDatabase {
		if entries := slices.DeleteFunc(entriesOf(namespace, key), func(entry string) bool { return !unread.Has(kindOf(entry)) }); len(entries) > 0 {
			kept[key] = entries
		}
	}
	if len(kept) > 0 {
		kept[reservedAnnotation] = sets.List(sets.New(entriesOf(namespace, reservedAnnotation)...).Difference(facts.onlyOfRead(unread)))
	}

	before, covers := Read(namespace), facts.covers()
	var decidable []*profile.Database
	for _, db := range facts.Databases {
		// Annotate takes a parent that it does not see for one that is not held.
		if parent := db.LocalParent(); unread.Has(kindOf(parent)) && !before.opensAny(parent) && db.OptedOut == "" &&
			!before.Released(db) && !covers[db.String()].hasSet() && !covers[db.String()].releases(db) && !db.Runs(facts.Workloads) {
			kept[heldAnnotation] = append(kept[heldAnnotation], db.String())
		} else {
			decidable = append(decidable, db)
		}
	}
	facts.Databases = decidable

	thaw := Annotate(namespace, facts, now)
	annotations := namespace.GetAnnotations()
	for key, entries := range kept {
		if len(entries) > 0 {
			annotations[key] = strings.Join(sets.List(sets.New(entriesOf(namespace, key)...).Insert(entries...)), ",")
		}
	}
	namespace.SetAnnotations(annotations)
	return thaw
}

// onlyOfRead returns the Secrets that are known to belong to a database that was read, and to no
// other. A reservation does not say whose it is, so only these may lose theirs.
func (f Facts) onlyOfRead(unread sets.Set[string]) sets.Set[string] {
	secrets, covers := sets.New[string](), f.covers()
	for _, db := range f.Databases {
		secrets.Insert(covers[db.String()].secrets...)
		for _, need := range db.Needs {
			secrets.Insert(need.Secret)
		}
	}
	for database, c := range covers {
		if unread.Has(kindOf(database)) {
			secrets.Delete(c.secrets...)
		}
	}
	return secrets
}

// Vanished returns the kinds of the released or frozen databases that are not among the given ones.
// Annotate would take their entries back, so it must not go by a cache that is merely behind.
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
	return s.skipped.Has(database) || slices.ContainsFunc(s.released.UnsortedList(), func(entry string) bool { return strings.HasPrefix(entry, database+"/") })
}

func entriesOf(namespace metav1.Object, key string) []string {
	return strings.FieldsFunc(namespace.GetAnnotations()[key], func(r rune) bool { return r == ',' })
}

func kindOf(entry string) string {
	kind, _, _ := strings.Cut(entry, "/")
	return kind
}
