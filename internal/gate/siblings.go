package gate

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
)

// joined returns the databases, each with any siblings that its set covers. Those also stay in the
// list by themselves, since each is held and released by its own UID.
func (f Facts) joined() []*profile.Database {
	labelled, setOf := map[string][]*profile.Database{}, map[profile.ID]string{}
	for _, db := range f.Databases {
		labelled[db.Set] = append(labelled[db.Set], db)
	}
	for i := range f.Sets {
		if database := profile.Of(&f.Sets[i]); len(labelled[f.Sets[i].Name]) > 0 {
			setOf[database] = f.Sets[i].Name
		}
	}
	databases := slices.Clone(f.Databases)
	for i, db := range databases {
		if set := setOf[db.ID()]; set != "" && db.Profile.HasSiblings() {
			databases[i] = db.WithSiblings(labelled[set])
		}
	}
	return databases
}

func (f Facts) releasedSiblings() sets.Set[string] {
	released := sets.New[string]()
	for _, summary := range f.Stores {
		released.Insert(summary.Siblings...)
	}
	return released
}

func (f Facts) podSets() sets.Set[string] {
	names := sets.New[string]()
	for i := range f.Sets {
		if p := profile.Of(&f.Sets[i]).Profile(); p != nil && p.HasSiblings() {
			names.Insert(f.Sets[i].Name)
		}
	}
	return names
}
