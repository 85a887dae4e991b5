package repository

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/certlatch/certlatch/internal/manifest"
)

// listing is what the user's paths lead to.
type listing struct {
	// named are the files that the user named, in that order, and found are the others.
	named, found []string
	// kustomized are the folders that have a kustomization.
	kustomized []string
}

// find lists and reads the files.
func (f *files) find(source Source) (*listing, error) {
	l := &listing{}
	var folders []string
	for _, given := range source.Paths {
		if given == "-" {
			l.named = append(l.named, stdinName)
			continue
		}
		if _, err := os.Stat(given); err != nil {
			return nil, err
		}
		switch path := f.give(given); {
		case isFolder(path):
			folders = append(folders, path)
		case f.isExcluded(path):
		case f.isForKustomize(path):
			l.kustomized = append(l.kustomized, filepath.Dir(path))
		default:
			l.named = append(l.named, path)
		}
	}
	seen := sets.New[string]()
	l.named = slices.DeleteFunc(l.named, func(path string) bool { return !insertNew(seen, path) })
	for _, path := range l.named {
		if err := f.openNamed(path, source); err != nil {
			return nil, err
		}
	}
	for _, folder := range folders {
		for _, path := range f.walk(folder, func(string) bool { return true }) {
			switch {
			case !insertNew(seen, path):
			case f.isForKustomize(path):
				l.kustomized = append(l.kustomized, filepath.Dir(path))
			default:
				l.found = append(l.found, path)
			}
		}
	}
	if source.Listed != nil {
		source.Listed(len(l.found) + len(l.kustomized))
	}
	f.readAhead(l.found)
	return l, f.beyondLimit()
}

func insertNew[T comparable](set sets.Set[T], item T) (isNew bool) {
	isNew = !set.Has(item)
	set.Insert(item)
	return isNew
}

func (f *files) openNamed(path string, source Source) error {
	if path == stdinName {
		return f.readNamed(path, source.Stdin)
	}
	// It may be a pipe, as a shell makes for <(command).
	stream, err := os.Open(f.name(path))
	if err != nil {
		return err
	}
	return errors.Join(f.readNamed(path, stream), stream.Close())
}

func (f *files) readAhead(paths []string) {
	var group errgroup.Group
	// More at once would multiply the memory that a file at the limits takes.
	group.SetLimit(min(runtime.GOMAXPROCS(0), 2))
	for _, path := range paths {
		group.Go(func() error { f.read(path); return nil })
	}
	_ = group.Wait() // A fault is kept with its file.
}

// walk returns the kustomizations and the files that may be manifests, in a folder and in those below it
// that it is told to enter. It passes over what is hidden, excluded or not to be listed.
func (f *files) walk(folder string, enter func(folder string) bool) (paths []string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == folder {
			return nil //nolint:nilerr // A folder that cannot be listed is none that git has.
		}
		isSkipped := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || f.isExcluded(path)
		extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
		mayBeManifest := slices.Contains(manifest.Extensions, extension) || extension == "tpl" && isInChart(path)
		switch {
		case len(paths) > maxFiles:
			return filepath.SkipAll
		case entry.IsDir() && (isSkipped || !enter(path)):
			return filepath.SkipDir
		case !entry.IsDir() && !isSkipped && (mayBeManifest || isKustomization(path)):
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// isForKustomize tells a kustomization from the manifest of a Flux Kustomization that has been given its name.
func (f *files) isForKustomize(path string) bool {
	if !isKustomization(path) {
		return false
	}
	file, _ := f.text(path) // Its layer tells if it cannot be read.
	return !fluxManifest.Match(file.Text)
}

var fluxManifest = regexp.MustCompile(`(?m)^apiVersion: *["']?kustomize\.toolkit\.`)

// kustomizationIn returns a folder's file, or "".
func kustomizationIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(folder, name); isFile(path) {
			return path
		}
	}
	return ""
}

func isChartFolder(folder string) bool { return isFile(filepath.Join(folder, "Chart.yaml")) }

// isInChart reports whether a file is among the templates of a Helm chart.
func isInChart(path string) bool {
	for above := range upFrom(path) {
		if filepath.Base(above) == "templates" && isChartFolder(filepath.Dir(above)) {
			return true
		}
	}
	return false
}
