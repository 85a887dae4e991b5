package repository

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// maxScriptBytes is the size of the largest file that is searched for names.
const maxScriptBytes = 1 << 20

var (
	objectName = regexp.MustCompile(`[a-z0-9]+(?:[-.][a-z0-9]+)*`)
	// makesSecret matches how scripts, instructions, Terraform and templates make a Secret.
	makesSecret = regexp.MustCompile(`create secret|kubernetes_secret|kubeseal|kind"?: *"?\w*(?:Secret|Certificate)\b`)
)

// MadeBy returns a file that is no manifest, but names a Secret and shows signs of making one, or "".
func (r *Repository) MadeBy(secret string) string { return r.files.mentions()[secret] }

// findMentions returns, for each word, the first such file that has it.
func (f *files) findMentions() map[string]string {
	mentions := map[string]string{}
	for _, folder := range slices.Sorted(maps.Keys(f.given)) {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // What cannot be read mentions nothing.
			}
			if entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
				return filepath.SkipDir
			}
			for _, word := range f.wordsOfScript(path, entry) {
				mentions[word] = cmp.Or(mentions[word], f.name(path))
			}
			return nil
		})
	}
	return mentions
}

func (f *files) wordsOfScript(path string, entry fs.DirEntry) []string {
	if c := f.contents[path]; c != nil && len(c.objects) > 0 && c.fault == nil {
		return nil
	}
	if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil || !makesSecret.Match(text) {
		return nil
	}
	return objectName.FindAllString(string(text), -1)
}
