package profile

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile/format"
)

// passwordsOf returns what the profile says of a need's passwords, or nil if the operator does not apply them.
func (d *Database) passwordsOf(need Need) *format.Passwords {
	for i, passwords := range d.Profile.file.Rollout.Passwords {
		if slices.Contains(passwords.Roles, format.Role(need.Role)) {
			return &d.Profile.file.Rollout.Passwords[i]
		}
	}
	return nil
}

// Applies reports whether the operator sets a changed value of the key in the running database.
func (d *Database) Applies(secret, key string) bool {
	found := false
	for _, need := range d.Needs {
		at := slices.IndexFunc(need.Keys, func(k credentials.Key) bool { return k.Name == key })
		if need.Secret != secret || at < 0 {
			continue
		}
		// A key with a given value is a user's name.
		if need.External || need.CrossSite || need.Keys[at].Value != "" || d.passwordsOf(need) == nil {
			return false
		}
		found = true
	}
	return found
}

// PasswordChange is a Secret whose passwords have changed.
type PasswordChange struct {
	Secret *corev1.Secret
	// At is up to a second after the change.
	At time.Time
	// Receipt is the Secret that Database.Receipt names, or nil.
	Receipt *corev1.Secret
}

// HasApplied reports whether the operator shows that it has set changed passwords in the database.
func (d *Database) HasApplied(change PasswordChange) bool {
	return !slices.ContainsFunc(d.Needs, func(need Need) bool {
		passwords := d.passwordsOf(need)
		return need.Secret == change.Secret.Name && passwords != nil &&
			!d.frame().With("change", change.describe(need)).Allows(passwords.Applied)
	})
}

// describe returns the variable change. It has secret values, so an error of its expression is never shown.
func (c PasswordChange) describe(need Need) map[string]any {
	var keys []string
	for _, key := range need.Keys {
		keys = append(keys, key.Name)
	}
	var receipt map[string][]byte
	if c.Receipt != nil {
		receipt = c.Receipt.Data
	}
	return map[string]any{
		"secret": c.Secret.Name, "user": need.User, "keys": keys, "data": c.Secret.Data, "receipt": receipt,
		"resourceVersion": c.Secret.ResourceVersion, "annotations": c.Secret.Annotations,
		"time": c.At.Add(-time.Second).Truncate(time.Second),
	}
}
