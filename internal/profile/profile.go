// Package profile knows the databases: which Secrets each needs, how to tell that it has started,
// and what its operator must be kept from creating. Each database is one file.
package profile

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Profile describes one kind of database.
type Profile struct {
	schema.GroupVersionKind
	// Resource is the kind's plural.
	Resource string
	// Name is the part of its admission policy's name that is particular to the profile.
	Name string
	// Operator is nil if the database resource is itself the workload. Its pods are held then.
	Operator *Operator

	// References are CEL expressions for the parts of the resource that name Secrets, with
	// ObjectPlaceholder for the resource. They may not change while it bootstraps.
	References []string

	// Consults is the kind of resource that Database.Consult wants, if any.
	Consults *Kind
	// RestoreKind is the kind of resource that restores a backup into a database, if any.
	RestoreKind *Kind
	// Rollout says how changed material gets into a running database.
	Rollout Rollout

	// Progress reads a resource's status. It is cheap enough to call on every update.
	Progress func(*unstructured.Unstructured) Progress

	// read fills in what depends on the kind. It must cope with a resource that has only a name.
	read func(*Database) error
	// volume says what a PersistentVolumeClaim is to the database.
	volume func(*Database, metav1.Object) volumeUse
	// claims are the paths, under spec, of the specs of its volumes. Those may name a snapshot.
	claims []string
	// elsewhere, if set, implements Database.Elsewhere.
	elsewhere func(*Database) string
}

// Kind is a kind of resource.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the kind's plural.
	Resource string
}

// Operator says how to recognise a database's operator and what to refuse it.
type Operator struct {
	// Manager is the operator's field manager. Only an operator that makes Secrets with no sign of
	// their database needs one, and the gate then goes by names as well. The others are known by
	// their owner references and labels, because most write as just "manager".
	Manager string
	// ManagedBy is the operator's value of the label managed-by.
	ManagedBy string
	// NameLabel is the label that has the database's name on what the operator makes for it.
	// NamespaceLabel has its namespace, if those objects may be in another.
	NameLabel, NamespaceLabel string
	// Intermediate is a kind, with the database's name, that may own the workloads in its place.
	Intermediate string
	// ServiceAccounts are the names that the operator usually runs under.
	ServiceAccounts []string
	// Children are the kinds that the operator may not create while a database is held.
	Children []schema.GroupVersionResource
	// Only narrows the hold of a kind of child, by its plural, to one name.
	Only map[string]string
	// Regenerates is set if the operator replaces a missing Secret although Secrets are not among
	// its Children. They are reserved then, but not held.
	Regenerates bool
	// CopiesAnnotations is set if annotating the database would restart its pods.
	CopiesAnnotations bool
	// SecretTrigger is an annotation that wakes the operator when any Secret has it, with the
	// database's name. It is for an operator that ignores annotations on the database.
	SecretTrigger string
	// OwnSecrets are the names of Secrets that only the operator writes. They are never awaited,
	// generated or reserved. In these, Only and Prefixes, NamePlaceholder is the database's name.
	OwnSecrets []string
	// Prefixes begin the names of whatever else the operator makes for a database.
	Prefixes []string
	// CredentialKeys are keys of Secrets that the operator makes with no sign of their database.
	// A prefix cannot attribute those to a database: orders- also begins the Secrets of orders-eu.
	CredentialKeys []string
}

// Progress is how far a database has come, by its own status.
type Progress struct {
	// Bootstrapped is set once it has come up. It may be unset again during a restart or a fault.
	Bootstrapped bool
	// Signing is set while the operator has been asked to sign certificates for others.
	Signing bool

	// hasPods is set if the status shows workloads. For most operators, StatefulSets show that instead.
	hasPods bool
}

const (
	// NamePlaceholder stands for a database's name in the patterns of an Operator.
	NamePlaceholder = "<name>"
	// ObjectPlaceholder stands for the database resource in References.
	ObjectPlaceholder = "<object>"
)

// All returns every profile.
func All() []*Profile {
	return []*Profile{percona, scylla, cassandra, k8ssandra, cloudNativePG, statefulSet}
}

// OwnKind is that of the database resource.
func (p *Profile) OwnKind() Kind { return Kind{p.GroupVersionKind, p.Resource} }

func ofKind(kind string) *Profile {
	for _, p := range All() {
		if p.Kind == kind {
			return p
		}
	}
	return nil
}

// Unsupported is the error of a reference that no profile covers.
type Unsupported struct{ Field, Problem string }

func (u *Unsupported) Error() string { return u.Field + ": " + u.Problem }

// Find returns the profile that a reference asks for, or fails with Unsupported.
func Find(ref v1alpha1.DatabaseReference) (*Profile, error) {
	p := ofKind(ref.Kind)
	if p == nil {
		var kinds []string
		for _, p := range All() {
			kinds = append(kinds, p.Kind)
		}
		problem := fmt.Sprintf("%s is not supported; use one of %s", ref.Kind, finding.List(kinds))
		return nil, &Unsupported{"spec.database.kind", problem}
	}
	if ref.Group != "" && ref.Group != p.Group {
		return nil, &Unsupported{"spec.database.group", fmt.Sprintf(
			"a %s is in the group %s, not %q; correct the field or leave it out", p.Kind, p.Group, ref.Group)}
	}
	return p, nil
}

// Read works out what a database resource needs.
func (p *Profile) Read(resource *unstructured.Unstructured) *Database {
	db := &Database{Profile: p, Resource: resource, Progress: p.Progress(resource), roles: map[v1alpha1.Role]Need{}}
	db.mounted = sets.New(mountedClaims(resource.Object["spec"])...)
	db.validate(p.read(db))
	return db
}

// Expect returns a database that has not arrived yet. It needs nothing so far.
func (p *Profile) Expect(namespace, name string) *Database {
	resource := &unstructured.Unstructured{}
	resource.SetNamespace(namespace)
	resource.SetName(name)
	db := p.Read(resource)
	db.Needs, db.Pods, db.own = nil, nil, nil
	return db
}

// Database is a database resource as its profile sees it.
type Database struct {
	Profile *Profile
	// Resource has only a name and a namespace while the database does not exist.
	Resource *unstructured.Unstructured
	Progress Progress
	// Needs are the Secrets that the resource refers to. One Secret may meet several.
	Needs []Need
	// Pods describes the pods that the database will have, one for each way in which they differ.
	Pods []Pod
	// PodLabels select those pods.
	PodLabels map[string]string
	// Fault says why the resource cannot be read. Its needs are unknown then.
	Fault error
	// OptedOut is set if the gate does not apply to the resource, and says how to opt in.
	OptedOut string
	// Set is the SecretSet that the resource asks to wait for, if it names one.
	Set string
	// Parent is the K8ssandraCluster that made the resource, if any. It may be in another cluster.
	Parent types.NamespacedName
	// Contexts are the other Kubernetes clusters that the database reaches into, by the names that
	// their ClientConfigs give them.
	Contexts []string

	// Siblings are the other StatefulSets that its set covers, by name. See WithSiblings.
	Siblings []*Database
	// Receipt names a Secret to which the operator copies the passwords that it has applied, if any.
	Receipt string

	// own names Secrets that are the operator's own because of what the resource says.
	own []string
	// roles has what each of the profile's own roles asks of a Secret of this database.
	roles map[v1alpha1.Role]Need
	// idle is whether the resource asks for no workload.
	idle bool
	// claimTemplates are the names of a StatefulSet's volume claim templates.
	claimTemplates []string
	// mounted names the claims that its pods mount by name, for writing.
	mounted sets.Set[string]
}

// Maker returns how to recognise a Secret that the profile's operator made. It is zero without an operator.
func (p *Profile) Maker() ownership.Operator {
	if o := p.Operator; o != nil {
		return ownership.Operator{Kind: p.Kind, Group: p.Group, Manager: o.Manager, ManagedBy: o.ManagedBy}
	}
	return ownership.Operator{}
}

// Exists reports whether the resource has arrived.
func (d *Database) Exists() bool { return d.Resource.GetUID() != "" }

// String names the database for people.
func (d *Database) String() string { return d.ID().String() }

// LocalParent returns the ID of the Parent, or "" unless it would be in the same namespace.
func (d *Database) LocalParent() ID {
	if d.Parent.Name == "" || d.Parent.Namespace != d.Resource.GetNamespace() {
		return ""
	}
	return k8ssandra.ID(d.Parent.Name)
}

// Role returns what one of the profile's own roles asks of a Secret.
func (d *Database) Role(role v1alpha1.Role) (Need, bool) {
	need, ok := d.roles[role]
	return need, ok
}

// Roles lists the profile's own roles.
func (d *Database) Roles() []v1alpha1.Role { return slices.Sorted(maps.Keys(d.roles)) }
