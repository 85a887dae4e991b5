package controllers

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// readsAtOnce is for each worker. A reply may have a mebibyte, and takes several while it is decoded.
const readsAtOnce = 4

// readAll returns objects by name, with nil for those that do not exist. It passes over empty names.
func readAll[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace string, names []string) (map[string]*T, error) {
	names = sets.List(sets.New(names...).Delete(""))
	found := make([]*T, len(names))
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for i, name := range names {
		group.Go(func() error {
			object := new(T)
			switch err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, P(object)); {
			case err == nil:
				found[i] = object
			case !apierrors.IsNotFound(err):
				return fmt.Errorf("reading %T %s/%s: %w", *object, namespace, name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	objects := make(map[string]*T, len(names))
	for i, name := range names {
		objects[name] = found[i]
	}
	return objects, nil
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
func listMetadata(
	ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...)
	return list.Items, err
}

// listUnstructured returns objects that may be the cache's own, and must not be changed.
func listUnstructured(
	ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, options ...client.ListOption,
) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := reader.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
	}
	return list.Items, nil
}

// listSets returns objects that may be the cache's own, and must not be changed.
func listSets(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]v1alpha1.SecretSet, error) {
	var list v1alpha1.SecretSetList
	err := reader.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...)
	return list.Items, err
}
