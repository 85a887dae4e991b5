package controllers

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

// pollEvery is how often to look at whatever depends on a watch that is down.
const pollEvery = 10 * time.Second

// polling stands in for the events of such a watch.
func polling(due func(context.Context) []reconcile.Request) source.Source {
	return source.Func(func(ctx context.Context, queue requestQueue) error {
		go func() {
			_ = wait.PollUntilContextCancel(ctx, pollEvery, false, func(ctx context.Context) (done bool, _ error) {
				for _, request := range due(ctx) {
					queue.Add(request)
				}
				return false, nil
			})
		}()
		return nil
	})
}

// setsToPoll returns the sets that may miss a change. One that waits for nothing depends only on its database.
func (r *secretSetReconciler) setsToPoll(ctx context.Context) []reconcile.Request {
	byNamespace, hadGap := map[string][]schema.GroupKind{}, r.kinds.hadGap()
	return r.setsWhere(ctx, func(set *v1alpha1.SecretSet) bool {
		if hadGap && isWaiting(set.Status) {
			return true
		}
		down, known := byNamespace[set.Namespace]
		if !known {
			down = r.kinds.unwatched(ctx, set.Namespace)
			byNamespace[set.Namespace] = down
		}
		p := profile.Of(set).Profile()
		return slices.ContainsFunc(down, func(kind schema.GroupKind) bool {
			return isWaiting(set.Status) || (p != nil && p.GroupKind() == kind)
		})
	})
}

func isWaiting(status v1alpha1.SecretSetStatus) bool {
	return meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionReady) ||
		meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionReleased)
}

// namespacesToPoll returns the gated namespaces in which a kind of database is not watched.
func (r *gateReconciler) namespacesToPoll(ctx context.Context) (requests []reconcile.Request) {
	var namespaces corev1.NamespaceList
	if err := r.cached.List(ctx, &namespaces, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Namespaces to wake")
	}
	for _, namespace := range namespaces.Items {
		if !gate.IsOn(&namespace) {
			continue
		}
		down := r.kinds.unwatched(ctx, namespace.Name)
		isDown := func(p *profile.Profile) bool { return slices.Contains(down, p.GroupKind()) }
		if slices.ContainsFunc(profile.All(), isDown) {
			requests = append(requests, requestFor("", namespace.Name))
		}
	}
	return requests
}
