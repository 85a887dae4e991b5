package oldplan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/pki"
)

// result is the outcome for one Secret. The zero value is a Secret with nothing to report.
type result struct {
	state           v1alpha1.SecretState
	reason, message string
	token           string
	expiry          time.Time
}

func waiting(reason, format string, args ...any) result {
	return result{state: v1alpha1.SecretWaiting, reason: reason, message: fmt.Sprintf(format, args...)}
}

func faulty(reason, format string, args ...any) result {
	return result{state: v1alpha1.SecretFaulty, reason: reason, message: fmt.Sprintf(format, args...)}
}

func warning(reason, format string, args ...any) result {
	return result{reason: reason, message: fmt.Sprintf(format, args...)}
}

func (r result) ready() bool { return r.state == "" }

// asWarning is for what went wrong beside a value that is still delivered, and judged by itself.
func (r result) asWarning() result {
	r.state = ""
	return r
}

func (r result) prefixed(text string) result {
	r.message = text + r.message
	return r
}

// until adds how long the certificate that is still delivered will do.
func (r result) until(current *pki.Bundle) result {
	r.message += ". The present certificate is valid until " + timestamp(current.Expiry())
	return r
}

// and joins the outcome of providing a Secret with the verdict on what it holds.
func (r result) and(content result) result {
	r.expiry = content.expiry
	switch {
	case r.reason == "":
		return content
	case r.ready() && !content.ready():
		r.state, r.message = content.state, content.message+". Also, "+r.message
		if r.reason == v1alpha1.ReasonIssuerPending {
			r.state = v1alpha1.SecretWaiting
		}
	}
	return r
}

// ask returns the result unchanged but for a token, and whether the spec has consented to it.
// consequence says what consent will do.
//
// The token is drawn from the set's version when the event is first seen, and then kept in status.
// When the event is over the token is gone for good, so an override cannot act twice.
func (d *decision) ask(it *item, r result, consequence string) (asked result, consented bool) {
	r.token = fmt.Sprintf("t-%.6x", sha256.Sum256(fmt.Appendln(nil, d.Set.UID, d.Set.ResourceVersion, it.Name, r.reason)))
	for _, before := range d.Set.Status.Secrets {
		// Replacing lost material may take an issuer a while, under other reasons.
		replacing := r.reason == v1alpha1.ReasonMaterialLost && before.State != v1alpha1.SecretReady && len(it.record.Data) == 0
		if before.Name == it.Name && (before.Reason == r.reason || replacing) && before.OverrideToken != "" {
			r.token = before.OverrideToken
		}
	}
	r.message += fmt.Sprintf(", or add {token: %s} to spec.overrides to %s", r.token, consequence)
	if consented = d.overridden(r.token); consented {
		it.consent = r.token
	}
	return r, consented
}

func (d *decision) overridden(token string) bool {
	return slices.Contains(d.Set.Spec.Overrides, v1alpha1.Override{Token: token})
}
