package certificate

import (
	"crypto/x509"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/rotation"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

const builtInName = "the built-in CA"

// signer is the issuer that spec.issuer chooses, as far as it can be used.
type signer struct {
	// id and name are those of issuer.Description. id is "" for the built-in CA.
	id, name string
	// ca is nil for a remote issuer, and for the built-in CA before it is made.
	ca     *pki.Authority
	remote bool
	// roots are the CAs that its certificates are known to need, if any are.
	roots []*x509.Certificate
	// unusable says why nothing can be asked of it, and retryAt when that may have changed by itself.
	unusable state.Outcome
	retryAt  time.Time
}

// source tells one signer's certificates from another's, and the built-in CA's from its successor's.
func (s signer) source() string {
	if s.id == "" && s.ca != nil {
		return "builtIn/" + store.Fingerprint(s.ca.Certificate.Raw)
	}
	return s.id
}

func findSigner(d *state.Draft) signer {
	if d.Set.Spec.Issuer == nil {
		return signer{name: builtInName, ca: d.Authority}
	}
	s := signer{id: d.Issuer.ID, name: d.Issuer.Name, remote: d.Issuer.CA == ""}
	s.roots, s.unusable = readInputs(d)
	if s.unusable.Ready() && !s.remote {
		s = withSuppliedCA(s, d.Secrets[d.Issuer.CA].Data, d.Now)
	}
	if d.IssuerRefusal != "" {
		s.unusable = state.Faulty(v1alpha1.ReasonIssuerFailed, "%s", d.IssuerRefusal)
	}
	return s
}

// readInputs looks for all that spec.issuer names, and returns the issuer's roots if it names those.
func readInputs(d *state.Draft) (roots []*x509.Certificate, _ state.Outcome) {
	for _, name := range d.Issuer.Secrets {
		if d.Secrets[name] == nil {
			return nil, d.Absent(name, "create it").Prefixed("spec.issuer needs Secret " + name + ": ")
		}
	}
	for _, source := range d.Issuer.Trust {
		cas, missing := d.ReadTrust(source)
		if !missing.Ready() {
			return nil, missing.Prefixed("spec.issuer needs ")
		}
		if source == d.Issuer.Roots {
			roots = cas
		}
	}
	return roots, state.Outcome{}
}

func withSuppliedCA(s signer, data state.Data, now time.Time) signer {
	ca, fault := pki.OpenAuthority(data, now)
	switch {
	case fault == nil:
		// A CA is known by its key, whatever Secret it is in and however often it is renewed.
		s.id = "ca/" + store.Fingerprint(ca.Certificate.RawSubjectPublicKeyInfo)
		s.ca = ca
		_, s.roots = ca.Chain()
	case fault.Pending:
		s.unusable = state.Waiting(v1alpha1.ReasonIssuerPending, "%s cannot sign yet: %s", s.name, fault)
	default:
		s.unusable = state.Faulty(v1alpha1.ReasonIssuerFailed, "%s cannot sign: %s", s.name, fault).For(fault)
		s.retryAt = now.Add(pollEvery)
	}
	return s
}

// SharedCA is zero unless the set's issuer is a CA in a Secret.
func (m *Manager) SharedCA() rotation.SharedCA {
	if m.Issuer.CA == "" {
		return rotation.SharedCA{}
	}
	isFromAnother := func(s *state.Secret) bool {
		return s.IsGenerated() && s.TLS != nil && s.HasStoredData() &&
			s.Record.Issuer != m.signer.id && !m.signer.ca.Signed(m.BundleOf(s))
	}
	return rotation.SharedCA{Key: m.signer.id, SignsAll: !slices.ContainsFunc(m.All, isFromAnother), Peers: m.Peers}
}
