package release

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// localRegistry is an image registry in this process, on loopback.
type localRegistry struct {
	host     string
	requests atomic.Int64
}

func startRegistry(t *testing.T) *localRegistry {
	r := &localRegistry{}
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String()
	return r
}

// fence returns a setting for make that sends any request for an outside registry here, where it fails.
func (r *localRegistry) fence() string { return "HTTPS_PROXY=http://" + r.host }

// pushBase publishes a base image with what must not reach certlatch's: root, a command and a third
// architecture. It returns the image's name.
func (r *localRegistry) pushBase(t *testing.T) string {
	t.Helper()
	var index v1.ImageIndex = empty.Index
	for _, platform := range []v1.Platform{
		{OS: "linux", Architecture: "amd64"},
		{OS: "linux", Architecture: "arm64", Variant: "v8"},
		{OS: "linux", Architecture: "s390x"},
	} {
		image := must.Get(random.Image(1024, 1))
		config := must.Get(image.ConfigFile()).DeepCopy()
		config.OS, config.Architecture = platform.OS, platform.Architecture
		config.Config = v1.Config{User: "root", Cmd: []string{"/bin/sh"}}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: must.Get(mutate.ConfigFile(image, config)), Descriptor: v1.Descriptor{Platform: &platform},
		})
	}
	base := r.host + "/mirror/static:nonroot"
	NewWithT(t).Expect(remote.WriteIndex(must.Get(name.NewTag(base)), index)).To(Succeed())
	return base
}
