package content

import (
	"crypto/x509"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/plan/certificate"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/pki"
)

// stageCopy returns what to deliver of a source's data, so that a source which swaps its CA in one
// write reaches a running database in the steps of a rotation. next is the source's certificate, or
// nil, and builds is that of buildsKeystores. A set without a database has no pods to pace a
// rotation by, and gets the data as it is.
func (p Provider) stageCopy(
	s *state.Secret, data state.Data, next *pki.Bundle, builds bool,
) (state.Data, state.Outcome) {
	if !s.HasPEM() || !s.HasStoredData() || !p.Started() {
		return data, state.Outcome{}
	}
	certificates, current := p.Certificates, p.BundleOf(s)
	if next != nil && p.isVerified(s) && certificates.ChangesRoot(current, next) {
		certificates.JoinRotation(s, current, next, s.From, "gets another CA from its source "+s.From)
		if !certificates.AllowsSwitch(current) {
			kept, unmade := p.withCAs(s, s.Record.Data,
				slices.Concat(next.Trust, certificates.RotationTrust(s)), builds)
			return kept, unmade.And(certificate.KeepForRotation(s, current, "its source "+s.From))
		}
	}

	// The source may be done with a CA before the database is.
	offered := p.suppliedCAs(s, data, builds)
	var kept []*x509.Certificate
	for _, ca := range p.CAsIn(s, s.Record.Data) {
		if state.HasSameCA(offered, ca) || !p.Now.Before(ca.NotAfter) {
			continue
		}
		if p.mayBePresented(s, ca) {
			certificates.AddToRotation(s, v1alpha1.StepSwitch,
				"loses a CA in its source "+s.From, []*x509.Certificate{ca})
		}
		if r := p.Next.Rotation; p.isNeededByPeer(s, ca) || (r.Includes(ca) && r.NeedsProof()) {
			kept = append(kept, ca)
		}
	}
	return p.withCAs(s, data, append(kept, certificates.RotationTrust(s)...), builds)
}

// mayBePresented reports whether pods may still present a certificate from a CA that neither the
// set's certificates nor a rotation account for, as when the store was lost in mid-rotation.
func (p Provider) mayBePresented(s *state.Secret, ca *x509.Certificate) bool {
	isLoaded := p.Next.Rollout != nil && p.Next.Rollout.Loaded
	return !isLoaded && p.Database.Loads(s.Name) && !p.Next.Rotation.Includes(ca) && !p.isNeededByPeer(s, ca)
}

// isVerified reports whether the set has any CAs for a Secret's certificate, and so could stage them.
func (p Provider) isVerified(s *state.Secret) bool {
	opened, _ := p.AsPEM(s, s.Record.Data)
	_, known := p.TrustLists(s, opened)
	return known
}

// isNeededByPeer reports whether a certificate that a Secret verifies depends on a CA.
func (p Provider) isNeededByPeer(s *state.Secret, ca *x509.Certificate) bool {
	return slices.ContainsFunc(p.All, func(peer *state.Secret) bool {
		return slices.Contains(p.Verifiers(peer), s) && slices.ContainsFunc(p.BundleOf(peer).Anchors(), ca.Equal)
	})
}

// suppliedCAs passes over any keystores in data that certlatch built, which may be out of date.
func (p Provider) suppliedCAs(s *state.Secret, data state.Data, builds bool) []*x509.Certificate {
	if builds {
		return p.ParseList(data[pki.TrustKey])
	}
	return p.CAsIn(s, data)
}

// withCAs returns data that also has these CAs, in the form in which the source supplies its own.
func (p Provider) withCAs(
	s *state.Secret, data state.Data, more []*x509.Certificate, builds bool,
) (state.Data, state.Outcome) {
	truststore, hasTruststore := s.Truststore()
	asPEM := builds || !hasTruststore
	cas := p.suppliedCAs(s, data, asPEM)
	before := len(cas)
	for _, ca := range more {
		if !slices.ContainsFunc(cas, ca.Equal) {
			cas = append(cas, ca)
		}
	}
	if before == 0 || before == len(cas) {
		return data, state.Outcome{}
	}
	data = maps.Clone(data)
	if asPEM {
		data[pki.TrustKey] = pki.EncodeCertificates(cas)
		return data, state.Outcome{}
	}
	truststore.Format = keystore.FormatOf(data[truststore.Key])
	encoded, unmade := p.encodeKeystore(s, truststore, keystore.Content{Certificates: cas}, data)
	data[truststore.Key] = encoded
	return data, unmade
}
