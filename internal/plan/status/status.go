// Package status puts what the other stages have decided into a set's status and its events.
package status

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/readers"
	"github.com/certlatch/certlatch/internal/plan/release"
	"github.com/certlatch/certlatch/internal/plan/rotation"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/plan/trigger"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Of returns the status of a decided draft.
func Of(
	d *state.Draft, bundle publish.Result, applications readers.Result, rotated rotation.Result,
) v1alpha1.SecretSetStatus {
	status := v1alpha1.SecretSetStatus{
		ObservedGeneration: d.Set.Generation,
		Readers:            applications.Statuses,
		Rotation:           rotated.Status,
		SharedCA:           rotated.SharedCA,
		Requests:           trigger.Statuses(d),
		Export:             d.Set.Status.Export,
	}
	for _, s := range d.All {
		status.Secrets = append(status.Secrets, ofSecret(d, s, applications.Sharing[reader.Secret(s.Name)]))
	}
	if spec := d.Set.Spec.TrustBundle; spec != nil {
		status.TrustBundle = applications.Sharing[reader.ConfigMap(string(spec.Name))]
	}
	if freeze := d.Next.Freeze; freeze != nil {
		status.Freeze = &v1alpha1.FreezeStatus{Until: metav1.NewTime(freeze.Until), OverrideToken: freeze.Token()}
	}
	var overdue *store.Freeze
	if release.IsOverdue(d.Next, d.Now) {
		overdue = d.Next.Freeze
	}
	ready := withCopiedBundle(d, readyCondition(status.Secrets), bundle)
	released := releasedCondition(d.Snapshot, ready, overdue)
	status.Conditions = stamped(d.Set, d.Now,
		append([]metav1.Condition{ready, released, bundle.Condition, applications.Condition}, kstatus(ready)...))
	return status
}

// OfFault returns the status of a set that has a fault. Nothing else was looked at, so what was
// last known stands.
func OfFault(snap *state.Snapshot, fault *state.Fault, now time.Time) v1alpha1.SecretSetStatus {
	set := snap.Set
	status := *set.Status.DeepCopy()
	status.ObservedGeneration = set.Generation
	status.OverrideToken = fault.Token
	if status.Freeze != nil && !now.Before(status.Freeze.Until.Time) {
		status.Freeze = nil
	}
	ready := state.Condition(v1alpha1.ConditionReady, metav1.ConditionFalse, fault.Reason, "%s", fault.Message)
	status.Conditions = stamped(set, now,
		append([]metav1.Condition{ready, releasedCondition(snap, ready, nil)}, kstatus(ready)...))
	for _, c := range set.Status.Conditions {
		isUnread := c.Type == v1alpha1.ConditionReleased && snap.Database == nil && set.Spec.Database != nil
		if c.Type == v1alpha1.ConditionInUse || c.Type == v1alpha1.ConditionPublished || isUnread {
			status.Conditions = append(status.Conditions, c)
		}
	}
	return status
}

func ofSecret(d *state.Draft, s *state.Secret, sharing *v1alpha1.Sharing) v1alpha1.SecretStatus {
	outcome := s.Outcome
	status := v1alpha1.SecretStatus{
		Name:          s.Name,
		Role:          s.Role,
		Owner:         s.Owner(),
		State:         cmp.Or(outcome.State, v1alpha1.SecretReady),
		Reason:        cmp.Or(outcome.Reason, v1alpha1.ReasonValid),
		OverrideToken: outcome.Token,
		Sharing:       sharing,
	}
	status.RotatablePasswords, status.PasswordObstacle = content.RotatablePasswords(d, s)
	if s.Writes() && !outcome.Ready() && !s.HasStoredData() {
		// Consent to replace lost material must last until that is done.
		status.OverrideToken = cmp.Or(outcome.Token, s.Consent)
	}
	if outcome.Message != "" {
		status.Message = state.Printable(d.About(s.Name, outcome.Message))
	}
	if !outcome.Expiry.IsZero() {
		status.Expiry = &metav1.Time{Time: outcome.Expiry}
	}
	return status
}

// Events puts events in the order and the words in which they are recorded: those about Secrets,
// then those about the set. Certificates are issued in bulk and each event costs a write, so those
// that were issued alike share one, whose Secret is the first of them.
func Events(namespace string, told []state.Event) []state.Event {
	var aboutSecrets, aboutSet []state.Event
	var names [][]string
	for _, event := range told {
		if event.Secret == "" {
			aboutSet = append(aboutSet, event)
			continue
		}
		at := slices.IndexFunc(aboutSecrets, func(earlier state.Event) bool {
			return event.Reason == state.ReasonIssued && earlier.Reason == event.Reason &&
				earlier.Message == event.Message
		})
		if at < 0 {
			at = len(aboutSecrets)
			aboutSecrets, names = append(aboutSecrets, event), append(names, nil)
		}
		names[at] = append(names[at], namespace+"/"+event.Secret)
	}
	for i, event := range aboutSecrets {
		subject := "Secret "
		if len(names[i]) > 1 {
			subject = "Secrets "
		}
		aboutSecrets[i].Message = state.Printable(subject + finding.List(names[i]) + ": " + event.Message)
	}
	return append(aboutSecrets, aboutSet...)
}
