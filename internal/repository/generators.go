package repository

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
)

// maxSourceBytes is more than a Secret or a ConfigMap can hold.
const maxSourceBytes = 2 << 20

// sopsMark is in every file that SOPS has encrypted.
const sopsMark = "ENC[AES256_GCM,"

func (r *reader) addGenerators(l *layer, k types.Kustomization) {
	for _, generator := range k.SecretGenerator {
		var unknown hidden
		if generator.KvPairSources, unknown = r.attachSources(l, generator.KvPairSources); unknown != nothingHidden {
			r.files.lacksSource = cmp.Or(r.files.lacksSource, l.file)
		}
		l.spec.SecretGenerator, l.hidden = append(l.spec.SecretGenerator, generator), append(l.hidden, unknown)
	}
	for _, generator := range k.ConfigMapGenerator {
		generator.KvPairSources, _ = r.attachSources(l, generator.KvPairSources)
		l.spec.ConfigMapGenerator = append(l.spec.ConfigMapGenerator, generator)
	}
	for _, entry := range k.Generators {
		for _, plugin := range r.pluginsIn(l, entry) {
			// All that KSOPS does to its files is to decrypt their values.
			files, _, _ := unstructured.NestedStringSlice(plugin.Object, "files")
			if plugin.GetKind() != "ksops" || plugin.Object["secretFrom"] != nil {
				l.skip(fmt.Sprintf("the generator %.100s", plugin.GetKind()), entry, isPlugin)
				continue
			}
			for _, file := range files {
				r.addResource(l, file)
			}
		}
	}
}

// hidden is what the files do not show of a generated Secret.
type hidden int

const (
	nothingHidden hidden = iota
	valuesHidden
	keysHidden
)

// attachSources reads a generator's files. One may be encrypted, or be filled in only when it is applied.
func (r *reader) attachSources(l *layer, written types.KvPairSources) (_ types.KvPairSources, unknown hidden) {
	attach := func(entry string, hides hidden) string {
		content, err := r.source(l, entry)
		if err != nil || len(content) == 0 || bytes.Contains(content, []byte(sopsMark)) {
			content, unknown = []byte("# hidden"), max(unknown, hides)
		}
		return l.attach(content)
	}
	sources := types.KvPairSources{LiteralSources: written.LiteralSources}
	for _, source := range written.FileSources {
		key, entry, hasKey := strings.Cut(source, "=")
		if !hasKey {
			key, entry = path.Base(source), source
		}
		sources.FileSources = append(sources.FileSources, key+"="+attach(entry, valuesHidden))
	}
	for _, entry := range written.EnvSources {
		sources.EnvSources = append(sources.EnvSources, attach(entry, keysHidden))
	}
	return sources, unknown
}

// source returns the bytes of a file as they are.
func (r *reader) source(l *layer, entry string) ([]byte, error) {
	l.uses = append(l.uses, l.pathOf(entry))
	stream, err := r.files.open(l.pathOf(entry))
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	return io.ReadAll(io.LimitReader(stream, maxSourceBytes))
}
