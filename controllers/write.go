package controllers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
)

// write carries a plan out, and returns it as far as it came true, with the store as it now is. It saves
// that first, so that a crash after any write resumes with the same material. Every write is conditional
// on what was read.
func (r *secretSetReconciler) write(
	ctx context.Context, snap *state.Snapshot, decided *plan.Plan,
) (*plan.Plan, *corev1.Secret, error) {
	if decided.Store == nil {
		return decided, nil, nil
	}
	secret, isDue, err := snap.Encode(decided.Store)
	if isDue {
		err = r.save(ctx, "Secret", secret)
	}
	if err != nil {
		return failed(snap, err), nil, orBehind(err)
	}
	return decided, secret, r.deliver(ctx, snap, decided)
}

// deliver goes on past a write that fails, and amends the plan. Only a lost race ends it.
func (r *secretSetReconciler) deliver(ctx context.Context, snap *state.Snapshot, decided *plan.Plan) error {
	failures := map[string]error{}
	for _, secret := range decided.Secrets {
		switch err := r.put(ctx, secret); {
		case lostRace(err):
			return errBehind
		case err != nil:
			failures[secret.Name] = fmt.Errorf("the API server refused to write it: %w", err)
		}
	}
	if r.markVolumes(ctx, snap.Database, decided) != nil {
		return errBehind
	}
	decided.SecretsFailed(failures)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(failures)) {
		errs = append(errs, fmt.Errorf("the Secret %s: %w", name, failures[name]))
	}

	if decided.TrustBundle != nil {
		if err := r.save(ctx, "ConfigMap", decided.TrustBundle); err != nil {
			decided.TrustBundleFailed(err)
			errs = append(errs, orBehind(err))
		}
	}
	if decided.Restart != "" {
		if err := r.restart(ctx, snap.Database, decided.Restart, decided.Outdated); err != nil {
			decided.RolloutFailed(err)
			errs = append(errs, orBehind(err))
		}
	}
	for _, pooler := range slices.Sorted(maps.Keys(decided.Reloads)) {
		if err := r.reload(ctx, snap.Database, pooler, decided.Reloads[pooler]); err != nil {
			decided.RolloutFailed(err)
			errs = append(errs, orBehind(err))
		}
	}
	for _, restart := range decided.Restarts {
		if err := r.restartReader(ctx, snap.Set, restart); err != nil {
			decided.RolloutFailed(err)
			errs = append(errs, orBehind(err))
		}
	}
	return errors.Join(errs...)
}

func (r *secretSetReconciler) save(ctx context.Context, kind string, object client.Object) error {
	if err := r.put(ctx, object); err != nil {
		return fmt.Errorf("the API server refused to write %s %s/%s: %w",
			kind, object.GetNamespace(), object.GetName(), err)
	}
	return nil
}

func (r *secretSetReconciler) put(ctx context.Context, object client.Object) error {
	if object.GetResourceVersion() == "" {
		sent := time.Now()
		err := r.writer.Create(ctx, object)
		if secret, isSecret := object.(*corev1.Secret); isSecret && err == nil {
			r.writes.add(secret, sent)
		}
		return err
	}
	return r.writer.Update(ctx, object)
}

// restart has the database's own controller restart its pods, in the order that is safe for it.
func (r *secretSetReconciler) restart(
	ctx context.Context, db *profile.Database, revision string, outdated []corev1.Pod,
) error {
	if len(outdated) > 0 {
		return r.outdate(ctx, outdated, revision)
	}
	patch, err := db.RestartPatch(revision)
	if err != nil {
		return err
	}
	if err := r.writer.Patch(ctx, db.Resource.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return fmt.Errorf("the API server refused the restart of %s: %w", db, err)
	}
	return nil
}

func (r *secretSetReconciler) reload(ctx context.Context, db *profile.Database, pooler, revision string) error {
	before := metadataOf(db.Profile.Rollout.PoolerKind.GroupVersionKind)
	before.Namespace, before.Name = db.Resource.GetNamespace(), pooler
	after := before.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, profile.RevisionAnnotation, revision)
	if err := r.writer.Patch(ctx, after, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("the API server refused the annotation that has Pooler %s reload: %w", pooler, err)
	}
	return nil
}

// +kubebuilder:rbac:groups="",resources=pods,verbs=patch

// outdate stops at the first pod that it cannot label, to keep their order.
func (r *secretSetReconciler) outdate(ctx context.Context, pods []corev1.Pod, revision string) error {
	for _, pod := range pods {
		labelled := pod.DeepCopy()
		metav1.SetMetaDataLabel(&labelled.ObjectMeta, appsv1.StatefulSetRevisionLabel, revision)
		if err := r.patch(ctx, &pod, labelled); err != nil {
			return fmt.Errorf("the API server refused the label that restarts pod %s: %w", pod.Name, err)
		}
	}
	return nil
}
