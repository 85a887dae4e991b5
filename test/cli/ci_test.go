package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const (
	ciGuide = "docs/guides/ci.md"

	blogDatabase = `apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: blog, namespace: shop}
spec:
  instances: 1
  bootstrap: {initdb: {database: blog, owner: blog, secret: {name: blog-login}}}
`
	blogLogin = `# The application's login.
apiVersion: v1
kind: Secret
metadata: {name: blog-login, namespace: shop, labels: {cnpg.io/reload: "true"}}
type: kubernetes.io/basic-auth
stringData: {username: blog, password: "hunter2"}
`
)

var blogLoginWithNewline = strings.Replace(blogLogin, "hunter2", `hunter2\n`, 1)

// checkout is a git repository, with a home of its own so that nobody's settings apply.
type checkout struct {
	t         *testing.T
	dir, home string
}

func newCheckout(t *testing.T, files map[string]string) checkout {
	c := checkout{t, t.TempDir(), t.TempDir()}
	for name, content := range files {
		c.write(name, content)
	}
	NewWithT(t).Expect(c.run("git init -q && git config user.name Test && git config user.email test@example.com && git add .")).To(says(0))
	return c
}

func (c checkout) write(name, content string) {
	must.Do(os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o700))
	must.Do(os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600))
}

// run uses the shell as GitHub does, and has all the output in Out.
func (c checkout) run(script string) outcome {
	cmd := exec.CommandContext(c.t.Context(), "bash", "-e", "-c", script)
	cmd.Dir = c.dir
	cmd.Env = []string{"HOME=" + c.home, "RUNNER_TEMP=" + c.home, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + cluster.Path("bin") + ":" + os.Getenv("PATH")}
	printed, err := cmd.CombinedOutput()
	if exit := new(*exec.ExitError); !errors.As(err, exit) {
		must.Do(err)
	}
	NewWithT(c.t).Expect(forbidden.Find(printed)).To(BeEmpty())
	return outcome{Code: cmd.ProcessState.ExitCode(), Out: string(printed)}
}

func TestThePreCommitHookStopsACommit(t *testing.T) {
	RequiresPrograms(t, "git", "pre-commit")
	t.Parallel()
	g := NewWithT(t)
	hooks := newCheckout(t, map[string]string{".pre-commit-hooks.yaml": ReadFile(".pre-commit-hooks.yaml")})
	g.Expect(hooks.run("git commit -qm hooks && git tag v0.1.0")).To(says(0))
	repo := newCheckout(t, map[string]string{
		".pre-commit-config.yaml": strings.Replace(CodeBlocks("yaml", ciGuide)[0], "https://git.example.com/platform/certlatch.git", hooks.dir, 1),
		"blog/database.yaml":      blogDatabase,
		"blog/login.yaml":         blogLogin,
		"archive/old.yaml":        strings.ReplaceAll(blogDatabase+"---\n"+blogLoginWithNewline, "shop", "old"),
		"README.md":               "The blog.",
	})
	g.Expect(repo.run("pre-commit install && git commit -m first")).To(says(0, "certlatch check", "Passed"))

	// The database's file is not in the commit, and git is not run from the top.
	repo.write("blog/login.yaml", blogLoginWithNewline)
	g.Expect(repo.run("cd blog && git commit -am second")).To(says(1, "blog/login.yaml:2: error: ", "white space"))

	// What counts is what is staged.
	g.Expect(repo.run("git add .")).To(says(0))
	repo.write("blog/login.yaml", blogLogin)
	g.Expect(repo.run("git commit -m second")).To(says(1, "white space"))

	// This commit has no file at all that a hook could be given.
	repo.write("blog/login.yaml", strings.Replace(blogLogin, "blog-login", "blog-logn", 1))
	g.Expect(repo.run("git commit --no-verify -qam typo && git rm -q README.md && git commit -m third")).To(says(1, "blog/database.yaml:6: error: "))
}

func TestTheTwoHooksDifferOnlyInWhereTheProgramComesFrom(t *testing.T) {
	t.Parallel()
	var hooks []map[string]any
	must.Do(yaml.Unmarshal([]byte(ReadFile(".pre-commit-hooks.yaml")), &hooks))
	g := NewWithT(t)
	g.Expect(hooks).To(HaveExactElements(HaveKeyWithValue("language", "golang"), HaveKeyWithValue("language", "system")))
	for _, hook := range hooks {
		g.Expect(ReadFile(ciGuide)).To(ContainSubstring("| `%s` |", hook["id"]))
		for _, field := range []string{"id", "description", "language"} {
			delete(hook, field)
		}
	}
	g.Expect(hooks[0]).To(Equal(hooks[1]))
}

// sarifResults returns the rule, the level and the place of each result, but for notes.
func sarifResults(g Gomega, text string) (found []string) {
	var log struct {
		Version string
		Runs    []struct {
			Results []struct {
				RuleID, Level string
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine json.Number }
					}
				}
			}
		}
	}
	g.Expect(json.Unmarshal([]byte(text), &log)).To(Succeed())
	g.Expect(log.Version).To(Equal("2.1.0"))
	// Without the list, GitHub would not close the alerts of what was put right.
	g.Expect(log.Runs[0].Results).NotTo(BeNil())
	for _, result := range log.Runs[0].Results {
		if at := result.Locations[0].PhysicalLocation; result.Level != "note" {
			found = append(found, strings.Join([]string{result.RuleID, result.Level, at.ArtifactLocation.URI, at.Region.StartLine.String()}, " "))
		}
	}
	return found
}

func TestTheWorkflowUploadsTheFindingsAndThenFails(t *testing.T) {
	RequiresPrograms(t, "git")
	t.Parallel()
	g := NewWithT(t)
	steps := Submatches(`(?m)run: (certlatch .*)$`, CodeBlocks("yaml", ciGuide)[1])
	g.Expect(steps).To(HaveLen(2))
	write, judge := steps[0]+"\ncat $RUNNER_TEMP/certlatch.sarif", steps[1]
	repo := newCheckout(t, map[string]string{
		"my blog/database.yaml": blogDatabase, "my blog/login.yaml": blogLogin,
		".certlatch/test/faulty.yaml": strings.ReplaceAll(blogDatabase+"---\n"+blogLoginWithNewline, "shop", "test"),
	})
	g.Expect(sarifResults(g, repo.run(write).Out)).To(BeEmpty())
	g.Expect(repo.run(judge)).To(says(0))

	repo.write("my blog/login.yaml", blogLoginWithNewline)
	g.Expect(sarifResults(g, repo.run(write).Out)).To(ConsistOf("InvalidSecret error my%20blog/login.yaml 2"))
	g.Expect(repo.run(judge)).To(says(1))

	g.Expect(sarifResults(g, repo.run(`cd "my blog" && certlatch check -f . -o sarif`).Out)).To(ConsistOf("InvalidSecret error my%20blog/login.yaml 2"))
	piped := repo.run(`certlatch check -f "my blog/database.yaml" -f - -o sarif < "my blog/login.yaml"`)
	g.Expect(piped.Code).To(Equal(1))
	g.Expect(sarifResults(g, piped.Out)).To(ConsistOf("InvalidSecret error %3Cstdin%3E 2"))

	// An upload of nothing would close every alert.
	g.Expect(repo.run(strings.Replace(write, "-f .", "-f absent", 1))).To(says(1, "absent"))
}

func TestOnlyCheckWritesSARIF(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"doctor", "status"} {
		NewWithT(t).Expect(certlatch(t, "", command, "-o", "sarif").Err).To(ContainSubstring("use text or json"))
	}
	clean := certlatch(t, "", "check", "-f", cluster.Path("examples", "cloudnativepg"), "-o", "sarif")
	NewWithT(t).Expect(sarifResults(NewWithT(t), clean.Out)).To(BeEmpty())
}
