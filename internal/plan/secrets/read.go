package secrets

import (
	"cmp"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// read checks a Secret that someone else writes, and notices when it changes under the database.
func read(p content.Provider, s *state.Secret) state.Outcome {
	custody.LeaveToOthers(s)
	if lost := custody.GuardEncryptionKey(p.Draft, s); lost.Objects() {
		return lost
	}
	switch {
	case s.Live == nil && s.Verdict.History == ownership.HandedOver:
		return p.Absent(s.Name, "it was handed over to another writer, which must create it")
	case s.Live == nil:
		return p.Absent(s.Name, s.WaitHint)
	}
	verdict := accept(p, s, s.Live.Data)
	if !verdict.Ready() {
		return verdict
	}
	if unfit := cmp.Or(custody.GuardTakeover(p.Draft, s), checkLabels(s)); !unfit.Ready() {
		return unfit.And(verdict)
	}
	if recreated := custody.GuardRecreated(p.Draft, s); recreated.Objects() {
		return recreated.And(verdict)
	}
	if objection := custody.AcceptExternal(p.Draft, s); objection.Objects() {
		return objection.And(verdict)
	}
	if !verdict.Objects() {
		verdict = checkLabels(s).And(verdict)
	}
	if (p.Gate.Labelled || p.Gate.Covered) && ownership.Protected(s.Live, p.Set.Name) {
		return state.Warning(v1alpha1.ReasonOwnershipConflict,
			"certlatch no longer writes it, but the gate still refuses other writers; annotate it %s=external",
			v1alpha1.OwnerAnnotation).And(verdict)
	}
	return verdict
}

// checkLabels objects to somebody else's Secret that is missing labels which its operator goes by.
func checkLabels(s *state.Secret) state.Outcome {
	var missing []string
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		want := s.Labels[key]
		if have, present := s.Live.Labels[key]; !present || (want != "" && have != want) {
			missing = append(missing, key+"="+want)
		}
	}
	if s.Unlabelled == "" || len(missing) == 0 {
		return state.Outcome{}
	}
	outcome := state.Faulty(v1alpha1.ReasonLabelMissing,
		"%s; have its writer label it %s, or deliver it with from", s.Unlabelled, finding.List(missing))
	if s.LabelsRequired {
		return outcome
	}
	return outcome.AsWarning()
}
