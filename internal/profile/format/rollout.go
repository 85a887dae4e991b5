package format

import "github.com/certlatch/certlatch/internal/profile/expr"

// Rollout says how changed Secrets get into a running database. Give one of restart, restartsItself and
// reloads. With none, restarts are left to the user.
type Rollout struct {
	// Restart is how certlatch has the operator restart the pods.
	Restart *Restart `json:"restart,omitempty"`
	// RestartsItself is set if the operator restarts the pods when a certificate changes.
	RestartsItself bool `json:"restartsItself,omitempty"`
	// PodHashes are for such an operator, and imply restartsItself. They name, by role, the
	// annotation of a pod that has the MD5 of the Secret's data, as Go's fmt.Println writes that.
	// +kubebuilder:validation:MaxProperties=16
	PodHashes map[string]LabelKey `json:"podHashes,omitempty"`
	// Reloads are for pods that take up certificates in place. They give, by role, the resource
	// version of the Secret of which the operator has told them.
	// +kubebuilder:validation:MaxProperties=16
	Reloads map[string]expr.Text `json:"reloads,omitempty"`
	// ReloadsWithin is for pods that look for new certificates by themselves. It says how often, as in 30s or 5m.
	// +kubebuilder:validation:Pattern=`^[1-9][0-9]{0,3}[sm]$`
	ReloadsWithin string `json:"reloadsWithin,omitempty"`
	// Poolers are resources whose pods have the database's certificates, and reload them when the resource changes.
	Poolers *Poolers `json:"poolers,omitempty"`
	// Elsewhere says why some members cannot be seen from the database's namespace, as in "has
	// members in another cluster". It is empty if all can.
	Elsewhere expr.Text `json:"elsewhere,omitempty"`
	// Receipt names a Secret to which the operator copies the passwords that it has applied.
	Receipt expr.Text `json:"receipt,omitempty"`
	// Passwords are those that the operator sets in the running database when they change. No other is ever changed.
	// +kubebuilder:validation:MaxItems=16
	Passwords []Passwords `json:"passwords,omitempty"`
}

// Restart is a field of the resource whose change has the operator restart the pods one by one.
type Restart struct {
	// Field is the path of a string, a key at a time. It is the one part of the spec that certlatch may write.
	// +kubebuilder:validation:MinItems=2
	// +kubebuilder:validation:MaxItems=12
	// +required
	Field []LabelKey `json:"field"`
	// PodAnnotation has that string on a new pod.
	// +required
	PodAnnotation LabelKey `json:"podAnnotation"`
	// PodSpec is the path of a pod's spec that must exist once the field does. certlatch adds one with no containers.
	// +kubebuilder:validation:MinItems=2
	// +kubebuilder:validation:MaxItems=12
	PodSpec []LabelKey `json:"podSpec,omitempty"`
}

// Poolers is a kind of resource whose pods stand between a database and its clients.
type Poolers struct {
	Resource `json:",inline"`
	// PodLabel tells their pods from the database's, whose labels they have too.
	// +required
	PodLabel LabelKey `json:"podLabel"`
	// Belongs is true if the resource in the variable other is this database's.
	// +required
	Belongs expr.Condition `json:"belongs"`
	// Loaded has an item NAME=VERSION for each Secret of which its pods were last told.
	// +kubebuilder:validation:MaxItems=8
	// +required
	Loaded []expr.Text `json:"loaded"`
}

// Passwords are some that the operator applies.
type Passwords struct {
	// Roles are those of their Secrets.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +required
	Roles []Role `json:"roles"`
	// Applied is true once the operator shows that it has applied the change in the variable change.
	// The default is at once.
	Applied expr.Condition `json:"applied,omitempty"`
}
