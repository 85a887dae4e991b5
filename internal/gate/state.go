// Package gate holds databases back. Its admission policies refuse what an operator would create
// too early, and read their state from the Namespace. This package generates the policies and
// derives that state.
package gate

import (
	"path"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

// The labels that the controller keeps on a Namespace, with the value labelValue. The bindings select
// by them, so that the API server runs no policy where it could refuse nothing.
const (
	// coveredLabel is there while a set names a database, or a store is for one that exists.
	coveredLabel = "certlatch.io/covered"
	// frozenLabel is there while frozenAnnotation is.
	frozenLabel = "certlatch.io/frozen"
	labelValue  = "true"
)

// The annotations that the controller keeps on a Namespace. Each is a list joined by commas, in which
// a database is its profile.ID. Earlier releases left out the group, and what they wrote counts until
// it is rewritten: an upgrade must not hold a running database.
const (
	// releasedAnnotation lists database/UID of every released database.
	releasedAnnotation = "certlatch.io/released"
	// heldAnnotation lists the databases that wait for their release.
	heldAnnotation = "certlatch.io/held"
	// expectedAnnotation lists the databases that a set names, and that have not arrived.
	expectedAnnotation = "certlatch.io/expected"
	// ungatedAnnotation lists the databases that are left alone, for want of both a set and the label.
	ungatedAnnotation = "certlatch.io/ungated"
	// setsAnnotation lists the sets that hold any pod which has their name for a label.
	setsAnnotation = "certlatch.io/sets"
	// reservedAnnotation lists the Secrets that no operator may create. Secret:N protects the keys in
	// entry N of reservedKeysAnnotation, which are joined by semicolons. A bare name protects them all.
	reservedAnnotation     = "certlatch.io/reserved"
	reservedKeysAnnotation = "certlatch.io/reserved-keys"
	// uncoveredAnnotation lists database/Secret for Secrets that no set covers. It ties a Secret
	// that has no owner and no labels to its database.
	uncoveredAnnotation = "certlatch.io/uncovered"
	// frozenAnnotation lists database;deadline;token;Secret;Secret… for databases that bootstrap. Each
	// Secret or database that has used up that token adds object=token, with the one for its next change.
	frozenAnnotation = "certlatch.io/frozen"
	// crowdedAnnotation lists those that are held besides, because the others leave no room for them.
	crowdedAnnotation = "certlatch.io/crowded"
)

// skipEntry finds the entries of the manual release, however a person has separated them.
var skipEntry = regexp.MustCompile(`[A-Za-z0-9./-]+`)

// State is the gate of one namespace, as its policies see it.
type State struct {
	// Labelled is whether every database is gated, and not only those that a set names.
	Labelled bool
	// Covered is whether the policies apply for the sake of a set.
	Covered bool

	released                                          map[profile.ID]types.UID
	held, expected, ungated, skipped, frozen, crowded sets.Set[profile.ID]
}

// Read returns the state that a Namespace's label and annotations describe.
func Read(namespace metav1.Object) State {
	databases := func(key string) sets.Set[profile.ID] { return databasesOf(entriesOf(namespace, key)) }
	state := State{
		Labelled: namespace.GetLabels()[v1alpha1.GateLabel] == v1alpha1.GateEnforce,
		Covered:  namespace.GetLabels()[coveredLabel] == labelValue,
		released: map[profile.ID]types.UID{},
		held:     databases(heldAnnotation).Union(databases(crowdedAnnotation)),
		expected: databases(expectedAnnotation),
		ungated:  databases(ungatedAnnotation),
		frozen:   databases(frozenAnnotation),
		crowded:  databases(crowdedAnnotation),
		skipped:  sets.New[profile.ID](),
	}
	for _, entry := range entriesOf(namespace, releasedAnnotation) {
		state.released[databaseOf(entry)] = types.UID(path.Base(entry))
	}
	for _, entry := range skipEntry.FindAllString(namespace.GetAnnotations()[v1alpha1.SkipAnnotation], -1) {
		state.skipped.Insert(profile.ParseID(entry))
	}
	return state
}

// IsOn reports whether a Namespace has the user's label, or anything that the controller must keep up.
func IsOn(namespace metav1.Object) bool {
	labels, isSet := namespace.GetLabels(), func(key string) bool { return namespace.GetAnnotations()[key] != "" }
	return labels[v1alpha1.GateLabel] == v1alpha1.GateEnforce || labels[coveredLabel] != "" ||
		labels[frozenLabel] != "" || slices.ContainsFunc(allAnnotations, isSet)
}

// Gates reports whether the policies hold a database of that name unless it is Open.
func (s State) Gates(db profile.ID) bool {
	return s.Labelled || ((s.held.Has(db) || s.expected.Has(db) || s.released[db] != "") && !s.ungated.Has(db))
}

// Released reports whether the controller has released this very resource.
func (s State) Released(db *profile.Database) bool {
	return db.Exists() && s.released[db.ID()] == db.Resource.GetUID()
}

// Skipped reports whether someone has released the database by hand.
func (s State) Skipped(db *profile.Database) bool { return s.skipped.Has(db.ID()) }

// Open reports whether the gate lets the database through, for either reason.
func (s State) Open(db *profile.Database) bool { return s.Released(db) || s.Skipped(db) }

// Holds reports whether the gate keeps the database from starting.
func (s State) Holds(db *profile.Database) bool {
	return db.OptedOut == "" && s.Gates(db.ID()) && !s.Open(db)
}

// Frozen reports whether the annotations freeze the database's Secrets.
func (s State) Frozen(db *profile.Database) bool { return s.frozen.Has(db.ID()) }

// Crowded reports whether the database stays held because the annotations have no room for it.
func (s State) Crowded(db *profile.Database) bool { return s.crowded.Has(db.ID()) }

// Lists reports whether the controller has noted any gated database of a profile's kind.
func (s State) Lists(p *profile.Profile) bool {
	return slices.ContainsFunc(s.held.Union(sets.KeySet(s.released)).UnsortedList(),
		func(db profile.ID) bool { return db.Profile() == p })
}

// Standing is all that a State says of one database.
type Standing struct {
	Released                        types.UID
	Gated, Skipped, Frozen, Crowded bool
}

// Of returns the standing of a database.
func (s State) Of(db profile.ID) Standing {
	return Standing{s.released[db], s.Gates(db), s.skipped.Has(db), s.frozen.Has(db), s.crowded.Has(db)}
}

// Changed returns the databases that either state lists, and whose standing differs between the two.
func (s State) Changed(other State) []profile.ID {
	listed := sets.New[profile.ID]()
	for _, state := range []State{s, other} {
		listed = listed.Union(sets.KeySet(state.released)).Union(state.held).Union(state.expected).Union(state.skipped)
	}
	return slices.DeleteFunc(listed.UnsortedList(), func(db profile.ID) bool { return s.Of(db) == other.Of(db) })
}

func releaseEntry(db profile.ID, uid types.UID) string { return string(db) + "/" + string(uid) }

func entriesOf(namespace metav1.Object, key string) []string {
	entries := strings.Split(namespace.GetAnnotations()[key], ",")
	return slices.DeleteFunc(entries, func(entry string) bool { return entry == "" })
}

// databaseOf returns the database that an entry begins with.
func databaseOf(entry string) profile.ID {
	name := strings.IndexByte(entry, '/') + 1
	if end := strings.IndexAny(entry[name:], "/;"); end >= 0 {
		entry = entry[:name+end]
	}
	return profile.ParseID(entry)
}

func databasesOf(entries []string) sets.Set[profile.ID] {
	databases := make(sets.Set[profile.ID], len(entries))
	for _, entry := range entries {
		databases.Insert(databaseOf(entry))
	}
	return databases
}
