package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/manifest"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/internal/repository"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// maxPlacements bounds how often a pattern or a selector is tried on a namespace.
const maxPlacements = 1 << 18

// target is one of the table of writers, with the manifest that it follows from.
type target struct {
	ownership.Target
	object *manifest.Object
}

// writings are the targets in a namespace that make no supply.
type writings struct {
	// unnamed have a Secret whose name is encrypted, or yet to be filled in.
	unnamed []target
	// annotated have the mode Annotates. idle, which is by Secret, has the mode WritesNothing.
	annotated []target
	idle      map[string]target
}

// mayBeWriter reports whether a kind is worth reading for the Secrets that it may write. Any kind can
// name a connection Secret, but only those of Crossplane's providers are known by their group.
func mayBeWriter(kind schema.GroupKind) bool {
	return ownership.IsWriter(kind) ||
		strings.HasSuffix(kind.Group, ".crossplane.io") || strings.HasSuffix(kind.Group, ".upbound.io")
}

// placer works out which Secrets the manifests will bring about, and in which namespaces.
type placer struct {
	*Input
	// placements counts towards maxPlacements.
	placements int
	// copies are the supplies that have an original.
	copies []*supply
}

// readSupplies fills in the supplies and the claims of every namespace.
func (in *Input) readSupplies(applied []*repository.Target) {
	p := &placer{Input: in}
	var late []target
	for _, unit := range applied {
		for _, object := range unit.Objects {
			for _, t := range p.read(object) {
				if t.Namespace == object.GetNamespace() && t.Secret != ownership.EverySecret {
					p.place(t)
				} else {
					late = append(late, t)
				}
			}
		}
	}
	for _, t := range late {
		p.place(t)
	}
	for _, t := range p.announcedCopies() {
		p.place(t)
	}
	for _, s := range p.copies {
		p.fillCopy(s, maxCopies)
	}
}

// read takes in a Secret, and returns the targets of any other manifest.
func (p *placer) read(object *manifest.Object) (targets []target) {
	id := order.RefOf(&object.Unstructured)
	if p.manifests[id] != object {
		return nil
	}
	if id.GroupKind == secretKind {
		p.of(object).addSupply(readSecret(object))
		return nil
	}
	isMounted := func(k ownership.ClaimKind) bool { return k.MountedAs != "" && k.GroupKind() == id.GroupKind }
	if slices.ContainsFunc(ownership.ClaimKinds(), isMounted) {
		p.addResource(object)
	}
	for _, t := range ownership.Targets(&object.Unstructured) {
		if t.ThroughStore {
			targets = append(targets, p.throughStores(target{t, object})...)
		} else {
			targets = append(targets, target{t, object})
		}
	}
	return targets
}

// throughStores returns a PushSecret's target in the namespace of each of its stores that is a cluster.
func (p *placer) throughStores(t target) (targets []target) {
	refs, _ := mapping(t.object, "spec")["secretStoreRefs"].([]any)
	for _, ref := range refs {
		fields, _ := ref.(map[string]any)
		kind, name := t.object.GroupKind(), textAt(fields, "name")
		kind.Kind = cmp.Or(textAt(fields, "kind"), "SecretStore")
		pushed := t
		if store := p.manifests[order.NewRef(kind, t.object.GetNamespace(), name)]; store == nil {
			pushed.Maybe = true
		} else if cluster := mapping(store, "spec", "provider", "kubernetes"); cluster != nil {
			pushed.Namespace = cmp.Or(t.Namespace, textAt(cluster, "remoteNamespace"), metav1.NamespaceDefault)
			// An address or a kubeconfig may be that of any cluster.
			pushed.Maybe = cluster["authRef"] != nil || !isThisCluster(textAt(cluster, "server", "url"))
		} else {
			continue
		}
		if pushed.Namespace != "" {
			targets = append(targets, pushed)
		}
	}
	return targets
}

func isThisCluster(url string) bool {
	return url == "" || strings.HasPrefix(strings.TrimPrefix(url, "https://"), "kubernetes.default")
}

// announcedCopies returns the targets of the annotations that Secrets will have, whoever writes those.
func (p *placer) announcedCopies() (targets []target) {
	announce := func(object *manifest.Object, namespace, name string, annotations map[string]string) {
		if len(annotations) == 0 {
			return
		}
		secret := &unstructured.Unstructured{}
		secret.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(secretKind.Kind))
		secret.SetNamespace(namespace)
		secret.SetName(name)
		secret.SetAnnotations(annotations)
		for _, t := range ownership.Targets(secret) {
			targets = append(targets, target{t, object})
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(p.namespaces)) {
		n := p.namespaces[namespace]
		for _, name := range slices.Sorted(maps.Keys(n.supplies)) {
			for _, s := range n.supplies[name] {
				announce(s.Object, namespace, name, s.secret.Annotations)
			}
		}
		for _, t := range slices.Concat(n.unnamed, n.annotated) {
			announce(t.object, namespace, t.Secret, t.Content().Annotations)
		}
		for _, set := range n.sets {
			for _, entry := range set.Spec.Secrets {
				if entry.Metadata != nil {
					announce(n.setManifests[set.Name], namespace, string(entry.Name), entry.Metadata.Annotations)
				}
			}
		}
	}
	return targets
}

// place adds a target to each namespace that it reaches.
func (p *placer) place(t target) {
	if t.Secret == ownership.EverySecret {
		originals := p.namespace(t.Content().Original.Namespace).supplies
		for _, t.Secret = range slices.Sorted(maps.Keys(originals)) {
			if t.Secret != ownership.EverySecret {
				p.place(t)
			}
		}
		return
	}
	names, isListed := t.Namespaces()
	if !isListed {
		if p.placements > maxPlacements {
			return
		}
		names = slices.Sorted(maps.Keys(p.namespaces))
		if p.placements += len(names); p.placements > maxPlacements {
			p.add(t.object, "", report.New(report.Note, reasonNotExamined,
				"there are too many copies by pattern or selector to follow any after this one, "+
					"so their Secrets may be reported as missing; check a part at a time"))
		}
	}
	for _, name := range names {
		n := p.namespace(name)
		if claim, claims := t.In(n.facts()); claims {
			p.placeIn(n, t, claim)
		}
	}
}

func (n *namespace) facts() ownership.Namespace {
	if n.declared == nil {
		return ownership.Namespace{Name: n.name, Unseen: true}
	}
	return ownership.Namespace{Name: n.name, Labels: n.declared.GetLabels()}
}

func (p *placer) placeIn(n *namespace, t target, claim ownership.Claim) {
	name, isPushed := claim.Secret, claim.From != "" && t.Kind == secretKind.Kind
	switch {
	case t.Mode == ownership.WritesNothing:
		n.idle[name] = t
	case t.Mode == ownership.Annotates:
		n.annotated = append(n.annotated, t)
	case ownership.IsUnfilled(name):
		t.Claim, t.Maybe = claim, true
		n.unnamed = append(n.unnamed[:min(len(n.unnamed), maxShared)], t)
	case len(n.Claims[name]) == maxWriters:
	case isPushed && n.creator(name) != nil:
		// A pattern may well match a namespace that has a Secret of its own by that name.
	case claim.Maybe:
		n.Claims[name] = append(n.Claims[name], claim)
	default:
		// Certain claims come first, since messages name the first.
		at := slices.IndexFunc(n.Claims[name], func(c ownership.Claim) bool { return c.Maybe })
		if at < 0 {
			at = len(n.Claims[name])
		}
		n.Claims[name] = slices.Insert(n.Claims[name], at, claim)
		s := p.readClaim(t, claim, n.name)
		n.addSupply(s)
		if s.original != (types.NamespacedName{}) {
			p.copies = append(p.copies, s)
		}
	}
}

// fillCopy gives a copy what the files show of its original, which may be a copy too.
func (p *placer) fillCopy(s *supply, depth int) {
	n, name := p.namespaces[cmp.Or(s.original.Namespace, s.secret.Namespace)], s.original.Name
	if n == nil || name == "" || depth == 0 {
		return
	}
	s.original = types.NamespacedName{}
	for _, earlier := range n.supplies[name] {
		p.fillCopy(earlier, depth-1)
	}
	if original := n.combined(name); original != nil {
		s.secret.Data, s.literals, s.certificate = original.secret.Data, original.literals, original.certificate
		if !s.merges {
			s.secret.Type = original.secret.Type
		}
	}
}

// mayWrite returns a resource that may write a Secret, although the files do not show that it does.
func (n *namespace) mayWrite(secret string) (_ ownership.Claim, found bool) {
	for _, claim := range n.Claims[secret] {
		if claim.Maybe {
			return claim, true
		}
	}
	for _, t := range n.unnamed {
		if ownership.MayBecome(t.Secret, secret) {
			t.Secret = secret
			return t.Claim, true
		}
	}
	return ownership.Claim{}, false
}

// claimByUnnamed gives each Secret that a database needs, and nothing else writes, to a resource
// whose Secrets' names are encrypted or yet to be filled in.
func (n *namespace) claimByUnnamed() {
	for _, db := range n.Databases {
		for _, need := range db.Needs {
			isSupplied := len(n.Claims[need.Secret])+len(n.supplies[need.Secret]) > 0
			if claim, found := n.mayWrite(need.Secret); found && !isSupplied {
				n.Claims[need.Secret] = []ownership.Claim{claim}
			}
		}
	}
}

func textAt(fields map[string]any, path ...string) string {
	text, _, _ := unstructured.NestedString(fields, path...)
	return text
}
