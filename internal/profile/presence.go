package profile

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The labels by which operators tie what they make to a database.
const (
	InstanceLabel  = "app.kubernetes.io/instance"
	ManagedByLabel = "app.kubernetes.io/managed-by"
)

// Workloads indexes the StatefulSets of a namespace by the database that they belong to.
type Workloads struct {
	owners sets.Set[types.UID]
	// orphans holds Kind/name for those without an owner, as a restore leaves them.
	orphans sets.Set[string]
	// newest has the age of the youngest that each owner has, by the owner's Kind/name.
	newest map[string]time.Time
}

type instance struct{ manager, name string }

func instanceOf(object metav1.Object) instance {
	labels := object.GetLabels()
	return instance{labels[ManagedByLabel], labels[InstanceLabel]}
}

// IndexWorkloads indexes the StatefulSets of one namespace.
func IndexWorkloads(statefulSets []unstructured.Unstructured) Workloads {
	index := Workloads{owners: sets.New[types.UID](), orphans: sets.New[string](), newest: map[string]time.Time{}}
	for i := range statefulSets {
		workload := &statefulSets[i]
		owners, created := workload.GetOwnerReferences(), workload.GetCreationTimestamp().Time
		for _, owner := range owners {
			index.owners.Insert(owner.UID)
			if key := owner.Kind + "/" + owner.Name; workload.GetDeletionTimestamp() == nil && created.After(index.newest[key]) {
				index.newest[key] = created
			}
		}
		if len(owners) == 0 && workload.GetDeletionTimestamp() == nil {
			index.orphans.Insert(labelledParents(workload)...)
		}
	}
	return index
}

// Runs reports whether the database has workloads. Those of a deleted resource of the same name,
// which are only waiting to be collected, do not count.
func (d *Database) Runs(workloads Workloads) bool {
	operator := d.Profile.Operator
	if operator == nil || d.Progress.HasPods {
		return d.Progress.HasPods
	}
	// An intermediate's UID is not known here, so a workload's age tells whose it is.
	newest, found := workloads.newest[operator.Intermediate+"/"+d.Resource.GetName()]
	return workloads.owners.Has(d.Resource.GetUID()) || workloads.orphans.Has(d.String()) ||
		(found && !d.Resource.GetCreationTimestamp().After(newest))
}

// Parents returns Kind/name of the databases that a workload may belong to.
func Parents(workload metav1.Object) []string {
	var parents []string
	for _, owner := range workload.GetOwnerReferences() {
		parents = append(parents, owner.Kind+"/"+owner.Name)
	}
	return append(parents, labelledParents(workload)...)
}

func labelledParents(workload metav1.Object) []string {
	var parents []string
	labels := workload.GetLabels()
	for _, p := range All() {
		if p.Operator != nil && p.Operator.ManagedBy == labels[ManagedByLabel] {
			parents = append(parents, p.Kind+"/"+labels[p.Operator.NameLabel])
		}
	}
	return parents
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
}

// Presence weighs the evidence in a namespace. open says whether the gate lets the database through.
func (d *Database) Presence(workloads Workloads, volumes []metav1.PartialObjectMetadata, open bool) Presence {
	presence := Presence{Runs: d.Runs(workloads)}
	// Workloads that a restore brought say nothing of how old their volumes are.
	restored := workloads.orphans.Has(d.String())
	for volume, use := range d.claimsAmong(volumes, presence.Runs) {
		if use == blank && !open && !presence.Runs {
			continue
		}
		presence.Volume = first(presence.Volume, volume.Name)
		if use == written && (d.youngerThan(volume) || restored || !presence.Runs) {
			presence.OldVolume = first(presence.OldVolume, volume.Name)
		}
	}
	return presence
}

func (d *Database) youngerThan(object metav1.Object) bool {
	return d.Resource.GetCreationTimestamp().After(object.GetCreationTimestamp().Time)
}

// first picks the same name whatever the order of a list, so that messages do not change.
func first(sofar, name string) string {
	if sofar == "" {
		return name
	}
	return min(sofar, name)
}
