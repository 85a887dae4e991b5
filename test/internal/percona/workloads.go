package percona

import (
	"context"
	"crypto/md5"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// component is a replica set, or the routers.
type component struct {
	Name string `json:"name"`
	Size int32  `json:"size"`
}

func componentsOf(db *unstructured.Unstructured) ([]component, error) {
	var resource struct {
		Spec struct {
			Replsets []component `json:"replsets"`
			Sharding struct {
				Enabled bool      `json:"enabled"`
				Config  component `json:"configsvrReplSet"`
				Mongos  component `json:"mongos"`
			} `json:"sharding"`
		} `json:"spec"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(db.Object, &resource)
	components, sharding := resource.Spec.Replsets, resource.Spec.Sharding
	if sharding.Enabled {
		components = append(append([]component{{"cfg", sharding.Config.Size}}, components...), component{"mongos", sharding.Mongos.Size})
	}
	return components, err
}

// ensureStatefulSets reports whether every pod is ready. The routers come, and change, only while
// those of the replica sets are.
func (o standIn) ensureStatefulSets(ctx context.Context, db *unstructured.Unstructured, owner []metav1.OwnerReference, ssl, internal *corev1.Secret) (bool, error) {
	components, err := componentsOf(db)
	if err != nil {
		return false, err
	}
	ready := len(components) > 0
	for _, c := range components {
		if c.Name == "mongos" && !ready {
			break
		}
		sts := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: db.GetNamespace(), Name: db.GetName() + "-" + c.Name}}
		if _, err := controllerutil.CreateOrUpdate(ctx, o, sts, func() error {
			if labels := c.labels(db.GetName()); sts.UID == "" {
				sts.Labels, sts.OwnerReferences = labels, owner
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
	labels := map[string]string{"app.kubernetes.io/instance": database, "app.kubernetes.io/managed-by": Account, "app.kubernetes.io/component": c.Name}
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
