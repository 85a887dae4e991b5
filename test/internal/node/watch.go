package node

import (
	"context"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// onChange calls handle with every version of every object of a kind, until the cluster stops.
func onChange[T client.Object](c *cluster.Cluster, kind T, handle func(context.Context, T) error) {
	c.Go(func(ctx context.Context) error {
		informers := must.Get(cache.New(c.Config, cache.Options{}))
		call := func(object any) {
			if err := handle(ctx, object.(T)); ctx.Err() == nil {
				must.Do(err)
			}
		}
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		must.Get(informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: call, UpdateFunc: func(_, object any) { call(object) }}))
		return informers.Start(ctx)
	})
}
