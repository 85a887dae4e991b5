package repository

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/repository/appset"
)

var (
	applicationKind    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	applicationSetKind = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

// applicationSpec is what decides which objects an Application applies.
type applicationSpec struct {
	Source      *applicationSource
	Sources     []applicationSource
	Destination struct{ Server, Name, Namespace string }
}

type applicationSource struct {
	RepoURL, Path, Chart string
	// Ref is set for a source that others take files from.
	Ref       string
	Directory struct {
		Recurse          bool
		Include, Exclude string
	}
	Kustomize overlay
	Helm      struct{ ReleaseName string }
	Plugin    *struct{}
}

func (s applicationSpec) sources() []applicationSource {
	if len(s.Sources) == 0 && s.Source != nil {
		return []applicationSource{*s.Source}
	}
	return s.Sources
}

func (s applicationSpec) destination() string {
	cluster := cmp.Or(strings.TrimSuffix(s.Destination.Server, "/"), s.Destination.Name)
	if cluster == "in-cluster" || strings.HasPrefix(cluster, "https://kubernetes.default") {
		return ""
	}
	return cluster
}

// followApplication returns what an Application applies.
func (r *reader) followApplication(deployer *manifest.Object) *Target {
	spec := specOf[applicationSpec](deployer)
	t := &Target{destination: spec.destination()}
	for _, source := range spec.sources() {
		part := r.followSource(deployer, source, spec.Destination.Namespace)
		t.files, t.Gaps = append(t.files, part.files...), append(t.Gaps, part.Gaps...)
		// A plugin may also be chosen by the files, which no field shows.
		placeholder := storeValue
		if source.Plugin != nil {
			placeholder = pluginValue
		}
		for _, object := range part.Objects {
			t.Objects = append(t.Objects, leftTo(object, placeholder))
		}
	}
	return r.finish(t, spec.Destination.Namespace)
}

func (r *reader) followSource(deployer *manifest.Object, source applicationSource, namespace string) *Target {
	gap := func(cause Cause) Gap { return gapAt(deployer, "spec", describe(deployer), cause, namespace) }
	release := cmp.Or(source.Helm.ReleaseName, deployer.GetName())
	if source.Chart != "" {
		g := gap(isChart)
		g.chart = newChart(release, source.Chart, deployer.Object["spec"])
		return &Target{Gaps: []Gap{g}}
	}
	if source.Ref != "" && source.Path == "" {
		return &Target{}
	}

	t := &Target{}
	switch folder := r.locate(deployer, source.RepoURL, source.Path); {
	case folder == "":
		return &Target{Gaps: []Gap{gap(r.whyNotHere(source.RepoURL))}}
	case r.files.isExcluded(folder):
		return t
	case kustomizationIn(folder) != "":
		t = r.render(r.with(r.layerAt(folder), source.Kustomize))
	case isChartFolder(folder):
		// The templates that need no rendering are examined.
		t = r.plain(r.files.walk(filepath.Join(folder, "templates"), func(string) bool { return true }))
		values, _ := r.files.text(filepath.Join(folder, "values.yaml"))
		g := gap(isChart)
		g.chart = newChart(release, folder, []any{deployer.Object["spec"], string(values.Text)})
		t.Gaps = []Gap{g}
		return t
	default:
		t = r.plain(r.directory(folder, source))
		if jsonnet, _ := filepath.Glob(filepath.Join(folder, "*.jsonnet")); len(jsonnet) > 0 {
			t.Gaps = append(t.Gaps, gap(Cause{"it has Jsonnet", "pipe it in: jsonnet FILE" + pipe}))
		}
	}
	if source.Plugin != nil {
		t.Gaps = append(t.Gaps, gapAt(deployer, "spec", "what the plugin of "+describe(deployer)+" changes", isPlugin,
			namespace))
	}
	return t
}

// directory returns the files of a source that needs no tool.
func (r *reader) directory(folder string, source applicationSource) []string {
	// In Argo CD's patterns a star matches a slash too.
	matches := func(pattern, path string) bool {
		flat := strings.NewReplacer("/", "\x01")
		matched, _ := doublestar.Match(flat.Replace(pattern), flat.Replace(filepath.ToSlash(relative(folder, path))))
		return matched
	}
	options := source.Directory
	paths := r.files.walk(folder, func(string) bool { return options.Recurse })
	return slices.DeleteFunc(paths, func(path string) bool {
		return isKustomization(path) || matches(options.Exclude, path) || !matches(cmp.Or(options.Include, "*"), path)
	})
}

// expand returns the Applications of an ApplicationSet.
func (r *reader) expand(deployer *manifest.Object) *Target {
	t := &Target{}
	checkout := r.files.checkoutFor(deployer.File, "")
	applications, unexamined := appset.Expand(deployer.Object, os.DirFS(checkout))
	for _, fields := range applications {
		t.Objects = append(t.Objects, manifest.Made(deployer.File, deployer.Line("spec.template"), fields))
	}
	if unexamined != nil {
		type setSpec struct {
			Template struct{ Spec applicationSpec }
		}
		namespace := specOf[setSpec](deployer).Template.Spec.Destination.Namespace
		t.Gaps = []Gap{gapAt(deployer, "spec.generators", describe(deployer),
			Cause{unexamined.Error(), "pipe it in: argocd appset generate FILE -o yaml" + pipe}, namespace)}
	}
	return r.finish(t, deployer.GetNamespace())
}
