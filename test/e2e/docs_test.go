package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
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
	It("link only to what exists", func() {
		for _, page := range append(must.Get(filepath.Glob(cluster.Path("docs", "*", "*.md"))), cluster.Path("README.md"), cluster.Path("CONTRIBUTING.md"), cluster.Path("CHANGELOG.md")) {
			for _, link := range matches(`\]\(([^)#:]+)[#)]`, string(must.Get(os.ReadFile(page)))) {
				Expect(filepath.Join(filepath.Dir(page), link)).To(BeAnExistingFile(), page)
			}
		}
	})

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
		skipped.apply(example("../statefulset/statefulset"))
		Eventually(skipped.set("ledger")).Should(haveCondition("Released", "True", "ManuallyReleased"))
	})

	It("have commands that get a newcomer started", func() {
		requiresHelm()
		requiresControllerManager()
		c := must.Get(cluster.Start(ctx))
		DeferCleanup(c.Stop)
		Expect(percona.InstallCRDs(c)).To(Succeed())
		DeferCleanup(must.Get(certmanager.Start(ctx, c)))

		var transcript strings.Builder
		for i, commands := range blocks("sh", "docs/start/quickstart.md") {
			shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", commands)
			shell.Dir, shell.Stdout, shell.Stderr = cluster.Path(), &transcript, &transcript
			shell.Env = append(shell.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.Dir,
				fmt.Sprintf("PATH=%s:%s:%s", cluster.Path("bin"), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")))
			Expect(shell.Run()).To(Succeed(), transcript.String)
			if i == 0 {
				// This stands in for the kubelet.
				must.Get(c.Kubectl(ctx, "", "wait", "crd/secretsets.certlatch.io", "--for=condition=Established"))
				must.Get(c.RunController(ctx))
			}
		}
		Expect(transcript.String()).To(containAll([]string{"(SecretSet orders): Released", `release "certlatch" uninstalled`}))
	})
})
