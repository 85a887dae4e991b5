package plan_test

import (
	"github.com/certlatch/certlatch/internal/oldplan"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
)

func (w *world) decide(snap *state.Snapshot) *plan.Plan {
	oldplan.Seed(w.t)
	oldplan.Related = func(old *oldplan.Snapshot) []oldplan.OtherStore {
		return old.RelatedStores(w.secrets, func(string) bool { return false })
	}
	defer func() {
		if cause, ok := recover().(oldplan.Disagreement); ok {
			w.t.Fatal(cause)
		}
	}()
	return oldplan.Compare(snap, w.now)
}
