package certificate

import (
	"crypto"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

const issuerFix = "change that in the issuer (a role in Vault, a template in step-ca, an expiring CA), " +
	"or ask less of it in the entry"

// issue gets a certificate, checks it like anyone else's, and stores it. current may be nil.
func (m *Manager) issue(s *state.Secret, current *pki.Bundle, why string) state.Outcome {
	request := m.request(s, current)
	sign := m.signLocally
	if m.signer.remote {
		sign = m.signRemotely
	}
	data, unsigned := sign(s, request, current)
	if !unsigned.Ready() {
		return unsigned
	}
	if s.TLS.WholeTrust {
		data, _ = pki.Repair(data, s.TLS.Requirement)
	}
	issued, fault := m.checkIssued(s, request, current, data)
	switch {
	case fault != nil && m.signer.remote:
		why := fmt.Sprintf("the answer of %s is not usable: %s; %s", m.signer.name, fault.Cause, issuerFix)
		return m.recordFailure(s, current, unusable(why))
	case fault != nil:
		return s.ReportFailure(fault.String(), m.Now)
	}
	s.Record.Signing = nil
	m.followIssuer(s, current, issued)
	if m.ChangesRoot(current, issued) {
		m.JoinRotation(s, current, issued, m.signer.source(), why)
		if !m.AllowsSwitch(current) {
			// The successor itself is dropped, since it might not outlast the wait.
			m.AddTrust(s, issued.Trust)
			return KeepForRotation(s, current, m.signer.name)
		}
	}

	custody.RecordGenerated(m.Draft, s, data)
	record := s.Record
	record.Request = s.RequestDigest()
	record.Issuer = m.signer.id
	record.Due = false
	record.IssuedAt = time.Time{}
	if m.signer.remote {
		record.IssuedAt = m.Now
	}
	s.Tell(state.ReasonIssued, strings.TrimPrefix(why, "is "))
	if current == nil {
		record.Type = corev1.SecretTypeTLS
	} else if m.InUse() {
		m.AddTrust(s, current.Trust)
	}
	m.AddTrust(s, m.peerTrust(s))
	s.RecheckAt(m.renewalTime(s, issued))
	return state.Outcome{}
}

func (m *Manager) signLocally(s *state.Secret, request pki.Request, _ *pki.Bundle) (state.Data, state.Outcome) {
	// A generator that takes its time is asked for both keys at once.
	key, err := m.newKey(s, request)
	if m.signer.ca == nil {
		if unmade := m.makeBuiltInCA(request.Key); !unmade.Ready() {
			return nil, unmade
		}
	}
	if err != nil {
		return nil, s.ReportUnmade(err, m.Now)
	}
	data, err := m.signer.ca.Issue(request, key, m.Now)
	if err != nil {
		return nil, s.ReportUnmade(err, m.Now)
	}
	return data, state.Outcome{}
}

func (m *Manager) newKey(s *state.Secret, request pki.Request) (crypto.Signer, error) {
	present := store.Fingerprint(s.Record.Data[pki.PrivateKeyKey])
	return m.Generator.PrivateKey(state.KeyRequest{Secret: s.Name, Replaces: present, Spec: request.Key})
}

func (m *Manager) checkIssued(
	s *state.Secret, request pki.Request, current *pki.Bundle, data state.Data,
) (*pki.Bundle, *finding.Finding) {
	issued, fault := m.Parse(data)
	if fault != nil {
		return nil, fault
	}
	if current != nil && !m.Now.Before(m.renewalTime(s, current)) && issued.Expiry().Equal(current.Expiry()) {
		return nil, finding.New(
			"it would last no longer than the present certificate, because a CA in its chain expires then",
			"renew that CA")
	}
	return issued, s.Objection(slices.Concat(
		issued.Check(m.requirement(s, request), m.Now),
		m.CheckSuccessor(s, current, issued),
		m.CheckMembership(s, issued),
	))
}

// followIssuer has the set's other certificates reissued when a remote issuer answers from a new
// root. Otherwise the old root would stay trusted until they are due, and cost a second rotation.
// An issuer may have a root for each kind of key. current may be nil.
func (m *Manager) followIssuer(s *state.Secret, current, issued *pki.Bundle) {
	root := issued.Root()
	if !m.signer.remote || root.Equal(issued.Leaf()) || (current != nil && pki.SameCA(current.Root(), root)) {
		return
	}
	for _, other := range m.All {
		if other == s || !other.IsGenerated() || other.Record.Issuer != m.signer.id || other.Record.IssuedAt.IsZero() {
			continue
		}
		theirs, fault := m.Parse(other.Record.Data)
		if fault != nil || theirs.Leaf().PublicKeyAlgorithm != issued.Leaf().PublicKeyAlgorithm {
			continue
		}
		if !pki.SameCA(theirs.Root(), root) {
			other.Record.Due = true
			s.RecheckAt(m.Now.Add(time.Second))
		}
	}
}
