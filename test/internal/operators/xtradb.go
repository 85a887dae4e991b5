package operators

import (
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

const xtraDBAccount = "percona-xtradb-cluster-operator"

var xtraDBCluster = schema.GroupVersionKind{Group: "pxc.percona.com", Version: "v1", Kind: "PerconaXtraDBCluster"}

// XtraDB is the Percona Operator for MySQL that runs XtraDB Cluster. Its stand-in does what 1.19 does
// with Secrets and StatefulSets where there is no cert-manager, in the same order. No Secret of its
// making has an owner. It watches its resource and the Secret that spec.secretsName names.
var XtraDB = &Operator{
	Kind: xtraDBCluster, Account: xtraDBAccount, variable: "XTRADB", crds: "xtradb-crd.yaml",
	bootstrapped: func() fields { return fields{"state": "ready"} }, userAgent: xtraDBAccount,
	standIn: func(s *standIn) error {
		return builder.ControllerManagedBy(s.manager).For(object(xtraDBCluster, "", "")).
			Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(s.xtraDBsNaming), builder.OnlyMetadata).
			Complete(reconciler(s, xtraDBCluster, s.xtraDBCluster))
	},
	binary: xtraDBBinary,
}

// xtraDBBinary makes the Pod from which the operator takes the image of its init containers. It has
// no Deployment, so it registers no webhook.
func xtraDBBinary(ctx context.Context, c *cluster.Cluster, cmd *command) error {
	cmd.arguments = []string{"--leader-elect=false", "--metrics-bind-address=0", "--health-probe-bind-address=0"}
	cmd.environs = []string{"HOSTNAME=" + cmd.account, "DISABLE_TELEMETRY=true", "MAX_CONCURRENT_RECONCILES=8"}
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		ServiceAccountName: cmd.account, Containers: []corev1.Container{{Name: cmd.account, Image: "registry.invalid/xtradb-operator:latest"}},
	}}
	pod.Namespace, pod.Name = cmd.account, cmd.account
	return ensure(ctx, c.Client, pod)
}

type xtraDBSpec struct {
	SecretsName, SSLSecretName, SSLInternalSecretName string
	AllowUnsafeConfigurations                         bool
	UnsafeFlags                                       struct{ TLS bool }
	TLS                                               struct {
		Enabled *bool
		SANs    []string
	}
	PXC, HAProxy, ProxySQL struct {
		Enabled bool
		Size    int32
	}
	Users []struct {
		Name              string
		PasswordSecretRef *struct{ Name, Key string }
	}
}

type xtraDB = resource[xtraDBSpec]

func (spec xtraDBSpec) usesTLS() bool {
	isOff := spec.TLS.Enabled != nil && !*spec.TLS.Enabled && spec.UnsafeFlags.TLS
	return !isOff && !spec.AllowUnsafeConfigurations
}

func xtraDBLabels(db xtraDB, component string) map[string]string {
	labels := map[string]string{
		"app.kubernetes.io/name": "percona-xtradb-cluster", "app.kubernetes.io/instance": db.GetName(), managedByLabel: xtraDBAccount,
	}
	if component != "" {
		labels["app.kubernetes.io/component"] = component
	}
	return labels
}

func (s *standIn) xtraDBsNaming(ctx context.Context, secret client.Object) (requests []reconcile.Request) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(xtraDBCluster)
	_ = s.manager.GetCache().List(ctx, list, client.InNamespace(secret.GetNamespace()))
	for _, db := range list.Items {
		if name, _, _ := unstructured.NestedString(db.Object, "spec", "secretsName"); name == secret.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&db)})
		}
	}
	return requests
}

func (s *standIn) xtraDBCluster(ctx context.Context, db xtraDB) (reconcile.Result, error) {
	state, _, _ := unstructured.NestedString(db.Object, "status", "state")
	if err := s.buildXtraDB(ctx, db, state == "ready"); err != nil {
		// Of several errors in a row, status has only the first.
		if state != "error" {
			err = errors.Join(err, setStatus(ctx, s, db.Unstructured, fields{"state": "error", "message": []string{"Error: " + err.Error()}}))
		}
		return reconcile.Result{}, err
	}
	status := fields{"observedGeneration": db.GetGeneration(), "message": nil}
	// A test plays the part of the pods, and sets the state to ready.
	if state == "" || state == "error" {
		status["state"] = "initializing"
	}
	return reconcile.Result{RequeueAfter: 5 * time.Second}, setStatus(ctx, s, db.Unstructured, status)
}

func (s *standIn) buildXtraDB(ctx context.Context, db xtraDB, isReady bool) error {
	if err := s.xtraDBSystemUsers(ctx, db, isReady); err != nil {
		return err
	}
	if isReady {
		s.xtraDBCustomUsers(ctx, db)
	}
	name := db.GetName()
	ssl, internal := cmp.Or(db.spec.SSLSecretName, name+"-ssl"), cmp.Or(db.spec.SSLInternalSecretName, name+"-ssl-internal")
	if err := s.xtraDBCertificates(ctx, db, ssl, internal); err != nil {
		return err
	}

	hashes := map[string]string{}
	for annotation, name := range map[string]string{"percona.com/ssl-hash": ssl, "percona.com/ssl-internal-hash": internal} {
		if secret, err := getSecret(ctx, s, db.GetNamespace(), name); err == nil {
			hashes[annotation] = fmt.Sprintf("%x", md5.Sum(fmt.Appendln(nil, secret.Data)))
		}
	}
	users := SecretVolume("mysql-users-secret-file", "internal-"+name)
	withTLS := []corev1.Volume{users, SecretVolume("ssl", ssl), SecretVolume("ssl-internal", internal)}
	withTLS[1].Secret.Optional, withTLS[2].Secret.Optional = new(!db.spec.usesTLS()), new(true)
	workload := func(component string, size int32, hashes map[string]string, volumes ...corev1.Volume) error {
		return ensureStatefulSet(ctx, s, db.child(name+"-"+component, xtraDBLabels(db, component)), size, hashes, volumes)
	}
	err := workload("pxc", db.spec.PXC.Size, hashes, withTLS...)
	if err == nil && db.spec.HAProxy.Enabled {
		err = workload("haproxy", db.spec.HAProxy.Size, nil, users)
	}
	if err == nil && db.spec.ProxySQL.Enabled {
		err = workload("proxysql", db.spec.ProxySQL.Size, hashes, withTLS...)
	}
	if err != nil {
		return err
	}
	return ensure(ctx, s, &corev1.Service{
		ObjectMeta: db.child(name+"-pxc-unready", xtraDBLabels(db, "pxc")), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone},
	})
}
