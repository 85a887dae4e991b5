package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SecretSetStatus reports on a set in the way that kstatus expects.
type SecretSetStatus struct {
	// ObservedGeneration is the generation that this status describes, or -1 until the controller has
	// seen the set.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready (every Secret known so far is present and valid), Released (the
	// database's operator has been let through), InUse (its pods and every reader have the
	// Secrets as they are now), Published (the trust bundle is current), and, while they are true, Reconciling (the set
	// waits) and Stalled (the spec has a fault).
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Secrets reports on every Secret of the set, listed or not.
	// +listType=map
	// +listMapKey=name
	// +optional
	Secrets []SecretStatus `json:"secrets,omitempty"`

	// TrustBundle is present while the trust bundle is shared, or is a copy.
	// +optional
	TrustBundle *Sharing `json:"trustBundle,omitempty"`

	// Readers lists the workloads that have yet to load a change, at most 64, here and in the
	// namespaces that have copies. Those that need a person come first.
	// +listType=atomic
	// +optional
	Readers []ReaderStatus `json:"readers,omitempty"`

	// OverrideToken is present while Ready has the reason DatabaseChanged. Once added to
	// spec.overrides, it gives consent to what the message of Ready describes.
	// +optional
	OverrideToken string `json:"overrideToken,omitempty"`

	// Freeze is present during the database's first start, while its Secrets may not change.
	// +optional
	Freeze *FreezeStatus `json:"freeze,omitempty"`

	// Rotation is present while the database moves from one CA to another.
	// +optional
	Rotation *RotationStatus `json:"rotation,omitempty"`

	// SharedCA is present if spec.issuer is a CA in a Secret.
	// +optional
	SharedCA *SharedCAStatus `json:"sharedCA,omitempty"`

	// Requests lists the renew, rotate and rotate-passwords annotations whose present value the
	// controller has seen.
	// +listType=map
	// +listMapKey=annotation
	// +optional
	Requests []RequestStatus `json:"requests,omitempty"`

	// Export is written by certlatch export, and is absent until the store has been exported.
	// +optional
	Export *ExportStatus `json:"export,omitempty"`

	// Settled is there if the set had nothing left to do when this status was written.
	// +optional
	Settled *SettledStatus `json:"settled,omitempty"`
}

// SettledStatus spares the controller from reading a set's Secrets again while nothing has changed,
// as after a restart. It is of no use to anyone else.
type SettledStatus struct {
	// Inputs is a digest of the names and resource versions that the status rests on.
	Inputs string `json:"inputs"`

	// Until is when the passing of time alone calls for another look.
	// +optional
	Until *metav1.Time `json:"until,omitempty"`
}

// ExportStatus describes the last export of a set's store.
type ExportStatus struct {
	// StoreVersion is the resourceVersion that the store had. If it has another now, it has changed since.
	// +required
	StoreVersion string `json:"storeVersion"`
}

// FreezeStatus describes a freeze that is in force.
type FreezeStatus struct {
	// Until is when the freeze ends, unless the database is ready before then.
	// +required
	Until metav1.Time `json:"until"`

	// OverrideToken lets an object change once, as the value of its annotation certlatch.io/unfreeze.
	// In spec.overrides it ends the freeze.
	// +required
	OverrideToken string `json:"overrideToken"`
}

// SecretStatus reports on one Secret.
type SecretStatus struct {
	// Name is the Secret that the database reads.
	// +required
	Name string `json:"name"`

	// Role is what the Secret is for.
	// +optional
	Role Role `json:"role,omitempty"`

	// Owner is certlatch if this set writes the Secret, and external otherwise.
	// +optional
	Owner Owner `json:"owner,omitempty"`

	// State is Ready, Waiting (it may come right by itself) or Faulty (someone has to act).
	// +optional
	State SecretState `json:"state,omitempty"`

	// Reason is Valid, or names what is wrong. On a Ready Secret any other reason is a warning.
	// +optional
	Reason string `json:"reason,omitempty"`

	// Message gives the cause and the fix. It never holds a secret value.
	// +optional
	Message string `json:"message,omitempty"`

	// Expiry is the earliest expiry in the certificate's chain.
	// +optional
	Expiry *metav1.Time `json:"expiry,omitempty"`

	// RotatablePasswords are the keys that a request for new passwords would replace. Once the
	// database has started, they are the generated ones that its operator can change in it.
	// +listType=atomic
	// +optional
	RotatablePasswords []string `json:"rotatablePasswords,omitempty"`

	// PasswordObstacle says why a password that the operator could change is not among them.
	// +optional
	PasswordObstacle string `json:"passwordObstacle,omitempty"`

	// Sharing is present while the Secret is shared, or is a copy of another set's.
	// +optional
	Sharing *Sharing `json:"sharing,omitempty"`

	// OverrideToken, once added to spec.overrides, gives consent to what the message describes.
	// +optional
	OverrideToken string `json:"overrideToken,omitempty"`
}

// SecretState sums up a Secret.
type SecretState string

// The values of SecretState.
const (
	SecretReady   SecretState = "Ready"
	SecretWaiting SecretState = "Waiting"
	SecretFaulty  SecretState = "Faulty"
)

// Condition types.
const (
	ConditionReady       = "Ready"
	ConditionReleased    = "Released"
	ConditionInUse       = "InUse"
	ConditionPublished   = "Published"
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
)

// Reasons of a Secret. Ready repeats the most important one.
const (
	ReasonValid              = "Valid"
	ReasonWaitingForSecret   = "WaitingForSecret"
	ReasonWaitingForPod      = "WaitingForPod"
	ReasonInvalidSecret      = "InvalidSecret"
	ReasonOwnershipConflict  = "OwnershipConflict"
	ReasonIssuerPending      = "IssuerPending"
	ReasonIssuerFailed       = "IssuerFailed"
	ReasonMaterialLost       = "MaterialLost"
	ReasonSecretChanged      = "SecretChanged"
	ReasonFrozen             = "Frozen"
	ReasonLimitExceeded      = "LimitExceeded"
	ReasonNotShared          = "NotShared"
	ReasonNotAllowed         = "NotAllowed"
	ReasonLabelMissing       = "LabelMissing"
	ReasonPullSecretMismatch = "PullSecretMismatch"
)

// Reasons of Ready that concern the whole set.
const (
	ReasonSecretsReady      = "SecretsReady"
	ReasonInvalidSpec       = "InvalidSpec"
	ReasonDuplicateDatabase = "DuplicateDatabase"
	ReasonDatabaseChanged   = "DatabaseChanged"
	ReasonInvalidDatabase   = "InvalidDatabase"
	ReasonInvalidStore      = "InvalidStore"
	ReasonRequestFailed     = "RequestFailed"
)

// Reasons of Released. While Secrets hold the database, it repeats the reason of Ready.
const (
	ReasonReleased           = "Released"
	ReasonManuallyReleased   = "ManuallyReleased"
	ReasonReleasing          = "Releasing"
	ReasonNamespaceFull      = "NamespaceFull"
	ReasonDatabaseNotFound   = "DatabaseNotFound"
	ReasonWaitingForResource = "WaitingForResource"
	ReasonFreezeNotEnforced  = "FreezeNotEnforced"
	ReasonGateNotEnforced    = "GateNotEnforced"
)

// Reasons of InUse.
const (
	ReasonLoaded         = "Loaded"
	ReasonPodsNotReady   = "PodsNotReady"
	ReasonRollingOut     = "RollingOut"
	ReasonReadersUnknown = "ReadersUnknown"
	ReasonReadersBehind  = "ReadersBehind"
	ReasonConsentNeeded  = "ConsentNeeded"
	ReasonNotObservable  = "NotObservable"
)

// ReasonPublished is that of Published while it is true.
const ReasonPublished = "Published"
