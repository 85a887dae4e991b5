package release

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
)

const module = "github.com/certlatch/certlatch"

func TestInstallFromTrackedFiles(t *testing.T) {
	g := NewWithT(t)
	clone := t.TempDir()
	for file := range strings.SplitSeq(strings.TrimSuffix(run(t, root, "git", "ls-files", "-z"), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(root, file))
		// Deleted but not yet committed.
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		g.Expect(err).NotTo(HaveOccurred())
		write(t, filepath.Join(clone, file), content)
	}
	g.Expect(install(t, clone, nil, "./cmd/certlatch")).To(Equal(versionLine("devel", "unknown")))
}

func TestVersionFromRepository(t *testing.T) {
	g := NewWithT(t)
	clone := t.TempDir()
	for file, content := range versionOnlyModule() {
		write(t, filepath.Join(clone, file), content)
	}
	run(t, clone, "git", "init")
	run(t, clone, "git", "add", ".")
	run(t, clone, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--message=Test")
	run(t, clone, "git", "tag", version)
	commit := run(t, clone, "git", "rev-parse", "HEAD")
	g.Expect(install(t, clone, nil, "-buildvcs=true", "./cmd/certlatch")).To(Equal(versionLine(version, commit)))

	write(t, filepath.Join(clone, "edit"), nil)
	g.Expect(install(t, clone, nil, "-buildvcs=true", "./cmd/certlatch")).To(Equal(versionLine(version+"+dirty", commit+"-dirty")))
}

func TestVersionFromDownloadedModule(t *testing.T) {
	proxy := t.TempDir()
	downloads := filepath.Join(run(t, root, "go", "env", "GOMODCACHE"), "cache", "download")
	// The made-up versions must stay out of the real module cache.
	env := []string{"GOPROXY=file://" + proxy + ",file://" + downloads, "GONOPROXY=none", "GOSUMDB=off", "GOMODCACHE=" + t.TempDir()}
	for version, commit := range map[string]string{version: "unknown", "v0.0.0-20260102030405-0123456789ab": "0123456789ab"} {
		publish(t, proxy, version)
		printed := install(t, t.TempDir(), env, "-modcacherw", module+"/cmd/certlatch@"+version)
		NewWithT(t).Expect(printed).To(Equal(versionLine(version, commit)))
	}
}

// install runs go install in dir, and returns the version that the installed program prints.
func install(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	bin := t.TempDir()
	cmd := command(t, dir, "go", append([]string{"install"}, args...)...)
	cmd.Env = append(append(cmd.Env, env...), "GOBIN="+bin)
	output(t, cmd)
	return run(t, bin, filepath.Join(bin, "certlatch"), "version")
}

// versionOnlyModule returns the files of a certlatch with no other command, which builds in seconds.
func versionOnlyModule() map[string][]byte {
	files := map[string][]byte{
		"cmd/certlatch/main.go": []byte("package main\n\nfunc main() { c := versionCommand(); c.SetArgs([]string{}); c.Execute() }\n"),
	}
	for _, file := range []string{"go.mod", "go.sum", "cmd/certlatch/version.go"} {
		files[file] = must.Get(os.ReadFile(filepath.Join(root, file)))
	}
	return files
}

// publish adds versionOnlyModule to a folder that serves as a module proxy.
func publish(t *testing.T, proxy, version string) {
	files := versionOnlyModule()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for file, content := range files {
		must.Get(must.Get(archive.Create(module + "@" + version + "/" + file)).Write(content))
	}
	NewWithT(t).Expect(archive.Close()).To(Succeed())

	dir := filepath.Join(proxy, module, "@v")
	write(t, filepath.Join(dir, "list"), []byte(version+"\n"))
	write(t, filepath.Join(dir, version+".info"), fmt.Appendf(nil, `{"Version": %q}`, version))
	write(t, filepath.Join(dir, version+".mod"), files["go.mod"])
	write(t, filepath.Join(dir, version+".zip"), packed.Bytes())
	// Go asks for the latest version too, and a pseudo-version in the list does not count.
	write(t, filepath.Join(proxy, module, "@latest"), fmt.Appendf(nil, `{"Version": %q}`, version))
}

func write(t *testing.T, file string, content []byte) {
	t.Helper()
	NewWithT(t).Expect(errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))).To(Succeed())
}
