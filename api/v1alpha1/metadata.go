package v1alpha1

// Labels and annotations that users set.
const (
	// GateLabel, with the value GateEnforce, has the gate hold a Namespace's databases even before
	// their sets arrive.
	GateLabel = "certlatch.io/gate"
	// GateEnforce is the value of GateLabel that has an effect.
	GateEnforce = "enforce"

	// SkipAnnotation on a Namespace lists databases, as Kind/name or Kind.group/name, that are
	// released by hand.
	SkipAnnotation = "certlatch.io/skip"

	// OwnerAnnotation on a Secret declares its Owner.
	OwnerAnnotation = "certlatch.io/owner"

	// UnfreezeAnnotation on a Secret or a database lets one change to it through a freeze. Its value
	// is that freeze's token or, for a further change, the one that the refusal gives.
	UnfreezeAnnotation = "certlatch.io/unfreeze"

	// IssuerURLAnnotation on a Secret or a ServiceAccount gives the one issuer address that it may
	// be used with. Without it, whoever can create a SecretSet could have it sent anywhere.
	IssuerURLAnnotation = "certlatch.io/issuer-url"

	// RotateAnnotation on a SecretSet asks for a new built-in CA and new certificates, and
	// RenewAnnotation for new certificates alone. Each value acts once.
	RotateAnnotation = "certlatch.io/rotate"
	RenewAnnotation  = "certlatch.io/renew"

	// RotatePasswordsAnnotation on a SecretSet asks for new passwords in generated Secrets. Its
	// value is their names, joined by commas, then @ and any text. Each value acts once.
	RotatePasswordsAnnotation = "certlatch.io/rotate-passwords"

	// OnChangeAnnotation on a workload, or on its pods, says how it takes up a change to a Secret or
	// a trust bundle that it reads: OnChangeRestart or OnChangeReload.
	OnChangeAnnotation = "certlatch.io/on-change"
	// OnChangeRestart has certlatch roll the workload.
	OnChangeRestart = "restart"
	// OnChangeReload says that the workload takes up changed files by itself.
	OnChangeReload = "reload"

	// SetLabel names a SecretSet. On the pod template of a StatefulSet it opts the pods in to
	// the gate. On a Secret it is the mark of the set that wrote it.
	SetLabel = "certlatch.io/set"
	// SetAnnotation repeats that mark on a Secret whose labels the database's operator may replace.
	SetAnnotation = SetLabel
)

// Owner says who writes a Secret.
type Owner string

// The values of OwnerAnnotation and of SecretStatus.Owner.
const (
	OwnerCertlatch Owner = "certlatch"
	OwnerExternal  Owner = "external"
)
