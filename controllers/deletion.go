package controllers

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// +kubebuilder:rbac:groups=certlatch.io,resources=secretsets,verbs=patch

const (
	// oldFinalizer is what earlier releases put on a set with the policy Delete.
	oldFinalizer = "certlatch.io/delete-material"
	ownCRD       = "secretsets.certlatch.io"
)

func wantsDeletion(set *v1alpha1.SecretSet) bool {
	return set.Spec.Deletion != nil && set.Spec.Deletion.Policy == v1alpha1.DeletionDelete
}

// finalize frees a set of the old finalizer, and reports whether the set is on its way out.
func (r *secretSetReconciler) finalize(
	ctx context.Context, set *v1alpha1.SecretSet, namespace *corev1.Namespace,
) (done bool, err error) {
	done = set.DeletionTimestamp != nil || namespace.DeletionTimestamp != nil
	if !controllerutil.ContainsFinalizer(set, oldFinalizer) {
		return done, nil
	}
	// This is the last chance to move its policy to the store. If that fails, the material stays.
	if done && namespace.DeletionTimestamp == nil &&
		meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionReady) {
		err = r.savePolicy(ctx, set)
	}
	before := set.DeepCopy()
	controllerutil.RemoveFinalizer(set, oldFinalizer)
	return done, errors.Join(err, r.patch(ctx, before, set))
}

// recordPolicy keeps the request for deletion on a store in line with its set. A set with a fault
// can withdraw a request, but not make one.
func (r *secretSetReconciler) recordPolicy(ctx context.Context, snap *state.Snapshot, decided *plan.Plan) error {
	set, secret, faulted := snap.Set, snap.StoreSecret, decided.Store == nil
	switch {
	case faulted && wantsDeletion(set):
		return nil
	case secret == nil && (faulted || wantsDeletion(set)):
		// The store was not read, or has only just been made.
		return r.savePolicy(ctx, set)
	case secret == nil:
		return nil
	}
	wanted, err := deletionFor(ctx, r.cached, set, secret)
	if err != nil || wanted == store.DeletionOf(secret) {
		return err
	}
	return r.savePolicy(ctx, set)
}

func (r *secretSetReconciler) savePolicy(ctx context.Context, set *v1alpha1.SecretSet) error {
	secret, err := r.readSecret(ctx, set.Namespace, store.Name(set.Name))
	if secret == nil {
		return err
	}
	wanted, err := deletionFor(ctx, r.live, set, secret)
	if err != nil || wanted == store.DeletionOf(secret) {
		return err
	}
	if !wanted.IsZero() {
		// The cached set may have gone with an earlier CRD than the one just read.
		current, err := listSets(ctx, r.live, client.InNamespace(set.Namespace),
			client.MatchingFields{"metadata.name": set.Name})
		if err != nil {
			return err
		}
		if len(current) == 0 || current[0].UID != set.UID || !wantsDeletion(&current[0]) {
			return nil
		}
	}
	wanted.Annotate(&secret.ObjectMeta)
	return r.save(ctx, "Secret", secret)
}

// deletionFor returns the request that belongs on a set's store.
func deletionFor(
	ctx context.Context, reader client.Reader, set *v1alpha1.SecretSet, secret *corev1.Secret,
) (store.Deletion, error) {
	if !wantsDeletion(set) {
		return store.Deletion{}, nil
	}
	crd, err := installation(ctx, reader)
	if crd == "" || store.Summarize(secret).Database != profile.Of(set) {
		return store.DeletionOf(secret), err
	}
	request := store.Deletion{CRD: crd, Store: secret.UID}
	if bundle := set.Spec.TrustBundle; bundle != nil {
		request.TrustBundle = string(bundle.Name)
	}
	return request, nil
}

// installation returns the UID of the SecretSet CRD, or "" if that is gone or being deleted.
func installation(ctx context.Context, reader client.Reader) (types.UID, error) {
	crd := metadataOf(crdKind)
	if err := reader.Get(ctx, client.ObjectKey{Name: ownCRD}, crd); client.IgnoreNotFound(err) != nil {
		return "", fmt.Errorf("reading CustomResourceDefinition %s: %w", ownCRD, err)
	}
	if crd.DeletionTimestamp != nil {
		return "", nil
	}
	return crd.UID, nil
}
