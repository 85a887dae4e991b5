package certificate

import (
	"crypto/x509"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/rotation"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// ChangesRoot reports whether a certificate's successor has a root that its peers may not trust.
// current may be nil.
func (m *Manager) ChangesRoot(current, successor *pki.Bundle) bool {
	return current != nil && m.InUse() && !pki.SameCA(current.Root(), successor.Root())
}

// JoinRotation has a Secret take part in a rotation towards its successor's root, and begins one
// if need be. source says what the successor comes from. The caller adds the root to its CAs.
func (m *Manager) JoinRotation(s *state.Secret, current, successor *pki.Bundle, source, why string) {
	next := store.Successor{Source: source, Root: store.Fingerprint(successor.Root().Raw)}
	if r := m.Next.Rotation; r.NeedsProof() && r.Secrets[s.Name] == next {
		return
	}
	first := v1alpha1.StepTrust
	if m.hasExpired(current) {
		first = v1alpha1.StepSwitch
	}
	m.AddToRotation(s, first, why,
		slices.Concat(current.Anchors(), successor.Anchors(), m.leftoverCAs(s, current, successor)))
	m.Next.Rotation.Secrets[s.Name] = next
}

// AddToRotation is rotation.Join for a Secret's sake.
func (m *Manager) AddToRotation(s *state.Secret, step v1alpha1.RotationStep, why string, cas []*x509.Certificate) {
	joined := rotation.Join(m.Next.Rotation, step, "Secret "+s.Name+" "+why, cas, m.Now)
	m.Next.Rotation = joined.Rotation
	s.Events = append(s.Events, joined.Events...)
}

// AllowsSwitch reports whether a certificate that has joined the rotation may be replaced now. An
// expired one is no use to anyone, so its successor waits for nobody.
func (m *Manager) AllowsSwitch(current *pki.Bundle) bool {
	return m.hasExpired(current) || m.Next.Rotation.Step == v1alpha1.StepSwitch
}

func (m *Manager) hasExpired(bundle *pki.Bundle) bool { return !m.Now.Before(bundle.Expiry()) }

// KeepForRotation is for a Secret that keeps its certificate through the step Trust. source names
// what its successor comes from.
func KeepForRotation(s *state.Secret, current *pki.Bundle, source string) state.Outcome {
	s.KeptUntil = current.Expiry()
	s.RecheckAt(current.Expiry())
	return state.Warning(v1alpha1.ReasonIssuerPending,
		"%s replaces its certificate once the new root in ca.crt is trusted everywhere; see status.rotation. "+
			"The present one is valid until %s", source, state.Timestamp(current.Expiry()))
}

// leftoverCAs returns the CAs that certlatch has added to a certificate's, and that its successor
// does not bring. One may be from a rotation whose store was lost, and so be known to nothing else.
func (m *Manager) leftoverCAs(s *state.Secret, current, successor *pki.Bundle) []*x509.Certificate {
	allOurs := s.IsGenerated() && s.Record.History == ownership.Written
	return slices.DeleteFunc(slices.Clone(current.Trust), func(ca *x509.Certificate) bool {
		return successor.Trusts(ca) || (!allOurs && !m.IsNamedFor(ca.Subject, m.Set.Name))
	})
}

// RotationTrust returns the CAs of the rotation that a Secret needs to go on verifying others.
func (m *Manager) RotationTrust(s *state.Secret) (cas []*x509.Certificate) {
	r := m.Next.Rotation
	if !r.NeedsProof() {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.Secrets)) {
		if other := m.Secret(name); slices.Contains(m.Verifiers(other), s) {
			cas = append(cas,
				slices.DeleteFunc(m.CAsOf(other), func(ca *x509.Certificate) bool { return !r.Includes(ca) })...)
		}
	}
	return cas
}

// isRetired reports whether a CA is to be dropped now: the rotation is done with it, and no
// certificate of the set depends on it.
func (m *Manager) isRetired(ca *x509.Certificate) bool {
	dependsOnIt := func(s *state.Secret) bool {
		bundle := m.BundleOf(s)
		return bundle != nil && slices.ContainsFunc(bundle.Anchors(), ca.Equal)
	}
	return !m.Next.Rotation.NeedsProof() && m.Next.Rotation.Includes(ca) && !slices.ContainsFunc(m.All, dependsOnIt)
}
