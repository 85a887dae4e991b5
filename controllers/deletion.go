package controllers

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/profile"
	"github.com/certlatch/certlatch/pkg/store"
)

// +kubebuilder:rbac:groups=certlatch.io,resources=secretsets,verbs=patch
// +kubebuilder:rbac:groups="",resources=secrets;configmaps,verbs=delete

// finalizer is on a set only while its deletion policy is Delete.
const finalizer = "certlatch.io/delete-material"

// finalize keeps the finalizer in line with the policy, and carries the policy out. It reports
// whether the set is done for. Until its database is gone it is not, and goes on as usual.
func (r *secretSetReconciler) finalize(ctx context.Context, set *v1alpha1.SecretSet, namespace *corev1.Namespace) (done bool, err error) {
	// A namespace that is being deleted takes everything along.
	deletes := set.Spec.Deletion != nil && set.Spec.Deletion.Policy == v1alpha1.DeletionDelete && namespace.DeletionTimestamp == nil
	done = set.DeletionTimestamp != nil || namespace.DeletionTimestamp != nil
	if done && deletes && controllerutil.ContainsFinalizer(set, finalizer) {
		if exists, err := r.databaseExists(ctx, set); exists || err != nil {
			return false, err
		}
		if err := r.deleteMaterial(ctx, set); err != nil {
			return true, err
		}
	}

	before, update := set.DeepCopy(), controllerutil.RemoveFinalizer
	if deletes && !done {
		update = controllerutil.AddFinalizer
	}
	if update(set, finalizer) {
		err = r.writer.Patch(ctx, set, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	return done, err
}

func (r *secretSetReconciler) databaseExists(ctx context.Context, set *v1alpha1.SecretSet) (bool, error) {
	if profile.Of(set) == "" {
		return false, nil
	}
	p, _ := profile.Find(*set.Spec.Database)
	db, err := r.readDatabase(ctx, r.live, p, client.ObjectKey{Namespace: set.Namespace, Name: set.Spec.Database.Name})
	return err == nil && db.Exists(), err
}

// deleteMaterial removes what the set made and no other set reads. The store goes last, since it
// says what that is. One that cannot be read is left as it is, with all the rest.
func (r *secretSetReconciler) deleteMaterial(ctx context.Context, set *v1alpha1.SecretSet) error {
	storeSecret, err := r.readSecret(ctx, set.Namespace, store.Name(set.Name))
	if storeSecret == nil {
		return err
	}
	stored, damage := store.Decode(storeSecret)
	if damage != nil {
		record(r.events, set, nil, corev1.EventTypeWarning, v1alpha1.ReasonInvalidStore, "nothing is deleted, because the store cannot be opened: "+damage.Error())
		return nil //nolint:nilerr // The deletion must finish.
	}
	secrets, err := readAll[corev1.Secret](ctx, r.live, set.Namespace, slices.Collect(maps.Keys(stored.Secrets)))
	if err != nil {
		return err
	}
	var made []client.Object
	for name, secret := range secrets {
		readers, err := listSets(ctx, r.cached, client.InNamespace(set.Namespace), client.MatchingFields{bySecret: name})
		if err != nil {
			return err
		}
		shared := slices.ContainsFunc(readers, func(other v1alpha1.SecretSet) bool { return other.Name != set.Name && other.DeletionTimestamp == nil })
		if secret != nil && !shared && stored.Secrets[name].History == ownership.Written && ownership.Protected(secret, set.Name) {
			made = append(made, secret)
		}
	}
	if spec := set.Spec.TrustBundle; spec != nil {
		bundles, err := readAll[corev1.ConfigMap](ctx, r.live, set.Namespace, []string{string(spec.Name)})
		if err != nil {
			return err
		}
		if bundle := bundles[string(spec.Name)]; bundle != nil && bundle.Labels[v1alpha1.SetLabel] == set.Name {
			made = append(made, bundle)
		}
	}

	for _, object := range append(made, storeSecret) {
		unchanged := client.Preconditions{ResourceVersion: new(object.GetResourceVersion())}
		if err := r.writer.Delete(ctx, object, unchanged); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting %s/%s: %w", set.Namespace, object.GetName(), err)
		}
	}
	return nil
}
