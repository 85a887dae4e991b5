package order

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxAge spares the API server a list of every Application each time that status --wait polls.
const maxAge = 10 * time.Second

// Cluster reads the deployers of a cluster, and reads no Secret. What it cannot read it does without,
// in silence: most clusters lack one of the tools, and most users may not look at them.
type Cluster struct {
	client client.Client
	lists  map[listKey]listing
}

type listKey struct {
	kind      schema.GroupKind
	namespace string
}

type listing struct {
	items []unstructured.Unstructured
	err   error
	at    time.Time
}

// NewCluster reads nothing yet.
func NewCluster(c client.Client) *Cluster { return &Cluster{c, map[listKey]listing{}} }

// list returns none for a kind that the cluster does not have.
func (c *Cluster) list(
	ctx context.Context, kind schema.GroupKind, namespace string,
) ([]unstructured.Unstructured, error) {
	key := listKey{kind, namespace}
	if known := c.lists[key]; time.Since(known.at) < maxAge {
		return known.items, known.err
	}
	list := &unstructured.UnstructuredList{}
	mapping, err := c.client.RESTMapper().RESTMapping(kind)
	if err == nil {
		list.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
		err = c.client.List(ctx, list, client.InNamespace(namespace))
	} else if meta.IsNoMatchError(err) {
		err = nil
	}
	c.lists[key] = listing{list.Items, err, time.Now()}
	return list.Items, err
}

// metadata returns nil for an object that does not exist or cannot be read, and for any Secret.
func (c *Cluster) metadata(ctx context.Context, ref Ref) *metav1.PartialObjectMetadata {
	if ref.GroupKind == secretKind {
		return nil
	}
	mapping, err := c.client.RESTMapper().RESTMapping(ref.GroupKind)
	if err != nil {
		return nil
	}
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	if c.client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object) != nil {
		return nil
	}
	return object
}

// deployers looks in the likely namespaces if it may not look in all.
func (c *Cluster) deployers(ctx context.Context, likely []string) (all []unstructured.Unstructured) {
	likely = slices.Compact(slices.Sorted(slices.Values(append(likely, "argocd", "flux-system"))))
	for _, kind := range deployerKinds {
		resources, err := c.list(ctx, kind, metav1.NamespaceAll)
		all = append(all, resources...)
		if apierrors.IsForbidden(err) {
			for _, namespace := range likely {
				resources, _ = c.list(ctx, kind, namespace)
				all = append(all, resources...)
			}
		}
	}
	return all
}

// backlogs returns one for each of the causes, which are in one namespace.
func (c *Cluster) backlogs(ctx context.Context, causes ...Ref) (backlogs []*Backlog) {
	likely, labelled := []string{causes[0].Namespace}, map[Ref][]Ref{}
	for _, cause := range causes {
		object := cmp.Or(c.metadata(ctx, cause), &metav1.PartialObjectMetadata{})
		for _, owner := range labelledOwners(object.Labels) {
			likely, labelled[owner] = append(likely, owner.Namespace), append(labelled[owner], cause)
		}
	}
	graph := liveGraph(c.deployers(ctx, likely), labelled)
	for _, cause := range causes {
		if backlog := graph.Behind(cause); len(backlog.stopped) > 0 {
			backlogs = append(backlogs, backlog)
		}
	}
	return backlogs
}

// liveGraph reads deployers from their status. labelled has objects by the deployer in their labels.
func liveGraph(resources []unstructured.Unstructured, labelled map[Ref][]Ref) *Graph {
	var deployers []*deployer
	exists := map[Ref]bool{}
	for i := range resources {
		resource := &resources[i]
		ref := RefOf(resource)
		exists[ref] = true
		if ref.GroupKind == applicationKind {
			if app := decode[application](resource); app.isLocal() {
				deployers = append(deployers, app.live(ref))
			}
		} else if flux := decode[fluxResource](resource); flux.Spec.KubeConfig == nil {
			deployers = append(deployers, flux.live(labelled[ref]))
		}
	}
	// A deployer that exists goes on without its parent. Of one that does not, only the name is known.
	for _, d := range deployers {
		for i, m := range d.members {
			if exists[m.Ref] {
				d.members[i].pending = false
			} else if m.pending && isDeployer(m.GroupKind) {
				deployers = append(deployers, &deployer{Ref: m.Ref, opaque: true})
			}
		}
	}
	return newGraph(deployers)
}

// decode returns a zero value, which orders nothing, for a resource that its API would refuse.
func decode[T application | fluxResource](resource *unstructured.Unstructured) *T {
	typed := new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(resource.Object, typed) != nil {
		return new(T)
	}
	return typed
}
