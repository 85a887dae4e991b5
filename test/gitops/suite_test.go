// Package gitops applies the files in examples/argocd, examples/flux and examples/recipes to a real
// API server, on which bin/certlatch and cert-manager run.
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
	RunSpecs(t, "GitOps")
}

var _ = BeforeSuite(func() {
	kube = StartCluster(GinkgoTB(), cluster.Install("config/default"), cluster.CRDs("testdata/crds.yaml"), cluster.Controller(),
		certmanager.Start, operators.Run(operators.Percona), cluster.AwaitGate)
	kubectl("create", "namespace", argoNamespace)
	kubectl("create", "namespace", fluxNamespace)
})

func kubectl(args ...string) {
	GinkgoHelper()
	must.Get(kube.Kubectl(ctx, "", args...))
}
