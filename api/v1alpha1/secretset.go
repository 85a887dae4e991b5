package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SecretSet looks after the TLS and credential Secrets of one database. It waits for those that others
// issue, generates the rest, and holds the database until all of them are right.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=sset
// +kubebuilder:printcolumn:name="Database",type=string,JSONPath=`.spec.database.name`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.database.kind`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Released",type=string,JSONPath=`.status.conditions[?(@.type=="Released")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="metadata.name may have at most 63 characters, because it is used as a label value"
type SecretSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which Secrets the database needs and who provides each.
	// +required
	Spec SecretSetSpec `json:"spec"`

	// Status reports what the set waits for. All of it can be rebuilt.
	// +kubebuilder:default={"observedGeneration":-1}
	// +optional
	Status SecretSetStatus `json:"status,omitzero"`
}

// SecretSetList is a list of SecretSets.
//
// +kubebuilder:object:root=true
type SecretSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SecretSet `json:"items"`
}

// SecretSetSpec says which Secrets a database needs and who provides each.
//
// +kubebuilder:validation:XValidation:rule="has(self.database) || (has(self.secrets) && self.secrets.size() > 0) || (has(self.trustBundle) && has(self.trustBundle.from))",message="give spec.database, spec.secrets or both, or spec.trustBundle.from"
type SecretSetSpec struct {
	// Database is the database to hold, in the set's namespace. It need not exist yet, and can have
	// only one set. Without this field the set only provides Secrets. Once the database has started,
	// changing or removing this field needs an override. A StatefulSet brings along every other
	// whose pods have the label certlatch.io/set with this set's name.
	// +optional
	Database *DatabaseReference `json:"database,omitempty"`

	// Unlisted says what to do about Secrets that the database needs and that are not listed in
	// secrets: Wait for someone else to write them, or Generate them. The default is Wait.
	// +kubebuilder:default=Wait
	// +optional
	Unlisted UnlistedPolicy `json:"unlisted,omitempty"`

	// Issuer chooses who signs generated certificates. Give exactly one of its fields, or omit it for
	// the set's built-in CA. If the issuer fails, certlatch waits for it and never uses another.
	// +optional
	Issuer *Issuer `json:"issuer,omitempty"`

	// Secrets lists Secrets by the name under which the database reads them, and says who provides
	// each.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Secrets []SecretEntry `json:"secrets,omitempty"`

	// Freeze configures the time during the database's first start in which its Secrets may not change.
	// +optional
	Freeze *Freeze `json:"freeze,omitempty"`

	// Restart says who restarts the database's pods when its certificates change.
	// +optional
	Restart *Restart `json:"restart,omitempty"`

	// Rotation configures the change from one CA to another.
	// +optional
	Rotation *Rotation `json:"rotation,omitempty"`

	// TrustBundle publishes the set's CAs in a ConfigMap, for clients.
	// +optional
	TrustBundle *TrustBundle `json:"trustBundle,omitempty"`

	// Deletion says what becomes of the Secrets and the store when the set is deleted. By default
	// they stay.
	// +optional
	Deletion *Deletion `json:"deletion,omitempty"`

	// Overrides give consent to something that certlatch will not do by itself, such as replacing a
	// lost password. Each is for one event, so an override that is left in git cannot act twice.
	// +listType=map
	// +listMapKey=token
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Overrides []Override `json:"overrides,omitempty"`
}

// DatabaseReference names a database resource.
type DatabaseReference struct {
	// Group is the resource's API group. It may be left out while the kind is unambiguous.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Group string `json:"group,omitempty"`

	// Kind is that of the database resource, such as StatefulSet. The controller must have a profile
	// for it, either built in or from the cluster's administrator.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9]*$`
	// +required
	Kind string `json:"kind"`

	// Name is the resource's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +required
	Name string `json:"name"`
}

// UnlistedPolicy says who provides the Secrets that a set does not list.
//
// +kubebuilder:validation:Enum=Wait;Generate
type UnlistedPolicy string

// The values of UnlistedPolicy.
const (
	UnlistedWait     UnlistedPolicy = "Wait"
	UnlistedGenerate UnlistedPolicy = "Generate"
)

// Freeze keeps a database's Secrets, and its references to them, as they are while it bootstraps.
type Freeze struct {
	// Timeout ends the freeze even if the database never becomes ready. The default is 30m, the maximum
	// is 24h, and 0s turns the freeze off. A change does not affect a freeze that has begun.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}([.][0-9]+)?(h|m|s))+$') && duration(self) <= duration('24h')",message="must be at most 24h, in the units h, m and s, such as 45m"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// Override gives consent to one event.
type Override struct {
	// Token is copied from a field named overrideToken in the status. That of a Secret consents to what
	// its message describes, that of the freeze ends it, that of a rotation approves a step, and
	// status.overrideToken moves the set to another database.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +required
	Token string `json:"token"`
}
