package readers

import (
	"fmt"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// A restart loads a Secret as it is. So it waits while that would cut off a reader which still works.

// changesPassword reports whether an edition has a password that the operator has yet to set.
func changesPassword(d *state.Draft, s *subject, last, next store.Edition) bool {
	if s.secret == nil || !d.Started() {
		return false
	}
	for key, digest := range next.Keys {
		if digest != last.Keys[key] && custody.IsApplied(d, s.secret, key) {
			return true
		}
	}
	return false
}

// withApplied notes when the operator was first seen to have set the present passwords.
func withApplied(d *state.Draft, s *subject, editions []store.Edition) []store.Edition {
	present := editions[len(editions)-1]
	if !present.Unapplied || s.secret == nil || s.secret.Live == nil {
		return editions
	}
	if db := d.Database; db != nil {
		change := profile.PasswordChange{Secret: s.secret.Live, At: present.Since, Receipt: d.Receipt}
		if !db.Exists() || !db.HasApplied(change) {
			return editions
		}
	}
	present.Unapplied, present.Applied = false, d.Now
	return append(slices.Clone(editions[:len(editions)-1]), present)
}

// restartObstacle gives the cause and the fix, or is "".
func restartObstacle(d *state.Draft, s *subject, pods rollout.Result) string {
	secret := s.secret
	switch {
	case secret == nil || len(s.editions) == 0:
		return ""
	case !secret.IsLoadable(d.Now):
		return fmt.Sprintf("Secret %s/%s is not ready; put that right", d.Set.Namespace, secret.Name)
	case s.present().Unapplied:
		return fmt.Sprintf("the operator of %s has yet to apply the new password; if this lasts, see its log",
			d.Database)
	case isSwapped(secret, pods) || isUnconfirmed(d, secret):
		return fmt.Sprintf("the database may not have the change to Secret %s/%s; see that Secret's message",
			d.Set.Namespace, secret.Name)
	}
	return d.Offers[s.object].RestartObstacle
}

// isSwapped reports whether a Secret has a CA that the database's pods do not have, and will not get
// without a person.
func isSwapped(secret *state.Secret, pods rollout.Result) bool {
	return pods.Condition.Reason == v1alpha1.ReasonConsentNeeded && slices.Contains(pods.Swapped, secret.Name)
}

// isUnconfirmed reports whether someone has changed a password in place that no operator will apply.
func isUnconfirmed(d *state.Draft, secret *state.Secret) bool {
	return !secret.IsOurs() && !secret.IsForPEM() && secret.Outcome.Reason == v1alpha1.ReasonSecretChanged &&
		!slices.ContainsFunc(secret.Keys, func(key credentials.Key) bool {
			return custody.IsApplied(d, secret, key.Name)
		})
}
