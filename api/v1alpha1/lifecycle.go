package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Mode says whether certlatch goes ahead by itself.
//
// +kubebuilder:validation:Enum=Automatic;Manual
type Mode string

// The values of Mode.
const (
	Automatic Mode = "Automatic"
	Manual    Mode = "Manual"
)

// Restart says who restarts a database's pods when its certificates change.
type Restart struct {
	// Mode is Automatic, the default, or Manual to have certlatch only report that pods need a
	// restart. Some operators restart them either way.
	// +optional
	Mode Mode `json:"mode,omitempty"`
}

// Rotation configures the change from one CA to another.
type Rotation struct {
	// Approval is Automatic, the default, or Manual. With Manual, the certificates of a new CA wait
	// until status.rotation.overrideToken is in spec.overrides, so that clients can get the new root
	// first.
	// +optional
	Approval Mode `json:"approval,omitempty"`
}

// TrustBundle names a ConfigMap for clients.
//
// +kubebuilder:validation:XValidation:rule="!has(self.from) || !has(self.shareWith)",message="a copy from another namespace cannot be shared on; have the set that it comes from share it",fieldPath=".shareWith"
type TrustBundle struct {
	// Name is the ConfigMap, in the set's namespace. Its key ca.crt has every CA that the set's
	// certificates need, and gets a new CA before any certificate depends on it.
	// +required
	Name SecretName `json:"name"`

	// From makes the ConfigMap a copy of the trust bundle of a set in another namespace, in place of
	// this set's own CAs. That set must list this set's namespace under trustBundle.shareWith.
	// +optional
	From *TrustBundleReference `json:"from,omitempty"`

	// ShareWith lists the namespaces whose sets may copy the bundle, with trustBundle.from. Only
	// someone who may read the namespace's Secrets can set it.
	// +listType=map
	// +listMapKey=namespace
	// +kubebuilder:validation:MaxItems=64
	// +optional
	ShareWith []Recipient `json:"shareWith,omitempty"`
}

// Deletion says what becomes of a set's material when the set is deleted.
type Deletion struct {
	// Policy is Retain, the default, or Delete to remove the Secrets that certlatch made, the store
	// and the trust bundle. The set itself goes at once. The rest follows when no database, workload
	// or volume that may depend on it is left, and no set claims it.
	// +kubebuilder:validation:Enum=Retain;Delete
	// +required
	Policy DeletionPolicy `json:"policy"`
}

// DeletionPolicy is Retain or Delete.
type DeletionPolicy string

// The values of DeletionPolicy.
const (
	DeletionRetain DeletionPolicy = "Retain"
	DeletionDelete DeletionPolicy = "Delete"
)

// RotationStatus describes a change of CA that is under way.
type RotationStatus struct {
	// Step is Trust (both roots are trusted), Switch (the new certificates are delivered) or Drop
	// (the old root is removed).
	// +required
	Step RotationStep `json:"step"`

	// Since is when the step began.
	// +required
	Since metav1.Time `json:"since"`

	// Message says why the CA changes, and what the step waits for.
	// +required
	Message string `json:"message"`

	// OverrideToken is present while the step waits for an approval, or for a reader or another set
	// that may never follow. Add it to spec.overrides to go on.
	// +optional
	OverrideToken string `json:"overrideToken,omitempty"`
}

// RotationStep is one of the three steps of a change of CA.
type RotationStep string

// The values of RotationStep, in their order.
const (
	StepTrust  RotationStep = "Trust"
	StepSwitch RotationStep = "Switch"
	StepDrop   RotationStep = "Drop"
)

// SharedCAStatus tells the other sets that sign with the same CA how far this one has come.
type SharedCAStatus struct {
	// Key identifies the CA, by a digest of its public key.
	// +required
	Key string `json:"key"`

	// Completed is Trust once all the set's pods and readers trust the CA, and Switch once they also
	// have certificates from no other. It is absent before that.
	// +optional
	Completed RotationStep `json:"completed,omitempty"`
}

// RequestStatus acknowledges an annotation that asks for new material.
type RequestStatus struct {
	// Annotation is the annotation's name.
	// +required
	Annotation string `json:"annotation"`

	// Value is the value that was seen.
	// +required
	Value string `json:"value"`

	// Due names the Secrets that have yet to get what the annotation asks for.
	// +listType=set
	// +optional
	Due []string `json:"due,omitempty"`
}
