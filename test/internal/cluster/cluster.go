// Package cluster runs a real Kubernetes control plane on loopback. Pods are created and never run,
// unless package node adds a kubelet.
package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
)

const (
	// ServiceRange has the addresses of Services.
	ServiceRange = "10.0.0.0/16"
	// NodeAddress is the first of them, where pods look for the API server. A node has it on loopback.
	NodeAddress = "10.0.0.1"
)

// Cluster is a running control plane.
type Cluster struct {
	// Config, Client and the file Kubeconfig have every right.
	Config     *rest.Config
	Client     client.Client
	Kubeconfig string
	// Dir holds logs and kubeconfigs until Stop.
	Dir string
	// HasControllerManager is false if the assets lack kube-controller-manager. Then StatefulSets
	// get no pods, and nothing is garbage collected.
	HasControllerManager bool
	// HasNode is true if pods run.
	HasNode bool
	// Controller is the process that the step Controller or RestartController started last.
	Controller *Process
	// ControllerLog returns what certlatch has logged, whether it runs as a process or in pods.
	ControllerLog func() string
	// Operated are the kinds of database for which an operator runs.
	Operated []schema.GroupVersionKind

	env       *envtest.Environment
	assets    string
	logsReads bool
	mutex     sync.Mutex
	stops     []func()
}

// Path returns the absolute path of a file in the repository.
func Path(elements ...string) string { return filepath.Join(root(), filepath.Join(elements...)) }

var root = sync.OnceValue(func() string {
	module := must.Get(exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output())
	return filepath.Dir(string(module))
})

// Step installs or starts something in a cluster. What it starts runs until the cluster stops.
// It fails through package must.
type Step func(context.Context, *Cluster)

// Do runs steps in order, up to the first that fails.
func (c *Cluster) Do(ctx context.Context, steps ...Step) error {
	return must.Catch(func() {
		for _, step := range steps {
			step(ctx, c)
		}
	})
}

// Start runs etcd, kube-apiserver and kube-controller-manager, and then the steps in order.
func Start(ctx context.Context, steps ...Step) (*Cluster, error) {
	return StartBare(ctx, append([]Step{controllerManager}, steps...)...)
}

// StartBare is Start without kube-controller-manager.
func StartBare(ctx context.Context, steps ...Step) (*Cluster, error) {
	return start(ctx, &Cluster{assets: os.Getenv("KUBEBUILDER_ASSETS")}, steps)
}

// StartLoggingReads is StartBare with an audit log that has reads too.
func StartLoggingReads(ctx context.Context, steps ...Step) (*Cluster, error) {
	return start(ctx, &Cluster{assets: os.Getenv("KUBEBUILDER_ASSETS"), logsReads: true}, steps)
}

// StartForNode is Start with all that pods need of a control plane. It serves at NodeAddress.
func StartForNode(ctx context.Context, steps ...Step) (*Cluster, error) {
	return start(ctx, &Cluster{assets: os.Getenv("KUBEBUILDER_ASSETS"), HasNode: true}, append([]Step{controllerManager}, steps...))
}

// StartFrom is Start with the Kubernetes binaries of a given folder.
func StartFrom(ctx context.Context, assets string, steps ...Step) (*Cluster, error) {
	return start(ctx, &Cluster{assets: assets}, append([]Step{controllerManager}, steps...))
}

// The controllers that run in this process would otherwise log among the results.
func init() {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}

func start(ctx context.Context, c *Cluster, steps []Step) (*Cluster, error) {
	if c.assets == "" {
		return nil, errors.New("KUBEBUILDER_ASSETS is not set; use make test or make demo, which install a control plane")
	}
	dir, err := os.MkdirTemp("", "certlatch-")
	if err != nil {
		return nil, err
	}
	c.Dir, c.Kubeconfig, c.ControllerLog = dir, filepath.Join(dir, "admin.kubeconfig"), func() string { return "" }
	if err := c.Do(ctx, append([]Step{apiServer}, steps...)...); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func apiServer(_ context.Context, c *Cluster) {
	c.env = &envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: time.Minute}
	c.env.ControlPlane.Etcd = &envtest.Etcd{Path: Path("bin", "etcd")}
	c.env.ControlPlane.APIServer = &envtest.APIServer{Path: filepath.Join(c.assets, "kube-apiserver"), CertDir: c.Dir}
	flags := c.env.ControlPlane.GetAPIServer().Configure()
	// Without these the API server looks for an outside address to publish.
	flags.Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	flags.Set("service-cluster-ip-range", ServiceRange).Set("shutdown-watch-termination-grace-period", "1s")
	flags.Set("audit-policy-file", Path("test", "internal", "cluster", "audit.yaml")).Set("audit-log-path", c.auditLog())
	if c.logsReads {
		// A log that is rotated would lose requests.
		flags.Set("audit-policy-file", Path("test", "internal", "cluster", "audit-reads.yaml")).Set("audit-log-maxsize", "10000")
	}
	if c.HasNode {
		c.env.ControlPlane.APIServer.ListenAddr = envtest.ListenAddr{Address: NodeAddress, Port: "443"}
		flags.Set("advertise-address", NodeAddress).Set("endpoint-reconciler-type", "lease")
		flags.Disable("disable-admission-plugins").Set("kubelet-preferred-address-types", "InternalIP")
	}
	c.Config = must.Get(c.env.Start())
	must.Do(v1alpha1.AddToScheme(scheme.Scheme))
	must.Do(os.WriteFile(c.Kubeconfig, c.env.KubeConfig, 0o600))
	c.Client = must.Get(client.New(c.Config, client.Options{}))
}

// RestartAPIServer returns once a new process serves at the same address.
func (c *Cluster) RestartAPIServer() error {
	if err := c.env.ControlPlane.APIServer.Stop(); err != nil {
		return err
	}
	return c.env.ControlPlane.APIServer.Start()
}

func controllerManager(ctx context.Context, c *Cluster) {
	if !c.HasNode {
		c.runManager(ctx, "--controllers=statefulset,garbagecollector,namespace,pvc-protection,clusterrole-aggregation")
		return
	}
	must.Do(WriteFiles(c.Dir, map[string][]byte{"root-ca.crt": c.Config.CAData}))
	c.runManager(ctx, "--root-ca-file", filepath.Join(c.Dir, "root-ca.crt"))
}

// Workloads is the step after which Deployments, DaemonSets and Jobs get pods too.
func Workloads(ctx context.Context, c *Cluster) {
	c.runManager(ctx, "--controllers=deployment,replicaset,daemonset,job")
}

func (c *Cluster) runManager(ctx context.Context, flags ...string) {
	manager, err := exec.LookPath(filepath.Join(c.assets, "kube-controller-manager"))
	if c.HasControllerManager = err == nil; c.HasControllerManager {
		must.Get(c.Run(ctx, "kube-controller-manager", nil, manager, append(flags, "--kubeconfig", c.Kubeconfig,
			"--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400")...))
	}
}

// Stop ends everything that the cluster started, and removes its files.
func (c *Cluster) Stop() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
	return errors.Join(c.env.Stop(), os.RemoveAll(c.Dir))
}

// Kubectl runs kubectl with every right, and returns what it printed.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	args = append([]string{"--kubeconfig", c.Kubeconfig, "--cache-dir", filepath.Join(c.Dir, "cache")}, args...)
	cmd := exec.CommandContext(ctx, filepath.Join(c.assets, "kubectl"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return string(output), fmt.Errorf("kubectl %s: %w: %s", strings.Join(args[4:], " "), err, bytes.TrimSpace(output))
	}
	return string(output), nil
}

// CRDs creates the CRDs in files or folders, and waits until they are served.
func CRDs(paths ...string) Step {
	return func(_ context.Context, c *Cluster) {
		must.Get(envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{Paths: paths, ErrorIfPathMissing: true, MaxTime: time.Minute}))
	}
}

// Until polls check until it returns nil. If that takes over a minute, it returns the last error.
func Until(ctx context.Context, check func(context.Context) error) error {
	return Within(ctx, time.Minute, check)
}

// Within is Until with a timeout of the caller's.
func Within(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	}); err != nil {
		return errors.Join(err, last)
	}
	return nil
}
