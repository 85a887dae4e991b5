package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

func readFile(elements ...string) string {
	return string(must.Get(os.ReadFile(cluster.Path(elements...))))
}

func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestDocsHaveEveryCommandFlagAndReason(t *testing.T) {
	t.Parallel()
	g, page := NewWithT(t), readFile("docs", "reference/cli.md")
	commands := matches(`(?m)^  ([a-z]+)  +[A-Z]`, certlatch(t, "", "--help").Out)
	g.Expect(commands).To(ContainElements("check", "doctor"))

	var flags []string
	for _, command := range commands {
		if command != "help" {
			g.Expect(page).To(ContainSubstring("`certlatch " + command + "`"))
		}
		flags = append(flags, matches(`(?m)^  (?:-\w,|   ) (--[a-z-]+)`, certlatch(t, "", command, "--help").Out)...)
	}
	g.Expect(flags).To(HaveEach(BeElementOf(append(matches("`(--[a-z-]+)", page), "--help"))))
	findings := readFile("docs", "reference/checks.md") + readFile("docs", "guides/troubleshoot.md")
	guides := readFile("docs", "guides/backup.md") + readFile("docs", "guides/rotate.md")
	g.Expect(matches("`(--[a-z-]+)", page+findings+guides)).To(HaveEach(BeElementOf(flags)))

	for _, folder := range []string{"check", "doctor", "review"} {
		reasons := matches(`[rR]eason\w+ += "(\w+)"`, readFile("internal", "cli", folder, folder+".go"))
		g.Expect(reasons).To(HaveEach(BeElementOf(matches("(?m)^\\| `(\\w+)` \\|", findings))))
	}
}

func documentedCommands(n namespace) {
	page := readFile("docs", "reference/checks.md") + readFile("docs", "guides/troubleshoot.md") + readFile("docs", "reference/cli.md")
	n.Expect(readFile("test", "cli", "testdata", "scripts", "check-scylla.txtar")).To(ContainSubstring(matches("(?ms)^```text\n(.*?)^```", page)[0]))
	values := n.replacedPassword(1)
	for _, commands := range matches("(?ms)^```sh\n(.*?)^```", page) {
		shell := exec.CommandContext(n.t.Context(), "bash", "-eo", "pipefail", "-c", strings.ReplaceAll(commands, "shop", n.name))
		shell.Dir = cluster.Path()
		shell.Env = append(shell.Environ(), "KUBECONFIG="+n.Kubeconfig, "KUBECACHEDIR="+filepath.Join(n.Dir, "cache"),
			fmt.Sprintf("PATH=%s:%s:%s", cluster.Path("bin"), os.Getenv("KUBEBUILDER_ASSETS"), os.Getenv("PATH")))
		output, err := shell.CombinedOutput()
		n.Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	n.Expect(n.data("app-login-before")).To(HaveKeyWithValue("password", values[1]["password"]))
}
