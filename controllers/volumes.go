package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=patch

// markVolumes notes on claims which material their data is written with. A claim that refuses its
// mark is still known by its name and age, so that stops nothing. Only a lost race is an error.
func (r *secretSetReconciler) markVolumes(ctx context.Context, db *profile.Database, decided *plan.Plan) error {
	for _, volume := range decided.Marks {
		before := metadataOf(volumeKind)
		before.Namespace, before.Name = db.Resource.GetNamespace(), volume.Name
		before.ResourceVersion = volume.ResourceVersion
		after := before.DeepCopy()
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, profile.MarkAnnotation(db.ID()), decided.Store.Mark)
		switch err := r.patch(ctx, before, after); {
		case lostRace(err):
			return err
		case err != nil:
			log.FromContext(ctx).Error(err, "A volume was not marked", "claim", volume.Name)
		}
	}
	return nil
}

// setsOfVolume wakes the sets that a claim can matter to: those that miss material, and those whose
// database it may belong to. The others look at volumes when their database changes.
func (r *secretSetReconciler) setsOfVolume(ctx context.Context, claim client.Object) []reconcile.Request {
	return r.setsWhere(ctx, func(set *v1alpha1.SecretSet) bool {
		database := profile.Of(set)
		isReady := meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionReady)
		return database != "" && (!isReady || profile.MayOwn(database, claim))
	}, client.InNamespace(claim.GetNamespace()))
}
