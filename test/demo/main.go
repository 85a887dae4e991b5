// Command demo shows certlatch's main job on a local control plane, with a node if it can have one.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/certmanager"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/mongo"
	"github.com/certlatch/certlatch/test/internal/node"
	"github.com/certlatch/certlatch/test/internal/operators"
)

const (
	namespace = "shop"
	// exampleImage is the one that examples/percona names.
	exampleImage = "percona/percona-server-mongodb:6.0.4-3"
)

func main() {
	noNode := errors.New("the real operator has a node only in test/mission")
	if !operators.Percona.IsReal() {
		noNode = node.Enter()
	}
	start := time.Now()
	if err := must.Catch(func() { run(signals.SetupSignalHandler(), noNode) }); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	fmt.Printf("\nDone in %s.\n", time.Since(start).Round(time.Second))
}

func run(ctx context.Context, noNode error) {
	operator := "a stand-in for the Percona operator, which makes up missing Secrets as the real one does"
	if operators.Percona.IsReal() {
		operator = "none for the operator: PERCONA_OPERATOR names the real one"
	}
	say("Starting a local control plane.")
	fmt.Printf("Real: etcd, kube-apiserver, cert-manager's controllers, and certlatch under its shipped RBAC.\nStand-ins: %s.\n", operator)

	steps := []cluster.Step{cluster.Install("config/default"), withoutDeployment, cluster.Controller(),
		certmanager.Start, operators.Run(operators.Percona), cluster.AwaitGate}
	var d demo
	if noNode == nil {
		fmt.Println("A real kubelet runs the pods, with MongoDB's own build in place of Percona's image.")
		d.Cluster = must.Get(node.Start(ctx, append(steps, node.Push(exampleImage, mongo.Image()))...)).Cluster
	} else {
		fmt.Printf("No pod runs, so the demo ends before the client's write: %s.\n", noNode)
		d.Cluster = must.Get(cluster.Start(ctx, steps...))
	}
	defer func() { must.Do(d.Stop()) }()
	d.story(ctx)
	if d.HasNode {
		d.serveClient(ctx)
	}
}

// withoutDeployment leaves the work to a process, which saves building an image.
func withoutDeployment(ctx context.Context, c *cluster.Cluster) {
	must.Get(c.Kubectl(ctx, "", "delete", "deployment/certlatch", "--namespace", node.System))
}

// demo panics on any error.
type demo struct{ *cluster.Cluster }

func (d demo) story(ctx context.Context) {
	say("1. The database arrives first. Its operator is refused, and makes nothing.")
	d.apply(ctx, "namespace.yaml")
	d.apply(ctx, "database.yaml")
	d.await(ctx, "certlatch", "psmdb", "orders", "--output=jsonpath={.status.message}")
	d.kubectl(ctx, "get", "psmdb", "orders", `--output=jsonpath={.status.message}{"\n"}`)
	d.kubectl(ctx, "get", "secrets,statefulsets")
	d.certlatch(ctx, "status")

	say("2. The SecretSet arrives. It generates what it may, and says what it waits for.")
	d.apply(ctx, "secretset.yaml")
	d.await(ctx, "WaitingForSecret", "secretset", "orders")
	d.certlatch(ctx, "status")

	say("3. The passwords arrive from a secret store, and cert-manager issues from the company's CA.")
	must.Do(d.Client.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "orders-users"}, Data: operators.PerconaUsers()}))
	d.apply(ctx, "certificate.yaml")
	d.certlatch(ctx, "status", "--wait", "--timeout=1m")

	say("4. The operator was woken, and builds the database on the right Secrets.")
	d.await(ctx, "orders-rs0", "statefulsets")
	d.kubectl(ctx, "get", "statefulsets")
	d.showOperatorSecrets()
}

func (d demo) showOperatorSecrets() {
	var made []string
	for _, write := range must.Get(d.Writes(operators.Percona.Account, namespace)) {
		if write.Object.Resource == "secrets" && write.Landed() {
			made = append(made, write.Object.Name)
		}
	}
	fmt.Printf("\nSecrets that the operator wrote, by the audit log: %s\n", strings.Join(made, ", "))
	if len(made) != 1 || made[0] != "internal-orders-users" {
		must.Do(errors.New("the operator should have written only its own copy of the users Secret"))
	}
}

func say(text string) { fmt.Printf("\n== %s\n", text) }

func (d demo) apply(ctx context.Context, file string) {
	fmt.Printf("\n$ kubectl apply -f examples/percona/%s\n", file)
	fmt.Print(must.Get(d.Kubectl(ctx, "", "apply", "-f", cluster.Path("examples", "percona", file))))
}

func (d demo) kubectl(ctx context.Context, args ...string) {
	args = append(args, "-n", namespace)
	fmt.Printf("\n$ kubectl %s\n", strings.Join(args, " "))
	fmt.Print(must.Get(d.Kubectl(ctx, "", args...)))
}

func (d demo) certlatch(ctx context.Context, args ...string) {
	args = append(args, "-n", namespace)
	fmt.Printf("\n$ certlatch %s\n", strings.Join(args, " "))
	cmd := d.CLI(ctx, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	must.Do(cmd.Run())
}

// await waits until kubectl get prints the text.
func (d demo) await(ctx context.Context, text string, args ...string) {
	must.Do(cluster.Within(ctx, 5*time.Minute, func(ctx context.Context) error {
		output, err := d.Kubectl(ctx, "", append([]string{"get", "-n", namespace}, args...)...)
		if err == nil && !strings.Contains(output, text) {
			err = fmt.Errorf("waiting for %q in: %s", text, output)
		}
		return err
	}))
}
