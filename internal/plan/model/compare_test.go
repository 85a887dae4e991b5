package model

import (
	"strings"

	"github.com/certlatch/certlatch/internal/oldplan"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/plan/state"
)

func (w *world) decide(snap *state.Snapshot) *plan.Plan {
	oldplan.Related = func(*state.Snapshot) (others []oldplan.OtherStore) {
		for _, name := range w.storeNames() {
			if owner := strings.TrimSuffix(name, storeSuffix); owner != snap.Set.Name {
				others = append(others, oldplan.OtherStore{Secret: w.secrets[name], Orphaned: w.sets[owner] == nil})
			}
		}
		return others
	}
	return oldplan.Compare(snap, w.now)
}
