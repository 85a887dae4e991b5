package gate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// cover is what sets and stores say about one database. A store counts even if its set is gone.
type cover struct {
	sets   []*v1alpha1.SecretSet
	stores []store.Summary
	// secrets are those that a set lists or a store has a record of.
	secrets []string
}

func (f Facts) coversByDatabase() map[profile.ID]cover {
	covers := map[profile.ID]cover{}
	for _, summary := range f.Stores {
		c := covers[summary.Database]
		c.secrets = append(c.secrets, summary.Secrets...)
		c.stores = append(c.stores, summary)
		covers[summary.Database] = c
	}
	for i := range f.Sets {
		set := &f.Sets[i]
		c := covers[profile.Of(set)]
		c.sets = append(c.sets, set)
		for _, entry := range set.Spec.Secrets {
			c.secrets = append(c.secrets, string(entry.Name))
		}
		covers[profile.Of(set)] = c
	}
	delete(covers, "")
	return covers
}

// secretsOf returns those that the database needs or that are covered for it.
func (a *annotator) secretsOf(db *profile.Database) sets.Set[string] {
	return neededBy(db).Insert(a.covers[db.ID()].secrets...)
}

func (c cover) hasSet() bool { return len(c.sets) > 0 }

// isCurrent reports whether a store is that of a set which exists.
func (c cover) isCurrent(s store.Summary) bool {
	return slices.ContainsFunc(c.sets, func(set *v1alpha1.SecretSet) bool { return store.Name(set.Name) == s.Name })
}

func (c cover) releases(db *profile.Database) bool {
	return slices.ContainsFunc(c.stores, func(s store.Summary) bool { return s.Released == db.Resource.GetUID() })
}

func (c cover) hasRecord(secret string) bool {
	return slices.ContainsFunc(c.stores, func(s store.Summary) bool { return slices.Contains(s.Secrets, secret) })
}

// wouldReplace reports whether a need under a new name is for material that the database has already.
func (c cover) wouldReplace(need profile.Need) bool {
	isEncryptionKey := func(key credentials.Key) bool { return key.Format == credentials.EncryptionKey }
	hasRole := func(s store.Summary) bool { return slices.Contains(s.Roles, string(need.Role)) }
	return slices.ContainsFunc(need.Keys, isEncryptionKey) || slices.ContainsFunc(c.stores, hasRole)
}

// generates reports whether a set supplies whatever key the Secret comes to need.
func (c cover) generates(secret string) bool {
	return slices.ContainsFunc(c.sets, func(set *v1alpha1.SecretSet) bool {
		for _, entry := range set.Spec.Secrets {
			if string(entry.Name) == secret {
				return entry.Source == v1alpha1.SourceGenerate
			}
		}
		return set.Spec.Unlisted == v1alpha1.UnlistedGenerate
	})
}

// keysOf returns the keys of a Secret that are covered, or none if they are not known. A key that a
// running database has only now come to need is left to its operator, unless a set supplies it.
func (c cover) keysOf(secret string, db *profile.Database, running bool) sets.Set[string] {
	keys := sets.New[string]()
	for _, s := range c.stores {
		keys.Insert(s.Credentials[secret]...)
	}
	leavesNewKeys := running && keys.Len() > 0 && !c.generates(secret)
	for _, need := range db.Needs {
		if need.Secret != secret {
			continue
		}
		if need.TLS != nil || need.Trust != nil {
			keys.Insert(pki.CertificateKey, pki.PrivateKeyKey, pki.TrustKey, pki.SignerKey)
		}
		for _, file := range need.Keystores {
			keys.Insert(file.Key)
		}
		for _, key := range need.Keys {
			if !leavesNewKeys || key.Format == credentials.EncryptionKey {
				keys.Insert(key.Name)
			}
		}
	}
	for _, set := range c.sets {
		for _, entry := range set.Spec.Secrets {
			for _, key := range entry.Keys {
				if string(entry.Name) == secret {
					keys.Insert(key.Name)
				}
			}
		}
	}
	return keys
}
