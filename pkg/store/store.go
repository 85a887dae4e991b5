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
	// TrustedAt is when the root of the certificate's successor was added to its ca.crt.
	TrustedAt time.Time `json:"trustedAt,omitzero"`

	// The fields from here on need format version 2.

	// Issuer identifies who signed the certificate, and NextIssuer whose root TrustedAt is about.
	// Either is "" for the set's own CA.
	Issuer     string `json:"issuer,omitempty"`
	NextIssuer string `json:"nextIssuer,omitempty"`
	// IssuedAt is when a remote issuer's certificate arrived. Its validity may begin well before.
	IssuedAt time.Time `json:"issuedAt,omitzero"`
	Signing  *Signing  `json:"signing,omitempty"`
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
