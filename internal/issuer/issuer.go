// Package issuer gets certificates signed. Each backend is one file that implements Issuer.
package issuer

import (
	"context"
	"crypto/x509"
	"time"
)

// Issuer signs certificates. It sees a signing request and never the private key.
type Issuer interface {
	// Sign fails with Pending if the answer is still to come, and with Refused if asking again will
	// not help until somebody acts. Any other error is an outage. The text of each gives the cause
	// and the fix, and is shown to users.
	Sign(ctx context.Context, request Request) (Certificate, error)
}

// Request asks for one certificate. An issuer may grant less than is asked, so the caller checks
// what comes back.
type Request struct {
	// ID names one attempt, and is usable as the name of a Kubernetes object. It stays the same
	// while the answer is pending, even across a restart.
	ID     string
	CSR    *x509.CertificateRequest
	Usages []x509.ExtKeyUsage
	// Duration is zero to leave the lifetime to the issuer.
	Duration time.Duration
}

// Pending is the error of an issuer that has the request, and has yet to answer.
type Pending string

func (p Pending) Error() string { return string(p) }

// Refused is the error of an issuer that has turned the request down.
type Refused string

func (r Refused) Error() string { return string(r) }

// Certificate is an issuer's answer.
type Certificate struct {
	// Chain is the leaf, then any intermediates.
	Chain []*x509.Certificate
	// Roots are what a peer must trust to accept the chain.
	Roots []*x509.Certificate
}
