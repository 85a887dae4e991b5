package snapshot

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/issuer/backend"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// maxRivals are kept of the sets for one database or one Secret. Who has it is settled among the
// oldest, and all the rest are told the same.
const maxRivals = 16

// Objects are those of one namespace that have been read already, from files or from a cluster.
// Its maps are by name.
type Objects struct {
	Gate gate.State
	// MissingPolicies names those of the gate's policies that are known not to be installed.
	MissingPolicies sets.Set[string]

	// Add Databases with AddDatabase.
	Databases map[profile.ID]*profile.Database
	// Resources has those that a profile consults, and restores.
	Resources map[schema.GroupKind][]unstructured.Unstructured
	Workloads profile.Workloads
	Volumes   []metav1.PartialObjectMetadata
	// Members are those of any database, or nil if they are not known.
	Members *state.Members
	// Pods are those that read anything, with their workloads.
	Pods []reader.Pod
	// Elsewhere has other namespaces, as far as they are known.
	Elsewhere map[string]*Objects

	state.Inputs
	Claims Claims

	names    sets.Set[string]
	labelled map[string][]*profile.Database
	sets     map[indexed][]*v1alpha1.SecretSet
	stores   map[indexed][]string
}

// byShared has the sets that share a Secret, whether or not they write it.
const byShared Index = "shared"

type indexed struct {
	by    Index
	value string
}

// NewObjects returns an empty namespace.
func NewObjects() *Objects {
	return &Objects{
		MissingPolicies: sets.New[string](),
		Databases:       map[profile.ID]*profile.Database{},
		Resources:       map[schema.GroupKind][]unstructured.Unstructured{},
		Inputs: state.Inputs{
			Secrets:         map[string]*corev1.Secret{},
			ConfigMaps:      map[string]*corev1.ConfigMap{},
			ServiceAccounts: map[string]*corev1.ServiceAccount{},
		},
		Claims:   Claims{},
		names:    sets.New[string](),
		labelled: map[string][]*profile.Database{},
		sets:     map[indexed][]*v1alpha1.SecretSet{},
		stores:   map[indexed][]string{},
	}
}

// AddDatabase makes a database known. Call it once for each.
func (o *Objects) AddDatabase(db *profile.Database) {
	o.Databases[db.ID()] = db
	if db.Set != "" {
		o.labelled[db.Set] = append(o.labelled[db.Set], db)
	}
}

// AddSet makes a set known to the others. Call it again once the set's status has changed.
func (o *Objects) AddSet(set *v1alpha1.SecretSet) {
	add := func(by Index, value string) {
		if known := o.sets[indexed{by, value}]; !slices.Contains(known, set) {
			known = slices.SortedFunc(slices.Values(append(known, set)), ownership.BySeniority)
			o.sets[indexed{by, value}] = known[:min(len(known), maxRivals)]
		}
	}
	o.names.Insert(set.Name)
	add(ByDatabase, string(profile.Of(set)))
	add(ByCA, backend.Describe(set.Spec.Issuer).CA)
	for _, namespace := range share.Givers(set) {
		add(ByGiver, namespace)
	}
	if bundle := set.Spec.TrustBundle; bundle != nil {
		add(ByConfigMap, string(bundle.Name))
	}
	for _, entry := range set.Spec.Secrets {
		if entry.Source == v1alpha1.SourceGenerate || entry.From != nil {
			add(BySecret, string(entry.Name))
		}
		if len(entry.ShareWith) > 0 {
			add(byShared, string(entry.Name))
		}
	}
	for _, secret := range set.Status.Secrets {
		if secret.Owner == v1alpha1.OwnerCertlatch {
			add(BySecret, secret.Name)
		}
	}
}

// AddStore makes a store known to other sets than its own.
func (o *Objects) AddStore(secret *corev1.Secret) {
	o.Secrets[secret.Name] = secret
	summary := store.Summarize(secret)
	add := func(key indexed) { o.stores[key] = append(o.stores[key], secret.Name) }
	if summary.Database != "" {
		add(indexed{ByDatabase, string(summary.Database)})
	}
	for _, name := range summary.Secrets {
		add(indexed{BySecret, name})
	}
}

// WithoutStores returns the same objects, of which no store is known to other sets than its own.
func (o Objects) WithoutStores() *Objects {
	o.stores = nil
	return &o
}

// HasWriter reports whether a set or another resource is to write a Secret.
func (o *Objects) HasWriter(secret string) bool {
	return o.IsWrittenBySet(secret) || len(o.Claims[secret]) > 0
}

// IsWrittenBySet is HasWriter for sets alone.
func (o *Objects) IsWrittenBySet(secret string) bool {
	return len(o.sets[indexed{BySecret, secret}]) > 0
}

// List implements Lister.
func (o *Objects) List(_ context.Context, kind profile.Kind) ([]unstructured.Unstructured, error) {
	return o.Resources[kind.GroupKind()], nil
}

// Load is the function Load with the objects for a source, which cannot fail.
func (o *Objects) Load(set *v1alpha1.SecretSet) *state.Snapshot {
	source := inMemory{o, o, set.Namespace}
	snap, _ := Load(context.Background(), source, set)
	AddReaders(context.Background(), source, snap)
	return snap
}

// inMemory is the Source of some Objects. It takes a freeze that the gate lists to be in force.
type inMemory struct {
	Lister
	o         *Objects
	namespace string
}

// in returns the objects of any namespace.
func (m inMemory) in(namespace string) (*Objects, error) {
	if namespace == m.namespace {
		return m.o, nil
	}
	if other := m.o.Elsewhere[namespace]; other != nil {
		return other, nil
	}
	return NewObjects(), fmt.Errorf("namespace %s was not examined; see certlatch status", namespace)
}

func (m inMemory) Labelled(_ context.Context, set string) ([]*profile.Database, error) {
	return m.o.labelled[set], nil
}

func (m inMemory) Readers(
	_ context.Context, namespace string, objects []reader.Object, _ time.Time,
) ([]reader.Pod, error) {
	o, err := m.in(namespace)
	return reader.Reading(o.Pods, objects), err
}

func (m inMemory) Gate() gate.State { return m.o.Gate }

func (m inMemory) HasPolicy(_ context.Context, name string) (bool, error) {
	return !m.o.MissingPolicies.Has(name), nil
}

func (inMemory) IsFrozen(*profile.Database) bool { return true }

func (m inMemory) Database(_ context.Context, p *profile.Profile, name string) (*profile.Database, error) {
	return m.o.Databases[p.ID(name)], nil
}

func (m inMemory) Workloads(context.Context, *profile.Database) (profile.Workloads, error) {
	return m.o.Workloads, nil
}

func (m inMemory) Volumes(context.Context, *profile.Database) ([]metav1.PartialObjectMetadata, error) {
	return m.o.Volumes, nil
}

func (m inMemory) Members(context.Context, *profile.Database) (*state.Members, error) {
	return m.o.Members, nil
}

func (m inMemory) HasSet(_ context.Context, name string) (bool, error) {
	return m.o.names.Has(name), nil
}

func (m inMemory) SetsIn(_ context.Context, namespace string, by Index, value string) ([]*v1alpha1.SecretSet, error) {
	o, err := m.in(namespace)
	switch {
	case by == ByGiver:
		// A receiver that is not known is no fault of the giver's.
		err = nil
	case by == BySecret && namespace != m.namespace:
		by = byShared
	}
	return o.sets[indexed{by, value}], err
}

func (m inMemory) Stores(_ context.Context, by Index, value string) ([]string, error) {
	return m.o.stores[indexed{by, value}], nil
}

func (m inMemory) Secret(_ context.Context, name string) (*corev1.Secret, error) {
	return m.o.Secrets[name], nil
}

func (m inMemory) Inputs(_ context.Context, wanted Wanted) (state.Inputs, error) {
	inputs := m.o.Inputs
	inputs.Secrets, inputs.ConfigMaps = map[string]*corev1.Secret{}, map[string]*corev1.ConfigMap{}
	for _, key := range wanted.All().Secrets {
		o, _ := m.in(state.NamespaceOf(key, m.namespace))
		inputs.Secrets[key] = o.Secrets[path.Base(key)]
	}
	for _, key := range wanted.All().ConfigMaps {
		o, _ := m.in(state.NamespaceOf(key, m.namespace))
		inputs.ConfigMaps[key] = o.ConfigMaps[path.Base(key)]
	}
	return inputs, nil
}

func (m inMemory) Claims(context.Context) (Claims, error) { return m.o.Claims, nil }
