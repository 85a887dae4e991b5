package cli

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestDocsHaveEveryCommandFlagAndReason(t *testing.T) {
	t.Parallel()
	g, page := NewWithT(t), ReadFile("docs", "reference/cli.md")
	commands := Submatches(`(?m)^  ([a-z]+)  +[A-Z]`, certlatch(t, "", "--help").Out)
	g.Expect(commands).To(ContainElements("check", "doctor"))

	var flags []string
	for _, command := range commands {
		if command != "help" {
			g.Expect(page).To(ContainSubstring("`certlatch " + command + "`"))
		}
		flags = append(flags, Submatches(`(?m)^  (?:-\w,|   ) (--[a-z-]+)`, certlatch(t, "", command, "--help").Out)...)
	}
	g.Expect(flags).To(HaveEach(BeElementOf(append(Submatches("`(--[a-z-]+)", page), "--help"))))
	findings := ReadFile("docs", "guides/check.md") + ReadFile("docs", "guides/troubleshoot.md")
	guides := ReadFile("docs", "guides/backup.md") + ReadFile("docs", "guides/rotate.md")
	g.Expect(Submatches("`(--[a-z-]+)", page+findings+guides)).To(HaveEach(BeElementOf(flags)))

	for _, folder := range []string{"check", "doctor", "review"} {
		reasons := Submatches(`[rR]eason\w+ += "(\w+)"`, ReadFile("internal", "cli", folder, folder+".go"))
		g.Expect(reasons).To(HaveEach(BeElementOf(Submatches("(?m)^\\| `(\\w+)` \\|", findings))))
	}
}

func documentedCommands(n namespace) {
	page := ReadFile("docs", "guides/check.md") + ReadFile("docs", "guides/troubleshoot.md") + ReadFile("docs", "reference/cli.md")
	n.Expect(ReadFile("test", "cli", "testdata", "scripts", "check-scylla.txtar")).To(ContainSubstring(Submatches("(?ms)^```text\n(.*?)^```", page)[0]))
	values := n.replacedPassword(1)
	for _, commands := range Submatches("(?ms)^```sh\n(.*?)^```", page) {
		n.RunShell(cluster.Path(), commands)
	}
	n.Expect(n.ExistingSecret("app-login-before").Data).To(HaveKeyWithValue("password", values[1]["password"]))
}
