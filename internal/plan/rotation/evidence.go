package rotation

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/readers"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
)

// Evidence is all that the end of a step depends on.
type Evidence struct {
	Now time.Time
	// Database is nil if the set has none.
	Database      *profile.Database
	InUse, Frozen bool
	// Manual and Overrides are from the spec.
	Manual    bool
	Overrides []v1alpha1.Override

	// Writing is set while the Secrets or the trust bundle have yet to get what the step asks.
	Writing bool
	// AwaitsIssuer names a Secret that does, if there is one.
	AwaitsIssuer string
	// KeptUntil is the earliest expiry among the certificates that wait for the step Switch.
	KeptUntil time.Time
	// Distrust is nil if every verifier has the new roots.
	Distrust *Distrust
	// Unpublished says why clients cannot learn of a new root, or is "".
	Unpublished string
	Pods        rollout.Progress
	Readers     readers.Progress
	// ReloadTime is that of the snapshot.
	ReloadTime time.Duration
	SharedCA   SharedCA
}

func (e Evidence) isOverridden(token string) bool {
	return slices.Contains(e.Overrides, v1alpha1.Override{Token: token})
}

// Stages has what the earlier stages decided.
type Stages struct {
	// Decided has the Secrets in the order in which they were decided.
	Decided  []*state.Secret
	SharedCA SharedCA
	Bundle   publish.Result
	Pods     rollout.Progress
	Readers  readers.Progress
}

// Distrust is a verifier whose list of CAs, under Key, does not have the new root of a Secret.
type Distrust struct{ Verifier, Key, Secret string }

// Gather collects the evidence.
func Gather(d *state.Draft, from Stages) Evidence {
	spec := d.Set.Spec
	e := Evidence{
		Now:         d.Now,
		Database:    d.Database,
		InUse:       d.InUse(),
		Frozen:      d.Next.Freeze != nil,
		Manual:      spec.Rotation != nil && spec.Rotation.Approval == v1alpha1.Manual,
		Overrides:   spec.Overrides,
		Writing:     from.Bundle.Write != nil || !reflect.DeepEqual(d.Next.Rotation, d.Store.Rotation),
		Distrust:    findDistrust(d),
		Unpublished: from.Bundle.Conflict,
		Pods:        from.Pods,
		Readers:     from.Readers,
		ReloadTime:  d.ReloadTime,
		SharedCA:    from.SharedCA,
	}
	for _, s := range from.Decided {
		if s.Write != nil && (s.HasPEM() || s.IsCA()) {
			e.Writing = true
		}
		if s.AwaitsIssuer {
			e.AwaitsIssuer = s.Name
		}
		if !s.KeptUntil.IsZero() && (e.KeptUntil.IsZero() || s.KeptUntil.Before(e.KeptUntil)) {
			e.KeptUntil = s.KeptUntil
		}
	}
	return e
}

func findDistrust(d *state.Draft) *Distrust {
	r := d.Next.Rotation
	if r == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.Secrets)) {
		for _, verifier := range d.Verifiers(d.Secret(name)) {
			if !slices.Contains(state.Fingerprints(d.CAsOf(verifier)), r.Secrets[name].Root) {
				return &Distrust{Verifier: verifier.Name, Key: verifier.TrustKey(), Secret: name}
			}
		}
	}
	return nil
}
