// Package backend has the issuers that spec.issuer can name, one to a file, and the guards that
// they share. A client serves one set, and is made anew for each plan.
package backend

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
)

// backend is an issuer as one set has configured it.
type backend struct {
	issuer.Description
	// check fails with Refused unless the administrator allows it. It is nil if nobody need allow it.
	check func(Policy) error
	// connect returns its client. It is nil for a CA that certlatch signs with itself.
	connect func(Environment) issuer.Issuer
}

// find is the only place that knows the fields of spec.issuer. spec is nil for the built-in CA.
func find(spec *v1alpha1.Issuer) backend {
	switch {
	case spec == nil:
		return backend{}
	case spec.CertManager != nil:
		return certManagerBackend(spec.CertManager)
	case spec.StepCA != nil:
		return stepCABackend(spec.StepCA)
	case spec.Vault != nil:
		return vaultBackend(spec.Vault)
	}
	name := string(spec.CA.Name)
	return backend{Description: issuer.Description{Name: "the CA in Secret " + name, CA: name, Secrets: []string{name}}}
}

// Describe says what the plan needs to know of an issuer.
func Describe(spec *v1alpha1.Issuer) issuer.Description { return find(spec).Description }

// Environment is what a client may use.
type Environment struct {
	Set *v1alpha1.SecretSet
	// Inputs has every Secret and list of CAs that the Description names.
	state.Inputs
	// Reader is no cache.
	Reader client.Reader
	Writer client.Client
	// Serves reports whether the cluster has a kind.
	Serves func(context.Context, profile.Kind) (bool, error)
}

// Connect returns the client of a set's remote issuer.
func (p Policy) Connect(env Environment) issuer.Issuer {
	if err := p.Check(env.Set.Spec.Issuer); err != nil {
		return failing{err}
	}
	return find(env.Set.Spec.Issuer).connect(env)
}

// failing is the client of an issuer that cannot be asked.
type failing struct{ err error }

func (f failing) Sign(context.Context, issuer.Request) (issuer.Certificate, error) {
	return issuer.Certificate{}, f.err
}

func refusedf(format string, args ...any) error { return issuer.Refused(fmt.Sprintf(format, args...)) }

func failedf(format string, args ...any) error { return issuer.Failed(fmt.Sprintf(format, args...)) }

func pendingf(format string, args ...any) error { return issuer.Pending(fmt.Sprintf(format, args...)) }
