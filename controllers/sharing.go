package controllers

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/snapshot"
)

// sharingRefusal says why shareWith and metadata are off, or is "".
func (s clusterSource) sharingRefusal(ctx context.Context) (string, error) {
	if s.r.settings.ShareWithoutPolicy {
		return "", nil
	}
	if installed, err := s.HasPolicy(ctx, gate.SharingPolicyName); installed || err != nil {
		return "", err
	}
	return "no policy checks that the set's author may read Secrets; install the ValidatingAdmissionPolicy " +
		gate.SharingPolicyName + " and its binding, which need Kubernetes 1.30, " +
		"or run the controller with --share-without-policy", nil
}

// reaches fails for a namespace that this installation does not look after.
func (r *secretSetReconciler) reaches(namespace string) error {
	if _, listed := r.watched[namespace]; !listed && len(r.watched) > 0 {
		return fmt.Errorf("this installation of certlatch does not look after namespace %s; add it to --namespaces",
			namespace)
	}
	return nil
}

func (s clusterSource) SetsIn(
	ctx context.Context, namespace string, by snapshot.Index, value string,
) (found []*v1alpha1.SecretSet, _ error) {
	if err := s.r.reaches(namespace); err != nil {
		return nil, err
	}
	sets, err := listSets(ctx, s.r.cached, client.InNamespace(namespace), client.MatchingFields{by: value})
	if err != nil {
		return nil, fmt.Errorf("the SecretSets of namespace %s cannot be read: %w; give certlatch its Role there",
			namespace, err)
	}
	for i := range sets {
		found = append(found, &sets[i])
	}
	return found, nil
}

// giversAndReceivers wakes the sets that a set copies from, and those that may copy from it.
func (r *secretSetReconciler) giversAndReceivers(ctx context.Context, object client.Object) (wake []reconcile.Request) {
	set := object.(*v1alpha1.SecretSet)
	for _, request := range share.Requests(set) {
		index := snapshot.BySecret
		if !request.Of.IsSecret() {
			index = snapshot.ByConfigMap
		}
		if r.reaches(request.Namespace) != nil {
			continue
		}
		wake = append(wake, r.setsWhere(ctx, func(giver *v1alpha1.SecretSet) bool {
			return giver.UID != set.UID &&
				(request.Namespace == set.Namespace || share.Consents(giver, request.Of, set.Namespace))
		}, client.InNamespace(request.Namespace), client.MatchingFields{index: request.Of.Name()})...)
	}
	for _, namespace := range share.Recipients(set) {
		if r.reaches(namespace) == nil {
			wake = append(wake, r.setsBy(ctx, namespace, snapshot.ByGiver, set.Namespace)...)
		}
	}
	return wake
}

// sharingChanged passes what a giver and its receivers tell each other.
var sharingChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.SecretSet), e.ObjectNew.(*v1alpha1.SecretSet)
	isReady := func(set *v1alpha1.SecretSet) bool {
		return meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionReady)
	}
	return before.Generation != after.Generation || before.UID != after.UID || isReady(before) != isReady(after) ||
		!equality.Semantic.DeepEqual(before.Status.Readers, after.Status.Readers) ||
		!equality.Semantic.DeepEqual(before.Status.TrustBundle, after.Status.TrustBundle) ||
		!slices.EqualFunc(before.Status.Secrets, after.Status.Secrets, func(a, b v1alpha1.SecretStatus) bool {
			return equality.Semantic.DeepEqual(a.Sharing, b.Sharing)
		})
}}
