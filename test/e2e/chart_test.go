package e2e

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

var chart = cluster.Path("config", "chart")

func requiresHelm() {
	GinkgoHelper()
	_, err := exec.LookPath("helm")
	requires(err == nil, "helm")
}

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
	GinkgoHelper()
	objects := map[string]*unstructured.Unstructured{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		if Expect(err).NotTo(HaveOccurred()); object.Object != nil {
			objects[path.Join(object.GetKind(), object.GetNamespace(), object.GetName())] = object
		}
	}
}

func render(folder string) map[string]*unstructured.Unstructured {
	GinkgoHelper()
	objects := byName(must.Get(kube.Kubectl(ctx, "", "kustomize", cluster.Path(folder))))
	Expect(objects).NotTo(BeEmpty())
	return objects
}

func asControllerIn(c *cluster.Cluster, home string) client.Client {
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + home + ":certlatch"
	return must.Get(client.New(config, client.Options{}))
}

func (ns namespace) relabel(as client.Client) error {
	relabelled := ns.object()
	relabelled.Labels = map[string]string{"a": "b"}
	return as.Patch(ctx, relabelled, client.MergeFrom(ns.object()), client.DryRunAll)
}

var _ = Describe("The Helm chart", func() {
	BeforeEach(requiresHelm)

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
		Entry(nil, "examples/install", "--set=image.repository=registry.example.com/certlatch,image.tag=v0.1.0",
			"--set=gate.operatorServiceAccounts.percona-mongodb={mongo-psmdb-operator}"),
	)

	DescribeTable("refuses values that would be more than text, or would do nothing", func(value, field string) {
		_, err := tryHelm(kube, "template", chart, "--set-json", value)
		Expect(err).To(MatchError(ContainSubstring(field)))
	},
		Entry(nil, `gate.operatorServiceAccounts.percona-mongodb=["a\" || true"]`, "operatorServiceAccounts"),
		Entry(nil, `namespaces=["a,b"]`, "namespaces"),
		Entry(nil, `namespace=["a"]`, "namespace"),
		Entry(nil, `additional=true`, "namespaces must list"),
		Entry(nil, `issuers.allowedURLs=["https://a.example.com,*"]`, "allowedURLs"),
		Entry(nil, `issuers.allowedClusterIssuers=["ClusterIssuer/a"]`, "allowedClusterIssuers"),
	)

	DescribeTable("passes the limits on issuers to the controller", func(value, flag string) {
		Expect(helm(kube, "template", chart, "--set-json", value)).To(ContainSubstring(`- "` + flag + `"`))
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

	It("gates only the profiles that are chosen", func() {
		objects := byName(helm(kube, "template", chart, "--kube-version=1.30.0", "--set=gate.profiles={scylla}"))
		var policies []string
		for name := range objects {
			if policy, is := strings.CutPrefix(name, "ValidatingAdmissionPolicyBinding/certlatch-"); is {
				policies = append(policies, policy)
			}
		}
		Expect(policies).To(ConsistOf("scylla", "scylla-references", "secrets", "own-patches"))
	})

	It("installs twice side by side, for different namespaces", func() {
		c := must.Get(cluster.StartBare(ctx))
		DeferCleanup(c.Stop)
		shops, pods := map[string]namespace{}, map[string]*cluster.Process{}
		for _, install := range [][2]string{{"east", "gate.allNamespaces"}, {"west", "additional"}} {
			home, shop := install[0], newNamespace(c, map[string]string{"certlatch.io/gate": "enforce"})
			helm(c, "install", "certlatch", chart, "--create-namespace", "--namespace="+home, "--set=namespaces={"+shop.name+"}", "--set="+install[1]+"=true")
			Eventually(shop.asOperator(shop.probeSecret("any"))).Should(beRefused("is held"))
			shops[home], pods[home] = shop, must.Get(c.RunControllerIn(ctx, home, "--namespaces="+shop.name, "--leader-elect", "--leader-election-namespace="+home))
			shop.apply(example("../statefulset/statefulset"))
			shop.apply(example("../statefulset/secretset"))
		}
		for home, other := range map[string]string{"east": "west", "west": "east"} {
			own, foreign := shops[home], shops[other]
			Eventually(own.set("ledger")).Should(beReleased())
			Expect(must.Get(c.Writes("certlatch", own.name))).To(HaveEach(HaveField("User.Name", "system:serviceaccount:"+home+":certlatch")))
			asCertlatch := asControllerIn(c, home)
			Expect(asCertlatch.Get(ctx, foreign.key("ledger-tls"), foreign.probeSecret("any"))).To(MatchError(ContainSubstring("cannot get")))
			Eventually(own.relabel).WithArguments(asCertlatch).Should(beRefused("only annotations"))
		}
		Expect(pods["east"].Log()).NotTo(ContainSubstring("cannot "))

		pods["west"].Stop()
		helm(c, "uninstall", "certlatch", "--namespace=west")
		shops["east"].deleteSecrets("ledger-tls")
		Eventually(shops["east"].data("ledger-tls")).ShouldNot(BeEmpty())
		Expect(shops["east"].asOperator(shops["east"].probeSecret("any"))()).To(beRefused("is held"))
	})

	It("serves its listed namespaces while others come and go", func() {
		c := must.Get(cluster.Start(ctx))
		DeferCleanup(c.Stop)
		requires(c.HasControllerManager, "kube-controller-manager")
		steady, late := newNamespace(c, nil), namespace{c, "late"}
		listed := steady.name + "," + late.name
		upgrade := func() string {
			return helm(c, "upgrade", "--install", "certlatch", chart, "--create-namespace", "--namespace=platform", "--set=namespaces={"+listed+"}")
		}
		Expect(upgrade()).To(ContainSubstring("Namespace late does not exist"))
		probes := "127.0.0.1:" + must.Get(cluster.FreePort(ctx))
		must.Get(c.RunControllerIn(ctx, "platform", "--namespaces="+listed, "--health-probe-bind-address="+probes))
		Eventually(steady.set(steady.addPassword())).Should(beReady())
		Eventually(get("http://"+probes+"/readyz", "")).Should(HavePrefix("200"))

		for range 2 {
			gated := late.object()
			gated.Labels = map[string]string{"certlatch.io/gate": "enforce"}
			Eventually(func() error { return c.Client.Create(ctx, gated) }).Should(Succeed())
			Expect(upgrade()).NotTo(ContainSubstring("does not exist"))
			late.apply(example("../statefulset/statefulset"))
			late.apply(example("../statefulset/secretset"))
			Eventually(late.set("ledger")).Should(beReleased())

			late.delete(late.object())
			Eventually(func() error { return asControllerIn(c, "platform").Get(ctx, late.key("any"), late.probeSecret("any")) }).Should(MatchError(ContainSubstring("cannot get")))
			Eventually(steady.set(steady.addPassword())).Should(beReady())
		}
	})

	It("installs for listed namespaces, upgrades to all, and uninstalls without taking a Secret", func() {
		c := must.Get(cluster.Start(ctx))
		DeferCleanup(c.Stop)
		gated := map[string]string{"certlatch.io/gate": "enforce"}
		listed, other := newNamespace(c, gated), newNamespace(c, gated)
		// Runs what the Deployment would, but for the flags that make sense only in a pod.
		runPod := func() *cluster.Process {
			var deployment appsv1.Deployment
			Expect(c.Client.Get(ctx, client.ObjectKey{Namespace: "platform", Name: "certlatch"}, &deployment)).To(Succeed())
			Expect(deployment.Spec.Template.Spec.ImagePullSecrets).To(ConsistOf(HaveField("Name", "mirror")))
			flags := deployment.Spec.Template.Spec.Containers[0].Args[1:]
			return must.Get(c.RunControllerIn(ctx, "platform", append(flags, "--leader-elect=false", "--metrics-bind-address=0")...))
		}
		values := []string{"--namespace=platform", "--set=imagePullSecrets[0].name=mirror"}

		helm(c, append([]string{"install", "certlatch", chart, "--create-namespace", "--set=namespaces={" + listed.name + "}"}, values...)...)
		Eventually(listed.asOperator(listed.probeSecret("any"))).Should(beRefused())
		Expect(other.asOperator(other.probeSecret("any"))()).To(Succeed())
		pod := runPod()
		other.apply(example("../statefulset/secretset"))
		listed.apply(example("../statefulset/statefulset"))
		listed.apply(example("../statefulset/secretset"))
		Eventually(listed.set("ledger")).Should(beReleased())
		Expect(other.set("ledger")().Status.ObservedGeneration).To(BeEquivalentTo(-1))
		Expect(pod.Log()).NotTo(Or(ContainSubstring("cannot "), ContainSubstring("unknown namespace")))

		asCertlatch := asControllerIn(c, "platform")
		Expect(asCertlatch.Get(ctx, other.key("any"), other.probeSecret("any"))).To(MatchError(ContainSubstring("cannot get")))
		Expect(asCertlatch.Patch(ctx, other.object(), client.MergeFrom(other.object()))).To(MatchError(ContainSubstring("cannot patch")))
		Expect(listed.relabel(asCertlatch)).To(beRefused("only annotations"))

		pod.Stop()
		helm(c, append([]string{"upgrade", "certlatch", chart}, values...)...)
		pod = runPod()
		Eventually(other.set("ledger")).Should(beReady())
		Eventually(other.asOperator(other.probeSecret("any"))).Should(beRefused())

		pod.Stop()
		secrets := listed.kubectl("get", "secrets", "-o", "yaml")
		helm(c, "uninstall", "certlatch", "--namespace=platform")
		Eventually(listed.asOperator(listed.probeSecret("any"))).Should(Succeed())
		Expect(listed.kubectl("get", "secrets", "-o", "yaml")).To(And(Equal(secrets), ContainSubstring("ledger-tls")))
		Expect(listed.set("ledger")()).To(beReady())
	})
})
