package controllers

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer/backend"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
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

var (
	statefulSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	podKind         = corev1.SchemeGroupVersion.WithKind("Pod")
)

// The cache's indexes, besides those of package snapshot, which find both sets and stores.
const (
	// readsAccounts finds the sets that read any ServiceAccount, under the one value readsAccounts.
	readsAccounts = "accounts"
	// byParent finds StatefulSets by the bare name of any database that they may belong to.
	byParent = "parent"
	// bySetLabel finds StatefulSets by the set that their pods name.
	bySetLabel = "set"
	// isStore finds every store, under the one value isStore.
	isStore = "store"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) (err error) {
	index := func(kind client.Object, name string, values client.IndexerFunc) {
		err = errors.Join(err, indexer.IndexField(ctx, kind, name, values))
	}
	indexSets := func(name string, values func(*v1alpha1.SecretSet) []string) {
		index(&v1alpha1.SecretSet{}, name, func(o client.Object) []string { return values(o.(*v1alpha1.SecretSet)) })
	}
	indexSets(snapshot.ByDatabase, func(set *v1alpha1.SecretSet) []string { return forDatabase(profile.Of(set)) })
	indexSets(snapshot.BySecret, secretsOf)
	indexSets(snapshot.ByConfigMap, func(set *v1alpha1.SecretSet) []string { return snapshot.NamedBy(set).ConfigMaps })
	indexSets(snapshot.ByGiver, share.Givers)
	indexSets(snapshot.ByCA, func(set *v1alpha1.SecretSet) []string {
		ca := backend.Describe(set.Spec.Issuer).CA
		return valueIf(ca != "", ca)
	})
	indexSets(readsAccounts, func(set *v1alpha1.SecretSet) []string {
		return valueIf(snapshot.ReadsAccounts(set), readsAccounts)
	})

	secret := metadataOf(secretKind)
	index(secret, snapshot.ByDatabase, func(o client.Object) []string {
		return forDatabase(store.Summarize(o).Database)
	})
	index(secret, snapshot.BySecret, func(o client.Object) []string { return store.Summarize(o).Secrets })
	index(secret, isStore, func(o client.Object) []string { return valueIf(isNamedAsStore(o), isStore) })

	index(unstructuredOf(statefulSetKind), byParent, func(o client.Object) (names []string) {
		for _, parent := range profile.Parents(o) {
			names = append(names, parent.Name())
		}
		return names
	})
	index(unstructuredOf(statefulSetKind), bySetLabel, func(o client.Object) []string {
		set := profile.SetNamedBy(o.(*unstructured.Unstructured))
		return valueIf(set != "", set)
	})
	return err
}

// anyDatabase finds, in the index ByDatabase, every set or store that has one.
const anyDatabase = "*"

func forDatabase(db profile.ID) []string {
	if db == "" {
		return nil
	}
	return []string{string(db), anyDatabase}
}

func valueIf(indexed bool, value string) []string {
	if !indexed {
		return nil
	}
	return []string{value}
}

func isNamedAsStore(secret client.Object) bool {
	_, ok := store.SetOf(secret.GetName())
	return ok
}

func secretsOf(set *v1alpha1.SecretSet) []string {
	return append(snapshot.NamedBy(set).Secrets, store.Name(set.Name))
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
		if resource, ok := object.(*unstructured.Unstructured); ok {
			ownership.Trim(resource)
		}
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
	if object, ok := cached.(*metav1.PartialObjectMetadata); ok {
		keepName(object)
	}
	return cached, nil
}

func keepName(object *metav1.PartialObjectMetadata) {
	kept := metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, ResourceVersion: object.ResourceVersion}
	if isNamedAsStore(object) {
		dropLastApplied(object)
		kept.Annotations = object.Annotations
	}
	object.ObjectMeta = kept
}

// dropLastApplied drops the copy of itself that kubectl apply leaves on an object, data included.
func dropLastApplied(object metav1.Object) {
	if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		object.SetAnnotations(annotations)
	}
}
