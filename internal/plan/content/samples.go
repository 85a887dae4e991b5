package content

import (
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/mistake"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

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

func (p Provider) sampleValues(s *state.Secret, read []string, data state.Data) []*finding.Finding {
	published := slices.DeleteFunc(slices.Clone(read), func(key string) bool {
		return !mistake.IsSample(key, data[key], isDatabasePassword(s, key)) || p.sealsKeystore(s, key)
	})
	if len(published) == 0 {
		return nil
	}
	return []*finding.Finding{mistake.SampleValues(published, s.HasEncryptionKey())}
}

// isDatabasePassword reports whether the database is known to read a key as a password, whatever its name.
func isDatabasePassword(s *state.Secret, name string) bool {
	if s.Inferred != nil {
		return slices.Contains(s.Inferred.Passwords, name)
	}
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
