// Package e2e runs bin/certlatch under its shipped RBAC against a real API server.
package e2e

import (
	"context"
	"os"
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
	ctx        = context.Background()
	kube       *cluster.Cluster
	controller *cluster.Process
)

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	SetDefaultConsistentlyDuration(1500 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "certlatch")
}

var _ = BeforeSuite(func() {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	kube = newCluster("config/default")
	startController()
	DeferCleanup(must.Get(certmanager.Start(ctx, kube)))
	DeferCleanup(must.Get(percona.Start(ctx, kube)))
	Expect(kube.AwaitGate(ctx)).To(Succeed())
})

var _ = AfterEach(func() {
	Expect(controller.Log()).NotTo(Or(ContainSubstring("panic"), ContainSubstring("cannot ")), "the controller panicked or lacks a permission")
})

func newCluster(folder string) *cluster.Cluster {
	GinkgoHelper()
	c := must.Get(cluster.Start(ctx))
	DeferCleanup(c.Stop)
	Expect(c.Install(ctx, folder)).To(Succeed())
	return c
}

func startController() {
	GinkgoHelper()
	controller = must.Get(kube.RunController(ctx))
}

// stopController kills the controller until the spec calls the result, or ends.
func stopController() (restart func()) {
	stopped := controller
	stopped.Stop()
	restart = func() {
		if controller == stopped {
			startController()
		}
	}
	DeferCleanup(restart)
	return restart
}

// requires skips a spec that lacks a real part, except in CI, where nothing may be skipped.
func requires(present bool, part string) {
	GinkgoHelper()
	if present {
		return
	}
	if os.Getenv("CI") != "" {
		Fail(part + " is missing")
	}
	Skip(part + " is missing; install micromamba and run make test again")
}

func requiresControllerManager() {
	GinkgoHelper()
	requires(kube.HasControllerManager, "kube-controller-manager")
}
