package operators

import (
	"context"
	"errors"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

var (
	scyllaCluster    = schema.GroupVersionKind{Group: "scylla.scylladb.com", Version: "v1", Kind: "ScyllaCluster"}
	scyllaDatacenter = schema.GroupVersionKind{Group: "scylla.scylladb.com", Version: "v1alpha1", Kind: "ScyllaDBDatacenter"}
)

// Scylla is the Scylla Operator. Its stand-in follows 1.21: a ScyllaDBDatacenter comes between the
// cluster and its StatefulSets, and the cluster's annotations go all the way to the pods.
var Scylla = &Operator{
	Kind: scyllaCluster, Account: "scylla-operator", variable: "SCYLLA", upstream: "scylla",
	bootstrapped: []string{"Available"}, userAgent: "scylla-operator (linux/amd64)",
	standIn: func(s *standIn) error {
		return errors.Join(
			builder.ControllerManagedBy(s.manager).For(object(scyllaCluster, "", "")).Complete(reconciler(s, scyllaCluster, s.scyllaCluster)),
			builder.ControllerManagedBy(s.manager).For(object(scyllaDatacenter, "", "")).Owns(&appsv1.StatefulSet{}).
				Complete(reconciler(s, scyllaDatacenter, s.scyllaDatacenter)))
	},
	binary: func(_ context.Context, _ *cluster.Cluster, cmd *command) error {
		cmd.arguments = []string{
			"operator", "--kubeconfig", cmd.kubeconfig, "--namespace", cmd.account, "--image", "registry.invalid/scylla-operator:1",
			"--crypto-key-buffer-size-min=1", "--crypto-key-buffer-size-max=2",
		}
		return nil
	},
}

type scyllaRacks struct {
	Racks []struct {
		Name string `json:"name"`
	} `json:"racks"`
}

func (s *standIn) scyllaCluster(ctx context.Context, db resource[struct{ Datacenter scyllaRacks }]) (reconcile.Result, error) {
	dc := object(scyllaDatacenter, db.GetNamespace(), db.GetName())
	dc.SetOwnerReferences(db.child("", nil).OwnerReferences)
	dc.SetLabels(map[string]string{"scylla/cluster": db.GetName()})
	dc.SetAnnotations(db.GetAnnotations())
	dc.Object["spec"] = fields{"clusterName": db.GetName(), "scyllaDB": fields{"image": "registry.invalid/scylla"}, "racks": db.spec.Datacenter.Racks}
	if err := errors.Join(convert(dc.Object, &dc.Object), ensure(ctx, s, dc)); err != nil || maps.Equal(dc.GetAnnotations(), db.GetAnnotations()) {
		return reconcile.Result{}, err
	}
	dc.SetAnnotations(db.GetAnnotations())
	return reconcile.Result{}, s.Update(ctx, dc)
}

// scyllaDatacenter goes on past an error, and does not wait for the agent's config.
func (s *standIn) scyllaDatacenter(ctx context.Context, dc resource[scyllaRacks]) (reconcile.Result, error) {
	labels := map[string]string{"scylla/cluster": dc.GetName(), managedByLabel: "scylla-operator", "app.kubernetes.io/name": "scylla"}
	errs := []error{
		ensure(ctx, s, madeUp(dc.child(dc.GetName()+"-auth-token", labels), "auth-token.yaml")),
		ensure(ctx, s, madeUp(dc.child(dc.GetName()+"-local-serving-ca", labels), "tls.crt", "tls.key")),
	}
	for _, rack := range dc.spec.Racks {
		sts := statefulSet(dc.child(dc.GetName()+"-"+rack.Name, labels))
		sts.Spec.Template.Annotations = dc.GetAnnotations()
		err := ensure(ctx, s, sts)
		if err == nil && !maps.Equal(sts.Spec.Template.Annotations, dc.GetAnnotations()) {
			sts.Spec.Template.Annotations = dc.GetAnnotations()
			err = s.Update(ctx, sts)
		}
		errs = append(errs, err)
	}
	return reconcile.Result{}, errors.Join(errs...)
}
