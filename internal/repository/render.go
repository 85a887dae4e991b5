package repository

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/certlatch/certlatch/internal/manifest"
)

// The time that Kustomize takes grows with the square of the objects in one build. So it is given only
// the wanted kinds, and a large kustomization in batches where that gives the same result.
const (
	batchSize = 48
	// maxBuildSize limits what cannot be split.
	maxBuildSize = 2_000
)

// build is a layer with the objects that it starts from.
type build struct {
	*layer
	objects           []*manifest.Object
	bases, components []*build
	// size counts the objects and the generators, here and below.
	size int
}

// render returns the target of a kustomization.
func (r *reader) render(top *layer) *Target {
	t := &Target{Name: r.files.name(top.folder), Origin: Rendered}
	layers := top.all()
	for _, l := range layers {
		_, templates := r.files.take(l.resources)
		t.files, t.Gaps = append(t.files, l.uses...), slices.Concat(t.Gaps, l.gaps, templates)
	}
	whole := r.plan(top, slices.ContainsFunc(layers, (*layer).readsObjects), map[*layer]*build{})
	fail := func(cause Cause) *Target {
		t.Objects, t.Gaps = nil, append(t.Gaps, r.gapFor(layers, "this kustomization", cause))
		return t
	}
	if whole.size > maxObjects {
		return fail(isTooLarge)
	}
	seen := map[objectID]*manifest.Object{}
	for _, batch := range whole.split() {
		if batch.size > maxBuildSize {
			return fail(isTooLarge)
		}
		objects, isBuilt := batch.run()
		if !isBuilt {
			return fail(isUnbuilt)
		}
		for _, object := range objects {
			// Every batch has what the layer's generators and components add.
			first := seen[idOf(object)]
			if r.files.wanted(object.GroupKind()) && (first == nil || !reflect.DeepEqual(first.Object, object.Object)) {
				seen[idOf(object)] = object
				t.Objects = append(t.Objects, object)
			}
		}
	}
	if slices.ContainsFunc(layers, func(l *layer) bool { return l.hasVars }) {
		for i, object := range t.Objects {
			t.Objects[i] = leftTo(object, kustomizeVar)
		}
	}
	return t
}

// gapFor returns the gap that is left if the first of some layers, which has the others, is not built.
func (r *reader) gapFor(layers []*layer, what string, cause Cause) Gap {
	g := Gap{
		File: layers[0].file, Line: 1, What: what, Cause: cause,
		IsIncidental: true, nearby: true, namespaces: sets.New[string](),
	}
	for _, l := range layers {
		g.namespaces.Insert(l.spec.Namespace)
		objects, _ := r.files.take(l.resources)
		for _, object := range objects {
			g.namespaces.Insert(object.GetNamespace())
			g.IsIncidental = g.IsIncidental && !r.mayHoldDatabase(object)
		}
	}
	return g
}

func (r *reader) mayHoldDatabase(object *manifest.Object) bool {
	return r.Weigh(object) == Subject || isDeployer(object.GroupKind()) || object.GroupKind() == helmReleaseKind
}

// readsObjects reports whether the layer takes values from objects, which may be of any kind.
func (l *layer) readsObjects() bool { return len(l.spec.Replacements) > 0 }

// plan leaves out the bases that add nothing.
func (r *reader) plan(l *layer, everyKind bool, planned map[*layer]*build) *build {
	if planned[l] != nil {
		return planned[l]
	}
	b := &build{layer: l, size: len(l.spec.SecretGenerator) + len(l.spec.ConfigMapGenerator)}
	for _, path := range l.resources {
		if everyKind {
			b.addObjects(r.files.readAll(path)...)
		} else {
			b.addObjects(r.files.read(path).objects...)
		}
	}
	for _, base := range l.bases {
		if below := r.plan(base, everyKind, planned); below.size > 0 || len(base.attached) > 0 {
			b.addBase(below)
		}
	}
	for _, component := range l.components {
		below := r.plan(component, everyKind, planned)
		b.components = append(b.components, below)
		b.grow(below.size + 1)
	}
	planned[l] = b
	return b
}

// grow stops short of an overflow, which bases that are listed twice at each level would reach.
func (b *build) grow(by int) { b.size = min(b.size+by, maxObjects+1) }

func (b *build) addObjects(objects ...*manifest.Object) {
	b.objects = append(b.objects, objects...)
	for _, object := range objects {
		b.grow(sizeOf(object))
	}
}

// sizeOf counts a large object as several, since Kustomize holds many copies of each value.
func sizeOf(object *manifest.Object) int { return 1 + object.Size()/1_000 }

func (b *build) addBase(base *build) {
	b.bases = append(b.bases, base)
	b.grow(max(base.size, 1))
}

// all returns the build and each below it.
func (b *build) all() []*build {
	builds := []*build{b}
	for i := 0; i < len(builds); i++ {
		builds = append(append(builds, builds[i].bases...), builds[i].components...)
	}
	return builds
}

// split returns builds that together give what the whole does.
func (b *build) split() (batches []*build) {
	if b.size <= batchSize || !b.isSeparable() {
		return []*build{b}
	}
	withRoomFor := func(size int) *build {
		if len(batches) == 0 || batches[len(batches)-1].size+size > batchSize {
			batches = append(batches, &build{layer: b.layer, components: b.components})
		}
		return batches[len(batches)-1]
	}
	withRoomFor(0)
	for _, object := range b.objects {
		withRoomFor(sizeOf(object)).addObjects(object)
	}
	for _, base := range b.bases {
		for _, part := range base.split() {
			withRoomFor(part.size).addBase(part)
		}
	}
	return batches
}

// isSeparable reports whether what becomes of each object and base is independent of the others.
func (b *build) isSeparable() bool {
	itself := (&build{layer: b.layer, components: b.components}).all()
	if slices.ContainsFunc(itself, func(b *build) bool { return b.renames() || b.readsObjects() || b.merges() }) {
		return false
	}
	// The references in a base follow the renames in its siblings.
	renamedBy, renamed := make([]sets.Set[string], len(b.bases)), sets.New[string]()
	for i, base := range b.bases {
		renamedBy[i] = base.renamedSecrets()
		renamed.Insert(renamedBy[i].UnsortedList()...)
	}
	if (&build{objects: b.objects}).mentions(renamed, nil) {
		return false
	}
	for i, base := range b.bases {
		if base.mentions(renamed, renamedBy[i]) {
			return false
		}
	}
	return true
}

func (l *layer) renames() bool {
	return cmp.Or(l.spec.NamePrefix, l.spec.NameSuffix) != "" || len(l.spec.Transformers) > 0
}

// merges reports whether a generator changes the object of another.
func (l *layer) merges() bool {
	changes := func(behavior string) bool { return behavior == "merge" || behavior == "replace" }
	return slices.ContainsFunc(l.spec.SecretGenerator, func(g types.SecretArgs) bool { return changes(g.Behavior) }) ||
		slices.ContainsFunc(l.spec.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return changes(g.Behavior) })
}

// renamedSecrets returns the first names of those that may end with another.
func (b *build) renamedSecrets() sets.Set[string] {
	names, builds := sets.New[string](), b.all()
	renames := slices.ContainsFunc(builds, (*build).renames)
	for _, below := range builds {
		for _, generator := range below.spec.SecretGenerator {
			names.Insert(generator.Name)
		}
		for _, object := range below.objects {
			if renames && object.GroupKind() == secretKind {
				names.Insert(object.GetName())
			}
		}
	}
	return names
}

// mentions reports whether any object has one of some names, other than the build's own.
func (b *build) mentions(names, own sets.Set[string]) bool {
	for _, below := range b.all() {
		for _, object := range below.objects {
			for text := range TextsIn(object.Object["spec"]) {
				if names.Has(text) && !own.Has(text) {
					return true
				}
			}
		}
	}
	return false
}
