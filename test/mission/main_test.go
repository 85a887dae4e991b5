// Package mission does certlatch's main job to the end on a real node: a database that is applied
// first starts on the right Secrets, and a client goes on writing while they change. Variables name
// the real operators; see docs/develop/testing.md.
package mission

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
)

var (
	ctx  = context.Background()
	kube *node.Node
	// noNode says why this machine cannot run one.
	noNode error
)

func TestMain(m *testing.M) {
	var named []*operators.Operator
	for _, operator := range []*operators.Operator{operators.Percona, operators.CloudNativePG} {
		if operator.IsReal() {
			named = append(named, operator)
		}
	}
	if len(named) == 0 {
		os.Exit(m.Run())
	}
	if noNode = node.Enter(); noNode != nil {
		os.Exit(m.Run())
	}
	SetDefaultEventuallyTimeout(20 * time.Minute)
	SetDefaultEventuallyPollingInterval(2 * time.Second)
	kube = must.Get(node.Start(ctx, certmanager.Start, runStepIssuer, operators.Run(named...),
		node.Current().Build, node.Current().Deploy))
	RunTests(m, kube.Cluster, "panic", "forbidden")
}
