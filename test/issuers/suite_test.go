// Package issuers runs bin/certlatch, under its shipped RBAC, against every issuer for real. It
// uses subtests and not Ginkgo, so that the cases can wait side by side on one cluster.
package issuers

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/percona"
	"github.com/certlatch/certlatch/test/internal/vault"
)

// anyServer is for the cases that are not about limits. Their servers have no address until they run.
const anyServer = "--allowed-issuer-urls=*"

var (
	ctx        = context.Background()
	kube       *cluster.Cluster
	controller *cluster.Process
	// vaultServer is nil if Vault is not installed.
	vaultServer *vault.Server
)

func TestMain(m *testing.M) {
	// The default is the number of cores, but the cases mostly wait.
	must.Do(flag.Set("test.parallel", "12"))
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	m.Run()
}

func TestIssuers(t *testing.T) {
	g := NewWithT(t)
	kube = must.Get(cluster.Start(ctx))
	t.Cleanup(func() { g.Expect(kube.Stop()).To(Succeed()) })
	g.Expect(kube.Install(ctx, "config/default")).To(Succeed())
	controller = must.Get(kube.RunController(ctx, anyServer))
	if _, err := exec.LookPath("vault"); err == nil {
		vaultServer = must.Get(vault.Start(ctx, kube))
	}
	t.Cleanup(must.Get(percona.Start(ctx, kube)))
	must.Get(kube.Kubectl(ctx, "", "apply", "--filename", "testdata/approval.yaml"))
	g.Expect(kube.AwaitGate(ctx)).To(Succeed())

	installed := false
	install := func() {
		if !installed {
			t.Cleanup(must.Get(certmanager.Start(ctx, kube)))
			installed = true
		}
	}
	// These change what all cases share, so they run first and one at a time.
	t.Run("cert-manager arrives late", func(t *testing.T) { arrivesLate(newBench(t), install) })
	install()
	for _, backend := range backends {
		t.Run(backend.name+" survives a restart in mid-request", func(t *testing.T) { survivesRestart(newBench(t), backend) })
	}
	t.Run("the administrator's limits", obeysLimits)
	t.Run("no server is allowed by default", allowsNoServerByDefault)
	t.Run("a hung issuer delays no other set", hangsAlone)
	t.Run("Vault is sealed", func(t *testing.T) { waitsForUnsealing(newBench(t)) })

	for _, backend := range backends {
		for name, check := range conformance {
			concurrently(t, backend.name+" "+name, func(b *bench) { check(b, backend) })
		}
	}
	for _, cases := range []map[string]func(*bench){certManagerCases, stepCACases, vaultCases, docsCases} {
		for name, check := range cases {
			concurrently(t, name, check)
		}
	}
}

func concurrently(t *testing.T, name string, check func(*bench)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		check(newBench(t))
	})
}

func newGomega(t *testing.T) *WithT {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(90 * time.Second)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	g.SetDefaultConsistentlyDuration(2 * time.Second)
	g.SetDefaultConsistentlyPollingInterval(250 * time.Millisecond)
	return g
}

// requiresVault skips a case that lacks Vault, except in CI, where nothing may be skipped.
func (b *bench) requiresVault() {
	switch {
	case vaultServer != nil:
	case os.Getenv("CI") != "":
		b.t.Fatal("vault is missing")
	default:
		b.t.Skip("vault is missing; install micromamba and run make test again")
	}
}
