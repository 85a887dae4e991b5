package operators

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

const crunchyGroup = "postgres-operator.crunchydata.com"

var crunchyKind = schema.GroupVersionKind{Group: crunchyGroup, Version: "v1beta1", Kind: "PostgresCluster"}

// Crunchy is Crunchy Data's PGO. Its stand-in follows 6.0.3, which writes everything by a forced apply, on every pass.
var Crunchy = &Operator{
	Kind: crunchyKind, Account: "pgo", variable: "CRUNCHY", crds: "crunchy-crd.yaml",
	bootstrapped: func() fields {
		return fields{"patroni": fields{"systemIdentifier": "7000000000000000000"}, "usersRevision": "5c7b8d9f"}
	},
	userAgent: "postgres-operator",
	standIn: func(s *standIn) error {
		return builder.ControllerManagedBy(s.manager).For(object(crunchyKind, "", "")).
			Owns(&corev1.Secret{}, builder.OnlyMetadata).Owns(&corev1.Service{}, builder.OnlyMetadata).
			Complete(reconciler(s, crunchyKind, s.crunchyCluster))
	},
	binary: func(_ context.Context, _ *cluster.Cluster, cmd *command) error {
		cmd.environs = []string{"OTEL_SDK_DISABLED=true", "PGO_WORKERS=4"}
		for _, image := range []string{"POSTGRES_17", "POSTGRES_18", "PGBACKREST", "PGBOUNCER", "PGEXPORTER"} {
			cmd.environs = append(cmd.environs, "RELATED_IMAGE_"+image+"="+DatabaseImage)
		}
		return nil
	},
}

type crunchySpec struct {
	Port                                        int
	CustomTLSSecret, CustomReplicationTLSSecret corev1.LocalObjectReference
	Instances                                   []struct{ Name string }
	Users                                       []crunchyUser
	Backups                                     struct{ PGBackRest *struct{} }
	Proxy                                       struct{ PGBouncer *struct{ Port int } }
}

type crunchy = resource[crunchySpec]

func crunchyLabels(db crunchy) map[string]string {
	return map[string]string{crunchyGroup + "/cluster": db.GetName()}
}

// crunchyCluster starts the instances before it looks at any password, and comes to backups and PgBouncer last.
func (s *standIn) crunchyCluster(ctx context.Context, db crunchy) (reconcile.Result, error) {
	for _, step := range []func(context.Context, crunchy) error{
		s.crunchyRoot, s.crunchyService("-pods"), s.crunchyCertificates, s.crunchyInstances, s.crunchyUsers, s.crunchyExtras,
	} {
		if err := step(ctx, db); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, nil
}

func (s *standIn) crunchyApply(ctx context.Context, wanted client.Object) error {
	kind, err := s.GroupVersionKindFor(wanted)
	if err != nil {
		return err
	}
	wanted.GetObjectKind().SetGroupVersionKind(kind)
	applied := &unstructured.Unstructured{}
	if err := convert(wanted, applied); err != nil {
		return err
	}
	delete(applied.Object, "status")
	return s.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("postgrescluster-controller"), client.ForceOwnership)
}

// crunchyRoot keeps the one CA of the namespace, which every database there owns, and replaces one that is damaged.
func (s *standIn) crunchyRoot(ctx context.Context, db crunchy) error {
	root := madeUp(db.sibling("pgo-root-cacert"), "root.crt", "root.key")
	live, err := getSecret(ctx, s, root.Namespace, root.Name)
	root.OwnerReferences = live.OwnerReferences
	if len(live.Data) == len(root.Data) {
		root.Data = live.Data
	}
	if err := cmp.Or(client.IgnoreNotFound(err), controllerutil.SetOwnerReference(db.Unstructured, root, s.Scheme())); err != nil {
		return err
	}
	return s.crunchyApply(ctx, root)
}

func (s *standIn) crunchyService(suffix string) func(context.Context, crunchy) error {
	return func(ctx context.Context, db crunchy) error {
		return s.crunchyApply(ctx, &corev1.Service{
			ObjectMeta: db.child(db.GetName()+suffix, crunchyLabels(db)), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone},
		})
	}
}

// crunchyOwnSecret keeps the values of a Secret that exists.
func (s *standIn) crunchyOwnSecret(ctx context.Context, db crunchy, name string, keys ...string) error {
	secret := madeUp(db.child(name, crunchyLabels(db)), keys...)
	live, err := getSecret(ctx, s, secret.Namespace, name)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err == nil {
		secret.Data = live.Data
	}
	return s.crunchyApply(ctx, secret)
}

// crunchyCertificates waits for a named replication certificate. A named server certificate is only mounted.
func (s *standIn) crunchyCertificates(ctx context.Context, db crunchy) (err error) {
	if name := db.spec.CustomReplicationTLSSecret.Name; name != "" {
		_, err = getSecret(ctx, s, db.GetNamespace(), name)
	} else {
		err = s.crunchyOwnSecret(ctx, db, db.GetName()+"-replication-cert", "tls.crt", "tls.key", "ca.crt")
	}
	if err != nil || db.spec.CustomTLSSecret.Name != "" {
		return err
	}
	return s.crunchyOwnSecret(ctx, db, db.GetName()+"-cluster-cert", "tls.crt", "tls.key", "ca.crt")
}

// crunchyInstances makes one instance of each set.
func (s *standIn) crunchyInstances(ctx context.Context, db crunchy) error {
	for i, set := range db.spec.Instances {
		name := fmt.Sprintf("%s-%s-abcd", db.GetName(), cmp.Or(set.Name, fmt.Sprintf("%02d", i)))
		labels := crunchyLabels(db)
		labels[crunchyGroup+"/instance"], labels[crunchyGroup+"/data"] = name, "postgres"
		if err := s.crunchyOwnSecret(ctx, db, name+"-certs", "dns.crt", "dns.key"); err != nil {
			return err
		}
		certificate := SecretVolume("cert-volume", cmp.Or(db.spec.CustomTLSSecret.Name, db.GetName()+"-cluster-cert"))
		if err := s.crunchyWorkload(ctx, Volume(db.child(name+"-pgdata", labels)), StatefulSet(db.child(name, labels), labels, certificate)); err != nil {
			return err
		}
	}
	return nil
}

func (s *standIn) crunchyWorkload(ctx context.Context, volume *corev1.PersistentVolumeClaim, workload *appsv1.StatefulSet) error {
	if err := s.crunchyApply(ctx, volume); err != nil {
		return err
	}
	return s.crunchyApply(ctx, workload)
}

func (s *standIn) crunchyExtras(ctx context.Context, db crunchy) error {
	if db.spec.Backups.PGBackRest != nil {
		if err := s.crunchyOwnSecret(ctx, db, db.GetName()+"-pgbackrest", "pgbackrest.ca-roots"); err != nil {
			return err
		}
	}
	if db.spec.Proxy.PGBouncer == nil {
		return nil
	}
	if err := s.crunchyService("-pgbouncer")(ctx, db); err != nil {
		return err
	}
	return s.crunchyOwnSecret(ctx, db, db.GetName()+"-pgbouncer", "pgbouncer-password")
}
