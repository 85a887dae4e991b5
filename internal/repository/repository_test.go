package repository_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// tree has the text of each file.
type tree map[string]string

var interest = repository.Interest{
	Reads: func(kind schema.GroupKind) bool {
		return slices.Contains([]string{"Secret", "Pod", "Cluster"}, kind.Kind)
	},
	Weigh: func(object *manifest.Object) repository.Weight {
		return map[string]repository.Weight{"Cluster": repository.Subject, "Secret": repository.Supporting}[object.GetKind()]
	},
	Concerns: func(text []byte) bool { return bytes.Contains(text, []byte("kind: Cluster")) },
}

func (files tree) write(t *testing.T) (root string) {
	root = t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o700)).To(Succeed())
	}
	return root
}

func read(t *testing.T, root string) *repository.Repository {
	read, err := repository.Read(repository.Source{Paths: []string{root}, Namespace: "default"}, interest)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return read
}

func object(kind, name string, rest ...string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: %s\nmetadata: {name: %s}\n%s\n", kind, name, strings.Join(rest, "\n"))
}

func pod(name, secret string) string {
	return object("Pod", name, "spec: {volumes: [{name: v, secret: {secretName: "+secret+"}}]}")
}

func causes(r *repository.Repository) (whys []string) {
	for _, t := range r.Targets {
		for _, gap := range t.Gaps {
			whys = append(whys, gap.Why)
		}
	}
	return whys
}

// many returns a kustomization with more bases than one batch takes, of which the last reads the Secret shared.
func many(top string, more tree) tree {
	top += "\nresources:\n- first\n"
	for i := range 40 {
		app := fmt.Sprint("app", i)
		top += "- " + app + "\n"
		more[app+"/kustomization.yaml"] = "resources: [all.yaml]\nsecretGenerator: [{name: " + app + ", literals: [a=b]}]"
		more[app+"/all.yaml"] = pod(app, app) + object("Service", app, "spec: {clusterIP: None}")
	}
	more["kustomization.yaml"], more["last.yaml"] = top+"- last.yaml\n", pod("last", "shared")
	return more
}

// Kustomize gets only some kinds, in batches and with rewritten patches. None of that may show.
func TestRenderingAgreesWithKustomize(t *testing.T) {
	plain := func() tree {
		return tree{"first/kustomization.yaml": "resources: [s.yaml]", "first/s.yaml": object("Secret", "shared")}
	}
	with := func(files tree, name, text string) tree { files[name] = text; return files }
	for name, files := range map[string]tree{
		"namespace and labels":              many("namespace: shop\ncommonLabels: {team: shop}", plain()),
		"a prefix, which references follow": many("namePrefix: prod-", plain()),
		"a sibling's hash":                  many("namespace: shop", tree{"first/kustomization.yaml": "secretGenerator: [{name: shared, literals: [a=b]}]"}),
		"a sibling's prefix":                many("namespace: shop", with(plain(), "first/kustomization.yaml", "resources: [s.yaml]\nnamePrefix: x-")),
		"a generator at the top": many("secretGenerator: [{name: shared, envs: [env], files: [k=env]}]",
			tree{"first/kustomization.yaml": "resources: [p.yaml]", "first/p.yaml": pod("first", "shared"), "env": "a=b\r\n"}),
		"a generator that merges": many("secretGenerator: [{name: app39, behavior: merge, literals: [c=d]}]", plain()),
		"patches, of a kind that is left out too": many("patchesStrategicMerge: [patch.yaml]\n"+
			`patches: [{target: {kind: Pod, name: app3.*}, patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}]'}]`,
			with(plain(), "patch.yaml", object("Service", "app1", "spec: {type: NodePort}")+object("Pod", "app38", "$patch: delete")+pod("app2", "other"))),
		"a replacement from a kind that is left out": many("replacements: [{path: r.yaml}]", with(plain(), "r.yaml",
			"{source: {kind: Service, name: app0, fieldPath: spec.clusterIP}, targets: [{select: {name: last}, fieldPaths: [spec.volumes.0.name]}]}")),
		"a component": many("components: [extra]", with(with(plain(), "extra/s.yaml", object("Secret", "extra")),
			"extra/kustomization.yaml", "kind: Component\nresources: [s.yaml]\ncommonAnnotations: {a: b}")),
		"a built-in transformer": many("transformers: [t.yaml]", with(plain(), "t.yaml",
			"{apiVersion: builtin, kind: LabelTransformer, metadata: {name: t}, labels: {a: b}, fieldSpecs: [{path: metadata/labels, create: true}]}")),
	} {
		t.Run(name, func(t *testing.T) {
			g, root := NewWithT(t), files.write(t)
			var want, got []string
			for _, resource := range must.Get(krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), root)).Resources() {
				if resource.GetKind() != "Service" {
					want = append(want, string(must.Get(resource.AsYAML())))
				}
			}
			r := read(t, root)
			g.Expect(causes(r)).To(BeEmpty())
			g.Expect(r.Targets).To(HaveLen(1))
			for _, object := range r.Targets[0].Objects {
				if object.NamespaceImplied {
					object.SetNamespace("")
				}
				got = append(got, string(must.Get(yaml.Marshal(object.Object))))
			}
			g.Expect(got).To(ConsistOf(want))
		})
	}
}

func TestNothingIsFetchedOrRun(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	const program = "#!/bin/sh\n: > \"$RAN\"\n"
	programs := tree{"git": program, "helm": program, "docker": program}.write(t)
	t.Setenv("PATH", programs)
	t.Setenv("RAN", filepath.Join(programs, "ran"))

	const exec = "{apiVersion: x/v1, kind: Run, metadata: {name: r, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}}"
	for _, field := range []string{
		"resources: [db.yaml, 'URL/a.yaml']", "bases: ['URL/org/repo//base?ref=v1']", "components: ['URL/org/repo//c']",
		"patches: [{path: 'URL/p'}]", "patchesStrategicMerge: ['URL/p']", "patchesJson6902: [{path: 'URL/p', target: {name: db}}]",
		"replacements: [{path: 'URL/r'}]", "configurations: ['URL/c']", "crds: ['URL/c']", "openapi: {path: 'URL/o'}",
		"secretGenerator: [{name: s, files: ['k=URL/f'], envs: ['URL/e']}]", "configMapGenerator: [{name: s, env: 'URL/e'}]",
		"generators: ['URL/g', exec.yaml]", "transformers: ['URL/t', exec.yaml, patch.yaml]", "validators: ['URL/v', exec.yaml]",
		"helmCharts: [{name: c, repo: 'URL', valuesFile: 'URL/v'}]",
	} {
		t.Run(field, func(t *testing.T) {
			g := NewWithT(t)
			if !strings.HasPrefix(field, "resources") {
				field += "\nresources: [db.yaml]"
			}
			r := read(t, tree{
				"kustomization.yaml": "namespace: shop\n" + strings.ReplaceAll(field, "URL", strings.Replace(server.URL, "//", "//git:hunter2@", 1)),
				"db.yaml":            object("Cluster", "db"), "exec.yaml": exec, "run": program,
				"patch.yaml": "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: '" + server.URL + "/p'}",
			}.write(t))
			g.Expect(r.Targets[0].Objects).To(ContainElement(HaveField("GetNamespace()", "shop")), "the rest is still rendered")
			g.Expect(requests.Load()).To(BeZero())
			g.Expect(os.Getenv("RAN")).NotTo(BeAnExistingFile())
			g.Expect(fmt.Sprint(r.Targets[0].Gaps)).NotTo(ContainSubstring("hunter2"))
		})
	}
}

func TestWhatWouldNeverEndIsRefused(t *testing.T) {
	doubling := tree{"d0/kustomization.yaml": "resources: [db.yaml]", "d0/db.yaml": object("Cluster", "db")}
	bomb := "a0: &a0 [x, x]\n"
	for i := range 70 {
		doubling[fmt.Sprintf("d%d/kustomization.yaml", i+1)] = fmt.Sprintf("resources: [../d%d, ../d%[1]d]", i)
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	flux := func(spec string) string {
		return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k}, spec: {path: ./loop, " + spec + "}}"
	}
	for name, c := range map[string]struct {
		files tree
		want  OmegaMatcher
	}{
		"bases that double":              {doubling, ConsistOf(ContainSubstring("too many objects"))},
		"bases that include each other":  {tree{"a/kustomization.yaml": "resources: [../b]", "b/kustomization.yaml": "resources: [../a]"}, ConsistOf("it includes itself")},
		"aliases in a kustomization":     {tree{"kustomization.yaml": bomb}, ConsistOf("Kustomize cannot build it")},
		"aliases in a patch":             {tree{"kustomization.yaml": "resources: [db.yaml]\npatches: [{path: p, target: {name: db}}]", "p": bomb, "db.yaml": object("Cluster", "db")}, HaveLen(1)},
		"a device for a patch":           {tree{"kustomization.yaml": "patches: [{path: /dev/zero}]"}, HaveLen(1)},
		"a deployer that renames itself": {tree{"loop/k.yaml": flux("namePrefix: x-")}, BeEmpty()},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(causes(read(t, c.files.write(t)))).To(c.want) })
	}
}

func TestRenderedObjectsKeepTheirLines(t *testing.T) {
	g := NewWithT(t)
	r := read(t, tree{
		"base/kustomization.yaml": "\uFEFFresources: [all.yaml]\r\n",
		"base/all.yaml":           "# first\r\n" + object("Service", "s") + pod("web", "login"),
		"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: prod-\nsecretGenerator:\n- name: login\n  literals: [a=b]\n",
	}.write(t))
	var places []string
	for _, object := range r.Targets[0].Objects {
		places = append(places, fmt.Sprint(filepath.Base(object.File), ":", object.Line("spec.volumes")))
	}
	g.Expect(places).To(ConsistOf("all.yaml:11", "kustomization.yaml:4"))
}

func TestAClusterOfAFleetIsNotLentEveryOthersTargets(t *testing.T) {
	g, files := NewWithT(t), tree{}
	for i := range 5 {
		files[fmt.Sprintf("edge%d/db/db.yaml", i)] = object("Cluster", "db")
		files[fmt.Sprintf("edge%d/web/web.yaml", i)] = pod("web", fmt.Sprint("edge", i))
	}
	clusters := read(t, files.write(t)).Clusters
	g.Expect(clusters).To(HaveLen(5))
	for i, cluster := range clusters[1:] {
		g.Expect(cluster.Context).To(ConsistOf(HaveField("Name", HaveSuffix(fmt.Sprintf("edge%d/web", i+1)))))
	}
}

func TestAnObjectWithNoNamespaceGetsTheDefault(t *testing.T) {
	g := NewWithT(t)
	source := repository.Source{Paths: []string{"-"}, Stdin: strings.NewReader(object("Secret", "app")), Namespace: "shop"}
	objects := must.Get(repository.Read(source, interest)).Targets[0].Objects
	g.Expect(objects).To(HaveLen(1))
	g.Expect(objects[0].GetNamespace()).To(Equal("shop"))
	g.Expect(objects[0].NamespaceImplied).To(BeTrue())
}
