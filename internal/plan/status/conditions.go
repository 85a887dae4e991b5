package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// byImportance orders the reasons that Ready may repeat.
var byImportance = []string{
	v1alpha1.ReasonMaterialLost,
	v1alpha1.ReasonOwnershipConflict,
	v1alpha1.ReasonInvalidSecret,
	v1alpha1.ReasonLimitExceeded,
	v1alpha1.ReasonNotAllowed,
	v1alpha1.ReasonRequestFailed,
	v1alpha1.ReasonIssuerFailed,
	v1alpha1.ReasonSecretChanged,
	v1alpha1.ReasonFrozen,
	v1alpha1.ReasonNotShared,
	v1alpha1.ReasonWaitingForResource,
	v1alpha1.ReasonIssuerPending,
	v1alpha1.ReasonWaitingForSecret,
}

func readyCondition(secrets []v1alpha1.SecretStatus) metav1.Condition {
	var pending []v1alpha1.SecretStatus
	var unseen []string
	for _, s := range secrets {
		if s.Reason == v1alpha1.ReasonWaitingForPod {
			unseen = append(unseen, s.Name)
		} else if s.State != v1alpha1.SecretReady {
			pending = append(pending, s)
		}
	}
	count := fmt.Sprintf("%d of %d Secrets ready", len(secrets)-len(pending)-len(unseen), len(secrets))
	if len(unseen) > 0 {
		count += "; not checked, because a CSI driver writes them only once a pod starts: " + finding.List(unseen)
	}
	if len(pending) == 0 {
		return state.Condition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonSecretsReady, "%s", count)
	}
	worst := slices.MinFunc(pending, func(a, b v1alpha1.SecretStatus) int {
		return slices.Index(byImportance, a.Reason) - slices.Index(byImportance, b.Reason)
	})
	return state.Condition(v1alpha1.ConditionReady, metav1.ConditionFalse, worst.Reason, "%s (%s)",
		worst.Message, count)
}

// withCopiedBundle has Ready wait for the first copy of another namespace's trust bundle, without
// which the pods that mount it do not start.
func withCopiedBundle(d *state.Draft, ready metav1.Condition, bundle publish.Result) metav1.Condition {
	spec := d.Set.Spec.TrustBundle
	if ready.Status != metav1.ConditionTrue || spec == nil || spec.From == nil || d.Database != nil ||
		bundle.Condition.Status == metav1.ConditionTrue || d.ConfigMaps[string(spec.Name)] != nil {
		return ready
	}
	ready = bundle.Condition
	ready.Type = v1alpha1.ConditionReady
	return ready
}

// heldSiblings ends a sentence about a database that is released.
func heldSiblings(snap *state.Snapshot) string {
	var held []string
	for _, sibling := range snap.Database.Siblings {
		if !snap.Gate.Open(sibling) {
			held = append(held, sibling.String())
		}
	}
	if len(held) == 0 {
		return ""
	}
	return "; held until every Secret is ready: " + finding.List(held)
}

// releasedCondition is zero for a set with no database. overdue is a freeze that is not seen in
// force, or nil.
func releasedCondition(snap *state.Snapshot, ready metav1.Condition, overdue *store.Freeze) metav1.Condition {
	db, namespace := snap.Database, snap.Set.Namespace
	released := func(reason, format string, args ...any) metav1.Condition {
		return state.Condition(v1alpha1.ConditionReleased, metav1.ConditionTrue, reason, format, args...)
	}
	held := func(reason, format string, args ...any) metav1.Condition {
		return state.Condition(v1alpha1.ConditionReleased, metav1.ConditionFalse, reason, format, args...)
	}
	ungated := func(fix string, args ...any) metav1.Condition {
		return state.Condition(v1alpha1.ConditionReleased, metav1.ConditionUnknown, v1alpha1.ReasonGateNotEnforced,
			"nothing holds %s; %s", db, fmt.Sprintf(fix, args...))
	}
	switch {
	case db == nil:
		return metav1.Condition{}
	case snap.MissingPolicy != "":
		return ungated("install the ValidatingAdmissionPolicy %s and its binding, which need Kubernetes 1.30",
			snap.MissingPolicy)
	case db.OptedOut != "":
		return ungated("%s", db.OptedOut)
	case !snap.Gate.Gates(db.ID()):
		return ungated("certlatch has yet to annotate Namespace %s; if this lasts, see the events there", namespace)
	case !db.Exists():
		return held(v1alpha1.ReasonDatabaseNotFound, "%s does not exist yet; apply it, or correct spec.database", db)
	case snap.Gate.Released(db):
		return released(v1alpha1.ReasonReleased, "%s is released%s", db, heldSiblings(snap))
	case snap.Gate.Skipped(db):
		return released(v1alpha1.ReasonManuallyReleased,
			"%s is released by the Namespace's annotation %s", db, v1alpha1.SkipAnnotation)
	case snap.WantsAnotherSet():
		return held(v1alpha1.ReasonInvalidDatabase,
			"%s is held, because its pod label %s names SecretSet %s; change the label to %s",
			db, v1alpha1.SetLabel, db.Set, snap.Set.Name)
	case snap.Gate.Crowded(db):
		return held(v1alpha1.ReasonNamespaceFull,
			"%s is held, because the gate's annotations on Namespace %s have no room for it; "+
				"wait for the other databases there to bootstrap, or move it to another namespace", db, namespace)
	case ready.Status != metav1.ConditionTrue:
		return held(ready.Reason, "%s is held. %s", db, ready.Message)
	case len(db.Awaits) > 0:
		return held(v1alpha1.ReasonWaitingForResource,
			"%s is held, because it refers to %s, which may name more Secrets and does not exist; "+
				"apply that in namespace %s, or correct the name", db, finding.List(db.Awaits), namespace)
	case overdue != nil:
		return held(v1alpha1.ReasonFreezeNotEnforced,
			"%s is held, because the API server does not enforce the freeze of its Secrets; "+
				"have the binding of the ValidatingAdmissionPolicy %s deny in this namespace, "+
				"or add {token: %s} to spec.overrides to start it without a freeze",
			db, gate.FreezePolicyName, overdue.Token())
	}
	return held(v1alpha1.ReasonReleasing,
		"%s is about to be released; if this lasts, see the events in namespace %s", db, namespace)
}

// kstatus returns the condition, if any, by which Flux and kubectl tell a wait from a fault in the spec.
func kstatus(ready metav1.Condition) []metav1.Condition {
	kind := v1alpha1.ConditionReconciling
	switch ready.Reason {
	case v1alpha1.ReasonSecretsReady:
		return nil
	case v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonDuplicateDatabase, v1alpha1.ReasonDatabaseChanged:
		kind = v1alpha1.ConditionStalled
	}
	return []metav1.Condition{{Type: kind, Status: metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message}}
}

// stamped gives conditions their generation and their time of transition, and leaves out zero ones.
func stamped(set *v1alpha1.SecretSet, now time.Time, conditions []metav1.Condition) (all []metav1.Condition) {
	for _, c := range conditions {
		if c.Type == "" {
			continue
		}
		if before := meta.FindStatusCondition(set.Status.Conditions, c.Type); before != nil {
			all = append(all, *before)
		}
		c.ObservedGeneration = set.Generation
		c.LastTransitionTime = metav1.NewTime(now)
		meta.SetStatusCondition(&all, c)
	}
	return all
}
