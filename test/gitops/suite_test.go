// Package gitops applies the files in examples/argocd, examples/flux and examples/recipes to a real
// API server, on which bin/certlatch and cert-manager run.
package gitops

import (
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/percona"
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
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	kube = must.Get(cluster.Start(ctx))
	DeferCleanup(kube.Stop)
	Expect(kube.Install(ctx, "config/default")).To(Succeed())
	Expect(kube.InstallCRDs(cluster.Path("test", "gitops", "testdata", "crds.yaml"))).To(Succeed())
	kubectl("create", "namespace", argoNamespace)
	kubectl("create", "namespace", fluxNamespace)
	must.Get(kube.RunController(ctx))
	DeferCleanup(must.Get(certmanager.Start(ctx, kube)))
	DeferCleanup(must.Get(percona.Start(ctx, kube)))
	Expect(kube.AwaitGate(ctx)).To(Succeed())
})

func kubectl(args ...string) string {
	GinkgoHelper()
	return must.Get(kube.Kubectl(ctx, "", args...))
}
