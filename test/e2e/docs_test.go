package e2e

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

func fieldsOf(schema apiextensionsv1.JSONSchemaProps) []string {
	if schema.Items != nil {
		return fieldsOf(*schema.Items.Schema)
	}
	var fields []string
	for name, property := range schema.Properties {
		fields = append(fields, name)
		if name != "conditions" {
			Expect(property.Description).NotTo(BeEmpty(), name)
			fields = append(fields, fieldsOf(property)...)
		}
	}
	return fields
}

var _ = Describe("The docs", func() {
	It("have every field and reason", func() {
		var crd apiextensionsv1.CustomResourceDefinition
		Expect(yaml.Unmarshal([]byte(ReadFile("config/crd/certlatch.io_secretsets.yaml")), &crd)).To(Succeed())
		root, reference := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties, ReadFile("docs/reference/api.md")
		for _, field := range append(fieldsOf(root["spec"]), fieldsOf(root["status"])...) {
			Expect(reference).To(MatchRegexp("`" + field + "[`:]"))
		}
		for _, reason := range Submatches(`Reason\w+ += "(\w+)"`, ReadFile("api/v1alpha1/status.go")) {
			Expect(ReadFile("docs/reference/reasons.md")).To(ContainSubstring("| `" + reason + "` |"))
		}
	})

	It("have manifests that certlatch takes", func() {
		// The manual release has a namespace of its own. It lets the operator make the Secrets that the
		// README's set waits for, so together they would end as whoever is faster decides.
		ns, skipped := gatedNamespace(), gatedNamespace()
		for page, where := range map[string]namespace{"README.md": ns, "docs/reference/api.md": ns, "docs/guides/keystores.md": ns, "docs/reference/gate.md": skipped} {
			Expect(CodeBlocks("yaml", page)).To(HaveLen(1))
			must.Get(where.Kubectl(ctx, strings.ReplaceAll(CodeBlocks("yaml", page)[0], "shop", where.Name), "apply", "-f", "-"))
		}
		ns.applyDatabase()
		ns.EventuallySet("carts").Should(waitBecause("WaitingForSecret", "2 of 3"))
		ns.EventuallySet("orders").Should(beHeld("WaitingForSecret", "2 of 5"))
		ns.EventuallySet("search").Should(waitBecause("WaitingForSecret", "1 of 2"))

		skipped.applyDatabase()
		Eventually(skipped.StatefulSets).Should(HaveLen(2))
		skipped.ApplySet("ledger", "database: {kind: StatefulSet, name: ledger}, secrets: [{name: never-written, role: password}]")
		// Once it had a pod, certlatch would release it as a running database, with another reason.
		skipped.Apply(ExampleFile("statefulset/statefulset", "serviceName: ledger", "serviceName: ledger\n  replicas: 0"))
		skipped.EventuallySet("ledger").Should(HaveCondition("Released", "True", "ManuallyReleased"))
	})

	It("have commands that get a newcomer started", func() {
		RequiresPrograms(GinkgoTB(), "helm")
		requiresControllerManager()
		c := StartCluster(GinkgoTB(), operators.InstallCRDs(operators.All()...), certmanager.Start)

		// follow runs commands beside a copy of the examples that is for a namespace, and returns their output.
		follow := func(namespace string, commands ...string) string {
			GinkgoHelper()
			script := fmt.Sprintf("cp -r %[1]q/examples %[1]q/config .\nsed -i.bak s/shop/%[2]s/g examples/*/*.yaml\n", cluster.Path(), namespace) +
				strings.ReplaceAll(strings.Join(commands, ""), "shop", namespace)
			shell := c.Command(ctx, GinkgoT().TempDir(), "bash", "-euo", "pipefail", "-c", script)
			output, err := shell.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s", output)
			return string(output)
		}

		By("following the quickstart, whose first step test/release covers")
		const quickstart = "docs/start/quickstart.md"
		steps := CodeBlocks("sh", quickstart)
		Expect(steps[0]).To(ContainSubstring("make image"))
		follow("shop", steps[1])
		// This stands in for the kubelet.
		must.Get(c.Kubectl(ctx, "", "wait", "crd/secretsets.certlatch.io", "--for=condition=Established"))
		Expect(c.Do(ctx, cluster.Controller(), cluster.AwaitGate)).To(Succeed())
		Expect(follow("shop", steps[2:]...)).To(ContainAll(CodeBlocks("text", quickstart)...))

		By("following the page of each database")
		Expect(follow("shop", CodeBlocks("sh", "docs/databases/percona.md")...)).To(ContainSubstring("(SecretSet orders): Released"))
		for _, name := range []string{"xtradb", "cloudnativepg", "zalando", "crunchy", "mariadb", "rabbitmq", "scylla", "cassandra", "k8ssandra", "statefulset"} {
			Expect(follow(name, CodeBlocks("sh", "docs/databases/"+name+".md")...)).To(MatchRegexp(`\(SecretSet \w+\): Released`))
		}

		By("installing and uninstalling with Kustomize, and then with Helm")
		with := func(program string) []string {
			return slices.DeleteFunc(CodeBlocks("sh", "docs/guides/install.md"), func(block string) bool { return !strings.HasPrefix(block, program) })
		}
		Expect(follow("shop", with("kubectl")...)).To(ContainSubstring(`"secretsets.certlatch.io" deleted`))
		Expect(follow("shop", with("helm")...)).To(ContainSubstring(`release "certlatch" uninstalled`))
	})
})
