// Package certmanager runs cert-manager's real controllers in this process. Its webhook is absent,
// so nothing validates or defaults its resources.
package certmanager

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/acme"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	"github.com/cert-manager/cert-manager/pkg/controller/clusterissuers"
	"github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca" // Issuers register themselves.
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// Account is cert-manager's ServiceAccount and namespace.
const Account = "cert-manager"

// workers is cert-manager's own default for each controller.
const workers = 5

var controllerNames = []string{
	issuers.ControllerName, clusterissuers.ControllerName,
	trigger.ControllerName, keymanager.ControllerName, requestmanager.ControllerName, issuing.ControllerName, readiness.ControllerName,
	approver.ControllerName, ca.CRControllerName, selfsigned.CRControllerName,
	// This one only makes Orders. The controllers that would call an ACME server do not run.
	acme.CRControllerName,
}

// Install adds cert-manager's CRDs and the ClusterIssuer company-ca, and returns its kubeconfig.
func Install(ctx context.Context, c *cluster.Cluster) (kubeconfig string) {
	module := must.Get(exec.CommandContext(ctx, "go", "-C", cluster.Path(), "list", "-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager").Output())
	cluster.CRDs(filepath.Join(strings.TrimSpace(string(module)), "deploy", "crds"))(ctx, c)
	kubeconfig = must.Get(c.AddAdmin(ctx, Account))
	must.Get(c.Kubectl(ctx, "", "apply", "--filename", cluster.Path("test", "internal", "certmanager", "company-ca.yaml")))
	return kubeconfig
}

// Start is the step that installs cert-manager, runs its controllers, and waits for company-ca.
func Start(ctx context.Context, c *cluster.Cluster) {
	kubeconfig := Install(ctx, c)
	c.Go(func(ctx context.Context) error { return Serve(ctx, kubeconfig) })
	must.Get(c.Kubectl(ctx, "", "wait", "clusterissuer/company-ca", "--for=condition=Ready", "--timeout=1m"))
}

// Serve runs the controllers until the context ends.
func Serve(ctx context.Context, kubeconfig string) error {
	factory, err := controller.NewContextFactory(ctx, controller.ContextOptions{
		Kubeconfig: kubeconfig,
		// A negative rate turns the client's throttle off.
		KubernetesAPIQPS: -1,
		IssuerOptions:    controller.IssuerOptions{ClusterResourceNamespace: Account},
		CertificateOptions: controller.CertificateOptions{
			CertificateRequestMinimumBackoffDuration: time.Second,
			CertificateRequestMaximumBackoffDuration: time.Minute,
		},
	})
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	for _, name := range controllerNames {
		built, err := controller.Known()[name](factory)
		if err != nil {
			return fmt.Errorf("building %s: %w", name, err)
		}
		// Run fails only if it is stopped before its caches fill.
		running.Go(func() { _ = built.Run(workers, ctx) })
	}
	shared, err := factory.Build()
	if err != nil {
		return err
	}
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())
	running.Wait()
	return nil
}
