package gate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// reservedFor returns the Secrets that a database's set covers, and notes the uncovered. Once the database
// is released and runs, that is only those that have existed: the operator must be free to
// make a Secret for a feature that is switched on later.
func (a *annotator) reservedFor(db *profile.Database, c cover, others claimants) []string {
	running, reserved := a.runsReleased(db), sets.New[string]()
	// A store has no record of a password that the operator rotates, which it may do before it starts a pod.
	isOperators := func(name string) bool {
		return db.OwnedByOperator(name) || (c.releases(db) && !c.hasRecord(name) && db.MayRotate(name))
	}
	for _, name := range c.secrets {
		switch {
		case isOperators(name) || (running && !c.hasRecord(name)):
		case db.Reads(name) || db.Fault != nil || !others.claim(name, db):
			reserved.Insert(name)
		}
	}
	for _, need := range db.Needs {
		switch {
		case db.Profile.Operator == nil || isOperators(need.Secret):
		case (c.hasSet() || c.releases(db)) && (!running || c.hasRecord(need.Secret) || c.wouldReplace(need)):
			reserved.Insert(need.Secret)
		case matchesByName(db.Profile):
			a.add(uncoveredAnnotation, string(db.ID())+"/"+need.Secret)
		}
	}
	return reserved.UnsortedList()
}

func (a *annotator) runsReleased(db *profile.Database) bool {
	return a.covers[db.ID()].releases(db) && db.Runs(a.Workloads)
}

// mayCreate stands among the covered keys of a Secret whose create is not refused. It is no valid key.
const mayCreate = "+"

// reservedKeys returns the covered keys of a Secret that is reserved for a database which is not held.
func (a *annotator) reservedKeys(secret string, db *profile.Database, c cover) sets.Set[string] {
	keys := c.keysOf(secret, db, a.runsReleased(db))
	// One that certlatch is only about to create is the operator's, if that is first.
	isContested := func(s store.Summary) bool { return slices.Contains(s.Contested, secret) }
	if CreatesFirst(db) && keys.Len() > 0 && (!a.Missing.Has(secret) || slices.ContainsFunc(c.stores, isContested)) {
		keys.Insert(mayCreate)
	}
	return keys
}

// CreatesFirst reports whether the gate needs to know which of a database's Secrets are missing.
func CreatesFirst(db *profile.Database) bool {
	return db.Profile.Operator != nil && db.Profile.Operator.CreatesFirst
}

// reservations has the covered keys of each reserved Secret. None stands for all.
type reservations map[string]sets.Set[string]

func (r reservations) add(secret string, keys sets.Set[string]) {
	switch others, isShared := r[secret]; {
	case !isShared || keys.Len() == 0:
		r[secret] = keys
	case others.Len() > 0:
		r[secret] = others.Union(keys)
	}
}

// encode returns the values of reservedAnnotation and reservedKeysAnnotation. Most Secrets have the
// same keys as some other, so each list of keys stands once.
func (r reservations) encode() (secrets, keys string) {
	var entries, lists []string
	indexes, left := map[string]int{}, roomForKeys
	for _, secret := range slices.Sorted(maps.Keys(r)) {
		list := strings.Join(sets.List(r[secret]), ";")
		// Without its list, a Secret that may be created would halt the operator. There are few such lists.
		if _, known := indexes[list]; !known && list != "" && (len(list) < left || r[secret].Has(mayCreate)) {
			indexes[list], lists, left = len(lists), append(lists, list), left-len(list)-1
		}
		if index, known := indexes[list]; known {
			secret += ":" + strconv.Itoa(index)
		}
		entries = append(entries, secret)
	}
	return strings.Join(entries, ","), strings.Join(lists, ",")
}

func readReservations(namespace metav1.Object) reservations {
	read, lists := reservations{}, entriesOf(namespace, reservedKeysAnnotation)
	for _, entry := range entriesOf(namespace, reservedAnnotation) {
		secret, number, _ := strings.Cut(entry, ":")
		read[secret] = nil
		if index, err := strconv.Atoi(number); err == nil && index >= 0 && index < len(lists) {
			read[secret] = sets.New(strings.Split(lists[index], ";")...)
		}
	}
	return read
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
		if name != secret && slices.ContainsFunc(c.operated[name], isOther) {
			return true
		}
		for end, r := range name {
			if r == '-' && slices.ContainsFunc(c.operated[name[:end]], isOther) {
				return true
			}
		}
	}
	return false
}
