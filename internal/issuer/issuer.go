// Package issuer gets certificates signed. Each backend is one file that implements Issuer.
package issuer

import (
	"context"
	"crypto/x509"
	"errors"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Issuer signs certificates. It sees a signing request and never the private key.
type Issuer interface {
	// Sign fails with Pending if the answer is still to come, and with Refused if asking again will
	// not help until somebody acts. With Failed, the attempt may count against an allowance. Any other
	// error is an outage. The text of each gives the cause and the fix, and is shown to users.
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

// IsPending reports whether an error is Pending.
func IsPending(err error) bool {
	_, pending := errors.AsType[Pending](err)
	return pending
}

// Refused is the error of an issuer that has turned the request down.
type Refused string

func (r Refused) Error() string { return string(r) }

// Failed is the error of an issuer that took the request on, and could not get it signed.
type Failed string

func (f Failed) Error() string { return string(f) }

// Certificate is an issuer's answer.
type Certificate struct {
	// Chain is the leaf, then any intermediates.
	Chain []*x509.Certificate
	// Roots are what a peer must trust to accept the chain.
	Roots []*x509.Certificate
}

// Answer is what an issuer said to a request.
type Answer struct {
	Certificate Certificate
	Err         error
}

// Description is what the plan needs to know of a set's issuer. It is zero for the built-in CA.
type Description struct {
	// Name is what messages call the issuer.
	Name string
	// ID is kept with each certificate, so that a change of issuer is noticed. It is stored, so it
	// must stay the same for the same spec. Only a remote issuer has one.
	ID string
	// Rationed is set if a public CA may be behind it, which grants only a few certificates a week.
	Rationed bool
	// NeedsCommonName is set if it refuses a request that has none.
	NeedsCommonName bool
	// CA names the Secret of a CA that certlatch signs with itself.
	CA string
	// Secrets and ServiceAccount name the credentials that the issuer is asked with.
	Secrets        []string
	ServiceAccount string
	// Trust has every list of CAs that the spec names. Roots is the one among them that has the
	// issuer's root, if there is one.
	Trust []*v1alpha1.TrustSource
	Roots *v1alpha1.TrustSource
}
