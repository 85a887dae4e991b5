// Package release tests the image, the archives and go install through the commands that users run.
package release

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const (
	version = "v1.2.3-rc.1"
	host    = runtime.GOOS + "/" + runtime.GOARCH
)

var (
	// As make names it, for a checkout that is reached through a link.
	root    = must.Get(filepath.EvalSymlinks(must.Get(filepath.Abs("../.."))))
	quickGo = "RELEASE_GO=" + must.Get(filepath.Abs("testdata/quick-go"))
	echoGo  = "RELEASE_GO=" + must.Get(filepath.Abs("testdata/echo-go"))
)

// command prepares a program to run in dir. The caller's release settings, registry logins and git
// configuration are left out, so that a test can neither push nor sign anything for real.
func command(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	settings := []string{"MAKEFLAGS", "MAKELEVEL", "IMAGE_REPOSITORY", "IMAGE_PLATFORMS", "BASE_IMAGE", "PLATFORMS", "VERSION", "COMMIT", "DIST"}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(settings, name) || strings.HasPrefix(name, "KO_") || strings.HasPrefix(name, "GIT_")
	})
	cmd.Env = append(cmd.Env, "DOCKER_CONFIG="+t.TempDir())
	if dir != root {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
	}
	return cmd
}

// output runs a command that must succeed, and returns its standard output.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	return output(t, command(t, dir, program, args...))
}

// refusal runs a make that must fail, and returns what it printed.
func refusal(t *testing.T, args ...string) string {
	t.Helper()
	printed, err := command(t, root, "make", args...).CombinedOutput()
	NewWithT(t).Expect(err).To(HaveOccurred(), "%s", printed)
	return string(printed)
}

// checkoutCommit returns the commit that a release of this checkout must name.
func checkoutCommit(t *testing.T) string {
	t.Helper()
	commit := run(t, root, "git", "rev-parse", "HEAD")
	if run(t, root, "git", "status", "--porcelain", "--untracked-files=no") != "" {
		commit += "-dirty"
	}
	return commit
}

func versionLine(version, commit string) string {
	return fmt.Sprintf("certlatch %s (commit %s, %s, %s)", version, commit, runtime.Version(), host)
}

func expectStatic(t *testing.T, binary []byte, architecture string) {
	t.Helper()
	g := NewWithT(t)
	file := must.Get(elf.NewFile(bytes.NewReader(binary)))
	g.Expect(file.Machine).To(Equal(map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[architecture]))
	g.Expect(file.ImportedLibraries()).To(BeEmpty(), "the binary needs shared libraries")
	g.Expect(file.Section(".debug_info") == nil).To(BeTrue(), "the binary is not stripped")
}
