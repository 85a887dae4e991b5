package controllers

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/certlatch/certlatch/pkg/ownership"
)

// cluster is what every reconciler works with.
type cluster struct {
	writer client.Client
	// cached is up to date but for a moment. live is the API server.
	cached, live client.Reader
	kinds        *kinds
	gates        *gates
	freezes      *freezes
	metrics      *metrics
	events       events.EventRecorder
}

func newCluster(mgr manager.Manager) cluster {
	return cluster{
		writer:  mgr.GetClient(),
		cached:  mgr.GetCache(),
		live:    mgr.GetAPIReader(),
		kinds:   newKinds(mgr),
		gates:   &gates{},
		freezes: &freezes{},
		metrics: newMetrics(mgr.GetCache()),
		events:  mgr.GetEventRecorder(ownership.FieldManager),
	}
}

// patch changes an object into another, unless it has changed since it was read.
func (c cluster) patch(ctx context.Context, before, after client.Object) error {
	return c.writer.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// readSecret returns nil for a Secret that does not exist.
func (c cluster) readSecret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	secrets, err := readAll[corev1.Secret](ctx, c.live, namespace, []string{name})
	return secrets[name], err
}

// listStores returns the metadata of a namespace's stores.
func (c cluster) listStores(ctx context.Context, namespace string) ([]metav1.PartialObjectMetadata, error) {
	return listMetadata(ctx, c.cached, secretKind, client.InNamespace(namespace),
		client.MatchingFields{isStore: isStore})
}

// record records an event. related may be nil.
func (c cluster) record(regarding, related runtime.Object, severity, reason, message string) {
	const longest = 1024 // bytes; the API server refuses a longer note
	note := strings.ToValidUTF8(message[:min(len(message), longest)], "")
	c.events.Eventf(regarding, related, severity, reason, "Reconcile", "%s", note)
}

// reference refers to an object of the core API.
func reference(kind, namespace, name string) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: kind, Namespace: namespace, Name: name}
}

func requestFor(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}
}

// cachedVersion returns the resourceVersion of an object whose kind is cached as metadata.
func (c cluster) cachedVersion(
	ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey,
) (string, error) {
	object := metadataOf(kind)
	err := c.cached.Get(ctx, key, object, client.UnsafeDisableDeepCopy)
	return object.ResourceVersion, err
}
