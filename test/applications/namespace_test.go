package applications

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

type data = map[string][]byte

// namespace is one test's own.
type namespace struct{ Namespace }

// newNamespace also lets the test run beside the others.
func newNamespace(t *testing.T) namespace {
	t.Parallel()
	Requires(t, kube.HasControllerManager, "kube-controller-manager")
	return namespace{NewGatedNamespace(t, kube)}
}

func (ns namespace) another() namespace { return namespace{NewNamespace(ns.T, ns.Cluster)} }

const (
	certificate = "{name: orders-tls, role: tls, source: Generate, tls: {dnsNames: [orders]}}"
	password    = "{name: orders-app, role: password, source: Generate}"
	database    = "database: {kind: StatefulSet, name: orders}"
	bundle      = "trustBundle: {name: orders-ca}"
)

func secrets(entries ...string) string { return "secrets: [" + strings.Join(entries, ", ") + "]" }

// with adds fields to an entry or a trust bundle.
func with(entry, fields string) string { return strings.TrimSuffix(entry, "}") + ", " + fields + "}" }

// sharing is the field that lists the namespace.
func (ns namespace) sharing() string { return "shareWith: [{namespace: " + ns.Name + "}]" }

// copyOf is an entry that asks the namespace for a Secret.
func (ns namespace) copyOf(name string) string {
	return fmt.Sprintf("{name: %s, role: opaque, from: {namespace: %s, name: %[1]s}}", name, ns.Name)
}

func (ns namespace) copyOfBundle() string {
	return with(bundle, "from: {namespace: "+ns.Name+", name: orders-ca}")
}

// Each of these is a way for a pod to read, as the fields of its container and of its spec.
type use struct{ container, pod string }

func mounting(volume string) use {
	return use{"volumeMounts: [{name: files, mountPath: /files}]", "volumes: [{name: files, " + volume + "}]"}
}

var (
	mountsSecret = mounting("secret: {secretName: orders-tls}")
	mountsBundle = mounting("configMap: {name: orders-ca}")
)

// workload takes the value of the annotation on-change, or "".
func workload(kind, name, onChange string, reads use) string {
	annotations, version, spec, policy := "{}", "apps/v1", "selector: {matchLabels: {app: "+name+"}}", "Always"
	if onChange != "" {
		annotations = "{certlatch.io/on-change: " + onChange + "}"
	}
	if kind == "Job" {
		version, spec, policy = "batch/v1", "backoffLimit: 0", "Never"
	}
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s, annotations: %s}, spec: {%s, template: {
		metadata: {labels: {app: %[3]s}},
		spec: {restartPolicy: %[6]s, containers: [{name: main, image: registry.invalid/main, %[7]s}], %[8]s}}}}`,
		version, kind, name, annotations, spec, policy, reads.container, reads.pod)
}

// member is a StatefulSet of the database orders.
func member(name string) string {
	return strings.Replace(workload("StatefulSet", name, "", mountsSecret), "{labels: {", "{labels: {certlatch.io/set: orders, ", 1)
}

// run applies workloads, and waits for their pods.
func (ns namespace) run(manifests ...string) {
	ns.T.Helper()
	ns.Apply(manifests...)
	for _, object := range ns.Parse(manifests...) {
		ns.Eventually(ns.pods).WithArguments(object.GetName()).Should(HaveExactElements(HaveField("Status.Phase", corev1.PodRunning)))
	}
}

// startDatabase takes the fields of the set orders.
func (ns namespace) startDatabase(spec ...string) {
	ns.T.Helper()
	ns.ApplySet("orders", append(spec, database)...)
	ns.run(member("orders"))
	ns.EventuallySet("orders").Should(beSettled())
}

func (ns namespace) pods(app string) []corev1.Pod {
	var pods corev1.PodList
	ns.OK(ns.Client.List(ctx, &pods, client.InNamespace(ns.Name), client.MatchingLabels{"app": app}))
	return pods.Items
}

// stick keeps a workload's new pods from becoming ready, until free is called.
func (ns namespace) stick(app string) (free func()) {
	mark := &corev1.ConfigMap{ObjectMeta: ns.Meta("stuck-" + app)}
	ns.Create(mark)
	return func() { ns.Delete(mark) }
}

// restarted lists the workloads other than the database that certlatch has patched, in order.
func (ns namespace) restarted() []string {
	return ns.WritesBy("certlatch", func(w cluster.Request) bool {
		return w.Landed() && w.Object.Name != "orders" && slices.Contains([]string{"deployments", "statefulsets", "daemonsets"}, w.Object.Resource)
	})
}

func (ns namespace) request(set, annotation string) {
	ns.Annotate(ns.Set(set), annotation, RandomName())
}

func (ns namespace) override(set string) {
	ns.T.Helper()
	ns.Patch(ns.Set(set), fmt.Sprintf("spec: {overrides: [{token: %s}]}", ns.Set(set).Status.Rotation.OverrideToken))
}

func (ns namespace) bundle() string {
	var bundle corev1.ConfigMap
	ns.OK(client.IgnoreNotFound(ns.Client.Get(ctx, ns.Key("orders-ca"), &bundle)))
	return bundle.Data["ca.crt"]
}

func (ns namespace) status(set string) string {
	printed, _ := ns.CLI(ctx, "status", set, "--namespace", ns.Name).CombinedOutput()
	return string(printed)
}

func (ns namespace) expectQuiet() []string {
	return ns.AwaitQuiet(8, 500*time.Millisecond, time.Minute)
}

func beSettled() OmegaMatcher {
	return And(BeReady(), HaveCondition("InUse", "True", "Loaded"), HaveField("Status.Rotation", BeNil()), HaveField("Status.Freeze", BeNil()))
}

func beAtStep(step v1alpha1.RotationStep, texts ...string) OmegaMatcher {
	return HaveField("Status.Rotation", And(Not(BeNil()), HaveField("Step", step), HaveField("Message", ContainAll(texts...))))
}

func beStoppedAt(step v1alpha1.RotationStep, texts ...string) OmegaMatcher {
	return And(beAtStep(step, texts...), HaveField("Status.Rotation.OverrideToken", Not(BeEmpty())))
}

func haveSecret(name, reason string, texts ...string) OmegaMatcher {
	return HaveField("Status.Secrets", ContainElement(And(HaveField("Name", name), HaveReason(reason, texts...))))
}

func behind(name string, texts ...string) OmegaMatcher {
	return And(HaveField("Name", name), HaveField("State", v1alpha1.ReaderBehind), HaveField("Message", ContainAll(texts...)))
}
