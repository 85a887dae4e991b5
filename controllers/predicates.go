package controllers

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// setChanged passes changes of status too, but not those that only reword a condition. A Secret is
// watched for only once status names it, so that update must be followed by another look.
var setChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*v1alpha1.SecretSet), e.ObjectNew.(*v1alpha1.SecretSet)
	return before.Generation != after.Generation || before.UID != after.UID ||
		!maps.Equal(before.Annotations, after.Annotations) ||
		before.Status.ObservedGeneration != after.Status.ObservedGeneration ||
		!slices.EqualFunc(before.Status.Secrets, after.Status.Secrets, func(a, b v1alpha1.SecretStatus) bool {
			return a.Name == b.Name && a.Owner == b.Owner && a.State == b.State
		})
}}

// lifecycleChanged ignores the steady stream of status updates.
var lifecycleChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID() ||
		!before.GetDeletionTimestamp().Equal(after.GetDeletionTimestamp()) ||
		len(before.GetOwnerReferences()) != len(after.GetOwnerReferences())
}}

var ourPolicy = predicate.NewPredicateFuncs(func(object client.Object) bool {
	return strings.HasPrefix(object.GetName(), "certlatch-")
})

// wasOrIs passes the events of objects that meet a test, before or after an update.
func wasOrIs(test func(client.Object) bool) predicate.Predicate {
	filter := predicate.NewPredicateFuncs(test)
	filter.UpdateFunc = func(e event.UpdateEvent) bool { return test(e.ObjectOld) || test(e.ObjectNew) }
	return filter
}
