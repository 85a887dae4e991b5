package operators

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	clusterNameLabel      = "k8ssandra.io/cluster-name"
	clusterNamespaceLabel = "k8ssandra.io/cluster-namespace"
	replicatedByLabel     = "k8ssandra.io/replicated-by"
	k8ssandraController   = "k8ssandracluster-controller"
)

var k8ssandraCluster = schema.GroupVersionKind{Group: "k8ssandra.io", Version: "v1alpha1", Kind: "K8ssandraCluster"}

// K8ssandra is that operator. It has only a stand-in, which follows 1.32, and needs Cassandra to
// run in every cluster that has a datacenter.
var K8ssandra = &Operator{
	Kind: k8ssandraCluster, Account: "k8ssandra-operator", variable: "K8SSANDRA", crds: "crds.yaml", upstream: "k8ssandra-operator", userAgent: "manager",
	standIn: func(s *standIn) error {
		changed := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
		return errors.Join(s.replicate(), builder.ControllerManagedBy(s.manager).For(object(k8ssandraCluster, "", ""), builder.WithPredicates(changed)).
			Complete(reconciler(s, k8ssandraCluster, s.k8ssandraCluster)))
	},
}

// waiting stands in for the real operator's watches of datacenters, in whichever cluster.
var waiting = reconcile.Result{RequeueAfter: 500 * time.Millisecond}

type encryptionStores struct{ KeystoreSecretRef, TruststoreSecretRef corev1.SecretKeySelector }

type k8ssandraSpec struct {
	SecretsProvider string
	Cassandra       struct {
		ClusterName, ServerVersion                     string
		SuperuserSecretRef                             corev1.LocalObjectReference
		ManagementAPIAuth                              managementAPI
		ServerEncryptionStores, ClientEncryptionStores *encryptionStores
		Datacenters                                    []k8ssandraDatacenter
		Metadata                                       struct{ Pods metav1.ObjectMeta }
	}
	Reaper *struct{ CassandraUserSecretRef, UIUserSecretRef corev1.LocalObjectReference }
	Medusa *struct{ CassandraUserSecretRef corev1.LocalObjectReference }
}

type k8ssandraDatacenter struct {
	Metadata   struct{ Name, Namespace string }
	K8sContext string
	Size       int
}

type k8ssandra = resource[k8ssandraSpec]

// users returns the names of the users' Secrets, the superuser's first.
func users(db k8ssandra) []string {
	name := cmp.Or(db.spec.Cassandra.ClusterName, db.GetName())
	names := []string{cmp.Or(db.spec.Cassandra.SuperuserSecretRef.Name, name+"-superuser")}
	if reaper := db.spec.Reaper; reaper != nil {
		names = append(names, cmp.Or(reaper.CassandraUserSecretRef.Name, name+"-reaper"), cmp.Or(reaper.UIUserSecretRef.Name, name+"-reaper-ui"))
	}
	if medusa := db.spec.Medusa; medusa != nil {
		names = append(names, cmp.Or(medusa.CassandraUserSecretRef.Name, name+"-medusa"))
	}
	return names
}

func replicatedBy(db metav1.Object) map[string]string {
	return map[string]string{replicatedByLabel: k8ssandraController, clusterNameLabel: db.GetName(), clusterNamespaceLabel: db.GetNamespace()}
}

func (s *standIn) k8ssandraCluster(ctx context.Context, db k8ssandra) (reconcile.Result, error) {
	var reached []string
	if db.spec.SecretsProvider != "external" {
		var err error
		if reached, err = s.k8ssandraSecrets(ctx, db); err != nil {
			return reconcile.Result{}, err
		}
	}
	for _, template := range db.spec.Cassandra.Datacenters {
		if template.K8sContext != "" && db.spec.SecretsProvider != "external" && !slices.Contains(reached, template.K8sContext) {
			return waiting, nil
		}
		if ready, err := s.k8ssandraDatacenter(ctx, db, template); err != nil {
			return reconcile.Result{}, err
		} else if !ready {
			return waiting, nil
		}
	}
	return reconcile.Result{}, setStatus(ctx, s, db.Unstructured, fields{"conditions": []fields{{"type": "CassandraInitialized", "status": "True"}}})
}

// k8ssandraSecrets makes up the users' Secrets even if they are named, and asks for copies. It
// returns the contexts that have theirs.
func (s *standIn) k8ssandraSecrets(ctx context.Context, db k8ssandra) ([]string, error) {
	for _, name := range users(db) {
		secret := madeUpLogin(db.child(name, replicatedBy(db)), name)
		err := ensure(ctx, s, secret)
		if err == nil && secret.Labels[replicatedByLabel] == "" {
			err = amend(ctx, s, secret, replicatedBy(db), map[string]string{"replicatedresource.k8ssandra.io/orphan": "true"})
		}
		if err != nil {
			return nil, err
		}
	}
	var spec replicationSpec
	for _, dc := range db.spec.Cassandra.Datacenters {
		if dc.K8sContext != "" || dc.Metadata.Namespace != "" {
			spec.Targets = append(spec.Targets, replicationTarget{dc.K8sContext, dc.Metadata.Namespace})
		}
	}
	replication := object(replicatedSecret, db.GetNamespace(), db.GetName())
	replication.SetOwnerReferences(db.child("", nil).OwnerReferences)
	if err := errors.Join(convert(fields{"spec": spec}, &replication.Object), ensure(ctx, s, replication)); err != nil {
		return nil, err
	}
	reached, _, err := unstructured.NestedStringSlice(replication.Object, "status", "reached")
	return reached, err
}

// k8ssandraDatacenter creates a datacenter, which has no owner, and reports whether it is ready.
func (s *standIn) k8ssandraDatacenter(ctx context.Context, db k8ssandra, template k8ssandraDatacenter) (bool, error) {
	there, spec := s.clusters[template.K8sContext], db.spec.Cassandra
	if there == nil {
		return false, errors.New("no client for the context " + template.K8sContext)
	}
	var (
		volumes   []corev1.Volume
		superuser string
	)
	if db.spec.SecretsProvider != "external" {
		superuser = users(db)[0]
		for side, stores := range map[string]*encryptionStores{"server": spec.ServerEncryptionStores, "client": spec.ClientEncryptionStores} {
			if stores == nil {
				continue
			}
			for kind, ref := range map[string]corev1.SecretKeySelector{"keystore": stores.KeystoreSecretRef, "truststore": stores.TruststoreSecretRef} {
				// The password is read in the datacenter's cluster, but in the parent's namespace.
				if _, err := getSecret(ctx, there, db.GetNamespace(), ref.Name); err != nil {
					return false, err
				}
				volumes = append(volumes, corev1.Volume{Name: side + "-" + kind, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
					SecretName: ref.Name, Items: []corev1.KeyToPath{{Key: cmp.Or(ref.Key, kind), Path: kind}},
				}}})
			}
		}
	}
	dc := object(cassandraDatacenter, cmp.Or(template.Metadata.Namespace, db.GetNamespace()), template.Metadata.Name)
	dc.SetLabels(map[string]string{clusterNameLabel: db.GetName(), clusterNamespaceLabel: db.GetNamespace(), "k8ssandra.io/cleaned-up-by": k8ssandraController})
	err := convert(fields{"spec": fields{
		"clusterName": cmp.Or(spec.ClusterName, db.GetName()), "serverType": "cassandra", "serverVersion": cmp.Or(spec.ServerVersion, "4.0.1"),
		"size": max(template.Size, 1), "superuserSecretName": superuser, "managementApiAuth": spec.ManagementAPIAuth,
		"podTemplateSpec": fields{"spec": fields{"containers": []fields{{"name": "cassandra"}}, "volumes": volumes}},
		"storageConfig": fields{"cassandraDataVolumeClaimSpec": fields{
			"storageClassName": "standard", "accessModes": []string{"ReadWriteOnce"}, "resources": fields{"requests": fields{"storage": "1Gi"}},
		}},
	}}, &dc.Object)
	if err = errors.Join(err, ensure(ctx, there, dc)); err != nil {
		return false, err
	}

	path := []string{"spec", "podTemplateSpec", "metadata", "annotations"}
	if present, _, _ := unstructured.NestedStringMap(dc.Object, path...); !maps.Equal(present, spec.Metadata.Pods.Annotations) {
		if err := errors.Join(unstructured.SetNestedStringMap(dc.Object, spec.Metadata.Pods.Annotations, path...), there.Update(ctx, dc)); err != nil {
			return false, err
		}
	}
	if _, known, _ := unstructured.NestedMap(db.Object, "status", "datacenters", dc.GetName()); !known {
		err = setStatus(ctx, s, db.Unstructured, fields{"datacenters": fields{dc.GetName(): fields{"contextName": template.K8sContext}}})
	}
	var status struct{ Conditions []metav1.Condition }
	err = errors.Join(err, convert(dc.Object["status"], &status))
	return meta.IsStatusConditionTrue(status.Conditions, "Ready"), err
}
