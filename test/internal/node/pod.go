package node

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Pod is what a Program is given.
type Pod struct {
	*corev1.Pod
	// Port, on loopback, and the folder Data pass to the next pod of the same name.
	Port, Data string
	// Volumes is a folder with one for each Secret volume, under the volume's name.
	Volumes string
}

// Read returns the files of a Secret volume.
func (p Pod) Read(volume string) (map[string][]byte, error) {
	entries, err := os.ReadDir(filepath.Join(p.Volumes, volume))
	files := map[string][]byte{}
	for _, entry := range entries {
		if files[entry.Name()], err = os.ReadFile(filepath.Join(p.Volumes, volume, entry.Name())); err != nil {
			return nil, err
		}
	}
	return files, err
}

// run takes a pod through its life, which ends when it is deleted or the node stops.
func (n *Node) run(ctx, life context.Context, pod *corev1.Pod) {
	if err := n.serve(life, pod); err != nil && life.Err() == nil {
		n.with(pod.Name, func(*slot) { n.faults = append(n.faults, fmt.Errorf("pod %s: %w", pod.Name, err)) })
	}
	<-life.Done()
	// This fails only if the pod is gone already, or the node is stopping.
	_ = n.cluster.Client.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
}

func (n *Node) serve(life context.Context, pod *corev1.Pod) error {
	// The API server deletes a pod that has no node at once, without waiting for its process.
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Name: "stand-in"}}
	if err := retry(life, func(ctx context.Context) error {
		return n.cluster.Client.SubResource("binding").Create(ctx, pod, binding)
	}); err != nil {
		return err
	}
	given := Pod{Pod: pod, Volumes: filepath.Join(n.cluster.Dir, "volumes", string(pod.UID))}
	if err := retry(life, func(ctx context.Context) error { return n.prepare(ctx, &given) }); err != nil {
		return err
	}
	process, err := n.program(life, given)
	if err != nil {
		return err
	}
	defer process.Stop()
	n.with(pod.Name, func(s *slot) { s.starts++ })

	if err := errors.Join(n.report(life, pod, corev1.ConditionFalse), retry(life, process.Probe)); err != nil {
		return err
	}
	n.with(pod.Name, func(s *slot) { s.serving = pod.UID })
	defer n.with(pod.Name, func(s *slot) { s.serving = "" })
	err = n.report(life, pod, corev1.ConditionTrue)
	<-life.Done()
	return err
}

func retry(ctx context.Context, attempt func(context.Context) error) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) { return attempt(ctx) == nil, nil })
}

// prepare fails for as long as the pod is stuck or lacks a Secret.
func (n *Node) prepare(ctx context.Context, pod *Pod) (err error) {
	n.with(pod.Name, func(s *slot) {
		if s.port == "" {
			s.port, s.data = freePort(ctx), filepath.Join(n.cluster.Dir, "data", pod.Namespace, pod.Name)
		}
		pod.Port, pod.Data = s.port, s.data
		if s.stuck {
			err = errors.New("stuck")
		}
	})
	if err != nil {
		return err
	}
	errs := []error{os.MkdirAll(pod.Data, 0o700)}
	for _, volume := range pod.Spec.Volumes {
		if volume.Secret == nil {
			continue
		}
		secret, dir := &corev1.Secret{}, filepath.Join(pod.Volumes, volume.Name)
		err := n.cluster.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: volume.Secret.SecretName}, secret)
		if ptr.Deref(volume.Secret.Optional, false) {
			err = client.IgnoreNotFound(err)
		}
		errs = append(errs, err, os.MkdirAll(dir, 0o700), cluster.WriteFiles(dir, secret.Data))
	}
	return errors.Join(errs...)
}

var (
	firstPort  = 20000 + rand.IntN(10000)
	portsTried atomic.Int64
)

// freePort stays below the ports that the system gives to outgoing connections, one of which could
// otherwise take a pod's while it restarts.
func freePort(ctx context.Context) string {
	for {
		port := strconv.Itoa(firstPort + int(portsTried.Add(1)))
		if listener, err := (&net.ListenConfig{}).Listen(context.WithoutCancel(ctx), "tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
}

func (n *Node) report(life context.Context, pod *corev1.Pod, ready corev1.ConditionStatus) error {
	now := metav1.Now()
	before, after := pod.DeepCopy(), pod.DeepCopy()
	// With the UID in it, the patch cannot reach a later pod of the same name.
	before.UID = ""
	after.Status.Phase = corev1.PodRunning
	after.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: now}}
	return retry(life, func(ctx context.Context) error {
		return n.cluster.Client.Status().Patch(ctx, after.DeepCopy(), client.MergeFrom(before))
	})
}
