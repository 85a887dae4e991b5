package node

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// System is certlatch's own namespace.
const System = "certlatch-system"

// Version is a version of certlatch.
type Version struct {
	// Source is a folder with its files.
	Source string
	// Tag is that of its image.
	Tag string
}

// Current is the version in this checkout.
func Current() Version { return Version{Source: cluster.Path(), Tag: "current"} }

// Build is the step that makes the version's image with its own release.mk, on an empty base.
func (v Version) Build(ctx context.Context, c *cluster.Cluster) {
	const base = registryAddress + "/base"
	Push(base, Empty())(ctx, c)
	ko := cluster.Path("bin", "ko")
	build := c.Command(ctx, v.Source, "make", "image", "BIN="+filepath.Dir(ko), "--assume-old="+ko,
		"IMAGE_REPOSITORY="+registryAddress+"/certlatch", "VERSION="+v.Tag, "BASE_IMAGE="+base,
		"IMAGE_PLATFORMS=linux/"+runtime.GOARCH, "RELEASE_GO="+cluster.Path("test", "release", "testdata", "quick-go"))
	if printed, err := build.CombinedOutput(); err != nil {
		must.Do(fmt.Errorf("%s: %w: %s", build, err, printed))
	}
}

// Deploy is the step that applies the version's config/default with its image, and waits for its pods.
func (v Version) Deploy(ctx context.Context, c *cluster.Cluster) {
	manifests := must.Get(c.Kubectl(ctx, "", "kustomize", filepath.Join(v.Source, "config", "default")))
	must.Get(c.Kubectl(ctx, strings.Replace(manifests, "certlatch:unset", "certlatch:"+v.Tag, 1), "apply", "--filename=-"))
	c.ControllerLog = func() string { return Log(c, System) }
	must.Get(c.Kubectl(ctx, "", "rollout", "status", "deployment/certlatch", "--namespace", System, "--timeout="+startTimeout.String()))
	cluster.AwaitGate(ctx, c)
}

// ScaleController is the step after which certlatch has so many pods.
func ScaleController(replicas int) cluster.Step {
	return func(ctx context.Context, c *cluster.Cluster) {
		must.Get(c.Kubectl(ctx, "", "scale", "deployment/certlatch", "--namespace", System, fmt.Sprint("--replicas=", replicas)))
		must.Do(cluster.Within(ctx, startTimeout, func(ctx context.Context) error {
			var pods corev1.PodList
			if err := c.Client.List(ctx, &pods, client.InNamespace(System)); err != nil || len(pods.Items) == replicas {
				return err
			}
			return fmt.Errorf("certlatch has %d pods", len(pods.Items))
		}))
	}
}
