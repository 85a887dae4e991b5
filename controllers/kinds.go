package controllers

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/certlatch/certlatch/internal/profile"
)

var crdKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// kinds reads and watches other projects' resources, whose CRDs may come, go and change their versions at any time.
type kinds struct {
	cache  cache.Cache
	live   client.Reader
	mapper meta.RESTMapper
	// byName is filled before the manager starts. Its keys are the names of the CRDs.
	byName map[string]*kind
	// patience has a *patience for each version of a kind.
	patience sync.Map
	// lastGap is when a watch last began, or a read went past one that was down.
	lastGap atomic.Pointer[time.Time]
}

type kind struct {
	// wanted has no version if any will do.
	wanted   schema.GroupVersionKind
	watchers []func(client.Object) error

	mutex sync.Mutex
	// watched is the version being watched, or empty.
	watched schema.GroupVersionKind
	// usable has every version that is served and wanted.
	usable []schema.GroupVersionKind
	// synced is the state of the CRD that watched was chosen from.
	synced revision
}

// revision is zero for a CRD that does not exist.
type revision struct {
	uid        types.UID
	generation int64
}

func newKinds(mgr manager.Manager) *kinds {
	return &kinds{
		cache: mgr.GetCache(), live: mgr.GetAPIReader(), mapper: mgr.GetRESTMapper(), byName: map[string]*kind{},
	}
}

func crdName(kind profile.Kind) string { return kind.Resource + "." + kind.Group }

// watch has a controller watch a kind whenever the cluster serves it.
func (k *kinds) watch(
	c controller.Controller, wanted profile.Kind, h handler.EventHandler, filters ...predicate.Predicate,
) error {
	start := func(object client.Object) error { return c.Watch(source.Kind(k.cache, object, h, filters...)) }
	if clientgoscheme.Scheme.IsGroupRegistered(wanted.Group) {
		return start(unstructuredOf(wanted.GroupVersionKind))
	}
	name := crdName(wanted)
	if k.byName[name] == nil {
		k.byName[name] = &kind{wanted: wanted.GroupVersionKind}
	}
	k.byName[name].watchers = append(k.byName[name].watchers, start)
	return nil
}

func (k *kinds) followCRDs(mgr manager.Manager) error {
	ours := predicate.NewPredicateFuncs(func(crd client.Object) bool { return k.byName[crd.GetName()] != nil })
	return builder.ControllerManagedBy(mgr).Named("crd").For(metadataOf(crdKind), builder.WithPredicates(ours)).
		WithOptions(controller.Options{RateLimiter: newBackoff()}).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			_, err := k.sync(ctx, request.Name)
			if meta.IsNoMatchError(err) {
				// Discovery follows a new CRD by a moment.
				return reconcile.Result{RequeueAfter: time.Second}, nil
			}
			return reconcile.Result{}, err
		}))
}

// sync brings the watches of a kind in line with its CRD. It returns the version in use, which is
// empty only if none is served: a kind that cannot be read is an error, never an absence.
func (k *kinds) sync(ctx context.Context, name string) (schema.GroupVersionKind, error) {
	kind := k.byName[name]
	kind.mutex.Lock()
	defer kind.mutex.Unlock()

	crd := metadataOf(crdKind)
	if err := k.cache.Get(ctx, client.ObjectKey{Name: name}, crd); client.IgnoreNotFound(err) != nil {
		return kind.watched, err
	}
	if current := (revision{crd.UID, crd.Generation}); current != kind.synced {
		if err := k.follow(ctx, name, kind); err != nil {
			return kind.watched, fmt.Errorf("watching %s: %w", name, err)
		}
		kind.synced = current
	}
	return kind.watched, nil
}

func (k *kinds) follow(ctx context.Context, name string, kind *kind) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := k.live.Get(ctx, client.ObjectKey{Name: name}, &crd); client.IgnoreNotFound(err) != nil {
		return err
	}
	var next schema.GroupVersionKind
	kind.usable = nil
	for _, version := range crd.Spec.Versions {
		if !version.Served || (kind.wanted.Version != "" && kind.wanted.Version != version.Name) {
			continue
		}
		kind.usable = append(kind.usable, kind.wanted.GroupKind().WithVersion(version.Name))
		if next.Empty() || version.Storage {
			next = kind.wanted.GroupKind().WithVersion(version.Name)
		}
	}
	if next == kind.watched {
		return nil
	}

	if !kind.watched.Empty() {
		if err := k.cache.RemoveInformer(ctx, unstructuredOf(kind.watched)); err != nil {
			return err
		}
		kind.watched = schema.GroupVersionKind{}
	}
	if next.Empty() {
		return nil
	}
	if _, err := k.mapper.RESTMapping(next.GroupKind(), next.Version); err != nil {
		return err
	}
	for _, start := range kind.watchers {
		if err := start(unstructuredOf(next)); err != nil {
			return err
		}
	}
	kind.watched = next
	k.noteGap()
	return nil
}

// served returns the version in which to read a kind, or an empty one if the cluster lacks the kind.
func (k *kinds) served(ctx context.Context, wanted profile.Kind) (schema.GroupVersionKind, error) {
	if name := crdName(wanted); k.byName[name] != nil {
		return k.sync(ctx, name)
	}
	return wanted.GroupVersionKind, nil
}

// serves reports whether the cluster has a kind.
func (k *kinds) serves(ctx context.Context, wanted profile.Kind) (bool, error) {
	served, err := k.served(ctx, wanted)
	if meta.IsNoMatchError(err) {
		// Discovery follows a new CRD by a moment.
		err = nil
	}
	return !served.Empty(), err
}

// otherVersions returns the versions of a kind that would do as well as the one in use.
func (k *kinds) otherVersions(wanted profile.Kind, inUse schema.GroupVersionKind) []schema.GroupVersionKind {
	kind := k.byName[crdName(wanted)]
	if kind == nil {
		return nil
	}
	kind.mutex.Lock()
	defer kind.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(kind.usable), func(v schema.GroupVersionKind) bool { return v == inUse })
}

func (k *kind) current() schema.GroupVersionKind {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.watched
}
