package operators

import (
	"context"
	"errors"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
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
	Kind: scyllaCluster, Account: "scylla-operator", variable: "SCYLLA", crds: "crds.yaml", upstream: "scylla",
	bootstrapped: trueConditions("Available"), userAgent: "scylla-operator (linux/amd64)",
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

type scyllaSpec struct {
	ForceRedeploymentReason string
	Datacenter              struct {
		Racks []struct {
			Name    string
			Members int32
			Volumes []corev1.Volume
		}
	}
}

type scyllaDatacenterSpec struct {
	ForceRedeploymentReason string
	Racks                   []struct {
		Name     string
		Nodes    int32
		ScyllaDB struct{ Volumes []corev1.Volume }
	}
}

func (s *standIn) scyllaCluster(ctx context.Context, db resource[scyllaSpec]) (reconcile.Result, error) {
	var racks []fields
	for _, rack := range db.spec.Datacenter.Racks {
		racks = append(racks, fields{"name": rack.Name, "nodes": rack.Members, "scyllaDB": fields{"volumes": rack.Volumes}})
	}
	dc := object(scyllaDatacenter, db.GetNamespace(), db.GetName())
	_, err := controllerutil.CreateOrUpdate(ctx, s, dc, func() error {
		dc.SetOwnerReferences(db.child("", nil).OwnerReferences)
		dc.SetLabels(map[string]string{"scylla/cluster": db.GetName()})
		dc.SetAnnotations(db.GetAnnotations())
		return convert(fields{"spec": fields{
			"clusterName": db.GetName(), "scyllaDB": fields{"image": "registry.invalid/scylla"}, "racks": racks,
			"forceRedeploymentReason": db.spec.ForceRedeploymentReason,
		}}, &dc.Object)
	})
	return reconcile.Result{}, err
}

// scyllaDatacenter goes on past an error, and does not wait for the agent's config.
func (s *standIn) scyllaDatacenter(ctx context.Context, dc resource[scyllaDatacenterSpec]) (reconcile.Result, error) {
	labels := map[string]string{"scylla/cluster": dc.GetName(), managedByLabel: "scylla-operator", "app.kubernetes.io/name": "scylla"}
	errs := []error{
		ensure(ctx, s, madeUp(dc.child(dc.GetName()+"-auth-token", labels), "auth-token.yaml")),
		ensure(ctx, s, madeUp(dc.child(dc.GetName()+"-local-serving-ca", labels), "tls.crt", "tls.key")),
	}
	annotations := map[string]string{}
	maps.Copy(annotations, dc.GetAnnotations())
	if dc.spec.ForceRedeploymentReason != "" {
		annotations["scylla-operator.scylladb.com/force-redeployment-reason"] = dc.spec.ForceRedeploymentReason
	}
	for _, rack := range dc.spec.Racks {
		errs = append(errs, ensureStatefulSet(ctx, s, dc.child(dc.GetName()+"-"+rack.Name, labels), rack.Nodes, annotations, rack.ScyllaDB.Volumes))
	}
	return reconcile.Result{}, errors.Join(errs...)
}
