// Package operators runs the operators of Scylla, Cassandra, K8ssandra and CloudNativePG: stand-ins
// by default, or a real binary if a variable such as SCYLLA_OPERATOR names one.
package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Operator is one database operator.
type Operator struct {
	// Kind is that of its database resource.
	Kind schema.GroupVersionKind
	// Account is its ServiceAccount, and the namespace of that.
	Account string

	// variable begins the names of the variables that choose the real parts.
	variable string
	// upstream is its folder under UPSTREAM.
	upstream string
	// bootstrapped are the conditions that a database has once its pods are up.
	bootstrapped []string
	userAgent    string
	standIn      func(*standIn) error
	// binary prepares the cluster for the real operator. It is nil if there is no way to run one.
	binary func(context.Context, *cluster.Cluster, *command) error
}

// All returns every operator.
func All() []*Operator { return []*Operator{Scylla, Cassandra, K8ssandra, CloudNativePG} }

// Database returns an empty database resource.
func (o *Operator) Database(namespace, name string) *unstructured.Unstructured {
	return object(o.Kind, namespace, name)
}

func (o *Operator) setting(name string) string { return os.Getenv(o.variable + "_" + name) }

// IsReal reports whether Start runs the real operator.
func (o *Operator) IsReal() bool { return o.binary != nil && o.setting("OPERATOR") != "" }

// Upstream returns the folder with the operator's own CRDs and sample resources, or "".
func (o *Operator) Upstream() string {
	if root := os.Getenv("UPSTREAM"); root != "" {
		return filepath.Join(root, o.upstream)
	}
	return ""
}

// InstallCRDs installs stand-ins for every operator's CRDs, and over them the real ones that
// variables such as SCYLLA_CRDS, or else UPSTREAM, name.
func InstallCRDs(c *cluster.Cluster) error {
	paths := []string{cluster.Path("test", "internal", "operators", "crds.yaml")}
	for _, o := range All() {
		if path := cmp.Or(o.setting("CRDS"), o.Upstream()); path != "" {
			paths = append(paths, path)
		}
	}
	// Of two definitions with one name, the later is installed.
	if err := c.InstallCRDs(paths...); err != nil || cmp.Or(Cassandra.setting("CRDS"), Cassandra.Upstream()) == "" {
		return err
	}
	// As generated, this CRD takes spec.config for a string. The operator's installation frees it.
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/config"
	crd := object(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}, "", "cassandradatacenters.cassandra.datastax.com")
	return c.Client.Patch(context.Background(), crd, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op":"add","path":"`+spec+`","value":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}]`)))
}

// Start runs the operator for all namespaces, after InstallCRDs. remotes are the other clusters
// that K8ssandra may use, by the name of their context.
func (o *Operator) Start(ctx context.Context, c *cluster.Cluster, remotes map[string]*cluster.Cluster) (stop func(), err error) {
	kubeconfig, err := c.AddAdmin(ctx, o.Account)
	if err != nil {
		return nil, err
	}
	if o.IsReal() {
		return o.startBinary(ctx, c, kubeconfig)
	}
	return o.startStandIn(ctx, kubeconfig, remotes)
}

// Bootstrap plays the part of the pods: it gives a database the status of one that is up. A real
// operator may take that back at once. A K8ssandraCluster follows its datacenters instead.
func (o *Operator) Bootstrap(ctx context.Context, c *cluster.Cluster, namespace, name string) error {
	if len(o.bootstrapped) == 0 {
		datacenters := &unstructured.UnstructuredList{}
		datacenters.SetGroupVersionKind(Cassandra.Kind)
		err := c.Client.List(ctx, datacenters, client.MatchingLabels{clusterNameLabel: name, clusterNamespaceLabel: namespace})
		for _, dc := range datacenters.Items {
			err = errors.Join(err, Cassandra.Bootstrap(ctx, c, dc.GetNamespace(), dc.GetName()))
		}
		return err
	}
	var conditions []metav1.Condition
	for _, kind := range o.bootstrapped {
		conditions = append(conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: "Up", LastTransitionTime: metav1.Now()})
	}
	return setStatus(ctx, c.Client, o.Database(namespace, name), fields{"conditions": conditions})
}

// Poke has the operator look at a database once more, as some change by a user would.
func (o *Operator) Poke(ctx context.Context, c *cluster.Cluster, namespace, name string) error {
	var target client.Object = o.Database(namespace, name)
	if o == Cassandra {
		target = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "poke", Annotations: map[string]string{datacenterLabel: name}}}
		if err := c.Client.Create(ctx, target); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/poke":"%d"}}}`, time.Now().UnixNano())
	return c.Client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}
