package secrets

import (
	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// take copies an existing Secret into the store: it is being adopted, or the store was lost.
func take(p content.Provider, s *state.Secret) state.Outcome {
	if objection := custody.GuardTake(p.Draft, s); objection.Objects() {
		return objection
	}
	data := s.WithoutOperatorKeys(s.Live.Data)
	if s.Verdict.History == ownership.Adopted && s.HasPEM() {
		var unusable state.Outcome
		if data, unusable = renewable(p, s); unusable.Objects() {
			return unusable
		}
	}
	if full := custody.GuardRoom(p.Draft, s, data); full.Objects() {
		return full
	}
	custody.Take(p.Draft, s, data, p.Certificates.IssuerOfFound(s))
	return state.Outcome{}
}

// renewable returns a Secret's data with the PEM that certlatch works from, which a keystore or a
// certificate whose CAs are elsewhere may not have. Without it the certificate would be taken for
// missing, and overwritten by a new one.
func renewable(p content.Provider, s *state.Secret) (state.Data, state.Outcome) {
	verdict := p.Check(s, s.Live.Data)
	s.RecheckAt(verdict.NextChange)
	opened, _ := p.AsPEM(s, s.Live.Data)
	switch {
	case !verdict.Ready():
		return nil, verdict.Outcome
	case opened == nil || (s.TLS != nil && verdict.Bundle == nil):
		return nil, state.Faulty(v1alpha1.ReasonInvalidSecret,
			"certlatch cannot read it, and so could not renew it; annotate it %s=external", v1alpha1.OwnerAnnotation)
	case s.TLS != nil && len(opened[pki.TrustKey]) == 0:
		opened[pki.TrustKey] = pki.EncodeCertificates(verdict.Bundle.Trust)
	}
	return opened, state.Outcome{}
}
