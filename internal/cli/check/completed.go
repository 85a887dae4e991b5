package check

import (
	"slices"

	"github.com/certlatch/certlatch/internal/nearname"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/report"
)

// completedByOperator returns a Secret in git that leaves some of its keys to the operator, or nil. A tool that
// writes a Secret would remove those again, and a key that is like a missing one is a slip.
func (it *subject) completedByOperator(entry state.Entry) *supply {
	supplies := it.namespace.supplies[entry.Name]
	completes := slices.ContainsFunc(it.needsOf(entry.Name), func(n profile.Need) bool { return n.Completed })
	if it.set != nil || !completes || len(supplies) != 1 || !supplies[0].inGit() {
		return nil
	}
	data, needed := supplies[0].secret.Data, it.neededKeys(entry.Name)
	missing := slices.DeleteFunc(slices.Clone(needed), func(key string) bool { return len(data[key]) > 0 })
	if len(missing) == 0 || len(missing) == len(needed) {
		return nil
	}
	for key := range data {
		isLike := func(other string) bool { return nearname.IsLike(key, other) }
		if !slices.Contains(needed, key) && slices.ContainsFunc(missing, isLike) {
			return nil
		}
	}
	return supplies[0]
}

// checkLiterals judges the values that a supply spells out, whatever it lacks.
func (it *subject) checkLiterals(entry state.Entry, s *supply) []report.Finding {
	outcome := it.promised.CheckPart(entry.Name, literalsIn(entry, s.literals))
	if !outcome.Objects() {
		return nil
	}
	return []report.Finding{s.locate(it.fault(gravityOf(outcome), entry, outcome))}
}
