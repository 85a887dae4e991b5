package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/issuer/backend"
)

// +kubebuilder:rbac:groups=cert-manager.io,resources=certificaterequests,verbs=get;list;watch;create;delete

// watchRequests wakes a set when one of its CertificateRequests changes, or cert-manager arrives.
func (r *secretSetReconciler) watchRequests(c controller.Controller) error {
	owner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, request client.Object) []reconcile.Request {
		if name := requester(request); name != "" {
			return []reconcile.Request{requestFor(request.GetNamespace(), name)}
		}
		return nil
	})
	users := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, crd client.Object) []reconcile.Request {
		if crd.GetName() != crdName(backend.Requests) {
			return nil
		}
		return r.setsWhere(ctx, func(set *v1alpha1.SecretSet) bool {
			return set.Spec.Issuer != nil && set.Spec.Issuer.CertManager != nil
		})
	})
	return errors.Join(
		r.kinds.watch(c, backend.Requests, owner),
		c.Watch(source.Kind[client.Object](r.kinds.cache, metadataOf(crdKind), users)),
	)
}

// requester names the set that made a CertificateRequest, or is "". The label would not do, as
// cert-manager copies a Certificate's labels to its requests.
func requester(request client.Object) string {
	owner := metav1.GetControllerOfNoCopy(request)
	if owner != nil && owner.APIVersion == v1alpha1.GroupVersion.String() {
		return owner.Name
	}
	return ""
}

// tidyRequests deletes the set's CertificateRequests that are no longer pending. While they are not
// watched that can wait: each wakes its set when the watch returns.
func (r *secretSetReconciler) tidyRequests(
	ctx context.Context, set *v1alpha1.SecretSet, pending []issuer.Request,
) error {
	served, err := r.kinds.served(ctx, backend.Requests)
	if err != nil || served.Empty() {
		return err
	}
	requests, err := listUnstructured(ctx, r.cached, served, client.InNamespace(set.Namespace))
	if err != nil && !errors.Is(err, errUnwatched) {
		return err
	}
	for _, request := range requests {
		isPending := func(p issuer.Request) bool { return p.ID == request.GetName() }
		if requester(&request) != set.Name || request.GetDeletionTimestamp() != nil ||
			slices.ContainsFunc(pending, isPending) {
			continue
		}
		if err := r.writer.Delete(ctx, request.DeepCopy()); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting CertificateRequest %s/%s: %w", set.Namespace, request.GetName(), err)
		}
	}
	return nil
}

// trimRequest keeps only the metadata of a CertificateRequest. Most are other people's, and the
// answer to one of ours is read live.
func trimRequest(cached metav1.Object) {
	if request, ok := cached.(*unstructured.Unstructured); ok &&
		request.GroupVersionKind() == backend.Requests.GroupVersionKind {
		delete(request.Object, "spec")
		delete(request.Object, "status")
	}
}
