package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("An installation", func() {
	DescribeTable("may not", func(request string) {
		args := append([]string{"auth", "can-i", "--as=system:serviceaccount:certlatch-system:certlatch", "-n", "default"}, strings.Fields(request)...)
		answer, _ := kube.Kubectl(ctx, "", args...)
		Expect(answer).To(HaveSuffix("no\n"))
	},
		Entry(nil, "deletecollection secrets"), Entry(nil, "delete pods"), Entry(nil, "create pods"), Entry(nil, "create statefulsets"), Entry(nil, "update secretsets"),
		Entry(nil, "create certificates"), Entry(nil, "patch validatingadmissionpolicies"), Entry(nil, "create serviceaccounts --subresource=token"),
		Entry(nil, "update certificaterequests --subresource=status"), Entry(nil, "approve signers.cert-manager.io"),
	)

	It("has no webhook, so the API server never has to reach a pod", func() {
		for _, object := range render("config/default") {
			Expect(object.GetKind()).NotTo(Or(ContainSubstring("Webhook"), Equal("APIService")))
			Expect(object.Object).NotTo(HaveKeyWithValue("spec", HaveKey("conversion")))
		}
	})

	It("has one fully qualified image, in a pod that is restricted under any user", func() {
		var deployment appsv1.Deployment
		Expect(kube.Client.Get(ctx, client.ObjectKey{Namespace: "certlatch-system", Name: "certlatch"}, &deployment)).To(Succeed())
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "certlatch-system", Name: "probe"}, Spec: deployment.Spec.Template.Spec}
		Expect(pod.Spec.InitContainers).To(BeEmpty())
		Expect(pod.Spec.Containers).To(ConsistOf(And(HaveField("Image", MatchRegexp(`^[a-z]+\.[a-z.]+/.+:.+$`)),
			HaveField("SecurityContext", And(HaveField("ReadOnlyRootFilesystem", HaveValue(BeTrue())), HaveField("RunAsUser", BeNil()))))))
		Expect(pod.Spec.SecurityContext).To(And(HaveField("RunAsUser", BeNil()), HaveField("FSGroup", BeNil())))

		pod.Spec.SecurityContext.RunAsUser = new(int64(1000730000))
		Expect(kube.Client.Create(ctx, pod.DeepCopy(), client.DryRunAll)).To(Succeed())
		pod.Spec.SecurityContext.SeccompProfile = nil
		Expect(kube.Client.Create(ctx, pod, client.DryRunAll)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)))
	})

	It("works without the gate before Kubernetes 1.30", func() {
		assets := os.Getenv("UNGATED_ASSETS")
		Requires(GinkgoTB(), assets != "", "Kubernetes 1.29")
		c := must.Get(cluster.StartFrom(ctx, assets, withoutGate, operators.InstallCRDs(percona), cluster.Controller()))
		DeferCleanup(c.Stop)
		ns := gatedIn(c)
		ns.ApplySet("orders", generateAll)
		ns.applyDatabase()
		ns.EventuallySet("orders").Should(And(BeReady(), HaveField("Status.Secrets", HaveLen(5)),
			HaveCondition("Released", "Unknown", "GateNotEnforced", "need Kubernetes 1.30")))

		By("installing the chart there too")
		RequiresPrograms(GinkgoTB(), "helm")
		must.Get(c.Kubectl(ctx, "", "delete", "--kustomize", cluster.Path("config", "rbac")))
		helm(c, "install", "certlatch", chart, "--namespace", ns.Name, "--take-ownership")
	})

	It("takes other names for an operator's ServiceAccount only once the overlay's last lines are uncommented", func() {
		RequiresPrograms(GinkgoTB(), "helm")
		const policy = "ValidatingAdmissionPolicy/certlatch-percona-mongodb"
		shipped := render("examples/install")
		Expect(shipped[policy]).To(Equal(render("config/default")[policy]))
		Expect(fmt.Sprint(shipped["Deployment/certlatch-system/certlatch"])).To(ContainSubstring("image:registry.example.com/certlatch:v0.1.0"))

		dir := GinkgoT().TempDir()
		must.Do(os.CopyFS(filepath.Join(dir, "config"), os.DirFS(cluster.Path("config"))))
		before, block, _ := strings.Cut(ExampleFile("install/kustomization"), "#replacements:")
		uncommented := before + "replacements:" + strings.ReplaceAll(block, "\n#", "\n")
		must.Do(cluster.WriteFiles(dir, data{"examples/install/kustomization.yaml": []byte(uncommented)}))
		renamed := renderAt(filepath.Join(dir, "examples", "install"))
		Expect(string(must.Get(json.Marshal(renamed)))).To(And(ContainSubstring("mongo-psmdb-operator"), Not(ContainSubstring(",psmdb-operator"))))
		for name, want := range byName(helm(kube, "template", chart, "--namespace=certlatch-system", "--set=gate.operatorServiceAccounts.percona-mongodb={mongo-psmdb-operator}")) {
			if want.GetKind() == "ValidatingAdmissionPolicy" {
				Expect(renamed[name]).To(BeComparableTo(want), name)
			}
		}
	})

	It("gives the roles view, edit and admin their share of SecretSets", func() {
		requiresControllerManager()
		ns := plainIn(kube)
		for role, mayWrite := range map[string]string{"view": "no", "edit": "yes", "admin": "yes"} {
			ns.kubectl("create", "rolebinding", role, "--clusterrole", role, "--user", role)
			answer := func(request string) string {
				printed, _ := kube.Kubectl(ctx, "", append([]string{"auth", "can-i", "--as", role, "-n", ns.Name}, strings.Fields(request)...)...)
				return strings.TrimSpace(printed)
			}
			Eventually(answer).WithArguments("watch secretsets").Should(Equal("yes"), role)
			Expect([]string{answer("create secretsets"), answer("patch secretsets"), answer("delete secretsets")}).To(HaveEach(mayWrite), role)
			Expect(answer("patch secretsets --subresource=status")).To(Equal("no"), role)
		}
	})

	It("picks up policies and a database's CRD that come and go while it runs", func() {
		c := StartCluster(GinkgoTB(), withoutGate, cluster.Controller("--leader-elect"))
		ns := gatedIn(c)
		ns.ApplySet("orders", generateAll)
		ns.EventuallySet("orders").Should(And(BeReady(), HaveCondition("Released", "Unknown", "GateNotEnforced", "ValidatingAdmissionPolicy")))
		Expect(c.Client.Get(ctx, client.ObjectKey{Namespace: "certlatch-system", Name: "certlatch"}, &coordinationv1.Lease{})).To(Succeed())

		Expect(c.Do(ctx, withGate)).To(Succeed())
		for range 2 {
			ns.EventuallySet("orders").Should(HaveCondition("Released", "False", "DatabaseNotFound"))
			Expect(c.Do(ctx, operators.InstallCRDs(percona))).To(Succeed())
			Eventually(func() error { return ns.TryApply(ExampleFile("percona/database")) }).Should(Succeed())
			ns.EventuallySet("orders").Should(And(BeReleased(), HaveField("Status.Secrets", HaveLen(5))))
			ns.kubectl("delete", "crd", "perconaservermongodbs.psmdb.percona.com")
		}
		Expect(c.Controller.Log()).NotTo(Or(ContainSubstring("panic"), ContainSubstring("cannot ")))

		By("leaving no namespace gated and every Secret in place when it is removed")
		Expect(ns.asOperator(ns.ProbeSecret("held"))()).To(beRefused())
		c.Controller.Stop()
		secrets := ns.kubectl("get", "secrets", "-o", "yaml")
		must.Get(c.Kubectl(ctx, "", "delete", "--kustomize", cluster.Path("config", "default"), "--wait=false"))
		Eventually(ns.asOperator(ns.ProbeSecret("held"))).Should(Succeed())
		Eventually(func() error { return c.Client.Get(ctx, ns.Key("orders"), &v1alpha1.SecretSet{}) }).Should(HaveOccurred())
		Consistently(func() string { return ns.kubectl("get", "secrets", "-o", "yaml") }).Should(And(Equal(secrets), ContainSubstring(ordersStore)))
	})
})
