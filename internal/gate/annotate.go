package gate

import (
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// Facts is what a namespace contains.
type Facts struct {
	Databases []*profile.Database
	// Unread has the profiles whose databases could not be listed.
	Unread    sets.Set[*profile.Profile]
	Workloads profile.Workloads
	// Orphaned has the StatefulSets whose pods have outlived the resource that was released.
	Orphaned sets.Set[profile.ID]
	Sets     []v1alpha1.SecretSet
	Stores   []store.Summary
	// Missing has the Secrets that do not exist, of those that a database which CreatesFirst reads or has a record of.
	Missing sets.Set[string]
}

// Result is what the controller has left to do once the Namespace is saved.
type Result struct {
	// Thaw is how long until a freeze runs out, or zero if there is none.
	Thaw time.Duration
	// Freezing has the databases whose release waits for their freeze to be seen in force.
	Freezing []Freezing
}

// Freezing is a database, and the store on which to probe its freeze.
type Freezing struct {
	Database *profile.Database
	Store    string
	// Since is when the set asked for the freeze.
	Since time.Time
}

// Annotate brings the Namespace's annotations and labels in line with the facts. A release is never
// taken back while its resource exists; all else is derived afresh, so that what was erased returns.
// What they say of databases whose kind is unread stays as it is.
func Annotate(namespace metav1.Object, facts Facts, now time.Time) Result {
	a := annotator{Facts: facts, before: Read(namespace), now: now}
	a.covers, a.siblings, a.podSets = facts.coversByDatabase(), facts.releasedSiblings(), facts.podSets()
	a.keepUnread(namespace)
	a.addAbsent()
	a.Databases = nil
	for _, db := range facts.joined() {
		if a.awaitsUnreadParent(db) {
			a.add(heldAnnotation, string(db.ID()))
		} else {
			a.Databases = append(a.Databases, db)
		}
	}
	a.addDatabases()
	a.writeTo(namespace)
	return a.result
}

type annotator struct {
	Facts
	covers map[profile.ID]cover
	// siblings has the UIDs of the StatefulSets that were released beside a set's own.
	siblings sets.Set[string]
	// podSets names the sets that are for a StatefulSet.
	podSets sets.Set[string]
	before  State
	now     time.Time

	// lists has the entries of each annotation, but for those that reserved has.
	lists    map[string][]string
	reserved reservations
	// isCovered is set once there is a reason for coveredLabel.
	isCovered bool
	result    Result
}

func (a *annotator) add(key string, entries ...string) {
	a.lists[key] = append(a.lists[key], entries...)
}

// addAbsent adds what the gate must know of databases that do not exist.
func (a *annotator) addAbsent() {
	present := sets.New[profile.ID]()
	for _, db := range a.Databases {
		present.Insert(db.ID())
	}
	for db, c := range a.covers {
		a.isCovered = a.isCovered || c.hasSet() || present.Has(db)
		// One that cannot be read may be running.
		if c.hasSet() && !present.Has(db) && (!a.Unread.Has(db.Profile()) || a.before.expected.Has(db)) {
			a.add(expectedAnnotation, string(db))
		}
	}
	for db := range a.Orphaned.Difference(present) {
		a.add(releasedAnnotation, releaseEntry(db, a.before.released[db]))
	}
	a.add(setsAnnotation, a.podSets.UnsortedList()...)
}

func (a *annotator) addDatabases() {
	held := sets.New[profile.ID]()
	for _, db := range a.Databases {
		if a.gates(db) && !a.passes(db) {
			held.Insert(db.ID())
		}
	}
	crowded, others := a.crowdedOut(), a.claimants()
	var ofHeld []string
	for _, db := range a.Databases {
		id := db.ID()
		c, release := a.covers[id], releaseEntry(id, db.Resource.GetUID())
		var isHeld bool
		switch {
		case crowded.Has(id):
			a.add(crowdedAnnotation, string(id))
			continue
		case db.OptedOut != "" && !a.before.Released(db):
			// Its pods may be given the label while the controller is stopped.
			if c.hasSet() && db.RunsItself(a.Workloads) {
				a.add(releasedAnnotation, release)
			}
			continue
		case !a.gates(db) && (db.Runs(a.Workloads) || !a.hasHeldParent(db, held)):
			a.leaveAlone(db)
		case a.passes(db) || (!c.hasSet() && db.Parent.Name != "" && !a.hasHeldParent(db, held)):
			a.add(releasedAnnotation, release)
		default:
			a.add(heldAnnotation, string(id))
			isHeld = !a.before.Skipped(db)
		}
		for _, name := range a.reservedFor(db, c, others) {
			if isHeld {
				ofHeld = append(ofHeld, name)
			} else {
				a.reserved.add(name, a.reservedKeys(name, db, c))
			}
		}
		a.freeze(db, c)
	}
	// Until the release the operator may write no key, unless that would stop another database's.
	for _, name := range ofHeld {
		if _, isShared := a.reserved[name]; !isShared {
			a.reserved.add(name, nil)
		}
	}
}

// gates reports whether the label or a set puts the database under the gate. A pruned set's store
// keeps it there, but takes no hold of one that comes later.
func (a *annotator) gates(db *profile.Database) bool {
	c := a.covers[db.ID()]
	return a.before.Labelled || c.hasSet() || a.podSets.Has(db.Set) || c.releases(db) ||
		(len(c.stores) > 0 && a.before.Gates(db.ID()))
}

// leaveAlone keeps any release, since the label may have been lost only for a while.
func (a *annotator) leaveAlone(db *profile.Database) {
	a.add(ungatedAnnotation, string(db.ID()))
	if a.before.Released(db) {
		a.add(releasedAnnotation, releaseEntry(db.ID(), db.Resource.GetUID()))
	}
}

// passes reports whether the database has a reason of its own, not its parent's, to be let through.
func (a *annotator) passes(db *profile.Database) bool {
	return a.before.Released(db) || a.covers[db.ID()].releases(db) || db.RunsItself(a.Workloads) ||
		a.siblings.Has(string(db.Resource.GetUID())) || a.Orphaned.Has(db.ID())
}

// hasHeldParent reports whether another database made this one, and is itself held here. A parent
// elsewhere cannot be seen, but would have made nothing while it was held.
func (a *annotator) hasHeldParent(db *profile.Database, held sets.Set[profile.ID]) bool {
	return held.Has(db.LocalParent()) && !a.before.skipped.Has(db.LocalParent())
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
		if !s.Freeze.Applies(db.Resource.GetUID(), a.now) || (c.hasSet() && !c.isCurrent(s)) {
			continue
		}
		a.add(frozenAnnotation, freezeEntry(db, s))
		if left := s.Freeze.Until.Sub(a.now); a.result.Thaw == 0 || left < a.result.Thaw {
			a.result.Thaw = left
		}
		if c.hasSet() && !a.passes(db) && !a.before.Skipped(db) {
			a.result.Freezing = append(a.result.Freezing, Freezing{db, s.Name, s.Freeze.Since})
		}
	}
}

func freezeEntry(db *profile.Database, s store.Summary) string {
	// The store is frozen too, since the probe tries to change it.
	secrets := neededBy(db).Insert(s.Name)
	entry := []string{string(db.ID()), s.Freeze.Until.UTC().Format(time.RFC3339), s.Freeze.Token()}
	entry = append(entry, sets.List(secrets)...)
	for _, sibling := range db.Siblings {
		entry = append(entry, string(sibling.ID()))
	}
	for _, object := range slices.Sorted(maps.Keys(s.Freeze.Changes)) {
		if secrets.Has(object) || profile.ParseID(object) == db.ID() {
			entry = append(entry, string(profile.ParseID(object))+"="+s.Freeze.TokenFor(object))
		}
	}
	return strings.Join(entry, ";")
}

func neededBy(db *profile.Database) sets.Set[string] {
	secrets := sets.New[string]()
	for _, need := range db.Needs {
		secrets.Insert(need.Secret)
	}
	return secrets
}

func (a *annotator) writeTo(namespace metav1.Object) {
	if !a.isCovered && !a.before.Labelled {
		// No binding selects the namespace, so only a release is worth remembering.
		a.lists = map[string][]string{releasedAnnotation: a.lists[releasedAnnotation]}
	}
	values := map[string]string{}
	for _, key := range allAnnotations {
		slices.Sort(a.lists[key])
		values[key] = strings.Join(slices.Compact(a.lists[key]), ",")
	}
	values[reservedAnnotation], values[reservedKeysAnnotation] = a.reserved.encode()
	namespace.SetAnnotations(overlay(namespace.GetAnnotations(), values))
	namespace.SetLabels(overlay(namespace.GetLabels(), map[string]string{
		coveredLabel: labelIf(a.isCovered), frozenLabel: labelIf(values[frozenAnnotation] != ""),
	}))
}

func labelIf(wanted bool) string {
	if wanted {
		return labelValue
	}
	return ""
}

// overlay returns a copy of metadata with some values, of which an empty one removes its key.
func overlay(metadata, values map[string]string) map[string]string {
	merged := labels.Merge(metadata, values)
	for key, value := range values {
		if value == "" {
			delete(merged, key)
		}
	}
	return merged
}
