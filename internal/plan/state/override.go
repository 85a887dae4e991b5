package state

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Token returns the token of an override, for the event that a text stands for.
func Token(event []byte) string { return fmt.Sprintf("t-%.6x", sha256.Sum256(event)) }

// IsOverridden reports whether the spec has the token among its overrides.
func (s *Snapshot) IsOverridden(token string) bool {
	return slices.Contains(s.Set.Spec.Overrides, v1alpha1.Override{Token: token})
}

// RequireOverride returns an objection with a token that overrides it. If the spec has that token,
// it notes the Secret's Consent and returns the zero Outcome. consequence says what consent does.
//
// The token comes from the set's version when the event is first seen, and is then kept in status.
// When the event is over the token is gone for good, so an override cannot act twice.
func (s *Secret) RequireOverride(snap *Snapshot, objection Outcome, consequence string) Outcome {
	token := Token(fmt.Appendln(nil, snap.Set.UID, snap.Set.ResourceVersion, s.Name, objection.Reason))
	before := snap.LastStatus(s.Name)
	// Replacing lost material may take an issuer a while, under other reasons.
	replacing := objection.Reason == v1alpha1.ReasonMaterialLost && before.State != v1alpha1.SecretReady &&
		!s.HasStoredData()
	if before.OverrideToken != "" && (before.Reason == objection.Reason || replacing) {
		token = before.OverrideToken
	}
	if snap.IsOverridden(token) {
		s.Consent = token
		return Outcome{}
	}
	objection.Token = token
	objection.Message += fmt.Sprintf(", or add {token: %s} to spec.overrides to %s", token, consequence)
	return objection
}
