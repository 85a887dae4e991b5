package order

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/repository"
)

// Orders reports whether manifests of a kind matter to the order, though to no other check.
func Orders(kind schema.GroupKind) bool { return isDeployer(kind) || isProvider(kind) }

// FromTargets returns the order in which manifests would be applied to an empty cluster. A deployer has
// its target, and the manifests that have its name in Flux's labels. Those that no deployer has are taken
// for an Application if any has an annotation of Argo CD: one for each kustomization, and one for the rest.
func FromTargets(targets []*repository.Target) *Graph {
	f := newFiles(targets)
	var deployers []*deployer
	for _, t := range targets {
		switch {
		case t.Deployer == nil:
		case t.Deployer.GroupKind() == applicationKind:
			deployers = append(deployers, applicationOf(RefOf(&t.Deployer.Unstructured), t.Objects))
		case t.Deployer.GroupKind() == kustomizationKind:
			deployers = append(deployers, f.flux(t.Deployer, t.Objects))
		}
		for _, object := range t.Objects {
			if object.GroupKind() == helmReleaseKind {
				deployers = append(deployers, f.flux(object, nil))
			}
		}
	}

	unclaimed := [][]*manifest.Object{nil}
	for _, t := range targets {
		objects := slices.DeleteFunc(slices.Clone(t.Objects), func(o *manifest.Object) bool { return f.claimed[o] })
		if t.Origin == repository.Rendered {
			unclaimed = append(unclaimed, objects)
		} else if t.Deployer == nil {
			unclaimed[0] = append(unclaimed[0], objects...)
		}
	}
	for _, objects := range unclaimed {
		if slices.ContainsFunc(objects, hasWave) {
			deployers = append(deployers, applicationOf(Ref{GroupKind: applicationKind}, objects))
		}
	}
	return newGraph(deployers)
}

func hasWave(object *manifest.Object) bool {
	annotations := object.GetAnnotations()
	return annotations[waveAnnotation] != "" || annotations[hookAnnotation] != ""
}

// files shares manifests out among the deployers of Flux.
type files struct {
	// labelled are by the deployer that their labels name.
	labelled map[Ref][]*manifest.Object
	// implied has the manifests that name no namespace, by their Ref without one. named has the others.
	implied map[Ref]Ref
	named   map[Ref]bool
	claimed map[*manifest.Object]bool
}

func newFiles(targets []*repository.Target) *files {
	f := &files{map[Ref][]*manifest.Object{}, map[Ref]Ref{}, map[Ref]bool{}, map[*manifest.Object]bool{}}
	for _, t := range targets {
		for _, object := range t.Objects {
			ref := RefOf(&object.Unstructured)
			for _, owner := range labelledOwners(object.GetLabels()) {
				f.labelled[owner] = append(f.labelled[owner], object)
			}
			if object.NamespaceImplied {
				f.implied[Ref{GroupKind: ref.GroupKind, Name: ref.Name}] = ref
			} else {
				f.named[ref] = true
			}
		}
	}
	return f
}

func applicationOf(ref Ref, manifests []*manifest.Object) *deployer {
	d := &deployer{Ref: ref}
	for _, object := range manifests {
		d.addManifest(RefOf(&object.Unstructured), object.GetAnnotations())
	}
	return d
}

func (f *files) flux(object *manifest.Object, applied []*manifest.Object) *deployer {
	var members []Ref
	for _, member := range slices.Concat(applied, f.labelled[RefOf(&object.Unstructured)]) {
		f.claimed[member] = true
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
	if implied, found := f.implied[Ref{GroupKind: ref.GroupKind, Name: ref.Name}]; found && !f.named[ref] {
		return implied
	}
	return ref
}
