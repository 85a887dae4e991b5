// Package rotation takes databases through renewals and changes of CA, with bin/certlatch under its
// shipped RBAC and the real StatefulSet controller. Every test has a namespace and a stand-in for a
// node of its own, and all run at once.
package rotation

import (
	"context"
	"flag"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var (
	ctx  = context.Background()
	kube *cluster.Cluster
)

// Only a test that runs alone may stop the controller.
func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(3 * time.Minute)
	SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	// This outlasts the pause in which certlatch waits for further changes before a restart.
	SetDefaultConsistentlyDuration(8 * time.Second)
	SetDefaultConsistentlyPollingInterval(time.Second)
	// The tests mostly wait, so the number of cores is no measure.
	must.Do(flag.Set("test.parallel", "64"))
	kube = must.Get(cluster.Start(ctx, operators.Run(operators.All()...), cluster.Install("config/default"), cluster.Controller(), cluster.AwaitGate))
	RunTests(m, kube, "panic", "forbidden")
}
