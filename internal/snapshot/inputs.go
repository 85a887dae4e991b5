package snapshot

import (
	"cmp"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer/backend"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
)

// Names are the SourceKeys of Secrets and ConfigMaps. They may repeat.
type Names struct{ Secrets, ConfigMaps []string }

// Wanted names the objects that a set reads.
type Wanted struct {
	// Shared are those of its issuer and its trust bundle, which are few and serve every entry.
	Shared          Names
	OfEntries       Names
	ServiceAccounts []string
}

// All joins Shared and OfEntries.
func (w Wanted) All() Names {
	return Names{
		Secrets:    slices.Concat(w.Shared.Secrets, w.OfEntries.Secrets),
		ConfigMaps: slices.Concat(w.Shared.ConfigMaps, w.OfEntries.ConfigMaps),
	}
}

// WantedBy names what a set reads in its own namespace. With no database and no entries, that is what
// the spec names besides its entries' Secrets and their sources.
func WantedBy(set *v1alpha1.SecretSet, db *profile.Database, entries []state.Entry) (w Wanted) {
	described := backend.Describe(set.Spec.Issuer)
	w.Shared.Secrets, w.Shared.ConfigMaps = state.TrustObjects(described.Trust...)
	w.Shared.Secrets = slices.Concat(described.Secrets, w.Shared.Secrets)
	if bundle := set.Spec.TrustBundle; bundle != nil {
		w.Shared.ConfigMaps = append(w.Shared.ConfigMaps, string(bundle.Name))
	}

	var trust []*v1alpha1.TrustSource
	for _, entry := range set.Spec.Secrets {
		if entry.From != nil {
			trust = append(trust, entry.From.Trust)
		}
	}
	w.OfEntries.Secrets, w.OfEntries.ConfigMaps = state.TrustObjects(trust...)
	for _, entry := range entries {
		w.OfEntries.Secrets = append(w.OfEntries.Secrets, entry.Name)
		if entry.From != "" && !state.IsForeign(entry.From) {
			w.OfEntries.Secrets = append(w.OfEntries.Secrets, entry.From)
		}
	}

	if described.ServiceAccount != "" {
		w.ServiceAccounts = []string{described.ServiceAccount}
	}
	if db != nil && content.ReadsAccounts(set) {
		// A pull secret is often linked to default, whatever the pods run as.
		w.ServiceAccounts = append(w.ServiceAccounts, "default")
		for _, pod := range db.Pods {
			w.ServiceAccounts = append(w.ServiceAccounts, cmp.Or(pod.ServiceAccount, "default"))
		}
	}
	return w
}

// NamedBy returns all that a set is known to read or write, without a look at its database. Only
// its status knows the unlisted Secrets.
func NamedBy(set *v1alpha1.SecretSet) Names {
	names := WantedBy(set, nil, nil).All()
	for _, entry := range set.Spec.Secrets {
		names.Secrets = append(names.Secrets, string(entry.Name))
		if from := entry.From; from != nil && !state.IsForeign(state.SourceKey(set, from.Namespace, from.Name)) {
			names.Secrets = append(names.Secrets, string(from.Name))
		}
	}
	for _, secret := range set.Status.Secrets {
		names.Secrets = append(names.Secrets, secret.Name)
	}
	return names
}

// ReadsAccounts reports whether a set may read any ServiceAccount.
func ReadsAccounts(set *v1alpha1.SecretSet) bool {
	return backend.Describe(set.Spec.Issuer).ServiceAccount != "" || content.ReadsAccounts(set)
}
