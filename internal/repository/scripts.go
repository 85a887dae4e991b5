package repository

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/manifest"
)

// maxScriptBytes is the size of the largest file that is searched.
const maxScriptBytes = 1 << 20

var (
	objectName = regexp.MustCompile(`[a-z0-9]+(?:[-.][a-z0-9]+)*`)
	// command matches how scripts, instructions and Terraform make a Secret.
	command = regexp.MustCompile(`create secret (?:generic|tls|docker-registry)|"kubernetes_secret`)
	// quoted matches the manifest of one, in a file that is not a manifest itself.
	quoted = regexp.MustCompile(`kind"? ?[:=] *"?\w*(?:Secret|Certificate)\b`)
)

// Scripts is what the files show of Secrets that are made by other means than a manifest.
type Scripts struct {
	// Any is a file that makes some Secret by a command or from a file that git does not have, or "".
	Any string
	// ByWord has, for each word, the first file that has it and shows signs of making a Secret.
	ByWord map[string]string
	// ByResource has, for each name, the first custom resource of an unknown kind that has it, and so may write it.
	ByResource map[string]string
	// Broken has, for each word, the first manifest that has it, would write a Secret and cannot be read.
	Broken map[string]*manifest.Error
}

// Scripts searches every file on its first call.
func (r *Repository) Scripts() Scripts { return r.files.scripts() }

func (f *files) findScripts() Scripts {
	found := Scripts{f.lacksSource, map[string]string{}, map[string]string{}, map[string]*manifest.Error{}}
	for _, path := range slices.Sorted(maps.Keys(f.contents)) {
		for _, word := range f.contents[path].lost {
			found.Broken[word] = cmp.Or(found.Broken[word], f.contents[path].fault)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(f.given)) {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // What cannot be read makes nothing.
			}
			if isSkipped := entry.Name() == ".git" || entry.Name() == "node_modules" || f.isExcluded(path); isSkipped {
				return skip(entry)
			}
			text, c := smallFile(path, entry), f.contents[path]
			hasCommand, isManifest := command.Match(text), c != nil && c.isManifest
			if hasCommand {
				found.Any = cmp.Or(found.Any, f.name(path))
			}
			if name := f.name(path); hasCommand || !isManifest && quoted.Match(text) {
				for _, word := range objectName.FindAllString(string(text), -1) {
					found.ByWord[word] = cmp.Or(found.ByWord[word], name)
				}
			}
			if isManifest && c.hasOthers {
				f.addResources(found.ByResource, path)
			}
			return nil
		})
	}
	return found
}

func (f *files) addResources(byName map[string]string, path string) {
	for _, object := range f.readAll(path) {
		kind := object.GroupKind()
		if f.wanted(kind) || !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io") {
			continue
		}
		place := fmt.Sprintf("%s (%s:%d)", describe(object), object.File, object.Line(""))
		for text := range TextsIn([]any{object.GetName(), object.Object["spec"]}) {
			byName[text] = cmp.Or(byName[text], place)
		}
	}
}

// smallFile returns nothing for any other.
func smallFile(path string, entry fs.DirEntry) []byte {
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
		return nil
	}
	text, _ := os.ReadFile(path)
	return text
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return filepath.SkipDir
	}
	return nil
}
