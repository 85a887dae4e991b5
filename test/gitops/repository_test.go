package gitops

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/ssa/utils"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/krusty"
	kustomize "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

// exampleImage is the image that the examples put in place of the one in config/default.
const exampleImage = "registry.example.com/platform/certlatch:your-tag"

// repository is the folder of a user's copy of this repository.
type repository string

// clone copies the files that users copy. It changes only the names of the namespaces shop and checkout.
func clone(namespace string) repository {
	GinkgoHelper()
	repo := repository(GinkgoT().TempDir())
	for _, folder := range []string{"config", "examples"} {
		Expect(os.CopyFS(repo.path(folder), os.DirFS(cluster.Path(folder)))).To(Succeed())
	}
	shop := regexp.MustCompile(`\bshop\b`)
	for _, file := range repo.files("examples") {
		text := strings.NewReplacer("namespace: checkout", "namespace: shop-checkout",
			"kind: Namespace\nmetadata:\n  name: checkout", "kind: Namespace\nmetadata:\n  name: shop-checkout").Replace(repo.read(file))
		repo.write(file, shop.ReplaceAllString(text, namespace))
	}
	return repo
}

func (r repository) path(file string) string { return filepath.Join(string(r), file) }

func (r repository) files(folder string) (files []string) {
	GinkgoHelper()
	Expect(fs.WalkDir(os.DirFS(string(r)), folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})).To(Succeed())
	return files
}

func (r repository) read(file string) string {
	GinkgoHelper()
	return string(must.Get(os.ReadFile(r.path(file))))
}

func (r repository) write(file, text string) {
	GinkgoHelper()
	Expect(os.WriteFile(r.path(file), []byte(text), 0o600)).To(Succeed())
}

// edit replaces a text that the file must hold, and returns a function that reverts the change.
func (r repository) edit(file, from, to string) (revert func()) {
	GinkgoHelper()
	before := r.read(file)
	Expect(before).To(ContainSubstring(from))
	r.write(file, strings.ReplaceAll(before, from, to))
	return func() { r.write(file, before) }
}

// build renders a folder with Kustomize.
func (r repository) build(folder string, images ...kustomize.Image) []*unstructured.Unstructured {
	GinkgoHelper()
	r.write("kustomization.yaml", string(must.Get(yaml.Marshal(kustomize.Kustomization{Resources: []string{folder}, Images: images}))))
	built := must.Get(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), string(r)))
	return must.Get(utils.ReadObjects(bytes.NewReader(must.Get(built.AsYaml()))))
}

// documented returns a command that runs, in the repository, the shell block under a heading of the docs.
func (s shop) documented(page, heading string) *exec.Cmd {
	GinkgoHelper()
	scripts := Submatches("(?s)\n## "+heading+"\n.*?```sh\n(.*?)```", ReadFile("docs", page))
	Expect(scripts).To(HaveLen(1))
	cmd := kube.Command(ctx, string(s.repository), "sh", "-ec", s.Localize(scripts[0]))
	cmd.Stdout, cmd.Stderr = GinkgoWriter, GinkgoWriter
	return cmd
}

// as reads an object into a struct that has some of its fields.
func as[T any](object *unstructured.Unstructured) (typed T) {
	GinkgoHelper()
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)).To(Succeed())
	return typed
}

var _ = Describe("The examples", func() {
	It("build with Kustomize in every folder that has manifests", func() {
		repo := clone("shop")
		folders := map[string]bool{}
		for _, example := range []string{"argocd", "flux", "recipes"} {
			for _, file := range repo.files("examples/" + example) {
				folders[filepath.Dir(file)] = true
			}
		}
		Expect(folders).To(And(HaveKey("examples/argocd"), HaveKey("examples/flux")))
		for folder := range folders {
			Expect(repo.build(folder)).NotTo(BeEmpty(), folder)
		}
	})
})
