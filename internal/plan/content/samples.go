package content

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// checkSamples adds to the verdict of a Secret's role whether the Secret has anything published.
func (p Provider) checkSamples(s *state.Secret, data state.Data, verdict Verdict) Verdict {
	// A sample certificate has mostly expired too, but renewing it would be the wrong fix.
	if !verdict.Ready() && verdict.Bundle == nil {
		return verdict
	}
	outcome := p.Weigh(&s.Entry, slices.Concat(p.sampleCertificates(s, data), p.sampleValues(s, data))...)
	if p.mayBeInUse(s) {
		outcome = outcome.AsWarning()
	}
	if !outcome.Ready() || !verdict.Objects() {
		outcome.Expiry = verdict.Expiry
		verdict.Outcome = outcome
	}
	return verdict
}

// mayBeInUse reports whether a client may depend on a Secret whose set has no database to tell.
// Unlike other mistakes, a published password works, so withholding it could cut that client off.
func (p Provider) mayBeInUse(s *state.Secret) bool {
	wasReady := s.HasStoredData() || p.LastStatus(s.Name).State == v1alpha1.SecretReady
	return p.Database == nil && (wasReady || state.IsForeign(s.From))
}

func (p Provider) sampleCertificates(s *state.Secret, data state.Data) []*finding.Finding {
	if !s.HasPEM() && !s.IsCA() {
		return nil
	}
	opened, _ := p.AsPEM(s, data)
	for _, key := range []string{pki.CertificateKey, pki.TrustKey} {
		if slices.ContainsFunc(p.ParseList(opened[key]), mistake.HasSampleKey) {
			return reword(s, state.TrustList{Name: s.TrustKey()}, mistake.SampleCertificate(key))
		}
	}
	return nil
}

// sampleValues looks only at what is read. A copy of a sample often keeps the keys of features that are off.
func (p Provider) sampleValues(s *state.Secret, data state.Data) []*finding.Finding {
	read := keyNames(s.Keys)
	if (s.ReadWhole || len(read) == 0) && !s.HasPEM() && !s.IsCA() {
		read = slices.Sorted(maps.Keys(data))
	}
	published := slices.DeleteFunc(read, func(key string) bool {
		return !mistake.IsSample(key, data[key], isDatabasePassword(s, key)) || p.sealsKeystore(s, key)
	})
	if len(published) == 0 {
		return nil
	}
	return []*finding.Finding{mistake.SampleValues(published, s.HasEncryptionKey())}
}

// isDatabasePassword reports whether the database's profile has a key for a password, whatever its name.
func isDatabasePassword(s *state.Secret, name string) bool {
	isListed := s.Spec != nil &&
		slices.ContainsFunc(s.Spec.Keys, func(key v1alpha1.Key) bool { return key.Name == name })
	return s.Essential && !isListed && slices.ContainsFunc(s.Keys, func(key credentials.Key) bool {
		return key.Name == name && key.Format == credentials.Text && key.Value == "" && name != "username"
	})
}

func (p Provider) sealsKeystore(s *state.Secret, key string) bool {
	return slices.ContainsFunc(p.All, func(other *state.Secret) bool {
		return slices.ContainsFunc(other.Keystores, func(file keystore.File) bool {
			where := file.Password
			return where.Key == key && (where.Secret == s.Name || where.Secret == "" && other.Name == s.Name)
		})
	})
}
