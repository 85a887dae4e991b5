// Package gitops applies the files in examples/argocd, examples/flux and examples/recipes to a real
// API server, on which bin/certlatch and cert-manager run. Argo CD, Flux, External Secrets and Sealed
// Secrets are stand-ins, unless variables name the real ones.
package gitops

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var (
	ctx  = context.Background()
	kube *cluster.Cluster
)

func TestGitOps(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	if realFlux.isSet() || realArgoCD.isSet() {
		// They wait out their own timeouts and retries, and Argo CD pauses for two seconds between waves.
		SetDefaultEventuallyTimeout(3 * time.Minute)
		SetDefaultEventuallyPollingInterval(2 * time.Second)
	}
	RunSpecs(t, "GitOps")
}

var _ = BeforeSuite(func() {
	kube = StartCluster(GinkgoTB(), cluster.Install("config/default"), cluster.CRDs(crds()...), operators.InstallCRDs(operators.All()...),
		cluster.Controller(), certmanager.Start, operators.Percona.Start(nil), cluster.AwaitGate)
})

func kubectl(args ...string) {
	GinkgoHelper()
	must.Get(kube.Kubectl(ctx, "", args...))
}
