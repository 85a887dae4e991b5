package repository

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/certlatch/certlatch/internal/manifest"
)

// layer is one kustomization, with all that it refers to read already. Kustomize fetches any path that
// looks like a URL, so it is never shown one that a user wrote: spec names only the files in attached.
type layer struct {
	folder string
	// file is the kustomization's own, as the user would write it, and text is what it has.
	file string
	text []byte

	spec     types.Kustomization
	attached map[string][]byte
	// resources are the files of manifests, and uses has every file that the layer itself reads.
	resources, uses   []string
	bases, components []*layer
	// hidden is by the entry of spec.SecretGenerator.
	hidden []hidden
	// hasVars is set if it has the deprecated vars. They are left unfilled, since Kustomize prints a warning.
	hasVars bool
	gaps    []Gap
}

// layerAt returns the kustomization of a folder that has one, or nil if that includes itself.
func (r *reader) layerAt(folder string) *layer {
	folder = physical(folder)
	if known, found := r.layers[folder]; found {
		return known
	}
	r.layers[folder] = nil
	path := kustomizationIn(folder)
	l := &layer{folder: folder, file: r.files.name(path), attached: map[string][]byte{}, uses: []string{path}}
	file, err := r.files.text(path)
	l.text = file.Text

	var written types.Kustomization
	if err != nil || file.WithinLimits() != nil || written.Unmarshal(file.Text) != nil {
		l.skip("this kustomization", "", isUnbuilt)
	} else {
		written.FixKustomization()
		r.load(l, written)
	}
	r.layers[folder] = l
	return l
}

func (r *reader) load(l *layer, k types.Kustomization) {
	// These fields have no paths. Replicas are left out, since one for a kind that is not read would fail.
	l.spec = types.Kustomization{
		TypeMeta: types.TypeMeta{Kind: k.Kind}, Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
		Labels: k.Labels, CommonAnnotations: k.CommonAnnotations, Images: k.Images,
		GeneratorOptions: k.GeneratorOptions,
	}
	l.hasVars = len(k.Vars) > 0
	if len(k.CommonLabels) > 0 {
		l.spec.Labels = append(l.spec.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	for _, entry := range k.Resources {
		r.addResource(l, entry)
	}
	r.addComponents(l, k.Components)

	var patches []types.Patch
	for _, entry := range k.PatchesStrategicMerge {
		if text := string(entry); strings.ContainsAny(text, "\n{") {
			patches = append(patches, types.Patch{Patch: text})
		} else {
			patches = append(patches, types.Patch{Path: text})
		}
	}
	r.addPatches(l, slices.Concat(patches, k.Patches, k.PatchesJson6902))

	for _, replacement := range k.Replacements {
		if replacement.Path == "" {
			l.spec.Replacements = append(l.spec.Replacements, replacement)
		}
		for _, name := range r.attachYAML(l, replacement.Path) {
			l.spec.Replacements = append(l.spec.Replacements, types.ReplacementField{Path: name})
		}
	}
	l.spec.Configurations, l.spec.Crds = r.attachYAML(l, k.Configurations...), r.attachYAML(l, k.Crds...)
	r.addGenerators(l, k)
	for _, entry := range k.Transformers {
		r.addTransformer(l, entry)
	}
	for _, c := range k.HelmCharts {
		l.skip("the chart "+c.Name, c.Name, isChart)
		g := &l.gaps[len(l.gaps)-1]
		g.namespaces.Insert(c.Namespace)
		values, _ := r.use(l, c.ValuesFile)
		g.chart = newChart(cmp.Or(c.ReleaseName, c.Name), c.Name, []any{c.ValuesInline, string(values.Text)})
	}
}

// skip notes something that the layer lists, and is built without.
func (l *layer) skip(what, entry string, cause Cause) {
	l.gaps = append(l.gaps, Gap{
		File: l.file, Line: l.lineOf(entry), What: what, Cause: cause,
		nearby: true, namespaces: sets.New(l.spec.Namespace),
	})
}

func (l *layer) lineOf(entry string) int {
	before, _, found := strings.Cut(string(l.text), entry)
	if !found {
		return 1
	}
	return 1 + strings.Count(before, "\n")
}

// remote matches the URLs that Kustomize would fetch.
var remote = regexp.MustCompile(`://|^git::|^[\w.-]+@[\w.-]+[:/]|^(?i:github\.com)[:/]|\?ref=`)

// skipPath names a URL without its user and its query, which may have a token.
func (l *layer) skipPath(entry string) {
	if !remote.MatchString(entry) {
		l.skip(fmt.Sprintf("%.200q", entry), entry, isAbsent)
		return
	}
	address, _, _ := strings.Cut(entry, "?")
	l.skip(fmt.Sprintf("%.200q", address[strings.LastIndex(address, "@")+1:]), entry, isRemote)
}

func (l *layer) pathOf(entry string) string {
	if filepath.IsAbs(entry) {
		return entry
	}
	return filepath.Join(l.folder, entry)
}

func (r *reader) addResource(l *layer, entry string) {
	if path := l.pathOf(entry); !isFile(path) {
		l.bases = append(l.bases, r.layersOf(l, entry)...)
	} else if !r.files.isExcluded(path) {
		l.resources, l.uses = append(l.resources, path), append(l.uses, path)
	}
}

func (r *reader) addComponents(l *layer, entries []string) {
	for _, entry := range entries {
		l.components = append(l.components, r.layersOf(l, entry)...)
	}
}

// layersOf returns the one that an entry means, or none.
func (r *reader) layersOf(l *layer, entry string) []*layer {
	switch path := l.pathOf(entry); {
	case r.files.isExcluded(path):
	case kustomizationIn(path) == "":
		l.skipPath(entry)
	case r.layerAt(path) == nil:
		l.skip(fmt.Sprintf("%.200q", entry), entry, isCircular)
	default:
		return []*layer{r.layerAt(path)}
	}
	return nil
}

// use reads a file of YAML for the layer, and notes a gap if it cannot.
func (r *reader) use(l *layer, entry string) (_ manifest.File, isRead bool) {
	path := l.pathOf(entry)
	if entry == "" || r.files.isExcluded(path) {
		return manifest.File{}, false
	}
	l.uses = append(l.uses, path)
	file, err := r.files.text(path)
	if err != nil || file.WithinLimits() != nil {
		l.skipPath(entry)
		return manifest.File{}, false
	}
	return file, true
}

// attach returns the name under which Kustomize finds some content.
func (l *layer) attach(content []byte) string {
	name := "file" + strconv.Itoa(len(l.attached))
	l.attached[name] = content
	return name
}

func (r *reader) attachYAML(l *layer, entries ...string) (names []string) {
	for _, entry := range entries {
		if file, isRead := r.use(l, entry); isRead {
			names = append(names, l.attach(file.Text))
		}
	}
	return names
}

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
	kind := kindOf(object)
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
	l.spec.NamePrefix, l.spec.NameSuffix = cmp.Or(o.NamePrefix, l.spec.NamePrefix), cmp.Or(o.NameSuffix, l.spec.NameSuffix)
	if len(o.CommonLabels) > 0 {
		l.spec.Labels = append(slices.Clip(l.spec.Labels), types.Label{Pairs: o.CommonLabels, IncludeSelectors: true})
	}
	l.spec.CommonAnnotations = merged(l.spec.CommonAnnotations, o.CommonAnnotations)
	r.addComponents(&l, o.Components)
	r.addPatches(&l, o.Patches)
	return &l
}

// merged returns a new map, or nil if it would be empty. Of two values, the later wins.
func merged(all ...map[string]string) (result map[string]string) {
	for _, some := range all {
		if result == nil && len(some) > 0 {
			result = map[string]string{}
		}
		maps.Copy(result, some)
	}
	return result
}

// all returns the layer and each below it, once.
func (l *layer) all() []*layer {
	layers, seen := []*layer{l}, sets.New(l)
	for i := 0; i < len(layers); i++ {
		for _, below := range slices.Concat(layers[i].bases, layers[i].components) {
			if insertNew(seen, below) {
				layers = append(layers, below)
			}
		}
	}
	return layers
}
