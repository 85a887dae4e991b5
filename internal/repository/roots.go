package repository

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/certlatch/certlatch/internal/manifest"
)

// root is a kustomization or some files that no kustomization refers to. A deployer may still do so.
type root struct {
	origin Origin
	folder string
	// files has just the kustomization if the origin is Rendered.
	files []string
	// deployers are those among its files, as they are written.
	deployers []*manifest.Object

	// target, deployed and applied are set once the deployers have been followed.
	target   *Target
	deployed []*Target
	applied  sets.Set[string]
}

// lineages returns each root that no deployer applies, with all that it deploys to one cluster.
func (r *reader) lineages(found *listing) (lineages [][]*Target) {
	roots := r.roots(found)
	applied := sets.New[string]()
	var followed []*root
	for _, root := range r.outermostFirst(roots) {
		if root.drop(applied); len(root.files) > 0 {
			root.target = r.targetOf(root)
			root.deployed, root.applied = r.descend(root.target)
			maps.Copy(applied, root.applied)
			followed = append(followed, root)
		}
	}

	// The order was a guess, so a root may have turned out to be part of a later one.
	applied = sets.New[string]()
	for _, root := range slices.Backward(followed) {
		if root.drop(applied); len(root.files) == 0 {
			root.deployed = nil
		} else {
			maps.Copy(applied, root.applied)
		}
	}

	for _, root := range roots {
		targets, isLeftOut := root.deployed, r.isLeftOut(root)
		for _, t := range targets {
			t.isOrphan = isLeftOut
		}
		if root.drop(applied); len(root.files) > 0 {
			if root.target == nil || root.origin != Rendered {
				root.target = r.targetOf(root)
			}
			targets = slices.Insert(targets, 0, root.target)
		}
		lineages = append(lineages, byDestination(targets)...)
	}
	return lineages
}

// isLeftOut reports whether a root is some files below a kustomization, which would list them if they were in use.
func (r *reader) isLeftOut(root *root) bool {
	for above := range upFrom(root.folder) {
		if r.layers[above] != nil {
			return root.origin == Loose || root.origin == Unlisted
		}
	}
	return false
}

// drop removes the files that something else applies.
func (r *root) drop(applied sets.Set[string]) { r.files = slices.DeleteFunc(r.files, applied.Has) }

func (r *reader) roots(found *listing) (roots []*root) {
	listed := sets.New[string]()
	var layers []*layer
	for _, folder := range found.kustomized {
		layers = append(layers, r.layerAt(folder))
	}
	for _, l := range r.layers {
		listed.Insert(l.uses[1:]...)
		for _, below := range slices.Concat(l.bases, l.components) {
			listed.Insert(below.uses[0])
		}
	}

	if named := slices.DeleteFunc(found.named, listed.Has); len(named) > 0 {
		roots = append(roots, &root{origin: Named, files: named, deployers: r.deployersIn(named)})
	}
	for _, l := range layers {
		if insertNew(listed, l.uses[0]) {
			root := &root{origin: Rendered, folder: l.folder, files: []string{l.uses[0]}}
			for _, below := range l.all() {
				root.deployers = append(root.deployers, r.deployersIn(below.resources)...)
			}
			roots = append(roots, root)
		}
	}
	byFolder := map[string][]string{}
	for _, path := range slices.DeleteFunc(found.found, listed.Has) {
		byFolder[filepath.Dir(path)] = append(byFolder[filepath.Dir(path)], path)
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		files := byFolder[folder]
		root := &root{origin: Loose, folder: folder, files: files, deployers: r.deployersIn(files)}
		if r.layers[folder] != nil {
			root.origin = Unlisted
		} else if r.files.given[folder] != "" {
			root.origin = Given
		}
		roots = append(roots, root)
	}
	return roots
}

func (r *reader) deployersIn(paths []string) []*manifest.Object {
	objects, _ := r.files.take(paths)
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool { return !isDeployer(object.GroupKind()) })
}

// outermostFirst returns the roots that have deployers. Those that seem to be applied by another come last.
func (r *reader) outermostFirst(roots []*root) []*root {
	roots = slices.DeleteFunc(slices.Clone(roots), func(root *root) bool { return len(root.deployers) == 0 })
	r.repositories = map[string]bool{}
	deployed := sets.New[string]()
	for _, root := range roots {
		for _, deployer := range root.deployers {
			for _, s := range sourcesOf(deployer) {
				folder := r.locate(deployer, s.repository, s.path)
				r.repositories[s.repository] = r.repositories[s.repository] || folder != "" && !isTop(s.path)
				if !isTop(s.path) && !r.leadsToItself(deployer) {
					deployed.Insert(folder)
				}
			}
		}
	}
	rank := map[*root]int{}
	for _, root := range roots {
		for above := range upFrom(root.folder) {
			if deployed.Has(above) && root.origin != Named {
				rank[root]++
			}
		}
		if slices.ContainsFunc(root.deployers, r.leadsToItself) {
			rank[root]--
		}
	}
	depth := func(root *root) int { return strings.Count(root.folder, string(filepath.Separator)) }
	slices.SortStableFunc(roots, func(a, b *root) int { return cmp.Or(rank[a]-rank[b], depth(a)-depth(b)) })
	return roots
}

func (r *reader) targetOf(root *root) *Target {
	var t *Target
	switch l := r.layers[root.folder]; {
	case root.origin == Rendered && l.spec.Kind == types.ComponentKind:
		return &Target{Origin: Unlisted, Gaps: []Gap{r.gapFor(l.all(), "this Component", isUnused)}}
	case root.origin == Rendered:
		t = r.render(l)
	default:
		t = r.plain(root.files)
		t.Name, t.Origin = r.files.name(root.folder), root.origin
	}
	for i, object := range t.Objects {
		if root.origin == Unlisted && r.Weigh(object) == Subject {
			t.Gaps = append(t.Gaps, gapAt(object, "", "how "+describe(object)+" is applied", isUnlisted, ""))
		}
		// What the user points at is taken as final. Anything else may pass through a tool that the files do not show.
		if root.origin != Named && root.origin != Given {
			t.Objects[i] = leftTo(leftTo(object, fluxVariable), storeValue)
		}
	}
	if root.origin == Named {
		t.Name = "the named files"
	}
	return r.finish(t, "")
}

// plain returns the target of files that are applied as they are.
func (r *reader) plain(paths []string) *Target {
	t := &Target{files: paths}
	t.Objects, t.Gaps = r.files.take(paths)
	return t
}
