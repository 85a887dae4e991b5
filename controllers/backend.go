package controllers

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/backend"
	"github.com/certlatch/certlatch/internal/issuer"
)

// Config holds the administrator's settings. Its zero value has the defaults. In its lists, the
// entry "*" allows everything.
type Config struct {
	// AllowedIssuerURLs are the step-ca and Vault servers that sets may use. The default is none.
	AllowedIssuerURLs []string
	// AllowedClusterIssuers are the issuers that sets may use through cert-manager, besides an Issuer
	// in their own namespace. Each is the name of a ClusterIssuer, KIND.GROUP/NAME or KIND.GROUP/*.
	// Nil allows all, and an empty list none.
	AllowedClusterIssuers []string
}

func (c Config) policy() backend.Policy {
	return backend.Policy{URLs: c.AllowedIssuerURLs, Issuers: c.AllowedClusterIssuers}
}

// issuerRefusal says why the set may not use its issuer, or is "".
func (c Config) issuerRefusal(set *v1alpha1.SecretSet) string {
	if set.Spec.Issuer == nil {
		return ""
	}
	if err := c.policy().Check(set.Spec.Issuer); err != nil {
		return err.Error()
	}
	return ""
}

// backend returns the remote issuer that the set names. The plan has seen to it that the Secrets
// and the trust that it needs are there.
func (r *secretSetReconciler) backend(seen *observation) issuer.Issuer {
	spec := seen.Set.Spec.Issuer
	if err := r.config.policy().Check(spec); err != nil {
		return failing(err)
	}
	switch {
	case spec.StepCA != nil:
		return backend.StepCA{Spec: spec.StepCA, Password: seen.Secrets[string(spec.StepCA.Password.Name)]}
	case spec.Vault != nil:
		return r.vault(seen)
	}
	return r.onceInstalled(backend.CertManager{Set: seen.Set.DeepCopy(), Reader: r.live, Writer: r.writer})
}

func (r *secretSetReconciler) vault(seen *observation) issuer.Issuer {
	spec := seen.Set.Spec.Issuer.Vault
	vault := backend.Vault{Spec: spec, ServerTrust: seen.Trust(spec.ServerTrust), Cluster: r.writer}
	if token := spec.Auth.Token; token != nil {
		vault.Token = seen.Secrets[string(token.Name)]
		return vault
	}
	name := spec.Auth.Kubernetes.ServiceAccountName
	if vault.Account = seen.ServiceAccounts[name]; vault.Account == nil {
		return failing(issuer.Pending(fmt.Sprintf("spec.issuer needs ServiceAccount %s/%s, which does not exist yet; create it", seen.Set.Namespace, name)))
	}
	return vault
}

func (r *secretSetReconciler) onceInstalled(certManager issuer.Issuer) issuer.Issuer {
	return signFunc(func(ctx context.Context, request issuer.Request) (issuer.Certificate, error) {
		switch served, err := r.kinds.served(ctx, backend.RequestKind, requestResource); {
		case err != nil && !meta.IsNoMatchError(err):
			return issuer.Certificate{}, err
		case served.Empty():
			return issuer.Certificate{}, issuer.Pending("cert-manager is not installed; install it, or choose another issuer in spec.issuer")
		}
		return certManager.Sign(ctx, request)
	})
}

type signFunc func(context.Context, issuer.Request) (issuer.Certificate, error)

func (f signFunc) Sign(ctx context.Context, request issuer.Request) (issuer.Certificate, error) {
	return f(ctx, request)
}

func failing(err error) issuer.Issuer {
	return signFunc(func(context.Context, issuer.Request) (issuer.Certificate, error) { return issuer.Certificate{}, err })
}
