package plan

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
)

// After returns the snapshot as it is once the plan has been carried out. saved is the store's Secret.
func (p *Plan) After(snap *state.Snapshot, saved *corev1.Secret) *state.Snapshot {
	after, set := *snap, *snap.Set
	set.Status = p.Status
	after.Set, after.Store, after.StoreSecret = &set, p.Store, saved
	if p.Store.Authority != snap.Store.Authority {
		after.Authority = p.Store.Authority.Open()
	}
	after.Secrets, after.ConfigMaps = maps.Clone(snap.Secrets), maps.Clone(snap.ConfigMaps)
	for _, secret := range p.Secrets {
		after.Secrets[secret.Name] = secret
	}
	if p.TrustBundle != nil {
		after.ConfigMaps[p.TrustBundle.Name] = p.TrustBundle
	}
	return &after
}

// Settles reports whether the plan leaves nothing to do until a time, or until an object changes whose
// changes are watched. after is the result of After. The time is zero for ever.
func (p *Plan) Settles(after *state.Snapshot, now time.Time) (until time.Time, settles bool) {
	if !p.isCalm() || !looksSettled(p.Status) || len(after.Neighbours)+len(after.Predecessors) > 0 ||
		after.UnknownClaims != "" || after.ReadersAreInDoubt() || after.Receipt != nil ||
		(after.Database != nil && after.PodsAreInDoubt()) {
		return time.Time{}, false
	}
	// Pods are not read for a settled set.
	after.Members, after.Readers = nil, nil
	next := Decide(after, now, state.DryRun{})
	if !next.isCalm() || len(next.Secrets)+len(next.Events) > 0 || next.TrustBundle != nil ||
		!equality.Semantic.DeepEqual(next.Status, p.Status) {
		return time.Time{}, false
	}
	_, differs, err := after.Encode(next.Store)
	return next.Recheck, !differs && err == nil
}

// isCalm reports whether the plan does no more than write the set's own objects.
func (p *Plan) isCalm() bool {
	return p.Store != nil && !p.Releases && !p.Generating && !p.NeedsReaders && p.Restart == "" &&
		len(p.Marks)+len(p.Reloads)+len(p.Restarts)+len(p.Requests) == 0
}

func looksSettled(status v1alpha1.SecretSetStatus) bool {
	isAmiss := func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue }
	return status.Freeze == nil && status.Rotation == nil && len(status.Readers) == 0 &&
		meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) &&
		!slices.ContainsFunc(status.Conditions, isAmiss)
}
