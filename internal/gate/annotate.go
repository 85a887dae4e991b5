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

// Facts is what a namespace holds.
type Facts struct {
	Databases []*profile.Database
	Workloads profile.Workloads
	Sets      []v1alpha1.SecretSet
	Stores    []store.Summary
}

// Annotate brings the Namespace's annotations in line with the facts. A release is never taken
// back while its resource exists; all else is derived afresh, so that erased annotations return.
// It returns how long until a freeze runs out, or zero if there is none.
func Annotate(namespace metav1.Object, facts Facts, now time.Time) time.Duration {
	a := annotator{before: Read(namespace), now: now, lists: map[string][]string{}}
	covers := facts.covers()
	// held has the databases that have no reason of their own to be let through.
	held := sets.New[string]()
	for _, db := range facts.Databases {
		if !a.before.Released(db) && !covers[db.String()].releases(db) && !db.Runs(facts.Workloads) {
			held.Insert(db.String())
		}
	}
	crowded, others := a.crowdedOut(facts, covers), facts.claimants()
	for _, db := range facts.Databases {
		switch {
		case crowded.Has(db.String()):
			a.hold(db, false)
			a.add(crowdedAnnotation, db.String())
		case db.OptedOut == "" || a.before.Released(db):
			cover := covers[db.String()]
			a.hold(db, !held.Has(db.String()) || (!cover.hasSet() && a.followsParent(db, held)))
			a.reserve(db, cover, cover.releases(db) && db.Runs(facts.Workloads), others)
			a.freeze(db, cover)
		}
	}

	annotations := map[string]string{}
	maps.Copy(annotations, namespace.GetAnnotations())
	for _, key := range []string{releasedAnnotation, heldAnnotation, reservedAnnotation, uncoveredAnnotation, frozenAnnotation, crowdedAnnotation} {
		if annotations[key] = strings.Join(sets.List(sets.New(a.lists[key]...)), ","); annotations[key] == "" {
			delete(annotations, key)
		}
	}
	namespace.SetAnnotations(annotations)
	return a.thaw
}

type annotator struct {
	before State
	now    time.Time
	// lists has the entries of each annotation.
	lists map[string][]string
	thaw  time.Duration
}

func (a *annotator) add(key string, entries ...string) {
	a.lists[key] = append(a.lists[key], entries...)
}

func (a *annotator) hold(db *profile.Database, release bool) {
	if release {
		a.add(releasedAnnotation, releaseEntry(db))
	} else {
		a.add(heldAnnotation, db.String())
	}
}

// followsParent reports whether another database made this one and is not itself held here.
// A parent elsewhere cannot be seen, but would have made nothing while it was held.
func (a *annotator) followsParent(db *profile.Database, held sets.Set[string]) bool {
	parent := db.LocalParent()
	return db.Parent.Name != "" && (!held.Has(parent) || a.before.skipped.Has(parent))
}

// thawed reports whether the database's freeze is over. One that has ended must not return when
// readiness falls back, even if no set is there to take it out of the store.
func (a *annotator) thawed(db *profile.Database) bool {
	return db.Progress.Bootstrapped || (a.before.Released(db) && !a.before.Frozen(db))
}

func (a *annotator) freeze(db *profile.Database, c cover) {
	if a.thawed(db) {
		return
	}
	for _, s := range c.stores {
		if !s.Freeze.Applies(db.Resource.GetUID(), a.now) || (c.hasSet() && !slices.Contains(c.current, s.Name)) {
			continue
		}
		// The store is listed for the sake of the probe.
		secrets := sets.New(s.Name)
		for _, need := range db.Needs {
			secrets.Insert(need.Secret)
		}
		head := []string{db.String(), s.Freeze.Until.UTC().Format(time.RFC3339), s.Freeze.Token()}
		a.add(frozenAnnotation, strings.Join(append(head, sets.List(secrets)...), ";"))
		if left := s.Freeze.Until.Sub(a.now); a.thaw == 0 || left < a.thaw {
			a.thaw = left
		}
	}
}
