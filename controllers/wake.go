package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/profile"
)

// wakeBySpec is the nudge for an operator that makes a whole pass only after some change to the spec.
func (r *gateReconciler) wakeBySpec(ctx context.Context, db *profile.Database, _ gate.Facts) (time.Duration, error) {
	free, set := db.WakeKeys()
	value, wait := gate.Nudge(db.Resource, time.Now())
	switch {
	case set != "":
		return wait, r.endWake(ctx, db, db.Resource.DeepCopy(), set)
	case free == "":
		return 0, nil
	case value == "" || !db.MayWake():
		return wait, nil
	}
	wake, resource := db.Profile.Operator.Wake, db.Resource.DeepCopy()
	patch, err := wake.Patch(resource.GetResourceVersion(), free, wake.Value, nil)
	if err != nil {
		return 0, err
	}
	if err := r.writer.Patch(ctx, resource, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return wait, err
	}
	return wait, r.endWake(ctx, db, resource, free)
}

// endWake changes an annotation too, since the operator may see no difference between the two specs.
func (r *gateReconciler) endWake(
	ctx context.Context, db *profile.Database, resource *unstructured.Unstructured, key string,
) error {
	nudge := map[string]string{gate.NudgeAnnotation: gate.NudgeSlowly(resource, time.Now())}
	patch, err := db.Profile.Operator.Wake.Patch(resource.GetResourceVersion(), key, nil, nudge)
	if err != nil {
		return err
	}
	return r.writer.Patch(ctx, resource, client.RawPatch(types.MergePatchType, patch))
}

func wakesBySpec(db *profile.Database) bool {
	return db.Profile.Operator != nil && db.Profile.Operator.Wake != nil
}

// isMidWake reports whether a wake was cut short. Its operator may ignore the database until that is finished.
func isMidWake(db *profile.Database) bool {
	if !wakesBySpec(db) {
		return false
	}
	_, set := db.WakeKeys()
	return set != ""
}
