package rollout

import (
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// hasNewCredentials reports whether the store is about to accept, on an override, another value for a
// credential that no operator applies. The pods keep the old one until they restart.
func hasNewCredentials(d *state.Draft) bool {
	db := d.Database
	if db == nil || db.Profile.Rollout.Field == nil {
		return false
	}
	return slices.ContainsFunc(d.All, func(s *state.Secret) bool {
		before := d.Store.Secrets[s.Name]
		if before == nil || !db.Loads(s.Name) || !d.IsOverridden(d.LastStatus(s.Name).OverrideToken) {
			return false
		}
		for key, pin := range before.Pins {
			old, next := before.Fingerprint(key), s.Record.Fingerprint(key)
			if pin == store.PinFixed && old != "" && next != "" && old != next {
				return true
			}
		}
		return false
	})
}

// withNewCredentials begins a new revision that no pod has, whatever its certificates. Pods show
// its name, so that must not depend on the credentials.
func withNewCredentials(d *state.Draft, r *store.Rollout) *store.Rollout {
	earlier := slices.Clone(r.Earlier)
	for i := range earlier {
		earlier[i].Intact = time.Time{}
	}
	revision := nameRevision(fmt.Append(nil, r.Revision, d.Now.UnixNano()))
	return &store.Rollout{Secrets: r.Secrets, Revision: revision, Trust: r.Trust, Earlier: earlier}
}

// followsOnlyCredentials reports whether a rollout was begun for a database that reads no certificate.
func followsOnlyCredentials(d *state.Draft, r *store.Rollout) bool {
	return d.Database != nil && r != nil && len(r.Secrets) == 0 && r.Revision != ""
}
