package operators

import (
	"context"
	"errors"
	"maps"
	"slices"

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
	Alternator              *struct{}
	Datacenter              struct{ Racks []scyllaRack }
}

type scyllaRack struct {
	Name, ScyllaAgentConfig         string
	Members                         int32
	Volumes                         []corev1.Volume
	VolumeMounts, AgentVolumeMounts []corev1.VolumeMount
}

// mounted leaves out the volumes that a container does not mount.
func (r scyllaRack) mounted(mounts []corev1.VolumeMount) []corev1.Volume {
	return slices.DeleteFunc(slices.Clone(r.Volumes), func(volume corev1.Volume) bool {
		return !slices.ContainsFunc(mounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
	})
}

type scyllaDatacenterSpec struct {
	ForceRedeploymentReason string
	ScyllaDB                struct{ AlternatorOptions *struct{} }
	Racks                   []struct {
		Name                           string
		Nodes                          int32
		ScyllaDB, ScyllaDBManagerAgent struct {
			Volumes               []corev1.Volume
			CustomConfigSecretRef string
		}
	}
}

func (s *standIn) scyllaCluster(ctx context.Context, db resource[scyllaSpec]) (reconcile.Result, error) {
	var racks []fields
	for _, rack := range db.spec.Datacenter.Racks {
		racks = append(racks, fields{
			"name": rack.Name, "nodes": rack.Members, "scyllaDB": fields{"volumes": rack.mounted(rack.VolumeMounts)},
			"scyllaDBManagerAgent": fields{"volumes": rack.mounted(rack.AgentVolumeMounts), "customConfigSecretRef": rack.ScyllaAgentConfig},
		})
	}
	dc := object(scyllaDatacenter, db.GetNamespace(), db.GetName())
	_, err := controllerutil.CreateOrUpdate(ctx, s, dc, func() error {
		dc.SetOwnerReferences(db.child("", nil).OwnerReferences)
		dc.SetLabels(map[string]string{"scylla/cluster": db.GetName()})
		dc.SetAnnotations(db.GetAnnotations())
		return convert(fields{"spec": fields{
			"clusterName": db.GetName(), "scyllaDB": fields{"image": "registry.invalid/scylla", "alternatorOptions": db.spec.Alternator},
			"racks": racks, "forceRedeploymentReason": db.spec.ForceRedeploymentReason,
		}}, &dc.Object)
	})
	return reconcile.Result{}, err
}

// scyllaDatacenter goes on past an error. Only its token waits for the agent's config.
func (s *standIn) scyllaDatacenter(ctx context.Context, dc resource[scyllaDatacenterSpec]) (reconcile.Result, error) {
	labels := map[string]string{"scylla/cluster": dc.GetName(), managedByLabel: "scylla-operator", "app.kubernetes.io/name": "scylla"}
	errs := []error{
		s.scyllaToken(ctx, dc, labels),
		ensure(ctx, s, madeUp(dc.child(dc.GetName()+"-local-serving-ca", labels), "tls.crt", "tls.key")),
	}
	var shared []corev1.Volume
	if dc.spec.ScyllaDB.AlternatorOptions != nil {
		shared = append(shared, SecretVolume("alternator", dc.GetName()+"-alternator-local-serving-certs"))
	}
	annotations := map[string]string{}
	maps.Copy(annotations, dc.GetAnnotations())
	if dc.spec.ForceRedeploymentReason != "" {
		annotations["scylla-operator.scylladb.com/force-redeployment-reason"] = dc.spec.ForceRedeploymentReason
	}
	for _, rack := range dc.spec.Racks {
		volumes := slices.Concat(shared, rack.ScyllaDB.Volumes, rack.ScyllaDBManagerAgent.Volumes)
		errs = append(errs, ensureStatefulSet(ctx, s, dc.child(dc.GetName()+"-"+rack.Name, labels), rack.Nodes, annotations, volumes))
	}
	return reconcile.Result{}, errors.Join(errs...)
}

// scyllaToken makes the agents' token, once the config that the first rack names is there.
func (s *standIn) scyllaToken(ctx context.Context, dc resource[scyllaDatacenterSpec], labels map[string]string) error {
	if racks := dc.spec.Racks; len(racks) > 0 && racks[0].ScyllaDBManagerAgent.CustomConfigSecretRef != "" {
		if _, err := getSecret(ctx, s, dc.GetNamespace(), racks[0].ScyllaDBManagerAgent.CustomConfigSecretRef); err != nil {
			return err
		}
	}
	return ensure(ctx, s, madeUp(dc.child(dc.GetName()+"-auth-token", labels), "auth-token.yaml"))
}
