package snapshot

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// crossSite finds the Secrets that must agree with another site's, and that the set may write all the
// same. A site that hands the lead to another must not lose the renewal and the guard of what it runs on.
func (l loader) crossSite(ctx context.Context) error {
	snap := l.snap
	isCrossSite := func(need profile.Need) bool { return need.CrossSite }
	if snap.Database == nil || !slices.ContainsFunc(snap.Database.Needs, isCrossSite) {
		return nil
	}
	own, err := l.servedByTheSet(ctx)
	snap.Database = snap.Database.KeepingOwn(func(need profile.Need) bool {
		// The other site can have the same issuer, but never the built-in CA.
		return own.Has(need.Secret) || (need.TLS != nil && snap.Set.Spec.Issuer != nil)
	})
	return err
}

// servedByTheSet names the Secrets that the set writes and a database has started on. Without a store it
// goes by their labels, which it otherwise must not: a copy from the other site may have those too.
func (l loader) servedByTheSet(ctx context.Context) (sets.Set[string], error) {
	own := sets.New[string]()
	stored, err := l.source.Secret(ctx, store.Name(l.snap.Set.Name))
	switch {
	case err != nil:
		return nil, err
	case stored != nil:
		// A later step reports any damage.
		if content, damage := store.Decode(stored); damage == nil {
			for name, record := range content.Secrets {
				if record.Served && record.History.Ours() {
					own.Insert(name)
				}
			}
		}
	case l.snap.HasData():
		for _, need := range l.snap.Database.Needs {
			secret, err := l.source.Secret(ctx, need.Secret)
			if err != nil {
				return nil, err
			}
			if secret != nil && ownership.SetOf(secret) != "" {
				own.Insert(need.Secret)
			}
		}
	}
	return own, nil
}
