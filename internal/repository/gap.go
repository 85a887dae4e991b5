package repository

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/manifest"
)

// Cause is why something was not examined, and how to have it examined.
type Cause struct{ Why, Fix string }

// pipe completes a command that prints manifests.
const pipe = " | certlatch check -f . -f -"

var (
	isChart   = Cause{"it is a Helm chart", "pipe it in: helm template RELEASE CHART -n NAMESPACE -f VALUES" + pipe}
	isRemote  = Cause{"it is remote, and nothing is fetched", "pipe it in: kustomize build FOLDER" + pipe}
	isPlugin  = Cause{"it needs a plugin, and none is run", "run the plugin, and pipe it in: PLUGIN" + pipe}
	isForeign = Cause{
		"its path is not in this checkout",
		"correct the path or, if it is another repository's, give that too: certlatch check -f . -f FOLDER",
	}
	isAbsent   = Cause{"it is not in this checkout, or cannot be read", "correct the path, or make the file first"}
	isCircular = Cause{"it includes itself", "remove it from the list"}
	isUnbuilt  = Cause{"Kustomize cannot build it", "see why with kustomize build FOLDER"}
	isTooLarge = Cause{"it has too many objects that depend on each other", isRemote.Fix}
	isTemplate = Cause{"it is a template", "render it, and pipe it in: RENDERER" + pipe}
	isUnlisted = Cause{
		"the kustomization beside it does not list it, so it was checked by itself",
		"add it to the resources there, or pass over it with --exclude",
	}
)

// Gap is something that was not examined.
type Gap struct {
	File string
	Line int
	// What is a noun phrase, such as "HelmRelease shop/orders".
	What string
	Cause

	// namespaces are those that it may write in. With none, that is any.
	namespaces sets.Set[string]
	// nearby is set until namespaces is known to be those of the gap's target.
	nearby bool
	// chart is set for a Helm release, whose Secrets have names that can be told.
	chart *chart
}

// MayWrite reports whether a Secret could come from what was not examined.
func (g Gap) MayWrite(namespace, secret string) bool {
	if g.Cause == isUnlisted || g.namespaces.Len() > 0 && !g.namespaces.Has(namespace) {
		return false
	}
	return g.chart == nil || g.chart.mayName(secret)
}

func gapAt(object *manifest.Object, field, what string, cause Cause, namespace string) Gap {
	g := Gap{File: object.File, Line: object.Line(field), What: what, Cause: cause}
	if namespace != "" && !HasPlaceholder(namespace) {
		g.namespaces = sets.New(namespace)
	}
	return g
}

// placeGaps puts those of a kustomization in the namespaces of its target.
func placeGaps(gaps []Gap, objects []*manifest.Object, namespace string) []Gap {
	if !slices.ContainsFunc(gaps, func(g Gap) bool { return g.nearby }) {
		return gaps
	}
	namespaces := sets.New(namespace)
	for _, object := range objects {
		namespaces.Insert(object.GetNamespace())
	}
	gaps = slices.Clone(gaps)
	for i, g := range gaps {
		if g.nearby {
			gaps[i].namespaces, gaps[i].nearby = namespaces.Union(g.namespaces), false
		}
	}
	return gaps
}

// HasPlaceholder reports whether a name is left for some tool to fill in.
func HasPlaceholder(name string) bool { return strings.ContainsAny(name, "${<") }
