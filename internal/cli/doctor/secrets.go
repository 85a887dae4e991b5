package doctor

import (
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
	return db != nil && db.Exists() && db.OptedOut == "" && e.Gate.Labelled && c.HasPolicy && !e.Gate.Open(db) && !c.Presence.Runs
}

func (e *evidence) controllerIsUp() bool {
	return slices.ContainsFunc(e.controller, func(d appsv1.Deployment) bool { return d.Status.AvailableReplicas > 0 })
}

// secrets goes by the set's status if a running controller stands behind it, since that has also
// heard from the issuer. Otherwise it makes the controller's decision itself.
func (e *evidence) secrets(c review.Case, now time.Time) (secretsVerdict, []report.Finding) {
	status := c.Set.Status
	current := !c.StandIn && status.ObservedGeneration == c.Set.Generation && len(status.Conditions) > 0
	canDecide := e.knows(theSets, theSecrets, theConfigMaps) && (c.Database == nil || e.knows(c.Database.Profile.Kind+"s"))
	switch {
	case current && (e.controllerIsUp() || !e.knows(theController) || !canDecide):
	case canDecide:
		status = e.Decide(c, now)
	default:
		return secretsUnknown, tidy(e.noSet(c), e.controllerOf(c, current, false))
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
	verdict, ready := secretsFine, meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && ready.Status != metav1.ConditionTrue {
		verdict = secretsNotReady
		if !slices.ContainsFunc(status.Secrets, func(s v1alpha1.SecretStatus) bool { return s.Reason == ready.Reason }) {
			// The fault is the set's own, and what status says of its Secrets is from before.
			findings = []report.Finding{report.New(report.Error, ready.Reason, "SecretSet %s/%s: %s", e.name, c.Set.Name, ready.Message)}
		}
	}
	// With nothing else to wait for, it is the controller's turn.
	due := ready != nil && (ready.Reason == v1alpha1.ReasonIssuerPending || verdict == secretsFine && e.holds(c))
	return verdict, tidy(e.controllerOf(c, current, due), findings, e.release(c, status))
}

// release repeats what the condition Released adds to what is said of the Secrets.
func (e *evidence) release(c review.Case, status v1alpha1.SecretSetStatus) []report.Finding {
	released := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReleased)
	severity := report.Warning
	switch {
	case released == nil:
		return nil
	case released.Reason == v1alpha1.ReasonGateNotEnforced && e.knows(theNamespace):
	case released.Reason == v1alpha1.ReasonReleasing:
	case released.Reason == v1alpha1.ReasonDatabaseNotFound, released.Reason == v1alpha1.ReasonNamespaceFull:
		severity = report.Error
	case released.Reason == v1alpha1.ReasonInvalidDatabase && c.Database != nil && c.Database.Fault == nil:
		severity = report.Error
	default:
		return nil
	}
	return []report.Finding{report.New(severity, released.Reason, "%s", released.Message)}
}

// controllerOf tells of a controller that is away. That is an error only if the set waits for it.
func (e *evidence) controllerOf(c review.Case, current, due bool) []report.Finding {
	if c.StandIn || current && (e.controllerIsUp() || !e.knows(theController)) {
		return nil
	}
	severity, effect := report.Warning, "nothing keeps SecretSet "+c.Set.Name+" up to date"
	switch {
	case !current:
		severity, effect = report.Error, "the controller has not seen the present spec of SecretSet "+c.Set.Name
	case due:
		severity, effect = report.Error, "SecretSet "+c.Set.Name+" waits for the controller"
	}
	cause := "; if this lasts, check that it is running, and that its --namespaces include " + e.name
	switch {
	case e.controllerIsUp() || !e.knows(theController):
	case len(e.controller) == 0:
		cause = ": the cluster has no Deployment of certlatch; install it"
	default:
		cause = ": Deployment " + e.controller[0].Namespace + "/" + e.controller[0].Name + " has no available pod; look at its pods and their events"
	}
	return []report.Finding{report.New(severity, reasonControllerNotRunning, "%s%s", effect, cause)}
}

func (e *evidence) noSet(c review.Case) []report.Finding {
	if !c.StandIn || !e.knows(theSets) {
		return nil
	}
	return []report.Finding{review.NoSet(c.Database, e.holds(c))}
}

// withoutSet judges the Secrets of a database whose operator may make up what it lacks.
func (e *evidence) withoutSet(c review.Case, status v1alpha1.SecretSetStatus) (secretsVerdict, []report.Finding) {
	db, verdict, findings := c.Database, secretsFine, e.noSet(c)
	if _, fault := c.Entries(); fault != nil {
		return secretsUnknown, tidy(findings, []report.Finding{report.New(report.Error, fault.Reason, "%s", fault.Message)})
	}
	for _, secret := range status.Secrets {
		severity := review.Gravity(secret)
		switch {
		case secret.Reason == v1alpha1.ReasonValid || secret.Reason == v1alpha1.ReasonOwnershipConflict:
			continue
		case secret.Reason == v1alpha1.ReasonWaitingForSecret && !names(db, secret.Name):
			// It has only its default name, which is how operators are asked to make one.
			severity = report.Note
		case secret.State != v1alpha1.SecretReady:
			if verdict = secretsNotReady; db.Progress.Bootstrapped {
				severity = report.Warning
			}
		}
		findings = append(findings, report.New(severity, secret.Reason, "%s", secret.Message))
	}
	return verdict, tidy(findings)
}

// names reports whether the database's spec spells out a name.
func names(db *profile.Database, name string) bool {
	return slices.Contains(textIn(db.Resource.Object["spec"]), name)
}

// textIn returns every string in a part of an unstructured object.
func textIn(value any) []string {
	var texts []string
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, textIn(item)...)
		}
	case map[string]any:
		for _, field := range value {
			texts = append(texts, textIn(field)...)
		}
	}
	return texts
}

func (e *evidence) checkClientConfigs() []report.Finding {
	var findings []report.Finding
	for _, config := range e.clientConfigs {
		if config.read && !slices.ContainsFunc(e.cases, config.CoveredBy) {
			findings = append(findings, config.Check(config.secret)...)
		}
	}
	return findings
}

// contexts tells of other clusters that the database's operator has no way to reach.
func (e *evidence) contexts(db *profile.Database) []report.Finding {
	var findings []report.Finding
	for _, context := range db.Contexts {
		if e.knows(theClientConfigs) && !slices.ContainsFunc(e.clientConfigs, func(c clientConfig) bool { return c.Context == context }) {
			findings = append(findings, report.New(report.Error, review.ReasonInvalidClientConfig,
				"%s uses the context %s, which no ClientConfig has; create one in the operator's namespace, or correct k8sContext", db, context))
		}
	}
	return findings
}
