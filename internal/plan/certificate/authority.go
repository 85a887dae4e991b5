package certificate

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// SucceedCA replaces the built-in CA on request, or when it grows old. Its certificates follow
// through a rotation.
func (m *Manager) SucceedCA(asked bool) {
	if m.Set.Spec.Issuer != nil || m.Authority == nil || m.previous != nil {
		return
	}
	if due := SuccessionTime(m.Authority.Certificate); !asked && m.Now.Before(due) {
		m.Effects.RecheckAt(due)
		return
	}
	m.makeBuiltInCA(m.Authority.KeySpec())
}

// SuccessionTime is when four fifths of a CA's life have passed, which leaves two years for a rotation.
func SuccessionTime(ca *x509.Certificate) time.Time {
	return ca.NotAfter.Add(-ca.NotAfter.Sub(ca.NotBefore) / 5)
}

func (m *Manager) makeBuiltInCA(spec pki.KeySpec) state.Outcome {
	request := state.KeyRequest{IsCA: true, Replaces: m.signer.source(), Spec: spec}
	made, err := m.newCA(m.Set.Name, request)
	if err != nil {
		return m.Effects.ReportUnmade(err, m.Now)
	}
	m.Next.Previous, m.Next.Authority = m.Next.Authority, made
	m.previous, m.signer.ca = m.signer.ca, made.Open()
	return state.Outcome{}
}

// GenerateCA makes a CA that is named for a Secret.
func (m *Manager) GenerateCA(s *state.Secret) (*store.Authority, state.Outcome) {
	made, err := m.newCA(s.Name, state.KeyRequest{Secret: s.Name, IsCA: true})
	if err != nil {
		return nil, s.ReportUnmade(err, m.Now)
	}
	s.Tell("Generated", "generated a CA")
	return made, state.Outcome{}
}

func (m *Manager) newCA(name string, request state.KeyRequest) (*store.Authority, error) {
	key, err := m.Generator.PrivateKey(request)
	if err != nil {
		return nil, err
	}
	ca, err := pki.NewAuthority(m.subjectOfCA(name), key, m.Now)
	if err != nil {
		return nil, err
	}
	made := &store.Authority{}
	made.Certificate, made.Key, err = ca.Encode()
	return made, err
}

// ForgetPreviousCA lets go of the former built-in CA's key once no certificate is from it.
func (m *Manager) ForgetPreviousCA() {
	isFromIt := func(s *state.Secret) bool {
		bundle, _ := m.Parse(s.Record.Data)
		return s.Record.History.Ours() && m.previous.Signed(bundle)
	}
	if m.Next.Previous != nil && !slices.ContainsFunc(m.All, isFromIt) {
		m.Next.Previous = nil
	}
}

func (m *Manager) subjectOfCA(name string) pki.Subject {
	return pki.Subject{
		Organizations:       []string{"certlatch"},
		OrganizationalUnits: []string{m.Set.Namespace},
		CommonName:          commonName(name),
	}
}

// IsNamedFor reports whether a CA has the subject that certlatch gives that of a set or a Secret.
func (m *Manager) IsNamedFor(ca pkix.Name, name string) bool {
	own := m.subjectOfCA(name)
	return ca.CommonName == own.CommonName && slices.Equal(ca.Organization, own.Organizations) &&
		slices.Equal(ca.OrganizationalUnit, own.OrganizationalUnits)
}
