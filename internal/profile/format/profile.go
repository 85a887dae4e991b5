// Package format defines the file in which a profile is written, and reads it.
//
// +groupName=profile.certlatch.io
// +versionName=v1
// +kubebuilder:validation:Optional
package format

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/profile/expr"
)

// The apiVersion and the kind of the file. It is no resource of a cluster.
const (
	APIVersion = "profile.certlatch.io/v1"
	Kind       = "Profile"
)

// Profile describes one kind of database to certlatch.
type Profile struct {
	metav1.TypeMeta `json:",inline"`
	// The name goes into those of the profile's admission policies.
	// +required
	metav1.ObjectMeta `json:"metadata"`

	// Database is the kind of resource that stands for a database.
	// +required
	Database Database `json:"database"`
	// Strategy names code that adds what data cannot say. The built-in profiles of the same names use these.
	// +kubebuilder:validation:Enum=statefulset;k8ssandra
	Strategy string `json:"strategy,omitempty"`
	// Variables name the results of expressions. Each may use those before it.
	// +kubebuilder:validation:MaxItems=64
	Variables []Variable `json:"variables,omitempty"`
	// Operator says how to know the operator, and what to refuse it. Only the strategy statefulset has none.
	Operator *Operator `json:"operator,omitempty"`
	// Parent is a database of another kind whose operator may have made this one, and supplies its Secrets then.
	Parent *Parent `json:"parent,omitempty"`
	// Secrets are those whose content certlatch understands, and can generate.
	// +kubebuilder:validation:MaxItems=128
	Secrets []Secret `json:"secrets,omitempty"`
	// Supplied are the Secrets whose content only someone else can know. They are awaited and never generated.
	// +kubebuilder:validation:MaxItems=128
	Supplied []Supplied `json:"supplied,omitempty"`
	// Related are other resources that the database refers to, and that name Secrets in their turn.
	// +kubebuilder:validation:MaxItems=8
	Related []Related `json:"related,omitempty"`
	// Status tells how far a database has come.
	// +required
	Status Status `json:"status"`
	// Volumes tells which PersistentVolumeClaims hold a database's data. By default they are those
	// that have its name in the operator's nameLabel.
	Volumes Volumes `json:"volumes,omitzero"`
	// Pods describes the database's pods.
	Pods Pods `json:"pods,omitzero"`
	// Restore is the kind of resource that fills a database from a backup, with the passwords of that time.
	Restore *Restore `json:"restore,omitempty"`
	// Rollout says how changed Secrets get into a running database.
	Rollout Rollout `json:"rollout,omitzero"`

	// Source is where the profile was written.
	Source Source `json:"-"`
}

// Resource names a kind of resource.
type Resource struct {
	// Group is its API group.
	// +required
	Group DNSName `json:"group"`
	// Version is one that the cluster serves.
	// +required
	Version Word `json:"version"`
	// Kind is its kind.
	// +required
	Kind Word `json:"kind"`
	// Resource is its plural, as kubectl api-resources shows it.
	// +required
	Resource DNSName `json:"resource"`
}

// Database is the kind that a profile covers.
type Database struct {
	Resource `json:",inline"`
	// Probe is YAML for the least spec that passes the kind's schema. certlatch doctor sends it in a
	// dry run, to see whether the operator's webhooks answer.
	// +kubebuilder:validation:MaxLength=4096
	Probe string `json:"probe,omitempty"`
}

// Variable names the result of an expression.
type Variable struct {
	// Name is what later expressions call it.
	// +required
	Name Word `json:"name"`
	// Value is CEL.
	// +required
	Value expr.Value `json:"value"`
}

// Operator says how to know an operator, and what to refuse it. Most of it goes into admission
// policies, which is why it takes names and not expressions.
type Operator struct {
	// ServiceAccounts are the names that the operator usually runs under, in any namespace.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +required
	ServiceAccounts []DNSName `json:"serviceAccounts"`
	// FieldManager is the operator's name in managedFields, if no other program has the same. Leave
	// it out if that is just "manager".
	FieldManager LabelValue `json:"fieldManager,omitempty"`
	// ManagedBy is the operator's value of the label app.kubernetes.io/managed-by, if it sets that.
	ManagedBy LabelValue `json:"managedBy,omitempty"`
	// NameLabel is the label that has the database's name on what the operator makes for it.
	// +required
	NameLabel LabelKey `json:"nameLabel"`
	// NamespaceLabel has the database's namespace, if those objects may be in another.
	NamespaceLabel LabelKey `json:"namespaceLabel,omitempty"`
	// Ownerless is set if its children have no owner reference, so that only nameLabel ties them to a database.
	Ownerless bool `json:"ownerless,omitempty"`
	// Intermediate is a kind of the same group, with the database's name, that may own the workloads in its place.
	Intermediate Word `json:"intermediate,omitempty"`
	// Children are what the operator may not create while a database is held. One of them must come
	// before the first pod, and the operator must try it again after a refusal. List secrets too if
	// the operator makes up a missing one before then.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +required
	Children []Child `json:"children"`
	// Regenerates is set if the operator replaces a missing Secret although secrets are not among its
	// children. They are reserved then, but not held.
	Regenerates bool `json:"regenerates,omitempty"`
	// CreatesFirst is set if it sends a create for a Secret that may exist, and reads that on being told so. The gate
	// would answer before the API server does, and so refuses only the create of one that it has seen to be missing.
	CreatesFirst bool `json:"createsFirst,omitempty"`
	// Wake is for an operator that an annotation does not bring to a whole pass.
	Wake *Wake `json:"wake,omitempty"`
	// CopiesAnnotations is set if annotating the database would restart its pods. certlatch then wakes
	// the operator through managedFields.
	CopiesAnnotations bool `json:"copiesAnnotations,omitempty"`
	// SecretTrigger is an annotation that wakes the operator when any Secret has it, with the
	// database's name. It is for an operator that ignores annotations on the database.
	SecretTrigger LabelKey `json:"secretTrigger,omitempty"`
	// OwnSecrets are the Secrets that only the operator writes. They are never awaited, generated or reserved.
	// +kubebuilder:validation:MaxItems=32
	OwnSecrets []Pattern `json:"ownSecrets,omitempty"`
	// AlsoOwns are further Secrets of its own, whose names depend on the spec.
	// +kubebuilder:validation:MaxItems=32
	AlsoOwns []expr.Text `json:"alsoOwns,omitempty"`
	// Prefixes are for an operator that makes objects with neither an owner reference nor a label.
	// They begin the names of those, and end in ${name}-. They need fieldManager.
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9.-]*\$\{name\}-$`
	Prefixes []string `json:"prefixes,omitempty"`
	// CredentialKeys go with prefixes. They are keys of Secrets that a prefix must not attribute to a
	// database, since orders- also begins the Secrets of orders-eu.
	// +kubebuilder:validation:MaxItems=32
	CredentialKeys []DataKey `json:"credentialKeys,omitempty"`
	// Neighbours takes the place of prefixes for an operator that also makes such Secrets for resources
	// of other kinds, which must not be refused. It needs fieldManager.
	Neighbours *Neighbours `json:"neighbours,omitempty"`
}

// Wake is a number in the spec that certlatch sets and at once removes again, to wake the operator of a
// database that is released and has no workload.
type Wake struct {
	// Parent is the path of the object that has the number, a key at a time.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=12
	// +required
	Parent []LabelKey `json:"parent"`
	// Keys are those that will do. certlatch takes the first that the resource does not use.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +required
	Keys []LabelKey `json:"keys"`
	// Value must be one that no user would set, because certlatch removes it from any released database.
	// +required
	Value int64 `json:"value"`
	// When is true if the operator may be woken now. The default is always.
	When expr.Condition `json:"when,omitempty"`
}

// Neighbours tells a database's Secrets from those of the operator's other kinds, before certlatch has
// seen the database. One that neither field fits passes once some database of the namespace is let through.
type Neighbours struct {
	// FirstSuffix follows the database's name in the default name of the first Secret that is made for it.
	// +required
	FirstSuffix Suffix `json:"firstSuffix"`
	// Suffixes end the default names of the Secrets of the other kinds.
	// +kubebuilder:validation:MaxItems=16
	Suffixes []Suffix `json:"suffixes,omitempty"`
}

// Suffix ends the name of an object.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9.-]+$`
type Suffix string

// Child is a kind of resource that the gate holds back.
type Child struct {
	// Group is its API group. Leave it out for the core group.
	Group DNSName `json:"group,omitempty"`
	// Version is one that the cluster serves.
	// +required
	Version Word `json:"version"`
	// Resource is its plural.
	// +required
	Resource DNSName `json:"resource"`
	// Only narrows the hold to one name.
	Only Pattern `json:"only,omitempty"`
}

// Parent is a kind of database whose operator makes resources of this kind.
type Parent struct {
	// Group is the parent's API group.
	// +required
	Group DNSName `json:"group"`
	// Kind is the parent's kind.
	// +required
	Kind Word `json:"kind"`
	// Name is the parent's, or empty if this resource has none.
	// +required
	Name expr.Text `json:"name"`
	// Namespace is the parent's. It may be in another cluster.
	// +required
	Namespace expr.Text `json:"namespace"`
}

// Status tells how far a database has come. A condition that fails to evaluate is false.
type Status struct {
	// Ready is true once the database has come up, which ends the freeze.
	// +required
	Ready expr.Condition `json:"ready"`
	// Started is true once it has workloads. A StatefulSet that it owns counts without this.
	Started expr.Condition `json:"started,omitempty"`
	// Idle is true if it asks for no workload, so that waking its operator is pointless.
	Idle expr.Condition `json:"idle,omitempty"`
	// Signing is true while the operator is asked to sign certificates for others.
	Signing expr.Condition `json:"signing,omitempty"`
}

// Volumes tells which claims hold a database's data.
type Volumes struct {
	// Labels must all be on a claim, each with one of the values.
	// +kubebuilder:validation:MaxProperties=8
	Labels map[string][]expr.Text `json:"labels,omitempty"`
	// NamePrefixes begin the names of its claims. They count for a claim that lacks the operator's nameLabel.
	// +kubebuilder:validation:MaxItems=8
	NamePrefixes []expr.Text `json:"namePrefixes,omitempty"`
	// NeedSpec is set if the database's name is not enough to work those out.
	NeedSpec bool `json:"needSpec,omitempty"`
	// ClaimSpecs are the fields that have the spec of a claim. A dataSource there means old data.
	// +kubebuilder:validation:MaxItems=16
	ClaimSpecs []Path `json:"claimSpecs,omitempty"`
	// FromBackup is true while the spec has them filled from a backup, with the passwords of that time.
	FromBackup expr.Condition `json:"fromBackup,omitempty"`
}

// Pods describes a database's pods.
type Pods struct {
	// Labels select them. The default is the operator's nameLabel.
	// +kubebuilder:validation:MaxProperties=8
	Labels map[string]expr.Text `json:"labels,omitempty"`
	// LabelChoices narrow that. A pod must have each of these labels too, with one of the values.
	// +kubebuilder:validation:MaxProperties=8
	LabelChoices map[string][]expr.Text `json:"labelChoices,omitempty"`
	// Count is how many the resource asks for, if they belong to no StatefulSet.
	Count expr.Text `json:"count,omitempty"`
	// ServiceAccounts are those that they run under. The default is default.
	// +kubebuilder:validation:MaxItems=16
	ServiceAccounts []expr.Text `json:"serviceAccounts,omitempty"`
	// PullSecrets are those that they list.
	// +kubebuilder:validation:MaxItems=16
	PullSecrets []expr.Text `json:"pullSecrets,omitempty"`
	// Images are those that the resource names, against which a pull secret is checked.
	// +kubebuilder:validation:MaxItems=32
	Images []Image `json:"images,omitempty"`
}

// Image is an image that a field names.
type Image struct {
	// Field has its name.
	// +required
	Field Path `json:"field"`
	// When is true if the pods run it. The default is always.
	When expr.Condition `json:"when,omitempty"`
	// Name is its whole name, if the field has only a part of that.
	Name expr.Text `json:"name,omitempty"`
}

// Restore is a kind of resource that fills a database from a backup.
type Restore struct {
	Resource `json:",inline"`
	// Pending is true if the resource in the variable other is yet to fill this database.
	// +required
	Pending expr.Condition `json:"pending"`
}

// Word is a kind, a version or the name of a variable.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
type Word string

// DNSName is the name of an object or of an API group.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
type DNSName string

// Pattern is the name of an object, in which ${name} may stand once for that of the database.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:Pattern=`^[a-z0-9.-]*(\$\{name\}[a-z0-9.-]*)?$`
type Pattern string

// LabelKey is the key of a label, an annotation or a field.
// +kubebuilder:validation:MaxLength=317
// +kubebuilder:validation:Pattern=`^([a-z0-9][-a-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9_.]*$`
type LabelKey string

// LabelValue is the value of a label, or the name of a field manager.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.]*$`
type LabelValue string

// DataKey is a key of a Secret's data.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_.]+$`
type DataKey string

// Role is what a SecretSet's entry calls a Secret's purpose.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z][A-Za-z0-9]*$`
type Role string
