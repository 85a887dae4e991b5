package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var _ = Describe("A profile of one's own", func() {
	const guide = "docs/guides/profile.md"
	own := cluster.Path("examples", "dragonfly", "profile.yaml")
	manifests := func(flags ...string) string {
		return string(must.Get(kube.CLI(ctx, append([]string{"manifests"}, flags...)...).Output()))
	}

	DescribeTable("is not needed to print what Kustomize installs", func(folder string, flags ...string) {
		Expect(byName(manifests(flags...))).To(BeComparableTo(render(folder)))
	},
		Entry(nil, "config/default"),
		Entry(nil, "config/without-gate", "--without-gate"),
		Entry(nil, "examples/install", "--image=registry.example.com/certlatch:v0.1.0"),
	)

	It("gives the same installation through the chart, and only for its release", func() {
		RequiresPrograms(GinkgoTB(), "helm")
		values := filepath.Join(GinkgoT().TempDir(), "values.yaml")
		Expect(os.WriteFile(values, []byte(manifests("--profile", own, "-o", "values")), 0o600)).To(Succeed())
		flags := []string{"template", "certlatch", chart, "--namespace=platform", "--kube-version=1.30.0", "--values", values,
			"--set=gate.operatorServiceAccounts.dragonfly={renamed}"}
		got := byName(helm(kube, flags...))
		want := byName(manifests("--profile", own, "--namespace=platform", "--operator-account=dragonfly=renamed"))
		for _, name := range []string{"Namespace/platform", "CustomResourceDefinition/secretsets.certlatch.io"} {
			delete(got, name)
			delete(want, name)
		}
		// Each has a checksum of its own.
		for _, objects := range []map[string]*unstructured.Unstructured{got, want} {
			Expect(objects).To(HaveKey("ValidatingAdmissionPolicy/certlatch-dragonfly"))
			checksum := []string{"spec", "template", "metadata", "annotations", "certlatch.io/profiles"}
			deployment := objects["Deployment/platform/certlatch"].Object
			sum, _, _ := unstructured.NestedString(deployment, checksum...)
			Expect(sum).To(HaveLen(64))
			unstructured.RemoveNestedField(deployment, checksum...)
		}
		Expect(got).To(BeComparableTo(want))

		_, err := tryHelm(kube, append(flags, "--set=profiles.release=older")...)
		Expect(err).To(MatchError(ContainSubstring("these values are not from this release")))
	})

	It("works as the guide says, and does no harm once it is broken", Label("dragonfly"), func() {
		RequiresPrograms(GinkgoTB(), "helm")
		dragonfly := operators.Dragonfly
		c, dir := StartCluster(GinkgoTB(), operators.Run(dragonfly)), GinkgoT().TempDir()
		for _, folder := range []string{"examples", "config"} {
			Expect(os.Symlink(cluster.Path(folder), filepath.Join(dir, folder))).To(Succeed())
		}
		follow := func(commands ...string) string {
			GinkgoHelper()
			output, err := c.Command(ctx, dir, "bash", "-euo", "pipefail", "-c", strings.Join(commands, "")).CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s", output)
			return string(output)
		}
		steps := CodeBlocks("sh", guide)
		Expect(strings.Join(CodeBlocks("yaml", guide), "\n")).To(Equal(ReadFile("examples/dragonfly/profile.yaml")))
		Expect(follow(steps[0])).To(ContainAll("carts-login", "carts-tls", "Clean"))
		alone := slices.DeleteFunc(CodeBlocks("sh", "docs/guides/install.md"), func(block string) bool { return !strings.HasPrefix(block, "certlatch manifests") })
		Expect(follow(alone...)).To(ContainSubstring("deployment.apps/certlatch created"))
		Expect(follow(steps[1], steps[2])).To(ContainSubstring("certlatch-dragonfly created"))

		By("mounting the ConfigMap as the kubelet would, with a broken profile beside it")
		var files corev1.ConfigMap
		Expect(c.Client.Get(ctx, client.ObjectKey{Namespace: "certlatch-system", Name: "certlatch-profiles"}, &files)).To(Succeed())
		good, mount := files.Data["dragonfly.yaml"], filepath.Join(dir, "profiles")
		broken := strings.Replace(good, "status.?phase", "staus.?phase", 1)
		start := func(dragonfly string) {
			Expect(cluster.WriteFiles(mount, map[string][]byte{"dragonfly.yaml": []byte(dragonfly), "another.yaml": []byte("kind: [")})).To(Succeed())
			Expect(c.RestartController(ctx, "--profile", mount)).To(Succeed())
		}
		must.Get(c.Kubectl(ctx, "", "wait", "crd/secretsets.certlatch.io", "--for=condition=Established"))
		start(good)
		Expect(c.Do(ctx, cluster.AwaitGate)).To(Succeed())
		Expect(follow(steps[3])).To(ContainSubstring("(SecretSet carts): Released"))
		Expect(c.ControllerLog()).To(ContainSubstring("another.yaml:1: this is not YAML"))
		answer, _ := c.Kubectl(ctx, "", "auth", "can-i", "--as=system:serviceaccount:certlatch-system:certlatch", "create", "validatingadmissionpolicies")
		Expect(answer).To(HaveSuffix("no\n"))

		By("holding a database that comes first")
		ns := gatedIn(c)
		ns.Apply(ExampleFile("dragonfly/database"))
		Eventually(ns.WritesBy).WithArguments(dragonfly.Account, func(w cluster.Request) bool {
			return strings.Contains(w.Response.Message, "Dragonfly/carts is held")
		}).ShouldNot(BeEmpty())
		Expect(ns.StatefulSets()).To(BeEmpty())
		ns.Apply(ExampleFile("dragonfly/secretset"))
		Eventually(ns.StatefulSets).Should(HaveLen(1))
		Expect(ns.Data("carts-login")).To(HaveKeyWithValue("password", HaveLen(32)))
		Expect(ns.TryApply(ExampleFile("dragonfly/database", "carts-tls", "another"))).To(MatchError(ContainSubstring("is frozen")))

		By("restarting it through the profile's field, and no other")
		as, db := asControllerIn(c, "certlatch-system"), dragonfly.Database(ns.Name, "carts")
		Expect(as.Patch(ctx, db, MergePatch("spec: {image: other}"))).To(MatchError(ContainSubstring("ControllerLimited")))
		ns.Annotate(ns.Set("carts"), v1alpha1.RenewAnnotation, "now")
		Eventually(func() []appsv1.StatefulSet {
			Expect(dragonfly.Bootstrap(ctx, c, ns.Name, "carts")).To(Succeed())
			return ns.StatefulSets()
		}).Should(ConsistOf(HaveField("Spec.Template.Annotations", HaveKey("certlatch.io/revision"))))

		By("keeping its release while the profile is broken")
		password := ns.Data("carts-login")
		start(broken)
		refusal := c.CLI(ctx, "manifests", "--profile", "profile.yaml")
		refusal.Dir = dir
		Expect(os.WriteFile(filepath.Join(dir, "profile.yaml"), []byte(strings.Replace(ReadFile("examples/dragonfly/profile.yaml"), "status.?", "staus.?", 1)), 0o600)).To(Succeed())
		output, _ := refusal.CombinedOutput()
		Expect(string(output)).To(Equal(CodeBlocks("text", guide)[0]))
		ns.EventuallySet("carts").Should(HaveCondition("Ready", "False", "InvalidSpec", "Dragonfly is not supported", "was refused"))
		ns.ApplySet("ledger", "database: {kind: StatefulSet, name: ledger}")
		Eventually(ns.Annotations).Should(HaveKeyWithValue("certlatch.io/expected", ContainSubstring("ledger")))
		Expect(ns.Annotations()).To(HaveKeyWithValue("certlatch.io/released", ContainSubstring("Dragonfly.dragonflydb.io/carts/")))
		workload := ns.StatefulSets()[0]
		ns.Delete(&workload)
		Eventually(ns.StatefulSets).Should(ConsistOf(HaveField("UID", Not(Equal(workload.UID)))))

		ns.deleteSecrets("carts-login")
		start(good)
		ns.EventuallyData("carts-login").Should(Equal(password))
	})
})
