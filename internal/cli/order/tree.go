package order

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
)

const maxKustomizationBytes = 1 << 20

// tree finds the manifests that a path in a repository leads to. Besides the input, it reads only
// the kustomization files on the way.
type tree struct {
	// at has the manifests of each file, and those directly in each folder.
	at map[string][]*manifest.Object
	// folders are those with a manifest somewhere below.
	folders sets.Set[string]
}

// contents are what a deployer applies.
type contents struct {
	manifests []*manifest.Object
	// patchesWaves is set if a kustomization may give them other waves than they show.
	patchesWaves bool

	visited map[string]bool
}

func newTree(manifests []*manifest.Object) *tree {
	t := &tree{map[string][]*manifest.Object{}, sets.New[string]()}
	for _, object := range manifests {
		if !exists(object.File) {
			// It came from standard input.
			continue
		}
		file, _ := filepath.Abs(object.File)
		t.at[file] = append(t.at[file], object)
		t.at[filepath.Dir(file)] = append(t.at[filepath.Dir(file)], object)
		t.folders.Insert(foldersAbove(file)...)
	}
	return t
}

// foldersAbove returns the nearest first.
func foldersAbove(file string) (folders []string) {
	for path, _ := filepath.Abs(file); filepath.Dir(path) != path; path = filepath.Dir(path) {
		folders = append(folders, filepath.Dir(path))
	}
	return folders
}

func isTop(path string) bool { return filepath.Join(".", path) == "." }

func exists(elements ...string) bool {
	_, err := os.Stat(filepath.Join(elements...))
	return err == nil
}

// locate returns the folder that a path means to a deployer in a file, or "" if there is none. Paths
// begin at the top of the git checkout. Failing that, the top is the nearest folder which has the path,
// and where any would do, the working directory.
func locate(file, path string) string {
	above := foldersAbove(file)
	top := slices.IndexFunc(above, func(folder string) bool { return exists(folder, ".git") })
	if top >= 0 {
		above = slices.Insert(above[:top], 0, above[top])
	} else if isTop(path) {
		here, _ := os.Getwd()
		return here
	}
	for _, folder := range above {
		if exists(folder, path) {
			return filepath.Join(folder, path)
		}
	}
	return ""
}

// collect adds what a source has for the deployer in a file.
func (t *tree) collect(into *contents, file string, s source) {
	if folder := locate(file, s.path); folder != "" {
		into.visited = map[string]bool{}
		t.enter(into, folder, s.recurse)
	}
}

// enter takes a file, what a folder's kustomization lists, or else the files in the folder.
func (t *tree) enter(into *contents, path string, recurse bool) {
	if into.visited[path] {
		return
	}
	into.visited[path] = true
	text, found := readKustomization(path)
	if !found {
		into.manifests = append(into.manifests, t.at[path]...)
		if recurse {
			t.enterFolders(into, path)
		}
		return
	}
	var lists struct{ Resources, Bases, Components []string }
	_ = yaml.Unmarshal(text, &lists) // One that cannot be read applies nothing.
	into.patchesWaves = into.patchesWaves || bytes.Contains(text, []byte("sync-wave"))
	for _, resource := range slices.Concat(lists.Resources, lists.Bases, lists.Components) {
		t.enter(into, filepath.Join(path, resource), false)
	}
}

func (t *tree) enterFolders(into *contents, folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); entry.IsDir() && t.folders.Has(path) {
			t.enter(into, path, true)
		}
	}
}

func readKustomization(folder string) (text []byte, found bool) {
	for _, name := range []string{"kustomization.yaml", "kustomization.yml", "Kustomization"} {
		file := filepath.Join(folder, name)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && info.Size() <= maxKustomizationBytes {
			text, err = os.ReadFile(file)
			return text, err == nil
		}
	}
	return nil, false
}
