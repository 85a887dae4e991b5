// Command capture keeps what a build of certlatch writes to a local cluster, as the fixtures in
// internal/store/testdata and internal/cli/backup/testdata. The README in the first says how to run it.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// The certificates last as long as their CA.
const sets = `
apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata: {name: orders}
spec:
  database: {kind: PerconaServerMongoDB, name: orders}
  unlisted: Generate
  secrets:
  - {name: orders-ssl, role: ssl, source: Generate, tls: {duration: 87600h}}
  - {name: orders-ssl-internal, role: sslInternal, source: Generate, tls: {duration: 87600h}}
  - {name: orders-users, role: users, source: Generate}
  - {name: orders-backup, role: password}
  - {name: orders-app, role: password, from: {name: app-source}}
---
apiVersion: certlatch.io/v1alpha1
kind: SecretSet
metadata: {name: app}
spec:
  secrets:
  - {name: app-login, role: password, source: Generate}
  - {name: app-adopted, role: password, source: Generate}
  - {name: app-given-up, role: password, source: Generate}
`

const volume = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: mongod-data-orders-rs0-0},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`

// capture panics on any error.
type capture struct {
	*cluster.Cluster
	ctx                context.Context
	program, namespace string
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: capture TREE FORMAT, where TREE has config and bin/certlatch, and FORMAT is the version of its stores")
	}
	tree, format, ctx := os.Args[1], os.Args[2], context.Background()
	c := capture{must.Get(cluster.Start(ctx, operators.Run(operators.Percona))), ctx, filepath.Join(tree, "bin", "certlatch"), "store-" + format}
	defer func() { must.Do(c.Stop()) }()

	must.Get(c.Kubectl(ctx, "", "apply", "--kustomize", filepath.Join(tree, "config", "default")))
	c.kubectl("", "wait", "crd/secretsets.certlatch.io", "--for=condition=Established")
	// The fixture has an edit that the rule Own would refuse.
	c.kubectl("", "delete", "--ignore-not-found", "validatingadmissionpolicybinding/certlatch-owned-covered")
	cluster.AwaitGate(ctx, c.Cluster)
	kubeconfig := must.Get(c.KubeconfigFor(ctx, "certlatch-system", "certlatch"))
	controller := must.Get(c.Run(ctx, "certlatch", nil, c.program, "controller", "--kubeconfig", kubeconfig, "--health-probe-bind-address=0"))

	c.provide()
	c.release()
	// The release that wrote format 1 had neither rotate nor export.
	if format != "1" {
		c.rotate()
	}
	controller.Stop()
	c.keep(format)
	if format != "1" {
		c.export(format)
	}
}

// provide gives the sets Secrets of every history.
func (c capture) provide() {
	c.kubectl("", "create", "namespace", c.namespace)
	login := func() map[string][]byte {
		return map[string][]byte{"username": []byte("app"), "password": []byte(rand.Text())}
	}
	for name, data := range map[string]map[string][]byte{"app-source": login(), "orders-backup": login(), "app-adopted": login()} {
		must.Do(c.Client.Create(c.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name}, Data: data}))
	}
	c.kubectl("", "annotate", "secret/app-adopted", "certlatch.io/owner=certlatch")
	c.kubectl(sets, "apply", "-f", "-")
	c.await("secretsets", "--all", "--for=condition=Ready")

	c.kubectl("", "annotate", "secret/app-given-up", "certlatch.io/owner=external")
	c.await("secretset/app", `--for=jsonpath={.status.secrets[?(@.name=="app-given-up")].owner}=external`)
	password := c.kubectl("", "get", "secret/app-login", "-o", "jsonpath={.data.password}")
	c.kubectl("", "patch", "secret/app-login", "-p", `{"stringData": {"password": "a-stray-edit"}}`)
	c.until("secret/app-login", "{.data.password}", func(now string) bool { return now == password })

	password = c.kubectl("", "get", "secret/orders-app", "-o", "jsonpath={.data.password}")
	c.kubectl("", "patch", "secret/app-source", "-p", fmt.Sprintf(`{"stringData": {"password": %q}}`, rand.Text()))
	c.until("secret/orders-app", "{.data.password}", func(now string) bool { return now != password })
}

func (c capture) release() {
	c.kubectl("", "label", "namespace/"+c.namespace, "certlatch.io/gate=enforce")
	must.Do(cluster.Until(c.ctx, func(ctx context.Context) error { return c.Holds(ctx, c.namespace) }))
	database := string(must.Get(os.ReadFile(cluster.Path("examples", "percona", "database.yaml"))))
	c.kubectl(strings.ReplaceAll(database, "shop", c.namespace), "apply", "-f", "-")
	c.await("secretset/orders", "--for=condition=Released")
	c.await("pod/orders-rs0-0", "--for=create")
	c.kubectl(volume, "apply", "-f", "-")
}

// rotate replaces the passwords, and begins a change of CA that waits for pods which never run.
func (c capture) rotate() {
	must.Do(operators.Percona.Bootstrap(c.ctx, c.Cluster, c.namespace, "orders"))
	c.until("secretset/orders", "{.status.freeze}", func(freeze string) bool { return freeze == "" })
	c.certlatch("rotate", "orders", "--passwords", "orders-users", "--wait", "--timeout=1m")
	c.certlatch("rotate", "orders")
	c.until("secretset/orders", "{.status.rotation.message}", func(message string) bool { return strings.Contains(strings.ToLower(message), "pod") })
}

func (c capture) keep(format string) {
	name := cluster.Path("internal", "store", "testdata", "v"+format)
	var store corev1.Secret
	must.Do(c.Client.Get(c.ctx, client.ObjectKey{Namespace: c.namespace, Name: "orders-certlatch-store"}, &store))
	must.Do(os.WriteFile(name+".json", store.Data["store.json"], 0o600))
	must.Do(os.WriteFile(name+".yaml", []byte(c.kubectl("", "get", "secrets,persistentvolumeclaims,secretsets", "-o", "yaml", "--show-managed-fields")), 0o600))
}

func (c capture) export(format string) {
	folder := cluster.Path("internal", "cli", "backup", "testdata")
	identities := must.Get(age.ParseIdentities(bytes.NewReader(must.Get(os.ReadFile(filepath.Join(folder, "identity.txt"))))))
	export := c.certlatch("export", "-r", identities[0].(*age.X25519Identity).Recipient().String())
	must.Do(os.WriteFile(filepath.Join(folder, "store-"+format+".age"), export, 0o600))
}

func (c capture) kubectl(stdin string, args ...string) string {
	return must.Get(c.Kubectl(c.ctx, stdin, append(args, "-n", c.namespace)...))
}

func (c capture) await(args ...string) {
	c.kubectl("", append([]string{"wait", "--timeout=2m"}, args...)...)
}

func (c capture) until(object, path string, done func(string) bool) {
	must.Do(cluster.Until(c.ctx, func(context.Context) error {
		if value := c.kubectl("", "get", object, "-o", "jsonpath="+path); !done(value) {
			return fmt.Errorf("%s of %s is still %q", path, object, value)
		}
		return nil
	}))
}

func (c capture) certlatch(args ...string) []byte {
	cmd := exec.CommandContext(c.ctx, c.program, append(args, "--kubeconfig", c.Kubeconfig, "-n", c.namespace)...)
	cmd.Stderr = os.Stderr
	return must.Get(cmd.Output())
}
