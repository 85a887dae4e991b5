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
