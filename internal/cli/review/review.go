// Package review puts what check and doctor have read before the controller's own decision, and
// has the few checks that the two commands add to it. It does no I/O.
package review

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// The reasons that both commands add to those of a SecretSet.
const (
	ReasonNoSecretSet         = "NoSecretSet"
	ReasonInvalidClientConfig = "InvalidClientConfig"
)

// Case is the snapshot of a set.
type Case struct {
	*state.Snapshot
	// StandIn is set if the database has no set, and is judged by one that lists nothing.
	StandIn bool
}

// Cases returns one for each set, the oldest first, and then one for each database that no set names.
func Cases(objects *snapshot.Objects, all []*v1alpha1.SecretSet) (cases []Case) {
	unnamed := sets.KeySet(objects.Databases)
	for _, set := range slices.SortedFunc(slices.Values(all), ownership.BySeniority) {
		cases = append(cases, Case{Snapshot: objects.Load(set)})
		unnamed.Delete(profile.Of(set))
		unnamed.Delete(cases[len(cases)-1].siblings()...)
	}
	for _, name := range sets.List(unnamed) {
		if !unnamed.Has(name) {
			continue
		}
		c := Case{Snapshot: &state.Snapshot{Set: standIn(objects.Databases[name])}, StandIn: true}
		if c = c.Reload(objects); c.Database != nil && c.Database.Set != "" {
			unnamed.Delete(c.siblings()...)
		}
		cases = append(cases, c)
	}
	return cases
}

// siblings returns the StatefulSets that the case covers besides its database.
func (c Case) siblings() (names []profile.ID) {
	for _, sibling := range ptr.Deref(c.Database, profile.Database{}).Siblings {
		names = append(names, sibling.ID())
	}
	return names
}

// Reload returns the case as it is among other objects, or after its set has changed.
func (c Case) Reload(objects *snapshot.Objects) Case {
	if c.StandIn {
		// No set is there to inherit a store, and restore a Secret from it.
		objects = objects.WithoutStores()
	}
	c.Snapshot = objects.Load(c.Set)
	return c
}

// Wanted names what the case reads.
func (c Case) Wanted() snapshot.Names { return snapshot.WantedBy(c.Set, c.Database, c.Entries).All() }

func standIn(db *profile.Database) *v1alpha1.SecretSet {
	name := db.Resource.GetName()
	return &v1alpha1.SecretSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: db.Resource.GetNamespace(), Name: cmp.Or(db.Set, name)},
		Spec: v1alpha1.SecretSetSpec{
			Database: &v1alpha1.DatabaseReference{Group: db.Profile.Group, Kind: db.Profile.Kind, Name: name},
			Unlisted: v1alpha1.UnlistedWait,
		},
	}
}

// NoSet tells of a database that no set names.
func NoSet(db *profile.Database, held bool) report.Finding {
	const fix = "make one with certlatch init -f"
	switch parent := db.Parent; {
	case parent.Name != "" && held:
		return report.New(report.Error, ReasonNoSecretSet,
			"%s is held until the controller sees that %s %s is not; look at that one, and at the controller",
			db, db.Profile.ParentKind.Kind, parent)
	case parent.Name != "":
		return report.New(report.Note, ReasonNoSecretSet,
			"%s follows %s %s, and needs no SecretSet of its own", db, db.Profile.ParentKind.Kind, parent)
	case held:
		return report.New(report.Error, ReasonNoSecretSet,
			"%s is held, because no SecretSet names it; %s, or add %[1]s to the Namespace's annotation %[3]s",
			db, fix, v1alpha1.SkipAnnotation)
	}
	return report.New(report.Note, ReasonNoSecretSet,
		"no SecretSet names %s, so nothing looks after its Secrets; %s", db, fix)
}

// Decide returns what the controller would plan for the set at first sight. A Secret that it would
// go on to generate has the reason IssuerPending.
func (c Case) Decide(now time.Time) *plan.Plan {
	decided := plan.Decide(c.Snapshot, now, state.DryRun{})
	for i, secret := range decided.Status.Secrets {
		// Only a token that the controller has given out will work.
		if token := secret.OverrideToken; token != "" && token != c.LastStatus(secret.Name).OverrideToken {
			secret.OverrideToken = ""
			secret.Message = strings.ReplaceAll(secret.Message, token, "<the one in the set's status>")
			decided.Status.Secrets[i] = secret
		}
	}
	return decided
}

// TrustBundle reports a trust bundle that no wait will bring.
func TrustBundle(status v1alpha1.SecretSetStatus) []report.Finding {
	published := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionPublished)
	if published == nil || published.Status == metav1.ConditionTrue ||
		published.Reason == v1alpha1.ReasonWaitingForSecret {
		return nil
	}
	return []report.Finding{report.New(report.Warning, published.Reason, "%s", published.Message)}
}

// Gravity is the severity of what status says of a Secret.
func Gravity(secret v1alpha1.SecretStatus) report.Severity {
	switch {
	case secret.Reason == v1alpha1.ReasonWaitingForPod:
		return report.Note
	case secret.State == v1alpha1.SecretReady:
		return report.Warning
	}
	return report.Error
}
