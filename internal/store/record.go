package store

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Record is what the store knows of one Secret. A record outlives the entry that it was made for.
type Record struct {
	History ownership.History `json:"history,omitempty"`
	Type    corev1.SecretType `json:"type,omitempty"`
	// Data is what certlatch delivers, or delivered before it gave the Secret up.
	Data map[string][]byte `json:"data,omitempty"`
	// Fingerprints stand for the values of a Secret that someone else writes, and for pinned ones
	// that have left Data.
	Fingerprints map[string]string `json:"fingerprints,omitempty"`
	// Superseded has the fingerprints of values that certlatch delivered before those in Data.
	// They tell a delivery that is still due from somebody's edit.
	Superseded map[string]string `json:"superseded,omitempty"`
	// Displaced keeps values that lost their place to others, the oldest first.
	Displaced []Displaced `json:"displaced,omitempty"`
	// Generated is set if Data was generated for this store. It is provisional until it has Served.
	Generated bool `json:"generated,omitempty"`
	// Served is set once the database has been released or seen running on these values.
	Served bool `json:"served,omitempty"`

	// Request is a digest of the entry's tls field when the certificate was issued or taken.
	Request string `json:"request,omitempty"`
	// Inherited is set if the certificate came from elsewhere, and the set's issuer may succeed it.
	Inherited bool `json:"inherited,omitempty"`

	// Issuer identifies the set's issuer when the certificate was issued or taken. It is "" for
	// the set's own CA.
	Issuer string `json:"issuer,omitempty"`
	// IssuedAt is when a remote issuer's certificate arrived. Its validity may begin well before.
	IssuedAt time.Time `json:"issuedAt,omitzero"`
	Signing  *Signing  `json:"signing,omitempty"`
	// MetOldData is set once provisional data has met a volume that it never served. It stays set,
	// although the volume will soon look like the database's own.
	MetOldData bool `json:"doubted,omitempty"`
	// Due is set while a request for a new certificate, CA or password has yet to be met.
	Due bool `json:"due,omitempty"`

	// The fields from here on came with format 3.

	// Pins has the keys whose values a database's data may depend on. A pin is never taken out,
	// whatever becomes of the entry, the set or the database.
	Pins map[string]Pin `json:"pins,omitempty"`
	// Uses has the roles and fields by which the database refers to the Secret, each with the one key
	// that it reads, or "". They tell a Secret that was renamed from one that is new.
	Uses map[string]string `json:"uses,omitempty"`
	// Marks are those of the volumes that the values are known to fit; see Store.Mark.
	Marks []string `json:"marks,omitempty"`
	// Contested is set until a Secret that the operator could have created first is seen to exist.
	Contested bool `json:"contested,omitempty"`
	// Found is set while Data is what was found in the Secret, and no volume or workload has been seen.
	Found bool `json:"found,omitempty"`
	// Unread has the keys of an adopted Secret that it came with, although its database reads none of them.
	Unread []string `json:"unread,omitempty"`
	// Labels and Annotations are those that others have added to a Secret that certlatch writes.
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`

	// The fields from here on came with format 5. They are replaced, never changed.

	// FromSpec names what the entry has put in the Secret and on it, for as long as that is there.
	FromSpec FromSpec `json:"fromSpec,omitzero"`
	// Copied is set once Data has come from a source, which the set's author may not be allowed to read.
	Copied bool `json:"copied,omitempty"`
	// Received is set while Data is what another namespace shares, or a copy of that.
	Received bool `json:"received,omitempty"`
}

// FromSpec names the templated keys, the labels and the annotations of an entry.
type FromSpec struct {
	Keys        []string `json:"keys,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// RoleUse is the entry of Record.Uses for one of a database's own roles.
func RoleUse(role v1alpha1.Role) string { return "role " + string(role) }

// Pin says what it takes to change a value that data may depend on.
type Pin string

// The values of Pin. They are stored, so they must not change.
const (
	// PinApplied is for a password that the operator changes in the running database.
	PinApplied Pin = "applied"
	// PinFixed is for a value that changes only on an override.
	PinFixed Pin = "fixed"
	// PinEncryption is for a key that data is encrypted with.
	PinEncryption Pin = "encryption"
)

// Pin records that data may depend on a key's value. An encryption key stays one.
func (r *Record) Pin(key string, pin Pin) {
	if r.Pins == nil {
		r.Pins = map[string]Pin{}
	}
	if r.Pins[key] != PinEncryption {
		r.Pins[key] = pin
	}
}

// HasPin reports whether any key has the pin.
func (r *Record) HasPin(pin Pin) bool {
	return slices.Contains(slices.Collect(maps.Values(r.Pins)), pin)
}

// Fingerprint returns that of the key's last accepted value, or "" if it has had none.
func (r *Record) Fingerprint(key string) string {
	if value, ok := r.Data[key]; ok && r.History.Ours() {
		return Fingerprint(value)
	}
	return r.Fingerprints[key]
}

// Clone returns a copy that shares only what nobody changes in place.
func (r *Record) Clone() *Record {
	clone := *r
	clone.Data = maps.Clone(r.Data)
	clone.Fingerprints = maps.Clone(r.Fingerprints)
	clone.Superseded = maps.Clone(r.Superseded)
	clone.Displaced = slices.Clone(r.Displaced)
	clone.Pins = maps.Clone(r.Pins)
	clone.Uses = maps.Clone(r.Uses)
	clone.Marks = slices.Clone(r.Marks)
	return &clone
}

// Signing is a request to a remote issuer that has yet to succeed. It is replaced, never changed.
type Signing struct {
	// Want is a digest of the issuer and of what is asked of it.
	Want string `json:"want"`
	// Key is PEM, and CSR is DER.
	Key []byte `json:"key"`
	CSR []byte `json:"csr"`

	Failures int `json:"failures,omitempty"`
	// Wasted counts those of the failures in which an issuer that may ration its certificates granted one.
	Wasted int `json:"wasted,omitempty"`
	// Failure is the last one's message. No attempt is made before RetryAt while Setup, a digest of
	// the spec and the credentials, stays the same.
	Failure string    `json:"failure,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
	Setup   string    `json:"setup,omitempty"`
}
