package gitops

import (
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const exampleURL = "https://git.example.com/platform/certlatch.git"

// publish serves the repository over HTTP on loopback, and puts that address in the examples.
func (r repository) publish() {
	GinkgoHelper()
	server := httptest.NewServer(&cgi.Handler{
		Path: must.Get(exec.LookPath("git")), Args: []string{"http-backend"}, Root: "/certlatch.git",
		Env: []string{"GIT_PROJECT_ROOT=" + r.path(".git"), "GIT_HTTP_EXPORT_ALL=1"}, Stderr: GinkgoWriter,
	})
	DeferCleanup(server.Close)
	for _, file := range r.files("examples") {
		r.write(file, strings.ReplaceAll(r.read(file), exampleURL, server.URL+"/certlatch.git"))
	}
	r.git("init", "--initial-branch=main")
}

// commit returns the new revision, which it makes even if no file has changed.
func (r repository) commit() string {
	GinkgoHelper()
	r.git("add", "--all")
	r.git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message=Change the examples")
	return r.git("rev-parse", "HEAD")
}

func (r repository) git(args ...string) string {
	GinkgoHelper()
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = string(r)
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	output, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return strings.TrimSpace(string(output))
}
