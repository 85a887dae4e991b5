package custody

import (
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// When a feature is switched on in a running database, its operator is not made to wait for the new
// Secret. Whichever of it and certlatch creates the Secret first has it.

// isForLaterFeature reports whether the running database has come to need the Secret, and for
// nothing that another has served.
func isForLaterFeature(d *state.Draft, s *state.Secret) bool {
	return d.Next.Released != "" && d.Started() && d.Database.Reads(s.Name) &&
		!s.HasEncryptionKey() && len(formers(d, s)) == 0
}

// isLeftToOperator reports whether the operator has made such a Secret. It gets no record, so the
// gate never keeps the operator from making it again.
func isLeftToOperator(d *state.Draft, s *state.Secret) bool {
	return d.Next.Secrets[s.Name] == nil && s.Live != nil && s.Verdict.Action == ownership.Read &&
		isForLaterFeature(d, s) && d.Database.Profile.Maker().Made(s.Live, nil)
}

// racesOperator reports whether certlatch is about to create such a Secret.
func racesOperator(d *state.Draft, s *state.Secret) bool {
	return s.Live == nil && s.IsGenerated() && isForLaterFeature(d, s) && d.Database.Profile.Operator != nil
}

// settleRace forgets the values that were generated for a Secret which the operator created first.
// Nothing can have read them.
func settleRace(d *state.Draft, s *state.Secret) {
	if !s.Record.Contested || s.Live == nil {
		return
	}
	s.Record.Contested = false
	if ownership.SetOf(s.Live) == "" && d.Database != nil && d.Database.Profile.Maker().Made(s.Live, nil) {
		s.Record = &store.Record{}
		delete(d.Next.Secrets, s.Name)
	}
}
