package certificate

import (
	"crypto/x509"
	"slices"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/pki"
)

// followPeers keeps a Secret's ca.crt in line with its issuer and with the certificates that it
// verifies, and current in line with that. An adopted one stays as it is, except in a rotation.
func (m *Manager) followPeers(s *state.Secret, current *pki.Bundle) {
	var wanted []*x509.Certificate
	if m.isOurs(s, current) {
		wanted = m.peerTrust(s)
		if s.Record.Issuer == m.signer.id {
			wanted = append(wanted, m.signer.roots...)
		}
	}
	if m.Next.Rotation != nil {
		m.DropRetired(s, wanted)
	}
	m.AddTrust(s, append(wanted, m.RotationTrust(s)...))
	current.Trust = m.StoredCAs(s)
}

// peerTrust returns the CAs of the other certificates that a Secret's ca.crt is to verify.
func (m *Manager) peerTrust(s *state.Secret) []*x509.Certificate {
	cas, _ := m.VerifiedWith(s)
	if s.IsMember() && m.members() != nil {
		cas = append(cas, m.members().Trust...)
	}
	return cas
}

// VerifiedWith names the certificates that the database checks against a Secret, and returns their CAs.
func (m *Manager) VerifiedWith(s *state.Secret) (cas []*x509.Certificate, names []string) {
	for _, peer := range m.All {
		if peer == s || peer.TLS == nil || !slices.Contains(peer.TLS.VerifiedBy, s.Name) {
			continue
		}
		names = append(names, peer.Name)
		if m.isReplacedUnused(peer) {
			// No rotation would drop its CA again.
			continue
		}
		theirs := m.CAsOf(peer)
		if peer.IsOurs() {
			// Two that verify each other would hand a retired CA back and forth.
			theirs = slices.DeleteFunc(theirs, m.isRetired)
		}
		cas = append(cas, theirs...)
	}
	return cas, names
}

// isReplacedUnused reports whether a certificate is to be reissued before anything has used it.
func (m *Manager) isReplacedUnused(s *state.Secret) bool {
	if m.InUse() || !s.IsGenerated() {
		return false
	}
	bundle := m.BundleOf(s)
	if bundle == nil {
		return false
	}
	_, due := m.reissueReason(s, bundle)
	return due
}

// AddTrust adds to a Secret's ca.crt those CAs that it does not have and that have not expired.
func (m *Manager) AddTrust(s *state.Secret, cas []*x509.Certificate) {
	trust := m.StoredCAs(s)
	before := len(trust)
	for _, ca := range cas {
		if !slices.ContainsFunc(trust, ca.Equal) && m.Now.Before(ca.NotAfter) {
			trust = append(trust, ca)
		}
	}
	if len(trust) > before {
		s.Update(state.Data{pki.TrustKey: pki.EncodeCertificates(trust)})
		s.TellUnlessTold("Updated", "added a CA to ca.crt")
	}
}

// DropRetired takes out of a Secret's ca.crt the CAs that a rotation is done with, unless they are
// still wanted.
func (m *Manager) DropRetired(s *state.Secret, wanted []*x509.Certificate) {
	trust, operatorCA := m.StoredCAs(s), m.OperatorCA(s)
	// Before the start a list of CAs simply follows its certificates.
	follows := s.TLS == nil && len(wanted) > 0 && !m.InUse()
	kept := slices.DeleteFunc(slices.Clone(trust), func(ca *x509.Certificate) bool {
		return !ca.Equal(operatorCA) && (follows || m.isRetired(ca)) && !slices.ContainsFunc(wanted, ca.Equal)
	})
	if len(kept) > 0 && len(kept) < len(trust) {
		s.Update(state.Data{pki.TrustKey: pki.EncodeCertificates(kept)})
		s.Tell("Updated", "dropped the old CA from ca.crt")
	}
}
