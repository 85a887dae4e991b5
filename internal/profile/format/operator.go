package format

import "github.com/certlatch/certlatch/internal/profile/expr"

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
	// LocalSecrets goes with ownerless. It tells the Secrets that are always in their database's namespace.
	// Any other is held only once the controller has seen the database.
	LocalSecrets *Names `json:"localSecrets,omitempty"`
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

// Names picks some by regular expressions, in RE2's syntax.
type Names struct {
	// Matching is found in each.
	// +kubebuilder:validation:MaxLength=256
	// +required
	Matching string `json:"matching"`
	// Except is found in none.
	// +kubebuilder:validation:MaxLength=256
	Except string `json:"except,omitempty"`
}
