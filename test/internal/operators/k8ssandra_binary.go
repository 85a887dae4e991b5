package operators

import (
	"context"
	"errors"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

var clientConfig = schema.GroupVersionKind{Group: "config.k8ssandra.io", Version: "v1beta1", Kind: "ClientConfig"}

// k8ssandraBinary prepares the operator as a control plane. It always serves its webhooks, with a certificate from
// the temporary folder, and reads the ClientConfigs only as it starts.
func k8ssandraBinary(ctx context.Context, c *cluster.Cluster, cmd *command) error {
	cmd.arguments = []string{"--health-probe-bind-address=0", "--metrics-bind-address=0"}
	cmd.environs = []string{"K8SSANDRA_CONTROL_PLANE=true", "REQUEUE_DEFAULT_DELAY=1s", "OPERATOR_NAMESPACE=" + cmd.account, "TMPDIR=" + cmd.dir}
	errs := []error{
		cluster.WriteFiles(filepath.Join(cmd.dir, "k8s-webhook-server", "serving-certs"), testpki.Root("webhook").Leaf("webhook").Data()),
		createImageConfig(ctx, c, cmd.account),
	}
	for name, remote := range cmd.remotes {
		errs = append(errs, createClientConfig(ctx, c, remote, metav1.ObjectMeta{Namespace: cmd.account, Name: name}))
	}
	return errors.Join(errs...)
}

// createClientConfig gives the operator an account in a remote cluster. The context, the Secret with the kubeconfig
// and the ClientConfig all get one name.
func createClientConfig(ctx context.Context, home, remote *cluster.Cluster, meta metav1.ObjectMeta) error {
	path, err := remote.AddAdmin(ctx, meta.Namespace)
	if err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return err
	}
	config.Contexts[meta.Name] = config.Contexts[config.CurrentContext]
	kubeconfig, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	resource := object(clientConfig, meta.Namespace, meta.Name)
	resource.Object["spec"] = fields{"kubeConfigSecret": fields{"name": meta.Name}}
	return errors.Join(
		home.Client.Create(ctx, &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"kubeconfig": kubeconfig}}),
		home.Client.Create(ctx, resource))
}
