package oldplan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Complete decides, fills the orders and decides again, until the plan has none. It saves nothing.
// It ends because nothing is ordered twice.
func Complete(ctx context.Context, snap *Snapshot, now func() time.Time) (*Plan, error) {
	plan, _, err := CompleteSlice(ctx, snap, now, nil, func() bool { return false })
	return plan, err
}

// Progress is what one slice of a set's orders hands to the next. What succeeded is in the store.
type Progress struct {
	set        types.UID
	generation int64
	// failed has the material that turned out to be of no use. Were it made again in every slice,
	// the orders after it would never get their turn.
	failed map[order]material
}

// CompleteSlice is Complete, except that after the first RSA key it postpones the others once isOver
// says so. Their Secrets are pending, as with a remote issuer, and the plan can be carried out.
// earlier may be nil, and the Progress that it returns is nil unless something was postponed.
func CompleteSlice(ctx context.Context, snap *Snapshot, now func() time.Time, earlier *Progress, isOver func() bool) (*Plan, *Progress, error) {
	snap.made = map[order]material{}
	if earlier != nil && earlier.set == snap.Set.UID && earlier.generation == snap.Set.Generation {
		maps.Copy(snap.made, earlier.failed)
	}
	var begun, postponed bool
	for ctx.Err() == nil {
		plan := Decide(snap, now())
		switch {
		case plan.HasOrders():
		case postponed:
			// One restart is to load all the new certificates.
			plan.Restart = ""
			return plan, progressOf(snap, plan), nil
		default:
			return plan, nil, nil
		}
		for _, order := range slices.SortedFunc(maps.Keys(plan.orders), func(a, b order) int { return cmp.Compare(a.secret, b.secret) }) {
			if order.isSlow && begun && isOver() {
				snap.made[order], postponed = material{postponed: true}, true
				continue
			}
			filling = order.secret
			seed(order.secret, order.what == "authority")
			data, err := plan.orders[order](ctx, now)
			snap.made[order] = material{data: data, err: err}
			begun = begun || order.isSlow
		}
	}
	return nil, nil, ctx.Err()
}

func progressOf(snap *Snapshot, plan *Plan) *Progress {
	failed := maps.Clone(snap.made)
	maps.DeleteFunc(failed, func(o order, made material) bool {
		return !o.isSlow || made.postponed || plan.decision.byName[o.secret].result.reason != v1alpha1.ReasonIssuerFailed
	})
	return &Progress{set: snap.Set.UID, generation: snap.Set.Generation, failed: failed}
}
