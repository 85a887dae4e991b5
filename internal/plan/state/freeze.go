package state

import (
	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// IsFrozen reports whether certlatch itself must leave a Secret as the database found it.
func (d *Draft) IsFrozen(s *Secret) bool {
	freeze := d.Next.Freeze
	return freeze != nil && d.Next.Released == freeze.Database &&
		s.Record.Served && s.HasStoredData() && d.Database.Reads(s.Name)
}

// Frozen is the outcome for a change that waits for the end of the freeze.
func (d *Draft) Frozen(change string) Outcome {
	return Warning(v1alpha1.ReasonFrozen,
		"%s is delivered once %s is ready, or at %s; wait, or add {token: %s} to spec.overrides to end the freeze",
		change, d.Database, Timestamp(d.Next.Freeze.Until), d.Next.Freeze.Token())
}

// IsUnfrozen reports whether an override lets what a source has now through the freeze.
func (d *Draft) IsUnfrozen(source string) bool {
	freeze, secret := d.Next.Freeze, d.Secrets[source]
	return secret.Annotations[v1alpha1.UnfreezeAnnotation] == freeze.TokenFor(source) ||
		(freeze.Changes[source] > 0 && d.Next.Frozen[source].Digest == store.ContentOf(secret).Digest)
}

// Unfreeze is the annotation that lets the next change to a Secret through the freeze.
func (d *Draft) Unfreeze(secret string) string {
	return v1alpha1.UnfreezeAnnotation + "=" + d.Next.Freeze.TokenFor(secret)
}
