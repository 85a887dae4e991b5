package plan

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/publish"
	"github.com/certlatch/certlatch/internal/plan/readers"
	"github.com/certlatch/certlatch/internal/plan/release"
	"github.com/certlatch/certlatch/internal/plan/rollout"
	"github.com/certlatch/certlatch/internal/plan/rotation"
	"github.com/certlatch/certlatch/internal/plan/secrets"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/plan/status"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// Plan is what to do: write Store, then Secrets, then Status.
type Plan struct {
	// Store is nil if the set has a fault.
	Store *store.Store
	// Releases is whether writing Store releases the database, or one of its siblings.
	Releases bool
	// Secrets are to be updated if they have a resourceVersion, and created otherwise.
	Secrets []*corev1.Secret
	// TrustBundle, if set, is written like them, and after them.
	TrustBundle *corev1.ConfigMap
	// Marks are the volumes that are to get Store.Mark, once Store is saved.
	Marks []profile.Volume
	// Restart, if set, is the value for the database's restart field or, if there are any, for the
	// revision label of each of Outdated, in that order.
	Restart  string
	Outdated []corev1.Pod
	// Reloads has, by Pooler, the value for its revision annotation.
	Reloads map[string]string
	// Restarts are those of readers.
	Restarts []readers.Restart
	// NeedsReaders is set if the plan would be another had the snapshot had the Readers.
	NeedsReaders bool
	// Requests are for the remote issuer, once Store is saved. Any other request is finished.
	Requests []issuer.Request

	Status v1alpha1.SecretSetStatus
	// Events tell of the writes, once they are done.
	Events []state.Event
	// IssuanceFailures counts the certificates and values that could not be made.
	IssuanceFailures int
	// Recheck is when time alone will change the decision, or zero.
	Recheck time.Time

	// Generating is set if the generator has yet to supply something, whose Secret is pending.
	Generating bool
	// AwaitsCA is set if that is the key of the built-in CA. Such a plan must not be carried out,
	// because its Store would take the request for a new CA as met.
	AwaitsCA bool

	stages stages
}

// stages has what each stage returned.
type stages struct {
	draft    *state.Draft
	secrets  secrets.Result
	release  release.Result
	unmarked []profile.Volume
	bundle   publish.Result
	rollout  rollout.Result
	readers  readers.Result
	rotation rotation.Result
}

func newPlan(from stages) *Plan {
	p := &Plan{
		Store:        from.draft.Next,
		Releases:     from.release.Releases || from.release.ReleasesSiblings,
		TrustBundle:  from.bundle.Write,
		Marks:        from.unmarked,
		Reloads:      from.rollout.Reloads,
		Restarts:     from.readers.Restarts,
		NeedsReaders: from.readers.Unseen && from.draft.Readers == nil,
		AwaitsCA:     from.secrets.OfIssuer.Generating,
		stages:       from,
	}
	for _, s := range from.secrets.Decided {
		if s.Write != nil {
			p.Secrets = append(p.Secrets, s.Write)
		}
		if s.Request != nil {
			p.Requests = append(p.Requests, *s.Request)
		}
	}
	for _, effects := range from.effects() {
		p.IssuanceFailures += effects.Failures
		p.Generating = p.Generating || effects.Generating
		for _, at := range effects.Rechecks {
			if at.After(from.draft.Now) && (p.Recheck.IsZero() || at.Before(p.Recheck)) {
				p.Recheck = at
			}
		}
	}
	// One restart is to load all the new certificates.
	if !p.Generating {
		p.Restart, p.Outdated = from.rollout.Restart, from.rollout.Outdated
	}
	p.report()
	return p
}

func (s stages) effects() []state.Effects {
	all := []state.Effects{s.secrets.OfIssuer}
	for _, secret := range s.secrets.Decided {
		all = append(all, secret.Effects)
	}
	return append(all, s.release.Effects, s.rollout.Effects, s.readers.Effects, s.rotation.Effects)
}

// report works out Status and Events.
func (p *Plan) report() {
	from := p.stages
	var events []state.Event
	for _, effects := range from.effects() {
		events = append(events, effects.Events...)
	}
	p.Events = status.Events(from.draft.Set.Namespace, events)
	p.Status = status.Of(from.draft, from.bundle, from.readers, from.rotation)
}

// MissesKeys reports whether what Status says of a Secret is that it, or its source, is missing keys.
func (p *Plan) MissesKeys(secret string) bool {
	return p.Store != nil && p.stages.draft.Secret(secret).Outcome.MissingKeys
}

// CheckPart judges some values as if they were in one of the set's Secrets, whatever else that has.
func (p *Plan) CheckPart(secret string, values state.Data) state.Outcome {
	if p.Store == nil {
		return state.Outcome{}
	}
	return content.Provider{Draft: p.stages.draft}.CheckPart(p.stages.draft.Secret(secret), values)
}
