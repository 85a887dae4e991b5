// Package review puts what check and doctor have read before the controller's own decision, and
// holds the few checks that the two commands add to it. It does no I/O.
package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// The reasons that both commands add to those of a SecretSet.
const (
	reasonNoSecretSet         = "NoSecretSet"
	ReasonInvalidClientConfig = "InvalidClientConfig"
)

// Namespace is what is known of one namespace. Its maps are by name.
type Namespace struct {
	Gate       gate.State
	Secrets    map[string]*corev1.Secret
	ConfigMaps map[string]*corev1.ConfigMap
	Accounts   map[string]*corev1.ServiceAccount
	// Claims and sets are by the name of the Secret.
	Claims map[string][]ownership.Claim
	sets   map[string][]*v1alpha1.SecretSet
}

// NewNamespace returns one with nothing in it.
func NewNamespace() *Namespace {
	return &Namespace{
		Secrets: map[string]*corev1.Secret{}, ConfigMaps: map[string]*corev1.ConfigMap{}, Accounts: map[string]*corev1.ServiceAccount{},
		Claims: map[string][]ownership.Claim{}, sets: map[string][]*v1alpha1.SecretSet{},
	}
}

// AddSet makes a set known to the others. Call it again once the set's status has changed.
func (n *Namespace) AddSet(set *v1alpha1.SecretSet) {
	add := func(secret string) {
		// Who writes a Secret is settled among the first few, and all the rest are told the same.
		const rivals = 16
		if known := n.sets[secret]; len(known) < rivals && !slices.Contains(known, set) {
			n.sets[secret] = append(known, set)
		}
	}
	for _, entry := range set.Spec.Secrets {
		if entry.Source == v1alpha1.SourceGenerate || entry.From != nil {
			add(string(entry.Name))
		}
	}
	for _, secret := range set.Status.Secrets {
		if secret.Owner == v1alpha1.OwnerCertlatch {
			add(secret.Name)
		}
	}
}

// HasWriter reports whether a set or another resource is to write the Secret.
func (n *Namespace) HasWriter(secret string) bool {
	return len(n.sets[secret]) > 0 || len(n.Claims[secret]) > 0
}

// Case is a set with its database, which may be nil.
type Case struct {
	Set      *v1alpha1.SecretSet
	Database *profile.Database
	// StandIn is set if the database has no set, and is judged by one that lists nothing.
	StandIn bool
	// Senior names another set that has the database already, if there is one.
	Senior    string
	Presence  profile.Presence
	HasPolicy bool
}

// Pair returns a case for each set, the senior first, and then one for each database that no set
// names. databases are by Kind/name.
func Pair(sets []*v1alpha1.SecretSet, databases map[string]*profile.Database) []Case {
	var cases []Case
	seniors := map[string]string{}
	for _, set := range slices.SortedFunc(slices.Values(sets), bySeniority) {
		c := Case{Set: set}
		if name := profile.Of(set); name != "" {
			c.Database, c.Senior = databases[name], seniors[name]
			if p, _ := profile.Find(*set.Spec.Database); c.Database == nil {
				c.Database = p.Expect(set.Namespace, set.Spec.Database.Name)
			}
			seniors[name] = cmp.Or(c.Senior, set.Name)
		}
		cases = append(cases, c)
	}
	for _, name := range slices.Sorted(maps.Keys(databases)) {
		if seniors[name] == "" {
			cases = append(cases, Case{Set: standIn(databases[name]), Database: databases[name], StandIn: true})
		}
	}
	return cases
}

// bySeniority follows the controller where it has ruled, since it also knows who has a store.
func bySeniority(a, b *v1alpha1.SecretSet) int {
	outranked := func(set *v1alpha1.SecretSet) int {
		if c := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady); c != nil && c.Reason == v1alpha1.ReasonDuplicateDatabase {
			return 1
		}
		return 0
	}
	return cmp.Or(outranked(a)-outranked(b), ownership.BySeniority(a, b))
}

func standIn(db *profile.Database) *v1alpha1.SecretSet {
	return &v1alpha1.SecretSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: db.Resource.GetNamespace(), Name: cmp.Or(db.Set, db.Resource.GetName())},
		Spec: v1alpha1.SecretSetSpec{
			Database: &v1alpha1.DatabaseReference{Kind: db.Profile.Kind, Name: db.Resource.GetName()},
			Unlisted: v1alpha1.UnlistedWait,
		},
	}
}

// NoSet tells of a database that no set names.
func NoSet(db *profile.Database, held bool) report.Finding {
	const fix = "make one with certlatch init -f"
	switch parent := db.Parent; {
	case parent.Name != "" && held:
		return report.New(report.Error, reasonNoSecretSet, "%s is held until the controller sees that K8ssandraCluster %s is not; look at that one, and at the controller", db, parent)
	case parent.Name != "":
		return report.New(report.Note, reasonNoSecretSet, "%s follows K8ssandraCluster %s, and needs no SecretSet of its own", db, parent)
	case held:
		return report.New(report.Error, reasonNoSecretSet, "%s is held, because no SecretSet names it; %s, or add %[1]s to the Namespace's annotation %[3]s", db, fix, v1alpha1.SkipAnnotation)
	}
	return report.New(report.Note, reasonNoSecretSet, "no SecretSet names %s, so nothing looks after its Secrets; %s", db, fix)
}

// Entries returns the set's entries, or the fault that keeps it from having any.
func (c Case) Entries() ([]plan.Entry, *plan.Fault) {
	if ref := c.Set.Spec.Database; ref != nil {
		if _, err := profile.Find(*ref); err != nil {
			return nil, plan.SpecFault(err)
		}
	}
	switch db := c.Database; {
	case db != nil && db.Fault != nil:
		return nil, plan.DatabaseFault(db)
	case c.Senior != "":
		return nil, plan.DuplicateFault(db, c.Senior)
	}
	entries, err := plan.Entries(c.Set, c.Database)
	if err != nil {
		return nil, plan.SpecFault(err)
	}
	return entries, nil
}

// Inputs names what Decide looks for in the Namespace.
func (c Case) Inputs() (secrets, configMaps []string) {
	secrets, configMaps = plan.Inputs(c.Set)
	entries, _ := c.Entries()
	for _, entry := range entries {
		if secrets = append(secrets, entry.Name); entry.From != "" {
			secrets = append(secrets, entry.From)
		}
	}
	return append(secrets, store.Name(c.Set.Name)), configMaps
}

// Decide returns the status that the controller would give the set at first sight. A Secret that
// it would go on to generate has the reason IssuerPending.
func (n *Namespace) Decide(c Case, now time.Time) v1alpha1.SecretSetStatus {
	snap := &plan.Snapshot{
		Set: c.Set, Database: c.Database, Presence: c.Presence, HasPolicy: c.HasPolicy, Gate: n.Gate,
		Secrets: n.Secrets, ConfigMaps: n.ConfigMaps, ServiceAccounts: n.Accounts, Store: &store.Store{},
	}
	snap.Entries, snap.Fault = c.Entries()
	if secret := n.Secrets[store.Name(c.Set.Name)]; secret != nil && snap.Fault == nil {
		snap.Store, snap.Authority, snap.Fault = plan.OpenStore(secret)
	}
	secrets, _ := c.Inputs()
	slices.Sort(secrets)
	for _, secret := range slices.Compact(secrets) {
		snap.Claims = append(snap.Claims, n.Claims[secret]...)
		for _, other := range n.sets[secret] {
			if other != c.Set {
				snap.Others = append(snap.Others, other)
			}
		}
	}
	slices.SortFunc(snap.Claims, func(a, b ownership.Claim) int { return cmp.Compare(a.String(), b.String()) })
	status := plan.Decide(snap, now).Status
	for i, secret := range status.Secrets {
		// Only a token that the controller has drawn will work.
		if token := secret.OverrideToken; token != "" && !slices.ContainsFunc(c.Set.Status.Secrets, func(s v1alpha1.SecretStatus) bool { return s.OverrideToken == token }) {
			status.Secrets[i].OverrideToken = ""
			status.Secrets[i].Message = strings.ReplaceAll(secret.Message, token, "<the one in the set's status>")
		}
	}
	return status
}

// Gravity is the severity of what status says of a Secret.
func Gravity(secret v1alpha1.SecretStatus) report.Severity {
	if secret.State == v1alpha1.SecretReady {
		return report.Warning
	}
	return report.Error
}
