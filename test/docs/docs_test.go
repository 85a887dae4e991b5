// Package docs checks the Markdown files without a cluster. The other suites run their commands.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

var (
	repository = os.DirFS(cluster.Path())

	codeBlock   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func prose(page string) string { return codeBlock.ReplaceAllString(ReadFile(page), "") }

// files returns the files below a folder that have an extension, but for those that make builds.
func files(t *testing.T, folder, extension string) (found []string) {
	NewWithT(t).Expect(fs.WalkDir(repository, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "bin", "dist"}, name) {
			return fs.SkipDir
		}
		if path.Ext(name) == extension {
			found = append(found, name)
		}
		return err
	})).To(Succeed())
	return found
}

// anchors returns the anchors that GitHub gives to a page's headings.
func anchors(page string) (found []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestEveryLinkResolves(t *testing.T) {
	pages := files(t, ".", ".md")
	NewWithT(t).Expect(pages).To(ContainElements("README.md", "docs/start/quickstart.md"))
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(prose(page), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, match[1])
			} else if anchor != "" && !slices.Contains(anchors(target), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, match[1])
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	for _, page := range must.Get(fs.Glob(repository, "docs/*/*.md")) {
		NewWithT(t).Expect(ReadFile("docs/README.md")).To(ContainSubstring("(%s)", strings.TrimPrefix(page, "docs/")))
	}
}

func TestQuotedManifestsAreExamples(t *testing.T) {
	var examples []string
	for _, name := range files(t, "examples", ".yaml") {
		examples = append(examples, ReadFile(name))
	}
	pages := append(files(t, "docs/databases", ".md"), "docs/start/quickstart.md", "docs/guides/own-secrets.md", "docs/guides/applications.md", "docs/guides/helm.md")
	for _, page := range pages {
		for _, manifest := range CodeBlocks("yaml", page) {
			if !slices.Contains(examples, manifest) {
				t.Errorf("%s has a manifest that is no file of examples:\n%s", page, manifest)
			}
		}
	}
}

func TestTheReadmeInstallsAsTheQuickstartDoes(t *testing.T) {
	quickstart := strings.Join(CodeBlocks("sh", "docs/start/quickstart.md"), "")
	for command := range strings.Lines(CodeBlocks("sh", "README.md")[1]) {
		if !strings.HasPrefix(command, "#") {
			NewWithT(t).Expect(quickstart).To(ContainSubstring(command))
		}
	}
}
