package order

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// want is something that has not arrived. A cluster shows only the names of what is still in git, so
// an object may be known to provide it, or just be of a kind that could.
type want struct {
	words string
	is    []Ref
	kinds []schema.GroupKind
}

// OfDatabase returns the circle that keeps a held database from getting a set, if there is one.
func (c *Cluster) OfDatabase(ctx context.Context, db *profile.Database) []Circle {
	if db.Parent.Name != "" {
		// It waits for its parent, and not for a set.
		return nil
	}
	ref := DatabaseRef(db)
	set := want{"a SecretSet", []Ref{{setKind, ref.Namespace, cmp.Or(db.Set, ref.Name)}}, []schema.GroupKind{setKind}}
	return c.circles(ctx, c.backlogs(ctx, ref), set)
}

// OfSet returns the circles that keep a set from getting what its status says that it waits for.
func (c *Cluster) OfSet(ctx context.Context, set *v1alpha1.SecretSet) []Circle {
	entries := awaitedEntries(set)
	if len(entries) == 0 {
		return nil
	}
	causes := []Ref{SetRef(set)}
	released := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReleased)
	if p := profile.Of(set).Profile(); p != nil && released != nil &&
		released.Status == metav1.ConditionFalse && released.Reason != v1alpha1.ReasonDatabaseNotFound {
		causes = slices.Insert(causes, 0, Ref{p.GroupKind(), set.Namespace, set.Spec.Database.Name})
	}
	backlogs := c.backlogs(ctx, causes...)
	if len(backlogs) == 0 {
		return nil
	}
	var wants []want
	for _, input := range Inputs(set, entries) {
		isSource := slices.ContainsFunc(entries, func(e state.Entry) bool {
			return !e.Generate && input.Name == cmp.Or(e.From, e.Name)
		})
		if input.GroupKind == secretKind {
			wants = append(wants, c.wantSecret(ctx, input, isSource))
		} else {
			wants = append(wants, want{is: []Ref{input}})
		}
	}
	return c.circles(ctx, backlogs, wants...)
}

// awaitedEntries returns, as far as a status tells, the entries that wait for someone else.
func awaitedEntries(set *v1alpha1.SecretSet) (entries []state.Entry) {
	for _, secret := range set.Status.Secrets {
		if secret.State != v1alpha1.SecretWaiting {
			continue
		}
		entry := state.Entry{Name: secret.Name}
		for i, spec := range set.Spec.Secrets {
			if string(spec.Name) == secret.Name && spec.From != nil {
				entry.Spec, entry.From = &set.Spec.Secrets[i], state.SourceKey(set, spec.From.Namespace, spec.From.Name)
			}
		}
		if secret.Owner == v1alpha1.OwnerCertlatch && entry.From == "" {
			// Only a certificate has anything to wait for.
			entry.Generate, entry.TLS = true, &profile.TLS{}
		}
		entries = append(entries, entry)
	}
	return entries
}

// wantSecret returns what it takes for a Secret to arrive. missing is false if it may be there already.
func (c *Cluster) wantSecret(ctx context.Context, secret Ref, missing bool) want {
	w := want{words: secret.String(), is: []Ref{secret}}
	kinds := []schema.GroupKind{setKind}
	writesIt := func(t ownership.Target) bool {
		return t.Secret == secret.Name && t.Namespace == secret.Namespace && t.Mode != ownership.WritesNothing
	}
	for _, kind := range ownership.ClaimKinds() {
		if kind.ClusterWide {
			continue
		}
		writers, err := c.list(ctx, kind.GroupKind(), secret.Namespace)
		missing = missing && (err == nil || !kind.Strict)
		for i := range writers {
			if !slices.ContainsFunc(kind.Targets(&writers[i]), writesIt) {
				continue
			}
			if provider, found := Provider(&writers[i]); found {
				return want{is: []Ref{provider}}
			}
			return want{}
		}
		w.is = append(w.is, Ref{kind.GroupKind(), secret.Namespace, secret.Name})
		kinds = append(kinds, kind.GroupKind())
	}
	if missing {
		w.kinds = kinds
	}
	return w
}

func (c *Cluster) circles(ctx context.Context, backlogs []*Backlog, wants ...want) (circles []Circle) {
	for _, w := range wants {
		if circle := c.circle(ctx, backlogs, w); circle != nil && !slices.Contains(circles, *circle) {
			circles = append(circles, *circle)
		}
	}
	return circles
}

// circle prefers what is certain, and then a suspect of the right kind to one that could have anything.
func (c *Cluster) circle(ctx context.Context, backlogs []*Backlog, w want) *Circle {
	isAbsent := func(ref Ref) bool { return c.metadata(ctx, ref) == nil }
	for _, backlog := range backlogs {
		for _, need := range w.is {
			if circle := backlog.Circle(need); circle != nil && isAbsent(need) {
				return circle
			}
		}
	}
	if len(w.kinds) == 0 {
		return nil
	}
	for _, backlog := range backlogs {
		members, deployers := backlog.suspects(func(ref Ref) bool {
			return ref.Namespace == backlog.cause.Namespace && slices.Contains(w.kinds, ref.GroupKind) && isAbsent(ref)
		})
		if suspects := slices.Concat(members, likeliestFirst(deployers)); len(suspects) > 0 {
			return possibleCircle(backlog.cause, w.words, suspects)
		}
	}
	return nil
}

// likeliestFirst goes by names, for want of anything better.
func likeliestFirst(suspects []suspect) []suspect {
	rank := func(s suspect) int {
		if strings.Contains(s.Name, "secret") || strings.Contains(s.Name, "cert") {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(suspects), func(a, b suspect) int { return rank(a) - rank(b) })
}
