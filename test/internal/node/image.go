package node

import (
	"archive/tar"
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// Image is a container image made of this machine's programs. Any user may read and run all of it.
// Its methods change it and return it, and fail through package must.
type Image struct {
	files  map[string]file
	config v1.Config
}

// file is a symbolic link if it has a target.
type file struct {
	content []byte
	target  string
}

// Empty returns an image with no program.
func Empty() *Image {
	return &Image{files: map[string]file{}, config: v1.Config{Env: []string{"PATH=/usr/local/bin:/usr/bin:/bin"}}}
}

func busybox() string { return filepath.Join(parts, "bin", "busybox") }

// Shell returns an image with BusyBox's commands in /bin.
func Shell() *Image {
	image := Empty()
	for command := range strings.FieldsSeq(string(must.Get(exec.CommandContext(context.Background(), busybox(), "--list").Output()))) {
		image.files["/bin/"+command] = file{target: "busybox"}
	}
	return image.Copy(busybox(), "/bin/busybox").Link("/usr/bin/env", "/bin/env")
}

// WithBash adds this machine's bash.
func (i *Image) WithBash() *Image { return i.Copy(must.Get(exec.LookPath("bash")), "/bin/bash") }

// Write adds a file.
func (i *Image) Write(path, content string) *Image {
	i.files[path] = file{content: []byte(content)}
	return i
}

// Link adds a symbolic link.
func (i *Image) Link(path, target string) *Image {
	i.files[path] = file{target: target}
	return i
}

// Copy adds a file or a folder of this machine, and the shared libraries that its programs need.
// Those keep their paths.
func (i *Image) Copy(from, to string) *Image {
	from = must.Get(filepath.EvalSymlinks(from))
	must.Do(filepath.WalkDir(from, func(path string, _ fs.DirEntry, err error) error {
		if content, isFile := readIfFile(path); isFile {
			i.files[filepath.Join(to, must.Get(filepath.Rel(from, path)))] = file{content: content}
			if bytes.HasPrefix(content, []byte("\x7fELF")) {
				i.addLibraries(path)
			}
		}
		return err
	}))
	return i
}

func readIfFile(path string) ([]byte, bool) {
	content, err := os.ReadFile(path)
	return content, err == nil
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

func (i *Image) addLibraries(program string) {
	// ldd fails for a static program.
	listing, _ := exec.CommandContext(context.Background(), "ldd", program).Output()
	for _, match := range libraryPath.FindAllSubmatch(listing, -1) {
		if path := filepath.Clean(string(match[1])); i.files[path].content == nil {
			i.files[path] = file{content: must.Get(os.ReadFile(path))}
		}
	}
}

// Install adds programs from the PATH where they are on this machine, and links them from /usr/bin.
func (i *Image) Install(programs ...string) *Image {
	for _, program := range programs {
		path := must.Get(filepath.EvalSymlinks(must.Get(exec.LookPath(program))))
		i.Link("/usr/bin/"+program, path).Copy(path, path)
	}
	return i
}

// Running sets the entry point.
func (i *Image) Running(command ...string) *Image {
	i.config.Entrypoint = command
	return i
}

// As sets the user, by number.
func (i *Image) As(user string) *Image {
	i.config.User = user
	return i
}

// build makes one layer, and saves the time of compressing it.
func (i *Image) build() v1.Image {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	must.Do(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp", Mode: 0o1777}))
	for _, path := range slices.Sorted(maps.Keys(i.files)) {
		file := i.files[path]
		header := &tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(file.content)), Linkname: file.target}
		if file.target != "" {
			header.Typeflag = tar.TypeSymlink
		}
		must.Do(archive.WriteHeader(header))
		must.Get(archive.Write(file.content))
	}
	must.Do(archive.Close())
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	config := &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: i.config}
	return must.Get(mutate.AppendLayers(must.Get(mutate.ConfigFile(base, config)), static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer)))
}
