// Package doctor finds why the databases of a namespace are not starting. It only reads, and
// creates in dry runs. It contacts nothing but the API server.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/cli/review"
	"github.com/certlatch/certlatch/internal/report"
)

// The reasons that doctor adds to those of a SecretSet and of package review.
const (
	reasonNotInstalled         = "NotInstalled"
	reasonControllerNotRunning = "ControllerNotRunning"
	reasonNotExamined          = "NotExamined"
	reasonHeld                 = "Held"
	reasonNamespaceNotFound    = "NamespaceNotFound"
	reasonWebhookUnreachable   = "WebhookUnreachable"
	reasonEndpointsForbidden   = "EndpointsForbidden"
	reasonOperatorMessage      = "OperatorMessage"
	reasonNoPods               = "NoPods"
	reasonPodsRefused          = "PodsRefused"
	reasonOperatorSecret       = "OperatorSecret"
	reasonFailedMount          = "FailedMount"
	reasonUnboundVolume        = "UnboundVolume"
	reasonUnschedulable        = "Unschedulable"
	reasonContainerFailed      = "ContainerFailed"
	reasonPullSecretUnused     = "PullSecretUnused"
	reasonPullSecretUnusable   = "PullSecretUnusable"
	reasonPullRejected         = "PullRejected"
	reasonImageNotFound        = "ImageNotFound"
	reasonRegistryUnreachable  = "RegistryUnreachable"
	reasonPullFailed           = "PullFailed"
)

// Report is a diagnosis. Its JSON form is the output of certlatch doctor -o json.
type Report struct {
	Namespace string  `json:"namespace"`
	Verdict   Verdict `json:"verdict"`
	Items     []item  `json:"items"`
	// Findings are those that belong to no single item.
	Findings []report.Finding `json:"findings"`
}

// Verdict sums up a namespace.
type Verdict string

// The values of Verdict.
const (
	// Faulty means that there is at least one error.
	Faulty Verdict = "Faulty"
	// Incomplete means that no error was found, but that something could not be examined.
	Incomplete Verdict = "Incomplete"
	Fine       Verdict = "Fine"
)

// item is a database, a set, or both.
type item struct {
	Database string           `json:"database,omitempty"`
	Set      string           `json:"set,omitempty"`
	State    state            `json:"state,omitempty"`
	Secrets  secretsVerdict   `json:"secrets"`
	Findings []report.Finding `json:"findings"`
}

type state string

const (
	absent   state = "Absent"
	held     state = "Held"
	blocked  state = "Blocked"
	starting state = "Starting"
	running  state = "Running"
)

// Examine diagnoses a namespace. name, if set, is that of a SecretSet or a database in it.
func Examine(ctx context.Context, cluster client.Client, namespace, name string, now time.Time) (*Report, error) {
	e, err := gather(ctx, cluster, namespace, name, now)
	if err != nil {
		return nil, err
	}
	r := e.diagnose(name != "", now)
	if name != "" && len(r.Items) == 0 && r.Verdict == Fine {
		return nil, fmt.Errorf("namespace %s has no SecretSet or database named %q", namespace, name)
	}
	return r, nil
}

// diagnose leaves out a bystander with nothing wrong, unless it was asked for by name.
func (e *evidence) diagnose(named bool, now time.Time) *Report {
	r := &Report{Namespace: report.Printable(e.name), Verdict: Fine, Items: []item{}}
	r.Findings = tidy(e.installation(), e.webhooks(), e.checkClientConfigs(), e.gaps())
	faulty := report.Any(r.Findings, report.Error)
	for _, c := range e.cases {
		it := e.item(c, now)
		if !named && isBystander(c) && it.Secrets != secretsNotReady && !report.Any(it.Findings, report.Error) {
			continue
		}
		r.Items = append(r.Items, it)
		faulty = faulty || report.Any(it.Findings, report.Error)
	}
	switch {
	case faulty:
		r.Verdict = Faulty
	case len(e.unread) > 0:
		r.Verdict = Incomplete
	}
	return r
}

// isBystander reports whether the case is a StatefulSet that has neither a set nor the label. Nothing
// says that it is a database, but it may be one whose owner has forgotten both.
func isBystander(c review.Case) bool { return c.StandIn && c.Database.OptedOut != "" }

func (e *evidence) item(c review.Case, now time.Time) item {
	var it item
	db := c.Database
	if !c.StandIn {
		it.Set = c.Set.Name
	}
	it.Secrets, it.Findings = e.secrets(c, now)
	for _, circle := range e.circles[c.Set] {
		it.Findings = tidy([]report.Finding{circle.Finding()}, it.Findings)
	}
	if db == nil {
		return it
	}
	it.Database = db.String()
	switch {
	case !db.Exists():
		if e.knows(db.Profile.Kind + "s") {
			it.State = absent
		}
		return it
	case e.holds(c):
		// The operator's errors are only the gate's refusals then.
		it.State = held
		it.Findings = tidy(it.Findings, e.contexts(db), e.unexplainedHold(db, it.Findings))
		return it
	}

	it.Findings = tidy(it.Findings, e.contexts(db), e.operator(db), e.workloadsOf(db), e.diagnosePods(db))
	switch {
	case db.Progress.Bootstrapped:
		it.State = running
	case report.Any(it.Findings, report.Error):
		it.State = blocked
	default:
		it.State = starting
		it.Findings = tidy(it.Findings, e.noPods(db))
	}
	return it
}

func (e *evidence) installation() []report.Finding {
	switch {
	case e.noNamespace:
		return one(report.Error, reasonNamespaceNotFound,
			"namespace %s does not exist; correct -n, or create it", e.name)
	case e.noAPI:
		return one(report.Note, reasonNotInstalled,
			"this cluster has no SecretSet API; install certlatch to have it look after Secrets")
	}
	return nil
}

// tidy joins findings, the gravest first and each once. The result is never nil.
func tidy(lists ...[]report.Finding) []report.Finding {
	findings := distinct(slices.Concat(lists...))
	slices.SortStableFunc(findings, func(a, b report.Finding) int { return a.Severity.Compare(b.Severity) })
	return findings
}

// distinct keeps the first of equal values. The result is never nil.
func distinct[T comparable](values []T) []T {
	kept := []T{}
	seen := map[T]bool{}
	for _, value := range values {
		if !seen[value] {
			seen[value] = true
			kept = append(kept, value)
		}
	}
	return kept
}

// one returns a list of one finding.
func one(severity report.Severity, reason, format string, args ...any) []report.Finding {
	return []report.Finding{report.New(severity, reason, format, args...)}
}

// excerpt fits another program's message into one of ours.
func excerpt(message string) string {
	return strings.TrimRight(fmt.Sprintf("%.600s", strings.Join(strings.Fields(message), " ")), ".")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
