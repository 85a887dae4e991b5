package repository

import (
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/certlatch/certlatch/internal/manifest"
)

var fluxKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}

// fluxSpec is what decides which objects a Flux Kustomization applies.
type fluxSpec struct {
	SourceRef struct{ Kind, Name string }
	Path      string

	TargetNamespace, NamePrefix, NameSuffix string
	Components                              []string
	IgnoreMissingComponents                 bool
	Patches                                 []types.Patch
	CommonMetadata                          struct{ Labels, Annotations map[string]string }

	PostBuild *struct {
		Substitute     map[string]string
		SubstituteFrom []struct{ Kind, Name string }
	}
	KubeConfig struct{ SecretRef, ConfigMapRef struct{ Name string } }
}

// followFlux returns what a Kustomization applies. configMaps are those that it may take variables from.
func (r *reader) followFlux(deployer *manifest.Object, configMaps map[objectID]*manifest.Object) *Target {
	spec := specOf[fluxSpec](deployer)
	t := &Target{}
	// The top of an artifact is seldom that of the repository.
	isArtifact := isTop(spec.Path) && spec.SourceRef.Kind != "" && spec.SourceRef.Kind != "GitRepository"
	if folder := r.locate(deployer, spec.SourceRef.Name, spec.Path); folder == "" || isArtifact {
		cause := r.whyNotHere(spec.SourceRef.Name)
		t.Gaps = []Gap{gapAt(deployer, "spec.path", describe(deployer), cause, spec.TargetNamespace)}
	} else if !r.files.isExcluded(folder) {
		t = r.render(r.fluxLayer(deployer, spec, folder))
	}
	t.destination = spec.KubeConfig.SecretRef.Name + spec.KubeConfig.ConfigMapRef.Name

	variables := variablesOf(deployer, spec, configMaps)
	for i, object := range t.Objects {
		if common := spec.CommonMetadata; len(common.Labels)+len(common.Annotations) > 0 {
			object = withOwnMetadata(object)
			object.SetLabels(merged(object.GetLabels(), common.Labels))
			object.SetAnnotations(merged(object.GetAnnotations(), common.Annotations))
		}
		if spec.PostBuild != nil {
			object = substitute(object, variables)
		}
		t.Objects[i] = object
	}
	return r.finish(t, spec.TargetNamespace)
}

func (r *reader) fluxLayer(deployer *manifest.Object, spec fluxSpec, folder string) *layer {
	var l *layer
	if kustomizationIn(folder) != "" {
		l = r.layerAt(folder)
	} else {
		l = r.generatedLayer(deployer, folder)
	}
	components := slices.DeleteFunc(spec.Components, func(entry string) bool {
		return spec.IgnoreMissingComponents && !exists(l.pathOf(entry))
	})
	return r.with(l, overlay{
		Namespace: spec.TargetNamespace, NamePrefix: spec.NamePrefix, NameSuffix: spec.NameSuffix,
		Components: components, Patches: spec.Patches,
	})
}

// generatedLayer is the kustomization that Flux makes for a folder that has none. It lists all YAML below,
// and of a folder with a kustomization only that.
func (r *reader) generatedLayer(deployer *manifest.Object, folder string) *layer {
	l := &layer{folder: folder, file: deployer.File, attached: map[string][]byte{}}
	paths := r.files.walk(folder, func(below string) bool {
		if kustomizationIn(below) == "" {
			return true
		}
		r.addResource(l, below)
		return false
	})
	for _, path := range paths {
		if filepath.Ext(path) != ".json" {
			r.addResource(l, path)
		}
	}
	return l
}

// configMapsOf names those that a Kustomization takes variables from.
func configMapsOf(deployer *manifest.Object, spec fluxSpec) (ids []objectID) {
	if spec.PostBuild == nil {
		return nil
	}
	for _, from := range spec.PostBuild.SubstituteFrom {
		if from.Kind == configMapKind.Kind {
			ids = append(ids, objectID{configMapKind, deployer.GetNamespace(), from.Name})
		}
	}
	return ids
}
