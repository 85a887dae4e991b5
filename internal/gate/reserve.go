package gate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// reserve keeps operators from the Secrets that a database's set covers. Once the database is released
// and runs, that is only those that have existed: the operator must be free to make a Secret for a
// feature that is switched on later.
func (a *annotator) reserve(db *profile.Database, c cover, others claimants) {
	running := c.releases(db) && db.Runs(a.Workloads)
	for _, name := range c.secrets {
		switch {
		case db.OwnedByOperator(name) || (running && !c.hasRecord(name)):
		case db.Reads(name) || db.Fault != nil || !others.claim(name, db):
			a.add(reservedAnnotation, name)
		}
	}
	for _, need := range db.Needs {
		switch {
		case db.Profile.Operator == nil || db.OwnedByOperator(need.Secret):
		case (c.hasSet() || c.releases(db)) && (!running || c.hasRecord(need.Secret) || c.wouldReplace(need)):
			a.add(reservedAnnotation, need.Secret)
		case matchesByName(db.Profile):
			a.add(uncoveredAnnotation, db.String()+"/"+need.Secret)
		}
	}
}

// cover is what sets and stores say about one database. A store counts even if its set is gone.
type cover struct {
	// secrets are those that a set lists or a store has a record of.
	secrets []string
	stores  []store.Summary
	// current names the stores of the sets that exist.
	current []string
}

func (c cover) hasSet() bool { return len(c.current) > 0 }

func (c cover) releases(db *profile.Database) bool {
	return slices.ContainsFunc(c.stores, func(s store.Summary) bool { return s.Released == db.Resource.GetUID() })
}

func (f Facts) coversByDatabase() map[string]cover {
	covers := map[string]cover{}
	for _, summary := range f.Stores {
		c := covers[summary.Database]
		c.secrets = append(c.secrets, summary.Secrets...)
		c.stores = append(c.stores, summary)
		covers[summary.Database] = c
	}
	for _, set := range f.Sets {
		c := covers[profile.Of(&set)]
		c.current = append(c.current, store.Name(set.Name))
		for _, entry := range set.Spec.Secrets {
			c.secrets = append(c.secrets, string(entry.Name))
		}
		covers[profile.Of(&set)] = c
	}
	return covers
}

// secretsOf returns those that the database needs or that are covered for it.
func (a *annotator) secretsOf(db *profile.Database) sets.Set[string] {
	return neededBy(db).Insert(a.covers[db.String()].secrets...)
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

// claimants tells whose Secret a name is, so that no set can reserve another database's.
type claimants struct {
	read sets.Set[string]
	// operated has the databases with an operator, by their bare names.
	operated map[string][]*profile.Database
}

func (f Facts) claimants() claimants {
	c := claimants{read: sets.New[string](), operated: map[string][]*profile.Database{}}
	for _, db := range f.Databases {
		if db.Profile.Operator == nil {
			continue
		}
		c.operated[db.Resource.GetName()] = append(c.operated[db.Resource.GetName()], db)
		for _, need := range db.Needs {
			c.read.Insert(need.Secret)
		}
	}
	return c
}

// claim reports whether another database reads a Secret that db does not, or has an operator that
// may write it. Operators name their Secrets after the database.
func (c claimants) claim(secret string, db *profile.Database) bool {
	if c.read.Has(secret) {
		return true
	}
	isOther := func(other *profile.Database) bool { return other != db }
	for _, name := range []string{secret, strings.TrimPrefix(secret, "internal-")} {
		for end, r := range name {
			if r == '-' && slices.ContainsFunc(c.operated[name[:end]], isOther) {
				return true
			}
		}
	}
	return false
}
