// Package snapshot reads all that the plan of a SecretSet depends on. The controller, check and
// doctor all load through it, so they cannot disagree on what there is.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/issuer/backend"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Load stops at the first fault of the set as a whole. With an error, it still returns what it has read.
func Load(ctx context.Context, source Source, set *v1alpha1.SecretSet) (*state.Snapshot, error) {
	l := loader{source, &state.Snapshot{Set: set, Gate: source.Gate(), Issuer: backend.Describe(set.Spec.Issuer)}}
	l.snap.ReloadTime = state.DefaultReloadTime
	for _, step := range []func(context.Context) error{
		l.database, l.seniority, l.freeze, l.crossSite, l.inputs, l.stores, l.rivals, l.mounts, l.roles,
		l.members, l.receivers, l.relays, l.peers, l.receipt, l.readers,
	} {
		if err := step(ctx); err != nil || l.snap.Fault != nil {
			return l.snap, err
		}
	}
	return l.snap, nil
}

// loader fills in a snapshot, a part with each of its steps.
type loader struct {
	source Source
	snap   *state.Snapshot
}

func (l loader) database(ctx context.Context) error {
	snap, ref := l.snap, l.snap.Set.Spec.Database
	if ref == nil {
		return nil
	}
	p, err := profile.Find(*ref)
	if unsupported, ok := errors.AsType[*profile.Unsupported](err); ok {
		snap.Fault = state.InvalidSpec(unsupported.Field, unsupported.Problem)
		return nil
	}
	db, err := l.source.Database(ctx, p, ref.Name)
	if err != nil {
		return err
	}
	if db == nil {
		db = p.Expect(snap.Set.Namespace, ref.Name)
	}
	if p.HasSiblings() {
		labelled, err := l.source.Labelled(ctx, snap.Set.Name)
		if err != nil {
			return err
		}
		db = db.WithSiblings(labelled)
	}
	workloads, err := l.source.Workloads(ctx, db)
	if err != nil {
		return err
	}
	volumes, err := l.source.Volumes(ctx, db)
	if err != nil {
		return fmt.Errorf("listing volumes: %w", err)
	}
	for _, policy := range gate.PoliciesOf(p) {
		switch installed, err := l.source.HasPolicy(ctx, policy); {
		case err != nil:
			return err
		case !installed:
			snap.MissingPolicy = cmp.Or(snap.MissingPolicy, policy)
		}
	}
	snap.Database = db
	snap.Volumes = db.Volumes(volumes)
	snap.Presence = db.Presence(workloads, volumes, snap.Gate.Open(db))

	var restores []unstructured.Unstructured
	if p.RestoreKind != nil {
		restores, err = l.source.List(ctx, *p.RestoreKind)
	}
	// A restore matters only to a database that has no data yet.
	if err != nil && !snap.HasData() {
		return err
	}
	snap.Presence.Restore = db.Restore(restores)
	if db.Fault != nil {
		message := fmt.Sprintf("%s cannot be read: %v; correct that resource", db, db.Fault)
		snap.Fault = &state.Fault{Reason: v1alpha1.ReasonInvalidDatabase, Message: message}
	}
	return nil
}

// seniority finds whether another set has the database. The oldest set with a store for it has it,
// and failing that the oldest: ages can tie, and a newcomer must not win on its name.
func (l loader) seniority(ctx context.Context) error {
	set, db := l.snap.Set, l.snap.Database
	if db == nil {
		return nil
	}
	rivals, err := l.otherSets(ctx, ByDatabase, string(db.ID()))
	if err != nil || len(rivals) == 0 {
		return err
	}
	byAge := slices.SortedFunc(slices.Values(append(rivals, set)), ownership.BySeniority)
	senior := byAge[0]
	for _, candidate := range byAge {
		secret, err := l.source.Secret(ctx, store.Name(candidate.Name))
		if err != nil {
			return err
		}
		if secret != nil && store.Summarize(secret).Database == db.ID() {
			senior = candidate
			break
		}
	}
	if senior != set {
		l.snap.Fault = state.InvalidSpec("spec.database", fmt.Sprintf(
			"SecretSet %s has %s already, and a database has only one set; delete one of the two", senior.Name, db))
		l.snap.Fault.Reason = v1alpha1.ReasonDuplicateDatabase
	}
	return nil
}

func (l loader) otherSets(ctx context.Context, by Index, value string) ([]*v1alpha1.SecretSet, error) {
	found, err := l.source.SetsIn(ctx, l.snap.Set.Namespace, by, value)
	return slices.DeleteFunc(slices.Clone(found), l.isOwn), err
}

func (l loader) isOwn(set *v1alpha1.SecretSet) bool { return set.Name == l.snap.Set.Name }

// freeze finds out whether a held database's freeze is in force. It must come before the Secrets are read.
func (l loader) freeze(ctx context.Context) (err error) {
	snap, db := l.snap, l.snap.Database
	if db == nil || db.OptedOut != "" || snap.Gate.Open(db) || (snap.Gate.Frozen(db) && l.source.IsFrozen(db)) {
		return nil
	}
	snap.FreezeUnconfirmed, err = l.source.HasPolicy(ctx, gate.FreezePolicyName)
	return err
}

func (l loader) inputs(ctx context.Context) (err error) {
	snap := l.snap
	snap.Entries, snap.Fault = content.Entries(snap.Set, snap.Database)
	if snap.Fault == nil {
		wanted := WantedBy(snap.Set, snap.Database, snap.Entries)
		l.offers(ctx, &wanted)
		snap.Inputs, err = l.source.Inputs(ctx, wanted)
	}
	return err
}

// rivals finds whoever else may write the set's Secrets.
func (l loader) rivals(ctx context.Context) error {
	snap := l.snap
	claims, unread := l.source.Claims(ctx)
	if unread != nil {
		snap.UnknownClaims = unread.Error()
	}
	for name := range snap.Secrets {
		snap.Claims = append(snap.Claims, claims[name]...)
	}
	slices.SortFunc(snap.Claims, func(a, b ownership.Claim) int { return cmp.Compare(a.String(), b.String()) })
	for _, entry := range snap.Entries {
		others, err := l.otherSets(ctx, BySecret, entry.Name)
		if err != nil {
			return err
		}
		snap.Others = append(snap.Others, others...)
	}
	return nil
}

// roles works out those of the Secrets that nothing describes.
func (l loader) roles(context.Context) error {
	snap := l.snap
	for i, entry := range snap.Entries {
		snap.Entries[i] = content.Infer(entry, snap.Database, snap.Secrets[entry.Name], snap.ClaimsOn(entry.Name))
	}
	return nil
}

// members reads the database's pods, which a settled set can do without.
func (l loader) members(ctx context.Context) (err error) {
	if db := l.snap.Database; db != nil && db.Exists() && (l.snap.PodsAreInDoubt() || l.snap.HasLeftAKey()) {
		l.snap.Members, err = l.source.Members(ctx, db)
	}
	return err
}
