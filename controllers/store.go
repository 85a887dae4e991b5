package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// observeStore opens the set's store, and those of other sets that bear on it.
func (r *secretSetReconciler) observeStore(ctx context.Context, seen *observation) (err error) {
	namespace := seen.Set.Namespace
	if seen.storeSecret, err = r.readSecret(ctx, namespace, store.Name(seen.Set.Name)); err != nil {
		return err
	}
	related, err := r.relatedSets(ctx, seen)
	if err != nil {
		return err
	}
	var others []plan.OtherStore
	for _, name := range related {
		absent := r.cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &v1alpha1.SecretSet{})
		if client.IgnoreNotFound(absent) != nil {
			return absent
		}
		secret, err := r.readSecret(ctx, namespace, store.Name(name))
		if err != nil {
			return err
		}
		if secret != nil {
			others = append(others, plan.OtherStore{Secret: secret, Orphaned: absent != nil})
		}
	}
	seen.OpenStores(seen.storeSecret, others)
	return nil
}

// relatedSets names the other sets, deleted or not, whose stores are for the same database, or that
// know of a Secret or a trust bundle that this one writes.
func (r *secretSetReconciler) relatedSets(ctx context.Context, seen *observation) ([]string, error) {
	related := sets.New[string]()
	queries := []client.MatchingFields{{byDatabase: profile.Of(seen.Set)}}
	for _, entry := range seen.Entries {
		if !entry.Writes() {
			continue
		}
		queries = append(queries, client.MatchingFields{bySecret: entry.Name})
		if secret := seen.Secrets[entry.Name]; secret != nil {
			related.Insert(secret.Labels[v1alpha1.SetLabel])
		}
	}
	if spec := seen.Set.Spec.TrustBundle; spec != nil && seen.ConfigMaps[string(spec.Name)] != nil {
		related.Insert(seen.ConfigMaps[string(spec.Name)].Labels[v1alpha1.SetLabel])
	}
	for _, query := range queries {
		stores, err := listMetadata(ctx, r.cached, secretKind, client.InNamespace(seen.Set.Namespace), query)
		if err != nil {
			return nil, err
		}
		for _, secret := range stores {
			name, _ := store.SetOf(secret.Name)
			related.Insert(name)
		}
	}
	return sets.List(related.Delete("", seen.Set.Name)), nil
}
