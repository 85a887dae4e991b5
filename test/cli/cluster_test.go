package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	m.Run()
}

// TestAgainstACluster takes one cluster through the stages of an installation. No operator and no
// kubelet runs: the cases write what those would.
func TestAgainstACluster(t *testing.T) {
	t.Parallel()
	g, ctx := NewWithT(t), t.Context()
	kube := StartCluster(t, operators.InstallCRDs(operators.All()...))

	stage := func(name string, cases map[string]func(namespace)) {
		t.Run(name, func(t *testing.T) {
			for name, run := range cases {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					run(namespace{NewNamespace(t, kube)})
				})
			}
		})
	}
	stage("without certlatch", map[string]func(namespace){
		"the operator's own Secret": operatorsOwnSecret,
		"an unreachable webhook":    unreachableWebhook,
		"an unqualified image":      unqualifiedImage,
		"a label with no gate":      labelWithNoGate,
		"unlabelled StatefulSets":   unlabelledStatefulSets,
		"ClientConfigs":             clientConfigs,
	})

	g.Expect(kube.Do(ctx, cluster.Install("config/default"), cluster.AwaitGate)).To(Succeed())
	stage("without the controller", map[string]func(namespace){
		"a set that nobody reads":  controllerAway,
		"a renamed set":            renamedSet,
		"a hold that nobody lifts": holdWithGoodSecrets,
		"other people's text":      othersTextStaysText,
	})

	must.Do(kube.RestartController(ctx))
	must.Get(kube.Kubectl(ctx, "", "patch", "deployment/certlatch", "-n", "certlatch-system", "--subresource=status", "--type=merge",
		"-p", `{"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`))
	stage("with the controller", map[string]func(namespace){
		"a held database":             heldDatabase,
		"all namespaces":              allNamespaces,
		"a trust bundle":              absentTrustBundle,
		"forbidden endpoints":         forbiddenEndpoints,
		"what a registry says":        registryAnswers,
		"logins that are faulty":      faultyLogins,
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

	g.Expect(kube.Do(ctx, cluster.CRDs(cluster.Path("test/cli/testdata/crds.yaml")))).To(Succeed())
	stage("with Argo CD and Flux", map[string]func(namespace){
		"a set in a later wave":    setInALaterWave,
		"a writer in a later wave": writerInALaterWave,
		"an app of apps":           appOfApps,
		"a dependency":             fluxWaitsForTheDatabase,
		"no right to see them":     deployersOutOfSight,
	})
}

// namespace is one case's own.
type namespace struct{ Namespace }

// shared returns one of the files that the scripts use too.
func shared(name string) string {
	return ReadFile("test/cli/testdata/shared", name+".yaml")
}

// gate returns once the label is in force, so that no pod can slip through.
func (n namespace) gate() {
	n.AddLabel(v1alpha1.GateLabel, v1alpha1.GateEnforce)
	n.Eventually(n.Holds).WithArguments(n.T.Context(), n.Name).Should(Succeed())
}

// pod creates a pod as admission would have left it, with the status that a kubelet would give it.
func (n namespace) pod(name, labels, spec, status string) client.Object {
	n.T.Helper()
	pod := n.Apply(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {%s}}, spec: %s}", name, labels, spec))
	n.PatchStatus(pod, status)
	return pod
}

func (n namespace) warn(object client.Object, reason, message string) {
	n.T.Helper()
	n.Expect(n.Client.Create(n.T.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, GenerateName: object.GetName() + "."},
		InvolvedObject: corev1.ObjectReference{
			Kind: object.GetObjectKind().GroupVersionKind().Kind, Namespace: n.Name, Name: object.GetName(), UID: object.GetUID(),
		},
		Type: corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	})).To(Succeed())
}

func (n namespace) doctor(args ...string) outcome {
	n.T.Helper()
	return certlatch(n.T, "", append([]string{"doctor", "--kubeconfig", n.Kubeconfig, "-n", n.Name}, args...)...)
}

func (n namespace) status(args ...string) outcome {
	n.T.Helper()
	return certlatch(n.T, "", append([]string{"status", "--kubeconfig", n.Kubeconfig, "-n", n.Name}, args...)...)
}

// await returns a set once the controller has given a condition of its present spec the reason.
func (n namespace) await(name, condition, reason string) *v1alpha1.SecretSet {
	n.T.Helper()
	n.EventuallySet(name).Should(Or(HaveCondition(condition, "True", reason), HaveCondition(condition, "False", reason), HaveCondition(condition, "Unknown", reason)))
	return n.Set(name)
}

func account(name string, pullSecrets ...string) string {
	var refs []string
	for _, secret := range pullSecrets {
		refs = append(refs, "{name: "+secret+"}")
	}
	return fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}, imagePullSecrets: [%s]}", name, strings.Join(refs, ", "))
}
