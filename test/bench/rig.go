package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

const (
	// clients is how many requests the user has under way at once.
	clients  = 8
	patience = 10 * time.Minute
)

// rig is an API server with certlatch's manifests installed.
type rig struct {
	*cluster.Cluster
	// user is a ServiceAccount like the controllers, so that its requests cost the same.
	user client.WithWatch
}

func withRig(ctx context.Context, run func(context.Context, *rig) error) (err error) {
	must.Do(cmapi.AddToScheme(scheme.Scheme))
	r := &rig{}
	if r.Cluster, err = cluster.StartBare(ctx, cluster.Install("config/default"), cluster.AwaitGate); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Stop()) }()
	r.user = must.Get(cluster.Connect(must.Get(r.AddAdmin(ctx, "user"))))
	return run(ctx, r)
}

var gated = map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce}

func (r *rig) namespace(ctx context.Context, labels map[string]string) (string, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-", Labels: labels}}
	err := r.user.Create(ctx, namespace)
	return namespace.Name, err
}

// empty removes what a run left, so that the next starts on the same server.
func (r *rig) empty(ctx context.Context, namespace string, kinds ...client.Object) (err error) {
	for _, kind := range append(kinds, &corev1.Secret{}) {
		err = errors.Join(err, r.Client.DeleteAllOf(ctx, kind, client.InNamespace(namespace)))
	}
	return err
}

func inParallel(n int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(clients)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// goal is that so many objects of a kind have come to be done.
type goal[T client.Object] struct {
	list  client.ObjectList
	count int
	done  func(T) bool
}

// timed returns the seconds from the start of act until the goal is reached in a namespace.
func (g goal[T]) timed(ctx context.Context, r *rig, namespace string, act func() error) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	newList := func() client.ObjectList { return g.list.DeepCopyObject().(client.ObjectList) }
	before := newList()
	if err := r.user.List(ctx, before, client.InNamespace(namespace)); err != nil {
		return 0, err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, before.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return r.user.Watch(ctx, newList(), &client.ListOptions{Namespace: namespace, Raw: &options})
		},
	})
	if err != nil {
		return 0, err
	}

	start, done := time.Now(), sets.New[string]()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(act)
	group.Go(func() error {
		_, err := watchtools.UntilWithoutRetry(ctx, watcher, func(event watch.Event) (bool, error) {
			if object, ok := event.Object.(T); ok && g.done(object) {
				done.Insert(object.GetName())
			}
			return len(done) == g.count, nil
		})
		if err != nil {
			return fmt.Errorf("%d of %d are done: %w", len(done), g.count, err)
		}
		return nil
	})
	err = group.Wait()
	return time.Since(start).Seconds(), err
}
