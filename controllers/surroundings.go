package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/snapshot"
	"github.com/certlatch/certlatch/internal/store"
)

// surroundings stand for all that wakes a set, besides itself and the Secrets and ConfigMaps that it
// names. A new watch needs its counterpart here. They are taken before the set is read, so that any
// change which the plan may have missed makes them differ.
type surroundings []string

// surroundingsOf returns nil for a set that is always read in full: one that is held, or that depends on
// other sets or on ServiceAccounts.
func (r *secretSetReconciler) surroundingsOf(
	ctx context.Context, set *v1alpha1.SecretSet, namespace *corev1.Namespace, woken time.Time,
) surroundings {
	if isHeld(set) || len(share.Givers(set))+len(share.Recipients(set)) > 0 || snapshot.ReadsAccounts(set) {
		return nil
	}
	s := r.sourceOf(evidence{reader: r.cached, since: woken}, set, namespace)
	refusal, err := s.sharingRefusal(ctx)
	if err != nil {
		return nil
	}
	around := surroundings{fmt.Sprint(r.settings, refusal, s.gate.Labelled, s.gate.Covered)}
	claims, err := s.Claims(ctx)
	if err != nil {
		return nil
	}
	// Many sets may have one issuer.
	ofIssuer := snapshot.WantedBy(set, nil, nil).Shared.Secrets
	for _, name := range sets.List(sets.New(snapshot.NamedBy(set).Secrets...)) {
		if !slices.Contains(ofIssuer, name) && !s.isAlone(ctx, snapshot.BySecret, name) {
			return nil
		}
		around = append(around, name)
		for _, claim := range claims[name] {
			around = append(around, claim.String())
		}
	}
	if db := profile.Of(set); db != "" {
		more, err := s.surroundingsOfDatabase(ctx, db)
		if err != nil || !s.isAlone(ctx, snapshot.ByDatabase, string(db)) {
			return nil
		}
		around = append(around, more...)
	}
	slices.Sort(around)
	return around
}

// isAlone reports whether an index has no other set, and no other set's store, under a value.
func (s clusterSource) isAlone(ctx context.Context, by snapshot.Index, value string) bool {
	others, unlisted := s.SetsIn(ctx, s.set.Namespace, by, value)
	stores, err := s.Stores(ctx, by, value)
	return unlisted == nil && err == nil &&
		!slices.ContainsFunc(others, func(other *v1alpha1.SecretSet) bool { return other.Name != s.set.Name }) &&
		!slices.ContainsFunc(stores, func(name string) bool { return name != store.Name(s.set.Name) })
}

func (s clusterSource) surroundingsOfDatabase(ctx context.Context, db profile.ID) (surroundings, error) {
	p, around := db.Profile(), surroundings{s.standingOf(db)}
	add := func(object metav1.Object) { around = append(around, object.GetName()+"@"+object.GetResourceVersion()) }
	for _, policy := range gate.PoliciesOf(p) {
		installed, err := s.HasPolicy(ctx, policy)
		if err != nil {
			return nil, err
		}
		around = append(around, fmt.Sprint(policy, installed))
	}
	resource, err := s.r.kinds.get(ctx, s.r.cached, p.OwnKind(), s.key(db.Name()))
	if err != nil {
		return nil, err
	}
	if resource != nil {
		add(resource)
		for _, kind := range p.Read(resource).Consults() {
			consulted, err := s.List(ctx, kind)
			if err != nil {
				return nil, err
			}
			for i := range consulted {
				around = append(around, fmt.Sprint(consulted[i].GetUID(), consulted[i].GetGeneration()))
			}
		}
	}
	for _, by := range []client.MatchingFields{{byParent: db.Name()}, {bySetLabel: s.set.Name}} {
		workloads, err := listUnstructured(ctx, s.r.cached, statefulSetKind, s.here(), by)
		if err != nil {
			return nil, err
		}
		for i := range workloads {
			add(&workloads[i])
			around = append(around, s.standingOf(statefulSetID(workloads[i].GetName())))
		}
	}
	volumes, err := listMetadata(ctx, s.r.cached, volumeKind, s.here())
	for i := range volumes {
		if profile.MayOwn(db, &volumes[i]) {
			add(&volumes[i])
		}
	}
	return around, err
}

// standingOf leaves out the freeze, which matters only to a set that is held. It ends just after the set
// has settled, and would outdate every digest.
func (s clusterSource) standingOf(db profile.ID) string {
	standing := s.gate.Of(db)
	standing.Frozen = false
	return fmt.Sprint(standing)
}
