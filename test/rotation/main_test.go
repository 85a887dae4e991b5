// Package rotation takes databases through renewals, changes of CA and an upgrade on a real node,
// where certlatch runs from its image as the shipped Deployment. Every test has a namespace of its
// own, and most run at once.
package rotation

import (
	"context"
	"flag"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/mongo"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
	"github.com/certlatch/certlatch/test/internal/postgres"
)

const mongoImage, postgresImage = "registry.invalid/mongodb", "registry.invalid/postgresql"

var (
	ctx  = context.Background()
	kube *node.Node
	// noNode says why this machine cannot run one.
	noNode error
)

// Only a test that runs alone may stop the controller. Any may kill its leader, since a second pod takes over.
func TestMain(m *testing.M) {
	if noNode = node.Enter(); noNode != nil {
		os.Exit(m.Run())
	}
	SetDefaultEventuallyTimeout(8 * time.Minute)
	SetDefaultEventuallyPollingInterval(time.Second)
	// This outlasts the pause in which certlatch waits for further changes before a restart.
	SetDefaultConsistentlyDuration(8 * time.Second)
	SetDefaultConsistentlyPollingInterval(time.Second)
	// The tests mostly wait, so the number of cores is no measure.
	must.Do(flag.Set("test.parallel", "64"))
	kube = must.Get(node.Start(ctx, serveMembers, node.Push(mongoImage, mongo.Image()), node.Push(postgresImage, postgres.Image(ctx)),
		operators.Run(operators.All()...), node.Current().Build, node.Current().Deploy))
	RunTests(m, kube.Cluster, "panic", "forbidden")
}
