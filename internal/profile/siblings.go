package profile

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// A database without an operator may be several StatefulSets, such as a primary and its replicas.
// A set names one of them. The others whose pods have the set's label are that one's siblings.

// SetNamedBy returns the set that the pods of a StatefulSet ask for, or "".
func SetNamedBy(statefulSet *unstructured.Unstructured) string {
	set, _, _ := unstructured.NestedString(statefulSet.Object,
		"spec", "template", "metadata", "labels", v1alpha1.SetLabel)
	return set
}

// HasSiblings reports whether a database of this kind can have any.
func (p *Profile) HasSiblings() bool { return p.Operator == nil }

// WithSiblings returns the database with the needs, the pods and the progress of the other
// StatefulSets that have its set's label. The database itself may be among those.
func (d *Database) WithSiblings(labelled []*Database) *Database {
	siblings := slices.DeleteFunc(slices.Clone(labelled), func(other *Database) bool {
		return other.ID() == d.ID() || other.Resource.GetDeletionTimestamp() != nil
	})
	if len(siblings) == 0 {
		return d
	}
	slices.SortFunc(siblings, func(a, b *Database) int { return cmp.Compare(a.String(), b.String()) })
	joined := *d
	joined.Siblings = siblings
	joined.Needs, joined.Pods = slices.Clone(d.Needs), slices.Clone(d.Pods)
	fault := d.Fault
	for _, sibling := range siblings {
		for _, need := range sibling.Needs {
			need.Field += " in " + sibling.String()
			need.ForReaders = true
			joined.Needs = append(joined.Needs, need)
		}
		joined.Pods = append(joined.Pods, sibling.Pods...)
		// A name that nothing has may be a typo, and must not come to stand for the pods of another.
		joined.Progress.hasPods = joined.Progress.hasPods || (d.Exists() && sibling.Progress.hasPods)
		joined.Progress.Bootstrapped = joined.Progress.Bootstrapped && (sibling.Progress.Bootstrapped || sibling.idle)
		if fault == nil && sibling.Fault != nil {
			fault = fmt.Errorf("%s has the same label, and %w", sibling, sibling.Fault)
		}
	}
	joined.validate(fault)
	return &joined
}

// Sibling returns the one of that name, or nil. The database may be nil.
func (d *Database) Sibling(name string) *Database {
	if d == nil {
		return nil
	}
	if at := slices.IndexFunc(d.Siblings, func(s *Database) bool { return s.Resource.GetName() == name }); at >= 0 {
		return d.Siblings[at]
	}
	return nil
}

// RunsItself is Runs without regard to the siblings.
func (d *Database) RunsItself(workloads Workloads) bool {
	if len(d.Siblings) > 0 {
		return d.Profile.Progress(d.Resource).hasPods
	}
	return d.Runs(workloads)
}

// IsRolledOut reports whether a StatefulSet has all its pods, up to date and ready.
func (d *Database) IsRolledOut() bool {
	return valueAt[int64](d.Resource, "status.observedGeneration") >= d.Resource.GetGeneration() &&
		valueAt[string](d.Resource, "status.currentRevision") == valueAt[string](d.Resource, "status.updateRevision") &&
		(d.Progress.Bootstrapped || d.idle)
}

// ownerOf returns the database itself or the sibling that a claim belongs to, and what it is to that one.
func (d *Database) ownerOf(claim *metav1.PartialObjectMetadata, runs bool) (*Database, volumeUse) {
	for _, db := range append([]*Database{d}, d.Siblings...) {
		if use := db.useOf(claim); use != unrelated {
			return db, use
		}
		if db.mounted.Has(claim.Name) {
			return db, db.mountedVolume(claim, runs)
		}
	}
	return d, unrelated
}
