// Package e2e runs bin/certlatch under its shipped RBAC against a real API server.
package e2e

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var (
	ctx     = context.Background()
	kube    *cluster.Cluster
	percona = operators.Percona
)

var withGate, withoutGate = cluster.Install("config/default"), cluster.Install("config/without-gate")

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	SetDefaultConsistentlyDuration(1500 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "certlatch")
}

var _ = BeforeSuite(func() {
	kube = StartCluster(GinkgoTB(), withGate, cluster.Controller(briefReloads), certmanager.Start, operators.Run(percona), cluster.AwaitGate)
})

var _ = AfterEach(func() {
	Expect(kube.Controller.Log()).NotTo(Or(ContainSubstring("panic"), ContainSubstring("cannot ")), "the controller panicked or lacks a permission")
})

// stopController kills the controller until the spec calls the result, or ends.
func stopController() (restart func()) {
	stopped := kube.Controller
	stopped.Stop()
	restart = func() {
		if kube.Controller == stopped {
			Expect(kube.RestartController(ctx, briefReloads)).To(Succeed())
		}
	}
	DeferCleanup(restart)
	return restart
}

func requiresControllerManager() {
	GinkgoHelper()
	Requires(GinkgoTB(), kube.HasControllerManager, "kube-controller-manager")
}

// No kubelet has files to deliver here.
const briefReloads = "--reload-time=2s"
