package gate

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// Facts is what a namespace contains.
type Facts struct {
	Databases []*profile.Database
	Workloads profile.Workloads
	Sets      []v1alpha1.SecretSet
	Stores    []store.Summary
}

// Annotate brings the Namespace's annotations in line with the facts. A release is never taken
// back while its resource exists; all else is derived afresh, so that erased annotations return.
// What they say of databases whose kind is unread stays as it is. It returns how long until a freeze
// runs out, or zero if there is none.
func Annotate(namespace metav1.Object, facts Facts, unread sets.Set[string], now time.Time) time.Duration {
	a := annotator{Facts: facts, covers: facts.coversByDatabase(), before: Read(namespace), now: now}
	a.lists = a.keptEntries(namespace, unread)
	a.Databases = nil
	a.siblings = facts.releasedSiblings()
	for _, db := range facts.joined() {
		if a.awaitsUnreadParent(db, unread) {
			a.add(heldAnnotation, db.String())
		} else {
			a.Databases = append(a.Databases, db)
		}
	}
	a.addDatabases()

	annotations := map[string]string{}
	maps.Copy(annotations, namespace.GetAnnotations())
	for _, key := range append([]string{reservedAnnotation}, byDatabase...) {
		delete(annotations, key)
		if value := strings.Join(sets.List(sets.New(a.lists[key]...)), ","); value != "" {
			annotations[key] = value
		}
	}
	namespace.SetAnnotations(annotations)
	return a.firstFreezeEnd
}

type annotator struct {
	Facts
	// covers are by Kind/name.
	covers map[string]cover
	// siblings has the UIDs of the StatefulSets that were released beside a set's own.
	siblings sets.Set[string]
	before   State
	now      time.Time

	// lists has the entries of each annotation.
	lists          map[string][]string
	firstFreezeEnd time.Duration
}

func (a *annotator) addDatabases() {
	held := sets.New[string]()
	for _, db := range a.Databases {
		if !a.passes(db) {
			held.Insert(db.String())
		}
	}
	crowded := a.crowdedOut()
	others := a.claimants()
	for _, db := range a.Databases {
		c := a.covers[db.String()]
		switch {
		case crowded.Has(db.String()):
			a.add(heldAnnotation, db.String())
			a.add(crowdedAnnotation, db.String())
			continue
		case db.OptedOut != "" && !a.before.Released(db):
			continue
		case !held.Has(db.String()) || (!c.hasSet() && a.followsParent(db, held)):
			a.add(releasedAnnotation, releaseEntry(db))
		default:
			a.add(heldAnnotation, db.String())
		}
		a.reserve(db, c, others)
		a.freeze(db, c)
	}
}

// passes reports whether the database has a reason of its own, not its parent's, to be let through.
func (a *annotator) passes(db *profile.Database) bool {
	return a.before.Released(db) || a.covers[db.String()].releases(db) || db.RunsItself(a.Workloads) ||
		a.siblings.Has(string(db.Resource.GetUID()))
}

func (a *annotator) add(key string, entries ...string) {
	a.lists[key] = append(a.lists[key], entries...)
}

// followsParent reports whether another database made this one and is not itself held here.
// A parent elsewhere cannot be seen, but would have made nothing while it was held.
func (a *annotator) followsParent(db *profile.Database, held sets.Set[string]) bool {
	parent := db.LocalParent()
	return db.Parent.Name != "" && (!held.Has(parent) || a.before.skipped.Has(parent))
}

// freezeIsOver reports whether the database's freeze has ended. It must not return when the database
// stops being ready, even if no set is there to remove it from the store.
func (a *annotator) freezeIsOver(db *profile.Database) bool {
	return db.Progress.Bootstrapped || (a.before.Released(db) && !a.before.Frozen(db))
}

func (a *annotator) freeze(db *profile.Database, c cover) {
	if a.freezeIsOver(db) {
		return
	}
	for _, s := range c.stores {
		if !s.Freeze.Applies(db.Resource.GetUID(), a.now) || (c.hasSet() && !slices.Contains(c.current, s.Name)) {
			continue
		}
		// The store is frozen too, since the probe tries to change it.
		secrets := neededBy(db).Insert(s.Name)
		entry := []string{db.String(), s.Freeze.Until.UTC().Format(time.RFC3339), s.Freeze.Token()}
		entry = append(entry, sets.List(secrets)...)
		for _, sibling := range db.Siblings {
			entry = append(entry, sibling.String())
		}
		for _, object := range slices.Sorted(maps.Keys(s.Freeze.Changes)) {
			if secrets.Has(object) || object == db.String() {
				entry = append(entry, object+"="+s.Freeze.TokenFor(object))
			}
		}
		a.add(frozenAnnotation, strings.Join(entry, ";"))
		if left := s.Freeze.Until.Sub(a.now); a.firstFreezeEnd == 0 || left < a.firstFreezeEnd {
			a.firstFreezeEnd = left
		}
	}
}

func neededBy(db *profile.Database) sets.Set[string] {
	secrets := sets.New[string]()
	for _, need := range db.Needs {
		secrets.Insert(need.Secret)
	}
	return secrets
}
