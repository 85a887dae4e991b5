package repository

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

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
		// It is taken to list all below it, and perhaps more.
		below, _ := r.files.take(r.files.walk(folder, func(string) bool { return true }))
		l.gaps[0].IsIncidental = !slices.ContainsFunc(below, r.mayHoldDatabase) &&
			!bytes.Contains(l.text, []byte("../"))
	} else {
		l.hasVars = modernize(&written)
		r.load(l, written)
	}
	r.layers[folder] = l
	return l
}

// modernize moves deprecated fields to those that replace them.
//
//nolint:staticcheck // Repositories still have those fields.
func modernize(k *types.Kustomization) (hasVars bool) {
	k.FixKustomization()
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	var merges []types.Patch
	for _, entry := range k.PatchesStrategicMerge {
		if text := string(entry); strings.ContainsAny(text, "\n{") {
			merges = append(merges, types.Patch{Patch: text})
		} else {
			merges = append(merges, types.Patch{Path: text})
		}
	}
	k.Patches = slices.Concat(merges, k.Patches, k.PatchesJson6902)
	return len(k.Vars) > 0
}

func (r *reader) load(l *layer, k types.Kustomization) {
	// These fields have no paths. Replicas are left out, since one for a kind that is not read would fail.
	l.spec = types.Kustomization{
		TypeMeta: types.TypeMeta{Kind: k.Kind}, Namespace: k.Namespace,
		NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
		Labels: k.Labels, CommonAnnotations: k.CommonAnnotations, Images: k.Images,
		GeneratorOptions: k.GeneratorOptions,
	}
	for _, entry := range k.Resources {
		r.addResource(l, entry)
	}
	r.addComponents(l, k.Components)
	r.addPatches(l, k.Patches)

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
