// Package gate holds databases back. Its admission policies refuse what an operator would create
// too early, and read their state from annotations on the Namespace. This package generates the
// policies and derives the annotations.
package gate

import (
	"path"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

// The annotations that the controller keeps on a Namespace. Each is a list joined by commas.
const (
	// releasedAnnotation lists Kind/name/UID of every released database.
	releasedAnnotation = "certlatch.io/released"
	// heldAnnotation lists Kind/name of every other database.
	heldAnnotation = "certlatch.io/held"
	// reservedAnnotation lists the Secrets that no operator may write.
	reservedAnnotation = "certlatch.io/reserved"
	// uncoveredAnnotation lists Kind/name/Secret for Secrets that no set covers. It ties a Secret
	// that has no owner and no labels to its database.
	uncoveredAnnotation = "certlatch.io/uncovered"
	// frozenAnnotation lists Kind/name;deadline;token;Secret;Secret… for databases that bootstrap. Each
	// Secret or Kind/name that has used up that token adds object=token, with the one for its next change.
	frozenAnnotation = "certlatch.io/frozen"
	// crowdedAnnotation lists Kind/name of the held databases for which the others leave no room.
	crowdedAnnotation = "certlatch.io/crowded"
)

// skipEntry finds the entries of the manual release, however a person has separated them.
var skipEntry = regexp.MustCompile(`[A-Za-z0-9./-]+`)

// State is the gate of one namespace, as its policies see it.
type State struct {
	// Labelled is whether the namespace has opted in.
	Labelled bool

	released, skipped, frozen, crowded sets.Set[string]
}

// Read returns the state that a Namespace's label and annotations describe.
func Read(namespace metav1.Object) State {
	annotations := namespace.GetAnnotations()
	frozen := sets.New[string]()
	for entry := range strings.SplitSeq(annotations[frozenAnnotation], ",") {
		database, _, _ := strings.Cut(entry, ";")
		frozen.Insert(database)
	}
	return State{
		frozen:   frozen,
		Labelled: namespace.GetLabels()[v1alpha1.GateLabel] == v1alpha1.GateEnforce,
		released: sets.New(strings.Split(annotations[releasedAnnotation], ",")...),
		crowded:  sets.New(strings.Split(annotations[crowdedAnnotation], ",")...),
		skipped:  sets.New(skipEntry.FindAllString(annotations[v1alpha1.SkipAnnotation], -1)...),
	}
}

// Released reports whether the controller has released this very resource.
func (s State) Released(db *profile.Database) bool { return s.released.Has(releaseEntry(db)) }

// Skipped reports whether someone has released the database by hand.
func (s State) Skipped(db *profile.Database) bool { return s.skipped.Has(db.String()) }

// Open reports whether the gate lets the database through, for either reason.
func (s State) Open(db *profile.Database) bool { return s.Released(db) || s.Skipped(db) }

// Frozen reports whether the annotations freeze the database's Secrets.
func (s State) Frozen(db *profile.Database) bool { return s.frozen.Has(db.String()) }

// Crowded reports whether the database stays held because the annotations have no room for it.
func (s State) Crowded(db *profile.Database) bool { return s.crowded.Has(db.String()) }

// Changed returns Kind/name of the databases whose release, freeze or room differs between two states.
func (s State) Changed(other State) []string {
	changed := s.skipped.SymmetricDifference(other.skipped).Union(s.frozen.SymmetricDifference(other.frozen)).
		Union(s.crowded.SymmetricDifference(other.crowded))
	for entry := range s.released.SymmetricDifference(other.released) {
		changed.Insert(path.Dir(entry))
	}
	return changed.UnsortedList()
}

func releaseEntry(db *profile.Database) string {
	return db.String() + "/" + string(db.Resource.GetUID())
}
