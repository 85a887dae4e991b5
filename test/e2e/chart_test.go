package e2e

import (
	"fmt"
	"os/exec"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var chart = cluster.Path("config", "chart")

func tryHelm(c *cluster.Cluster, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "helm", append(args, "--kubeconfig", c.Kubeconfig)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("helm %s: %w: %s", args[0], err, &stderr)
	}
	return string(output), err
}

func helm(c *cluster.Cluster, args ...string) string {
	GinkgoHelper()
	return must.Get(tryHelm(c, args...))
}

// byName indexes manifests by Kind/namespace/name.
func byName(manifests string) map[string]*unstructured.Unstructured {
	objects := map[string]*unstructured.Unstructured{}
	for _, object := range ParseObjects(manifests) {
		objects[path.Join(object.GetKind(), object.GetNamespace(), object.GetName())] = object
	}
	return objects
}

func render(folder string) map[string]*unstructured.Unstructured {
	return renderAt(cluster.Path(folder))
}

func renderAt(dir string) map[string]*unstructured.Unstructured {
	GinkgoHelper()
	objects := byName(must.Get(kube.Kubectl(ctx, "", "kustomize", dir)))
	Expect(objects).NotTo(BeEmpty())
	return objects
}

func asControllerIn(c *cluster.Cluster, home string) client.Client {
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + home + ":certlatch"
	return must.Get(client.New(config, client.Options{}))
}

func (ns namespace) relabel(as client.Client) error {
	relabelled := ns.Object()
	relabelled.Labels = map[string]string{"a": "b"}
	return as.Patch(ctx, relabelled, client.MergeFrom(ns.Object()), client.DryRunAll)
}

var _ = Describe("The Helm chart", func() {
	BeforeEach(func() { RequiresPrograms(GinkgoTB(), "helm") })

	DescribeTable("is in step with Kustomize", func(folder string, flags ...string) {
		want := render(folder)
		delete(want, "Namespace/certlatch-system")
		got := byName(helm(kube, append([]string{"template", "certlatch", chart, "--namespace=certlatch-system"}, flags...)...))
		unstructured.RemoveNestedField(got["CustomResourceDefinition/secretsets.certlatch.io"].Object, "metadata", "annotations", "helm.sh/resource-policy")
		Expect(got).To(BeComparableTo(want))
	},
		Entry(nil, "config/default", "--kube-version=1.30.0-eks-1"),
		Entry(nil, "config/without-gate", "--kube-version=1.29.4"),
		Entry(nil, "config/without-gate", "--set=gate.enabled=false"),
		Entry(nil, "examples/install", "--set=image.repository=registry.example.com/certlatch,image.tag=v0.1.0"),
	)

	DescribeTable("refuses values that would be more than text, or would do nothing", func(value, field string) {
		_, err := tryHelm(kube, "template", chart, "--set-json", value)
		Expect(err).To(MatchError(ContainSubstring(field)))
	},
		Entry(nil, `gate.operatorServiceAccounts.percona-mongodb=["a\" || true"]`, "operatorServiceAccounts"),
		Entry(nil, `namespaces=["a,b"]`, "namespaces"),
		Entry(nil, `namespace=["a"]`, "namespace"),
		Entry(nil, `additional=true`, "namespaces must list"),
		Entry(nil, `podAnnotation={"a": "b"}`, "podAnnotation"),
		Entry(nil, `podDisruptionBudget={"enabled": true, "minAvailable": 1, "maxUnavailable": 1}`, "remove one"),
		Entry(nil, `issuers.allowedURLs=["https://a.example.com,*"]`, "allowedURLs"),
		Entry(nil, `issuers.allowedClusterIssuers=["ClusterIssuer/a"]`, "allowedClusterIssuers"),
	)

	DescribeTable("passes the limits on issuers to the controller", func(value, flag string) {
		deployment := byName(helm(kube, "template", chart, "--set-json", value))["Deployment/default/certlatch"]
		containers, _, _ := unstructured.NestedSlice(deployment.Object, "spec", "template", "spec", "containers")
		Expect(containers).To(ConsistOf(HaveKeyWithValue("args", ContainElement(flag))))
	},
		Entry(nil, `issuers.allowedURLs=["https://a.example.com","https://[fd00::1]:8200"]`, "--allowed-issuer-urls=https://a.example.com,https://[fd00::1]:8200"),
		Entry(nil, `issuers.allowedURLs=[]`, "--allowed-issuer-urls="),
		Entry(nil, `issuers.allowedClusterIssuers=["a","StepIssuer.certmanager.step.sm/*"]`, "--allowed-cluster-issuers=a,StepIssuer.certmanager.step.sm/*"),
	)

	It("takes the ServiceAccounts of every operator", func() {
		for _, p := range profile.All() {
			if p.Operator != nil {
				Expect(helm(kube, "template", chart, "--kube-version=1.30.0", "--set=gate.operatorServiceAccounts."+p.Name+"={renamed}")).To(ContainSubstring(`"renamed"`))
			}
		}
	})

	It("puts a platform team's values where they belong, in objects that the API server takes", func() {
		ns := plainIn(kube)
		objects := byName(helm(kube, "template", chart, "--namespace", ns.Name, "--values=testdata/values.yaml"))
		for name, object := range objects {
			Expect(object.GetLabels()).To(HaveKeyWithValue("team", "platform"), name)
			if object.GetNamespace() != "" {
				Expect(ns.DryRun(object.DeepCopy(), client.FieldValidation("Strict"))).To(Succeed(), name)
			}
		}
		spec := func(kind string) map[string]any {
			return objects[kind+"/"+ns.Name+"/certlatch"].Object["spec"].(map[string]any)
		}
		Expect(spec("PodDisruptionBudget")).To(And(HaveKeyWithValue("minAvailable", "50%"), Not(HaveKey("maxUnavailable"))))
		Expect(spec("NetworkPolicy")).To(HaveKeyWithValue("ingress", HaveLen(1)))
		Expect(objects).To(HaveKey("ConfigMap/settings"))

		var deployment appsv1.DeploymentSpec
		must.Do(runtime.DefaultUnstructuredConverter.FromUnstructured(spec("Deployment"), &deployment))
		Expect(deployment.RevisionHistoryLimit).To(HaveValue(BeZero()))
		Expect(deployment.Template.Annotations).To(Equal(map[string]string{"note": "a\n---\nb: {{ c }}"}))
		Expect(deployment.Template.Labels).To(Equal(map[string]string{"app.kubernetes.io/name": "certlatch", "team": "platform", "tier": "1"}))
		pod := deployment.Template.Spec
		Expect(pod.Affinity.PodAntiAffinity).NotTo(BeNil())
		Expect(pod.EnableServiceLinks).To(HaveValue(BeFalse()))
		Expect(pod.TopologySpreadConstraints).To(ConsistOf(HaveField("LabelSelector", Equal(deployment.Selector))))
		Expect(pod.SecurityContext).To(And(HaveField("RunAsUser", HaveValue(BeEquivalentTo(1234))), HaveField("RunAsNonRoot", HaveValue(BeTrue()))))
		Expect(pod.Containers).To(HaveExactElements(And(
			HaveField("Args", ContainElements("controller", "--zap-log-level=debug", "--zap-encoder=console")),
			HaveField("Env", HaveExactElements(HaveField("Name", "POD_NAMESPACE"), HaveField("Name", "HTTPS_PROXY"), HaveField("Name", "GOMEMLIMIT"))),
			HaveField("SecurityContext.ReadOnlyRootFilesystem", HaveValue(BeFalse())),
			HaveField("LivenessProbe", And(HaveField("FailureThreshold", BeEquivalentTo(9)), HaveField("HTTPGet.Path", "/healthz"))),
		), HaveField("Name", "agent")))
	})

	It("scrapes its metrics as config/monitoring does", func() {
		got := byName(helm(kube, "template", chart, "--namespace=certlatch-system", "--set=serviceMonitor.enabled=true"))
		for name, want := range render("config/monitoring") {
			if want.GetKind() != "PrometheusRule" && want.GetKind() != "ConfigMap" {
				Expect(got).To(HaveKeyWithValue(name, BeComparableTo(want)))
			}
		}
	})

	It("gates only the profiles that are chosen", func() {
		objects := byName(helm(kube, "template", chart, "--kube-version=1.30.0", "--set=gate.profiles={scylla}"))
		var policies []string
		for name := range objects {
			if policy, is := strings.CutPrefix(name, "ValidatingAdmissionPolicyBinding/certlatch-"); is {
				policies = append(policies, policy)
			}
		}
		Expect(policies).To(ConsistOf("scylla", "scylla-covered", "scylla-references", "operators", "operators-covered", "owned", "owned-covered", "secrets", "own-patches", "sharing"))

		By("leaving the Secrets of the other operators alone, and knowing a chosen one by its account")
		c := must.Get(cluster.StartBare(ctx))
		DeferCleanup(c.Stop)
		ns := gatedIn(c)
		install := func(values string) {
			helm(c, "upgrade", "--install", "certlatch", chart, "--create-namespace", "--namespace=platform", "--set="+values)
		}
		create := func(account string) error {
			return ns.asAccount(account).Create(ctx, ns.ProbeSecret("any"), client.DryRunAll)
		}
		install("gate.profiles={percona-mongodb},gate.operatorServiceAccounts.percona-mongodb={one,two}")
		Eventually(create).WithArguments("two").Should(beRefused("is held"))
		Expect(create("psmdb-operator")).To(Succeed())
		install("gate.profiles={scylla}")
		Eventually(ns.asOperator(ns.ProbeSecret("any"))).Should(Succeed())
	})

	It("installs twice side by side, for different namespaces", func() {
		c := must.Get(cluster.StartBare(ctx))
		DeferCleanup(c.Stop)
		shops, pods := map[string]namespace{}, map[string]*cluster.Process{}
		for _, install := range [][2]string{{"east", "gate.allNamespaces"}, {"west", "additional"}} {
			home, shop := install[0], gatedIn(c)
			helm(c, "install", "certlatch", chart, "--create-namespace", "--namespace="+home, "--set=namespaces={"+shop.Name+"}", "--set="+install[1]+"=true")
			Eventually(shop.asOperator(shop.ProbeSecret("any"))).Should(beRefused("is held"))
			shops[home], pods[home] = shop, must.Get(c.RunControllerIn(ctx, home, "--namespaces="+shop.Name, "--leader-elect", "--leader-election-namespace="+home))
			shop.Apply(ExampleFile("statefulset/statefulset"), ExampleFile("statefulset/secretset"))
		}
		for home, other := range map[string]string{"east": "west", "west": "east"} {
			own, foreign := shops[home], shops[other]
			own.EventuallySet("ledger").Should(BeReleased())
			Expect(must.Get(c.Writes("certlatch", own.Name))).To(HaveEach(HaveField("User.Name", "system:serviceaccount:"+home+":certlatch")))
			asCertlatch := asControllerIn(c, home)
			Expect(asCertlatch.Get(ctx, foreign.Key("ledger-tls"), foreign.ProbeSecret("any"))).To(MatchError(ContainSubstring("cannot get")))
			Eventually(own.relabel).WithArguments(asCertlatch).Should(beRefused("only annotations"))
		}
		Expect(pods["east"].Log()).NotTo(ContainSubstring("cannot "))

		pods["west"].Stop()
		helm(c, "uninstall", "certlatch", "--namespace=west")
		shops["east"].deleteSecrets("ledger-tls")
		shops["east"].EventuallyData("ledger-tls").ShouldNot(BeEmpty())
		Expect(shops["east"].asOperator(shops["east"].ProbeSecret("any"))()).To(beRefused("is held"))
	})

	It("serves its listed namespaces while others come and go", func() {
		c := StartCluster(GinkgoTB())
		Requires(GinkgoTB(), c.HasControllerManager, "kube-controller-manager")
		steady, late := plainIn(c), namespace{NamespaceNamed(GinkgoTB(), c, "late")}
		listed := steady.Name + "," + late.Name
		upgrade := func() string {
			return helm(c, "upgrade", "--install", "certlatch", chart, "--create-namespace", "--namespace=platform", "--set=namespaces={"+listed+"}")
		}
		Expect(upgrade()).To(ContainSubstring("Namespace late does not exist"))
		probes := "127.0.0.1:" + must.Get(cluster.FreePort(ctx))
		must.Get(c.RunControllerIn(ctx, "platform", "--namespaces="+listed, "--health-probe-bind-address="+probes))
		steady.EventuallySet(steady.addPassword()).Should(BeReady())
		Eventually(get("http://"+probes+"/readyz", "")).Should(HavePrefix("200"))

		for range 2 {
			Eventually(func() error { return c.Client.Create(ctx, late.GatedObject()) }).Should(Succeed())
			Expect(upgrade()).NotTo(ContainSubstring("does not exist"))
			// A busy API server takes some seconds to compile the policies that Helm has applied.
			Eventually(c.Holds).WithArguments(ctx, late.Name).Should(Succeed())
			late.Apply(ExampleFile("statefulset/statefulset"), ExampleFile("statefulset/secretset"))
			late.EventuallySet("ledger").Should(BeReleased())

			late.Delete(late.Object())
			Eventually(func() error { return asControllerIn(c, "platform").Get(ctx, late.Key("any"), late.ProbeSecret("any")) }).Should(MatchError(ContainSubstring("cannot get")))
			steady.EventuallySet(steady.addPassword()).Should(BeReady())
		}
	})

	It("installs for listed namespaces, upgrades to all, and uninstalls without taking a Secret", func() {
		c := StartCluster(GinkgoTB())
		listed, other := gatedIn(c), gatedIn(c)
		// Runs what the Deployment would, but for the flags that make sense only in a pod.
		runPod := func() *cluster.Process {
			var deployment appsv1.Deployment
			Expect(c.Client.Get(ctx, client.ObjectKey{Namespace: "platform", Name: "certlatch"}, &deployment)).To(Succeed())
			Expect(deployment.Spec.Template.Spec.ImagePullSecrets).To(ConsistOf(HaveField("Name", "mirror")))
			flags := deployment.Spec.Template.Spec.Containers[0].Args[1:]
			return must.Get(c.RunControllerIn(ctx, "platform", append(flags, "--leader-elect=false", "--metrics-bind-address=0")...))
		}
		values := []string{"--namespace=platform", "--set=imagePullSecrets[0].name=mirror"}

		helm(c, append([]string{"install", "certlatch", chart, "--create-namespace", "--set=namespaces={" + listed.Name + "}"}, values...)...)
		Eventually(listed.asOperator(listed.ProbeSecret("any"))).Should(beRefused())
		Expect(other.asOperator(other.ProbeSecret("any"))()).To(Succeed())
		pod := runPod()
		other.Apply(ExampleFile("statefulset/secretset"))
		listed.Apply(ExampleFile("statefulset/statefulset"), ExampleFile("statefulset/secretset"))
		listed.EventuallySet("ledger").Should(BeReleased())
		Expect(other.Set("ledger").Status.ObservedGeneration).To(BeEquivalentTo(-1))
		Expect(pod.Log()).NotTo(Or(ContainSubstring("cannot "), ContainSubstring("unknown namespace")))

		asCertlatch := asControllerIn(c, "platform")
		Expect(asCertlatch.Get(ctx, other.Key("any"), other.ProbeSecret("any"))).To(MatchError(ContainSubstring("cannot get")))
		Expect(asCertlatch.Patch(ctx, other.Object(), client.MergeFrom(other.Object()))).To(MatchError(ContainSubstring("cannot patch")))
		Expect(listed.relabel(asCertlatch)).To(beRefused("only annotations"))

		pod.Stop()
		helm(c, append([]string{"upgrade", "certlatch", chart}, values...)...)
		pod = runPod()
		other.EventuallySet("ledger").Should(BeReady())
		Eventually(other.asOperator(other.ProbeSecret("any"))).Should(beRefused())

		pod.Stop()
		secrets := listed.kubectl("get", "secrets", "-o", "yaml")
		helm(c, "uninstall", "certlatch", "--namespace=platform")
		Eventually(listed.asOperator(listed.ProbeSecret("any"))).Should(Succeed())
		Expect(listed.kubectl("get", "secrets", "-o", "yaml")).To(And(Equal(secrets), ContainSubstring("ledger-tls")))
		Expect(listed.Set("ledger")).To(BeReady())
	})
})
