package operators

import (
	"context"
	"crypto/md5"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// component is a replica set, or the routers.
type component struct {
	Name string
	Size int32
}

// perconaWorkloads reports whether every pod is ready. The routers come, and change, only while
// those of the replica sets are.
func (s *standIn) perconaWorkloads(ctx context.Context, db percona, ssl, internal *corev1.Secret) (bool, error) {
	components := db.spec.Replsets
	if sharding := db.spec.Sharding; sharding.Enabled {
		components = slices.Concat([]component{{"cfg", sharding.ConfigsvrReplSet.Size}}, components, []component{{"mongos", sharding.Mongos.Size}})
	}
	ready := len(components) > 0
	for _, c := range components {
		if c.Name == "mongos" && !ready {
			break
		}
		sts := &appsv1.StatefulSet{ObjectMeta: db.sibling(db.GetName() + "-" + c.Name)}
		if _, err := controllerutil.CreateOrUpdate(ctx, s, sts, func() error {
			if labels := c.labels(db.GetName()); sts.UID == "" {
				sts.ObjectMeta = db.child(sts.Name, labels)
				sts.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
				sts.Spec.Template.Labels = labels
				sts.Spec.Template.Spec.Containers = []corev1.Container{{Name: "mongod", Image: "registry.invalid/mongod"}}
			}
			sts.Spec.Replicas = new(max(c.Size, 1))
			sts.Spec.Template.Spec.Volumes = []corev1.Volume{volume("ssl", ssl), volume("ssl-internal", internal)}
			sts.Spec.Template.Annotations = map[string]string{"percona.com/ssl-hash": hash(ssl), "percona.com/ssl-internal-hash": hash(internal)}
			return nil
		}); err != nil {
			return false, err
		}
		ready = ready && sts.Status.ObservedGeneration == sts.Generation &&
			min(sts.Status.ReadyReplicas, sts.Status.UpdatedReplicas) == *sts.Spec.Replicas
	}
	return ready, nil
}

func (c component) labels(database string) map[string]string {
	labels := map[string]string{"app.kubernetes.io/instance": database, managedByLabel: perconaAccount, "app.kubernetes.io/component": c.Name}
	if c.Name != "mongos" {
		labels["app.kubernetes.io/replset"] = c.Name
	}
	if c.Name != "mongos" && c.Name != "cfg" {
		labels["app.kubernetes.io/component"] = "mongod"
	}
	return labels
}

func volume(name string, secret *corev1.Secret) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret.Name, DefaultMode: new(int32(0o440))}}}
}

func hash(secret *corev1.Secret) string {
	return fmt.Sprintf("%x", md5.Sum(fmt.Appendln(nil, secret.Data)))
}
