package gitops

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

const fakeStore = `
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata: {name: company-store}
spec:
  provider:
    fake:
      data: [{key: databases/orders/users, value: %q}]
`

// runExternalSecrets starts the real controller, with a store of its fake provider.
func runExternalSecrets(users data) {
	GinkgoHelper()
	entry := map[string]string{}
	for key, value := range users {
		entry[key] = string(value)
	}
	must.Get(kube.Kubectl(ctx, fmt.Sprintf(fakeStore, must.Get(json.Marshal(entry))), "apply", "-f", "-"))
	runReal("external-secrets", []string{"KUBECONFIG=" + must.Get(kube.AddAdmin(ctx, "external-secrets"))},
		realExternalSecrets.path(), "--metrics-addr=0", "--live-addr=0")
}

// runSealedSecrets starts the real controller, and fills in the recipe with kubeseal.
func (s shop) runSealedSecrets(users data) {
	GinkgoHelper()
	const account = "sealed-secrets"
	config := must.Get(clientcmd.BuildConfigFromFlags("", must.Get(kube.AddAdmin(ctx, account))))
	server, dir := must.Get(url.Parse(config.Host)), GinkgoT().TempDir()
	Expect(cluster.WriteFiles(dir, data{"token": []byte(config.BearerToken), "ca.crt": config.CAData, "namespace": []byte(account)})).To(Succeed())
	// It reads no kubeconfig, so it gets a pod's files, in a mount namespace of its own.
	const script = `set -e
mount -t tmpfs none /var/run
mkdir -p /var/run/secrets/kubernetes.io
ln -s "$1" /var/run/secrets/kubernetes.io/serviceaccount
exec "$2" --key-size=2048`
	runReal(account, []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()},
		"unshare", "--mount", "sh", "-c", script, "sh", dir, realSealedSecrets.path())

	keys := &corev1.SecretList{}
	Eventually(func() ([]corev1.Secret, error) {
		err := kube.Client.List(ctx, keys, client.InNamespace(account))
		return keys.Items, err
	}).Should(HaveLen(1))
	Expect(cluster.WriteFiles(dir, data{"sealing.crt": keys.Items[0].Data[corev1.TLSCertKey]})).To(Succeed())

	const recipe = "examples/recipes/sealed-secrets"
	for key, value := range users {
		seal := exec.CommandContext(ctx, "kubeseal", "--raw", "--cert", filepath.Join(dir, "sealing.crt"), "--namespace", s.Name, "--name", "orders-users-issued")
		seal.Stdin, seal.Stderr = bytes.NewReader(value), GinkgoWriter
		s.edit(recipe+"/sealedsecret.yaml", key+": SEALED", key+": "+string(must.Get(seal.Output())))
	}
	kubectl("apply", "--kustomize", s.path(recipe))
}
