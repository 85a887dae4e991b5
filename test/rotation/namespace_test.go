package rotation

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/percona"
)

type data = map[string][]byte

// namespace is one test's own, with a database and a SecretSet named orders. Its methods fail the
// test on any error.
type namespace struct {
	*WithT
	*node.Node
	t    *testing.T
	name string
}

// gated also lets the test run beside the others.
func gated(t *testing.T) *namespace {
	t.Parallel()
	return gatedAlone(t)
}

// gatedAlone is for a test that ends before the others begin.
func gatedAlone(t *testing.T) *namespace {
	requires(t, kube.HasControllerManager, "kube-controller-manager")
	ns := &namespace{WithT: NewWithT(t), t: t, name: "shop-" + rand.String(6)}
	ns.SetDefaultEventuallyTimeout(3 * time.Minute)
	ns.SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	// This outlasts the pause in which certlatch waits for further changes before a restart.
	ns.SetDefaultConsistentlyDuration(8 * time.Second)
	ns.SetDefaultConsistentlyPollingInterval(time.Second)
	ns.ok(kube.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: ns.name, Labels: map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce},
	}}))
	// Older API servers answer "not found" for a moment, when a policy looks the new Namespace up.
	ns.Eventually(func() error {
		return kube.Client.Create(ctx, &corev1.Secret{ObjectMeta: ns.meta("probe")}, client.DryRunAll)
	}).Should(Succeed())
	t.Cleanup(func() {
		if t.Failed() {
			state, _ := kube.Kubectl(ctx, "", "get", "pods,statefulsets,events", "--namespace", ns.name)
			t.Logf("%s\n%s", state, must.Get(yaml.Marshal(ns.status())))
		}
		// The operator would go on polling, at the other tests' expense.
		ns.ok(kube.Client.DeleteAllOf(ctx, percona.Database("", ""), client.InNamespace(ns.name)))
	})
	return ns
}

// runPods gives the namespace its node.
func (ns *namespace) runPods(program node.Program) {
	ns.Node = must.Get(node.Start(ctx, kube, ns.name, program))
	ns.t.Cleanup(func() { ns.ok(ns.Stop()) })
}

func (ns *namespace) ok(err error) {
	ns.t.Helper()
	ns.Expect(err).NotTo(HaveOccurred())
}

func (ns *namespace) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: ns.name, Name: name}
}

// get leaves an object as it is if it does not exist.
func get[T client.Object](object T) T {
	return must.Get(object, client.IgnoreNotFound(kube.Client.Get(ctx, client.ObjectKeyFromObject(object), object)))
}

// parse reads a manifest for this namespace, which any mention of shop means.
func (ns *namespace) parse(manifest string) *unstructured.Unstructured {
	ns.t.Helper()
	object := &unstructured.Unstructured{}
	ns.ok(yaml.Unmarshal([]byte(strings.NewReplacer("shop", ns.name, "\t", " ").Replace(manifest)), object))
	object.SetNamespace(ns.name)
	return object
}

// apply applies manifests on the server, as Flux does.
func (ns *namespace) apply(manifests ...string) {
	ns.t.Helper()
	for _, manifest := range manifests {
		ns.ok(kube.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(ns.parse(manifest)), client.FieldOwner("gitops"), client.ForceOwnership))
	}
}

// mergePatch takes the patch as YAML.
func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, must.Get(yaml.YAMLToJSON([]byte(strings.ReplaceAll(patch, "\t", " ")))))
}

func (ns *namespace) patch(object client.Object, patch string) {
	ns.t.Helper()
	ns.ok(kube.Client.Patch(ctx, object, mergePatch(patch)))
}

func (ns *namespace) set() *v1alpha1.SecretSet {
	return get(&v1alpha1.SecretSet{ObjectMeta: ns.meta("orders")})
}

func (ns *namespace) annotate(key, value string) {
	ns.t.Helper()
	ns.patch(ns.set(), fmt.Sprintf("metadata: {annotations: {%s: %q}}", key, value))
}

func (ns *namespace) secret(name string) data {
	return get(&corev1.Secret{ObjectMeta: ns.meta(name)}).Data
}

// putSecret replaces a Secret's data in one write.
func (ns *namespace) putSecret(name string, content data) {
	ns.t.Helper()
	secret := &corev1.Secret{ObjectMeta: ns.meta(name)}
	_, err := controllerutil.CreateOrUpdate(ctx, kube.Client, secret, func() error {
		secret.Data = content
		return nil
	})
	ns.ok(err)
}

// bundle returns what the ConfigMap of withBundle has for clients.
func (ns *namespace) bundle() []byte {
	return []byte(get(&corev1.ConfigMap{ObjectMeta: ns.meta("orders-ca")}).Data["ca.crt"])
}

// writes lists what certlatch has changed here, in order.
func (ns *namespace) writes() (landed []string) {
	for _, write := range must.Get(kube.Writes("certlatch", ns.name)) {
		if write.Landed() {
			landed = append(landed, write.Object.Resource+"/"+write.Object.Name)
		}
	}
	return landed
}

func readFile(elements ...string) string {
	return string(must.Get(os.ReadFile(cluster.Path(elements...))))
}

const (
	withBundle = "trustBundle: {name: orders-ca}"
	// generated and delivered are two ways to provide the Secret that a statefulSet mounts.
	generated = "{name: orders-tls, role: tls, source: Generate, tls: {dnsNames: [orders]}}"
	delivered = "{name: orders-tls, role: tls, from: {name: orders-issued}}"
)

func secretSet(kind string, fields ...string) string {
	return fmt.Sprintf("{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: orders}, spec: {database: {kind: %s, name: orders}, %s}}",
		kind, strings.Join(fields, ", "))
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
