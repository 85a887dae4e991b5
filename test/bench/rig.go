package main

import (
	"context"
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
	"k8s.io/client-go/util/retry"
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

// rig is an API server with certlatch's manifests installed. Any error ends the measure, by a panic
// that must.Catch turns into the program's error.
type rig struct {
	*cluster.Cluster
	ctx context.Context
	// user is a ServiceAccount like the controllers, so that its requests cost the same.
	user client.WithWatch
}

func withRig(ctx context.Context, run func(*rig)) {
	must.Do(cmapi.AddToScheme(scheme.Scheme))
	c := must.Get(cluster.StartLoggingReads(ctx, cluster.Install("config/default"), cluster.AwaitGate))
	defer func() { must.Do(c.Stop()) }()
	run(&rig{c, ctx, must.Get(cluster.Connect(must.Get(c.AddAdmin(ctx, "user"))))})
}

// create creates objects as the user.
func (r *rig) create(objects ...client.Object) {
	for _, object := range objects {
		must.Do(r.user.Create(r.ctx, object))
	}
}

var gated = map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce}

func (r *rig) namespace(labels map[string]string) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-", Labels: labels}}
	r.create(namespace)
	return namespace.Name
}

// empty removes what a run left, so that the next starts on the same server.
func (r *rig) empty(namespace string, kinds ...client.Object) {
	for _, kind := range append(kinds, &corev1.Secret{}) {
		// The API server gives up after a minute, with part of a large collection gone.
		must.Do(retry.OnError(retry.DefaultRetry, func(error) bool { return true }, func() error {
			return r.Client.DeleteAllOf(r.ctx, kind, client.InNamespace(namespace))
		}))
	}
}

func inParallel(n int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(clients)
	for i := range n {
		group.Go(func() error { return must.Catch(func() { do(i) }) })
	}
	must.Do(group.Wait())
}

// goal is that so many objects of a kind have come to be done.
type goal[T client.Object] struct {
	list  client.ObjectList
	count int
	done  func(T) bool
}

// timed returns the seconds from the start of act until the goal is reached in a namespace.
func (g goal[T]) timed(r *rig, namespace string, act func()) float64 {
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	newList := func() client.ObjectList { return g.list.DeepCopyObject().(client.ObjectList) }
	before := newList()
	must.Do(r.user.List(ctx, before, client.InNamespace(namespace)))
	watcher := must.Get(watchtools.NewRetryWatcherWithContext(ctx, before.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return r.user.Watch(ctx, newList(), &client.ListOptions{Namespace: namespace, Raw: &options})
		},
	}))

	start, done := time.Now(), sets.New[string]()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return must.Catch(act) })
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
	must.Do(group.Wait())
	return time.Since(start).Seconds()
}
