package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// retryForbiddenAfter is how soon a missing permission is noticed to have arrived.
const retryForbiddenAfter = 5 * time.Second

// errUnwatched is what the cache answers for objects that it does not hear of at present.
var errUnwatched = errors.New("the watch is down")

// feed is an informer that may fail alone. The manager waits for every informer to fill, so one that
// cannot would stop all work. A feed lets the manager go on, and makes reads of it fail instead:
// what could not be listed must never pass for absent.
type feed struct {
	toolscache.SharedIndexInformer
	source toolscache.ListerWatcherWithContext
	// isForeign is set for another project's kind, whose API may fail in any way, silence included.
	// Kubernetes' own kinds are excused only for lack of permission.
	isForeign bool

	stopped   chan struct{}
	watches   atomic.Int32
	forbidden atomic.Pointer[error]
}

type informerMaker struct {
	listed bool
	core   rest.Interface
}

// newInformer makes feeds of other projects' kinds and, if only listed namespaces are served, of
// each namespace's own informers. Without the other informers there is nothing to do.
func (m informerMaker) newInformer(
	source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	if !m.listed && kind.GetObjectKind().GroupVersionKind() == secretKind {
		source = &toolscache.ListWatch{
			WatchFuncWithContext: toolscache.ToListerWatcherWithContext(source).WatchWithContext,
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return listSecretNames(ctx, m.core, options)
			},
		}
	}
	if !isForeign(kind) && (!m.listed || isClusterScoped(kind)) {
		return toolscache.NewSharedIndexInformer(source, kind, resync, indexers)
	}
	f := &feed{isForeign: isForeign(kind), stopped: make(chan struct{})}
	f.source = toolscache.ToListerWatcherWithContext(source)
	observed := &toolscache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	f.SharedIndexInformer = toolscache.NewSharedIndexInformer(observed, kind, resync, indexers)
	return f
}

func isForeign(kind runtime.Object) bool {
	resource, ok := kind.(*unstructured.Unstructured)
	return ok && !clientgoscheme.Scheme.IsGroupRegistered(resource.GroupVersionKind().Group)
}

func isClusterScoped(kind runtime.Object) bool {
	_, isNamespace := kind.(*corev1.Namespace)
	gvk := kind.GetObjectKind().GroupVersionKind()
	return isNamespace || gvk == crdKind || gvk == policyKind || gvk == bindingKind
}

func (f *feed) RunWithContext(ctx context.Context) {
	defer close(f.stopped)
	f.SharedIndexInformer.RunWithContext(ctx)
}

// list waits out a lack of permission, because the informer's own pauses grow to a minute.
func (f *feed) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	for {
		list, err := f.source.ListWithContext(ctx, options)
		if !apierrors.IsForbidden(err) {
			if err == nil {
				f.forbidden.Store(nil)
			}
			return list, err
		}
		if f.forbidden.Swap(&err) == nil {
			log.Log.Error(err, "Going on without these objects until a Role and its binding allow them")
		}
		select {
		case <-f.stopped:
			return nil, err
		case <-time.After(retryForbiddenAfter):
		}
	}
}

func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	opened, err := f.source.WatchWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	f.forbidden.Store(nil)
	f.watches.Add(1)
	return countedWatch{opened, sync.OnceFunc(func() { f.watches.Add(-1) })}, nil
}

type countedWatch struct {
	watch.Interface
	closed func()
}

func (w countedWatch) Stop() {
	w.closed()
	w.Interface.Stop()
}

// fault says why the feed's objects cannot be relied on, or is nil.
func (f *feed) fault() error {
	if cause := f.forbidden.Load(); cause != nil {
		return fmt.Errorf("%w: %w", errUnwatched, *cause)
	}
	if !f.SharedIndexInformer.HasSynced() || (f.isForeign && f.watches.Load() == 0) {
		return errUnwatched
	}
	return nil
}

func (f *feed) isExcused() bool { return f.isForeign || f.forbidden.Load() != nil }

// HasSynced tells the manager that there is nothing to wait for.
func (f *feed) HasSynced() bool { return f.isExcused() || f.SharedIndexInformer.HasSynced() }

func (f *feed) AddEventHandlerWithOptions(
	handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions,
) (toolscache.ResourceEventHandlerRegistration, error) {
	registration, err := f.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
	return feedHandler{registration, f}, err
}

type feedHandler struct {
	toolscache.ResourceEventHandlerRegistration
	feed *feed
}

func (h feedHandler) HasSynced() bool {
	return h.feed.isExcused() || h.ResourceEventHandlerRegistration.HasSynced()
}

func (f *feed) GetIndexer() toolscache.Indexer {
	return feedIndexer{f.SharedIndexInformer.GetIndexer(), f}
}

// feedIndexer guards reads by name, by namespace and by index. An unfiltered list of all namespaces
// gets what there is.
type feedIndexer struct {
	toolscache.Indexer
	feed *feed
}

func (i feedIndexer) GetByKey(key string) (item any, exists bool, _ error) {
	if err := i.feed.fault(); err != nil {
		return nil, false, err
	}
	return i.Indexer.GetByKey(key)
}

func (i feedIndexer) ByIndex(index, value string) ([]any, error) {
	if err := i.feed.fault(); err != nil {
		return nil, err
	}
	return i.Indexer.ByIndex(index, value)
}
