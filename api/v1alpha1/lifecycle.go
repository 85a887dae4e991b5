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
	// restart. Percona's operator restarts them either way.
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
type TrustBundle struct {
	// Name is the ConfigMap, in the set's namespace. Its key ca.crt has every CA that the set's
	// certificates need, and gets a new CA before any certificate depends on it.
	// +required
	Name SecretName `json:"name"`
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

	// OverrideToken is present while the step waits for an approval. Add it to spec.overrides.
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
