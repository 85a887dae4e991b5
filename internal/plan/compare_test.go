package plan_test

import (
	"maps"
	"slices"

	"github.com/certlatch/certlatch/internal/oldplan"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

func (w *world) decide(snap *state.Snapshot) *plan.Plan {
	oldplan.Seed(w.t)
	oldplan.Related = func(*state.Snapshot) (others []oldplan.OtherStore) {
		for _, name := range slices.Sorted(maps.Keys(w.secrets)) {
			if set, isStore := store.SetOf(name); isStore && set != w.set.Name {
				others = append(others, oldplan.OtherStore{Secret: w.secrets[name], Orphaned: true})
			}
		}
		return others
	}
	defer func() {
		if cause, ok := recover().(oldplan.Disagreement); ok {
			w.t.Fatal(cause)
		}
	}()
	return oldplan.Compare(snap, w.now)
}
