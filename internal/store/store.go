// Package store is a set's memory: the material that cannot be made again, and a record of what
// has existed and who owns it. It is kept in one Secret, and written before anything that derives
// from it.
package store

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Store is the content of a set's store. Its JSON form is the stored format: see formatVersion.
type Store struct {
	// Origin is the UID of the set that began the store, and Succession counts how often it has
	// since been inherited. Together they tell a later copy of a store from an unrelated one.
	Origin     types.UID `json:"origin,omitempty"`
	Succession int       `json:"succession,omitempty"`
	// Database is the database that the material is for. Format 6 added the group to it.
	Database profile.ID `json:"database,omitempty"`
	// Released is the UID of the resource that was last released on this material. Once it is
	// set, the store is known to have a record of every Secret that the database started with.
	Released  types.UID          `json:"released,omitempty"`
	Freeze    *Freeze            `json:"freeze,omitempty"`
	Authority *Authority         `json:"authority,omitempty"`
	Secrets   map[string]*Record `json:"secrets,omitempty"`
	Rollout   *Rollout           `json:"rollout,omitempty"`
	// Previous is the built-in CA that Authority succeeds, while certificates still depend on it.
	Previous *Authority `json:"previous,omitempty"`
	Rotation *Rotation  `json:"rotation,omitempty"`
	// Asked has digests of the latest requests by annotation, so that none acts twice.
	Asked []string `json:"asked,omitempty"`

	// The fields from here on came with format 3.

	// Set is the UID of the set that last wrote the store.
	Set types.UID `json:"set,omitempty"`
	// Dependents are the databases that the material has ever served. None is forgotten.
	Dependents []Dependent `json:"dependents,omitempty"`
	// Mark is put on the volumes that the material serves, so that they are known after a restore.
	Mark string `json:"mark,omitempty"`

	// Frozen came with format 4. From the release to the end of the freeze, it has what was last
	// admitted in each Secret that the database reads and each source of one, by name, and in the
	// database's references to them, by Kind/name. It is replaced, never changed.
	Frozen map[string]Content `json:"frozen,omitempty"`

	// The fields from here on came with format 5. They are replaced, never changed.

	// Siblings has the UIDs of the other StatefulSets that were released on this material.
	Siblings []string `json:"siblings,omitempty"`
	// Editions has, for each Secret and the trust bundle, what a reader may have loaded of it. The
	// present one is last.
	Editions map[reader.Object][]Edition `json:"editions,omitempty"`
	// Copies are those of certificates that other sets have made. Pods may go on reading one after
	// its set has gone.
	Copies []Copy `json:"copies,omitempty"`
}

// Dependent is a database whose data may depend on a store's material.
type Dependent struct {
	Database profile.ID `json:"database"`
	// Volumes names the PersistentVolumeClaims that it was seen to have.
	Volumes []string `json:"volumes,omitempty"`
}

// Serves reports whether the material has ever served the database.
func (s *Store) Serves(database profile.ID) bool {
	return slices.ContainsFunc(s.Dependents, func(d Dependent) bool { return d.Database == database })
}

// HasServed reports whether the store has any data that something may have read.
func (s *Store) HasServed() bool {
	for _, record := range s.Secrets {
		if record.Served && len(record.Data) > 0 {
			return true
		}
	}
	return false
}

// AddDependent records that the material serves a database and its volumes.
func (s *Store) AddDependent(database profile.ID, volumes ...string) {
	at := slices.IndexFunc(s.Dependents, func(d Dependent) bool { return d.Database == database })
	if at < 0 {
		at = len(s.Dependents)
		s.Dependents = append(s.Dependents, Dependent{Database: database})
	}
	if len(volumes) > 0 {
		s.Dependents[at].Volumes = sets.List(sets.New(s.Dependents[at].Volumes...).Insert(volumes...))
	}
}

// Succeeds reports whether the store is a later copy of another.
func (s *Store) Succeeds(other *Store) bool {
	return s.Origin == other.Origin && s.Succession > other.Succession
}

// IsWorthSaving reports whether a store that does not exist yet has anything to remember.
func (s *Store) IsWorthSaving() bool {
	return len(s.Secrets) > 0 || len(s.Editions) > 0 || s.Released != "" || s.Freeze != nil
}

// Authority is the built-in CA, as PEM.
type Authority struct {
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
}

// Open returns nil for a CA that is nil or damaged.
func (a *Authority) Open() *pki.Authority {
	if a == nil {
		return nil
	}
	opened, _ := pki.ParseAuthority(a.Certificate, a.Key)
	return opened
}

// Fingerprint identifies a value. That of a weak password is open to guessing, so it is as secret
// as the store.
func Fingerprint(value []byte) string {
	sum := sha256.Sum256(value)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Clone returns a copy that shares only what nobody changes in place: bytes, the CA, the freeze,
// requests, and the fields that say so.
func (s *Store) Clone() *Store {
	clone := *s
	clone.Asked = slices.Clone(s.Asked)
	clone.Dependents = slices.Clone(s.Dependents)
	clone.Rollout = s.Rollout.Clone()
	clone.Rotation = s.Rotation.Clone()
	clone.Secrets = make(map[string]*Record, len(s.Secrets))
	for name, record := range s.Secrets {
		clone.Secrets[name] = record.Clone()
	}
	return &clone
}
