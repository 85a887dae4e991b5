package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// history remembers what a deleted pod takes with it.
type history struct {
	mutex sync.Mutex
	// starts counts, for each pod of a name, how often its first container has started.
	starts map[types.NamespacedName]map[types.UID]int
}

func podLogs(c *cluster.Cluster) string { return filepath.Join(c.Dir, "pods") }

func (h *history) record(_ context.Context, c *cluster.Cluster) {
	h.starts = map[types.NamespacedName]map[types.UID]int{}
	onChange(c, &corev1.Pod{}, func(_ context.Context, pod *corev1.Pod) error {
		h.count(pod)
		keepLogs(c, pod)
		return nil
	})
}

func (h *history) count(pod *corev1.Pod) {
	containers := pod.Status.ContainerStatuses
	if len(containers) == 0 || containers[0].State.Running == nil {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	if h.starts[name] == nil {
		h.starts[name] = map[types.UID]int{}
	}
	h.starts[name][pod.UID] = 1 + int(containers[0].RestartCount)
}

// keepLogs gives a pod's logs a second name, among those of the cluster's other programs.
func keepLogs(c *cluster.Cluster, pod *corev1.Pod) {
	dir := fmt.Sprintf("%s_%s_%s", pod.Namespace, pod.Name, pod.UID)
	for _, log := range must.Get(filepath.Glob(filepath.Join(podLogs(c), dir, "*", "*.log"))) {
		// This fails if the log has been kept already.
		_ = os.Link(log, filepath.Join(c.Dir, strings.ReplaceAll(must.Get(filepath.Rel(podLogs(c), log)), "/", "_")))
	}
}

// Restarts returns, for each name that a pod has run under in a namespace, how often it has started
// after the first time, as a new pod or after a crash.
func (n *Node) Restarts(namespace string) map[string]int {
	n.history.mutex.Lock()
	defer n.history.mutex.Unlock()
	restarts := map[string]int{}
	for name, pods := range n.history.starts {
		if name.Namespace == namespace {
			restarts[name.Name] = -1
			for _, starts := range pods {
				restarts[name.Name] += starts
			}
		}
	}
	return restarts
}

// Log returns all that the pods of a namespace have printed, deleted ones included.
func Log(c *cluster.Cluster, namespace string) string {
	var text strings.Builder
	for _, log := range must.Get(filepath.Glob(filepath.Join(c.Dir, namespace+"_*.log"))) {
		text.Write(must.Get(os.ReadFile(log)))
	}
	return text.String()
}
