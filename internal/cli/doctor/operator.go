package doctor

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// restrictedEndpoints is how OpenShift refuses an address of a pod or a Service in Endpoints.
var restrictedEndpoints = regexp.MustCompile(
	`endpoint(?:s|slices)\S* "[^"]*" is forbidden: endpoint (?:address|port) \S+ is not allowed`)

const restrictedEndpointsMessage = "the operator of %s lacks the permission endpoints/restricted, which OpenShift " +
	"asks of whoever publishes the addresses of pods: %s. This has nothing to do with Secrets or the gate; " +
	"in every cluster, add these rules to the role of the account that the operator acts as there"

const restrictedEndpointsRules = `- apiGroups: [""]
  resources: [endpoints/restricted]
  verbs: [create]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices/restricted]
  verbs: [create]
`

// operatorErrors returns the errors that the operator has put in the database's status, and its
// warning events unless the database has come up since.
func (e *evidence) operatorErrors(db *profile.Database) (present, past []string) {
	status, _ := db.Resource.Object["status"].(map[string]any)
	for _, field := range []string{"error", "message", "phaseReason"} {
		// Some write None when all is well.
		if text, _ := status[field].(string); text != "" && text != "None" {
			present = append(present, text)
		}
	}
	conditions, _, _ := unstructured.NestedSlice(status, "conditions")
	for _, condition := range conditions {
		fields, _ := condition.(map[string]any)
		text, _ := fields["message"].(string)
		if text != "" && fields["type"] == "Degraded" && fields["status"] == "True" {
			present = append(present, text)
		}
	}
	for _, event := range e.events[db.Resource.GetUID()] {
		if event.Type == corev1.EventTypeWarning && event.Message != "" && !db.Progress.Bootstrapped {
			past = append(past, event.Message)
		}
	}
	// Once the error field is clear again, the events that repeated it are out of date.
	if status["error"] == "None" {
		past = nil
	}
	return present, past
}

// operator explains what the operator says of the database.
func (e *evidence) operator(db *profile.Database) []report.Finding {
	if db.Profile.Operator == nil {
		return nil
	}
	present, past := e.operatorErrors(db)
	all := slices.DeleteFunc(slices.Concat(present, past), isHoldRefusal)
	for _, message := range all {
		if refusal := restrictedEndpoints.FindString(message); refusal != "" {
			f := report.Errorf(reasonEndpointsForbidden, restrictedEndpointsMessage, db, excerpt(refusal))
			f.Snippet = restrictedEndpointsRules
			return []report.Finding{f}
		}
	}
	if len(all) == 0 || db.Progress.Bootstrapped {
		return nil
	}
	if webhook, explanation := webhookFault(all[0]); webhook != "" {
		return one(report.Error, reasonWebhookUnreachable,
			"the operator of %s was stopped by the webhook %s: %s", db, webhook, explanation)
	}
	severity := report.Warning
	if phase, _, _ := unstructured.NestedString(db.Resource.Object, "status", "phaseReason"); phase == all[0] {
		// That field has progress as well as errors.
		severity = report.Note
	}
	return one(severity, reasonOperatorMessage,
		"the operator says of %s: %s; its log may have more", db, excerpt(all[0]))
}

// isHoldRefusal matches messages that remain from before the release.
func isHoldRefusal(message string) bool { return gate.CodeOf(message) == gate.CodeHeld }

// workloadsOf reports StatefulSets whose pods the API server refuses, as for a quota or an SCC.
func (e *evidence) workloadsOf(db *profile.Database) []report.Finding {
	var findings []report.Finding
	for i := range e.workloads {
		sts := &e.workloads[i]
		if !selects(db, sts.Spec.Template.Labels) || sts.Status.Replicas >= ptr.Deref(sts.Spec.Replicas, 0) {
			continue
		}
		latest := e.events[sts.UID]
		if len(latest) > 0 && latest[0].Reason == "FailedCreate" && !isHoldRefusal(latest[0].Message) {
			findings = append(findings, report.Errorf(reasonPodsRefused,
				"StatefulSet %s cannot create its pods: %s; change the pods, or what refuses them",
				sts.Name, excerpt(latest[0].Message)))
		}
	}
	return findings
}

// noPods is the last resort for a database that nothing is known to block.
func (e *evidence) noPods(db *profile.Database) []report.Finding {
	switch {
	case !e.knows(thePods) || len(db.PodLabels) == 0 || len(e.podsOf(db)) > 0 || db.Idle():
		return nil
	case len(db.Contexts) > 0:
		return one(report.Note, reasonNoPods,
			"%s has no pod in this namespace; run doctor in the clusters %s too", db, finding.List(db.Contexts))
	case db.Profile.Operator == nil:
		return one(report.Warning, reasonNoPods, "%s has no pod yet; if this lasts, see its events", db)
	}
	return one(report.Warning, reasonNoPods, "%s has no pod yet; "+
		"if this lasts, check that its operator is running and watches namespace %s, and read its log", db, e.name)
}

func selects(db *profile.Database, podLabels map[string]string) bool {
	return db != nil && len(db.PodLabels) > 0 && db.Selects(podLabels)
}
