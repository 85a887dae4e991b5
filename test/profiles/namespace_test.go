package profiles

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apitypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/percona"
)

// namespace is one test's own. Its methods fail the test on any error.
type namespace struct {
	*WithT
	t    *testing.T
	name string
}

func gated(t *testing.T) namespace {
	return newNamespace(t, map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce})
}

func newNamespace(t *testing.T, labels map[string]string) namespace {
	ns := namespace{NewWithT(t), t, "shop-" + rand.String(6)}
	ns.SetDefaultEventuallyTimeout(2 * time.Minute)
	ns.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	ns.SetDefaultConsistentlyDuration(1500 * time.Millisecond)
	ns.SetDefaultConsistentlyPollingInterval(300 * time.Millisecond)
	ns.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.name, Labels: labels}})
	// Older API servers answer "not found" for a moment, when a policy looks the new Namespace up.
	ns.Eventually(func() error {
		return kube.Client.Create(ctx, &corev1.Secret{ObjectMeta: ns.meta("probe")}, client.DryRunAll)
	}).Should(Succeed())
	t.Cleanup(func() {
		if t.Failed() {
			state, _ := kube.Kubectl(ctx, "", "get", "secretsets,events", "--namespace", ns.name, "--output=wide")
			t.Log(ns.annotations(), "\n", state)
		}
		// The operators would go on retrying, at the other tests' expense.
		for _, operator := range operators.All() {
			_ = kube.Client.DeleteAllOf(ctx, operator.Database("", ""), client.InNamespace(ns.name))
		}
		_ = kube.Client.DeleteAllOf(ctx, percona.Database("", ""), client.InNamespace(ns.name))
	})
	return ns
}

func (ns namespace) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: ns.name, Name: name}
}

func (ns namespace) object() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.name}}
}

func (ns namespace) ok(err error) {
	ns.t.Helper()
	ns.Expect(err).NotTo(HaveOccurred())
}

func (ns namespace) create(object client.Object, options ...client.CreateOption) {
	ns.t.Helper()
	ns.ok(kube.Client.Create(ctx, object, options...))
}

func (ns namespace) get(object client.Object) {
	ns.t.Helper()
	ns.ok(kube.Client.Get(ctx, client.ObjectKeyFromObject(object), object))
}

func patch(object client.Object, mergePatch string, options ...client.PatchOption) error {
	return kube.Client.Patch(ctx, object, client.RawPatch(apitypes.MergePatchType, []byte(mergePatch)), options...)
}

// parse reads a manifest for this namespace, which any mention of shop means.
func (ns namespace) parse(manifest string) *unstructured.Unstructured {
	ns.t.Helper()
	object := &unstructured.Unstructured{}
	ns.ok(yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "shop", ns.name)), object))
	object.SetNamespace(ns.name)
	return object
}

// apply applies manifests on the server, as Flux does.
func (ns namespace) apply(manifests ...string) {
	ns.t.Helper()
	for _, manifest := range manifests {
		ns.ok(ns.tryApply(manifest))
	}
}

func (ns namespace) tryApply(manifest string) error {
	return kube.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(ns.parse(manifest)), client.FieldOwner("gitops"), client.ForceOwnership)
}

func example(folder, name string) string {
	text := must.Get(os.ReadFile(cluster.Path("examples", folder, name+".yaml")))
	return string(text)
}

func setManifest(kind, name, rest string) string {
	return fmt.Sprintf("{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: %s}, spec: {database: {kind: %s, name: %[1]s}, %[3]s}}", name, kind, rest)
}

func secretManifest(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}", name, data)
}

func (ns namespace) set(name string) func() *v1alpha1.SecretSet {
	return func() *v1alpha1.SecretSet {
		set := &v1alpha1.SecretSet{ObjectMeta: ns.meta(name)}
		ns.get(set)
		return set
	}
}

// secret returns an empty Secret for one that does not exist.
func (ns namespace) secret(name string) func() *corev1.Secret {
	return func() *corev1.Secret {
		secret := &corev1.Secret{}
		ns.ok(client.IgnoreNotFound(kube.Client.Get(ctx, client.ObjectKey{Namespace: ns.name, Name: name}, secret)))
		return secret
	}
}

func (ns namespace) annotations() map[string]string {
	object := ns.object()
	ns.get(object)
	return object.Annotations
}

// workloads returns the pod template of every StatefulSet and Job.
func (ns namespace) workloads() []corev1.PodTemplateSpec {
	var (
		statefulSets appsv1.StatefulSetList
		jobs         batchv1.JobList
		templates    []corev1.PodTemplateSpec
	)
	ns.ok(kube.Client.List(ctx, &statefulSets, client.InNamespace(ns.name)))
	ns.ok(kube.Client.List(ctx, &jobs, client.InNamespace(ns.name)))
	for _, item := range statefulSets.Items {
		templates = append(templates, item.Spec.Template)
	}
	for _, item := range jobs.Items {
		templates = append(templates, item.Spec.Template)
	}
	return templates
}

// writes returns a function that lists an account's writes here, of those that the filter keeps.
func (ns namespace) writes(account string, keep func(cluster.Write) bool) func() []string {
	return func() []string {
		writes, err := kube.Writes(account, ns.name)
		ns.ok(err)
		var kept []string
		for _, write := range writes {
			if keep(write) {
				kept = append(kept, write.String())
			}
		}
		return kept
	}
}

func refusedAs(text string) func(cluster.Write) bool {
	return func(w cluster.Write) bool {
		return w.Response.Code == http.StatusForbidden && strings.Contains(w.Response.Message, text)
	}
}

func created(w cluster.Write) bool { return w.Landed() && w.Verb == "create" }

// expectQuiet waits for certlatch's writes to die down, which they never would in a loop.
func (ns namespace) expectQuiet() []string {
	ns.t.Helper()
	var writes []string
	ns.Eventually(func() bool {
		before := writes
		writes = ns.writes("certlatch", func(cluster.Write) bool { return true })()
		return slices.Equal(before, writes)
	}).WithPolling(500*time.Millisecond).WithTimeout(30*time.Second).MustPassRepeatedly(5).Should(BeTrue(), "certlatch keeps writing")
	return writes
}

// haveCondition matches a set whose status is current.
func haveCondition(kind string, status metav1.ConditionStatus, reason string, texts ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Type", kind), HaveField("Status", status), HaveField("Reason", reason)}
	for _, text := range texts {
		matchers = append(matchers, HaveField("Message", ContainSubstring(text)))
	}
	return WithTransform(func(set *v1alpha1.SecretSet) []metav1.Condition {
		if set.Status.ObservedGeneration != set.Generation {
			return nil
		}
		return set.Status.Conditions
	}, ContainElement(And(matchers...)))
}

func beReady() types.GomegaMatcher { return haveCondition("Ready", "True", "SecretsReady") }

func beReleased() types.GomegaMatcher {
	return And(beReady(), haveCondition("Released", "True", "Released"))
}

func beHeld(reason string, texts ...string) types.GomegaMatcher {
	return haveCondition("Released", "False", reason, texts...)
}
