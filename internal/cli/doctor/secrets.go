package doctor

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
)

type secretsVerdict string

const (
	secretsFine     secretsVerdict = "Fine"
	secretsNotReady secretsVerdict = "NotReady"
	secretsUnknown  secretsVerdict = "Unknown"
)

// holds reports whether the gate keeps the database from starting.
func (e *evidence) holds(c review.Case) bool {
	db := c.Database
	return db != nil && db.Exists() && e.Gate.Holds(db) && c.MissingPolicy == "" && !c.Presence.Runs
}

func (e *evidence) controllerIsUp() bool {
	return slices.ContainsFunc(e.controller, func(d appsv1.Deployment) bool { return d.Status.AvailableReplicas > 0 })
}

// isCurrent reports whether the set's status describes its present spec.
func isCurrent(c review.Case) bool {
	return !c.StandIn && c.Set.Status.ObservedGeneration == c.Set.Generation && len(c.Set.Status.Conditions) > 0
}

// status returns the set's own if a running controller keeps it current, since only that includes the
// issuer's answers. Otherwise it makes the controller's decision itself, if enough could be read.
func (e *evidence) status(c review.Case, now time.Time) (_ v1alpha1.SecretSetStatus, known bool) {
	canDecide := e.knows(theSets, theSecrets, theConfigMaps) &&
		(c.Database == nil || e.knows(c.Database.Profile.Kind+"s"))
	switch {
	case isCurrent(c) && (e.controllerIsUp() || !e.knows(theController) || !canDecide):
		return c.Set.Status, true
	case canDecide:
		return c.Decide(now).Status, true
	}
	return v1alpha1.SecretSetStatus{}, false
}

func (e *evidence) secrets(c review.Case, now time.Time) (secretsVerdict, []report.Finding) {
	status, known := e.status(c, now)
	if !known {
		return secretsUnknown, tidy(e.noSet(c), e.controllerOf(c, false))
	}
	if c.StandIn {
		return e.withoutSet(c, status)
	}

	var findings []report.Finding
	for _, secret := range status.Secrets {
		if secret.Reason != v1alpha1.ReasonValid {
			findings = append(findings, report.New(review.Gravity(secret), secret.Reason, "%s", secret.Message))
		}
	}
	verdict := secretsFine
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && ready.Status != metav1.ConditionTrue {
		verdict = secretsNotReady
		isCause := func(s v1alpha1.SecretStatus) bool { return s.Reason == ready.Reason }
		if !slices.ContainsFunc(status.Secrets, isCause) {
			// The fault is the set's own, and what status says of its Secrets is out of date.
			findings = one(report.Error, ready.Reason, "SecretSet %s/%s: %s", e.name, c.Set.Name, ready.Message)
		}
	}
	// With nothing else to wait for, it is the controller's turn.
	due := ready != nil && (ready.Reason == v1alpha1.ReasonIssuerPending || verdict == secretsFine && e.holds(c))
	isUnseen := func(s v1alpha1.SecretStatus) bool { return s.Reason == v1alpha1.ReasonWaitingForPod }
	if verdict == secretsFine && slices.ContainsFunc(status.Secrets, isUnseen) {
		verdict = secretsUnknown
	}
	return verdict, tidy(e.controllerOf(c, due), findings, e.release(c, status), review.TrustBundle(status),
		readersBehind(c.Set))
}

// readersBehind goes by the set's own status, since only the controller follows the readers.
func readersBehind(set *v1alpha1.SecretSet) (findings []report.Finding) {
	for _, reader := range set.Status.Readers {
		if reader.State == v1alpha1.ReaderBehind {
			findings = append(findings, report.New(report.Warning, v1alpha1.ReasonReadersBehind, "%s", reader.Message))
		}
	}
	return findings
}

// release repeats what the condition Released adds to what is said of the Secrets.
func (e *evidence) release(c review.Case, status v1alpha1.SecretSetStatus) []report.Finding {
	released := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReleased)
	severity := report.Warning
	switch {
	case released == nil:
		return nil
	case released.Reason == v1alpha1.ReasonGateNotEnforced && e.knows(theNamespace):
	case released.Reason == v1alpha1.ReasonReleasing && e.holds(c):
		severity = report.Error
	case released.Reason == v1alpha1.ReasonDatabaseNotFound, released.Reason == v1alpha1.ReasonNamespaceFull,
		released.Reason == v1alpha1.ReasonFreezeNotEnforced, released.Reason == v1alpha1.ReasonWaitingForResource:
		severity = report.Error
	case released.Reason == v1alpha1.ReasonInvalidDatabase && c.Database != nil && c.Database.Fault == nil:
		severity = report.Error
	default:
		return nil
	}
	return one(severity, released.Reason, "%s", released.Message)
}

// unexplainedHold is the last resort for a held database, which is never fine.
func (e *evidence) unexplainedHold(db *profile.Database, findings []report.Finding) []report.Finding {
	if report.Any(findings, report.Error) {
		return nil
	}
	return one(report.Error, reasonHeld, "the annotations of Namespace %s do not release %s; "+
		"if this lasts, see the events in the namespace and the controller's log", e.name, db)
}

// controllerOf reports a controller that is not running. That is an error only if the set waits for it.
func (e *evidence) controllerOf(c review.Case, due bool) []report.Finding {
	current := isCurrent(c)
	if c.StandIn || current && (e.controllerIsUp() || !e.knows(theController)) {
		return nil
	}
	severity := report.Warning
	if due || !current {
		severity = report.Error
	}
	effect := "nothing keeps SecretSet " + c.Set.Name + " up to date"
	switch {
	case !current:
		effect = "the controller has not seen the present spec of SecretSet " + c.Set.Name
	case due:
		effect = "SecretSet " + c.Set.Name + " waits for the controller"
	}
	cause := "; if this lasts, check that it is running, and that its --namespaces include " + e.name
	switch {
	case e.controllerIsUp() || !e.knows(theController):
	case len(e.controller) == 0:
		cause = ": the cluster has no Deployment of certlatch; install it"
	default:
		cause = ": Deployment " + e.controller[0].Namespace + "/" + e.controller[0].Name +
			" has no available pod; look at its pods and their events"
	}
	return one(severity, reasonControllerNotRunning, "%s%s", effect, cause)
}

func (e *evidence) noSet(c review.Case) []report.Finding {
	switch circles := e.circles[c.Set]; {
	case !c.StandIn || !e.knows(theSets):
		return nil
	case len(circles) == 0:
		return []report.Finding{review.NoSet(c.Database, e.holds(c))}
	case circles[0].Certain:
		return nil
	}
	return one(report.Error, review.ReasonNoSecretSet, "%s is held, because no SecretSet names it. "+
		"One in git may be ordered after it; if git has none, make one with certlatch init -f", c.Database)
}

// withoutSet judges the Secrets of a database whose operator may generate the missing ones.
func (e *evidence) withoutSet(c review.Case, status v1alpha1.SecretSetStatus) (secretsVerdict, []report.Finding) {
	db := c.Database
	verdict := secretsFine
	findings := e.noSet(c)
	if fault := c.Fault; fault != nil {
		return secretsUnknown, tidy(findings, one(report.Error, fault.Reason, "%s", fault.Message))
	}
	for _, secret := range status.Secrets {
		severity := review.Gravity(secret)
		switch {
		case secret.Reason == v1alpha1.ReasonValid || secret.Reason == v1alpha1.ReasonOwnershipConflict:
			continue
		case secret.Reason == v1alpha1.ReasonWaitingForPod:
			if verdict == secretsFine {
				verdict = secretsUnknown
			}
		case secret.Reason == v1alpha1.ReasonWaitingForSecret && !mentions(db.Resource.Object["spec"], secret.Name):
			// It has only its default name, which is how operators are asked to make one.
			severity = report.Note
		case secret.State != v1alpha1.SecretReady:
			verdict = secretsNotReady
			if db.Progress.Bootstrapped {
				severity = report.Warning
			}
		}
		findings = append(findings, report.New(severity, secret.Reason, "%s", secret.Message))
	}
	return verdict, tidy(findings)
}

// mentions reports whether a part of an unstructured object has the name as a value, at any depth.
func mentions(value any, name string) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return mentions(item, name) })
	case map[string]any:
		return mentions(slices.Collect(maps.Values(value)), name)
	}
	return value == name
}

// contexts reports other clusters that the database's operator has no way to reach.
func (e *evidence) contexts(db *profile.Database) []report.Finding {
	var findings []report.Finding
	for _, context := range db.Contexts {
		hasContext := func(c clientConfig) bool { return c.Context == context }
		if e.knows(theClientConfigs) && !slices.ContainsFunc(e.clientConfigs, hasContext) {
			const fix = "create one in the operator's namespace, or correct k8sContext"
			findings = append(findings, report.Errorf(review.ReasonInvalidClientConfig,
				"%s uses the context %s, which no ClientConfig has; %s", db, context, fix))
		}
	}
	return findings
}
