// Package operators runs the operators of Percona, Scylla, Cassandra, K8ssandra and CloudNativePG:
// stand-ins by default, or a real binary if a variable such as SCYLLA_OPERATOR names one.
package operators

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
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
	// crds is the file with stand-ins for its CRDs.
	crds string
	// upstream is its folder under UPSTREAM, if it has one.
	upstream string
	// bootstrapped returns the status that a database has once its pods are up.
	bootstrapped func() fields
	userAgent    string
	standIn      func(*standIn) error
	// binary prepares the cluster for the real operator. It is nil if there is no way to run one.
	binary func(context.Context, *cluster.Cluster, *command) error
	// process is the real operator that was started last.
	process *cluster.Process
	// poke implements Poke, if an annotation is not enough.
	poke func(context.Context, client.Client, *unstructured.Unstructured) error
}

// All returns every operator.
func All() []*Operator {
	return []*Operator{Percona, Scylla, Cassandra, K8ssandra, CloudNativePG, XtraDB, Zalando, Crunchy, MariaDB, RabbitMQ}
}

// Database returns an empty database resource.
func (o *Operator) Database(namespace, name string) *unstructured.Unstructured {
	return object(o.Kind, namespace, name)
}

func (o *Operator) setting(name string) string { return os.Getenv(o.variable + "_" + name) }

// IsReal reports whether Start runs the real operator.
func (o *Operator) IsReal() bool { return o.binary != nil && o.setting("OPERATOR") != "" }

// Upstream returns the folder with the operator's own CRDs and sample resources, or "".
func (o *Operator) Upstream() string {
	if root := os.Getenv("UPSTREAM"); root != "" && o.upstream != "" {
		return filepath.Join(root, o.upstream)
	}
	return ""
}

// InstallCRDs installs stand-ins for the operators' CRDs, and over them the real ones that
// variables such as SCYLLA_CRDS, or else UPSTREAM, name.
func InstallCRDs(operators ...*Operator) cluster.Step {
	return func(ctx context.Context, c *cluster.Cluster) {
		var standIns, originals []string
		for _, o := range operators {
			standIns = append(standIns, cluster.Path("test", "internal", "operators", o.crds))
			if path := o.realCRDs(); path != "" {
				originals = append(originals, path)
			}
		}
		// Of two definitions with one name, the later is installed.
		cluster.CRDs(append(standIns, originals...)...)(ctx, c)
		if slices.Contains(operators, Cassandra) && Cassandra.realCRDs() != "" {
			must.Do(freeCassandraConfig(ctx, c))
		}
	}
}

func (o *Operator) realCRDs() string { return cmp.Or(o.setting("CRDS"), o.Upstream()) }

// freeCassandraConfig does what the operator's installation does. As generated, the CRD takes
// spec.config for a string.
func freeCassandraConfig(ctx context.Context, c *cluster.Cluster) error {
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/config"
	crd := object(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}, "", "cassandradatacenters.cassandra.datastax.com")
	return c.Client.Patch(ctx, crd, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op":"add","path":"`+spec+`","value":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}]`)))
}

// Run installs the operators' CRDs and starts them.
func Run(operators ...*Operator) cluster.Step {
	return func(ctx context.Context, c *cluster.Cluster) {
		InstallCRDs(operators...)(ctx, c)
		for _, o := range operators {
			o.Start(nil)(ctx, c)
		}
	}
}

// Start runs the operator for all namespaces, after InstallCRDs. remotes are the other clusters
// that K8ssandra may use, by the name of their context.
func (o *Operator) Start(remotes map[string]*cluster.Cluster) cluster.Step {
	return func(ctx context.Context, c *cluster.Cluster) {
		c.Operated = append(c.Operated, o.Kind)
		if o.IsReal() {
			o.startBinary(ctx, c, remotes)
		} else {
			o.startStandIn(ctx, c, remotes)
		}
	}
}

// Bootstrap plays the part of the pods: it gives a database the status of one that is up. A real
// operator may take that back at once. A K8ssandraCluster follows its datacenters instead.
func (o *Operator) Bootstrap(ctx context.Context, c *cluster.Cluster, namespace, name string) error {
	if o == K8ssandra {
		datacenters := &unstructured.UnstructuredList{}
		datacenters.SetGroupVersionKind(Cassandra.Kind)
		err := c.Client.List(ctx, datacenters, client.MatchingLabels{clusterNameLabel: name, clusterNamespaceLabel: namespace})
		for _, dc := range datacenters.Items {
			err = errors.Join(err, Cassandra.Bootstrap(ctx, c, dc.GetNamespace(), dc.GetName()))
		}
		return err
	}
	if o == Cassandra && K8ssandra.IsReal() {
		if err := playManagementAPI(ctx, c.Client, o.Database(namespace, name)); err != nil {
			return err
		}
	}
	return setStatus(ctx, c.Client, o.Database(namespace, name), o.bootstrapped())
}

// trueConditions makes a status that has them.
func trueConditions(kinds ...string) func() fields {
	return func() fields {
		var conditions []metav1.Condition
		for _, kind := range kinds {
			conditions = append(conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: "Up", LastTransitionTime: metav1.Now()})
		}
		return fields{"conditions": conditions}
	}
}

// Poke has the operator look at a database once more, as some change by a user would.
func (o *Operator) Poke(ctx context.Context, c *cluster.Cluster, namespace, name string) error {
	if o.poke != nil {
		return o.poke(ctx, c.Client, o.Database(namespace, name))
	}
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
