package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/percona"
)

// TestAgainstACluster takes one cluster through the stages of an installation. No operator and no
// kubelet runs: the cases write what those would.
func TestAgainstACluster(t *testing.T) {
	t.Parallel()
	log.SetLogger(logr.Discard())
	g, ctx := NewWithT(t), context.Background()
	kube, err := cluster.Start(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(kube.Stop()).To(Succeed()) })
	g.Expect(operators.InstallCRDs(kube)).To(Succeed())
	g.Expect(percona.InstallCRDs(kube)).To(Succeed())

	stage := func(name string, cases map[string]func(namespace)) {
		t.Run(name, func(t *testing.T) {
			for name, run := range cases {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					run(newNamespace(t, kube))
				})
			}
		})
	}
	stage("without certlatch", map[string]func(namespace){
		"the operator's own Secret": operatorsOwnSecret,
		"an unreachable webhook":    unreachableWebhook,
		"an unqualified image":      unqualifiedImage,
		"a label with no gate":      labelWithNoGate,
		"ClientConfigs":             clientConfigs,
	})

	g.Expect(kube.Install(ctx, "config/default")).To(Succeed())
	g.Expect(kube.AwaitGate(ctx)).To(Succeed())
	stage("without the controller", map[string]func(namespace){
		"a set that nobody reads": controllerAway,
		"other people's text":     othersTextStaysText,
	})

	must.Get(kube.RunController(ctx))
	must.Get(kube.Kubectl(ctx, "", "patch", "deployment/certlatch", "-n", "certlatch-system", "--subresource=status", "--type=merge",
		"-p", `{"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`))
	stage("with the controller", map[string]func(namespace){
		"a held database":             heldDatabase,
		"forbidden endpoints":         forbiddenEndpoints,
		"what a registry says":        registryAnswers,
		"pods that cannot be placed":  unplacedPods,
		"pods that cannot start":      stuckPods,
		"pods that are refused":       refusedPods,
		"the commands in the docs":    documentedCommands,
		"recover":                     recoversReplacedValues,
		"few rights":                  fewRights,
		"completion":                  completion,
		"check agrees on Secrets":     checkAgreesWithTheController,
		"check agrees on the schema":  checkAgreesWithTheAPIServer,
		"init gets databases through": initReleases,
	})
}

// namespace is one case's own.
type namespace struct {
	*WithT
	*cluster.Cluster
	t    *testing.T
	name string
}

func newNamespace(t *testing.T, kube *cluster.Cluster) namespace {
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "shop-"}}
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	g.Expect(kube.Client.Create(t.Context(), object)).To(Succeed())
	return namespace{g, kube, t, object.Name}
}

// shared returns one of the files that the scripts use too.
func shared(name string) string {
	return string(must.Get(os.ReadFile(filepath.Join("testdata", "shared", name+".yaml"))))
}

var separator = regexp.MustCompile(`(?m)^---$`)

// try applies each manifest, strictly, and returns the last.
func (n namespace) try(manifests ...string) (*unstructured.Unstructured, error) {
	var object *unstructured.Unstructured
	for _, document := range separator.Split(strings.Join(manifests, "\n---\n"), -1) {
		object = &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			return nil, err
		}
		object.SetNamespace(n.name)
		if err := n.Client.Apply(n.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("git"), client.ForceOwnership); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func (n namespace) apply(manifests ...string) *unstructured.Unstructured {
	n.t.Helper()
	object, err := n.try(manifests...)
	n.Expect(err).NotTo(HaveOccurred())
	return object
}

// gate returns once the label is in force, so that no pod can slip through.
func (n namespace) gate() {
	n.label()
	n.Eventually(n.Holds).WithArguments(n.t.Context(), n.name).Should(Succeed())
}

func (n namespace) label() {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, v1alpha1.GateLabel, v1alpha1.GateEnforce)
	n.Expect(n.Client.Patch(n.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

func (n namespace) setStatus(object client.Object, status string) {
	n.t.Helper()
	patch := must.Get(yaml.YAMLToJSON([]byte("status: " + status)))
	n.Expect(n.Client.Status().Patch(n.t.Context(), object, client.RawPatch(types.MergePatchType, patch))).To(Succeed())
}

// pod creates a pod as admission would have left it, with the status that a kubelet would give it.
func (n namespace) pod(name, labels, spec, status string) client.Object {
	n.t.Helper()
	pod := n.apply(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {%s}}, spec: %s}", name, labels, spec))
	n.setStatus(pod, status)
	return pod
}

func (n namespace) warn(object client.Object, reason, message string) {
	n.t.Helper()
	n.Expect(n.Client.Create(n.t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: n.name, GenerateName: object.GetName() + "."},
		InvolvedObject: corev1.ObjectReference{
			Kind: object.GetObjectKind().GroupVersionKind().Kind, Namespace: n.name, Name: object.GetName(), UID: object.GetUID(),
		},
		Type: corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	})).To(Succeed())
}

func (n namespace) delete(object client.Object) {
	n.Expect(n.Client.Delete(n.t.Context(), object)).To(Succeed())
}

func (n namespace) doctor(args ...string) outcome {
	n.t.Helper()
	return certlatch(n.t, "", append([]string{"doctor", "--kubeconfig", n.Kubeconfig, "-n", n.name}, args...)...)
}

// await returns a set once the controller has given a condition of its present spec the reason.
func (n namespace) await(name, condition, reason string) *v1alpha1.SecretSet {
	n.t.Helper()
	set := &v1alpha1.SecretSet{}
	n.Eventually(func(g Gomega) {
		g.Expect(n.Client.Get(n.t.Context(), client.ObjectKey{Namespace: n.name, Name: name}, set)).To(Succeed())
		g.Expect(set.Status.ObservedGeneration).To(Equal(set.Generation))
		g.Expect(set.Status.Conditions).To(ContainElement(And(HaveField("Type", condition), HaveField("Reason", reason))))
	}).Should(Succeed())
	return set
}

func secretSet(name, spec string) string {
	return fmt.Sprintf("{apiVersion: certlatch.io/v1alpha1, kind: SecretSet, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func secret(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {%s}}", name, data)
}

func account(name string, pullSecrets ...string) string {
	var refs []string
	for _, secret := range pullSecrets {
		refs = append(refs, "{name: "+secret+"}")
	}
	return fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}, imagePullSecrets: [%s]}", name, strings.Join(refs, ", "))
}
