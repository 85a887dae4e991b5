// Package profiles runs bin/certlatch under its shipped RBAC against the operators of Scylla,
// Cassandra, K8ssandra and CloudNativePG. Every test has a namespace of its own, and all run at once.
package profiles

import (
	"context"
	"flag"
	"slices"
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
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	SetDefaultConsistentlyDuration(1500 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(300 * time.Millisecond)
	// The tests mostly wait, so the number of cores is no measure.
	must.Do(flag.Set("test.parallel", "12"))
	// Percona's real operator is of use only in test/e2e.
	running := slices.DeleteFunc(operators.All(), func(o *operators.Operator) bool { return o == operators.Percona && o.IsReal() })
	kube = must.Get(cluster.Start(ctx, operators.Run(running...), cluster.Install("config/default"), cluster.Controller(), cluster.AwaitGate))
	RunTests(m, kube, "panic", "cannot ")
}
