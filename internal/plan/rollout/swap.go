package rollout

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// swap is a change of CA that was not staged: a pod that restarts on the Secrets as they are, and one
// that does not, would reject each other.
type swap struct {
	// secrets are those whose change causes that. There is no swap without any.
	secrets []string
	cause   string
	// token comes from the store, so it outlasts a restart and the loss of status.
	token string
}

const (
	swapCause = "its CA was replaced in one step, so restarted members and the others would reject each other, " +
		"and clients that trust only the old CA would reject the restarted ones"
	unknownCause = "it changed while certlatch was being upgraded, so certlatch cannot tell whether " +
		"restarted members and the others would accept each other"
	swapFix = "put the earlier certificates back, then add the new CA to the old one and let the pods restart " +
		"before the certificate changes (an entry with from does that for you)"
)

// question asks whether to restart the pods regardless.
func (s swap) question() state.Outcome {
	question := state.Warning(v1alpha1.ReasonSecretChanged,
		"%s. certlatch restarts no pod, but one that restarts for another cause loads it; %s, "+
			"or add {token: %s} to spec.overrides to restart the pods regardless", s.cause, swapFix, s.token)
	question.Token = s.token
	return question
}

// warning is for where certlatch has no restart to withhold.
func (s swap) warning(whoRestarts string) state.Outcome {
	return state.Warning(v1alpha1.ReasonSecretChanged, "%s, and %s; %s", s.cause, whoRestarts, swapFix)
}

// findSwap returns the zero swap if the present Secrets agree with all that pods may have.
func findSwap(d *state.Draft, r *store.Rollout) swap {
	present := store.Version{Secrets: r.Secrets, Trust: r.Trust}
	for _, version := range working(d, r.Earlier) {
		secrets, cause := disagreeing(d, version, present), swapCause
		if version.Trust == nil {
			secrets, cause = changedInPlace(d, version, present), unknownCause
		}
		if len(secrets) > 0 {
			return swap{secrets: secrets, cause: cause, token: swapToken(version, present)}
		}
	}
	return swap{}
}

// swapToken names one swap. A renewal under the same CAs leaves it as it is.
func swapToken(earlier, present store.Version) string {
	text := fmt.Append(nil, earlier.Until.UnixNano(), earlier.Secrets)
	for _, name := range slices.Sorted(maps.Keys(present.Trust)) {
		text = fmt.Append(text, name, present.Trust[name].Issuers, present.Trust[name].CAs)
	}
	return state.Token(text)
}

// working leaves out the versions whose pods are cut off already, which a restart can only mend:
// those with an expired certificate, and those that were swaps themselves.
func working(d *state.Draft, versions []store.Version) (kept []store.Version) {
	hasExpired := func(trust store.Trust) bool { return !trust.Expiry.IsZero() && !d.Now.Before(trust.Expiry) }
	for _, version := range versions {
		isSwapOf := func(older store.Version) bool { return len(disagreeing(d, older, version)) > 0 }
		if !slices.ContainsFunc(slices.Collect(maps.Values(version.Trust)), hasExpired) &&
			!slices.ContainsFunc(kept, isSwapOf) {
			kept = append(kept, version)
		}
	}
	return kept
}

// disagreeing returns the Secrets by which a member on the later version and one on the earlier
// reject each other, where two on the earlier do not.
func disagreeing(d *state.Draft, earlier, later store.Version) []string {
	names := sets.New[string]()
	for name, before := range earlier.Trust {
		s, after := d.Secret(name), later.Trust[name]
		if s == nil || s.TLS == nil || len(after.Issuers) == 0 {
			continue
		}
		for _, verifier := range d.All {
			old, next := earlier.Trust[verifier.Name], later.Trust[verifier.Name]
			if (verifier != s && !s.IsVerifiedBy(&verifier.Entry)) || len(next.CAs) == 0 || !accepts(old, before) {
				continue
			}
			if !accepts(old, after) {
				names.Insert(name)
			}
			if !accepts(next, before) {
				names.Insert(verifier.Name)
			}
		}
	}
	return sets.List(names)
}

func accepts(verifier, peer store.Trust) bool {
	return sets.New(verifier.CAs...).HasAny(peer.Issuers...)
}

// changedInPlace returns the Secrets with CAs that someone else has changed between two versions.
func changedInPlace(d *state.Draft, earlier, later store.Version) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(later.Trust)) {
		before := earlier.Secrets[name]
		if before != "" && before != later.Secrets[name] && len(later.Trust[name].CAs) > 0 && !d.Secret(name).IsOurs() {
			names = append(names, name)
		}
	}
	return names
}
