package certificate

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"time"

	"go.step.sm/crypto/keyutil"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// A remote issuer is asked in steps, so that no reconcile waits for one: the key and the CSR go in
// the store, the controller sends the request, and a later snapshot has the answer.

const (
	// pollEvery is how often to look at what may change with no event to tell of it.
	pollEvery = 30 * time.Second
	// maxSkew is how far ahead an issuer's clock may be. Its certificates wait that long.
	maxSkew = 5 * time.Minute
)

// signRemotely returns the data of a TLS Secret once the issuer has answered. current may be nil.
func (m *Manager) signRemotely(s *state.Secret, request pki.Request, current *pki.Bundle) (state.Data, state.Outcome) {
	signing, csr, err := m.signingFor(s, request)
	if err != nil {
		return nil, s.ReportUnmade(err, m.Now)
	}
	s.Record.Signing = signing
	if signing.Setup == m.setup() && m.Now.Before(signing.RetryAt) {
		s.RecheckAt(signing.RetryAt)
		return nil, state.NotIssued(signing.Failure)
	}
	id := fmt.Sprintf("%s-%.8x-%d", m.Set.Name, sha256.Sum256(signing.CSR), signing.Failures+1)
	answer, answered := m.Answers[id]
	pending := issuer.IsPending(answer.Err)
	if answered && !pending && (answer.Err != nil || !m.isEarly(answer.Certificate)) {
		data, err := m.assemble(signing, csr, answer)
		if err != nil {
			return nil, m.recordFailure(s, current, err)
		}
		return data, state.Outcome{}
	}

	s.Request = &issuer.Request{ID: id, CSR: csr, Usages: request.Usages, Duration: request.Duration}
	switch {
	case pending:
		s.RecheckAt(m.Now.Add(pollEvery))
		return nil, state.Waiting(v1alpha1.ReasonIssuerPending, "%s", answer.Err)
	case answered:
		from := answer.Certificate.Chain[0].NotBefore
		s.RecheckAt(from)
		return nil, state.Waiting(v1alpha1.ReasonIssuerPending,
			"the clock of %s is ahead, and its certificate is valid from %s; wait until then",
			m.signer.name, state.Timestamp(from))
	case signing.Failure != "":
		return nil, state.NotIssued(signing.Failure)
	}
	return nil, state.Waiting(v1alpha1.ReasonIssuerPending,
		"%s is being asked for a certificate; wait for its answer", m.signer.name)
}

// signingFor returns the request that is under way or, if something else is wanted now, a new one.
func (m *Manager) signingFor(s *state.Secret, request pki.Request) (*store.Signing, *x509.CertificateRequest, error) {
	text, _ := json.Marshal(request) //nolint:errchkjson // It has only strings and numbers.
	want := store.Fingerprint(append(text, m.signer.id...))
	if s.Signing != nil && s.Signing.Want == want {
		if csr, err := x509.ParseCertificateRequest(s.Signing.CSR); err == nil {
			return s.Signing, csr, nil
		}
	}
	key, err := m.newKey(s, request)
	if err != nil {
		return nil, nil, err
	}
	csr, err := request.CSR(key)
	if err != nil {
		return nil, nil, err
	}
	encoded, err := pki.Encode(key, nil, nil)
	return &store.Signing{Want: want, Key: encoded[pki.PrivateKeyKey], CSR: csr.Raw}, csr, err
}

func (m *Manager) isEarly(certificate issuer.Certificate) bool {
	if len(certificate.Chain) == 0 {
		return false
	}
	ahead := certificate.Chain[0].NotBefore.Sub(m.Now)
	return ahead > 0 && ahead <= maxSkew
}

// assemble joins a final answer with the key that was kept for it.
func (m *Manager) assemble(
	signing *store.Signing, csr *x509.CertificateRequest, answer issuer.Answer,
) (state.Data, error) {
	chain, roots := answer.Certificate.Chain, answer.Certificate.Roots
	if len(m.signer.roots) > 0 {
		roots = m.signer.roots
	}
	switch {
	case answer.Err != nil:
		return nil, answer.Err
	case len(chain) == 0 || !keyutil.Equal(chain[0].PublicKey, csr.PublicKey):
		return nil, unusable(m.signer.name + " did not answer with a certificate for the key in the request; " +
			"have it sign the request, not issue a key of its own")
	case len(roots) == 0:
		return nil, unusable(m.signer.name +
			" gave no CA to trust; name its root in the field trust of spec.issuer")
	}
	return state.Data{
		pki.PrivateKeyKey:  signing.Key,
		pki.CertificateKey: pki.EncodeCertificates(chain),
		pki.TrustKey:       pki.EncodeCertificates(roots),
	}, nil
}
