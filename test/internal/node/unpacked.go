package node

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// Unpacked adds files and folders of packages that were unpacked under root, where they would have
// been installed. The shared libraries that they need come from there or from this machine.
func (i *Image) Unpacked(root string, paths ...string) *Image {
	root = must.Get(filepath.EvalSymlinks(root))
	for _, path := range paths {
		must.Do(filepath.WalkDir(filepath.Join(root, path), func(from string, entry fs.DirEntry, err error) error {
			to := strings.TrimPrefix(from, root)
			switch {
			case err != nil || entry.IsDir():
			case entry.Type() == fs.ModeSymlink:
				i.Link(to, must.Get(os.Readlink(from)))
			default:
				i.files[to] = file{content: must.Get(os.ReadFile(from))}
				if bytes.HasPrefix(i.files[to].content, []byte("\x7fELF")) {
					i.addUnpackedLibraries(root, from)
				}
			}
			return err
		}))
	}
	return i
}

func (i *Image) addUnpackedLibraries(root, program string) {
	ldd := exec.CommandContext(context.Background(), "ldd", program)
	ldd.Env = append(ldd.Environ(), "LD_LIBRARY_PATH="+strings.Join(must.Get(filepath.Glob(root+"/usr/lib/*-linux-*")), ":"))
	// ldd fails for a static program.
	listing, _ := ldd.Output()
	for _, match := range libraryPath.FindAllSubmatch(listing, -1) {
		from := string(match[1])
		if to := strings.TrimPrefix(from, root); i.files[to].content == nil {
			i.files[to] = file{content: must.Get(os.ReadFile(from))}
		}
	}
}

// Setting adds variables, as NAME=value.
func (i *Image) Setting(variables ...string) *Image {
	i.config.Env = append(i.config.Env, variables...)
	return i
}
