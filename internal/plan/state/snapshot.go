// Package state has what the stages of a plan share: the Snapshot that they decide on, the Draft
// that they fill in, and the Outcome in which they report on a Secret.
package state

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Snapshot is everything that a decision depends on. No stage changes it.
type Snapshot struct {
	Set *v1alpha1.SecretSet
	// Fault, if set, keeps the set from doing anything but report it.
	Fault *Fault

	// Database is nil if the set has none.
	Database *profile.Database
	Presence profile.Presence
	// Volumes are the database's claims, whether or not they have data yet.
	Volumes []profile.Volume
	// Members are the database's pods. They are read only while PodsAreInDoubt or it HasLeftAKey.
	Members *Members

	Gate gate.State
	// MissingPolicy names an admission policy that would hold the database, and is not installed and bound.
	MissingPolicy string
	// FreezeUnconfirmed is set if the API server should enforce a freeze of this database, and was
	// not seen to do so before Secrets were read.
	FreezeUnconfirmed bool

	// Entries are sorted by name.
	Entries []Entry
	Inputs
	// Claims are the resources that target any of Secrets.
	Claims []ownership.Claim
	// UnknownClaims says why Claims may be incomplete, or is "".
	UnknownClaims string
	// Mounted has the kind and the name of each resource, of a kind of claim, that the database's pods mount.
	// MissingMount is one of those that does not exist, or "".
	Mounted      []string
	MissingMount string
	// Others are the other sets that name any of the same Secrets.
	Others []*v1alpha1.SecretSet

	// Store is the store to go by, which may be inherited. StoreSecret is the one under the set's
	// own name, or nil.
	Store       *store.Store
	StoreSecret *corev1.Secret
	// Authority is the store's CA, or nil if it has none.
	Authority *pki.Authority
	// Neighbours are the unrelated stores that have a record of a Secret which the set writes, by name.
	Neighbours map[string]*store.Store
	// Predecessors names the deleted sets that had the same database, or likewise none.
	Predecessors []string

	Issuer issuer.Description
	// IssuerRefusal says why the administrator does not allow the set's issuer, or is "".
	IssuerRefusal string
	// Answers has what the remote issuer has said so far, by the ID of each request.
	Answers map[string]issuer.Answer

	// Receipt is the Secret that Database.Receipt names. It is read only while a password is unapplied.
	Receipt *corev1.Secret
	Applications
}

// Inputs are the objects that a set reads, by SourceKey. One that does not exist is nil or left out.
type Inputs struct {
	Secrets         map[string]*corev1.Secret
	ConfigMaps      map[string]*corev1.ConfigMap
	ServiceAccounts map[string]*corev1.ServiceAccount
	// Unread has the cause and the fix for each Secret that was too large to be read.
	Unread map[string]string
}

// Members are the pods of a database.
type Members struct {
	Pods []corev1.Pod
	// Wanted is how many there should be.
	Wanted  int
	Poolers []profile.Pooler
}

// Fault is something wrong with a set as a whole.
type Fault struct {
	Reason, Message string
	// Field is the path of the set's field that is at fault, if one is.
	Field string
	// Token, if set, overrides the fault.
	Token string
}

// InvalidSpec returns the fault of a field of the set. problem gives the cause and the fix.
func InvalidSpec(field, problem string) *Fault {
	return &Fault{Reason: v1alpha1.ReasonInvalidSpec, Field: field, Message: field + ": " + problem}
}

// Absent is the outcome for a Secret that does not exist. hint says what to do about that, unless
// another resource is to write it.
func (s *Snapshot) Absent(secret, hint string) Outcome {
	switch claims := s.ClaimsOn(secret); {
	case len(claims) == 0:
	case claims[0].Maybe:
		hint = claims[0].String() + " may write it; if not, " + hint
	case claims[0].MountedAs == "":
		hint = claims[0].String() + " is to write it, so look there if this lasts"
	case slices.Contains(s.Mounted, claims[0].String()) && s.Presence.Runs:
		hint = claims[0].String() + " is to write it, so if this lasts, " +
			"see the pods' events, and that the CSI driver is installed with syncSecret.enabled"
	default:
		hint = claims[0].String() + " writes it only once a pod mounts that; run one that does not wait for this set"
	}
	return Waiting(v1alpha1.ReasonWaitingForSecret, "it does not exist yet; %s", hint)
}

// ClaimsOn returns the resources that target a Secret.
func (s *Snapshot) ClaimsOn(secret string) (claims []ownership.Claim) {
	for _, claim := range s.Claims {
		if claim.Secret == secret {
			claims = append(claims, claim)
		}
	}
	return claims
}

// LastStatus returns what the set's status says of a Secret. It is zero if that says nothing.
func (s *Snapshot) LastStatus(secret string) v1alpha1.SecretStatus {
	for _, status := range s.Set.Status.Secrets {
		if status.Name == secret {
			return status
		}
	}
	return v1alpha1.SecretStatus{}
}

// WasInUse reports whether the set's status says that the database's pods run on its Secrets.
func (s *Snapshot) WasInUse() bool {
	return meta.IsStatusConditionTrue(s.Set.Status.Conditions, v1alpha1.ConditionInUse)
}

// PodsAreInDoubt is false once the pods were seen ready with the present Secrets, for as long as
// the database says that it is up.
func (s *Snapshot) PodsAreInDoubt() bool {
	r := s.Store.Rollout
	return r != nil && (!r.Loaded || !s.WasInUse() || !s.Database.Progress.Bootstrapped)
}

// HasLeftAKey reports whether the store has the database down for an encryption key that it does not read.
func (s *Snapshot) HasLeftAKey() bool {
	for name, record := range s.Store.Secrets {
		if len(record.Uses) > 0 && record.HasPin(store.PinEncryption) && !s.Database.Reads(name) {
			return true
		}
	}
	return false
}

// About puts the name of a Secret before a message.
func (s *Snapshot) About(secret, message string) string {
	return "Secret " + s.Set.Namespace + "/" + secret + ": " + message
}

// Encode returns the Secret for the set's next store, and whether it differs from StoreSecret. It is
// nil if there is none and no need for one.
func (s *Snapshot) Encode(next *store.Store) (_ *corev1.Secret, differs bool, _ error) {
	secret := s.StoreSecret.DeepCopy()
	if secret == nil {
		if !next.IsWorthSaving() {
			return nil, false, nil
		}
		secret = &corev1.Secret{}
		secret.Namespace, secret.Name = s.Set.Namespace, store.Name(s.Set.Name)
	}
	if err := next.EncodeInto(secret, s.Set.Name); err != nil {
		return nil, false, fmt.Errorf("the store %s/%s cannot be saved: %w", secret.Namespace, secret.Name, err)
	}
	// The general comparison would go through the data byte by byte.
	before := s.StoreSecret
	return secret, before == nil || !SameData(secret.Data, before.Data) ||
		!maps.Equal(secret.Labels, before.Labels) || !maps.Equal(secret.Annotations, before.Annotations), nil
}
