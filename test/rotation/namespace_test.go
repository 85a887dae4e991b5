package rotation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

type data = map[string][]byte

// namespace is one test's own, with a database and a SecretSet named orders.
type namespace struct {
	Namespace
}

// gated also lets the test run beside the others.
func gated(t *testing.T) *namespace {
	t.Parallel()
	return gatedAlone(t)
}

// gatedAlone is for a test that ends before the others begin.
func gatedAlone(t *testing.T) *namespace {
	RequiresNode(t, noNode)
	ns := &namespace{NewGatedNamespace(t, kube.Cluster)}
	t.Cleanup(func() {
		// Its pods would run on at the other tests' expense.
		if !t.Failed() {
			ns.DeleteAll(&appsv1.StatefulSet{})
		}
	})
	return ns
}

// restarts counts them for each name that a pod has run under.
func (ns *namespace) restarts() map[string]int { return kube.Restarts(ns.Name) }

// servingPod returns the UID of a pod that is ready and has not been told to stop, or else "".
func (ns *namespace) servingPod(name string) types.UID {
	pod := get(&corev1.Pod{ObjectMeta: ns.Meta(name)})
	if pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, operators.IsReady) {
		return ""
	}
	return pod.UID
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

// statefulSet runs members that mount the Secrets.
func statefulSet(replicas int, secrets ...string) string {
	var volumes []corev1.Volume
	for _, name := range secrets {
		volumes = append(volumes, operators.SecretVolume(name, name))
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: orders}, spec: {
		replicas: %d, selector: {matchLabels: {app: orders}}, template: {
			metadata: {labels: {app: orders, certlatch.io/set: orders}}, spec: %s}}}`,
		replicas, must.Get(json.Marshal(operators.PodSpec(9000, volumes...))))
}
