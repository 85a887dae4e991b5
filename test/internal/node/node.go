// Package node stands in for a scheduler and a kubelet, so that the real StatefulSet controller can
// roll real databases. A pod gets its Secrets as they are when it starts, and no later change.
package node

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Program starts what a pod runs.
type Program func(context.Context, Pod) (Process, error)

// Process is a Program that runs.
type Process struct {
	// Probe is called until it returns nil, which makes the pod Ready.
	Probe func(context.Context) error
	// Stop shuts it down gracefully, and waits.
	Stop func()
}

// Node runs the pods of one namespace.
type Node struct {
	// Stop shuts every process down, and returns what kept any from starting.
	Stop func() error

	cluster *cluster.Cluster
	program Program

	mutex  sync.Mutex
	slots  map[string]*slot
	faults []error
}

// slot is what the successive pods of one name share.
type slot struct {
	port, data string
	stuck      bool
	starts     int
	serving    types.UID
}

// Start runs program for each pod in a namespace.
func Start(ctx context.Context, c *cluster.Cluster, namespace string, program Program) (*Node, error) {
	clients, err := kubernetes.NewForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	n := &Node{cluster: c, program: program, slots: map[string]*slot{}}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	factory := informers.NewSharedInformerFactoryWithOptions(clients, 0, informers.WithNamespace(namespace))
	var running sync.WaitGroup
	n.Stop = func() error {
		cancel()
		factory.Shutdown()
		running.Wait()
		return errors.Join(n.faults...)
	}

	// An informer calls a handler from one goroutine.
	terminate := map[types.UID]context.CancelFunc{}
	observe := func(object any, gone bool) {
		pod, ok := object.(*corev1.Pod)
		if !ok {
			return
		}
		if terminate[pod.UID] == nil {
			life, end := context.WithCancel(ctx)
			terminate[pod.UID] = end
			running.Go(func() { n.run(ctx, life, pod.DeepCopy()) })
		}
		if gone || pod.DeletionTimestamp != nil {
			terminate[pod.UID]()
		}
	}
	_, err = factory.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { observe(pod, false) },
		UpdateFunc: func(_, pod any) { observe(pod, false) },
		DeleteFunc: func(pod any) { observe(pod, true) },
	})
	factory.Start(ctx.Done())
	return n, err
}

// with calls use on the slot of a pod's name, under the lock.
func (n *Node) with(name string, use func(*slot)) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.slots[name] == nil {
		n.slots[name] = &slot{}
	}
	use(n.slots[name])
}

// Stick leaves the next pod of a name Pending, until free is called.
func (n *Node) Stick(name string) (free func()) {
	n.with(name, func(s *slot) { s.stuck = true })
	return func() { n.with(name, func(s *slot) { s.stuck = false }) }
}

// Port returns the port on loopback that every pod of a name gets, once the first has started.
func (n *Node) Port(name string) (port string) {
	n.with(name, func(s *slot) { port = s.port })
	return port
}

// Serving returns the UID of the pod of a name, from when its probe passes until just before its
// process is told to stop. At other times it returns "".
func (n *Node) Serving(name string) (uid types.UID) {
	n.with(name, func(s *slot) { uid = s.serving })
	return uid
}

// Restarts returns, for each name that a pod has run under, how many have started after the first.
func (n *Node) Restarts() map[string]int {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	restarts := map[string]int{}
	for name, s := range n.slots {
		if s.starts > 0 {
			restarts[name] = s.starts - 1
		}
	}
	return restarts
}
