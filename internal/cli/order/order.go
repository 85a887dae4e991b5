// Package order finds circles in the order that Argo CD and Flux apply things: a database or a set
// waits for an object, which the tool applies only once that database or set is healthy.
package order

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Ref names an object.
type Ref struct {
	schema.GroupKind
	Namespace, Name string
}

// NewRef drops the namespace of a cluster's issuer or secret store, which has none.
func NewRef(kind schema.GroupKind, namespace, name string) Ref {
	if isProvider(kind) && strings.Contains(kind.Kind, "Cluster") {
		namespace = ""
	}
	return Ref{kind, namespace, name}
}

// RefOf names an object that has been read.
func RefOf(object *unstructured.Unstructured) Ref {
	return NewRef(object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName())
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// deployer is what applies objects: an Application, a Kustomization or a HelmRelease.
type deployer struct {
	Ref
	members []member
	// awaits are the objects that must be healthy before the deployer is.
	awaits []awaited
	// dependsOn are the deployers that must be healthy before it applies anything.
	dependsOn []Ref
	// opaque is set if it may have more to apply than members shows.
	opaque bool
}

// member is an object that a deployer applies.
type member struct {
	Ref
	stage stage
	// pending is false if the object is known to have been applied.
	pending bool
	// holds is set if later stages wait for its health.
	holds bool
}

type awaited struct {
	Ref
	// unjudged is set if the tool cannot tell the object's health, and so waits in name only.
	unjudged bool
}

// stage is a sync phase and a wave of Argo CD. Under Flux, all is in the zero stage.
type stage struct {
	phase phase
	wave  int
}

// beginning is before every stage.
var beginning = stage{phase: math.MinInt}

func (s stage) before(other stage) bool {
	return cmp.Or(cmp.Compare(s.phase, other.phase), cmp.Compare(s.wave, other.wave)) < 0
}

func (s stage) String() string {
	if s.phase != sync {
		return fmt.Sprintf("%s wave %d", s.phase, s.wave)
	}
	return fmt.Sprintf("wave %d", s.wave)
}

// Graph is what waits for what.
type Graph struct {
	named map[Ref][]*deployer
	// memberships and waiters are by the object that is applied or awaited, and dependents by the
	// deployer that is depended on.
	memberships map[Ref][]membership
	waiters     map[Ref][]waiter
	dependents  map[Ref][]*deployer
	// children are those of a deployer's members that are deployers, and have yet to be applied.
	children map[*deployer][]member
}

type membership struct {
	of *deployer
	member
}

type waiter struct {
	*deployer
	unjudged bool
}

func newGraph(deployers []*deployer) *Graph {
	g := &Graph{
		named: map[Ref][]*deployer{}, memberships: map[Ref][]membership{}, waiters: map[Ref][]waiter{},
		dependents: map[Ref][]*deployer{}, children: map[*deployer][]member{},
	}
	for _, d := range deployers {
		g.named[d.Ref] = append(g.named[d.Ref], d)
		for _, m := range d.members {
			g.memberships[m.Ref] = append(g.memberships[m.Ref], membership{d, m})
			if m.pending && isDeployer(m.GroupKind) {
				g.children[d] = append(g.children[d], m)
			}
		}
		for _, a := range d.awaits {
			g.waiters[a.Ref] = append(g.waiters[a.Ref], waiter{d, a.unjudged})
		}
		for _, dependency := range d.dependsOn {
			g.dependents[dependency] = append(g.dependents[dependency], d)
		}
	}
	return g
}

func isDeployer(kind schema.GroupKind) bool { return slices.Contains(deployerKinds, kind) }

var deployerKinds = []schema.GroupKind{applicationKind, kustomizationKind, helmReleaseKind}

// Backlog is all that is not applied for as long as one object is not healthy.
type Backlog struct {
	graph *Graph
	cause Ref
	stops map[*deployer]stop
	// stopped has the keys of stops, the nearest to the cause first.
	stopped []*deployer
}

// stop is the last stage that a deployer gets to, and why it gets no further.
type stop struct {
	at  stage
	why *chain
}

// Behind follows the waits that begin at an object which is not healthy.
func (g *Graph) Behind(cause Ref) *Backlog {
	s := search{Backlog: &Backlog{graph: g, cause: cause, stops: map[*deployer]stop{}}, seen: map[Ref]bool{}}
	s.unhealthy(cause, nil)
	for i := 0; i < len(s.queue); i++ {
		s.follow(s.queue[i].Ref, s.queue[i].why)
	}
	return s.Backlog
}

// search goes breadth first, so that each stop has the shortest explanation.
type search struct {
	*Backlog
	seen  map[Ref]bool
	queue []unhealthy
}

type unhealthy struct {
	Ref
	why *chain
}

func (s *search) unhealthy(object Ref, why *chain) {
	if !s.seen[object] {
		s.seen[object] = true
		s.queue = append(s.queue, unhealthy{object, why})
	}
}

// follow goes on to whatever waits for an object that is not healthy.
func (s *search) follow(object Ref, why *chain) {
	for _, w := range s.graph.waiters[object] {
		s.unhealthy(w.Ref, why.awaitedBy(w, object))
	}
	for _, m := range s.graph.memberships[object] {
		if m.holds {
			s.stop(m.of, stop{m.stage, why.heldBy(object)})
		}
	}
	for _, d := range s.graph.dependents[object] {
		s.stop(d, stop{beginning, why.dependedOnBy(d, object)})
	}
}

func (s *search) stop(d *deployer, at stop) {
	known, stopped := s.stops[d]
	if stopped && !at.at.before(known.at) {
		return
	}
	if !stopped {
		s.stopped = append(s.stopped, d)
	}
	s.stops[d] = at
	if at.at == beginning {
		s.unhealthy(d.Ref, at.why)
	}
	for _, child := range s.graph.children[d] {
		if why := at.keepsBack(d, child); why != nil {
			for _, unmade := range s.graph.named[child.Ref] {
				s.stop(unmade, stop{beginning, why})
			}
		}
	}
}

// keepsBack explains why a stopped deployer does not apply a member, or returns nil if it does.
func (s stop) keepsBack(d *deployer, m member) *chain {
	switch {
	case !m.pending || !s.at.before(m.stage):
		return nil
	case s.at == beginning:
		return s.why.appliedBy(d)
	}
	return s.why.inLaterWave(d, m, s.at)
}

// Circle returns the circle that is closed if the cause waits for need, or nil if there is none.
func (b *Backlog) Circle(need Ref) *Circle {
	for _, m := range b.graph.memberships[need] {
		if at, stopped := b.stops[m.of]; stopped {
			if why := at.keepsBack(m.of, m.member); why != nil {
				return certainCircle(b.cause, need, why)
			}
		}
	}
	return nil
}

// Has reports whether an object is applied only once the cause is healthy.
func (b *Backlog) Has(object Ref) bool { return b.Circle(object) != nil }

// suspect is something in a backlog that may be, or have, what the cause waits for.
type suspect struct {
	Ref
	why *chain
}

// suspects returns the members that match, and then the deployers whose members are not all known.
func (b *Backlog) suspects(matches func(Ref) bool) (members, deployers []suspect) {
	for _, d := range b.stopped {
		at := b.stops[d]
		if d.opaque && at.at == beginning {
			deployers = append(deployers, suspect{d.Ref, at.why})
		}
		for _, m := range d.members {
			if why := at.keepsBack(d, m); why != nil && matches(m.Ref) {
				members = append(members, suspect{m.Ref, why})
			}
		}
	}
	return members, deployers
}
