package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// forbidden matches the tests' secret value, also in base64, and what could steer a terminal.
var forbidden = regexp.MustCompile(`hunter2|aHVudGVyM|[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}]`)

// outcome is what a command left behind.
type outcome struct {
	Code     int
	Out, Err string
}

func certlatch(t testing.TB, stdin string, args ...string) outcome {
	t.Helper()
	g := NewWithT(t)
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), cluster.Path("bin", "certlatch"), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); !errors.As(err, &exit) {
		g.Expect(err).NotTo(HaveOccurred())
	}
	g.Expect(forbidden.FindString(stdout.String() + stderr.String())).To(BeEmpty())
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// says matches an outcome by its exit code and by parts of its standard output.
func says(code int, parts ...string) OmegaMatcher {
	return gcustom.MakeMatcher(func(o outcome) (bool, error) {
		return o.Code == code && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(o.Out, part) }), nil
	}).WithTemplate("Exit code {{.Actual.Code}}:\n{{.Actual.Out}}{{.Actual.Err}}\nwanted {{.Data}}", fmt.Sprintf("%d, with %q", code, parts))
}

func omits(part string) OmegaMatcher { return HaveField("Out", Not(ContainSubstring(part))) }
