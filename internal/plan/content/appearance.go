package content

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
)

// checkAppearance adds to the verdict of a Secret's role the likely mistakes that any Secret can show.
func (p Provider) checkAppearance(s *state.Secret, data state.Data, verdict Verdict) Verdict {
	// A sample certificate has mostly expired too, but renewing it would be the wrong fix.
	if !verdict.Ready() && verdict.Bundle == nil {
		return verdict
	}
	read := readKeys(s, data)
	outcome := p.Weigh(&s.Entry,
		slices.Concat(p.sampleCertificates(s, data), p.sampleValues(s, read, data), screenKeystores(s, read, data))...)
	if p.mayBeInUse(s) {
		outcome = outcome.AsWarning()
	}
	if !outcome.Ready() || !verdict.Objects() {
		outcome.Expiry = verdict.Expiry
		verdict.Outcome = outcome
	}
	return verdict
}

// readKeys names the keys that are read, apart from those that the role takes for certificates. A
// copy of a sample often keeps the keys of features that are off.
func readKeys(s *state.Secret, data state.Data) []string {
	hasKnownFiles := s.Inferred == nil && (s.HasPEM() || s.IsCA())
	if (s.ReadWhole || len(s.Keys) == 0) && !hasKnownFiles {
		return slices.Sorted(maps.Keys(data))
	}
	return keyNames(s.Keys)
}

// mayBeInUse reports whether a database or a client may depend on a Secret as it is. A published
// password works, so withholding it could cut them off.
func (p Provider) mayBeInUse(s *state.Secret) bool {
	if p.Database != nil {
		return p.Started()
	}
	return s.HasStoredData() || p.LastStatus(s.Name).State == v1alpha1.SecretReady || state.IsForeign(s.From)
}
