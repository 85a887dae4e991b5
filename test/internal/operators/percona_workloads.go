package operators

import (
	"cmp"
	"context"
	"crypto/md5"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	configServers, routers = "cfg", "mongos"

	mongoPort = 27017
)

// component is a replica set, or the routers.
type component struct {
	Name string
	Size int32
}

func (s perconaSpec) components() []component {
	replsets := slices.Clone(s.Replsets)
	for i := range replsets {
		replsets[i].Name = cmp.Or(replsets[i].Name, fmt.Sprint("rs", i))
	}
	if !s.Sharding.Enabled {
		return replsets
	}
	return slices.Concat([]component{{configServers, s.Sharding.ConfigsvrReplSet.Size}}, replsets, []component{{routers, s.Sharding.Mongos.Size}})
}

// runsMongoDB is false where pods do not run, and for a database that leaves its image to the stand-in.
func (s *standIn) runsMongoDB(db percona) bool { return s.hasNode && db.spec.Image != "" }

// perconaWorkload keeps a component's StatefulSet, and reports whether every pod of it is ready.
func (s *standIn) perconaWorkload(ctx context.Context, db percona, c component, ssl, internal *corev1.Secret) (bool, error) {
	sts := &appsv1.StatefulSet{ObjectMeta: db.sibling(db.GetName() + "-" + c.Name)}
	_, err := controllerutil.CreateOrUpdate(ctx, s, sts, func() (err error) {
		volumes := []corev1.Volume{SecretVolume("mongodb-ssl", ssl.Name), SecretVolume("mongodb-ssl-internal", internal.Name)}
		if labels := c.labels(db.GetName()); sts.UID == "" {
			sts.ObjectMeta = db.child(sts.Name, labels)
			sts.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
			sts.Spec.Template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: PodSpec(mongoPort, volumes...)}
			if s.runsMongoDB(db) {
				c.runMongoDB(db, sts)
				err = ensure(ctx, s, c.service(db))
			}
		}
		sts.Spec.Replicas = new(max(c.Size, 1))
		sts.Spec.Template.Spec.Volumes = volumes
		sts.Spec.Template.Annotations = map[string]string{"percona.com/ssl-hash": hash(ssl), "percona.com/ssl-internal-hash": hash(internal)}
		return err
	})
	return err == nil && sts.Status.ObservedGeneration == sts.Generation && min(sts.Status.ReadyReplicas, sts.Status.UpdatedReplicas) == *sts.Spec.Replicas, err
}

func (c component) runMongoDB(db percona, sts *appsv1.StatefulSet) {
	sts.Spec.ServiceName = sts.Name
	container := &sts.Spec.Template.Spec.Containers[0]
	container.Image = db.spec.Image
	if c.Name == routers {
		container.Args = []string{"mongos", "--configdb=" + db.spec.components()[0].seedList(db)}
		return
	}
	container.Args = []string{"mongod", "--auth", "--dbpath=/data/db", "--replSet=" + c.Name, fmt.Sprint("--port=", mongoPort)}
	if c.Name == configServers {
		container.Args = append(container.Args, "--configsvr")
	} else if db.spec.Sharding.Enabled {
		container.Args = append(container.Args, "--shardsvr")
	}
	// As in 1.14, this is all the time that a member gets to rejoin before the next one is stopped.
	container.ReadinessProbe.InitialDelaySeconds = 10
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "mongod-data", MountPath: "/data/db"})
	sts.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{*Volume(metav1.ObjectMeta{Name: "mongod-data"})}
}

func (c component) service(db percona) *corev1.Service {
	labels := c.labels(db.GetName())
	service := &corev1.Service{ObjectMeta: db.child(db.GetName()+"-"+c.Name, labels), Spec: corev1.ServiceSpec{
		Selector: labels, Ports: []corev1.ServicePort{{Port: mongoPort}},
	}}
	if c.Name != routers {
		service.Spec.ClusterIP, service.Spec.PublishNotReadyAddresses = corev1.ClusterIPNone, true
	}
	return service
}

func (c component) labels(database string) map[string]string {
	labels := map[string]string{"app.kubernetes.io/instance": database, managedByLabel: perconaAccount, "app.kubernetes.io/component": c.Name}
	if c.Name != routers {
		labels["app.kubernetes.io/replset"] = c.Name
	}
	if c.Name != routers && c.Name != configServers {
		labels["app.kubernetes.io/component"] = "mongod"
	}
	return labels
}

func hash(secret *corev1.Secret) string {
	return fmt.Sprintf("%x", md5.Sum(fmt.Appendln(nil, secret.Data)))
}
