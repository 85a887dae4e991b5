package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/pkg/profile"
	"github.com/certlatch/certlatch/pkg/store"
)

// observeStore opens the set's store, or that of the deleted set which it succeeds. The deleted
// set's store stays as it is. A set's own store gives way only to a later copy of itself, as when
// the set is renamed and then renamed back.
func (r *secretSetReconciler) observeStore(ctx context.Context, seen *observation) (err error) {
	if seen.storeSecret, err = r.readSecret(ctx, seen.Set.Namespace, store.Name(seen.Set.Name)); err != nil {
		return err
	}
	orphans, err := r.orphanedStores(ctx, seen)
	if err != nil {
		return err
	}

	seen.Store = &store.Store{Origin: seen.Set.UID}
	var chosen *corev1.Secret
	for _, secret := range append([]*corev1.Secret{seen.storeSecret}, orphans...) {
		if secret == nil {
			continue
		}
		opened, authority, fault := plan.OpenStore(secret)
		if seen.Fault = fault; fault != nil {
			return nil
		}
		if chosen == nil || opened.Succeeds(seen.Store) {
			chosen, seen.Store, seen.Authority = secret, opened, authority
		}
	}
	for _, orphan := range orphans {
		name, _ := store.SetOf(orphan.Name)
		seen.Predecessors = append(seen.Predecessors, name)
	}
	if chosen != seen.storeSecret {
		seen.Store.Succession++
	}
	return nil
}

// orphanedStores returns the stores of deleted sets that had the same database or, for a set with
// none, that wrote the same Secrets.
func (r *secretSetReconciler) orphanedStores(ctx context.Context, seen *observation) ([]*corev1.Secret, error) {
	namespace, database := seen.Set.Namespace, profile.Of(seen.Set)
	stores, err := listMetadata(ctx, r.cached, secretKind, client.InNamespace(namespace), client.MatchingFields{byDatabase: database})
	if err != nil {
		return nil, err
	}
	predecessors := sets.New[string]()
	for _, secret := range stores {
		name, _ := store.SetOf(secret.Name)
		predecessors.Insert(name)
	}
	for _, entry := range seen.Entries {
		if secret := seen.Secrets[entry.Name]; secret != nil && entry.Writes() {
			predecessors.Insert(secret.Labels[v1alpha1.SetLabel])
		}
	}

	var orphans []*corev1.Secret
	for _, name := range sets.List(predecessors.Delete("", seen.Set.Name)) {
		if err := r.cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &v1alpha1.SecretSet{}); !apierrors.IsNotFound(err) {
			if err != nil {
				return nil, err
			}
			continue
		}
		secret, err := r.readSecret(ctx, namespace, store.Name(name))
		if err != nil {
			return nil, err
		}
		if secret != nil && store.Summarize(secret).Database == database {
			orphans = append(orphans, secret)
		}
	}
	return orphans, nil
}
