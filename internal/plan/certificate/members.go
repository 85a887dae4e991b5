package certificate

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Members of a database know each other by the O, OU and DC of their subjects.

// members returns the reference's certificate, or nil until that has passed its checks.
func (m *Manager) members() *pki.Bundle {
	if m.reference == nil {
		return nil
	}
	return m.reference.Accepted
}

// CheckMembership wants every member's certificate to have the reference's subject, and no other
// certificate to pass for a member's.
func (m *Manager) CheckMembership(s *state.Secret, bundle *pki.Bundle) []*finding.Finding {
	members := m.members()
	if members == nil {
		return nil
	}
	theirs, own := members.Subject().Membership(), bundle.Subject().Membership()
	isTrusted := m.signer.ca.Signed(bundle) || slices.ContainsFunc(bundle.Trust, members.Trusts)
	switch {
	case s.IsMember() && own != theirs:
		return []*finding.Finding{pki.CheckSameMembership(bundle.Subject(), members.Subject(), m.reference.Name)}
	case !s.IsMember() && own == theirs && isTrusted:
		return []*finding.Finding{finding.New(
			"tls.crt has the subject of the members ("+theirs+"), which gives its holder every right in the database",
			"give it another O or OU")}
	}
	return nil
}

// CheckSuccessor wants a running member's next certificate to keep its subject. Members restart one
// by one, and would shut out the first that had another. Either certificate may be nil.
func (m *Manager) CheckSuccessor(s *state.Secret, current, next *pki.Bundle) []*finding.Finding {
	if current == nil || next == nil || !s.IsMember() || !m.Presence.Runs {
		return nil
	}
	before, after := current.Subject().Membership(), next.Subject().Membership()
	if before == after {
		return nil
	}
	return []*finding.Finding{finding.New(
		fmt.Sprintf("the subject of tls.crt changes from %s to %s, so running members would not recognise each other",
			before, after),
		"keep the same O, OU and DC")}
}
