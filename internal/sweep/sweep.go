// Package sweep decides what the policy Delete removes once a set is gone, and when. It does no I/O.
package sweep

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// The reasons of the events on a store.
const (
	ReasonWaiting   = "DeletionWaiting"
	ReasonCancelled = "DeletionCancelled"
	ReasonDeleted   = "Deleted"
)

// Facts is all that a decision depends on. All but the CRD and the volumes are from one namespace.
type Facts struct {
	// Store has a request for deletion.
	Store Store
	// Others has the other stores that are Related to it.
	Others []Store
	Sets   []v1alpha1.SecretSet
	// CRD is the UID of the SecretSet CRD, read after Sets. It is "" if that is gone or being deleted.
	CRD types.UID

	// Secrets has those that the store has a record of, with nil for any that does not exist.
	Secrets map[string]*corev1.Secret
	// TrustBundle is the ConfigMap that the request names, or nil.
	TrustBundle *corev1.ConfigMap

	// Served has Kind/name of each database that any store of the namespace is for.
	Served []profile.ID
	// Databases has every database resource, StatefulSets included.
	Databases []*profile.Database
	Workloads []Workload
	Claims    []metav1.PartialObjectMetadata
	// Volumes has the PersistentVolumes that were bound to a claim of the namespace.
	Volumes []Volume
}

// Store is a store's Secret and what it holds.
type Store struct {
	Secret *corev1.Secret
	// Content is nil if the store cannot be opened.
	Content *store.Store
}

// Volume is a PersistentVolume, and the name of the claim that it was bound to.
type Volume struct{ Name, Claim string }

// Plan is what to do. At most one of Cancel, Wait and Delete is set.
type Plan struct {
	// Cancel says why the request no longer counts, and is to be removed.
	Cancel string
	Wait   *Obstacle
	// Delete is in the order of deletion. The store is last, since it tells how to resume.
	Delete []metav1.Object
}

// Obstacle is an object that keeps the material from being deleted.
type Obstacle struct {
	Kind, Name string
	// Why gives the cause and the fix, as the rest of a sentence that begins with the object.
	Why string
}

func (o *Obstacle) String() string { return o.Kind + " " + o.Name + " " + o.Why }

// Related reports whether another store may be a copy of this one, or depend on its Secrets.
func Related(own, other store.Summary) bool {
	return other.Name != own.Name && sets.New(own.Secrets...).HasAny(other.Secrets...)
}

// Decide returns an empty plan while the set exists or certlatch is being uninstalled.
func Decide(f *Facts) Plan {
	if f.hasSet(f.Store) || f.CRD == "" {
		return Plan{}
	}
	if why := f.cancelReason(); why != "" {
		return Plan{Cancel: why}
	}
	m := f.material()
	for _, check := range []func(material) *Obstacle{
		f.successor, f.database, f.workload, f.claim, f.volume, unknownKind,
	} {
		if found := check(m); found != nil {
			return Plan{Wait: found}
		}
	}
	return Plan{Delete: m.objects()}
}

// cancelReason says why the request no longer counts, or returns "".
func (f *Facts) cancelReason() string {
	request := store.DeletionOf(f.Store.Secret)
	switch {
	case request.CRD != f.CRD:
		return "certlatch has been installed anew since the set asked for it"
	case request.Store != f.Store.Secret.UID:
		return "the store has been restored from a copy since the set asked for it"
	case f.Store.Content == nil:
		return "the store cannot be opened"
	}
	for _, other := range f.Others {
		if other.succeeds(f.Store) {
			return fmt.Sprintf("SecretSet %s has inherited the material, and its policy decides", other.set())
		}
	}
	return ""
}

func (f *Facts) hasSet(s Store) bool {
	return slices.ContainsFunc(f.Sets, func(set v1alpha1.SecretSet) bool { return set.Name == s.set() })
}

func (s Store) set() string {
	name, _ := store.SetOf(s.Secret.Name)
	return name
}

func (s Store) succeeds(other Store) bool {
	return s.Content != nil && other.Content != nil && s.Content.Succeeds(other.Content)
}
