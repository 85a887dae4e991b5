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
	"k8s.io/utils/ptr"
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

// K8ssandra is that operator. Its stand-in follows 1.32. Both need Cassandra to run in every cluster
// that has a datacenter.
var K8ssandra = &Operator{
	Kind: k8ssandraCluster, Account: "k8ssandra-operator", variable: "K8SSANDRA", crds: "crds.yaml", upstream: "k8ssandra-operator", userAgent: "manager",
	standIn: func(s *standIn) error {
		changed := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
		return errors.Join(s.replicate(), builder.ControllerManagedBy(s.manager).For(object(k8ssandraCluster, "", ""), builder.WithPredicates(changed)).
			Complete(reconciler(s, k8ssandraCluster, s.k8ssandraCluster)))
	},
	binary: k8ssandraBinary,
}

// waiting stands in for the real operator's watches of datacenters, in whichever cluster.
var waiting = reconcile.Result{RequeueAfter: 500 * time.Millisecond}

type encryptionStores struct {
	KeystoreSecretRef, TruststoreSecretRef                 corev1.SecretKeySelector
	KeystorePasswordSecretRef, TruststorePasswordSecretRef corev1.SecretKeySelector
}

type k8ssandraSpec struct {
	Auth            *bool
	SecretsProvider string
	Cassandra       struct {
		ClusterName, ServerVersion                     string
		SuperuserSecretRef                             corev1.LocalObjectReference
		ManagementAPIAuth                              managementAPI
		ServerEncryptionStores, ClientEncryptionStores *encryptionStores
		Datacenters                                    []k8ssandraDatacenter
		Metadata                                       struct{ Pods metav1.ObjectMeta }
		Config                                         struct {
			CassandraYaml struct {
				Server fields `json:"server_encryption_options"`
				Client fields `json:"client_encryption_options"`
			}
		}
	}
	Reaper *struct{ CassandraUserSecretRef, UIUserSecretRef corev1.LocalObjectReference }
	Medusa *struct{ CassandraUserSecretRef corev1.LocalObjectReference }
}

type k8ssandraDatacenter struct {
	Metadata                   struct{ Name, Namespace string }
	K8sContext, DatacenterName string
	Size                       int
}

type k8ssandra = resource[k8ssandraSpec]

func (spec k8ssandraSpec) managesSecrets() bool { return spec.SecretsProvider != "external" }

// k8ssandraUsers names the Secrets with logins.
type k8ssandraUsers struct {
	superuser string
	// roles are those that cass-operator creates beside the superuser, and others those that Cassandra never sees.
	roles, others []string
}

func usersOf(db k8ssandra) (users k8ssandraUsers) {
	if !db.spec.managesSecrets() {
		return users
	}
	name := cmp.Or(db.spec.Cassandra.ClusterName, db.GetName())
	users.superuser = cmp.Or(db.spec.Cassandra.SuperuserSecretRef.Name, name+"-superuser")
	if reaper := db.spec.Reaper; reaper != nil && ptr.Deref(db.spec.Auth, true) {
		users.roles = append(users.roles, cmp.Or(reaper.CassandraUserSecretRef.Name, name+"-reaper"))
		users.others = append(users.others, cmp.Or(reaper.UIUserSecretRef.Name, name+"-reaper-ui"))
	}
	if medusa := db.spec.Medusa; medusa != nil {
		users.roles = append(users.roles, cmp.Or(medusa.CassandraUserSecretRef.Name, name+"-medusa"))
	}
	return users
}

// javaStore is a keystore or a truststore that the pods mount.
type javaStore struct {
	side, kind     string
	file, password corev1.SecretKeySelector
}

// stores returns those of each side that cassandra.yaml encrypts.
func (spec k8ssandraSpec) stores() (stores []javaStore) {
	add := func(side string, refs *encryptionStores, encrypted bool) {
		if refs != nil && encrypted && spec.managesSecrets() {
			stores = append(stores,
				javaStore{side, "keystore", refs.KeystoreSecretRef, refs.KeystorePasswordSecretRef},
				javaStore{side, "truststore", refs.TruststoreSecretRef, refs.TruststorePasswordSecretRef})
		}
	}
	options := spec.Cassandra.Config.CassandraYaml
	internode := options.Server["internode_encryption"]
	add("client", spec.Cassandra.ClientEncryptionStores, options.Client["enabled"] == true)
	add("server", spec.Cassandra.ServerEncryptionStores, internode != nil && internode != "none")
	return stores
}

func replicatedBy(db metav1.Object) map[string]string {
	return map[string]string{replicatedByLabel: k8ssandraController, clusterNameLabel: db.GetName(), clusterNamespaceLabel: db.GetNamespace()}
}

func (s *standIn) k8ssandraCluster(ctx context.Context, db k8ssandra) (reconcile.Result, error) {
	for _, template := range db.spec.Cassandra.Datacenters {
		if s.clusters[template.K8sContext] == nil {
			return reconcile.Result{}, errors.New("no client for the context " + template.K8sContext)
		}
	}
	var copies replicationStatus
	if db.spec.managesSecrets() {
		var err error
		if copies, err = s.k8ssandraSecrets(ctx, db); err != nil {
			return reconcile.Result{}, err
		}
	}
	if err := s.readStorePasswords(ctx, db); err != nil {
		return reconcile.Result{}, err
	}
	for _, template := range db.spec.Cassandra.Datacenters {
		if template.K8sContext != "" && db.spec.managesSecrets() && !copies.reached(template.K8sContext) {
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

// k8ssandraSecrets makes up the users' Secrets even if they are named, and asks for copies.
func (s *standIn) k8ssandraSecrets(ctx context.Context, db k8ssandra) (copies replicationStatus, err error) {
	users := usersOf(db)
	for _, name := range slices.Concat([]string{users.superuser}, users.roles, users.others) {
		secret := madeUpLogin(db.child(name, replicatedBy(db)), name)
		err := ensure(ctx, s, secret)
		if err == nil && secret.Labels[replicatedByLabel] == "" {
			err = amend(ctx, s, secret, replicatedBy(db), map[string]string{"replicatedresource.k8ssandra.io/orphan": "true"})
		}
		if err != nil {
			return copies, err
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
		return copies, err
	}
	err = convert(replication.Object["status"], &copies)
	return copies, err
}

// readStorePasswords precedes the first datacenter, so one cluster that lacks its copy keeps all from starting. A
// password is read in the datacenter's cluster, but in the parent's namespace.
func (s *standIn) readStorePasswords(ctx context.Context, db k8ssandra) error {
	for _, template := range db.spec.Cassandra.Datacenters {
		there := s.clusters[template.K8sContext]
		for _, store := range db.spec.stores() {
			if _, err := getSecret(ctx, there, db.GetNamespace(), cmp.Or(store.password.Name, store.file.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// k8ssandraDatacenter creates a datacenter, which has no owner, and reports whether it is ready.
func (s *standIn) k8ssandraDatacenter(ctx context.Context, db k8ssandra, template k8ssandraDatacenter) (bool, error) {
	there, spec, users := s.clusters[template.K8sContext], db.spec.Cassandra, usersOf(db)
	var (
		volumes []corev1.Volume
		roles   []fields
	)
	for _, store := range db.spec.stores() {
		volumes = append(volumes, corev1.Volume{Name: store.side + "-" + store.kind, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
			SecretName: store.file.Name, Items: []corev1.KeyToPath{{Key: cmp.Or(store.file.Key, store.kind), Path: store.kind}},
		}}})
	}
	for _, secret := range users.roles {
		roles = append(roles, fields{"secretName": secret, "superuser": true})
	}
	dc := object(cassandraDatacenter, cmp.Or(template.Metadata.Namespace, db.GetNamespace()), template.Metadata.Name)
	dc.SetLabels(map[string]string{clusterNameLabel: db.GetName(), clusterNamespaceLabel: db.GetNamespace(), "k8ssandra.io/cleaned-up-by": k8ssandraController})
	err := convert(fields{"spec": fields{
		"clusterName": cmp.Or(spec.ClusterName, db.GetName()), "serverType": "cassandra", "serverVersion": cmp.Or(spec.ServerVersion, "4.0.1"),
		"size": max(template.Size, 1), "datacenterName": template.DatacenterName,
		"superuserSecretName": users.superuser, "users": roles, "managementApiAuth": spec.ManagementAPIAuth,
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
