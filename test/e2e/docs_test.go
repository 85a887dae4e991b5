package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/percona"
)

func readFile(elements ...string) string {
	GinkgoHelper()
	return string(must.Get(os.ReadFile(cluster.Path(elements...))))
}

func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func blocks(language, page string) []string {
	return matches("(?ms)^```"+language+"\n(.*?)^```", readFile(page))
}

func fieldsOf(schema apiextensionsv1.JSONSchemaProps) []string {
	if schema.Items != nil {
		return fieldsOf(*schema.Items.Schema)
	}
	var fields []string
	for name, property := range schema.Properties {
		if fields = append(fields, name); name != "conditions" {
			Expect(property.Description).NotTo(BeEmpty(), name)
			fields = append(fields, fieldsOf(property)...)
		}
	}
	return fields
}

var _ = Describe("The docs", func() {
	It("have every field and reason", func() {
		var crd apiextensionsv1.CustomResourceDefinition
		Expect(yaml.Unmarshal([]byte(readFile("config/crd/certlatch.io_secretsets.yaml")), &crd)).To(Succeed())
		root, reference := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties, readFile("docs/reference/api.md")
		for _, field := range append(fieldsOf(root["spec"]), fieldsOf(root["status"])...) {
			Expect(reference).To(MatchRegexp("`" + field + "[`:]"))
		}
		for _, reason := range matches(`Reason\w+ += "(\w+)"`, readFile("api/v1alpha1/status.go")) {
			Expect(readFile("docs/reference/reasons.md")).To(ContainSubstring("| `" + reason + "` |"))
		}
	})

	It("have manifests that certlatch takes", func() {
		// The manual release has a namespace of its own. It lets the operator make the Secrets that the
		// README's set waits for, so together they would end as whoever is faster decides.
		ns, skipped := gatedNamespace(), gatedNamespace()
		for page, where := range map[string]namespace{"README.md": ns, "docs/reference/api.md": ns, "docs/guides/keystores.md": ns, "docs/reference/gate.md": skipped} {
			Expect(blocks("yaml", page)).To(HaveLen(1))
			must.Get(where.Kubectl(ctx, strings.ReplaceAll(blocks("yaml", page)[0], "shop", where.name), "apply", "-f", "-"))
		}
		ns.applyDatabase()
		Eventually(ns.set("carts")).Should(waitBecause("WaitingForSecret", "2 of 3"))
		Eventually(ns.set("orders")).Should(beHeld("WaitingForSecret", "2 of 5"))
		Eventually(ns.set("search")).Should(waitBecause("WaitingForSecret", "1 of 2"))

		skipped.applyDatabase()
		Eventually(skipped.statefulSets).Should(HaveLen(2))
		skipped.applySet("ledger", "database: {kind: StatefulSet, name: ledger}, secrets: [{name: never-written, role: password}]")
		// Once it had a pod, certlatch would release it as a running database, with another reason.
		skipped.apply(example("../statefulset/statefulset", "serviceName: ledger", "serviceName: ledger\n  replicas: 0"))
		Eventually(skipped.set("ledger")).Should(haveCondition("Released", "True", "ManuallyReleased"))
	})

	It("have commands that get a newcomer started", func() {
		requiresHelm()
		requiresControllerManager()
		c := must.Get(cluster.Start(ctx))
		DeferCleanup(c.Stop)
		Expect(percona.InstallCRDs(c)).To(Succeed())
		Expect(operators.InstallCRDs(c)).To(Succeed())
		DeferCleanup(must.Get(certmanager.Start(ctx, c)))

		// follow runs commands beside a copy of the examples that is for a namespace, and returns their output.
		follow := func(namespace string, commands ...string) string {
			GinkgoHelper()
			script := fmt.Sprintf("cp -r %[1]q/examples %[1]q/config .\nsed -i.bak s/shop/%[2]s/g examples/*/*.yaml\n", cluster.Path(), namespace) +
				strings.ReplaceAll(strings.Join(commands, ""), "shop", namespace)
			shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script)
			shell.Dir = GinkgoT().TempDir()
			shell.Env = append(shell.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.Dir,
				fmt.Sprintf("PATH=%s:%s:%s", cluster.Path("bin"), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")))
			output, err := shell.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s", output)
			return string(output)
		}

		By("following the quickstart, whose first step test/release covers")
		const quickstart = "docs/start/quickstart.md"
		steps := blocks("sh", quickstart)
		Expect(steps[0]).To(ContainSubstring("make image"))
		follow("shop", steps[1])
		// This stands in for the kubelet.
		must.Get(c.Kubectl(ctx, "", "wait", "crd/secretsets.certlatch.io", "--for=condition=Established"))
		must.Get(c.RunController(ctx))
		Expect(c.AwaitGate(ctx)).To(Succeed())
		Expect(follow("shop", steps[2:]...)).To(containAll(blocks("text", quickstart)))

		By("following the page of each database")
		Expect(follow("shop", blocks("sh", "docs/databases/percona.md")...)).To(ContainSubstring("(SecretSet orders): Released"))
		for _, name := range []string{"cloudnativepg", "scylla", "cassandra", "k8ssandra", "statefulset"} {
			Expect(follow(name, blocks("sh", "docs/databases/"+name+".md")...)).To(MatchRegexp(`\(SecretSet \w+\): Released`))
		}

		By("installing and uninstalling with Kustomize, and then with Helm")
		with := func(program string) []string {
			return slices.DeleteFunc(blocks("sh", "docs/guides/install.md"), func(block string) bool { return !strings.HasPrefix(block, program) })
		}
		Expect(follow("shop", with("kubectl")...)).To(ContainSubstring(`"secretsets.certlatch.io" deleted`))
		Expect(follow("shop", with("helm")...)).To(ContainSubstring(`release "certlatch" uninstalled`))
	})
})
