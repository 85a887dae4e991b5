package gitops

import (
	"os"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// argoSettings are what Argo CD's API server makes as it starts.
const argoSettings = `
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret}, stringData: {server.secretkey: for-tests}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// argoControllers are the real application controller and repo server, with Redis.
type argoControllers struct{ repo repository }

func startArgoControllers(repo repository, kubeconfig string) argoControllers {
	GinkgoHelper()
	repo.publish()
	repo.commit()

	for _, object := range ParseObjects(string(must.Get(os.ReadFile(variable("ARGO_INSTALL").path())))) {
		if slices.Contains([]string{"ConfigMap", "Secret"}, object.GetKind()) {
			object.SetNamespace(argoNamespace)
			Expect(kube.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("installer"))).To(Succeed())
		}
	}
	must.Get(kube.Kubectl(ctx, argoSettings, "apply", "--server-side", "-n", argoNamespace, "-f", "-"))
	// An earlier spec's Applications had the same names. What they left is not this one's to prune.
	kubectl("patch", "configmap", "argocd-cm", "-n", argoNamespace, "--patch", "data: {installationID: "+RandomName()+"}")

	const redis, repoServer = "127.0.0.1:6379", "127.0.0.1:8081"
	dir := GinkgoT().TempDir()
	env := []string{"KUBECONFIG=" + kubeconfig, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "HOME=" + dir, "TMPDIR=" + dir}
	runReal("redis", nil, "redis-server", "--bind", "127.0.0.1", "--port", "6379", "--save", "", "--dir", dir)
	runReal("argocd-repo-server", env, variable("ARGO_REPO_SERVER").path(), "--address=127.0.0.1", "--port=8081",
		"--metrics-address=127.0.0.1", "--redis", redis, "--disable-tls", "--client-ca-path=")
	awaitListener(redis)
	awaitListener(repoServer)
	runReal("argocd-application-controller", env, realArgoCD.path(), "--namespace", argoNamespace, "--redis", redis,
		"--repo-server", repoServer, "--repo-server-plaintext", "--commit-server=127.0.0.1:8086", "--persist-resource-health",
		// A new health message under the same health status shows only at a resync.
		"--app-resync=15", "--app-resync-jitter=0")
	return argoControllers{repo}
}

// push tells the controller of the commit, as a webhook does.
func (a argoControllers) push() {
	GinkgoHelper()
	a.repo.commit()
	kubectl("annotate", "applications", "--all", "--overwrite", "-n", argoNamespace, "argocd.argoproj.io/refresh=normal")
}

func (argoControllers) step() {}
