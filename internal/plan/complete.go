package plan

import (
	"context"
	"fmt"
	"time"

	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/pkg/store"
)

// Complete decides, fills the orders and decides again, until the plan has none. It adds what it
// makes to the snapshot, and saves nothing. It ends because nothing is ordered twice.
func Complete(ctx context.Context, snap *Snapshot, now func() time.Time) (*Plan, error) {
	snap.made = map[order]material{}
	for {
		plan := Decide(snap, now())
		if !plan.HasOrders() {
			return plan, nil
		}
		if request := plan.newAuthority; request != nil {
			if err := snap.makeAuthority(request, now()); err != nil {
				return nil, fmt.Errorf("making the built-in CA: %w", err)
			}
		}
		for order, recipe := range plan.orders {
			data, err := recipe(ctx, now)
			snap.made[order] = material{data, err}
		}
	}
}

func (s *Snapshot) makeAuthority(request *pki.Request, now time.Time) (err error) {
	if s.Authority, err = pki.NewAuthority(request.Subject, request.Key, now); err != nil {
		return err
	}
	s.Store.Authority = &store.Authority{}
	s.Store.Authority.Certificate, s.Store.Authority.Key, err = s.Authority.Encode()
	return err
}
