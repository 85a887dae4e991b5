package oldplan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/report"
)

// byImportance orders the reasons that Ready may repeat.
var byImportance = []string{
	v1alpha1.ReasonMaterialLost,
	v1alpha1.ReasonOwnershipConflict,
	v1alpha1.ReasonInvalidSecret,
	v1alpha1.ReasonLimitExceeded,
	v1alpha1.ReasonRequestFailed,
	v1alpha1.ReasonIssuerFailed,
	v1alpha1.ReasonSecretChanged,
	v1alpha1.ReasonFrozen,
	v1alpha1.ReasonIssuerPending,
	v1alpha1.ReasonWaitingForSecret,
}

// maxMessage keeps a message within what the API server takes for a condition.
const maxMessage = 4000

func (d *decision) secretStatuses() (statuses []v1alpha1.SecretStatus) {
	for _, entry := range d.Entries {
		it := d.byName[entry.Name]
		statuses = append(statuses, d.secretStatus(it, it.result))
	}
	return statuses
}

func (d *decision) secretStatus(it *item, r result) v1alpha1.SecretStatus {
	status := v1alpha1.SecretStatus{
		Name:          it.Name,
		Role:          it.role,
		Owner:         it.owner(),
		State:         cmp.Or(r.state, v1alpha1.SecretReady),
		Reason:        cmp.Or(r.reason, v1alpha1.ReasonValid),
		OverrideToken: r.token,
	}
	if it.Writes() && !r.ready() && len(it.record.Data) == 0 {
		status.OverrideToken = cmp.Or(r.token, it.consent)
	}
	if r.message != "" {
		status.Message = printable(d.about(it, r.message))
	}
	if !r.expiry.IsZero() {
		status.Expiry = &metav1.Time{Time: r.expiry}
	}
	return status
}

func (d *decision) status(secrets []v1alpha1.SecretStatus) v1alpha1.SecretSetStatus {
	if d.rotation != nil {
		d.rotation.Message = printable(d.rotation.Message)
	}
	return v1alpha1.SecretSetStatus{
		ObservedGeneration: d.Set.Generation, Conditions: d.allConditions(secrets), Secrets: secrets,
		Freeze: d.freezeStatus(), Rotation: d.rotation, Requests: d.requestStatuses(),
	}
}

// faultStatus reports the fault. Nothing else was looked at, so what was last known stands.
func (d *decision) faultStatus() v1alpha1.SecretSetStatus {
	status := *d.Set.Status.DeepCopy()
	status.ObservedGeneration, status.OverrideToken = d.Set.Generation, d.faultToken
	status.Conditions = d.allConditions(status.Secrets)
	for _, c := range d.Set.Status.Conditions {
		unreadDatabase := c.Type == v1alpha1.ConditionReleased && d.Database == nil && d.Set.Spec.Database != nil
		if c.Type == v1alpha1.ConditionInUse || c.Type == v1alpha1.ConditionPublished || unreadDatabase {
			status.Conditions = append(status.Conditions, c)
		}
	}
	if status.Freeze != nil {
		d.recheckAt(status.Freeze.Until.Time)
		if !d.now.Before(status.Freeze.Until.Time) {
			status.Freeze = nil
		}
	}
	return status
}

func (d *decision) allConditions(secrets []v1alpha1.SecretStatus) (all []metav1.Condition) {
	ready := d.readyCondition(secrets)
	conditions := []metav1.Condition{ready}
	if d.Database != nil {
		conditions = append(conditions, d.releasedCondition(ready))
	}
	conditions = append(conditions, d.conditions...)
	switch ready.Reason {
	case v1alpha1.ReasonSecretsReady:
	case v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonDuplicateDatabase, v1alpha1.ReasonDatabaseChanged:
		conditions = append(conditions, condition(v1alpha1.ConditionStalled, metav1.ConditionTrue, ready.Reason, ready.Message))
	default:
		conditions = append(conditions, condition(v1alpha1.ConditionReconciling, metav1.ConditionTrue, ready.Reason, ready.Message))
	}

	for _, c := range conditions {
		c.ObservedGeneration, c.LastTransitionTime = d.Set.Generation, metav1.NewTime(d.now)
		if before := meta.FindStatusCondition(d.Set.Status.Conditions, c.Type); before != nil && before.Status == c.Status {
			c.LastTransitionTime = before.LastTransitionTime
		}
		all = append(all, c)
	}
	return all
}

func (d *decision) readyCondition(secrets []v1alpha1.SecretStatus) metav1.Condition {
	if d.fault != nil {
		return condition(v1alpha1.ConditionReady, metav1.ConditionFalse, d.fault.Reason, d.fault.Message)
	}
	pending := slices.DeleteFunc(slices.Clone(secrets), func(s v1alpha1.SecretStatus) bool { return s.State == v1alpha1.SecretReady })
	count := fmt.Sprintf("%d of %d Secrets ready", len(secrets)-len(pending), len(secrets))
	if len(pending) == 0 {
		return condition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonSecretsReady, count)
	}
	worst := slices.MinFunc(pending, func(a, b v1alpha1.SecretStatus) int {
		return slices.Index(byImportance, a.Reason) - slices.Index(byImportance, b.Reason)
	})
	return condition(v1alpha1.ConditionReady, metav1.ConditionFalse, worst.Reason, worst.Message+" ("+count+")")
}

func (d *decision) releasedCondition(ready metav1.Condition) metav1.Condition {
	db := d.Database
	released := func(status metav1.ConditionStatus, reason, format string, args ...any) metav1.Condition {
		return condition(v1alpha1.ConditionReleased, status, reason, fmt.Sprintf(format, args...))
	}
	switch {
	case !d.Gate.Labelled:
		return released(metav1.ConditionUnknown, v1alpha1.ReasonGateNotEnforced,
			"nothing holds %s; give Namespace %s the label %s=%s", db, d.Set.Namespace, v1alpha1.GateLabel, v1alpha1.GateEnforce)
	case !d.HasPolicy:
		return released(metav1.ConditionUnknown, v1alpha1.ReasonGateNotEnforced,
			"nothing holds %s; install the ValidatingAdmissionPolicy %s and its binding, which need Kubernetes 1.30", db, gate.PolicyName(db.Profile))
	case !db.Exists():
		return released(metav1.ConditionFalse, v1alpha1.ReasonDatabaseNotFound, "%s does not exist yet; apply it, or correct spec.database", db)
	case db.OptedOut != "":
		return released(metav1.ConditionUnknown, v1alpha1.ReasonGateNotEnforced, "nothing holds %s; %s", db, db.OptedOut)
	case d.Gate.Released(db):
		return released(metav1.ConditionTrue, v1alpha1.ReasonReleased, "%s is released", db)
	case d.Gate.Skipped(db):
		return released(metav1.ConditionTrue, v1alpha1.ReasonManuallyReleased, "%s is released by the Namespace's annotation %s", db, v1alpha1.SkipAnnotation)
	case d.waitsForAnotherSet():
		return released(metav1.ConditionFalse, v1alpha1.ReasonInvalidDatabase,
			"%s is held, because its pod label %s names SecretSet %s; change the label to %s", db, v1alpha1.SetLabel, db.Set, d.Set.Name)
	case d.Gate.Crowded(db):
		return released(metav1.ConditionFalse, v1alpha1.ReasonNamespaceFull,
			"%s is held, because the gate's annotations on Namespace %s have no room for it; wait for the other databases there to bootstrap, or move it to another namespace",
			db, d.Set.Namespace)
	case ready.Status != metav1.ConditionTrue:
		return released(metav1.ConditionFalse, ready.Reason, "%s is held. %s", db, ready.Message)
	case d.isFreezeOverdue():
		return released(metav1.ConditionFalse, v1alpha1.ReasonFreezeNotEnforced,
			"%s is held, because the API server does not enforce the freeze of its Secrets; "+
				"have the binding of the ValidatingAdmissionPolicy %s deny in this namespace, or add {token: %s} to spec.overrides to start it without a freeze",
			db, gate.SecretsPolicyName, d.plan.Store.Freeze.Token())
	default:
		return released(metav1.ConditionFalse, v1alpha1.ReasonReleasing, "%s is about to be released; if this lasts, see the events in namespace %s", db, d.Set.Namespace)
	}
}

func condition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: printable(message)}
}

// printable makes a message fit for status. It may quote other people's text, of any kind and length.
func printable(message string) string {
	return report.Printable(fmt.Sprintf("%.*s", maxMessage, message))
}
