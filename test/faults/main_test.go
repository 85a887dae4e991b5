// Package faults runs bin/certlatch, under its shipped RBAC, through a proxy that disturbs chosen
// writes. Every run has a namespace of its own, and all go on at once.
package faults

import (
	"context"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var (
	kube *cluster.Cluster
	// cached spares the API server the polling of some hundred runs.
	cached cache.Cache
)

func TestMain(m *testing.M) {
	// The tests play the pods themselves.
	kube = must.Get(cluster.StartBare(context.Background(), cluster.Install("config/default"), certmanager.Start, cluster.AwaitGate))
	cached = must.Get(cache.New(kube.Config, cache.Options{DefaultUnsafeDisableDeepCopy: new(true)}))
	kube.Go(cached.Start)
	RunTests(m, kube)
}
