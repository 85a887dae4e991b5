// Package node adds a real node to a cluster: containerd, the kubelet, the scheduler, kube-proxy,
// CoreDNS, a registry and volumes. The kubelet keeps its default timing, so a changed Secret takes
// up to a minute or more to reach a running pod.
//
// The node and the program that uses it run together in Linux namespaces and cgroups of their own,
// with no route out. The program reaches pods and Services by their names.
package node

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

const (
	hostname     = "node"
	startTimeout = 3 * time.Minute
)

// parts is the folder that node.mk fills.
var parts = os.Getenv("NODE_PARTS")

func debian(path string) string { return filepath.Join(parts, "debian", path) }

func kubernetes(program string) string {
	return filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), program)
}

// Enter must be the first thing that a program does. It runs the program again in the node's
// namespaces, where it returns nil, and exits when that has ended. If this machine cannot run a
// node, it returns why.
func Enter() error {
	if os.Geteuid() != 0 {
		return errors.New("a node needs root")
	}
	if parts == "" {
		return errors.New("NODE_PARTS is not set; make sets it if it finds micromamba and apt-get")
	}
	if _, err := exec.LookPath(kubernetes("kubelet")); err != nil {
		return fmt.Errorf("KUBEBUILDER_ASSETS has no kubelet: %w", err)
	}
	return enterSandbox()
}

// Node is a cluster in which pods run.
type Node struct {
	*cluster.Cluster
	history history
}

// Start runs a control plane and a node, and then the steps in order. Enter comes first.
func Start(ctx context.Context, steps ...cluster.Step) (*Node, error) {
	n := &Node{}
	own := []cluster.Step{serveRegistry, runPrograms, provisionVolumes, n.history.record, awaitNode}
	var err error
	n.Cluster, err = cluster.StartForNode(ctx, append(own, steps...)...)
	return n, err
}

//go:embed config
var configs embed.FS

// writeConfigs returns a folder with the files of config, in which it has filled in the variables.
func writeConfigs(c *cluster.Cluster) string {
	variables := map[string]string{
		"DIR": c.Dir, "KUBECONFIG": c.Kubeconfig, "DEBIAN": debian(""), "NODE_ADDRESS": cluster.NodeAddress,
		"REGISTRY": registryAddress, "SANDBOX_IMAGE": sandboxImage, "POD_LOGS": podLogs(c),
		// To lower this takes a capability that root may lack.
		"OOM_SCORE": strings.TrimSpace(string(must.Get(os.ReadFile("/proc/self/oom_score_adj")))),
	}
	files := map[string][]byte{}
	for _, file := range must.Get(configs.ReadDir("config")) {
		text := string(must.Get(configs.ReadFile("config/" + file.Name())))
		files[file.Name()] = []byte(os.Expand(text, func(name string) string { return variables[name] }))
	}
	dir := filepath.Join(c.Dir, "node")
	must.Do(cluster.WriteFiles(dir, files))
	return dir
}

func runPrograms(ctx context.Context, c *cluster.Cluster) {
	config := writeConfigs(c) + "/"
	run := func(env []string, program string, args ...string) {
		must.Get(c.Run(ctx, filepath.Base(program), env, program, args...))
	}
	path := "PATH=" + debian("usr/bin") + ":" + debian("usr/sbin") + ":" + os.Getenv("PATH")
	run([]string{path}, debian("usr/bin/containerd"), "--config", config+"containerd.toml")
	must.Do(cluster.Until(ctx, func(context.Context) error {
		_, err := os.Stat("/run/containerd/containerd.sock")
		return err
	}))
	run(nil, kubernetes("kubelet"), "--config", config+"kubelet.yaml", "--kubeconfig", c.Kubeconfig,
		"--node-ip", cluster.NodeAddress, "--housekeeping-interval=1m")
	run(nil, kubernetes("kube-scheduler"), "--kubeconfig", c.Kubeconfig, "--leader-elect=false", "--secure-port=0")
	run(withIPTables(config), kubernetes("kube-proxy"), "--config", config+"kube-proxy.yaml")
	run(nil, filepath.Join(parts, "bin", "coredns"), "-conf", config+"Corefile")
}

// withIPTables returns an environment in which the unpacked iptables works, under its usual names.
func withIPTables(dir string) []string {
	for _, name := range []string{"iptables", "iptables-save", "iptables-restore"} {
		must.Do(os.Symlink(debian("usr/sbin/xtables-legacy-multi"), filepath.Join(dir, name)))
	}
	extensions := must.Get(filepath.Glob(debian("usr/lib/*/xtables")))[0]
	return []string{"PATH=" + dir, "XTABLES_LIBDIR=" + extensions, "LD_LIBRARY_PATH=" + filepath.Dir(extensions)}
}

// awaitNode waits for the node to lose the taint that it has until it is ready.
func awaitNode(ctx context.Context, c *cluster.Cluster) {
	err := cluster.Within(ctx, startTimeout, func(ctx context.Context) error {
		var node corev1.Node
		if err := c.Client.Get(ctx, client.ObjectKey{Name: hostname}, &node); err != nil || len(node.Spec.Taints) == 0 {
			return err
		}
		return fmt.Errorf("the node has the taint %s", node.Spec.Taints[0].Key)
	})
	if err != nil {
		log := must.Get(os.ReadFile(filepath.Join(c.Dir, "kubelet.log")))
		must.Do(fmt.Errorf("%w\nthe kubelet's log ends:\n%s", err, log[max(len(log)-4000, 0):]))
	}
}
