package content

import (
	"cmp"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

func tlsRole() role {
	return role{
		name:  v1alpha1.RoleTLS,
		suits: (*state.Entry).HasPEM,
		define: func(e *state.Entry, _ []profile.Need) {
			if !e.HasPEM() {
				e.TLS = &profile.TLS{}
			}
		},
	}
}

// checkPEM judges a certificate, a list of CAs, or both, in keystores or not.
func (p Provider) checkPEM(s *state.Secret, data state.Data) Verdict {
	ofKeys := credentials.Check(data, s.Keys)
	// A fault in a password says more than that the keystore does not open.
	if outcome := p.Weigh(&s.Entry, ofKeys...); len(s.Keystores) > 0 && !outcome.Ready() {
		return Verdict{Outcome: outcome}
	}
	opened, unopened := p.AsPEM(s, data)
	if opened == nil {
		return Verdict{Outcome: unopened}
	}
	bundle, ofCertificate := p.checkCertificate(s, opened)
	findings := slices.Concat(ofCertificate, p.checkCAs(s, opened), p.checkForJava(s, opened), ofKeys)
	outcome := p.Weigh(&s.Entry, findings...).
		And(p.checkTruststore(s, data, opened)).
		And(p.checkOperatorCA(s, opened))
	if bundle == nil {
		return Verdict{Outcome: outcome}
	}
	outcome.Expiry = bundle.Expiry()
	return Verdict{Outcome: outcome, Bundle: bundle, NextChange: bundle.NextChange(p.Now)}
}

// checkCertificate judges a certificate against each list of CAs that verifies it.
func (p Provider) checkCertificate(
	s *state.Secret, opened state.Data,
) (first *pki.Bundle, findings []*finding.Finding) {
	if s.TLS == nil {
		return nil, nil
	}
	lists, known := p.TrustLists(s, opened)
	want := s.TLS.Requirement
	want.PartialChain = want.PartialChain || len(s.Keystores) > 0 || !known
	for _, list := range lists {
		bundle, fault := p.ParseWithTrust(opened, list.PEM)
		if fault != nil {
			return nil, reword(s, list, fault)
		}
		first = cmp.Or(first, bundle)
		findings = append(findings, reword(s, list, bundle.Check(want, p.Now)...)...)
	}
	return first, append(findings, p.Certificates.CheckMembership(s, first)...)
}

// checkCAs judges a list of CAs by itself.
func (p Provider) checkCAs(s *state.Secret, opened state.Data) []*finding.Finding {
	if s.Trust == nil {
		return nil
	}
	fault := pki.CheckTrust(opened)
	if fault == nil && s.Trust.Signs {
		fault = pki.CheckSigner(opened, p.Now)
	}
	if fault == nil {
		return nil
	}
	return []*finding.Finding{fault}
}

func (p Provider) providePEM(s *state.Secret) state.Outcome {
	if s.TLS == nil {
		return p.provideCAs(s)
	}
	operatorCA := p.OperatorCA(s)
	outcome := p.Certificates.Provide(s)
	if s.Trust == nil || !s.HasStoredData() {
		return outcome
	}
	// The one Secret is named for the certificate, and for the CA that the operator signs with.
	if operatorCA != nil {
		// A new certificate brings a new ca.crt.
		p.putFirst(s, operatorCA)
	}
	if unmade := p.provideOperatorCA(s); !unmade.Ready() {
		return unmade
	}
	return outcome
}

// provideCAs generates a Secret that has only the CAs of other Secrets' certificates.
func (p Provider) provideCAs(s *state.Secret) state.Outcome {
	cas, verified := p.Certificates.VerifiedWith(s)
	// Alone in the Secret, a CA that signs nothing yet would have the operator reject the certificate.
	if s.Trust.Signs || len(cas) > 0 || s.HasStoredData() {
		if unmade := p.provideOperatorCA(s); !unmade.Ready() {
			return unmade
		}
	}
	if !p.IsFrozen(s) && (!s.Record.Inherited || p.Next.Rotation != nil) {
		p.Certificates.DropRetired(s, cas)
		p.Certificates.AddTrust(s, cas)
	}
	switch {
	case len(cas) == 0 && len(verified) > 0:
		return state.Waiting(v1alpha1.ReasonWaitingForSecret,
			"it takes its CAs from the ca.crt of %s, and there is none yet; if none is to come, supply this Secret too",
			finding.List(verified))
	case s.HasStoredData():
		return state.Outcome{}
	case p.Database.Exists():
		return state.Faulty(v1alpha1.ReasonInvalidSecret,
			"%s verifies no certificate with it, so there is nothing to put in it; "+
				"correct its name, or remove the entry",
			p.Database)
	}
	return state.Warning(v1alpha1.ReasonDatabaseNotFound,
		"it is generated once %s says which certificate it verifies; apply that", p.Database)
}
