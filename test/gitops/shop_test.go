package gitops

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

type data = map[string][]byte

// shop is one spec's copy of the examples, and the namespace that they deploy to.
type shop struct {
	repository
	Namespace
}

func newShop() shop {
	GinkgoHelper()
	ns := NamespaceNamed(GinkgoTB(), kube, RandomName())
	return shop{clone(ns.Name), ns}
}

// find returns nil if there is no such object.
func find(apiVersion, kind string, key client.ObjectKey) *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	if err := kube.Client.Get(ctx, key, object); err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return object
}

func list(apiVersion, kind, namespace string) []unstructured.Unstructured {
	GinkgoHelper()
	objects := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	Expect(kube.Client.List(ctx, objects, client.InNamespace(namespace))).To(Succeed())
	return objects.Items
}

func (s shop) set() *unstructured.Unstructured {
	return find("certlatch.io/v1alpha1", "SecretSet", s.Key("orders"))
}

func (s shop) database() *unstructured.Unstructured {
	return find("psmdb.percona.com/v1", "PerconaServerMongoDB", s.Key("orders"))
}

// keys returns the data of the five Secrets that the database reads.
func (s shop) keys() map[string]data {
	GinkgoHelper()
	keys := map[string]data{}
	for _, name := range []string{"ssl", "ssl-internal", "users", "mongodb-keyfile", "mongodb-encryption-key"} {
		keys[name] = s.ExistingSecret("orders-" + name).Data
	}
	return keys
}

// condition returns a function that gives the reason and the message of a condition of the set.
func (s shop) condition(kind string) func() string {
	return func() string {
		if set := s.set(); set != nil {
			if found := meta.FindStatusCondition(as[v1alpha1.SecretSet](set).Status.Conditions, kind); found != nil {
				return found.Reason + ": " + found.Message
			}
		}
		return ""
	}
}

// databaseStatus returns the state and the message that the operator reports.
func (s shop) databaseStatus() string {
	db := s.database()
	if db == nil {
		return ""
	}
	state, _, _ := unstructured.NestedString(db.Object, "status", "state")
	message, _, _ := unstructured.NestedString(db.Object, "status", "message")
	return state + " " + message
}

// operatorWrites lists the Secrets and StatefulSets that the operator has written.
func (s shop) operatorWrites() []string {
	return s.WritesBy(operators.Percona.Account, func(write cluster.Request) bool {
		return write.Landed() && (write.Object.Resource == "secrets" || write.Object.Resource == "statefulsets")
	})
}

// expectHeld waits until the gate has refused the operator.
func (s shop) expectHeld() {
	GinkgoHelper()
	Eventually(s.databaseStatus).Should(And(HavePrefix("error"), ContainSubstring("certlatch: ")))
	Expect(s.operatorWrites()).To(BeEmpty())
}

// certlatch returns what a command line prints in the repository, whatever its exit code.
func (s shop) certlatch(script string) string {
	printed, _ := s.Shell(string(s.repository), script).CombinedOutput()
	GinkgoWriter.Println(string(printed))
	return string(printed)
}

// expectCircle sees that status and doctor name the circle and its fix.
func (s shop) expectCircle(fix string) {
	GinkgoHelper()
	for _, command := range []string{"status", "doctor"} {
		Eventually(s.certlatch).WithArguments("certlatch " + command + " -n shop").Should(ContainAll("a circle", s.Localize(fix)))
	}
}

// expectReleasedByHand sees that the gate lets the operator through, though the set is not ready.
func (s shop) expectReleasedByHand() {
	GinkgoHelper()
	Expect(s.Annotations()).To(HaveKeyWithValue(v1alpha1.SkipAnnotation, "PerconaServerMongoDB/orders"))
	Eventually(s.condition("Released")).Should(HavePrefix("ManuallyReleased"))
	Expect(s.condition("Ready")()).To(HavePrefix("WaitingForSecret"))
}

// finishBootstrap waits until the operator has started the database with no Secret of its own
// making, and then plays the part of the pods.
func (s shop) finishBootstrap() {
	GinkgoHelper()
	Eventually(s.condition("Released")).Should(HavePrefix("Released: "))
	Eventually(s.databaseStatus).Should(HavePrefix("initializing"))
	Expect(s.operatorWrites()).To(And(
		ContainElement("create statefulsets/orders-rs0"),
		HaveEach(Or(ContainSubstring(" statefulsets/"), Equal("create secrets/internal-orders-users")))))
	s.OK(operators.Percona.Bootstrap(ctx, kube, s.Name, "orders"))
}

// withoutIssuer keeps cert-manager from issuing until the spec calls the result, or ends.
func withoutIssuer() (restore func()) {
	GinkgoHelper()
	issuer := find("cert-manager.io/v1", "ClusterIssuer", client.ObjectKey{Name: "company-ca"})
	Expect(kube.Client.Delete(ctx, issuer)).To(Succeed())
	issuer.SetResourceVersion("")
	restore = func() { Expect(client.IgnoreAlreadyExists(kube.Client.Create(ctx, issuer.DeepCopy()))).To(Succeed()) }
	DeferCleanup(restore)
	return restore
}

// refusal keeps one ServiceAccount from one kind of write.
const refusal = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [%[3]s], resourceNames: [%[4]s]}]
  validations: [{expression: "!request.userInfo.username.endsWith(':%[2]s')", reason: Forbidden, message: refused by the test}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// refuse denies an account its writes to the objects of a name, as a webhook that is down would,
// until the spec calls the result, or ends.
func refuse(account, resource, name string) (lift func()) {
	GinkgoHelper()
	policy := fmt.Sprintf(refusal, RandomName(), account, resource, name)
	must.Get(kube.Kubectl(ctx, policy, "create", "-f", "-"))
	lift = func() { must.Get(kube.Kubectl(ctx, policy, "delete", "--ignore-not-found", "-f", "-")) }
	DeferCleanup(lift)
	Expect(kube.Do(ctx, cluster.AwaitGate)).To(Succeed())
	return lift
}

// withoutDeployment deletes certlatch's Deployment, for an example to install. The result waits
// for it, checks the image that it came back with, and plays the part of its pod.
func withoutDeployment() (start func(advance func())) {
	GinkgoHelper()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "certlatch-system", Name: "certlatch"}}
	Expect(client.IgnoreNotFound(kube.Client.Delete(ctx, deployment))).To(Succeed())
	return func(advance func()) {
		GinkgoHelper()
		Eventually(func() error {
			advance()
			return kube.Client.Get(ctx, client.ObjectKeyFromObject(deployment), deployment)
		}).Should(Succeed())
		Expect(deployment.Spec.Template.Spec.Containers).To(HaveEach(HaveField("Image", exampleImage)))
		playPods(deployment)
	}
}

// playPods reports that a Deployment has rolled out.
func playPods(deployment *appsv1.Deployment) {
	GinkgoHelper()
	replicas := *deployment.Spec.Replicas
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Replicas:           replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	Expect(kube.Client.Status().Update(ctx, deployment)).To(Succeed())
}

// expectApplication sees the application checkout get its Secrets, and keep a restart. advance lets the
// GitOps tool go on, and converge waits until it has applied git once more and finds all healthy.
func (s shop) expectApplication(advance, converge func()) {
	GinkgoHelper()
	checkout := NamespaceNamed(GinkgoTB(), kube, s.Name+"-checkout")
	deployment := &appsv1.Deployment{}
	Eventually(func() error {
		advance()
		return kube.Client.Get(ctx, checkout.Key("checkout"), deployment)
	}).Should(Succeed())
	checkout.EventuallySet("checkout").Should(And(BeReady(), HaveCondition("Published", "True", "Published")))
	Expect(checkout.Data("orders-checkout")).To(And(Equal(s.Data("orders-checkout")), HaveKeyWithValue("uri", HavePrefix("mongodb://checkout:"))))
	playPods(deployment)
	converge()

	By("leaving certlatch's restart as it is")
	checkout.Patch(deployment, "spec: {template: {metadata: {annotations: {certlatch.io/restarted-at: '2020-01-01T00:00:00Z'}}}}", client.FieldOwner("certlatch"))
	playPods(deployment)
	restarted := deployment.Generation
	converge()
	checkout.Get(deployment)
	Expect(deployment.Generation).To(Equal(restarted))
}
