package state

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/keytemplate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Data is that of a Secret.
type Data = map[string][]byte

// SameData reports whether two Secrets have the same keys and values.
func SameData(a, b Data) bool { return maps.EqualFunc(a, b, bytes.Equal) }

// PEMKeys are the keys of a TLS Secret.
var PEMKeys = []string{pki.CertificateKey, pki.PrivateKeyKey, pki.TrustKey}

// Entry is one Secret of a set: what the spec and the database together ask of it.
type Entry struct {
	Name string
	Role v1alpha1.Role
	// Spec is nil for an unlisted Secret.
	Spec *v1alpha1.SecretEntry
	// Generate is set if the spec has the set generate it, and From is the SourceKey of the Secret
	// that it is copied from, if any.
	Generate bool
	From     string
	// WaitHint says who wants the Secret, and what else the user could do than wait.
	WaitHint string

	// These are the fields of profile.Need, joined over every need that the Secret meets.
	Keys           []credentials.Key
	TLS            *profile.TLS
	Trust          *profile.Trust
	Keystores      []keystore.File
	Type           corev1.SecretType
	TypeRequired   bool
	Labels         map[string]string
	Unlabelled     string
	TakenOver      bool
	OperatorKeys   []string
	CachedKeys     []string
	RotatedWith    string
	LabelsRequired bool

	// Files are those of Keys that only the database's pod shows to be passwords.
	Files []File
	// ForFiles is set if a pod reads the unlisted Secret, and Generate is set because all that it reads is understood.
	ForFiles bool

	// Inferred is set if the Role, and any TLS, Trust and Keystores, have only been worked out from evidence.
	Inferred *Inference

	// Derived are the keys that follow from others, each after those that it reads.
	Derived []DerivedKey
	// Uses are those of store.Record.
	Uses map[string]string
	// Essential is set for a role of the profile: the database cannot have run without it.
	Essential bool
	// ReadWhole is set if the database reads the Secret without saying which keys.
	ReadWhole bool
	// Remembered is set if the database may keep the values that it started with.
	Remembered bool
}

// File is a key that the database reads as a password file.
type File struct {
	Key string
	// Variable is set if nothing but that variable asks for the key. A pod starts without it then.
	Variable string
}

// IsOnlyInVariable reports whether a key is that of a File with a Variable.
func (e *Entry) IsOnlyInVariable(key string) bool {
	return slices.ContainsFunc(e.Files, func(file File) bool { return file.Key == key && file.Variable != "" })
}

// DerivedKey is a key with a template.
type DerivedKey struct {
	Name string
	// Template is nil until the database arrives, if it depends on that.
	Template *keytemplate.Template
	// OfProfile is set for a key that the operator would have written. IsGuess is that of profile.DerivedKey.
	OfProfile, IsGuess bool
}

// Inputs returns the keys that it is derived from.
func (k DerivedKey) Inputs() []string { return ptr.Deref(k.Template, keytemplate.Template{}).Inputs }

// IsDerived reports whether a key follows from others.
func (e *Entry) IsDerived(name string) bool {
	return slices.ContainsFunc(e.Derived, func(key DerivedKey) bool { return key.Name == name })
}

// WithoutOperatorKeys returns the part of a Secret's data that certlatch may keep and write.
func (e *Entry) WithoutOperatorKeys(data Data) Data {
	kept := maps.Clone(data)
	for _, key := range e.OperatorKeys {
		delete(kept, key)
	}
	return kept
}

// IsShared reports whether the entry lets another namespace copy the Secret.
func (e *Entry) IsShared() bool { return e.Spec != nil && len(e.Spec.ShareWith) > 0 }

// Sends reports whether the entry could get the Secret to someone who may not read it here. Other
// tools copy a Secret anywhere for the sake of an annotation.
func (e *Entry) Sends() bool { return e.IsShared() || (e.Spec != nil && e.Spec.Metadata != nil) }

// Writes reports whether the spec has the set write the Secret.
func (e *Entry) Writes() bool { return e.Generate || e.From != "" }

// IsMember reports whether the database's members know each other by this certificate.
func (e *Entry) IsMember() bool { return e.TLS != nil && e.TLS.Member }

// IsCA reports whether the Secret is a CA for other sets to sign with.
func (e *Entry) IsCA() bool { return e.Role == v1alpha1.RoleCA }

// HasPEM reports whether the Secret has a certificate or a list of CAs, in a keystore or not.
func (e *Entry) HasPEM() bool { return e.TLS != nil || e.Trust != nil }

// HasCAs reports whether the database reads CAs from a Secret that HasPEM.
func (e *Entry) HasCAs() bool { return e.Trust != nil || !e.TLS.NoTrust }

// IsVerifiedBy reports whether the database may check this certificate against another Secret's CAs.
func (e *Entry) IsVerifiedBy(other *Entry) bool {
	return e.TLS != nil && ((e.IsMember() && other.IsMember()) || slices.Contains(e.TLS.VerifiedBy, other.Name))
}

// HasEncryptionKey reports whether data is encrypted with one of the keys.
func (e *Entry) HasEncryptionKey() bool {
	return slices.ContainsFunc(e.Keys, func(key credentials.Key) bool {
		return key.Format == credentials.EncryptionKey
	})
}

// Credentials returns the keys that are generated once and then stay. That leaves out what is only
// mounted beside a certificate, and an operator's access to other systems, which is meant to rotate.
func (e *Entry) Credentials() []credentials.Key {
	keys := slices.Clone(e.Keys)
	if !e.IsForPEM() && (e.Remembered || e.Generate) {
		return slices.DeleteFunc(keys, func(key credentials.Key) bool { return e.IsCertificateKey(key.Name) })
	}
	return slices.DeleteFunc(keys, func(key credentials.Key) bool { return key.Format == credentials.Opaque })
}

// Truststore returns the keystore from which the database reads CAs, if it reads them from one.
func (e *Entry) Truststore() (keystore.File, bool) {
	for _, file := range e.Keystores {
		if file.Trust {
			return file, true
		}
	}
	return keystore.File{}, false
}

// TrustKey is the key from which the database reads CAs.
func (e *Entry) TrustKey() string {
	if truststore, ok := e.Truststore(); ok {
		return truststore.Key
	}
	return pki.TrustKey
}

// Waives reports whether the entry turns off the check that made a finding.
func (e *Entry) Waives(f *finding.Finding) bool {
	return f.Waiver != "" && e.Spec != nil && slices.Contains(e.Spec.Waive, v1alpha1.Waiver{Check: f.Waiver})
}

// Objection returns the first finding that the entry does not waive, or nil.
func (e *Entry) Objection(findings []*finding.Finding) *finding.Finding {
	for _, f := range findings {
		if !e.Waives(f) {
			return f
		}
	}
	return nil
}

// RequestDigest changes when the entry's field tls does, and is "" without one.
func (e *Entry) RequestDigest() string {
	if e.Spec == nil || e.Spec.TLS == nil {
		return ""
	}
	text, _ := json.Marshal(e.Spec.TLS) //nolint:errchkjson // It was decoded from JSON.
	return store.Fingerprint(text)
}

// Union returns a followed by what is only in b.
func Union[T comparable](a, b []T) []T {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), sets.New(a...).Has))
}
