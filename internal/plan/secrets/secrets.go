// Package secrets decides each Secret of a set in turn: whether it is right and, if the set writes
// it, what to write. It asks custody what may change, and content what belongs there.
package secrets

import (
	"cmp"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/certificate"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/rotation"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// Result is what the stage has decided, beyond each Secret's own Decision.
type Result struct {
	// Decided has the Secrets in the order in which they were decided.
	Decided []*state.Secret
	// Right is set if every Secret is ready as it is, or comes only with the pods.
	Right bool
	// OfIssuer has the effects of the set's issuer.
	OfIssuer state.Effects
	// SharedCA is zero unless the issuer is a CA in a Secret.
	SharedCA rotation.SharedCA
}

// Decide fills in each Secret's Decision and record, and the CAs and the rotation of the next store.
func Decide(d *state.Draft, newCA bool) Result {
	result := Result{Decided: slices.SortedStableFunc(slices.Values(d.All), byPrecedence), Right: true}
	var reference *state.Secret
	if at := slices.IndexFunc(result.Decided, (*state.Secret).IsMember); at >= 0 {
		reference = result.Decided[at]
	}
	certificates := certificate.NewManager(d, reference)
	certificates.SucceedCA(newCA)

	for _, s := range result.Decided {
		s.Outcome = decide(content.Provider{Draft: d, Certificates: certificates}, s)
		s.Outcome = cmp.Or(awaitPod(d, s), s.Outcome)
		if s.Outcome.Ready() {
			renamed := custody.GuardRename(d, s)
			s.Renamed = renamed.Objects()
			s.Outcome = renamed.And(s.Outcome)
		}
		if s.Outcome.Ready() && s.IsShared() {
			refusal := share.Guard(d, s)
			s.Unshared = refusal.Objects()
			if !s.Outcome.Objects() {
				s.Outcome = cmp.Or(refusal, share.Unreachable(d, s.Spec.ShareWith)).And(s.Outcome)
			}
		}
		custody.Remember(d, s)
		result.Right = result.Right && (s.Outcome.Ready() || s.Outcome.AwaitsPod()) && s.Write == nil
	}

	for _, s := range d.All {
		s.Staged = certificates.IsStaged(s)
	}
	certificates.ForgetPreviousCA()
	result.OfIssuer, result.SharedCA = certificates.Effects, certificates.SharedCA()
	return result
}

// precedence sorts Secrets so that each is decided after those that it depends on. The first of
// these that is true of one Secret and not of another puts it ahead.
var precedence = []func(*state.Secret) bool{
	// A keystore's password may be in another Secret.
	func(s *state.Secret) bool { return !s.HasPEM() },
	// Supplied lists of CAs verify certificates, and generated ones follow them.
	func(s *state.Secret) bool { return s.TLS == nil && !s.IsGenerated() },
	func(s *state.Secret) bool { return s.TLS != nil },
	// Other certificates must not pass for a member's.
	(*state.Secret).IsMember,
	// The first member sets the subject for the rest, so it is the one that is hardest to change:
	// one that someone else issues, then an adopted one, then one whose entry gives a subject.
	func(s *state.Secret) bool { return s.Verdict.Action == ownership.Read || s.From != "" },
	func(s *state.Secret) bool { return s.Verdict.History == ownership.Adopted },
	func(s *state.Secret) bool { return s.IsMember() && s.TLS.Subject.Membership() != "" },
	// A new certificate needs to know if the CA of the existing ones is lost.
	func(s *state.Secret) bool { return s.Live != nil || s.HasStoredData() },
}

func byPrecedence(a, b *state.Secret) int {
	for _, goesFirst := range precedence {
		switch {
		case goesFirst(a) == goesFirst(b):
		case goesFirst(a):
			return -1
		default:
			return 1
		}
	}
	return 0
}

func decide(p content.Provider, s *state.Secret) state.Outcome {
	if why, unread := p.Unread[s.Name]; unread {
		return state.Faulty(v1alpha1.ReasonLimitExceeded, "%s", why)
	}
	if s.Live != nil && s.Live.DeletionTimestamp != nil {
		return state.Waiting(v1alpha1.ReasonWaitingForSecret,
			"it is being deleted; remove its finalizers if this lasts")
	}
	if s.IsRotatedByOperator() {
		custody.LeaveToOperator(p.Draft, s)
		return state.Outcome{}
	}
	switch s.Verdict.Action {
	case ownership.Refuse:
		return state.Faulty(v1alpha1.ReasonOwnershipConflict, "%s", s.Verdict.Why)
	case ownership.Read:
		return read(p, s)
	case ownership.Take:
		if refusal := take(p, s); refusal.Objects() {
			return refusal
		}
	case ownership.Write:
	}
	return write(p, s)
}

// accept judges the data that the database will read, and the type of its Secret.
func accept(p content.Provider, s *state.Secret, data state.Data) state.Outcome {
	verdict := p.Check(s, data)
	s.RecheckAt(verdict.NextChange)
	s.Doubted = verdict.Doubted
	if !verdict.Ready() {
		return verdict.Outcome
	}
	if s.Live != nil && s.TypeRequired && s.Live.Type != s.Type {
		fix := "have its issuer write it anew, or deliver it with from"
		if s.IsOurs() {
			fix = "delete it, and certlatch writes it anew from the store"
		}
		return state.Faulty(v1alpha1.ReasonInvalidSecret,
			"its type is %.100q, and the operator takes only %s; a type cannot change, so %s", s.Live.Type, s.Type, fix)
	}
	s.Accepted = verdict.Bundle
	return verdict.Outcome
}
