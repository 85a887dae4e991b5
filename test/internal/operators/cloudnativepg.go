package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/node"
)

var postgresCluster = schema.GroupVersionKind{Group: "postgresql.cnpg.io", Version: "v1", Kind: "Cluster"}

// CloudNativePG is that operator. Its stand-in follows 1.29, which never tries a refused volume or Job again.
var CloudNativePG = &Operator{
	Kind: postgresCluster, Account: "cnpg-manager", variable: "CNPG", crds: "crds.yaml", upstream: "cnpg",
	bootstrapped: trueConditions("Ready"), userAgent: "manager",
	standIn: func(s *standIn) error {
		// As in 1.30, no change to the Cluster's Secrets wakes a Pooler.
		err := builder.ControllerManagedBy(s.manager).For(object(pooler, "", "")).Complete(reconciler(s, pooler, s.pooler))
		return errors.Join(err, builder.ControllerManagedBy(s.manager).For(object(postgresCluster, "", "")).Owns(&corev1.Pod{}).
			Watches(object(pooler, "", ""), handler.EnqueueRequestsFromMapFunc(clusterOfPooler)).
			WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(s.clustersToReload)).
			Complete(reconciler(s, postgresCluster, s.postgresCluster)))
	},
	// The operator wants a certificate for its webhook, which nobody calls, and a copy of itself to hash.
	// Its pods copy it from its image.
	binary: func(ctx context.Context, c *cluster.Cluster, cmd *command) error {
		const image = "registry.invalid/cloudnative-pg:1"
		if c.HasNode {
			node.Push(image, node.Empty().Copy(cmd.binary, "/manager"))(ctx, c)
		}
		cmd.arguments = []string{"controller", "--metrics-bind-address=0"}
		cmd.environs = []string{"OPERATOR_IMAGE_NAME=" + image, "OPERATOR_NAMESPACE=" + cmd.account, "WEBHOOK_CERT_DIR=" + cmd.dir, "PLUGIN_SOCKET_DIR=" + filepath.Join(cmd.dir, "plugins")}
		pair := testpki.Root("webhook").Leaf("webhook").Data()
		return errors.Join(
			cluster.WriteFiles(cmd.dir, map[string][]byte{"apiserver.crt": pair["tls.crt"], "apiserver.key": pair["tls.key"]}),
			os.Mkdir(filepath.Join(cmd.dir, "plugins"), 0o700),
			os.Mkdir(filepath.Join(cmd.dir, "operator"), 0o700),
			os.Symlink(cmd.binary, filepath.Join(cmd.dir, "operator", "manager_"+runtime.GOARCH)))
	},
}

type postgresSpec struct {
	Instances    int
	Certificates struct{ ServerCASecret, ServerTLSSecret, ClientCASecret, ReplicationTLSSecret string }
	Bootstrap    struct {
		InitDB, Recovery *postgresBootstrap
		BaseBackup       *postgresBootstrap `json:"pg_basebackup"`
	}
	Replica               struct{ Enabled bool }
	EnableSuperuserAccess bool
	SuperuserSecret       corev1.LocalObjectReference
}

type postgresBootstrap struct {
	Owner, Database string
	Secret          corev1.LocalObjectReference
}

type postgres = resource[postgresSpec]

func postgresLabels(db postgres) map[string]string {
	return map[string]string{"cnpg.io/cluster": db.GetName(), managedByLabel: "cloudnative-pg"}
}

func (s *standIn) postgresCluster(ctx context.Context, db postgres) (reconcile.Result, error) {
	name, given, labels := db.GetName(), db.spec.Certificates, postgresLabels(db)
	var steps []client.Object
	for _, secret := range []struct{ given, suffix string }{
		{given.ServerCASecret, "-ca"}, {given.ServerTLSSecret, "-server"}, {given.ClientCASecret, "-ca"}, {given.ReplicationTLSSecret, "-replication"},
	} {
		if secret.given == "" {
			steps = append(steps, madeUp(db.child(name+secret.suffix, nil), "tls.crt", "tls.key"))
		} else if _, err := getSecret(ctx, s, db.GetNamespace(), secret.given); err != nil {
			return reconcile.Result{}, err
		}
	}
	for _, step := range steps {
		if err := ensure(ctx, s, step); err != nil {
			return reconcile.Result{}, err
		}
	}
	// An error in any of these ends the pass before the operator would fail over.
	for _, step := range []func(context.Context, postgres) error{s.superuserSecret, s.appSecret, s.poolerSecrets, s.services, s.listPoolers} {
		if err := step(ctx, db); err != nil {
			return reconcile.Result{}, err
		}
	}
	// No Job runs here, so Bootstrap stands for the end of initdb.
	if status, _ := db.Object["status"].(fields); status["conditions"] != nil {
		return reconcile.Result{}, errors.Join(s.noteVersions(ctx, db), s.instances(ctx, db, labels))
	}
	return reconcile.Result{}, s.initDB(ctx, db, labels)
}

func (s *standIn) services(ctx context.Context, db postgres) error {
	for _, suffix := range []string{"-r", "-ro", "-rw"} {
		service := &corev1.Service{ObjectMeta: db.child(db.GetName()+suffix, postgresLabels(db)), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 5432}}}}
		if err := ensure(ctx, s, service); err != nil {
			return err
		}
	}
	return nil
}

// instances creates each pod once those before it are ready.
func (s *standIn) instances(ctx context.Context, db postgres, labels map[string]string) error {
	for i := range db.spec.Instances {
		pod := &corev1.Pod{ObjectMeta: db.child(fmt.Sprintf("%s-%d", db.GetName(), i+1), labels), Spec: podTemplate(nil).Spec}
		pod.Labels["cnpg.io/podRole"] = "instance"
		live := &corev1.Pod{}
		if err := s.Get(ctx, client.ObjectKeyFromObject(pod), live); apierrors.IsNotFound(err) {
			return s.Create(ctx, pod)
		} else if err != nil || live.DeletionTimestamp != nil || !slices.ContainsFunc(live.Status.Conditions, IsReady) {
			return err
		}
	}
	return nil
}

// noteVersions is how the operator tells its pods to reload.
func (s *standIn) noteVersions(ctx context.Context, db postgres) error {
	given, versions := db.spec.Certificates, fields{}
	for field, name := range map[string]string{
		"applicationSecretVersion": cmp.Or(methodOf(db).Secret.Name, db.GetName()+"-app"),
		"serverCaSecretVersion":    given.ServerCASecret, "serverSecretVersion": given.ServerTLSSecret,
		"clientCaSecretVersion": given.ClientCASecret, "replicationSecretVersion": given.ReplicationTLSSecret,
	} {
		if name != "" {
			secret, err := getSecret(ctx, s, db.GetNamespace(), name)
			if client.IgnoreNotFound(err) != nil {
				return err
			}
			if err == nil {
				versions[field] = secret.ResourceVersion
			}
		}
	}
	return setStatus(ctx, s, db.Unstructured, fields{"secretsResourceVersion": versions})
}

// clustersToReload wakes the Clusters beside a Secret that has the label.
func (s *standIn) clustersToReload(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
	clusters := &unstructured.UnstructuredList{}
	clusters.SetGroupVersionKind(postgresCluster)
	if _, labelled := secret.GetLabels()["cnpg.io/reload"]; labelled && s.List(ctx, clusters, client.InNamespace(secret.GetNamespace())) == nil {
		for _, db := range clusters.Items {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&db)})
		}
	}
	return requests
}

// IsReady reports whether a condition says that its pod is ready.
func IsReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

func (s *standIn) initDB(ctx context.Context, db postgres, labels map[string]string) error {
	if status, _ := db.Object["status"].(fields); status["latestGeneratedNode"] != nil {
		return nil
	}
	volume := Volume(db.child(db.GetName()+"-1", labels))
	job := &batchv1.Job{ObjectMeta: db.child(db.GetName()+"-1-initdb", labels), Spec: batchv1.JobSpec{Template: podTemplate(labels)}}
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	if err := setStatus(ctx, s, db.Unstructured, fields{"latestGeneratedNode": 1}); err != nil {
		return err
	}
	if err := errors.Join(s.Create(ctx, volume), s.Create(ctx, job)); err != nil {
		return err
	}
	return setStatus(ctx, s, db.Unstructured, fields{"instances": 1, "jobCount": 1})
}
