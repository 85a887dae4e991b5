package content

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// provideCopy provides an entry with from.
func (p Provider) provideCopy(s *state.Secret) state.Outcome {
	source, unread := p.ReadSource(s)
	if s.HasStoredData() && p.Offers[reader.Secret(s.Name)].IsAboutToChange(unread) {
		return state.Outcome{}
	}
	if !unread.Ready() {
		return p.keepLastGood(s, unread, "is not usable")
	}
	outcome := p.copySource(s, source)
	if buildsKeystores(s, source.Data) && s.HasPEM() {
		return p.addKeystores(s, outcome)
	}
	return outcome
}

// copySource takes the data of a source if it is good, and otherwise keeps the last that was.
func (p Provider) copySource(s *state.Secret, source state.Source) state.Outcome {
	data, builds := s.WithoutOperatorKeys(source.Data), buildsKeystores(s, source.Data)
	verdict := p.checkSource(s, data)
	s.RecheckAt(verdict.NextChange)
	if !verdict.Ready() {
		return p.keepLastGood(s, verdict.Outcome, "is not usable")
	}
	if builds {
		carryKeystores(s, data)
	}
	if underived := p.carryDerived(s, data); underived.Objects() {
		return p.keepLastGood(s, underived, "is not usable")
	}
	if withheld := p.guardChange(s, data, verdict.Bundle); withheld.Objects() {
		if !s.HasStoredData() {
			// There is nothing to deliver in its place.
			withheld.State = v1alpha1.SecretFaulty
		}
		return withheld
	}
	secret := p.Secrets[s.From]
	if p.IsFrozen(s) && !state.SameData(s.Record.Data, data) && !p.IsUnfrozen(s.From) {
		frozen := p.Frozen("the change in its source " + s.From)
		frozen.Message += ", or annotate the source " + p.Unfreeze(s.From) + " to deliver this change alone"
		return frozen
	}
	data, staged := p.stageCopy(s, data, verdict.Bundle, builds)
	if !staged.Ready() {
		return staged
	}
	if full := custody.GuardRoom(p.Draft, s, data); full.Objects() {
		return p.keepLastGood(s, full, "is too large")
	}
	p.dropObsolete(s, data)
	s.Record.Copied = true
	s.Record.Received = state.IsForeign(s.From) || ptr.Deref(p.Next.Secrets[s.From], store.Record{}).Received
	if !staged.Objects() && (state.IsForeign(s.From) || ownership.SetOf(secret) != "") {
		s.Copied = secret.ResourceVersion
	}
	if state.SameData(s.Record.Data, data) {
		return staged
	}

	custody.AcceptSource(p.Draft, s, data)
	s.Record.Type = secret.Type
	if len(s.Spec.From.Keys) > 0 {
		// A type demands its keys by name.
		s.Record.Type = corev1.SecretTypeOpaque
	}
	switch {
	case staged.Objects():
		s.Tell("Updated", "added the new CA of its source "+s.From)
	case len(source.Repairs) > 0:
		s.Tell("Delivered", "copied from "+s.From+", with repairs: "+finding.List(source.Repairs))
	default:
		s.Tell("Delivered", "copied from "+s.From)
	}
	return staged
}

// buildsKeystores reports whether an entry has keystores that its source supplies only the PEM for.
func buildsKeystores(s *state.Secret, source state.Data) bool {
	return len(s.Keystores) > 0 && len(source[s.Keystores[0].Key]) == 0 &&
		len(source[pki.CertificateKey])+len(source[pki.TrustKey]) > 0
}

// checkSource asks of a source only what certlatch will not add.
func (p Provider) checkSource(s *state.Secret, data state.Data) Verdict {
	if !buildsKeystores(s, data) {
		return p.Check(s, data)
	}
	pem := *s
	pem.Keystores = nil
	pem.Keys = slices.DeleteFunc(s.Credentials(), func(key credentials.Key) bool { return len(data[key.Name]) == 0 })
	verdict := p.Check(&pem, data)
	if unfit := p.Weigh(&s.Entry, p.checkForJava(s, data)...); verdict.Ready() && !unfit.Ready() {
		return Verdict{Outcome: unfit}
	}
	return verdict
}

// carryKeystores adds to a source's data the keystores and passwords that certlatch made for it.
func carryKeystores(s *state.Secret, data state.Data) {
	for _, file := range s.Keystores {
		for _, key := range []string{file.Key, file.Password.Key} {
			if made := s.Record.Data[key]; len(made) > 0 && len(data[key]) == 0 {
				data[key] = made
			}
		}
	}
}

// keepLastGood returns the outcome for a source that has a fault.
func (p Provider) keepLastGood(s *state.Secret, fault state.Outcome, what string) state.Outcome {
	fault = fault.Prefixed("its source " + s.From + " " + what + ": ")
	if !s.HasStoredData() {
		return fault
	}
	fault.Expiry = time.Time{}
	fault.Message += "; the last good value is still delivered"
	if current := p.BundleOf(s); current != nil {
		fault.Message += ", and is valid until " + state.Timestamp(current.Expiry())
	}
	return fault.AsWarning()
}

// guardChange keeps from a started database what is good in itself, and would break it. next is
// nil unless the data has a certificate.
func (p Provider) guardChange(s *state.Secret, data state.Data, next *pki.Bundle) state.Outcome {
	if withheld := custody.GuardSource(p.Draft, s, data); withheld.Objects() || !s.HasStoredData() {
		return withheld
	}
	current := p.BundleOf(s)
	fault := s.Objection(p.Certificates.CheckSuccessor(s, current, next))
	if fault == nil {
		return state.Outcome{}
	}
	return s.RequireOverride(p.Snapshot, state.Warning(v1alpha1.ReasonSecretChanged,
		"the old certificate, valid until %s, is still delivered: in its source %s, %s",
		state.Timestamp(current.Expiry()), s.From, fault), "deliver the new one")
}

// dropObsolete finds the keys that certlatch delivered and the source no longer has, and keeps their
// values in the store. Keys that others put in the Secret are theirs.
func (p Provider) dropObsolete(s *state.Secret, data state.Data) {
	if s.Live == nil || p.IsFrozen(s) {
		return
	}
	managers, unkept := ownership.ManagersOf(s.Live), state.Data{}
	for _, key := range slices.Sorted(maps.Keys(s.Live.Data)) {
		_, offered := data[key]
		_, recorded := s.Record.Data[key]
		delivered := managers.Ours(key) ||
			(recorded && len(managers[key]) == 0 && s.Verdict.History == ownership.Written)
		if offered || !delivered || custody.NeedsKey(p.Draft, s, key) {
			continue
		}
		s.Obsolete = append(s.Obsolete, key)
		// What the record has is retired with the rest, unless that is a certificate.
		if value := s.Live.Data[key]; (!recorded || s.HasPEM()) && !s.Record.Keeps(key, value) {
			unkept[key] = value
		}
	}
	if len(unkept) > 0 {
		s.Record.Displace(store.Displaced{At: p.Now, Data: unkept})
	}
	if len(s.Obsolete) > 0 {
		s.Tell("Updated", "removed "+finding.List(s.Obsolete)+", as in its source "+s.From)
	}
}
