package model

import (
	"github.com/certlatch/certlatch/internal/oldplan"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
)

func (w *world) decide(snap *state.Snapshot) *plan.Plan {
	oldplan.Related = func(old *oldplan.Snapshot) []oldplan.OtherStore {
		return old.RelatedStores(w.secrets, func(set string) bool { return w.sets[set] != nil })
	}
	return oldplan.Compare(snap, w.now)
}
