package store

import (
	"crypto/x509"
	"maps"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Rollout follows the certificates that a database reads to its pods.
type Rollout struct {
	// Secrets has a digest of the certificates in each, as they have been since Since. That is zero
	// until they are delivered.
	Secrets map[string]string `json:"secrets"`
	Since   time.Time         `json:"since,omitzero"`
	// Revision names the last change, and is "" if there has been none since the database started.
	Revision string `json:"revision,omitempty"`
	// Requested is set once the database was seen to have been asked for a restart.
	Requested bool `json:"requested,omitempty"`
	// Loaded is set once every pod was seen to have them, or could have had nothing else.
	Loaded bool `json:"loaded,omitempty"`

	// The fields from here on came with format 3.

	// Trust describes the certificates in Secrets. It is replaced, never changed.
	Trust map[string]Trust `json:"trust,omitempty"`
	// Earlier has what the Secrets held before, for as long as a pod may have it, the oldest first.
	Earlier []Version `json:"earlier,omitempty"`
	// Gathering is when the restart began to wait for an issuer, or zero.
	Gathering time.Time `json:"gathering,omitzero"`

	// Reloading is when pods that need no restart were first seen ready and told of the present
	// Secrets, or zero. It came with format 4.
	Reloading time.Time `json:"reloading,omitzero"`
}

// Version is what the Secrets that a database reads held for a time. Its maps are never changed.
type Version struct {
	// Secrets and Trust are those of Rollout. Trust is nil if an older release saw the version.
	Secrets map[string]string `json:"secrets"`
	Trust   map[string]Trust  `json:"trust,omitempty"`
	// Until is a time after which no pod can have started with it. It is zero until its successor
	// is delivered.
	Until time.Time `json:"until,omitzero"`
	// Intact is a time before which no pod can have started with another. It is zero unless every
	// pod was seen to have this one.
	Intact time.Time `json:"intact,omitzero"`
}

// Trust says whom a member that has loaded a Secret accepts, and who accepts it. A CA is named by a
// digest of its subject and its key.
type Trust struct {
	// Issuers are the CAs that its certificate leads to, and CAs those that it verifies others with.
	Issuers []string  `json:"issuers,omitempty"`
	CAs     []string  `json:"cas,omitempty"`
	Expiry  time.Time `json:"expiry,omitzero"`
}

// Rotation is a change of CA that is under way.
type Rotation struct {
	Step  v1alpha1.RotationStep `json:"step"`
	Since time.Time             `json:"since"`
	// Count is the number of steps begun. A Secret that joins late sends all back to the first.
	Count int `json:"count"`
	// Why is its cause, in words.
	Why string `json:"why"`
	// CAs has the fingerprints of the old and the new CAs. Those that no certificate needs in the
	// end are dropped.
	CAs []string `json:"cas"`
	// Secrets has the certificates that are to change.
	Secrets map[string]Successor `json:"secrets"`
}

// Successor describes the certificate that is to replace another.
type Successor struct {
	// Source identifies the issuer or the Secret that it comes from.
	Source string `json:"source"`
	// Root is the fingerprint of its root.
	Root string `json:"root"`
}

// NeedsProof reports whether the next step depends on what the pods have. Like the other methods
// of a Rotation, it may be called on nil.
func (r *Rotation) NeedsProof() bool { return r != nil && r.Step != v1alpha1.StepDrop }

// Includes reports whether a CA is among the old and the new ones.
func (r *Rotation) Includes(ca *x509.Certificate) bool {
	return r != nil && slices.Contains(r.CAs, Fingerprint(ca.Raw))
}

// IsStaged reports whether a Secret's successor from a source only waits for the step Switch.
func (r *Rotation) IsStaged(secret, source string) bool {
	return r != nil && r.Step == v1alpha1.StepTrust && r.Secrets[secret].Source == source
}

// Clone returns a copy that shares only what nobody changes in place, or nil for nil.
func (r *Rollout) Clone() *Rollout {
	if r == nil {
		return nil
	}
	clone := *r
	clone.Secrets = maps.Clone(r.Secrets)
	clone.Earlier = slices.Clone(r.Earlier)
	return &clone
}

// Clone returns a copy, or nil for nil.
func (r *Rotation) Clone() *Rotation {
	if r == nil {
		return nil
	}
	clone := *r
	clone.CAs = slices.Clone(r.CAs)
	clone.Secrets = maps.Clone(r.Secrets)
	return &clone
}
