package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

const datacenterLabel = "cassandra.datastax.com/datacenter"

var cassandraDatacenter = schema.GroupVersionKind{Group: "cassandra.datastax.com", Version: "v1beta1", Kind: "CassandraDatacenter"}

// Cassandra is cass-operator. Its stand-in follows 1.16, which ignores a datacenter's annotations.
var Cassandra = &Operator{
	Kind: cassandraDatacenter, Account: "cass-operator", variable: "CASSANDRA", crds: "crds.yaml", upstream: "cass-operator",
	bootstrapped: trueConditions("Initialized", "Ready"), userAgent: "manager",
	standIn: func(s *standIn) error {
		annotated := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, secret client.Object) []reconcile.Request {
			if name, ok := secret.GetAnnotations()[datacenterLabel]; ok {
				return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: secret.GetNamespace(), Name: name}}}
			}
			return nil
		})
		return builder.ControllerManagedBy(s.manager).
			For(object(cassandraDatacenter, "", ""), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Owns(&appsv1.StatefulSet{}).WatchesMetadata(&corev1.Secret{}, annotated).
			Complete(reconciler(s, cassandraDatacenter, s.cassandraDatacenter))
	},
	binary: cassandraBinary,
}

type managementAPI struct {
	Manual *struct {
		Client string `json:"clientSecretName"`
		Server string `json:"serverSecretName"`
	} `json:"manual,omitempty"`
}

type cassandraSpec struct {
	ClusterName, SuperuserSecretName string
	Users                            []struct{ SecretName string }
	ManagementAPIAuth                managementAPI
	Size                             int32
	PodTemplateSpec                  corev1.PodTemplateSpec
}

func (s *standIn) cassandraDatacenter(ctx context.Context, dc resource[cassandraSpec]) (reconcile.Result, error) {
	if err := s.validateDatacenter(ctx, dc); err != nil {
		return reconcile.Result{}, err
	}
	labels := map[string]string{managedByLabel: "cass-operator", "cassandra.datastax.com/cluster": dc.spec.ClusterName, datacenterLabel: dc.GetName()}
	sts := dc.child(dc.spec.ClusterName+"-"+dc.GetName()+"-default-sts", labels)
	volumes := dc.spec.PodTemplateSpec.Spec.Volumes
	if manual := dc.spec.ManagementAPIAuth.Manual; manual != nil {
		volumes = append(volumes, SecretVolume("management-api-server-certs", manual.Server))
	}
	if err := ensureStatefulSet(ctx, s, sts, dc.spec.Size, dc.spec.PodTemplateSpec.Annotations, volumes); err != nil {
		return reconcile.Result{}, err
	}
	// The real operator comes to the superuser once the StatefulSets are there.
	name := cmp.Or(dc.spec.SuperuserSecretName, dc.spec.ClusterName+"-superuser")
	superuser := madeUp(metav1.ObjectMeta{Namespace: dc.GetNamespace(), Name: name, Labels: labels}, "username", "password")
	if err := ensure(ctx, s, superuser); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, amend(ctx, s, superuser, map[string]string{"cassandra.datastax.com/watched": "true"}, nil)
}

func (s *standIn) validateDatacenter(ctx context.Context, dc resource[cassandraSpec]) error {
	var errs []error
	require := func(name string, kind corev1.SecretType, keys ...string) {
		secret, err := getSecret(ctx, s, dc.GetNamespace(), name)
		for _, key := range keys {
			if err == nil && (len(secret.Data[key]) == 0 || cmp.Or(kind, secret.Type) != secret.Type) {
				err = fmt.Errorf("secret %s lacks %s or has the wrong type", name, key)
			}
		}
		errs = append(errs, err)
	}
	if name := dc.spec.SuperuserSecretName; name != "" {
		require(name, "", "username", "password")
	}
	for _, user := range dc.spec.Users {
		require(user.SecretName, "", "username", "password")
	}
	if manual := dc.spec.ManagementAPIAuth.Manual; manual != nil {
		require(manual.Client, corev1.SecretTypeTLS, "tls.crt", "tls.key", "ca.crt")
		require(manual.Server, corev1.SecretTypeTLS, "tls.crt", "tls.key", "ca.crt")
	}
	return errors.Join(errs...)
}

// cassandraBinary tells the operator its images: 1.16 in files, and later versions in a ConfigMap.
func cassandraBinary(ctx context.Context, c *cluster.Cluster, cmd *command) error {
	if strings.HasPrefix(cmd.version, "1.16.") {
		const config = `{apiVersion: config.k8ssandra.io/v1beta1, kind: OperatorConfig,
metrics: {bindAddress: "0"}, disableWebhooks: true, imageConfigFile: images.yaml}`
		const images = `{apiVersion: config.k8ssandra.io/v1beta1, kind: ImageConfig,
images: {system-logger: registry.invalid/logger, config-builder: registry.invalid/builder},
defaults: {cassandra: {repository: registry.invalid/cassandra}}}`
		cmd.arguments = []string{"--config=config.yaml"}
		return cluster.WriteFiles(cmd.dir, map[string][]byte{"config.yaml": []byte("---\n" + config), "images.yaml": []byte("---\n" + images)})
	}
	cmd.arguments = []string{"--health-probe-bind-address=0"}
	return createImageConfig(ctx, c, cmd.account)
}

// createImageConfig creates the ConfigMap without which neither a recent cass-operator nor K8ssandra starts.
func createImageConfig(ctx context.Context, c *cluster.Cluster, namespace string) error {
	const images = `---
{apiVersion: config.k8ssandra.io/v1beta2, kind: ImageConfig, defaults: {registry: registry.invalid}, types: {cassandra: {name: cassandra}},
images: {system-logger: {name: logger, tag: "1"}, config-builder: {name: builder, tag: "1"}, k8ssandra-client: {name: client, tag: "1"},
  medusa: {name: medusa, tag: "1"}, reaper: {name: reaper, tag: "4"}}}`
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "images", Labels: map[string]string{"k8ssandra.io/config": "image"}},
		Data:       map[string]string{"image_config.yaml": images},
	}))
}
