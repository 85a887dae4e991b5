package profile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/internal/credentials"
)

// Applies reports whether the operator sets a changed value of the key in the running database.
func (d *Database) Applies(secret, key string) bool {
	found := false
	for _, need := range d.Needs {
		at := slices.IndexFunc(need.Keys, func(k credentials.Key) bool { return k.Name == key })
		if need.Secret != secret || at < 0 {
			continue
		}
		// A key with a given value is a user's name.
		if need.External || need.Keys[at].Value != "" || !slices.Contains(d.Profile.Rollout.applies, need.Role) {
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
	hasApplied := d.Profile.Rollout.hasApplied
	return hasApplied == nil || !slices.ContainsFunc(d.Needs, func(need Need) bool {
		return need.Secret == change.Secret.Name && slices.Contains(d.Profile.Rollout.applies, need.Role) &&
			!hasApplied(d, need, change)
	})
}

// postgresHasApplied goes by the version of which the operator has told the primary. Only for a
// managed role does the primary itself report back.
func postgresHasApplied(db *Database, need Need, change PasswordChange) bool {
	path := []string{"status", "managedRolesStatus", "passwordStatus", need.User, "resourceVersion"}
	switch string(need.Role) {
	case "app":
		path = []string{"status", "secretsResourceVersion", "applicationSecretVersion"}
	case "superuser":
		path = []string{"status", "secretsResourceVersion", "superuserSecretVersion"}
	}
	version, _, _ := unstructured.NestedString(db.Resource.Object, path...)
	return version == change.Secret.ResourceVersion
}

// perconaHasApplied goes by the operator's own copy of the system users, and by the hash that it
// puts on the Secret of any other user.
func perconaHasApplied(db *Database, need Need, change PasswordChange) bool {
	data := change.Secret.Data
	if need.Role == "users" {
		return change.Receipt != nil && !slices.ContainsFunc(need.Keys, func(key credentials.Key) bool {
			return !bytes.Equal(data[key.Name], change.Receipt.Data[key.Name])
		})
	}
	hash := change.Secret.Annotations[fmt.Sprintf("percona.com/%s-%s-hash", db.Resource.GetName(), need.User)]
	return hash == fmt.Sprintf("%x", sha256.Sum256(data[need.Keys[0].Name]))
}

func cassandraHasApplied(db *Database, _ Need, change PasswordChange) bool {
	return hasUpsertedUsers(valueAt[string](db.Resource, "status.usersUpserted"), change)
}

// k8ssandraHasApplied is content with one datacenter, since they all have the same users.
func k8ssandraHasApplied(db *Database, _ Need, change PasswordChange) bool {
	for name := range valueAt[map[string]any](db.Resource, "status.datacenters") {
		at, _, _ := unstructured.NestedString(db.Resource.Object,
			"status", "datacenters", name, "cassandra", "usersUpserted")
		if hasUpsertedUsers(at, change) {
			return true
		}
	}
	return false
}

func hasUpsertedUsers(timestamp string, change PasswordChange) bool {
	at, err := time.Parse(time.RFC3339, timestamp)
	return err == nil && !at.Before(change.At.Add(-time.Second).Truncate(time.Second))
}
