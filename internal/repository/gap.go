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
	isChart     = Cause{"it is a Helm chart", "pipe it in: helm template RELEASE CHART -n NAMESPACE -f VALUES" + pipe}
	isRemote    = Cause{"it is remote, and nothing is fetched", "pipe it in: kustomize build FOLDER" + pipe}
	isPlugin    = Cause{"it needs a plugin, and none is run", "run the plugin, and pipe it in: PLUGIN" + pipe}
	isForeign   = Cause{"it comes from another repository", "give that too: certlatch check -f . -f FOLDER"}
	isMisplaced = Cause{
		"its path is not in this checkout", "correct the path or, if it is another repository's, " + isForeign.Fix,
	}
	isUnused   = Cause{"no kustomization includes it", "include it in one, or pass over it with --exclude"}
	isAbsent   = Cause{"it is not in this checkout, or cannot be read", "correct the path, or make the file first"}
	isClosed   = Cause{"it may not be opened", "correct its permissions"}
	isCircular = Cause{"it includes itself", "remove it from the list"}
	isUnbuilt  = Cause{"Kustomize cannot build it", "see why with kustomize build FOLDER"}
	isTooLarge = Cause{"it has too many objects that depend on each other", isRemote.Fix}
	isTemplate = Cause{"it is a template", "render it, and pipe it in: RENDERER" + pipe}
	isUnlisted = Cause{
		"the kustomization beside it does not list it",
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

	// IsIncidental is set if no database can be in it. It may still write a Secret.
	IsIncidental bool

	// namespaces are those that it is known to write in. anywhere is set if a deployer leaves that open.
	namespaces sets.Set[string]
	anywhere   bool
	// nearby is set until namespaces has those of the gap's target too.
	nearby bool
	// chart is set for a Helm release, whose Secrets have names that can be told.
	chart *chart
}

// MayWrite reports whether a Secret could come from what was not examined. isBeside says whether the
// Secret's reader is in the gap's own target.
func (g Gap) MayWrite(namespace, secret string, isBeside bool) bool {
	reaches := g.anywhere || isBeside || g.namespaces.Has(namespace)
	return reaches && g.Cause != isUnlisted && (g.chart == nil || g.chart.mayName(secret))
}

func gapAt(object *manifest.Object, field, what string, cause Cause, namespace string) Gap {
	return Gap{
		File: object.File, Line: object.Line(field), What: what, Cause: cause,
		namespaces: sets.New(namespace), anywhere: namespace == "" || HasPlaceholder(namespace),
	}
}

// placeGaps puts those of a kustomization in the namespaces of its target.
func placeGaps(gaps []Gap, objects []*manifest.Object, namespace string) []Gap {
	if !slices.ContainsFunc(gaps, func(g Gap) bool { return g.nearby }) {
		return gaps
	}
	namespaces := sets.New(namespace)
	for _, object := range objects {
		if !object.NamespaceImplied {
			namespaces.Insert(object.GetNamespace())
		}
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
