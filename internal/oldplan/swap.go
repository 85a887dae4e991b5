package oldplan

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// swap is a change of CA that was not staged: a pod that restarts on the Secrets as they are, and one
// that does not, would reject each other.
type swap struct {
	// secrets are those whose change causes that.
	secrets []string
	cause   string
	// token comes from the store, so it outlasts a restart and the loss of status.
	token string
}

const (
	swapCause = "its CA was replaced in one step, so restarted members and the others would reject each other, " +
		"and clients that trust only the old CA would reject the restarted ones"
	unknownCause = "it changed while certlatch was being upgraded, so certlatch cannot tell whether restarted members " +
		"and the others would accept each other"
	swapFix = "put the earlier certificates back, then add the new CA to the old one and let the pods restart before the certificate changes " +
		"(an entry with from does that for you)"
)

// findSwap returns nil if the present Secrets agree with all that pods may have.
func (d *decision) findSwap(r *store.Rollout) *swap {
	present := store.Version{Secrets: r.Secrets, Trust: r.Trust}
	for _, version := range d.working(r.Earlier) {
		found := &swap{secrets: d.disagreeing(version, present), cause: swapCause, token: swapToken(version, present)}
		if version.Trust == nil {
			found.secrets, found.cause = d.changedInPlace(version, present), unknownCause
		}
		if len(found.secrets) > 0 {
			return found
		}
	}
	return nil
}

// swapToken names one swap. A renewal under the same CAs leaves it as it is.
func swapToken(earlier, present store.Version) string {
	text := fmt.Append(nil, earlier.Until.UnixNano(), earlier.Secrets)
	for _, name := range slices.Sorted(maps.Keys(present.Trust)) {
		text = fmt.Append(text, name, present.Trust[name].Issuers, present.Trust[name].CAs)
	}
	return fmt.Sprintf("t-%.6x", sha256.Sum256(text))
}

// working leaves out the versions whose pods are cut off already, which a restart can only mend:
// those with an expired certificate, and those that were swaps themselves.
func (d *decision) working(versions []store.Version) (kept []store.Version) {
	for _, version := range versions {
		expired := slices.ContainsFunc(slices.Collect(maps.Values(version.Trust)), func(trust store.Trust) bool {
			return !trust.Expiry.IsZero() && !d.now.Before(trust.Expiry)
		})
		swapped := slices.ContainsFunc(kept, func(older store.Version) bool { return len(d.disagreeing(older, version)) > 0 })
		if !expired && !swapped {
			kept = append(kept, version)
		}
	}
	return kept
}

// disagreeing returns the Secrets by which a member on the later version and one on the earlier
// reject each other, where two on the earlier do not.
func (d *decision) disagreeing(earlier, later store.Version) []string {
	names := sets.New[string]()
	for name, before := range earlier.Trust {
		after, stays := later.Trust[name]
		for _, verifier := range d.verifiersOf(d.byName[name]) {
			old, next := earlier.Trust[verifier], later.Trust[verifier]
			if !stays || len(after.Issuers) == 0 || len(next.CAs) == 0 || !accepts(old, before) {
				continue
			}
			if !accepts(old, after) {
				names.Insert(name)
			}
			if !accepts(next, before) {
				names.Insert(verifier)
			}
		}
	}
	return sets.List(names)
}

func accepts(verifier, peer store.Trust) bool {
	return slices.ContainsFunc(peer.Issuers, func(ca string) bool { return slices.Contains(verifier.CAs, ca) })
}

// verifiersOf names the Secrets by whose CAs a member may judge the item's certificate. The item
// may be nil.
func (d *decision) verifiersOf(it *item) (names []string) {
	if it == nil || it.tls == nil {
		return nil
	}
	for _, entry := range d.Entries {
		if entry.Name == it.Name || (it.isMember() && entry.isMember()) || slices.Contains(it.tls.VerifiedBy, entry.Name) {
			names = append(names, entry.Name)
		}
	}
	return names
}

// changedInPlace returns the Secrets with CAs that someone else has changed between two versions.
func (d *decision) changedInPlace(earlier, later store.Version) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(later.Trust)) {
		before := earlier.Secrets[name]
		if before != "" && before != later.Secrets[name] && len(later.Trust[name].CAs) > 0 && d.byName[name].owner() == v1alpha1.OwnerExternal {
			names = append(names, name)
		}
	}
	return names
}

// askAboutSwap puts the question in the status of each swapped Secret, and returns it for the set's.
func (d *decision) askAboutSwap(s *swap) string {
	asked := warning(v1alpha1.ReasonSecretChanged, "%s. certlatch restarts no pod, but one that restarts for another cause loads it; %s, "+
		"or add {token: %s} to spec.overrides to restart the pods regardless", s.cause, swapFix, s.token)
	asked.token = s.token
	d.amend(s.secrets, asked)
	return d.about(d.byName[s.secrets[0]], asked.message)
}

// warnOfSwap reports a swap, which may be nil, where certlatch has no restart to withhold.
func (d *decision) warnOfSwap(s *swap, who string) {
	if s != nil {
		d.amend(s.secrets, warning(v1alpha1.ReasonSecretChanged, "%s, and %s; %s", s.cause, who, swapFix))
	}
}

// amend replaces what status says of Secrets, unless that is a question of its own.
func (d *decision) amend(names []string, r result) {
	for _, name := range names {
		if it := d.byName[name]; it.result.token == "" {
			it.result = r.and(it.result)
		}
	}
}
