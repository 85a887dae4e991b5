package order

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/manifest"
)

// Orders reports whether manifests of a kind matter to the order, though to no other check.
func Orders(kind schema.GroupKind) bool { return isDeployer(kind) || isProvider(kind) }

// FromFiles returns the order in which manifests would be applied to an empty cluster. A deployer
// has the manifests that its path leads to, and those that have its name in Flux's labels. The
// manifests that no deployer has are taken for one Application, if any has an annotation of Argo CD.
func FromFiles(manifests []*manifest.Object) *Graph {
	f := newFiles(manifests)
	var deployers []*deployer
	for _, object := range manifests {
		switch kind := object.GroupVersionKind().GroupKind(); {
		case kind == applicationKind:
			deployers = append(deployers, f.application(object))
		case isDeployer(kind):
			deployers = append(deployers, f.flux(object))
		}
	}
	rest := slices.DeleteFunc(slices.Clone(manifests), func(o *manifest.Object) bool { return f.claimed[o] })
	if slices.ContainsFunc(rest, func(o *manifest.Object) bool {
		return o.GetAnnotations()[waveAnnotation] != "" || o.GetAnnotations()[hookAnnotation] != ""
	}) {
		deployers = append(deployers, applicationOf(Ref{GroupKind: applicationKind}, rest))
	}
	return newGraph(deployers)
}

// files shares manifests out among the deployers.
type files struct {
	*tree
	// labelled are by the deployer that their labels name.
	labelled map[Ref][]*manifest.Object
	// implied has the manifests that name no namespace, by their Ref without one.
	implied map[Ref]Ref
	// repositories are those that the deployers name. The files do not say which they are in.
	repositories map[string]bool
	claimed      map[*manifest.Object]bool
}

func newFiles(manifests []*manifest.Object) *files {
	f := &files{
		tree: newTree(manifests), labelled: map[Ref][]*manifest.Object{}, implied: map[Ref]Ref{},
		repositories: map[string]bool{}, claimed: map[*manifest.Object]bool{},
	}
	for _, object := range manifests {
		ref := RefOf(&object.Unstructured)
		for _, owner := range labelledOwners(object.GetLabels()) {
			f.labelled[owner] = append(f.labelled[owner], object)
		}
		if object.NamespaceImplied {
			f.implied[Ref{GroupKind: ref.GroupKind, Name: ref.Name}] = ref
		}
		for _, s := range sourcesOf(object) {
			f.repositories[s.repository] = true
		}
	}
	return f
}

// source is a folder of a repository.
type source struct {
	repository, path string
	recurse          bool
}

func sourcesOf(object *manifest.Object) (sources []source) {
	switch object.GroupVersionKind().GroupKind() {
	case kustomizationKind:
		spec := decode[fluxResource](&object.Unstructured).Spec
		return []source{{spec.SourceRef.Name, spec.Path, true}}
	case applicationKind:
		spec := decode[application](&object.Unstructured).Spec
		if len(spec.Sources) == 0 {
			spec.Sources = []applicationSource{spec.Source}
		}
		for _, s := range spec.Sources {
			// One with no path is a chart, or has only values.
			if s.Path != "" {
				sources = append(sources, source{s.RepoURL, s.Path, s.Directory.Recurse})
			}
		}
	}
	return sources
}

// claim returns the manifests that a deployer applies.
func (f *files) claim(object *manifest.Object) contents {
	found := contents{manifests: slices.Clone(f.labelled[RefOf(&object.Unstructured)])}
	for _, s := range sourcesOf(object) {
		// Every repository has a top folder, so that path is no sign that it is this one.
		if !isTop(s.path) || len(f.repositories) == 1 {
			f.collect(&found, object.File, s)
		}
	}
	for _, member := range found.manifests {
		f.claimed[member] = true
	}
	return found
}

func (f *files) application(object *manifest.Object) *deployer {
	found := f.claim(object)
	d := applicationOf(RefOf(&object.Unstructured), found.manifests)
	d.patchesWaves = found.patchesWaves
	if d.patchesWaves {
		for i := range d.members {
			d.members[i].holds = false
		}
	}
	return d
}

func applicationOf(ref Ref, manifests []*manifest.Object) *deployer {
	d := &deployer{Ref: ref}
	for _, object := range manifests {
		d.addManifest(RefOf(&object.Unstructured), object.GetAnnotations())
	}
	return d
}

func (f *files) flux(object *manifest.Object) *deployer {
	var members []Ref
	for _, member := range f.claim(object).manifests {
		members = append(members, RefOf(&member.Unstructured))
	}
	resource := decode[fluxResource](&object.Unstructured)
	d := resource.deployer(members)
	for i, a := range d.awaits {
		d.awaits[i] = awaited{Ref: f.resolve(a.Ref), unjudged: !resource.judges(a.GroupKind)}
	}
	for i, dependency := range d.dependsOn {
		d.dependsOn[i] = f.resolve(dependency)
	}
	return d
}

// resolve lets a reference in any namespace mean a manifest that names none.
func (f *files) resolve(ref Ref) Ref {
	if implied, found := f.implied[Ref{GroupKind: ref.GroupKind, Name: ref.Name}]; found {
		return implied
	}
	return ref
}

// Unjudged returns an Application of the object whose kustomization may change its waves, if there is one.
func (g *Graph) Unjudged(object Ref) (application Ref, found bool) {
	for _, m := range g.memberships[object] {
		if m.of.patchesWaves {
			return m.of.Ref, true
		}
	}
	return Ref{}, false
}
