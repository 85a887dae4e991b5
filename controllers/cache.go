package controllers

import (
	"context"
	"errors"
	"path"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// These kinds are cached as metadata only. No Secret's data is ever cached.
var (
	secretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	accountKind   = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	volumeKind    = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	policyKind    = admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy")
	bindingKind   = admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding")
)

var statefulSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")

// The cache's indexes.
const (
	// byDatabase finds sets and stores by Kind/name.
	byDatabase = "database"
	// bySecret finds sets by the name of any Secret that they read or write, and stores by their records.
	bySecret = "secret"
	// byConfigMap finds sets by the name of any ConfigMap that they read.
	byConfigMap = "configMap"
	// readsAccounts finds the sets that read any ServiceAccount, under the one value readsAccounts.
	readsAccounts = "accounts"
	// byParent finds StatefulSets by the bare name of any database that they may belong to.
	byParent = "parent"
	// isStore finds every store, under the one value isStore.
	isStore = "store"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.SecretSet{}, byDatabase, func(o client.Object) []string {
			return []string{profile.Of(o.(*v1alpha1.SecretSet))}
		}),
		indexer.IndexField(ctx, &v1alpha1.SecretSet{}, bySecret, func(o client.Object) []string {
			return secretsOf(o.(*v1alpha1.SecretSet))
		}),
		indexer.IndexField(ctx, &v1alpha1.SecretSet{}, byConfigMap, func(o client.Object) []string {
			_, configMaps := plan.Inputs(o.(*v1alpha1.SecretSet))
			return configMaps
		}),
		indexer.IndexField(ctx, &v1alpha1.SecretSet{}, readsAccounts, func(o client.Object) []string {
			if plan.ReadsAccounts(o.(*v1alpha1.SecretSet)) {
				return []string{readsAccounts}
			}
			return nil
		}),
		indexer.IndexField(ctx, unstructuredOf(statefulSetKind), byParent, func(o client.Object) (names []string) {
			for _, parent := range profile.Parents(o) {
				names = append(names, path.Base(parent))
			}
			return names
		}),
		indexer.IndexField(ctx, metadataOf(secretKind), byDatabase, func(o client.Object) []string {
			if database := store.Summarize(o).Database; database != "" {
				return []string{database}
			}
			return nil
		}),
		indexer.IndexField(ctx, metadataOf(secretKind), bySecret, func(o client.Object) []string {
			return store.Summarize(o).Secrets
		}),
		indexer.IndexField(ctx, metadataOf(secretKind), isStore, func(o client.Object) []string {
			if _, ok := store.SetOf(o.GetName()); ok {
				return []string{isStore}
			}
			return nil
		}),
	)
}

// secretsOf names the Secrets of a set. Only status knows the unlisted ones.
func secretsOf(set *v1alpha1.SecretSet) []string {
	names, _ := plan.Inputs(set)
	names = append(names, store.Name(set.Name))
	for _, entry := range set.Spec.Secrets {
		names = append(names, string(entry.Name))
		if entry.From != nil {
			names = append(names, string(entry.From.Name))
		}
	}
	for _, secret := range set.Status.Secrets {
		names = append(names, secret.Name)
	}
	return names
}

// trim drops what is never read before an object enters the cache.
func trim(cached any) (any, error) {
	switch object := cached.(type) {
	case *corev1.Namespace:
		// It is patched from its cached copy, and a patch that empties its annotations would also
		// remove one that the copy lacks.
	case *metav1.PartialObjectMetadata:
		trimMetadata(object)
	case metav1.Object:
		trimRequest(object)
		dropLastApplied(object)
		object.SetManagedFields(nil)
	}
	return cached, nil
}

// trimMetadata serves a volume, whose managers tell who made it, and any CRD or policy.
func trimMetadata(object *metav1.PartialObjectMetadata) {
	dropLastApplied(object)
	var managers []metav1.ManagedFieldsEntry
	for _, entry := range object.ManagedFields {
		managers = append(managers, metav1.ManagedFieldsEntry{Manager: entry.Manager})
	}
	object.ManagedFields = managers
}

// trimToName serves the kinds that are watched only to know when to read them. Of a Secret that is
// no store it leaves a few hundred bytes, however large that is.
func trimToName(cached any) (any, error) {
	object, ok := cached.(*metav1.PartialObjectMetadata)
	if !ok {
		return cached, nil
	}
	kept := metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, ResourceVersion: object.ResourceVersion}
	if _, isStore := store.SetOf(object.Name); isStore {
		dropLastApplied(object)
		kept.Annotations = object.Annotations
	}
	object.ObjectMeta = kept
	return object, nil
}

// dropLastApplied drops the copy of itself that kubectl apply leaves on an object, data included.
func dropLastApplied(object metav1.Object) {
	if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		object.SetAnnotations(annotations)
	}
}
