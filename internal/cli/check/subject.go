package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
)

// subject is a set with its database. Either manifest may be nil.
type subject struct {
	review.Case
	namespace     *namespace
	set, database *manifest.Object
	// shown is decided on the Secrets whose values the files show. promised is decided with made-up
	// values for the others as well, which is good only for their owners and their keys.
	shown, promised *plan.Plan
}

// reload takes in changes to the set, and to what the others write.
func (it *subject) reload() { it.Case = it.Reload(it.namespace.Objects) }

func (it *subject) decide(now time.Time) {
	n := it.namespace
	assumed := *n.Objects
	assumed.ServiceAccounts = it.accounts(it.listedPullSecrets())
	it.shown = it.Reload(&assumed).Decide(now)

	assumed.Secrets = map[string]*corev1.Secret{}
	for _, name := range it.inputs() {
		assumed.Secrets[name] = n.promise(name)
	}
	it.promised = it.Reload(&assumed).Decide(now)
	if it.set != nil {
		it.Set.Status = it.promised.Status
		n.AddSet(it.Set)
	}
}

// inputs names the Secrets that the set reads, its store among them.
func (it *subject) inputs() []string { return append(it.Wanted().Secrets, store.Name(it.Set.Name)) }

func (it *subject) findings() []report.Finding {
	if it.Fault != nil {
		return []report.Finding{it.locateFault()}
	}
	findings := slices.Concat(it.checkGate(), it.checkRelated(), it.checkPulls())
	for _, f := range review.TrustBundle(it.shown.Status) {
		// checkRequest speaks of a copy that is refused.
		if f.Reason != v1alpha1.ReasonNotShared {
			findings = append(findings, f.At(it.set.File, it.set.Line("spec.trustBundle")))
		}
	}
	for _, name := range it.inputs() {
		findings = slices.Concat(findings, it.namespace.checkSupplies(name), it.namespace.checkUnfilled(name))
	}
	for _, entry := range it.Entries {
		findings = slices.Concat(findings, it.checkEntry(entry), it.checkRace(entry.Name))
	}
	return findings
}

func (it *subject) locateFault() report.Finding {
	fault := it.Fault
	isDatabases := fault.Reason == v1alpha1.ReasonInvalidDatabase && it.database != nil
	if isDatabases && it.namespace.input.isLeftOpen(it.database) {
		return leftOpen(it.Database.String()).At(it.database.File, it.database.Line(""))
	}
	if it.set == nil || isDatabases {
		return report.New(report.Error, fault.Reason, "%s", fault.Message).
			At(it.database.File, it.database.Line("spec"))
	}
	return report.New(report.Error, fault.Reason, "SecretSet %s/%s: %s", it.Set.Namespace, it.Set.Name, fault.Message).
		At(it.set.File, it.set.Line(fault.Field))
}

// checkRelated tells of the resources that the database refers to, and that the files lack.
func (it *subject) checkRelated() (findings []report.Finding) {
	if it.database == nil {
		return nil
	}
	for _, awaited := range it.Database.Awaits {
		kind, name, _ := strings.Cut(awaited, " ")
		f := report.New(report.Note, v1alpha1.ReasonWaitingForResource,
			"%s refers to %s, which is not among the files, so its Secrets are not checked; "+
				"the database is held until it exists", it.Database, awaited)
		if meant, found := nearname.Find(name, it.namespace.namesOf(kind)); found && meant.Kind == nearname.Typo {
			f = report.Errorf(f.Reason, "%s refers to %s, which is not among the files, but there is %s %s; "+
				"correct one of the two names", it.Database, awaited, kind, meant.Name)
		}
		findings = append(findings, f.At(it.database.File, it.database.LineOf(name, "spec")))
	}
	return findings
}

// isHeld reports whether the files show that the gate holds a database which has no set.
func (it *subject) isHeld() bool {
	n := it.namespace
	return n.declared != nil && !n.lacksLabel && !n.Gate.Skipped(it.Database) && it.Database.Parent.Name == ""
}

func (it *subject) checkGate() []report.Finding {
	n := it.namespace
	if it.set == nil {
		return []report.Finding{review.NoSet(it.Database, it.isHeld()).At(it.database.File, it.database.Line(""))}
	}
	released := meta.FindStatusCondition(it.shown.Status.Conditions, v1alpha1.ConditionReleased)
	tell := func(severity report.Severity, at *manifest.Object, field string) []report.Finding {
		return []report.Finding{report.New(severity, released.Reason, "%s", released.Message).
			At(at.File, at.Line(field))}
	}
	const podLabels = "spec.template.metadata.labels"
	switch {
	case released == nil:
	case it.database == nil:
		return []report.Finding{report.New(report.Note, released.Reason,
			"%s is not among the files for namespace %s, so only what SecretSet %s lists is checked",
			it.Database, n.name, it.Set.Name,
		).At(it.set.File, it.set.Line("spec.database"))}
	case released.Reason == v1alpha1.ReasonGateNotEnforced:
		return tell(report.Warning, it.database, podLabels)
	case released.Reason == v1alpha1.ReasonInvalidDatabase:
		return tell(report.Error, it.database, podLabels)
	case n.lacksLabel:
		return []report.Finding{report.New(report.Warning, v1alpha1.ReasonGateNotEnforced,
			"nothing holds %s if it is applied before its SecretSet; give Namespace %s the label %s=%s",
			it.Database, n.name, v1alpha1.GateLabel, v1alpha1.GateEnforce,
		).At(n.declared.File, n.declared.Line("metadata.labels"))}
	}
	return nil
}

func statusOf(decided *plan.Plan, name string) v1alpha1.SecretStatus {
	byName := func(s v1alpha1.SecretStatus, name string) int { return cmp.Compare(s.Name, name) }
	if at, found := slices.BinarySearchFunc(decided.Status.Secrets, name, byName); found {
		return decided.Status.Secrets[at]
	}
	return v1alpha1.SecretStatus{}
}

func (it *subject) checkEntry(entry state.Entry) []report.Finding {
	n, source := it.namespace, cmp.Or(entry.From, entry.Name)
	shown, promised := statusOf(it.shown, entry.Name), statusOf(it.promised, entry.Name)
	if fight := it.checkGitWriter(entry, promised); fight != nil {
		return fight
	}
	if s := it.completedByOperator(entry); s != nil {
		return it.checkLiterals(entry, s)
	}
	if entry.Generate && len(n.supplies[entry.Name]) == 0 {
		if misnamed := it.checkGenerated(entry); misnamed != nil {
			return misnamed
		}
	}
	tell := func(severity report.Severity, status v1alpha1.SecretStatus, about string) []report.Finding {
		return []report.Finding{it.locate(report.New(severity, status.Reason, "%s", status.Message), entry, about)}
	}
	supplies := n.supplies[source]
	switch {
	case promised.Reason == v1alpha1.ReasonOwnershipConflict:
		return tell(review.Gravity(promised), promised, entry.Name)
	case shown.Reason == v1alpha1.ReasonValid || shown.Reason == v1alpha1.ReasonOwnershipConflict:
	case shown.Reason == v1alpha1.ReasonDatabaseNotFound || state.IsForeign(entry.From):
	case shown.Reason == v1alpha1.ReasonMaterialLost:
		// The files do not show an imported store, nor which event an override is for.
		if len(it.Set.Spec.Overrides) == 0 {
			return tell(report.Warning, shown, "")
		}
	case shown.State != v1alpha1.SecretWaiting:
		return tell(review.Gravity(shown), shown, source)
	case entry.Writes() && entry.From == "" || n.Secrets[source] != nil:
		// The wait is for something else than the entry's own source.
		switch {
		case shown.Reason != v1alpha1.ReasonWaitingForSecret:
		case it.missesInput():
			return tell(report.Note, shown, "")
		case !it.awaitsUnseen(entry):
			return tell(report.Error, shown, source)
		}
	case len(supplies) > 0 || n.HasWriter(source) || n.idle[source].object != nil:
		return it.checkPromise(entry)
	default:
		return it.checkMissing(entry, source, shown)
	}
	return nil
}

// missesInput reports whether nothing provides something that the set reads besides its entries.
func (it *subject) missesInput() bool {
	n, names := it.namespace, snapshot.WantedBy(it.Set, nil, nil).All()
	isMissing := func(secret string) bool { return len(n.supplies[secret]) == 0 && !n.HasWriter(secret) }
	return slices.ContainsFunc(names.Secrets, isMissing) ||
		slices.ContainsFunc(names.ConfigMaps, func(name string) bool { return n.ConfigMaps[name] == nil })
}

// awaitsUnseen reports whether the set reads any Secret but the entry's whose values are yet to come.
func (it *subject) awaitsUnseen(entry state.Entry) bool {
	return slices.ContainsFunc(it.Wanted().Secrets, func(name string) bool {
		return name != entry.Name && it.namespace.Secrets[name] == nil
	})
}

func (it *subject) listedAt(secret string) int {
	return slices.IndexFunc(it.Set.Spec.Secrets, func(e v1alpha1.SecretEntry) bool { return string(e.Name) == secret })
}

// locate points at what supplies the Secret named by about, or else at what asks for the entry.
func (it *subject) locate(f report.Finding, entry state.Entry, about string) report.Finding {
	if supplies := it.namespace.supplies[about]; about != "" && len(supplies) > 0 {
		return f.At(supplies[0].File, supplies[0].Line(""))
	}
	if at := it.listedAt(entry.Name); at >= 0 {
		return f.At(it.set.File, it.set.Line(fmt.Sprintf("spec.secrets[%d]", at)))
	}
	if it.database == nil {
		return f.At(it.set.File, it.set.Line("spec"))
	}
	if referrer := it.referrerOf(entry.Name); referrer != nil {
		return f.At(referrer.File, referrer.LineOf(entry.Name, "spec"))
	}
	field := "spec"
	if needs := it.needsOf(entry.Name); len(needs) > 0 {
		field = needs[0].Field
	}
	return f.At(it.database.File, it.database.LineOf(entry.Name, field))
}
