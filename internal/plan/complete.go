package plan

import (
	"context"
	"time"
)

// Complete decides, fills the orders and decides again, until the plan has none. It saves nothing.
// It ends because nothing is ordered twice.
func Complete(ctx context.Context, snap *Snapshot, now func() time.Time) (*Plan, error) {
	snap.made = map[order]material{}
	for ctx.Err() == nil {
		plan := Decide(snap, now())
		if !plan.HasOrders() {
			return plan, nil
		}
		for order, recipe := range plan.orders {
			data, err := recipe(ctx, now)
			snap.made[order] = material{data, err}
		}
	}
	return nil, ctx.Err()
}
