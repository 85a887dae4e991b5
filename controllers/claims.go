package controllers

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// The permissions for the kinds of claims follow from the table of writers, in package install.

// claims are those of a namespace. Sets share a read that failed in part, too.
type claims struct {
	bySecret snapshot.Claims
	unread   error
}

func (s clusterSource) Claims(ctx context.Context) (snapshot.Claims, error) {
	found, _ := s.r.claims.get(s.from, s.set.Namespace, func() (claims, error) {
		namespace := ownership.Namespace{Name: s.set.Namespace, Labels: s.labels}
		bySecret, unread := snapshot.ReadClaims(ctx, namespace, s, everywhere{s.r.kinds, s.set.Namespace})
		return claims{bySecret, unread}, nil
	})
	return found.bySecret, found.unread
}

// everywhere lists the resources of every namespace that is served, and those of none. It goes by the
// cache while that is watched, since a live list of the whole cluster for each new set would cost too much.
type everywhere struct {
	kinds *kinds
	// asker is a namespace that is served.
	asker string
}

func (e everywhere) List(ctx context.Context, wanted profile.Kind) ([]unstructured.Unstructured, error) {
	k := e.kinds
	if k.byName[crdName(wanted)] == nil {
		return nil, nil
	}
	served, err := k.served(ctx, wanted)
	if err != nil || served.Empty() {
		return nil, err
	}
	// A list of all namespaces does not tell whether the watch is up.
	switch err := k.cache.Get(ctx, client.ObjectKey{Namespace: e.asker}, unstructuredOf(served)); {
	case apierrors.IsForbidden(err):
		return nil, err
	case errors.Is(err, errUnwatched):
		k.noteGap()
		return k.listLive(ctx, served, "")
	}
	return listUnstructured(ctx, k.cache, served)
}

// watchClaims leaves out the kinds that have no namespace if only some namespaces are served.
func (r *secretSetReconciler) watchClaims(c controller.Controller) (err error) {
	for _, kind := range ownership.ClaimKinds() {
		if kind.ClusterWide && len(r.watched) > 0 {
			continue
		}
		wake := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []reconcile.Request {
			return r.setsOfClaim(ctx, kind, o.(*unstructured.Unstructured))
		})
		err = errors.Join(err, r.kinds.watch(c, snapshot.KindOf(kind), wake, lifecycleChanged))
	}
	return err
}

func (r *secretSetReconciler) setsOfClaim(
	ctx context.Context, kind ownership.ClaimKind, resource *unstructured.Unstructured,
) (requests []reconcile.Request) {
	if kind.MountedAs != "" {
		// A set may wait for it to exist, whatever it writes.
		requests = r.setsWhere(ctx, func(set *v1alpha1.SecretSet) bool { return isWaiting(set.Status) },
			client.InNamespace(resource.GetNamespace()))
	}
	for _, target := range kind.Targets(resource) {
		requests = append(requests, r.setsBy(ctx, target.Namespace, snapshot.BySecret, target.Secret)...)
	}
	return requests
}
