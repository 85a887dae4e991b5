package store

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Freeze is in force from just before a release until the database has bootstrapped. It is replaced,
// never changed. It is repeated in annotations, so it must have nothing secret.
type Freeze struct {
	// Database is the UID of the resource that bootstraps.
	Database types.UID `json:"database"`
	Since    time.Time `json:"since"`
	Until    time.Time `json:"until"`
	// Changes counts those that overrides have let through, by the keys of Store.Frozen. It came
	// with format 4.
	Changes map[string]int `json:"changes,omitempty"`
}

// Applies reports whether the freeze is of this resource and has not run out.
func (f *Freeze) Applies(database types.UID, now time.Time) bool {
	return f != nil && f.Database == database && now.Before(f.Until)
}

// Token names the freeze in an override. A resource is frozen only once.
func (f *Freeze) Token() string {
	return fmt.Sprintf("t-%.6x", sha256.Sum256([]byte(f.Database)))
}

// TokenFor names the next change to an object. Each object has a series of its own, so that one
// commit can change several with the freeze's Token.
func (f *Freeze) TokenFor(object string) string {
	if changes := f.Changes[object]; changes > 0 {
		return fmt.Sprint(f.Token(), "-", changes+1)
	}
	return f.Token()
}

// WithChange returns the freeze after it has let one more change to an object through.
func (f Freeze) WithChange(object string) *Freeze {
	changes := map[string]int{}
	maps.Copy(changes, f.Changes)
	changes[object]++
	f.Changes = changes
	return &f
}

// Content stands for what a frozen object has. Its digest is as secret as the store.
type Content struct {
	UID    types.UID `json:"uid"`
	Digest string    `json:"digest"`
}

// ContentOf returns the Content of a Secret.
func ContentOf(secret *corev1.Secret) Content {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		text = fmt.Appendln(text, key, Fingerprint(secret.Data[key]))
	}
	return Content{UID: secret.UID, Digest: Fingerprint(text)}
}
