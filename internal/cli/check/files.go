package check

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/repository"
)

// Files is all that the user gave, which may be for several clusters.
type Files struct {
	*repository.Repository
	kinds *kinds
	// shared has the files that several targets are made from, as overlays are from a base.
	shared sets.Set[string]
	// versions counts the targets that have each database or set.
	versions  map[order.Ref]int
	providers func() map[string][]provider
}

// Read gathers the files. An error means that they cannot be read at all.
func Read(source repository.Source) (*Files, error) {
	k := newKinds()
	read, err := repository.Read(source, repository.Interest{Reads: k.reads, Weigh: k.weigh, Concerns: k.concerns})
	if err != nil {
		return nil, err
	}
	f := &Files{Repository: read, kinds: k, shared: sets.New[string](), versions: map[order.Ref]int{}}
	first := map[string]*repository.Target{}
	f.providers = sync.OnceValue(f.findProviders)
	for _, t := range read.Targets {
		for _, object := range t.Objects {
			if k.isSubject(object) {
				f.versions[order.RefOf(&object.Unstructured)]++
			}
			if first[object.File] = cmp.Or(first[object.File], t); first[object.File] != t {
				f.shared.Insert(object.File)
			}
		}
	}
	return f, nil
}

// kinds knows those that matter to certlatch.
type kinds struct {
	// spelling has the kinds that an Input has a reader for, by their folded form.
	spelling map[schema.GroupKind]string
	// databases has the profiles by their kind.
	databases map[schema.GroupKind]*profile.Profile
	groups    sets.Set[string]
}

func newKinds() *kinds {
	k := &kinds{map[schema.GroupKind]string{}, map[schema.GroupKind]*profile.Profile{}, sets.New[string]()}
	for kind := range new(Input).readers() {
		k.spelling[folded(kind)] = kind.Kind
	}
	for _, p := range profile.All() {
		k.databases[p.GroupKind()] = p
		if p.Operator != nil {
			k.groups.Insert(p.Group)
		}
	}
	return k
}

func (k *kinds) reads(kind schema.GroupKind) bool {
	return order.Orders(kind) || podSpecs[kind] != nil || k.spelling[folded(kind)] != "" || mayBeWriter(kind) ||
		k.isOperators(kind)
}

// isOperators reports whether a kind is in the group of a database that has an operator, or in one below that.
func (k *kinds) isOperators(kind schema.GroupKind) bool {
	_, above, _ := strings.Cut(kind.Group, ".")
	return k.groups.HasAny(kind.Group, above)
}

// incidental are the kinds that the targets of one cluster often repeat, with small differences.
var incidental = []string{"Namespace", "ConfigMap", "ServiceAccount"}

func (k *kinds) weigh(object *manifest.Object) repository.Weight {
	switch kind := object.GroupKind(); {
	case k.isSubject(object):
		return repository.Subject
	case k.spelling[folded(kind)] == "" && !mayBeWriter(kind), slices.Contains(incidental, kind.Kind):
		return repository.Incidental
	}
	return repository.Supporting
}

// isSubject reports whether a manifest is a set or a database. A StatefulSet must have opted in.
func (k *kinds) isSubject(object *manifest.Object) bool {
	kind := object.GroupKind()
	kind.Kind = k.spelling[folded(kind)]
	if k.databases[kind] != nil && podSpecs[kind] != nil {
		return mapping(object, "spec", "template", "metadata", "labels")[v1alpha1.SetLabel] != nil
	}
	return kind == setKind || k.databases[kind] != nil
}

var kindField = regexp.MustCompile(`\bkind"?:\s*["']?(\w+)`)

// concerns is isSubject for text that cannot be parsed.
func (k *kinds) concerns(text []byte) bool {
	named := map[string]bool{}
	for _, match := range kindField.FindAllSubmatch(text, 1000) {
		named[string(match[1])] = true
	}
	has := func(kind, sign string) bool { return named[kind] && bytes.Contains(text, []byte(sign)) }
	for kind := range k.databases {
		if podSpecs[kind] != nil && has(kind.Kind, v1alpha1.SetLabel) ||
			podSpecs[kind] == nil && has(kind.Kind, kind.Group+"/v") {
			return true
		}
	}
	return has(setKind.Kind, setKind.Group+"/v")
}

// folded drops the case of a kind, and all in it that is not a letter or a digit.
func folded(kind schema.GroupKind) schema.GroupKind {
	kind.Kind = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(kind.Kind))
	return kind
}
