package content

import (
	"crypto/x509"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/certificate"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// An operator that signs certificates itself takes ca.key and the first certificate in ca.crt. It
// gets a CA of its own for that, so the key of the set's CA stays in the store.

// provideOperatorCA gives a generated Secret the CA that its operator signs with, or may come to.
// The CAs that are there stay, so no certificate is cut off.
func (p Provider) provideOperatorCA(s *state.Secret) state.Outcome {
	// An adopted Secret keeps its bytes until the operator needs more.
	mayAdd := !p.IsFrozen(s) && (!s.Record.Inherited || s.Trust.Requested != "")
	if !s.Trust.Signs && (!s.Trust.MaySign || !mayAdd) {
		return state.Outcome{}
	}
	if present := p.OperatorCA(s); present != nil {
		// Only a CA for clients' certificates is succeeded. The database alone verifies those, and
		// goes on trusting both.
		if s.Trust.SignsServer || s.Record.Inherited || p.IsFrozen(s) {
			return state.Outcome{}
		}
		if due := certificate.SuccessionTime(present); p.Now.Before(due) {
			s.RecheckAt(due)
			return state.Outcome{}
		}
	} else if live := p.liveOperatorCA(s); live != nil {
		s.Update(state.Data{pki.SignerKey: s.Live.Data[pki.SignerKey]})
		p.putFirst(s, live)
		return state.Outcome{}
	}
	return p.generateOperatorCA(s)
}

func (p Provider) generateOperatorCA(s *state.Secret) state.Outcome {
	if s.Trust.Signs && p.Set.Spec.Issuer != nil && s.Spec == nil && !p.Started() {
		return state.Waiting(v1alpha1.ReasonWaitingForSecret,
			"the operator signs with it, and spec.issuer cannot supply a CA's key; "+
				"name a certificate in the database too, or list the Secret with source: Generate for a CA of its own")
	}
	// A Secret that is known without a key has lost none.
	if !s.HasStoredData() {
		if lost := custody.GuardGeneration(p.Draft, s, "its CA"); lost.Objects() {
			return lost
		}
	}
	ca, unmade := p.Certificates.GenerateCA(s)
	if !unmade.Ready() {
		return unmade
	}
	if len(s.LiveData()[pki.SignerKey]) > 0 {
		s.Record.Displace(store.Displaced{At: p.Now, Data: s.Live.Data})
	}
	// Repair puts the key in the form that operators read.
	data, _ := pki.Repair(state.Data{pki.TrustKey: ca.Certificate, pki.SignerKey: ca.Key}, pki.Requirement{})
	data[pki.TrustKey] = slices.Concat(data[pki.TrustKey], s.Record.Data[pki.TrustKey])
	custody.RecordGenerated(p.Draft, s, data)
	return state.Outcome{}
}

// liveOperatorCA returns a working CA whose key only the Secret has, as when the store is from an
// older backup, or nil. The operator may have signed with it.
func (p Provider) liveOperatorCA(s *state.Secret) *x509.Certificate {
	if s.Live == nil || pki.CheckSigner(s.Live.Data, p.Now) != nil {
		return nil
	}
	ca := p.ParseList(s.Live.Data[pki.TrustKey])[0]
	if !p.Certificates.IsNamedFor(ca.Subject, s.Name) && !slices.ContainsFunc(p.CAsIn(s, s.Record.Data), ca.Equal) {
		// Somebody's edit must not add to the CAs that the database trusts.
		return nil
	}
	return ca
}

// putFirst puts a CA first in a Secret's ca.crt.
func (p Provider) putFirst(s *state.Secret, ca *x509.Certificate) {
	if cas := p.StoredCAs(s); len(cas) == 0 || !cas[0].Equal(ca) {
		cas = slices.Insert(slices.DeleteFunc(cas, ca.Equal), 0, ca)
		s.Update(state.Data{pki.TrustKey: pki.EncodeCertificates(cas)})
	}
}

// checkOperatorCA warns of CAs that verify what they must, but cannot sign what has been asked for.
func (p Provider) checkOperatorCA(s *state.Secret, opened state.Data) state.Outcome {
	if s.Trust == nil || s.Trust.Requested == "" {
		return state.Outcome{}
	}
	fault := pki.CheckSigner(opened, p.Now)
	if fault == nil {
		return state.Outcome{}
	}
	if len(opened[pki.SignerKey]) == 0 {
		fault = finding.New("ca.key is missing",
			"add the key of the first CA in ca.crt, or supply that certificate yourself")
	}
	return state.Warning(v1alpha1.ReasonInvalidSecret, "the operator must sign %s, but %s", s.Trust.Requested, fault)
}
