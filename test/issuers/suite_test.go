// Package issuers runs bin/certlatch, under its shipped RBAC, against every issuer for real. It
// uses subtests and not Ginkgo, so that the cases can wait side by side on one cluster.
package issuers

import (
	"context"
	"flag"
	"os/exec"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/vault"
)

// anyServer is for the cases that are not about limits. Their servers have no address until they run.
const anyServer = "--allowed-issuer-urls=*"

var (
	ctx  = context.Background()
	kube *cluster.Cluster
	// vaultServer stays empty if Vault is not installed.
	vaultServer = &vault.Server{}
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(250 * time.Millisecond)
	// The default is the number of cores, but the cases mostly wait.
	must.Do(flag.Set("test.parallel", "12"))
	m.Run()
}

func TestIssuers(t *testing.T) {
	kube = StartCluster(t, cluster.Install("config/default"), cluster.Controller(anyServer), operators.Run(operators.Percona))
	if _, err := exec.LookPath("vault"); err == nil {
		must.Do(kube.Do(ctx, vaultServer.Start))
	}
	must.Get(kube.Kubectl(ctx, "", "apply", "--filename", "testdata/approval.yaml"))
	NewWithT(t).Expect(kube.Do(ctx, cluster.AwaitGate)).To(Succeed())

	install := sync.OnceFunc(func() { must.Do(kube.Do(ctx, certmanager.Start)) })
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
	for _, cases := range []map[string]func(*bench){certManagerCases, acmeCases, stepCACases, vaultCases, docsCases} {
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

func restart(flags ...string) { must.Do(kube.RestartController(ctx, flags...)) }
