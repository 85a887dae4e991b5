package controllers

import (
	"context"

	"github.com/certlatch/certlatch/pkg/issuer"
)

// Config holds the administrator's settings. The zero value restricts nothing.
type Config struct{}

// backend returns the remote issuer that the set names.
func (r *secretSetReconciler) backend(_ *observation) issuer.Issuer { return unavailable{} }

type unavailable struct{}

func (unavailable) Sign(context.Context, issuer.Request) (issuer.Certificate, error) {
	return issuer.Certificate{}, issuer.Refused("this build has no remote issuers; remove spec.issuer")
}
