package secrets

import (
	"cmp"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// awaitPod returns the outcome that a decided Secret has instead if only the database's own pods can
// bring it, or the zero Outcome. To hold them until it exists would be to hold them for ever.
func awaitPod(d *state.Draft, s *state.Secret) state.Outcome {
	db, source := d.Database, cmp.Or(s.From, s.Name)
	isAbsent := s.Outcome.State == v1alpha1.SecretWaiting && s.Outcome.Reason == v1alpha1.ReasonWaitingForSecret &&
		d.Secrets[source] == nil && !s.Generate
	// An operator wants a Secret of one of its own roles before it makes any pod.
	if db == nil || !isAbsent || (s.Essential && db.Profile.Operator != nil) || hasAllItsPods(d) {
		return state.Outcome{}
	}
	claims := d.ClaimsOn(source)
	at := slices.IndexFunc(claims, func(claim ownership.Claim) bool {
		// Ready must not wait for the database, which may be in a later wave.
		return claim.MountedAs != "" && (!db.Exists() || slices.Contains(d.Mounted, claim.String()))
	})
	if at < 0 {
		return state.Outcome{}
	}
	what := "it"
	if s.From != "" {
		what = "its source " + s.From
	}
	return state.Waiting(v1alpha1.ReasonWaitingForPod,
		"%s is written only once a pod mounts %s, so %s is not held for it; it is checked when it exists",
		what, claims[at], db)
}

// hasAllItsPods reports whether the database runs, and no part of it is still held.
func hasAllItsPods(d *state.Draft) bool {
	isHeld := func(db *profile.Database) bool { return !d.Gate.Open(db) }
	return d.Presence.Runs && !isHeld(d.Database) && !slices.ContainsFunc(d.Database.Siblings, isHeld)
}
