package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/profile"
)

// Other projects' resources are read from the cache while their watch is up, and otherwise from the
// API server. One object that cannot be converted stops the watch for the whole cluster, but a read
// only for its own namespace.

// pageSize limits each reply. The API server serves a list with a limit even while its own cache of
// the kind cannot fill.
const pageSize = 500

// get returns nil for a resource that does not exist.
func (k *kinds) get(
	ctx context.Context, reader client.Reader, wanted profile.Kind, key client.ObjectKey,
) (*unstructured.Unstructured, error) {
	served, err := k.served(ctx, wanted)
	if err != nil || served.Empty() {
		return nil, unreadable(wanted, key.Namespace, err)
	}
	object := unstructuredOf(served)
	if reader != k.live {
		err = reader.Get(ctx, key, object)
	}
	if errors.Is(err, errUnwatched) {
		k.noteGap()
	}
	if reader == k.live || errors.Is(err, errUnwatched) {
		err = k.patienceWith(served).read(ctx, key.Namespace, func(ctx context.Context) error {
			return k.live.Get(ctx, key, object)
		})
	}
	if err != nil {
		return nil, unreadable(wanted, key.Namespace, client.IgnoreNotFound(err))
	}
	return object, nil
}

// lister is the snapshot.Lister of one namespace.
type lister struct {
	kinds     *kinds
	reader    client.Reader
	namespace string
}

func (k *kinds) in(reader client.Reader, namespace string) lister {
	return lister{k, reader, namespace}
}

// List returns resources that may be the cache's own, and must not be changed.
func (l lister) List(ctx context.Context, wanted profile.Kind) ([]unstructured.Unstructured, error) {
	k, reader, namespace := l.kinds, l.reader, l.namespace
	served, err := k.served(ctx, wanted)
	if err != nil || served.Empty() {
		return nil, unreadable(wanted, namespace, err)
	}
	if reader != k.live {
		resources, err := listUnstructured(ctx, reader, served, client.InNamespace(namespace))
		if !errors.Is(err, errUnwatched) {
			return resources, err
		}
		k.noteGap()
	}
	resources, err := k.listLive(ctx, served, namespace)
	if err == nil {
		return resources, nil
	}
	// Objects need no conversion to the version in which they were stored.
	for _, other := range k.otherVersions(wanted, served) {
		if resources, err := k.listLive(ctx, other, namespace); err == nil {
			return resources, nil
		}
	}
	return nil, unreadable(wanted, namespace, err)
}

func (k *kinds) listLive(
	ctx context.Context, kind schema.GroupVersionKind, namespace string,
) (resources []unstructured.Unstructured, _ error) {
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := k.patienceWith(kind).read(ctx, namespace, func(ctx context.Context) error {
			return k.live.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		}); err != nil {
			return nil, err
		}
		resources = append(resources, page.Items...)
		next = page.GetContinue()
		if next == "" {
			return resources, nil
		}
	}
}

func (k *kinds) patienceWith(kind schema.GroupVersionKind) *patience {
	known, _ := k.patience.LoadOrStore(kind, &patience{})
	return known.(*patience)
}

// unreadable passes nil on.
func unreadable(kind profile.Kind, namespace string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s in namespace %s could not be read: %w; repair that API, or certlatch's permission to read it",
		crdName(kind), namespace, cause)
}

// unwatched returns the kinds whose changes in a namespace wake nobody at present.
func (k *kinds) unwatched(ctx context.Context, namespace string) (down []schema.GroupKind) {
	for _, kind := range k.byName {
		watched, key := kind.current(), client.ObjectKey{Namespace: namespace}
		if !watched.Empty() && errors.Is(k.cache.Get(ctx, key, unstructuredOf(watched)), errUnwatched) {
			down = append(down, watched.GroupKind())
		}
	}
	return down
}

func (k *kinds) noteGap() { k.lastGap.Store(new(time.Now())) }

// hadGap reports whether a watch has only just come up. Such a watch sends no event for an object
// that was read without it, and deleted before it began.
func (k *kinds) hadGap() bool {
	at := k.lastGap.Load()
	return at != nil && time.Since(*at) < 2*pollEvery
}
