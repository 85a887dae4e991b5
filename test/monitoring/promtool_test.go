// Package monitoring tests config/monitoring with the real promtool and kubectl.
package monitoring

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const (
	folder = "config/monitoring/"
	manual = "docs/reference/metrics.md"
)

// promtool runs a check that must pass.
func promtool(t *testing.T, args ...string) {
	t.Helper()
	RequiresPrograms(t, "promtool")
	if printed, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil {
		t.Fatalf("promtool %v: %v\n%s", args, err, printed)
	}
}

func decode[T any](t *testing.T, document string) (value T) {
	t.Helper()
	NewWithT(t).Expect(yaml.Unmarshal([]byte(document), &value)).To(Succeed())
	return value
}

// temporaryYAML returns a file that holds value.
func temporaryYAML(t *testing.T, value any) string {
	t.Helper()
	g := NewWithT(t)
	content, err := yaml.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	file := filepath.Join(t.TempDir(), "input.yaml")
	g.Expect(os.WriteFile(file, content, 0o600)).To(Succeed())
	return file
}
