package rotation

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
)

type data = map[string][]byte

// namespace is one test's own, with a database and a SecretSet named orders.
type namespace struct {
	Namespace
	*node.Node
}

// gated also lets the test run beside the others.
func gated(t *testing.T) *namespace {
	t.Parallel()
	return gatedAlone(t)
}

// gatedAlone is for a test that ends before the others begin.
func gatedAlone(t *testing.T) *namespace {
	Requires(t, kube.HasControllerManager, "kube-controller-manager")
	return &namespace{Namespace: NewGatedNamespace(t, kube)}
}

// runPods gives the namespace its node.
func (ns *namespace) runPods(program node.Program) {
	ns.Node = must.Get(node.Start(ctx, kube, ns.Name, program))
	ns.T.Cleanup(func() { ns.OK(ns.Stop()) })
}

// get leaves an object as it is if it does not exist.
func get[T client.Object](object T) T {
	return must.Get(object, client.IgnoreNotFound(kube.Client.Get(ctx, client.ObjectKeyFromObject(object), object)))
}

func (ns *namespace) set() *v1alpha1.SecretSet { return ns.Set("orders") }

// request asks for a renewal or a rotation.
func (ns *namespace) request(annotation, value string) { ns.Annotate(ns.set(), annotation, value) }

// bundle returns what the ConfigMap of withBundle has for clients.
func (ns *namespace) bundle() []byte {
	return []byte(get(&corev1.ConfigMap{ObjectMeta: ns.Meta("orders-ca")}).Data["ca.crt"])
}

// writes lists what certlatch has changed here, in order.
func (ns *namespace) writes() (landed []string) {
	for _, write := range must.Get(kube.Writes("certlatch", ns.Name)) {
		if write.Landed() {
			landed = append(landed, write.Object.Resource+"/"+write.Object.Name)
		}
	}
	return landed
}

const (
	withBundle = "trustBundle: {name: orders-ca}"
	// generated and delivered are two ways to provide the Secret that a statefulSet mounts.
	generated = "{name: orders-tls, role: tls, source: Generate, tls: {dnsNames: [orders]}}"
	delivered = "{name: orders-tls, role: tls, from: {name: orders-issued}}"
)

func secretSet(kind string, fields ...string) string {
	return SetManifest("orders", append([]string{"database: {kind: " + kind + ", name: orders}"}, fields...)...)
}

func secrets(entries ...string) string { return "secrets: [" + strings.Join(entries, ", ") + "]" }

// statefulSet mounts each Secret as a volume of the same name.
func statefulSet(replicas int, secrets ...string) string {
	var volumes string
	for _, name := range secrets {
		volumes += fmt.Sprintf("{name: %s, secret: {secretName: %[1]s}},", name)
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: orders}, spec: {
		replicas: %d, selector: {matchLabels: {app: orders}}, template: {
			metadata: {labels: {app: orders, certlatch.io/set: orders}},
			spec: {containers: [{name: database, image: registry.invalid/database}], volumes: [%s]}}}}`, replicas, volumes)
}
