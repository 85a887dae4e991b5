// Package applications runs bin/certlatch under its shipped RBAC beside workloads that read its
// Secrets, in the set's namespace and in others. Kubernetes' own controllers make and replace their
// pods, which never run. Every test has namespaces of its own, and all run at once.
package applications

import (
	"context"
	"flag"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// No kubelet has files to deliver here.
const briefReloads = "--reload-time=2s"

var (
	ctx  = context.Background()
	kube *cluster.Cluster
)

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	// This outlasts a reload, and the pause in which certlatch waits for further changes before a restart.
	SetDefaultConsistentlyDuration(5 * time.Second)
	SetDefaultConsistentlyPollingInterval(500 * time.Millisecond)
	// The tests mostly wait, so the number of cores is no measure.
	must.Do(flag.Set("test.parallel", "12"))

	kube = must.Get(cluster.Start(ctx, cluster.Workloads, readyPods, operators.Run(operators.CloudNativePG),
		cluster.Install("config/default"), cluster.Controller(briefReloads), cluster.AwaitGate))
	RunTests(m, kube, "panic", "cannot ")
}

// readyPods reports every pod as ready, unless its namespace has a ConfigMap named stuck-<app>.
func readyPods(ctx context.Context, c *cluster.Cluster) {
	// A DaemonSet has a pod for each node.
	must.Do(c.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "only"}}))
	must.Do(c.Client.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "only"}}, MergePatch("spec: {taints: null}")))
	ready := MergePatch(`status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	c.Go(func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			var pods corev1.PodList
			_ = c.Client.List(ctx, &pods, client.MatchingFields{"status.phase": string(corev1.PodPending)})
			for _, pod := range pods.Items {
				stuck := client.ObjectKey{Namespace: pod.Namespace, Name: "stuck-" + pod.Labels["app"]}
				if apierrors.IsNotFound(c.Client.Get(ctx, stuck, &corev1.ConfigMap{})) {
					_ = c.Client.Status().Patch(ctx, &pod, ready)
				}
			}
		}, 250*time.Millisecond)
		return nil
	})
}
