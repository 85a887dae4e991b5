package repository

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/manifest"
)

var helmReleaseKind = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}

// chart is a release of a Helm chart, which is never rendered here.
type chart struct {
	release, name string
	// words are those of its values.
	words sets.Set[string]
}

func newChart(release, name string, values any) *chart {
	c := &chart{release: release, name: path.Base(cmp.Or(name, release)), words: sets.New[string]()}
	for text := range TextsIn(values) {
		c.words.Insert(objectName.FindAllString(text, -1)...)
	}
	return c
}

// mayName goes by how charts name their Secrets: after the release or the chart, or as the values say.
func (c *chart) mayName(secret string) bool {
	return strings.Contains(secret, c.release) || strings.Contains(secret, c.name) || c.words.Has(secret)
}

type helmReleaseSpec struct {
	ReleaseName     string
	TargetNamespace string
	Chart           struct{ Spec struct{ Chart string } }
	ChartRef        struct{ Name string }
}

func helmReleaseGap(object *manifest.Object) Gap {
	spec := specOf[helmReleaseSpec](object)
	g := gapAt(object, "", describe(object), isChart, cmp.Or(spec.TargetNamespace, object.GetNamespace()))
	g.chart = newChart(cmp.Or(spec.ReleaseName, object.GetName()), cmp.Or(spec.Chart.Spec.Chart, spec.ChartRef.Name),
		object.Object["spec"])
	return g
}

// dropPipedCharts removes the gaps of the releases that the user has rendered and given as well.
func dropPipedCharts(targets []*Target) {
	releases := sets.New[string]()
	for _, t := range targets {
		for _, object := range t.Objects {
			if t.Origin == Named && !isDeployer(object.GroupKind()) && object.GroupKind() != helmReleaseKind {
				labels := object.GetLabels()
				releases.Insert(labels["app.kubernetes.io/instance"], labels[helmReleaseKind.Group+"/name"])
			}
		}
	}
	for _, t := range targets {
		t.Gaps = slices.DeleteFunc(t.Gaps, func(g Gap) bool { return g.chart != nil && releases.Has(g.chart.release) })
	}
}
