package repository

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"reflect"
	"slices"
	"strconv"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/certlatch/certlatch/internal/manifest"
)

// sourceAnnotation leads from an object that Kustomize returns to its manifest. Kustomize keeps
// annotations of this prefix even through a patch that replaces them all.
const sourceAnnotation = "internal.config.kubernetes.io/certlatch-source"

// run has Kustomize build in memory. Its errors quote values, so none is passed on.
func (b *build) run() (objects []*manifest.Object, isBuilt bool) {
	builds := b.all()
	if b.size == 0 || !slices.ContainsFunc(builds, (*build).transforms) {
		for _, below := range builds {
			objects = append(objects, below.objects...)
		}
		return objects, true
	}
	defer func() {
		// Kustomize panics on some malformed input.
		if recover() != nil {
			objects, isBuilt = nil, false
		}
	}()
	w := &workspace{disk: filesys.MakeFsInMemory(), hidden: map[*manifest.Object]hidden{}}
	top := w.write(b)
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionNone
	built, err := krusty.MakeKustomizer(options).Run(w.disk, top)
	if errors.Join(err, w.err) != nil {
		return nil, false
	}
	for _, resource := range built.Resources() {
		var fields map[string]any
		if text, err := resource.MarshalJSON(); err != nil || utiljson.Unmarshal(text, &fields) != nil {
			return nil, false
		}
		objects = append(objects, w.trace(fields, b.file))
	}
	return objects, true
}

// transforms is false for a layer that only lists others.
func (l *layer) transforms() bool {
	return !reflect.DeepEqual(l.spec, types.Kustomization{TypeMeta: l.spec.TypeMeta})
}

// workspace is the file system that Kustomize sees.
type workspace struct {
	disk    filesys.FileSystem
	err     error
	folders int
	// sources are by the number in sourceAnnotation.
	sources []*manifest.Object
	hidden  map[*manifest.Object]hidden
}

// write returns the folder that it has given the build.
func (w *workspace) write(b *build) string {
	w.folders++
	folder, spec := "/"+strconv.Itoa(w.folders), b.spec
	put := func(name string, content []byte) {
		w.err = errors.Join(w.err, w.disk.WriteFile(path.Join(folder, name), content))
	}
	for name, content := range b.attached {
		put(name, content)
	}

	documents := make([][]byte, len(b.objects))
	for i, object := range b.objects {
		marked := withOwnMetadata(object)
		marked.SetAnnotations(merged(object.GetAnnotations(), w.mark(object)))
		documents[i] = w.encode(marked.Object)
	}
	put("objects", bytes.Join(documents, []byte("\n---\n")))
	spec.Resources = []string{"objects"}
	for _, base := range b.bases {
		spec.Resources = append(spec.Resources, ".."+w.write(base))
	}
	for _, component := range b.components {
		spec.Components = append(spec.Components, ".."+w.write(component))
	}

	spec.SecretGenerator = slices.Clone(spec.SecretGenerator)
	for i := range spec.SecretGenerator {
		generator := &spec.SecretGenerator[i]
		source := manifest.Made(b.file, b.lineOf("name: "+generator.Name), nil)
		source.Unfilled, w.hidden[source] = b.hidden[i] != nothingHidden, b.hidden[i]
		generator.Options = types.MergeGlobalOptionsIntoLocal(
			&types.GeneratorOptions{Annotations: w.mark(source)}, generator.Options)
	}
	put(konfig.DefaultKustomizationFileName(), w.encode(spec))
	return folder
}

func (w *workspace) encode(value any) []byte {
	text, err := json.Marshal(value)
	w.err = errors.Join(w.err, err)
	return text
}

func (w *workspace) mark(source *manifest.Object) map[string]string {
	w.sources = append(w.sources, source)
	return map[string]string{sourceAnnotation: strconv.Itoa(len(w.sources) - 1)}
}

// trace returns an object that Kustomize has built, at the lines of its manifest or else in a kustomization.
func (w *workspace) trace(fields map[string]any, kustomization string) *manifest.Object {
	object := manifest.Made(kustomization, 1, fields)
	annotations := object.GetAnnotations()
	if i, err := strconv.Atoi(annotations[sourceAnnotation]); err == nil && i >= 0 && i < len(w.sources) {
		object = w.sources[i].Rendered(fields)
		if w.hidden[w.sources[i]] == keysHidden {
			delete(fields, "data")
		}
	}
	delete(annotations, sourceAnnotation)
	object.SetAnnotations(merged(annotations))
	return object
}
