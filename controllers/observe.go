package controllers

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// observation is a snapshot, and what is needed to write the store back.
type observation struct {
	plan.Snapshot
	// storeSecret is nil if the set has no store of its own yet.
	storeSecret *corev1.Secret
	// hasOrdersLeft is set if some of the set's RSA keys are left to its next slice.
	hasOrdersLeft bool
	evidence
}

// evidence says where databases, workloads, volumes and claims are read. Whatever a set names is read live.
type evidence struct {
	reader client.Reader
	isLive bool
	// since is the time after which a read must have begun.
	since time.Time
}

func (e evidence) notBefore(t time.Time) evidence {
	if t.After(e.since) {
		e.since = t
	}
	return e
}

// observe does every read of a reconcile. It stops at the first fault of the set as a whole.
func (r *secretSetReconciler) observe(ctx context.Context, from evidence, set *v1alpha1.SecretSet, namespace *corev1.Namespace) (*observation, error) {
	seen := &observation{Snapshot: plan.Snapshot{Set: set, Gate: gate.Read(namespace)}, evidence: from}
	seen.IssuerRefusal = r.config.issuerRefusal(set)
	seen.Answers = r.signing.answers(client.ObjectKeyFromObject(set))
	for _, step := range []func(context.Context, *observation) error{
		r.observeDatabase, r.observeSeniority, r.observeFreeze, r.observeSecrets, r.observeStore, r.observeRivals, r.observeMembers,
	} {
		if err := step(ctx, seen); err != nil || seen.Fault != nil {
			return seen, err
		}
	}
	return seen, nil
}

// observeSeniority finds whether another set has the database. The oldest set with a store for it
// has it, and failing that the oldest: ages can tie, and a newcomer must not win on its name.
func (r *secretSetReconciler) observeSeniority(ctx context.Context, seen *observation) error {
	if seen.Database == nil {
		return nil
	}
	database := seen.Database.String()
	sets, err := listSets(ctx, r.cached, client.InNamespace(seen.Set.Namespace), client.MatchingFields{byDatabase: database})
	if err != nil || len(sets) < 2 {
		return err
	}
	slices.SortFunc(sets, func(a, b v1alpha1.SecretSet) int { return ownership.BySeniority(&a, &b) })
	senior := sets[0].Name
	for _, set := range sets {
		secret, err := r.readSecret(ctx, set.Namespace, store.Name(set.Name))
		if err != nil {
			return err
		}
		if secret != nil && store.Summarize(secret).Database == database {
			senior = set.Name
			break
		}
	}
	if senior != seen.Set.Name {
		seen.Fault = plan.DuplicateFault(seen.Database, senior)
	}
	return nil
}

func (r *secretSetReconciler) observeSecrets(ctx context.Context, seen *observation) (err error) {
	var invalid error
	if seen.Entries, invalid = plan.Entries(seen.Set, seen.Database); invalid != nil {
		seen.Fault = plan.SpecFault(invalid)
		return nil
	}
	if err := r.observeInputs(ctx, seen); err != nil {
		return err
	}
	seen.ServiceAccounts, err = readAll[corev1.ServiceAccount](ctx, r.live, seen.Set.Namespace, plan.Accounts(seen.Set, seen.Database))
	return err
}

// observeRivals finds whoever else may write the set's Secrets.
func (r *secretSetReconciler) observeRivals(ctx context.Context, seen *observation) error {
	found, err := r.claims.get(seen.evidence, seen.Set.Namespace, func() (claims, error) { return r.readClaims(ctx, seen.reader, seen.Set.Namespace), nil })
	if err != nil {
		return err
	}
	seen.UnknownClaims = found.unknown
	for name := range seen.Secrets {
		seen.Claims = append(seen.Claims, found.bySecret[name]...)
	}
	slices.SortFunc(seen.Claims, func(a, b ownership.Claim) int { return cmp.Compare(a.String(), b.String()) })

	for _, entry := range seen.Entries {
		sets, err := listSets(ctx, r.cached, client.InNamespace(seen.Set.Namespace), client.MatchingFields{bySecret: entry.Name})
		if err != nil {
			return err
		}
		for i := range sets {
			if sets[i].Name != seen.Set.Name {
				seen.Others = append(seen.Others, &sets[i])
			}
		}
	}
	return nil
}

// claims are those of a namespace.
type claims struct {
	bySecret map[string][]ownership.Claim
	// unknown says why there may be more, or is "".
	unknown string
}

func (r *secretSetReconciler) readClaims(ctx context.Context, reader client.Reader, namespace string) claims {
	found := claims{bySecret: map[string][]ownership.Claim{}}
	for _, kind := range ownership.ClaimKinds() {
		resources, err := r.kinds.list(ctx, reader, kind.WithVersion(""), kind.Resource, namespace)
		if err != nil {
			found.unknown = err.Error()
		}
		for i := range resources {
			claim := kind.Read(&resources[i])
			found.bySecret[claim.Secret] = append(found.bySecret[claim.Secret], claim)
		}
	}
	return found
}
