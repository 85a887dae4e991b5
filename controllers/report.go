package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/store"
)

// report writes the status if it has changed, and an event for each thing done or newly wrong.
func (r *secretSetReconciler) report(ctx context.Context, set *v1alpha1.SecretSet, decided *plan.Plan) error {
	// The recorder would merge events that have the same related object.
	about := func(secret string) runtime.Object { return reference(secretKind.Kind, set.Namespace, secret) }
	for _, event := range decided.Events {
		r.record(set, about(cmp.Or(event.Secret, store.Name(set.Name))),
			corev1.EventTypeNormal, event.Reason, event.Message)
	}
	before, version := set.Status, set.ResourceVersion
	if equality.Semantic.DeepEqual(before, decided.Status) {
		return nil
	}
	set.Status = decided.Status
	if err := r.writer.Status().Update(ctx, set); err != nil {
		return fmt.Errorf("updating the status: %w", err)
	}
	r.replaced.add(client.ObjectKeyFromObject(set), version, set.ResourceVersion)

	for _, secret := range set.Status.Secrets {
		known := slices.ContainsFunc(before.Secrets, func(s v1alpha1.SecretStatus) bool {
			return s.Name == secret.Name && s.Message == secret.Message
		})
		if secret.Message == "" || known {
			continue
		}
		severity := corev1.EventTypeWarning
		if secret.State == v1alpha1.SecretWaiting || secret.Reason == v1alpha1.ReasonIssuerPending {
			severity = corev1.EventTypeNormal
		}
		r.record(set, about(secret.Name), severity, secret.Reason, secret.Message)
	}
	for _, c := range set.Status.Conditions {
		old := meta.FindStatusCondition(before.Conditions, c.Type)
		if severity := severityOf(c); severity != "" && (old == nil || old.Reason != c.Reason) {
			r.record(set, nil, severity, c.Reason, c.Message)
		}
	}
	return nil
}

// severityOf is "" for a condition that only repeats another, or what a Secret has reported.
func severityOf(c metav1.Condition) string {
	setFaults := []string{
		v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonDuplicateDatabase, v1alpha1.ReasonInvalidDatabase,
		v1alpha1.ReasonInvalidStore, v1alpha1.ReasonRequestFailed,
	}
	isPublished := c.Type == v1alpha1.ConditionPublished
	switch {
	case c.Type == v1alpha1.ConditionReleased && c.Status == metav1.ConditionTrue:
		return corev1.EventTypeNormal
	case c.Reason == v1alpha1.ReasonGateNotEnforced, c.Reason == v1alpha1.ReasonReadersBehind,
		isPublished && (c.Reason == v1alpha1.ReasonNotShared || c.Reason == v1alpha1.ReasonNotAllowed),
		isPublished && c.Reason == v1alpha1.ReasonOwnershipConflict,
		c.Reason == v1alpha1.ReasonRequestFailed && (isPublished || c.Type == v1alpha1.ConditionInUse),
		c.Type == v1alpha1.ConditionReady && slices.Contains(setFaults, c.Reason):
		return corev1.EventTypeWarning
	}
	return ""
}
