// Package certificate issues and renews the certificates that a set generates, and keeps their
// lists of CAs in line with their peers and with any rotation.
package certificate

import (
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Manager looks after the certificates of one draft.
type Manager struct {
	*state.Draft
	signer signer
	// previous is the built-in CA that is being succeeded, or nil.
	previous *pki.Authority
	// reference is the member whose subject the other members must share, or nil.
	reference *state.Secret
	// Effects are those of the issuer itself, as opposed to any one Secret's.
	Effects state.Effects
}

// NewManager finds the set's issuer. reference is the member that is decided first, or nil.
func NewManager(d *state.Draft, reference *state.Secret) *Manager {
	m := &Manager{Draft: d, signer: findSigner(d), previous: d.Store.Previous.Open(), reference: reference}
	m.Effects.RecheckAt(m.signer.retryAt)
	return m
}

// Provide issues a Secret's first certificate, or looks after the one that it has.
func (m *Manager) Provide(s *state.Secret) state.Outcome {
	current, fault := m.Parse(s.Record.Data)
	if fault != nil {
		return m.issueFirst(s)
	}
	if !m.IsFrozen(s) {
		m.followPeers(s, current)
	}
	if !m.signer.unusable.Ready() {
		s.AwaitsIssuer = true
		return validUntil(m.signer.unusable.Prefixed("it could not be renewed, because "), current).AsWarning()
	}
	if lost := m.guardLostCA(s, current); lost.Objects() {
		return lost
	}
	return m.renew(s, current)
}

func (m *Manager) issueFirst(s *state.Secret) state.Outcome {
	if lost := custody.GuardGeneration(m.Draft, s, "its certificate"); lost.Objects() {
		return lost
	}
	if !m.signer.unusable.Ready() {
		return m.signer.unusable
	}
	if m.signer.ca == nil && slices.ContainsFunc(m.All, func(other *state.Secret) bool { return other.CALost }) {
		lost := s.RequireOverride(m.Snapshot, state.Faulty(v1alpha1.ReasonMaterialLost,
			"it cannot be issued, because the key of the set's CA is lost; restore the store from a backup"),
			"issue it from a new CA")
		if lost.Objects() {
			return lost
		}
	}
	// A member takes the reference's subject unless it has its own, and anyone else must not have it.
	needsReference := s.IsMember() == (s.TLS.Subject.Membership() == "")
	if needsReference && m.reference != nil && m.reference != s && m.reference.Accepted == nil {
		return state.Waiting(v1alpha1.ReasonWaitingForSecret,
			"its subject depends on that of %s, so it is issued once that is ready", m.reference.Name)
	}
	return m.issue(s, nil, "is issued by "+m.signer.name)
}

// guardLostCA leaves a certificate alone whose built-in CA is no longer in the store: peers trust
// only that CA. Consent turns it into an inherited certificate.
func (m *Manager) guardLostCA(s *state.Secret, current *pki.Bundle) state.Outcome {
	isFromBuiltIn := m.signer.id == "" && s.Record.Issuer == "" && !s.Record.Inherited
	if !isFromBuiltIn || m.hasKeyOfCA(current) || !m.InUse() {
		return state.Outcome{}
	}
	lost := s.RequireOverride(m.Snapshot, state.Warning(v1alpha1.ReasonMaterialLost,
		"the key of its CA is not in the store, so it cannot be renewed and expires at %s; "+
			"restore the store from a backup",
		state.Timestamp(current.Expiry())), "renew it from a new CA")
	s.CALost = lost.Objects()
	s.Record.Inherited = !s.CALost
	return lost
}

// hasKeyOfCA reports whether the set's CA, or the one that it succeeds, signed a certificate.
func (m *Manager) hasKeyOfCA(bundle *pki.Bundle) bool {
	return m.signer.ca.Signed(bundle) || m.previous.Signed(bundle)
}

// isOurs reports whether certlatch had the certificate issued, and did not just adopt it.
func (m *Manager) isOurs(s *state.Secret, current *pki.Bundle) bool {
	return !s.Record.Inherited || !s.Record.IssuedAt.IsZero() || m.hasKeyOfCA(current)
}

// IssuerOfFound returns the Issuer for the record of a Secret that is taken into the store.
func (m *Manager) IssuerOfFound(s *state.Secret) string {
	if s.TLS == nil || s.From != "" {
		return ""
	}
	// When the store is lost in the middle of a change of issuer, the name is all there is to go by.
	chain := m.ParseList(s.Live.Data[pki.CertificateKey])
	if s.Verdict.History != ownership.Adopted && len(chain) > 0 && m.IsNamedFor(chain[0].Issuer, m.Set.Name) {
		return ""
	}
	return m.signer.id
}

// IsStaged reports whether a generated certificate's successor only waits for the step Switch.
func (m *Manager) IsStaged(s *state.Secret) bool {
	return s.IsGenerated() && m.Next.Rotation.IsStaged(s.Name, m.signer.source())
}

// validUntil adds to an outcome how long the certificate that is still delivered will do.
func validUntil(outcome state.Outcome, current *pki.Bundle) state.Outcome {
	outcome.Message += ". The present certificate is valid until " + state.Timestamp(current.Expiry())
	return outcome
}
