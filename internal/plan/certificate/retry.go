package certificate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/pki"
)

// unusable is the error of a certificate that the issuer granted, and that cannot be delivered.
type unusable string

func (u unusable) Error() string { return string(u) }

// backoff is a series of pauses, each longer than the last by factor.
type backoff struct {
	first, most time.Duration
	factor      time.Duration
	// parts keeps a pause within one part in so many of the time that the present certificate has left.
	parts time.Duration
}

var (
	afterOutage = backoff{first: time.Second, most: 2 * time.Minute, factor: 2, parts: 10}
	// A refusal needs somebody to act, so it is repeated more slowly.
	afterRefusal = backoff{first: 15 * time.Second, most: 10 * time.Minute, factor: 2, parts: 10}
	// Let's Encrypt allows five failed validations of a name, and one more every 12 minutes.
	afterFailure = backoff{first: time.Minute, most: time.Hour, factor: 4, parts: 10}
	// It grants five certificates for the same names, and one more every 34 hours. One of them must be
	// left for when the fault is mended.
	afterWaste = backoff{first: time.Hour, most: 48 * time.Hour, factor: 4, parts: 2}
)

// pause is that after so many failures. left is not positive if no certificate is in use.
func (b backoff) pause(failures int, left time.Duration) time.Duration {
	most := b.most
	if left > 0 {
		most = min(most, max(left/b.parts, time.Second))
	}
	pause := b.first
	for ; failures > 1 && pause < most; failures-- {
		pause *= b.factor
	}
	return min(pause, most)
}

// recordFailure notes a failure in the store, so that the pause outlasts a restart.
func (m *Manager) recordFailure(s *state.Secret, current *pki.Bundle, cause error) state.Outcome {
	var left time.Duration
	if current != nil {
		left = current.Expiry().Sub(m.Now)
	}
	signing := *s.Record.Signing
	signing.Failures++
	var pause time.Duration
	switch {
	case is[unusable](cause) && m.Issuer.Rationed:
		signing.Wasted++
		pause = afterWaste.pause(signing.Wasted, left)
	case is[issuer.Failed](cause):
		pause = afterFailure.pause(signing.Failures, left)
	case is[unusable](cause), is[issuer.Refused](cause):
		pause = afterRefusal.pause(signing.Failures, left)
	default:
		pause = afterOutage.pause(signing.Failures, left)
	}
	signing.Setup = m.setup()
	signing.RetryAt = m.Now.Add(m.jitter(pause, 5))
	signing.Failure = fmt.Sprintf("%.*s", state.MaxMessage/2, cause)
	if pause > afterRefusal.most {
		signing.Failure += fmt.Sprintf(". To spare the issuer's allowance, the next attempt is at %s; "+
			"for one now, annotate the set with %s=%[1]s", state.Timestamp(signing.RetryAt), v1alpha1.RenewAnnotation)
	}
	s.Record.Signing = &signing
	s.Failures++
	s.RecheckAt(signing.RetryAt)
	return state.NotIssued(signing.Failure)
}

// setup changes whenever somebody may have mended what a failed request failed on, or says so by
// asking for a renewal.
func (m *Manager) setup() string {
	versions := fmt.Sprint(m.Set.UID, m.Set.Generation) + m.Set.Annotations[v1alpha1.RenewAnnotation]
	secrets, configMaps := state.TrustObjects(m.Issuer.Trust...)
	for _, name := range slices.Concat(m.Issuer.Secrets, secrets) {
		versions += "/" + m.Secrets[name].ResourceVersion
	}
	for _, name := range configMaps {
		versions += "/" + m.ConfigMaps[name].ResourceVersion
	}
	if account := m.ServiceAccounts[m.Issuer.ServiceAccount]; account != nil {
		versions += "/" + account.ResourceVersion
	}
	return store.Fingerprint([]byte(versions))
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
