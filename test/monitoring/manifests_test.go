package monitoring

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

type manifest struct {
	Kind     string
	Metadata struct {
		Name, Namespace     string
		Labels, Annotations map[string]string
	}
	Spec     json.RawMessage
	Data     map[string]string
	RoleRef  struct{ Name string }
	Subjects []struct{ Name, Namespace string }
}

// render builds the folder as kubectl apply -k does, and returns the objects by kind.
func render(t *testing.T) map[string]manifest {
	g := NewWithT(t)
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	g.Expect(assets).NotTo(BeEmpty(), "KUBEBUILDER_ASSETS is not set; use make test, which installs kubectl")
	kustomize := exec.CommandContext(t.Context(), filepath.Join(assets, "kubectl"), "kustomize", cluster.Path(folder))
	kustomize.Stderr = t.Output()
	rendered, err := kustomize.Output()
	g.Expect(err).NotTo(HaveOccurred())

	objects := map[string]manifest{}
	for document := range strings.SplitSeq(string(rendered), "\n---\n") {
		object := decode[manifest](t, document+"\n")
		g.Expect(objects).NotTo(HaveKey(object.Kind))
		objects[object.Kind] = object
	}
	return objects
}

func TestKustomizeShipsTheTestedRulesAndDashboard(t *testing.T) {
	g := NewWithT(t)
	objects := render(t)
	g.Expect(objects["PrometheusRule"].Spec).To(MatchYAML(ReadFile(folder+"alerts.yaml")), "run make generate")
	g.Expect(objects["ConfigMap"].Data).To(HaveKeyWithValue("certlatch.json", ReadFile(folder+"dashboard.json")))
	g.Expect(objects["ConfigMap"].Metadata.Labels).To(HaveKeyWithValue("grafana_dashboard", "1"))
}

func TestServiceMonitorScrapesAsAMetricsReader(t *testing.T) {
	g := NewWithT(t)
	objects := render(t)
	monitor, token, account, binding := objects["ServiceMonitor"], objects["Secret"], objects["ServiceAccount"], objects["ClusterRoleBinding"]
	spec := decode[struct {
		Selector  struct{ MatchLabels map[string]string }
		JobLabel  string
		Endpoints []struct {
			Port, Scheme  string
			HonorLabels   bool
			Authorization struct{ Credentials struct{ Name, Key string } }
		}
	}](t, string(monitor.Spec))

	g.Expect(spec.Selector.MatchLabels[spec.JobLabel]).To(Equal("certlatch"), `the queries select job="certlatch"`)
	g.Expect(spec.Endpoints).To(ConsistOf(And(
		HaveField("Port", "metrics"), HaveField("Scheme", "https"), HaveField("HonorLabels", true),
		HaveField("Authorization.Credentials.Name", token.Metadata.Name), HaveField("Authorization.Credentials.Key", "token"))))
	g.Expect([]manifest{monitor, token, account}).To(HaveEach(HaveField("Metadata.Namespace", "certlatch-system")))
	g.Expect(token.Metadata.Annotations).To(HaveKeyWithValue("kubernetes.io/service-account.name", account.Metadata.Name))
	g.Expect(binding.Subjects).To(ConsistOf(And(HaveField("Name", account.Metadata.Name), HaveField("Namespace", "certlatch-system"))))
	g.Expect(binding.RoleRef.Name).To(Equal("certlatch-metrics-reader"))
}

func TestScrapeConfigurationInTheManualIsValid(t *testing.T) {
	_, rest, found := strings.Cut(ReadFile(manual), "```yaml\n# prometheus.yml\n")
	NewWithT(t).Expect(found).To(BeTrue())
	example, _, _ := strings.Cut(rest, "```")
	config := decode[map[string]any](t, example)
	// Debian builds promtool without Kubernetes discovery.
	for _, job := range config["scrape_configs"].([]any) {
		delete(job.(map[string]any), "kubernetes_sd_configs")
	}
	promtool(t, "check", "config", "--syntax-only", temporaryYAML(t, config))
}
