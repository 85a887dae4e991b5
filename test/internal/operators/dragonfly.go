package operators

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

var dragonfly = schema.GroupVersionKind{Group: "dragonflydb.io", Version: "v1alpha1", Kind: "Dragonfly"}

// Dragonfly is the operator of the guide to profiles, and so is not among All. Its stand-in follows 1.6.
var Dragonfly = &Operator{
	Kind: dragonfly, Account: "dragonfly-operator-controller-manager", variable: "DRAGONFLY", crds: "dragonfly-crd.yaml",
	bootstrapped: func() fields { return fields{"phase": "Ready"} }, userAgent: "manager",
	standIn: func(s *standIn) error {
		return builder.ControllerManagedBy(s.manager).For(object(dragonfly, "", ""), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Owns(&appsv1.StatefulSet{}).Complete(reconciler(s, dragonfly, s.dragonfly))
	},
	binary: func(_ context.Context, _ *cluster.Cluster, cmd *command) error {
		cmd.arguments = []string{"--metrics-bind-address=0", "--health-probe-bind-address=0"}
		return nil
	},
}

type dragonflySpec struct {
	Replicas    int32
	PodMetadata struct{ Annotations map[string]string }
}

// dragonfly reads no Secret. Only its pods would miss one.
func (s *standIn) dragonfly(ctx context.Context, db resource[dragonflySpec]) (reconcile.Result, error) {
	labels := map[string]string{"app": db.GetName(), "app.kubernetes.io/name": "dragonfly", managedByLabel: "dragonfly-operator"}
	return reconcile.Result{}, ensureStatefulSet(ctx, s, db.child(db.GetName(), labels), db.spec.Replicas, db.spec.PodMetadata.Annotations, nil)
}
