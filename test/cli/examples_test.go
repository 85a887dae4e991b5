package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// withoutSet are the folders that hold a database whose set is in another.
var withoutSet = []string{"argocd/orders/database", "flux/orders/database", "recipes/common"}

// receivers are the folders whose set copies from one in another.
var receivers = []string{"argocd/checkout", "argocd/apps/checkout", "flux/checkout", "flux/application"}

// Every folder is checked as it would be applied: rendered if it has a kustomization.
func TestExamplesPassCheck(t *testing.T) {
	root := cluster.Path("examples")
	NewWithT(t).Expect(fs.WalkDir(os.DirFS(root), ".", func(folder string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, folder)
		if err != nil || !entry.IsDir() || len(must.Get(filepath.Glob(filepath.Join(path, "*.yaml")))) == 0 {
			return err
		}
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			if folder == "issuers" {
				// Its files are alternatives.
				for _, file := range must.Get(filepath.Glob(filepath.Join(path, "*.yaml"))) {
					g.Expect(certlatch(t, "", "check", "-f", file)).To(says(0, "Clean"))
				}
				return
			}
			if own := filepath.Join(path, "profile.yaml"); folder == "dragonfly" {
				g.Expect(certlatch(t, "", "check", "-f", path)).To(says(1, "Dragonfly is not supported", "--profile"))
				g.Expect(certlatch(t, "", "check", "-f", path, "--profile", own)).To(says(0, "Clean"))
				return
			}
			if _, err := os.Stat(filepath.Join(path, "kustomization.yaml")); err != nil {
				g.Expect(certlatch(t, "", "check", "-f", path)).To(says(0, "Clean"))
				return
			}
			rendered := string(must.Get(must.Get(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), path)).AsYaml()))
			switch {
			case slices.Contains(withoutSet, folder):
				// That is an error only beside the Namespace, whose label holds the database.
				g.Expect(certlatch(t, rendered, "check", "-f", "-")).To(says(strings.Count(rendered, "kind: Namespace"), "[NoSecretSet]"))
				rendered += "---\n" + certlatch(t, rendered, "init", "-f", "-").Out
			case folder == "recipes/sops":
				// Its passwords are left for the user to fill in.
				g.Expect(certlatch(t, rendered, "check", "-f", "-")).To(says(1, "no value for MONGODB_BACKUP_PASSWORD"))
				rendered = strings.ReplaceAll(rendered, `_PASSWORD: ""`, `_PASSWORD: hunter2Xq81LmPz7`)
			}
			verdict := "Clean"
			if slices.Contains(receivers, folder) {
				verdict = "Incomplete, 2 notes"
			}
			g.Expect(certlatch(t, rendered, "check", "-f", "-")).To(says(0, verdict))
		})
		return nil
	})).To(Succeed())
}
