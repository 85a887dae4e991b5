package repository

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/manifest"
)

// maxClusters limits how many versions of one object the input may have.
const maxClusters = 1_000

// Cluster is some targets that can be applied side by side. Overlays of one base cannot, unless they have
// different namespaces or names.
type Cluster struct {
	// Judged are the targets that are judged in no other cluster. Context are the others, which may provide for them.
	// Of two manifests of one object, the first counts.
	Judged, Context []*Target

	objects  map[objectID]weighed
	outlines sets.Set[outline]
}

// lineage is a root with all that it deploys to one destination.
type lineage struct {
	targets []*Target
	// isDeployed is set if a GitOps tool applies it, so that the files show all that it comes with.
	isDeployed bool
	// words are those of its first target's path.
	words sets.Set[string]
}

// sorter shares targets out among clusters.
type sorter struct {
	lineages []*lineage
	// telling has the objects of each target that are not Incidental.
	telling  map[*Target][]weighed
	outlines map[*Target]outline
	placed   sets.Set[*Target]
}

// outline is the same for two targets that are versions of each other, as the folders of a fleet's clusters are.
type outline = unique.Handle[string]

func outlineOf(t *Target) outline {
	var text strings.Builder
	fmt.Fprintln(&text, t.Origin)
	for _, object := range t.Objects {
		fmt.Fprintln(&text, idOf(object))
		// A Namespace gets the labels of every manifest that it has.
		if object.GetKind() == "Namespace" {
			fmt.Fprintln(&text, object.GetLabels())
		}
	}
	for _, gap := range t.Gaps {
		fmt.Fprintln(&text, gap.What)
	}
	return unique.Make(text.String())
}

type weighed struct {
	*manifest.Object
	id         objectID
	weight     Weight
	isDeployed bool
}

// clustersOf returns as few clusters as have every target.
func clustersOf(lineages [][]*Target, weigh func(*manifest.Object) Weight) (clusters []*Cluster, _ error) {
	s := &sorter{telling: map[*Target][]weighed{}, outlines: map[*Target]outline{}, placed: sets.New[*Target]()}
	for _, targets := range lineages {
		l := &lineage{targets: targets, words: sets.New[string]()}
		for _, t := range targets {
			l.isDeployed = l.isDeployed || t.isDeployed() && len(t.files) > 0
			s.telling[t], s.outlines[t] = tellingOf(t, weigh), outlineOf(t)
		}
		if files := targets[0].files; len(files) > 0 {
			isSeparator := func(r rune) bool { return strings.ContainsRune(`/\-_.`, r) }
			l.words.Insert(strings.FieldsFunc(files[0], isSeparator)...)
		}
		s.lineages = append(s.lineages, l)
	}
	// What is deployed has the first pick.
	for _, isDeployed := range []bool{true, false} {
		for _, l := range s.lineages {
			for _, t := range l.targets {
				if l.isDeployed != isDeployed || s.placed.Has(t) || len(t.Objects) == 0 {
					continue
				}
				if clusters = append(clusters, s.around(t, l)); len(clusters) > maxClusters {
					return nil, fmt.Errorf("the input has more than %d versions of one object; "+
						"check a part at a time, or use --exclude", maxClusters)
				}
			}
		}
	}
	return clusters, nil
}

func (t *Target) isDeployed() bool { return t.Origin == Deployed && !t.isOrphan }

// IsStray reports whether nothing among the files leads to the target, and the user has not pointed at it.
func (t *Target) IsStray() bool { return t.Origin >= Loose || t.isOrphan }

func tellingOf(t *Target, weigh func(*manifest.Object) Weight) (telling []weighed) {
	for _, object := range t.Objects {
		weight := weigh(object)
		if isDeployer(object.GroupKind()) {
			weight = Supporting
		}
		if weight != Incidental {
			telling = append(telling, weighed{object, idOf(object), weight, t.isDeployed()})
		}
	}
	return telling
}

// around returns the cluster of one target, with the rest of its lineage and whatever else fits.
func (s *sorter) around(seed *Target, own *lineage) *Cluster {
	c := &Cluster{objects: map[objectID]weighed{}, outlines: sets.New[outline]()}
	s.add(c, seed)
	s.addEach(c, slices.DeleteFunc(slices.Clone(own.targets), func(t *Target) bool { return t == seed }))
	for _, other := range s.nearestTo(own) {
		first := other.targets[0]
		switch {
		case first.Origin == Unlisted && seed.Origin != Unlisted:
		case !other.isDeployed && !own.isDeployed:
			s.addEach(c, other.targets)
		case len(other.targets) == 1 && !other.isDeployed && s.hasVersionOf(c, first):
		case !s.fits(c, other.targets...):
			// A part of another cluster's lineage would hide what this one lacks.
		case !other.isDeployed:
			// It may be for any of the deployed clusters, so it is judged later.
			s.lend(c, other.targets...)
		case !own.isDeployed || first.destination == seed.destination:
			s.addEach(c, other.targets)
		}
	}
	c.objects, c.outlines = nil, nil
	slices.SortStableFunc(c.Context, func(a, b *Target) int { return cmp.Compare(a.Origin, b.Origin) })
	return c
}

// nearestTo returns the other lineages, beginning with those that are deployed if this one is, or else are not.
// Of two that exclude each other, the one whose path is more alike comes first, so that db/prod gets secrets/prod.
func (s *sorter) nearestTo(own *lineage) []*lineage {
	alike := 2 * (len(own.words) + 1)
	byRank, words := make([][]*lineage, 2*alike), own.words.UnsortedList()
	for _, other := range s.lineages {
		rank := 0
		if other.isDeployed == own.isDeployed {
			rank = alike
		}
		for _, word := range words {
			if other.words.Has(word) {
				rank += 2
			}
		}
		if !s.placed.Has(other.targets[0]) {
			rank++
		}
		if other != own {
			byRank[rank] = append(byRank[rank], other)
		}
	}
	slices.Reverse(byRank)
	return slices.Concat(byRank...)
}

// addEach adds those that fit, beginning with those that have no cluster yet.
func (s *sorter) addEach(c *Cluster, targets []*Target) {
	var placed []*Target
	for _, t := range targets {
		if s.placed.Has(t) {
			placed = append(placed, t)
		} else if s.fits(c, t) {
			s.add(c, t)
		}
	}
	for _, t := range placed {
		if !s.hasVersionOf(c, t) && s.fits(c, t) {
			s.add(c, t)
		}
	}
}

// hasVersionOf keeps each cluster of a fleet from being lent the targets of all the others.
func (s *sorter) hasVersionOf(c *Cluster, t *Target) bool {
	return t.Deployer == nil && c.outlines.Has(s.outlines[t])
}

// fits lets what is deployed stand behind a stray version of its objects, such as one for a restore by hand.
func (s *sorter) fits(c *Cluster, targets ...*Target) bool {
	for _, t := range targets {
		for _, object := range s.telling[t] {
			other, isTaken := c.objects[object.id]
			if !isTaken || object.isDeployed && !other.isDeployed && s.placed.Has(t) {
				continue
			}
			if object.weight == Subject || !reflect.DeepEqual(other.Object.Object, object.Object.Object) {
				return false
			}
		}
	}
	return true
}

func (s *sorter) add(c *Cluster, t *Target) {
	if insertNew(s.placed, t) {
		c.Judged = append(c.Judged, t)
		s.occupy(c, t)
	} else {
		s.lend(c, t)
	}
}

func (s *sorter) lend(c *Cluster, targets ...*Target) {
	for _, t := range targets {
		c.Context = append(c.Context, t)
		s.occupy(c, t)
	}
}

func (s *sorter) occupy(c *Cluster, t *Target) {
	c.outlines.Insert(s.outlines[t])
	for _, object := range s.telling[t] {
		c.objects[object.id] = object
	}
}
