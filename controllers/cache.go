package controllers

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/pkg/profile"
	"github.com/certlatch/certlatch/pkg/store"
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

// The cache's indexes.
const (
	// byDatabase finds sets and stores by Kind/name.
	byDatabase = "database"
	// bySecret finds sets by the name of any Secret that they read or write.
	bySecret = "secret"
	// byConfigMap finds sets by the name of any ConfigMap that they read.
	byConfigMap = "configMap"
	// readsAccounts finds the sets that read any ServiceAccount, under the one value readsAccounts.
	readsAccounts = "accounts"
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
		indexer.IndexField(ctx, metadataOf(secretKind), byDatabase, func(o client.Object) []string {
			if database := store.Summarize(o).Database; database != "" {
				return []string{database}
			}
			return nil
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

// trim drops what is large and never read before an object enters the cache. The annotation that
// kubectl apply leaves on a Secret is a copy of its data.
func trim(cached any) (any, error) {
	trimRequest(cached)
	object, ok := cached.(metav1.Object)
	// A Namespace is patched from its cached copy, and a patch that empties its annotations would
	// also remove one that the copy lacks.
	if _, isNamespace := cached.(*corev1.Namespace); !ok || isNamespace {
		return cached, nil
	}
	if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		object.SetAnnotations(annotations)
	}
	var managers []metav1.ManagedFieldsEntry
	if _, metadataOnly := cached.(*metav1.PartialObjectMetadata); metadataOnly {
		// A volume's managers tell who made it.
		for _, entry := range object.GetManagedFields() {
			managers = append(managers, metav1.ManagedFieldsEntry{Manager: entry.Manager})
		}
	}
	object.SetManagedFields(managers)
	return cached, nil
}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}

func unstructuredOf(kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	return object
}

// listMetadata returns objects that may be the cache's own, and must not be changed.
func listMetadata(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, options ...client.ListOption) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...)
	return list.Items, err
}

// listSets returns objects that may be the cache's own, and must not be changed.
func listSets(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]v1alpha1.SecretSet, error) {
	var list v1alpha1.SecretSetList
	err := reader.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...)
	return list.Items, err
}
