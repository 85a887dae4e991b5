package release

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const (
	entryPoint   = "/ko-app/certlatch"
	maxImageSize = 30 << 20
)

func TestImage(t *testing.T) {
	g := NewWithT(t)
	registry := startRegistry(t)
	repository := must.Get(name.NewRepository(registry.host + "/platform/latch"))
	// Building ko may download modules, so it comes before the fence.
	run(t, root, "make", filepath.Join(root, "bin", "ko"))
	// make passes CGO_ENABLED on to ko, which must not heed it.
	printed := run(t, root, "make", "image", "IMAGE_REPOSITORY="+repository.Name(), "VERSION="+version,
		"BASE_IMAGE="+registry.pushBase(t), registry.fence(), quickGo, "CGO_ENABLED=1")

	g.Expect(remote.Catalog(t.Context(), repository.Registry)).To(ConsistOf("mirror/static", "platform/latch"))
	g.Expect(remote.List(repository)).To(ConsistOf(version))
	index := must.Get(remote.Index(repository.Tag(version)))
	g.Expect(printed).To(HaveSuffix("\n%s@%s", repository.Tag(version), must.Get(index.Digest())))

	images := must.Get(index.IndexManifest()).Manifests
	g.Expect(images).To(HaveEach(HaveField("Platform.OS", "linux")))
	g.Expect(images).To(ConsistOf(HaveField("Platform.Architecture", "amd64"), HaveField("Platform.Architecture", "arm64")))
	for _, descriptor := range images {
		t.Run(descriptor.Platform.Architecture, func(t *testing.T) {
			image := must.Get(index.Image(descriptor.Digest))
			expectConfig(t, image)
			expectSmall(t, image)
			expectProgram(t, executableIn(t, image, entryPoint), descriptor.Platform.Architecture)
		})
	}
	t.Run("mirrored", func(t *testing.T) { expectMirrorKeepsDigest(t, repository.Tag(version)) })
}

// expectMirrorKeepsDigest carries the image to a second registry as docs/guides/install.md says.
func expectMirrorKeepsDigest(t *testing.T, image name.Tag) {
	dir := t.TempDir()
	install := command(t, root, "go", "-C", "tools/ko", "install", "github.com/google/go-containerregistry/cmd/crane")
	install.Env = append(install.Env, "GOBIN="+dir)
	output(t, install)

	crane, mirror := filepath.Join(dir, "crane"), startRegistry(t).host+"/certlatch:"+version
	run(t, dir, crane, "pull", "--format=oci", image.Name(), "certlatch-image")
	run(t, dir, crane, "push", "certlatch-image", mirror)
	NewWithT(t).Expect(run(t, dir, crane, "digest", mirror)).To(Equal(must.Get(remote.Head(image)).Digest.String()))
}

func expectConfig(t *testing.T, image v1.Image) {
	g := NewWithT(t)
	config := must.Get(image.ConfigFile()).Config
	g.Expect(config.User).To(Equal("65532:65532"))
	g.Expect(config.Entrypoint).To(Equal([]string{entryPoint}))
	g.Expect(config.Cmd).To(BeEmpty())
	g.Expect(config.Labels).To(HaveKeyWithValue("org.opencontainers.image.version", version))
	g.Expect(config.Labels).To(HaveKeyWithValue("org.opencontainers.image.revision", checkoutCommit(t)))
}

func expectSmall(t *testing.T, image v1.Image) {
	var size int64
	for _, layer := range must.Get(image.Manifest()).Layers {
		size += layer.Size
	}
	t.Logf("%.1f MiB to download", float64(size)/(1<<20))
	NewWithT(t).Expect(size).To(BeNumerically("<", maxImageSize))
}

func expectProgram(t *testing.T, binary []byte, architecture string) {
	g := NewWithT(t)
	expectStatic(t, binary, architecture)
	if "linux/"+architecture != host {
		// quick-go leaves these flags alone for another platform.
		g.Expect(must.Get(buildinfo.Read(bytes.NewReader(binary))).Settings).To(ContainElements(
			debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}, debug.BuildSetting{Key: "-trimpath", Value: "true"}))
		g.Expect(bytes.Contains(binary, []byte(checkoutCommit(t)))).To(BeTrue(), "the binary does not name its commit")
		return
	}
	dir := t.TempDir()
	program := filepath.Join(dir, "certlatch")
	g.Expect(os.WriteFile(program, binary, 0o700)).To(Succeed())
	g.Expect(run(t, dir, program, "version")).To(Equal(versionLine(version, checkoutCommit(t))))
	g.Expect(run(t, dir, program, "controller", "--help")).To(ContainSubstring("--leader-elect"))
}

// executableIn returns a file of the image that any user may run, as OpenShift picks its own.
func executableIn(t *testing.T, image v1.Image, file string) []byte {
	g := NewWithT(t)
	files := mutate.Extract(image)
	defer func() { g.Expect(files.Close()).To(Succeed()) }()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		g.Expect(err).NotTo(HaveOccurred(), "looking for %s", file)
		if path.Join("/", header.Name) == file {
			g.Expect(header.Mode & 0o555).To(BeEquivalentTo(0o555))
			return must.Get(io.ReadAll(archive))
		}
	}
}

func TestImageRefusesBadSettings(t *testing.T) {
	registry := startRegistry(t)
	repository := "IMAGE_REPOSITORY=" + registry.host + "/certlatch"
	for title, tc := range map[string]struct {
		settings []string
		message  string
	}{
		"no repository":           {nil, "IMAGE_REPOSITORY is not set"},
		"no registry host":        {[]string{"IMAGE_REPOSITORY=team/certlatch"}, "must be a registry host"},
		"a tag on the repository": {[]string{repository + ":v1"}, "with no tag"},
		"an empty version":        {[]string{repository, "VERSION="}, "must be usable as an image tag"},
		"two versions":            {[]string{repository, "VERSION=v1,latest"}, "must be usable as an image tag"},
	} {
		t.Run(title, func(t *testing.T) {
			g := NewWithT(t)
			// Should a check let this through, the missing base stops ko before it pushes anywhere.
			args := append([]string{"image", "BASE_IMAGE=" + registry.host + "/missing", registry.fence()}, tc.settings...)
			g.Expect(refusal(t, args...)).To(ContainSubstring(tc.message))
			g.Expect(registry.requests.Swap(0)).To(BeZero())
		})
	}
}

func TestDefaultBaseIsPinned(t *testing.T) {
	config := string(must.Get(os.ReadFile(filepath.Join(root, ".ko.yaml"))))
	NewWithT(t).Expect(config).To(MatchRegexp(`(?m)^defaultBaseImage: \S+:nonroot@sha256:[0-9a-f]{64}$`))
}
