package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// Install applies a Kustomize folder of the repository, as a user would.
func Install(folder string) Step {
	return func(ctx context.Context, c *Cluster) {
		must.Get(c.Kubectl(ctx, "", "apply", "--kustomize", Path(folder)))
		must.Do(Until(ctx, func(ctx context.Context) error { return c.Client.List(ctx, &v1alpha1.SecretSetList{}) }))
	}
}

// lastPolicy refuses one ConfigMap.
const lastPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [%[1]s]}]
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// AwaitGate returns once every policy that has been applied is in force. No status says when one
// is, but the API server takes them up in order, so it applies one more and waits for that.
func AwaitGate(ctx context.Context, c *Cluster) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "gate-probe-", Labels: map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce},
	}}
	must.Do(c.Client.Create(ctx, namespace))
	policy := fmt.Sprintf(lastPolicy, namespace.Name)
	must.Get(c.Kubectl(ctx, policy, "create", "--validate=false", "--filename", "-"))
	must.Do(Until(ctx, func(ctx context.Context) error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: namespace.Name}}
		if err := c.Client.Create(ctx, probe, client.DryRunAll); !apierrors.IsInvalid(err) {
			return fmt.Errorf("the last policy is not in force yet: %w", err)
		}
		return c.Holds(ctx, namespace.Name)
	}))
	must.Get(c.Kubectl(ctx, policy, "delete", "--wait=false", "--filename", "-"))
}

// Holds fails unless the API server refuses an operator's Secret in the namespace. Its admission
// sees a new label a moment after everyone else.
func (c *Cluster) Holds(ctx context.Context, namespace string) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}, StringData: map[string]string{"a": "b"}}
	err := c.Client.Create(ctx, secret, client.DryRunAll, client.FieldOwner("percona-server-mongodb-operator"))
	if err != nil && strings.Contains(err.Error(), "is held") {
		return nil
	}
	return fmt.Errorf("the gate does not hold yet: %w", err)
}

// Controller starts the cluster's controller.
func Controller(flags ...string) Step {
	return func(ctx context.Context, c *Cluster) { must.Do(c.RestartController(ctx, flags...)) }
}

// RestartController kills the cluster's controller, if it runs, and starts another.
func (c *Cluster) RestartController(ctx context.Context, flags ...string) (err error) {
	if c.Controller != nil {
		c.Controller.Stop()
	}
	c.Controller, err = c.RunController(ctx, flags...)
	c.ControllerLog = c.Controller.Log
	return err
}

// RunController starts bin/certlatch under its shipped ServiceAccount, in place of its pod.
func (c *Cluster) RunController(ctx context.Context, flags ...string) (*Process, error) {
	return c.RunControllerIn(ctx, "certlatch-system", flags...)
}

// RunControllerIn is RunController for an installation in any namespace.
func (c *Cluster) RunControllerIn(ctx context.Context, namespace string, flags ...string) (*Process, error) {
	kubeconfig, err := c.KubeconfigFor(ctx, namespace, "certlatch")
	if err != nil {
		return nil, err
	}
	args := append([]string{"controller", "--kubeconfig", kubeconfig, "--health-probe-bind-address=0"}, flags...)
	return c.Run(ctx, "certlatch", nil, Path("bin", "certlatch"), args...)
}

// CLI returns a command that runs bin/certlatch with every right.
func (c *Cluster) CLI(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, Path("bin", "certlatch"), args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig)
	return cmd
}

// Command returns a command that finds bin/certlatch and kubectl on its PATH, and gives them every right.
func (c *Cluster) Command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.Dir, "cache"),
		fmt.Sprintf("PATH=%s:%s:%s", Path("bin"), c.assets, os.Getenv("PATH")))
	return cmd
}
