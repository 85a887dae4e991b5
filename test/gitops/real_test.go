package gitops

import (
	"net"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// variable is an environment variable that names a real part.
type variable string

// Each of these puts a project's real controllers in the place of its stand-in.
const (
	realFlux            variable = "FLUX_KUSTOMIZE_CONTROLLER"
	realArgoCD          variable = "ARGO_APPLICATION_CONTROLLER"
	realExternalSecrets variable = "EXTERNAL_SECRETS_CONTROLLER"
	realSealedSecrets   variable = "SEALED_SECRETS_CONTROLLER"
)

func (v variable) isSet() bool { return os.Getenv(string(v)) != "" }

func (v variable) path() string {
	GinkgoHelper()
	Expect(v.isSet()).To(BeTrue(), "%s is not set; see docs/develop/testing.md", v)
	return os.Getenv(string(v))
}

func (v variable) paths() []string {
	GinkgoHelper()
	return filepath.SplitList(v.path())
}

// crds lists the stand-ins for the projects' CRDs, and after them the real ones that replace them.
func crds() []string {
	GinkgoHelper()
	paths := []string{"testdata/crds.yaml"}
	for controller, definitions := range map[variable]variable{
		realFlux: "FLUX_CRDS", realArgoCD: "ARGO_INSTALL",
		realExternalSecrets: "EXTERNAL_SECRETS_CRDS", realSealedSecrets: "SEALED_SECRETS_CRDS",
	} {
		if controller.isSet() {
			paths = append(paths, definitions.paths()...)
		}
	}
	return paths
}

// runReal runs another project's program until the spec ends. A failed spec shows the end of its log.
func runReal(name string, env []string, program string, args ...string) {
	GinkgoHelper()
	Expect(cluster.RequireIsolation()).To(Succeed())
	process := must.Get(kube.Run(ctx, name, env, program, args...))
	DeferCleanup(func() {
		process.Stop()
		if lines := strings.Split(process.Log(), "\n"); CurrentSpecReport().Failed() {
			AddReportEntry(name, strings.Join(lines[max(len(lines)-20, 0):], "\n"))
		}
	})
}

// awaitListener returns once a program that has just been started takes connections.
func awaitListener(address string) {
	GinkgoHelper()
	Eventually(func() error {
		connection, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	}).Should(Succeed())
}
