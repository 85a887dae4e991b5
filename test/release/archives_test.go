package release

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

func TestArchiveForThisPlatform(t *testing.T) {
	g := NewWithT(t)
	dist, bin := filepath.Join(t.TempDir(), "dist"), t.TempDir()
	run(t, root, "make", "archives", "VERSION="+version, "PLATFORMS="+host, "DIST="+dist, quickGo)
	archive := archiveName(host)
	expectRelease(t, dist, archive)

	run(t, dist, "tar", "-xzf", archive, "-C", bin)
	program := filepath.Join(bin, "certlatch")
	want := versionLine(version, checkoutCommit(t))
	g.Expect(run(t, bin, program, "version")).To(Equal(want))
	if runtime.GOOS == "linux" {
		expectStatic(t, must.Get(os.ReadFile(program)), runtime.GOARCH)
	}

	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	g.Expect(assets).NotTo(BeEmpty(), "KUBEBUILDER_ASSETS is not set; use make test, which installs kubectl")
	kubectl := filepath.Join(assets, "kubectl")
	g.Expect(run(t, bin, kubectl, "certlatch", "version")).To(Equal(want))
	g.Expect(run(t, bin, kubectl, "certlatch", "--help")).To(ContainSubstring("kubectl certlatch [command]"))
}

func TestEveryPlatformIsPackedWithReleaseFlags(t *testing.T) {
	RequiresPrograms(t, "zip")
	g := NewWithT(t)
	dist := t.TempDir()
	run(t, root, "make", "archives", "VERSION="+version, "DIST="+dist, echoGo)

	var archives []string
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"} {
		archives = append(archives, archiveName(platform))
		files, suffix := unpack(t, filepath.Join(dist, archiveName(platform)))
		g.Expect(fs.Glob(files, "*")).To(ConsistOf("certlatch"+suffix, "kubectl-certlatch"+suffix))
		g.Expect(fs.ReadFile(files, "kubectl-certlatch"+suffix)).To(
			HavePrefix("CGO_ENABLED=0 %s build -trimpath -ldflags=-s -w -X main.releaseVersion=%s ", platform, version))
	}
	expectRelease(t, dist, archives...)
}

func TestFailedBuildLeavesNoArchive(t *testing.T) {
	g := NewWithT(t)
	dist := t.TempDir()
	g.Expect(refusal(t, "archives", "PLATFORMS=linux/abacus", "DIST="+dist)).To(ContainSubstring("unsupported GOOS/GOARCH pair"))
	g.Expect(os.ReadDir(dist)).To(BeEmpty())
}

func archiveName(platform string) string {
	system, architecture, _ := strings.Cut(platform, "/")
	format := "tar.gz"
	if system == "windows" {
		format = "zip"
	}
	return fmt.Sprintf("certlatch_%s_%s_%s.%s", version, system, architecture, format)
}

// unpack returns an archive's files, and the suffix that programs have on its platform.
func unpack(t *testing.T, archive string) (files fs.FS, suffix string) {
	if filepath.Ext(archive) == ".zip" {
		reader := must.Get(zip.OpenReader(archive))
		t.Cleanup(func() { _ = reader.Close() })
		return reader, ".exe"
	}
	dir := t.TempDir()
	run(t, dir, "tar", "-xzf", archive)
	return os.DirFS(dir), ""
}

// expectRelease checks that dist holds these archives, their checksums and nothing else.
func expectRelease(t *testing.T, dist string, archives ...string) {
	t.Helper()
	g := NewWithT(t)
	files := os.DirFS(dist)
	checksums := "certlatch_" + version + "_checksums.txt"
	g.Expect(fs.Glob(files, "*")).To(ConsistOf(append([]string{checksums}, archives...)))
	var want strings.Builder
	for _, archive := range archives {
		fmt.Fprintf(&want, "%x  %s\n", sha256.Sum256(must.Get(fs.ReadFile(files, archive))), archive)
	}
	g.Expect(string(must.Get(fs.ReadFile(files, checksums)))).To(Equal(want.String()))
}
