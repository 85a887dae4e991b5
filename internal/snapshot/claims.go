package snapshot

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Claims are the resources that target a Secret, by its name.
type Claims map[string][]ownership.Claim

// KindOf returns a kind of claim in any version.
func KindOf(claim ownership.ClaimKind) profile.Kind {
	return profile.Kind{GroupVersionKind: claim.GroupKind().WithVersion(""), Resource: claim.Resource}
}

// ReadClaims returns the claims in a namespace. here lists that namespace, and everywhere the whole
// cluster. It goes on past a kind that cannot be read, and reports only one that is strict.
func ReadClaims(
	ctx context.Context, namespace ownership.Namespace, here, everywhere Lister,
) (claims Claims, unread error) {
	claims = Claims{}
	for _, kind := range ownership.ClaimKinds() {
		var resources []unstructured.Unstructured
		if !kind.ClusterWide {
			var err error
			if resources, err = here.List(ctx, KindOf(kind)); kind.Strict {
				unread = cmp.Or(err, unread)
			}
		}
		if kind.WritesElsewhere() {
			all, _ := everywhere.List(ctx, KindOf(kind))
			isHere := func(resource unstructured.Unstructured) bool { return resource.GetNamespace() == namespace.Name }
			resources = slices.Concat(resources, slices.DeleteFunc(slices.Clone(all), isHere))
		}
		for i := range resources {
			claims.add(namespace, kind.Targets(&resources[i]))
		}
	}
	return claims, unread
}

func (c Claims) add(namespace ownership.Namespace, targets []ownership.Target) {
	for _, target := range targets {
		if claim, claims := target.In(namespace); claims && target.Mode != ownership.WritesNothing {
			c[claim.Secret] = append(c[claim.Secret], claim)
		}
	}
}

// mounts finds what the database's pods have a CSI driver write when they start.
func (l loader) mounts(ctx context.Context) error {
	snap, db := l.snap, l.snap.Database
	for i, entry := range snap.Entries {
		record := snap.Store.Secrets[entry.Name]
		isOnMount := func(claim ownership.Claim) bool { return claim.MountedAs != "" }
		if entry.Spec == nil && (record == nil || !record.History.Ours()) &&
			slices.ContainsFunc(snap.ClaimsOn(entry.Name), isOnMount) {
			// unlisted: Generate is for what nobody else provides.
			snap.Entries[i].Generate, snap.Entries[i].ForFiles = false, false
		}
	}
	for _, kind := range ownership.ClaimKinds() {
		if kind.MountedAs == "" || db == nil {
			continue
		}
		specs := []any{db.Resource.Object["spec"]}
		for _, sibling := range db.Siblings {
			specs = append(specs, sibling.Resource.Object["spec"])
		}
		for _, name := range ownership.Mounted(specs, kind.MountedAs) {
			mounted := kind.Kind + " " + name
			snap.Mounted = append(snap.Mounted, mounted)
			resources, unread := l.source.List(ctx, KindOf(kind))
			isIt := func(resource unstructured.Unstructured) bool { return resource.GetName() == name }
			if unread == nil && !slices.ContainsFunc(resources, isIt) {
				snap.MissingMount = max(snap.MissingMount, mounted)
			}
		}
	}
	return nil
}
