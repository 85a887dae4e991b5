package issuer

import (
	"context"
	"crypto/x509"
	"time"

	"github.com/certlatch/certlatch/pkg/pki"
)

// BuiltIn returns an issuer that signs with a CA whose key is at hand, at the time that now gives.
func BuiltIn(authority *pki.Authority, now func() time.Time) Issuer {
	return builtIn{authority: authority, now: now}
}

type builtIn struct {
	authority *pki.Authority
	now       func() time.Time
}

func (b builtIn) Sign(_ context.Context, request Request) (Certificate, error) {
	leaf, err := b.authority.Sign(request.CSR, request.Usages, request.Duration, b.now())
	if err != nil {
		return Certificate{}, err
	}
	intermediates, roots := b.authority.Chain()
	return Certificate{Chain: append([]*x509.Certificate{leaf}, intermediates...), Roots: roots}, nil
}
