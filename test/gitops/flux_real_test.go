package gitops

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// fluxControllers are the real source-controller and kustomize-controller.
type fluxControllers struct {
	repo     repository
	revision string
}

func startFluxControllers(repo repository, kubeconfig string) *fluxControllers {
	GinkgoHelper()
	repo.publish()
	f := &fluxControllers{repo: repo, revision: repo.commit()}

	const storage = "127.0.0.1:9090"
	env := []string{"KUBECONFIG=" + kubeconfig, "RUNTIME_NAMESPACE=" + fluxNamespace, "TMPDIR=" + GinkgoT().TempDir()}
	runReal("source-controller", env, variable("FLUX_SOURCE_CONTROLLER").path(), "--metrics-addr=0", "--health-addr=0",
		"--storage-path", GinkgoT().TempDir(), "--storage-addr", storage, "--storage-adv-addr", storage)
	runReal("kustomize-controller", env, realFlux.path(), "--metrics-addr=0", "--health-addr=0",
		"--no-remote-bases", "--requeue-dependency=3s")
	awaitListener(storage)
	return f
}

func (f *fluxControllers) now() time.Time { return time.Now() }

// push tells source-controller of the commit, as a webhook does.
func (f *fluxControllers) push() {
	GinkgoHelper()
	f.revision = f.repo.commit()
	must.Get(kube.Kubectl(ctx, "", "annotate", "gitrepositories", "--all", "--overwrite", "-n", fluxNamespace,
		"reconcile.fluxcd.io/requestedAt="+f.revision))
}

func (f *fluxControllers) advance() map[string]string {
	GinkgoHelper()
	outcomes := map[string]string{}
	for _, k := range kustomizations() {
		ready := meta.FindStatusCondition(k.Status.Conditions, "Ready")
		switch {
		case ready == nil:
			outcomes[k.Metadata.Name] = behind
		case ready.Reason == "DependencyNotReady":
			outcomes[k.Metadata.Name] = ready.Message
		case !strings.HasSuffix(k.Status.LastAttemptedRevision, f.revision):
			outcomes[k.Metadata.Name] = behind
		case ready.Status == "True" && strings.HasSuffix(k.Status.LastAppliedRevision, f.revision):
			outcomes[k.Metadata.Name] = reconciled
		default:
			outcomes[k.Metadata.Name] = ready.Message
		}
	}
	return outcomes
}
