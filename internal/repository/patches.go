package repository

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/certlatch/certlatch/internal/manifest"
)

// addPatches gives every patch a target. Kustomize then lets it pass if its object is of a kind that was
// left out, or comes from something that was not examined.
func (r *reader) addPatches(l *layer, patches []types.Patch) {
	for _, patch := range patches {
		file := manifest.File{Text: []byte(patch.Patch + "\n")}
		if patch.Path != "" {
			file, _ = r.use(l, patch.Path)
		} else if file.WithinLimits() != nil {
			l.skip("a patch", "patch", isUnbuilt)
			continue
		}
		if patch.Target != nil && len(strings.TrimSpace(string(file.Text))) > 0 {
			patch.Path, patch.Patch = "", string(file.Text)
			l.spec.Patches = append(l.spec.Patches, patch)
			continue
		}
		contents, err := file.Objects(anyKind)
		if err != nil {
			l.skip("a patch", cmp.Or(patch.Path, "patch"), isUnbuilt)
		}
		for _, object := range contents.Objects {
			text, _ := json.Marshal(object.Object) // It came from JSON.
			l.spec.Patches = append(l.spec.Patches,
				types.Patch{Patch: string(text), Target: selectorOf(object), Options: patch.Options})
		}
	}
}

func selectorOf(object *manifest.Object) *types.Selector {
	kind := object.GroupKind()
	return &types.Selector{ResId: resid.ResId{
		Gvk:  resid.Gvk{Group: regexp.QuoteMeta(kind.Group), Kind: regexp.QuoteMeta(kind.Kind)},
		Name: regexp.QuoteMeta(object.GetName()), Namespace: regexp.QuoteMeta(object.GetNamespace()),
	}}
}

// pluginsIn returns the configurations in an entry of generators or transformers.
func (r *reader) pluginsIn(l *layer, entry string) []*manifest.Object {
	file := manifest.File{Text: []byte(entry + "\n")}
	switch {
	case strings.Contains(entry, "\n"):
	case isFolder(l.pathOf(entry)):
		l.skip(fmt.Sprintf("%.200q", entry), entry, isPlugin)
		return nil
	default:
		file, _ = r.use(l, entry)
	}
	contents, _ := file.Objects(anyKind) // Without a configuration, Kustomize runs nothing either.
	return contents.Objects
}

// selfContained are the built-in transformers that read no file. Those for patches read the one in path.
var selfContained = []string{
	"AnnotationsTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "SuffixTransformer", "ReplicaCountTransformer",
}

func (r *reader) addTransformer(l *layer, entry string) {
	for _, plugin := range r.pluginsIn(l, entry) {
		isBuiltIn, fields := plugin.GetAPIVersion() == "builtin", maps.Clone(plugin.Object)
		switch kind := plugin.GetKind(); {
		case isBuiltIn && (kind == "PatchTransformer" || kind == "PatchJson6902Transformer"):
			var patch types.Patch
			text, _ := json.Marshal(fields) // It came from JSON.
			_ = json.Unmarshal(text, &patch)
			operations, _, _ := unstructured.NestedString(fields, "jsonOp")
			patch.Patch = cmp.Or(patch.Patch, operations)
			r.addPatches(l, []types.Patch{patch})
		case isBuiltIn && slices.Contains(selfContained, kind):
			text, _ := json.Marshal(fields) // It came from JSON.
			l.spec.Transformers = append(l.spec.Transformers, l.attach(text))
		default:
			l.skip(fmt.Sprintf("the transformer %.100s", kind), entry, isPlugin)
		}
	}
}

// overlay is what a deployer adds to the kustomization at its path.
type overlay struct {
	Namespace, NamePrefix, NameSuffix string
	CommonLabels, CommonAnnotations   map[string]string
	Components                        []string
	Patches                           []types.Patch
}

// with returns the layer as a deployer edits it.
func (r *reader) with(original *layer, o overlay) *layer {
	l := *original
	l.attached, l.uses, l.gaps = maps.Clone(l.attached), slices.Clip(l.uses), slices.Clip(l.gaps)
	l.components, l.spec.Patches = slices.Clip(l.components), slices.Clip(l.spec.Patches)

	l.spec.Namespace = cmp.Or(o.Namespace, l.spec.Namespace)
	l.spec.NamePrefix = cmp.Or(o.NamePrefix, l.spec.NamePrefix)
	l.spec.NameSuffix = cmp.Or(o.NameSuffix, l.spec.NameSuffix)
	if len(o.CommonLabels) > 0 {
		l.spec.Labels = append(slices.Clip(l.spec.Labels), types.Label{Pairs: o.CommonLabels, IncludeSelectors: true})
	}
	l.spec.CommonAnnotations = merged(l.spec.CommonAnnotations, o.CommonAnnotations)
	r.addComponents(&l, o.Components)
	r.addPatches(&l, o.Patches)
	return &l
}
