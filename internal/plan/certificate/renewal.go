package certificate

import (
	"hash/crc32"
	"math"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/pki"
)

// shortestUse keeps an issuer that grants next to nothing from being asked without a pause.
const shortestUse = 3 * time.Second

// renewalTime is when 60 to 67% of a certificate's lifetime will have passed. That lifetime is the
// one granted, cut short by any CA that expires first, and less what the issuer backdated.
func (m *Manager) renewalTime(s *state.Secret, bundle *pki.Bundle) time.Time {
	start := bundle.Leaf().NotBefore
	if s.Record.IssuedAt.After(start) {
		start = s.Record.IssuedAt
	}
	return start.Add(max(m.jitter(bundle.Expiry().Sub(start)/3*2, 10), shortestUse))
}

// jitter shortens a wait by up to one part in so many, so that a fleet does not ask all at once.
// The share is the same for a whole set: its certificates renew together, and roll the pods once.
func (m *Manager) jitter(wait time.Duration, parts int) time.Duration {
	share := float64(crc32.ChecksumIEEE([]byte(m.Set.Namespace+"/"+m.Set.Name))) / math.MaxUint32
	return wait - time.Duration(float64(wait)*share/float64(parts))
}

// renew replaces a certificate if it is time to, or if it no longer fits.
func (m *Manager) renew(s *state.Secret, current *pki.Bundle) state.Outcome {
	if why, due := m.reissueReason(s, current); due {
		outcome := m.replace(s, current, "is reissued, because "+why)
		if m.Database != nil && !m.Started() {
			// Released now, the database would be restarted for the new certificate.
			return outcome
		}
		return outcome.AsWarning()
	}
	if at := m.renewalTime(s, current); m.Now.Before(at) {
		s.RecheckAt(at)
		return state.Outcome{}
	}
	if ca := m.signer.ca; ca.Signed(current) && !current.Expiry().Before(ca.Expiry()) {
		return state.Warning(v1alpha1.ReasonIssuerFailed,
			"it cannot be renewed, because %s expires at %s; name another issuer in spec.issuer before then",
			m.signer.name, state.Timestamp(ca.Expiry()))
	}
	return m.replace(s, current, "is renewed").AsWarning()
}

// reissueReason says whether a certificate is to be replaced ahead of time, and why.
func (m *Manager) reissueReason(s *state.Secret, current *pki.Bundle) (why string, due bool) {
	record, isFromSigner := s.Record, m.signer.ca.Signed(current)
	switch {
	case record.Request != s.RequestDigest():
		return "its entry changed", true
	case m.previous.Signed(current):
		return "the built-in CA has a successor", true
	case record.Due && m.signer.remote && record.Issuer == m.signer.id && m.Next.Rotation.Includes(current.Root()):
		return "its issuer has a new root", true
	case record.Due:
		return "that was asked for", true
	case record.Issuer != m.signer.id && !isFromSigner:
		return "its issuer changed", true
	case !m.isOurs(s, current):
		// An adopted certificate serves out its time.
		return "", false
	case m.signer.id == "" && !isFromSigner:
		return "its CA was lost before anything used it", m.signer.ca != nil
	case m.hasExpired(current):
		return "", false
	}
	want := m.requirement(s, m.request(s, current))
	return "the database needs more of it", s.Objection(current.Check(want, m.Now)) != nil
}

// replace issues a successor, and tells how long there is if that has to wait.
func (m *Manager) replace(s *state.Secret, current *pki.Bundle, why string) state.Outcome {
	switch {
	case m.hasExpired(current):
		return m.issue(s, current, why)
	case m.IsFrozen(s):
		s.AwaitsIssuer = true
		return m.Frozen("a new certificate")
	case m.IsStaged(s):
		return m.renewByOldCA(s, current)
	}
	outcome := m.issue(s, current, why)
	if !outcome.Ready() {
		s.AwaitsIssuer = true
		return validUntil(outcome, current)
	}
	return outcome
}

// renewByOldCA keeps a certificate going while a rotation is stuck at its first step. Only the former
// built-in CA can still be asked; any other certificate serves until it expires.
func (m *Manager) renewByOldCA(s *state.Secret, current *pki.Bundle) state.Outcome {
	kept, old := KeepForRotation(s, current, m.signer.name), m.previous
	if m.signer.id != "" && m.Authority.Signed(current) {
		old = m.Authority
	}
	if !old.Signed(current) || !current.Expiry().Before(old.Expiry()) {
		return kept
	}
	if at := m.renewalTime(s, current); m.Now.Before(at) {
		s.RecheckAt(at)
		return kept
	}
	former := *m
	former.signer = signer{name: builtInName, ca: old}
	return former.issue(s, current, "is renewed by its old CA, while the rotation waits").And(kept)
}
