package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

// nudge wakes the operator of every database that is let through and has no workload yet.
// It returns how long until the next nudge is due.
func (r *gateReconciler) nudge(ctx context.Context, state gate.State, facts gate.Facts) (next time.Duration, _ error) {
	var errs []error
	for _, db := range facts.Databases {
		needsNone := db.OptedOut != "" || db.Runs(facts.Workloads) || db.Idle() ||
			db.Resource.GetDeletionTimestamp() != nil
		if !state.Open(db) || (needsNone && !isMidWake(db)) {
			continue
		}
		wake := r.annotate
		if operator := db.Profile.Operator; operator != nil && operator.CopiesAnnotations {
			wake = r.touch
		}
		if wakesBySpec(db) {
			wake = r.wakeBySpec
		}
		wait, err := wake(ctx, db, facts)
		next = sooner(next, wait)
		// Whoever won a race may not have woken the operator, but the next nudge will.
		if err != nil && !lostRace(err) {
			errs = append(errs, fmt.Errorf("nudging %s: %w", db, err))
		}
	}
	return next, errors.Join(errs...)
}

func (r *gateReconciler) annotate(ctx context.Context, db *profile.Database, facts gate.Facts) (time.Duration, error) {
	value, wait := gate.Nudge(db.Resource, time.Now())
	if value == "" {
		return wait, nil
	}
	before := metadataOf(db.Profile.GroupVersionKind)
	before.Namespace, before.Name = db.Resource.GetNamespace(), db.Resource.GetName()
	after := before.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, gate.NudgeAnnotation, value)
	err := r.writer.Patch(ctx, after, client.MergeFrom(before))

	if operator := db.Profile.Operator; err == nil && operator != nil && operator.SecretTrigger != "" {
		for _, summary := range facts.Stores {
			if summary.Database == db.ID() {
				err = errors.Join(err, r.annotateStore(ctx, db, summary.Name, value))
			}
		}
	}
	return wait, err
}

// annotateStore wakes an operator through a Secret. The store is the only one that is always certlatch's own.
func (r *gateReconciler) annotateStore(ctx context.Context, db *profile.Database, name, value string) error {
	secret := &corev1.Secret{}
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: db.Resource.GetNamespace(), Name: name}, secret); err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, db.Profile.Operator.SecretTrigger, db.Resource.GetName())
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, gate.NudgeAnnotation, value)
	return r.writer.Update(ctx, secret)
}

// touch reads the database live, because the cache has no managedFields.
func (r *gateReconciler) touch(ctx context.Context, db *profile.Database, _ gate.Facts) (time.Duration, error) {
	before := metadataOf(db.Profile.GroupVersionKind)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(db.Resource), before); err != nil {
		return 0, err
	}
	after := before.DeepCopy()
	touched, wait := gate.Touch(after, db.Profile.GroupVersion().String(), time.Now())
	if !touched {
		return wait, nil
	}
	return wait, r.patch(ctx, before, after)
}
