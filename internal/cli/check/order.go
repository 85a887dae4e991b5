package check

import (
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/cli/order"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/report"
)

// checkOrder reports what is applied only once the database or the set that waits for it is healthy.
func (in *Input) checkOrder(it *subject) (findings []report.Finding) {
	if it.set == nil || it.Fault != nil {
		return nil
	}
	set, told := order.SetRef(it.Set), map[order.Ref]bool{}
	check := func(waiter order.Ref, needs []order.Ref) {
		backlog := in.order.Behind(waiter)
		for _, need := range needs {
			if circle := backlog.Circle(need); circle != nil && !told[need] {
				told[need] = true
				at := in.manifests[need]
				findings = append(findings, circle.Finding().At(at.File, at.Line("")))
			}
		}
	}
	if db := it.Database; it.database != nil && it.namespace.Gate.Holds(db) {
		// Without the label, a database that is applied before its set is not held.
		if waiter := order.DatabaseRef(db); !it.namespace.lacksLabel || in.order.Behind(waiter).Circle(set) == nil {
			check(waiter, append(it.needs(it.Entries), set))
		}
	}
	// Until its database arrives, a set waits only for what it lists.
	check(set, it.needs(slices.DeleteFunc(slices.Clone(it.Entries), func(e state.Entry) bool { return e.Spec == nil })))
	return findings
}

// needs returns what must be applied before some of the set's entries are ready.
func (it *subject) needs(entries []state.Entry) (needs []order.Ref) {
	for _, input := range order.Inputs(it.Set, entries) {
		if input.GroupKind == secretKind {
			needs = append(needs, it.namespace.writersOf(input.Name)...)
		} else {
			needs = append(needs, input)
		}
	}
	return needs
}

// writersOf returns the manifests that give a Secret its data, and the issuers and stores of those.
func (n *namespace) writersOf(secret string) (writers []order.Ref) {
	for _, s := range n.supplies[secret] {
		if s.claim != nil || s.inGit() {
			writers = append(writers, order.RefOf(&s.Unstructured))
		}
		if provider, found := order.Provider(&s.Unstructured); found {
			writers = append(writers, provider)
		}
	}
	if !n.HasWriter(secret) {
		return writers
	}
	writes := func(s v1alpha1.SecretStatus) bool { return s.Name == secret && s.Owner == v1alpha1.OwnerCertlatch }
	for _, set := range n.sets {
		if slices.ContainsFunc(set.Status.Secrets, writes) {
			writers = append(writers, order.SetRef(set))
		}
	}
	return writers
}
