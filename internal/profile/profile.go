// Package profile knows the databases: which Secrets each needs, how to tell that it has started,
// and what its operator must be kept from creating. Each is one file, in the format of package format.
package profile

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile/format"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Profile describes one kind of database.
type Profile struct {
	schema.GroupVersionKind
	// Resource is the kind's plural.
	Resource string
	// Name is the part of its admission policy's name that is particular to the profile.
	Name string
	// IsAdded is set for an administrator's profile, and not for a built-in one.
	IsAdded bool
	// Operator is nil if the database resource is itself the workload. Its pods are held then.
	Operator *Operator
	// Probe is YAML for the least spec that passes the kind's schema, or "".
	Probe string

	// ParentKind is that of a Database's Parent, if it can have one.
	ParentKind schema.GroupKind
	// Consults are the kinds of resource that Database.Consult may want.
	Consults []Kind
	// RestoreKind is the kind of resource that restores a backup into a database, if any.
	RestoreKind *Kind
	// Rollout says how changed material gets into a running database.
	Rollout Rollout

	file     *format.Profile
	compiled func() *format.Compiled
	strategy strategy
}

// OtherKinds returns those that must be watched for its databases' sake.
func (p *Profile) OtherKinds() []Kind {
	if p.RestoreKind == nil {
		return p.Consults
	}
	return append(slices.Clip(p.Consults), *p.RestoreKind)
}

// Source returns where the profile was written, and how.
func (p *Profile) Source() format.Source { return p.file.Source }

// Kind is a kind of resource.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the kind's plural.
	Resource string
}

// Operator says how to recognise a database's operator and what to refuse it. format.Operator
// explains the fields.
type Operator struct {
	// Manager is its field manager, or "" if that is just "manager".
	Manager, ManagedBy        string
	NameLabel, NamespaceLabel string
	Intermediate              string
	ServiceAccounts           []string
	Children                  []schema.GroupVersionResource
	// Only narrows the hold of a kind of child, by its plural, to one name.
	Only                           map[string]string
	Regenerates, CopiesAnnotations bool
	SecretTrigger                  string
	// In OwnSecrets, Prefixes and Only, NamePlaceholder is the database's name.
	OwnSecrets, Prefixes []string
	CredentialKeys       []string

	Ownerless, CreatesFirst bool
	LocalSecrets            *format.Names
	// Wake is nil if an annotation is enough.
	Wake *Wake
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

// NamePlaceholder stands for a database's name in the patterns of an Operator.
const NamePlaceholder = "${name}"

// OwnKind is that of the database resource.
func (p *Profile) OwnKind() Kind { return Kind{p.GroupVersionKind, p.Resource} }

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
	// PodLabels are on all those pods. Selects tells them from any others that have the same.
	PodLabels map[string]string
	// Fault says why the resource cannot be read. Its needs are unknown then.
	Fault error
	// OptedOut is set if the gate does not apply to the resource, and says how to opt in.
	OptedOut string
	// Set is the SecretSet that the resource asks to wait for, if it names one.
	Set string
	// Parent is the database of the profile's ParentKind that made the resource, if any. It may be in another cluster.
	Parent types.NamespacedName
	// Contexts name the other Kubernetes clusters that the database reaches into.
	Contexts []string
	// Awaits names the resources that it refers to and that do not exist. They may name more Secrets.
	Awaits []string

	// Siblings are the other StatefulSets that its set covers, by name. See WithSiblings.
	Siblings []*Database
	// Receipt names a Secret to which the operator copies the passwords that it has applied, if any.
	Receipt string

	// podChoices has further labels of its pods, each with the values that it may have.
	podChoices map[string][]string
	// own names Secrets that are the operator's own because of what the resource says.
	own []string
	// roles has what each of the profile's own roles asks of a Secret of this database.
	roles map[v1alpha1.Role]Need
	// idle is whether the resource asks for no workload.
	idle bool
	// instances implements Instances.
	instances int
	// related has the names of the resources that it refers to, for each of the profile's related kinds.
	related [][]string
	// claims recognises its volumes, unless a strategy does.
	claims claimRule
	// claimTemplates are the names of a StatefulSet's volume claim templates.
	claimTemplates []string
	// clues are those of a StatefulSet's own pods, by Secret.
	clues map[string]*Clues
	// mounted names the claims that its pods mount by name, for writing.
	mounted sets.Set[string]
}

// Maker returns how to recognise a Secret that the profile's operator made. It is zero without an operator.
func (p *Profile) Maker() ownership.Operator {
	if o := p.Operator; o != nil {
		return ownership.Operator{
			Kind: p.Kind, Group: p.Group, Manager: o.Manager, ManagedBy: o.ManagedBy,
			TakesOver: p.TakesOver(),
		}
	}
	return ownership.Operator{}
}

// TakesOver reports whether the operator becomes the owner of some Secret whoever wrote it.
func (p *Profile) TakesOver() bool {
	return slices.ContainsFunc(p.file.Secrets, func(s format.Secret) bool { return s.TakenOver })
}

// TakenOverLabels returns the fixed labels that the profile gives to every such Secret.
func (p *Profile) TakenOverLabels() map[string]string {
	takenOver := slices.DeleteFunc(slices.Clone(p.file.Secrets), func(s format.Secret) bool { return !s.TakenOver })
	shared := map[string]string{}
	for key, value := range takenOver[0].Labels {
		differs := func(s format.Secret) bool { return s.Labels[key] != value }
		if len(validation.IsValidLabelValue(string(value))) == 0 && !slices.ContainsFunc(takenOver, differs) {
			shared[key] = string(value)
		}
	}
	return shared
}

// Neighbours returns what the profile says of the operator's other kinds, or nil.
func (p *Profile) Neighbours() *format.Neighbours {
	if p.file.Operator == nil {
		return nil
	}
	return p.file.Operator.Neighbours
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
	return NewID(d.Profile.ParentKind, d.Parent.Name)
}

// Role returns what one of the profile's own roles asks of a Secret.
func (d *Database) Role(role v1alpha1.Role) (Need, bool) {
	need, ok := d.roles[role]
	return need, ok
}

// Roles lists the profile's own roles.
func (d *Database) Roles() []v1alpha1.Role { return slices.Sorted(maps.Keys(d.roles)) }
