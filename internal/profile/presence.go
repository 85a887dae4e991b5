package profile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile/format"
)

// ManagedByLabel is how most operators sign what they make.
const ManagedByLabel = "app.kubernetes.io/managed-by"

// Workloads indexes the StatefulSets of a namespace by the database that they belong to.
type Workloads struct {
	owners sets.Set[types.UID]
	// orphans has the databases of those without an owner, as a restore leaves them.
	orphans sets.Set[ID]
	// newest has the creation time of each owner's newest one.
	newest map[ID]time.Time
}

// IndexWorkloads indexes the StatefulSets of one namespace.
func IndexWorkloads(statefulSets []unstructured.Unstructured) Workloads {
	index := Workloads{owners: sets.New[types.UID](), orphans: sets.New[ID](), newest: map[ID]time.Time{}}
	for _, workload := range statefulSets {
		owners := workload.GetOwnerReferences()
		created := workload.GetCreationTimestamp().Time
		live := workload.GetDeletionTimestamp() == nil
		for _, owner := range owners {
			index.owners.Insert(owner.UID)
			if key := idOf(owner); live && created.After(index.newest[key]) {
				index.newest[key] = created
			}
		}
		if live && len(owners) == 0 {
			index.orphans.Insert(labelledParents(&workload)...)
		}
	}
	return index
}

// Runs reports whether the database has workloads. Those of a deleted resource of the same name,
// which are only waiting to be collected, do not count.
func (d *Database) Runs(workloads Workloads) bool {
	operator := d.Profile.Operator
	if operator == nil || d.Progress.hasPods {
		return d.Progress.hasPods
	}
	// An intermediate's UID is not known here, so a workload's age tells whose it is.
	intermediate := schema.GroupKind{Group: d.Profile.Group, Kind: operator.Intermediate}
	newest, found := workloads.newest[NewID(intermediate, d.Resource.GetName())]
	return workloads.owners.Has(d.Resource.GetUID()) || workloads.orphans.Has(d.ID()) ||
		(found && !d.Resource.GetCreationTimestamp().After(newest))
}

// Parents returns the databases that a workload may belong to.
func Parents(workload metav1.Object) []ID {
	var parents []ID
	for _, owner := range workload.GetOwnerReferences() {
		parents = append(parents, idOf(owner))
	}
	return append(parents, labelledParents(workload)...)
}

func idOf(owner metav1.OwnerReference) ID {
	return NewID(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), owner.Name)
}

func labelledParents(workload metav1.Object) []ID {
	var parents []ID
	labels := workload.GetLabels()
	for _, p := range all() {
		if p.Operator != nil && p.isOperators(labels) {
			parents = append(parents, p.ID(labels[p.Operator.NameLabel]))
		}
	}
	return parents
}

// isOperators reports whether labels are those of an object that the operator made for some database.
// One that does not sign its work may still pass on the managed-by of whoever applied the database. The
// fixed labels of its pods count then, since many programs may set the label for a name.
func (p *Profile) isOperators(labels map[string]string) bool {
	operator := p.Operator
	switch {
	case labels[operator.NameLabel] == "":
		return false
	case operator.ManagedBy != "":
		return labels[ManagedByLabel] == operator.ManagedBy
	}
	for key, value := range p.file.Pods.Labels {
		if !strings.Contains(string(value), "${") && labels[key] != string(value) {
			return false
		}
	}
	return true
}

// Idle reports whether the database asks for no workload, so that waiting for one is pointless.
func (d *Database) Idle() bool { return d.idle }

// Presence is the evidence that a database has run.
type Presence struct {
	// Runs is whether it has workloads.
	Runs bool
	// Volume names a PersistentVolumeClaim that may hold its data.
	Volume string
	// OldVolume names one that its present workloads, if any, do not account for.
	OldVolume string
	// Restore names what is to bring old data into it; see Database.Restore.
	Restore string
	// Newcomers are the siblings that came to volumes from before, which no store has marked.
	Newcomers []*Database
}

// Presence weighs the evidence in a namespace. open says whether the gate lets the database through.
func (d *Database) Presence(workloads Workloads, volumes []metav1.PartialObjectMetadata, open bool) Presence {
	presence := Presence{Runs: d.Runs(workloads)}
	// Workloads that a restore brought say nothing of how old their volumes are.
	restored := workloads.orphans.Has(d.ID())
	for volume, use := range d.claimsAmong(volumes, presence.Runs) {
		if use == blank && !open && !presence.Runs {
			continue
		}
		presence.Volume = minName(presence.Volume, volume.Name)
		owner, _ := d.ownerOf(volume, presence.Runs)
		if use != written || (!owner.youngerThan(volume) && !restored && presence.Runs) {
			continue
		}
		presence.OldVolume = minName(presence.OldVolume, volume.Name)
		if owner != d && volume.Annotations[MarkAnnotation(d.ID())] == "" {
			presence.Newcomers = append(presence.Newcomers, owner)
		}
	}
	return presence
}

// Restore names what is to fill the database from a backup, with the passwords of that time, or is
// "". It takes the namespace's resources of the RestoreKind.
func (d *Database) Restore(restores []unstructured.Unstructured) (what string) {
	if d.hasDataSource() || slices.ContainsFunc(d.Siblings, (*Database).hasDataSource) {
		return "the dataSource of its volumes"
	}
	if d.frame().Is(d.Profile.file.Volumes.FromBackup) {
		return "the backup that its spec names"
	}
	for _, restore := range restores {
		if withOther(d.frame(), &restore).Is(d.Profile.file.Restore.Pending) {
			what = minName(what, restore.GetKind()+" "+restore.GetName())
		}
	}
	return what
}

func (d *Database) hasDataSource() bool {
	matches := d.Profile.follow(d.frame(), d.Resource, d.Profile.file.Volumes.ClaimSpecs...)
	return slices.ContainsFunc(matches, func(m format.Match) bool {
		spec, _ := m.Value.(map[string]any)
		return spec["dataSource"] != nil || spec["dataSourceRef"] != nil
	})
}

func (d *Database) youngerThan(object metav1.Object) bool {
	return d.Resource.GetCreationTimestamp().After(object.GetCreationTimestamp().Time)
}

// minName is min, for a sofar that may still be "". Messages name the least of several objects, so
// that they do not change with the order of a list.
func minName(sofar, name string) string { return min(cmp.Or(sofar, name), name) }
