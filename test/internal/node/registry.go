package node

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

const (
	// registryAddress is where containerd pulls every image from, whichever registry its name has.
	registryAddress = "127.0.0.1:5000"
	sandboxImage    = "registry.invalid/sandbox"
)

func serveRegistry(ctx context.Context, c *cluster.Cluster) {
	Serve(ctx, c, registryAddress, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	Push(sandboxImage, Shell().Running("sleep", "inf"))(ctx, c)
}

// Serve answers HTTP at an address until the cluster stops. Pods can reach a port of cluster.NodeAddress.
func Serve(ctx context.Context, c *cluster.Cluster, address string, handler http.Handler) {
	listener := must.Get((&net.ListenConfig{}).Listen(ctx, "tcp", address))
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	c.Go(func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		return server.Serve(listener)
	})
}

// Push makes an image available under a name.
func Push(reference string, image *Image) cluster.Step {
	return func(ctx context.Context, _ *cluster.Cluster) {
		tag := must.Get(name.NewTag(reference))
		tag.Registry = must.Get(name.NewRegistry(registryAddress))
		must.Do(remote.Write(tag, image.build(), remote.WithContext(ctx)))
	}
}
