package repository

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/manifest"
)

func isDeployer(kind schema.GroupKind) bool {
	return kind == fluxKind || kind == applicationKind || kind == applicationSetKind
}

// source is a folder of a git repository.
type source struct{ repository, path string }

func sourcesOf(deployer *manifest.Object) (sources []source) {
	switch deployer.GroupKind() {
	case fluxKind:
		spec := specOf[fluxSpec](deployer)
		return []source{{spec.SourceRef.Name, spec.Path}}
	case applicationKind:
		for _, s := range specOf[applicationSpec](deployer).sources() {
			if s.Path != "" {
				sources = append(sources, source{s.RepoURL, s.Path})
			}
		}
	}
	return sources
}

// locate returns the folder that a deployer means, or "" if that is not in this checkout.
func (r *reader) locate(deployer *manifest.Object, repository, path string) string {
	// Every repository has a top folder, so that path is no sign that it is this one.
	if isHere, isNamed := r.repositories[repository]; isTop(path) && !isHere && (len(r.repositories) > 1 || !isNamed) {
		return ""
	}
	checkout := r.files.checkoutFor(deployer.File, path)
	if checkout == "" {
		return ""
	}
	return physical(within(checkout, path))
}

// whyNotHere explains a path that locate does not find.
func (r *reader) whyNotHere(repository string) Cause {
	if r.repositories[repository] || len(r.repositories) == 1 {
		return isMisplaced
	}
	return isForeign
}

// descent follows the deployers of one root, and theirs in turn.
type descent struct {
	*reader
	targets []*Target
	// applied has the files of the targets, and followed a key for each of their deployers.
	applied, followed sets.Set[string]
	configMaps        map[objectID]*manifest.Object
	// waiting are the steps whose variables come from a ConfigMap that no target has yet.
	ready, waiting []*step
}

// step is a deployer, with the step that applies it.
type step struct {
	deployer    *manifest.Object
	destination string
	parent      *step
}

// descend returns what the deployers among a root's objects lead to, and the files of all that.
func (r *reader) descend(root *Target) ([]*Target, sets.Set[string]) {
	d := &descent{
		reader: r, applied: sets.New[string](), followed: sets.New[string](),
		configMaps: map[objectID]*manifest.Object{},
	}
	d.note(root, nil)
	first := d.ready
	// A root that applies itself is taken as it does so, since that may patch its other deployers.
	if i := slices.IndexFunc(first, func(s *step) bool { return r.leadsToItself(s.deployer) }); i >= 0 {
		d.ready = []*step{first[i]}
		d.drain()
		d.ready = slices.DeleteFunc(first, func(s *step) bool {
			return d.applied.Has(r.files.absolute(s.deployer.File))
		})
	}
	d.drain()
	return d.targets, d.applied
}

func (r *reader) leadsToItself(deployer *manifest.Object) bool {
	return slices.ContainsFunc(sourcesOf(deployer), func(s source) bool {
		folder := r.locate(deployer, s.repository, s.path)
		return folder != "" && strings.HasPrefix(r.files.absolute(deployer.File), folder+string(filepath.Separator))
	})
}

// note takes in a target's ConfigMaps and deployers.
func (d *descent) note(t *Target, parent *step) {
	for _, object := range t.Objects {
		switch kind := object.GroupKind(); {
		case kind == configMapKind:
			d.configMaps[idOf(object)] = object
		case isDeployer(kind) && !parent.descendsFrom(object):
			d.ready = append(d.ready, &step{object, t.destination, parent})
		}
	}
}

// descendsFrom goes by the manifest, which may get another name at each turn of a circle.
func (s *step) descendsFrom(deployer *manifest.Object) bool {
	for ; s != nil; s = s.parent {
		if s.deployer.File == deployer.File && s.deployer.Line("") == deployer.Line("") &&
			s.deployer.GroupKind() == deployer.GroupKind() {
			return true
		}
	}
	return false
}

func (d *descent) drain() {
	for len(d.ready)+len(d.waiting) > 0 && d.files.beyondLimit() == nil {
		if len(d.ready) == 0 {
			// The first may be what applies the ConfigMap of the others.
			next := d.waiting[0]
			d.waiting = d.waiting[1:]
			d.follow(next)
			continue
		}
		next := d.ready[0]
		d.ready = d.ready[1:]
		if d.lacksVariables(next.deployer) {
			d.waiting = append(d.waiting, next)
		} else {
			d.follow(next)
		}
	}
}

func (d *descent) lacksVariables(deployer *manifest.Object) bool {
	isMissing := func(id objectID) bool { return d.configMaps[id] == nil }
	return deployer.GroupKind() == fluxKind &&
		slices.ContainsFunc(configMapsOf(deployer, specOf[fluxSpec](deployer)), isMissing)
}

func (d *descent) follow(s *step) {
	spec, _ := json.Marshal(s.deployer.Object["spec"]) // It came from JSON.
	if !insertNew(d.followed, s.destination+describe(s.deployer)+string(spec)) {
		return
	}
	var t *Target
	switch s.deployer.GroupKind() {
	case fluxKind:
		t = d.followFlux(s.deployer, d.configMaps)
	case applicationKind:
		t = d.followApplication(s.deployer)
	default:
		t = d.expand(s.deployer)
	}
	t.Name, t.Origin, t.Deployer = describe(s.deployer), Deployed, s.deployer
	t.destination = cmp.Or(t.destination, s.destination)
	d.targets = append(d.targets, t)
	d.applied.Insert(t.files...)
	d.note(t, s)
}

// byDestination splits a lineage that deploys to several clusters.
func byDestination(targets []*Target) (lineages [][]*Target) {
	split := map[string][]*Target{}
	for _, t := range targets {
		split[t.destination] = append(split[t.destination], t)
	}
	for _, destination := range slices.Sorted(maps.Keys(split)) {
		lineages = append(lineages, split[destination])
	}
	return lineages
}
