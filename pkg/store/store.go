// Package store is a set's memory: the material that cannot be made again, and a record of what
// has existed and who owns it. It is kept in one Secret, and written before anything that derives
// from it.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Store is the content of a set's store. Its JSON form is the stored format: see formatVersion.
type Store struct {
	// Origin is the UID of the set that began the store, and Succession counts how often it has
	// since been inherited. Together they tell a later copy of a store from an unrelated one.
	Origin     types.UID `json:"origin,omitempty"`
	Succession int       `json:"succession,omitempty"`
	// Database is the database that the material is for, as Kind/name.
	Database string `json:"database,omitempty"`
	// Released is the UID of the resource that was last released on this material. Once it is
	// set, the store is known to have a record of every Secret that the database started with.
	Released  types.UID          `json:"released,omitempty"`
	Freeze    *Freeze            `json:"freeze,omitempty"`
	Authority *Authority         `json:"authority,omitempty"`
	Secrets   map[string]*Record `json:"secrets,omitempty"`
	// Rollout may be dropped by an older release, which costs only the knowledge of what pods have.
	Rollout *Rollout `json:"rollout,omitempty"`

	// The fields from here on need format version 2.

	// Previous is the built-in CA that Authority succeeds, while certificates still depend on it.
	Previous *Authority `json:"previous,omitempty"`
	Rotation *Rotation  `json:"rotation,omitempty"`
	// Asked has digests of the latest requests by annotation, so that none acts twice.
	Asked []string `json:"asked,omitempty"`
}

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

// Freeze is in force from just before a release until the database has bootstrapped.
type Freeze struct {
	// Database is the UID of the resource that bootstraps.
	Database types.UID `json:"database"`
	Since    time.Time `json:"since"`
	Until    time.Time `json:"until"`
}

// Applies reports whether the freeze is of this resource and has not run out.
func (f *Freeze) Applies(database types.UID, now time.Time) bool {
	return f != nil && f.Database == database && now.Before(f.Until)
}

// Token names the freeze in an override. A resource is frozen only once.
func (f *Freeze) Token() string {
	return fmt.Sprintf("t-%.6x", sha256.Sum256([]byte(f.Database)))
}

// Succeeds reports whether the store is a later copy of another.
func (s *Store) Succeeds(other *Store) bool {
	return s.Origin == other.Origin && s.Succession > other.Succession
}

// Authority is the built-in CA, as PEM.
type Authority struct {
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
}

// Record is what the store knows of one Secret. A record outlives the entry that it was made for.
type Record struct {
	History ownership.History `json:"history,omitempty"`
	Type    corev1.SecretType `json:"type,omitempty"`
	// Data is what certlatch delivers, or delivered before it gave the Secret up.
	Data map[string][]byte `json:"data,omitempty"`
	// Fingerprints stand for the values of a Secret that someone else writes.
	Fingerprints map[string]string `json:"fingerprints,omitempty"`
	// Superseded has the fingerprints of values that certlatch delivered before those in Data.
	// They tell a delivery that is still due from somebody's edit.
	Superseded map[string]string `json:"superseded,omitempty"`
	// Displaced keeps the last few values that lost their place to others.
	Displaced []Displaced `json:"displaced,omitempty"`
	// Generated is set if this store saw Data drawn. Such data is provisional until it has Served.
	Generated bool `json:"generated,omitempty"`
	// Served is set once the database has been released or seen running on these values.
	Served bool `json:"served,omitempty"`

	// Request is a digest of the entry's tls field when the certificate was issued or taken.
	Request string `json:"request,omitempty"`
	// Inherited is set if the certificate came from elsewhere, and the set's issuer may succeed it.
	Inherited bool `json:"inherited,omitempty"`
	// TrustedAt is left by releases that changed a CA by the clock. Rotation takes such a change over.
	TrustedAt time.Time `json:"trustedAt,omitzero"`

	// The fields from here on need format version 2.

	// Issuer identifies the set's issuer when the certificate was issued or taken. It is "" for
	// the set's own CA.
	Issuer string `json:"issuer,omitempty"`
	// IssuedAt is when a remote issuer's certificate arrived. Its validity may begin well before.
	IssuedAt time.Time `json:"issuedAt,omitzero"`
	Signing  *Signing  `json:"signing,omitempty"`
	// Doubted is set once provisional data has met a volume that it never served. That stands,
	// although the volume will soon look like the database's own.
	Doubted bool `json:"doubted,omitempty"`
	// Due is set while a request for a new certificate, CA or password has yet to be met.
	Due bool `json:"due,omitempty"`
}

// Signing is a request to a remote issuer that has yet to succeed. It is replaced, never changed.
type Signing struct {
	// Want is a digest of the issuer and of what is asked of it.
	Want string `json:"want"`
	// Key is PEM, and CSR is DER.
	Key []byte `json:"key"`
	CSR []byte `json:"csr"`

	Failures int `json:"failures,omitempty"`
	// Failure is the last one's message. No attempt is made before RetryAt while Setup, a digest of
	// the spec and the credentials, stays the same.
	Failure string    `json:"failure,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
	Setup   string    `json:"setup,omitempty"`
}

// Displaced is data that was taken out of a Secret or of Record.Data.
type Displaced struct {
	At time.Time `json:"at"`
	// Version is the resourceVersion of the Secret that held the data, if someone had put it there.
	Version string            `json:"version,omitempty"`
	Data    map[string][]byte `json:"data"`
}

// MaxDisplaced is how many displaced values a record keeps.
const MaxDisplaced = 3

// Displace keeps data that is about to lose its place.
func (r *Record) Displace(displaced Displaced) {
	r.Displaced = append(r.Displaced, displaced)
	r.Displaced = r.Displaced[max(0, len(r.Displaced)-MaxDisplaced):]
}

// Fingerprint identifies a value. That of a weak password is open to guessing, so it is as secret
// as the store.
func Fingerprint(value []byte) string {
	sum := sha256.Sum256(value)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Clone returns a copy that shares only what nobody changes in place: bytes, the CA, the freeze
// and requests.
func (s *Store) Clone() *Store {
	clone := *s
	clone.Asked = slices.Clone(s.Asked)
	if s.Rollout != nil {
		clone.Rollout = new(*s.Rollout)
		clone.Rollout.Secrets = maps.Clone(s.Rollout.Secrets)
	}
	if s.Rotation != nil {
		clone.Rotation = new(*s.Rotation)
		clone.Rotation.CAs, clone.Rotation.Secrets = slices.Clone(s.Rotation.CAs), maps.Clone(s.Rotation.Secrets)
	}
	clone.Secrets = make(map[string]*Record, len(s.Secrets))
	for name, record := range s.Secrets {
		clone.Secrets[name] = record.clone()
	}
	return &clone
}

func (r *Record) clone() *Record {
	clone := *r
	clone.Data = maps.Clone(r.Data)
	clone.Fingerprints = maps.Clone(r.Fingerprints)
	clone.Superseded = maps.Clone(r.Superseded)
	clone.Displaced = slices.Clone(r.Displaced)
	return &clone
}
