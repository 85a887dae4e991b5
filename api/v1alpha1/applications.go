package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NamespaceName is the name of a namespace.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
type NamespaceName string

// Recipient is someone who may ask for a copy.
type Recipient struct {
	// Namespace may have a copy, if a set there asks for one.
	// +required
	Namespace NamespaceName `json:"namespace"`
}

// TrustBundleReference names the trust bundle of a set in another namespace.
type TrustBundleReference struct {
	// Namespace is that of the other set.
	// +required
	Namespace NamespaceName `json:"namespace"`

	// Name is the other set's trustBundle.name.
	// +required
	Name SecretName `json:"name"`
}

// Sharing is what a set that gives a Secret or a trust bundle, and one that copies it, tell each other.
type Sharing struct {
	// OfferedVersion is the resourceVersion that has passed the checks, and that others may copy.
	// +optional
	OfferedVersion string `json:"offeredVersion,omitempty"`

	// RestartObstacle says why the readers of a copy are not to be restarted on it yet.
	// +optional
	RestartObstacle string `json:"restartObstacle,omitempty"`

	// Copies lists those that other sets keep, as namespace/name.
	// +listType=atomic
	// +optional
	Copies []string `json:"copies,omitempty"`

	// LoadedVersion is the resourceVersion of a copy's source, while every reader of the copy has that.
	// +optional
	LoadedVersion string `json:"loadedVersion,omitempty"`
}

// ReaderStatus reports on a workload that has yet to load a change.
type ReaderStatus struct {
	// Kind is that of the workload, such as Deployment, or Pod for a pod that has none.
	// +required
	Kind string `json:"kind"`

	// Namespace is the workload's.
	// +required
	Namespace string `json:"namespace"`

	// Name is the workload's.
	// +required
	Name string `json:"name"`

	// Objects are those of the set in which it is behind, as Secret/name or ConfigMap/name.
	// +listType=atomic
	// +required
	Objects []string `json:"objects"`

	// State is Restarting or Reloading while it may catch up by itself, and Behind if someone has to act.
	// +required
	State ReaderState `json:"state"`

	// Since is when the first change came that it has not loaded.
	// +required
	Since metav1.Time `json:"since"`

	// Expiry is that of the certificate which it has loaded, if that has been replaced.
	// +optional
	Expiry *metav1.Time `json:"expiry,omitempty"`

	// Message gives the cause and the fix.
	// +required
	Message string `json:"message"`
}

// ReaderState sums up a reader that has yet to load a change.
type ReaderState string

// The values of ReaderState.
const (
	ReaderBehind     ReaderState = "Behind"
	ReaderRestarting ReaderState = "Restarting"
	ReaderReloading  ReaderState = "Reloading"
)
