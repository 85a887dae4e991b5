package plan

import (
	"hash/crc32"
	"math"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/pki"
)

const (
	// trustLead is how long peers get to pick up a new root before a certificate depends on it.
	trustLead = 24 * time.Hour
	// shortestUse keeps an issuer that grants next to nothing from being asked without a pause.
	shortestUse = 3 * time.Second
)

// renewAt returns when 60 to 67% of a certificate's lifetime will have passed. That lifetime is the
// one granted, cut short by any CA that expires first, and less what the issuer backdated.
func (d *decision) renewAt(it *item, bundle *pki.Bundle) time.Time {
	start := bundle.Leaf().NotBefore
	if it.record.IssuedAt.After(start) {
		start = it.record.IssuedAt
	}
	return start.Add(max(d.hasten(bundle.Expiry().Sub(start)/3*2, 10), shortestUse))
}

// hasten shortens a wait by up to one part in so many, so that a fleet does not ask all at once.
// The share is the same for a whole set: its certificates renew together, and roll the pods once.
func (d *decision) hasten(wait time.Duration, parts int) time.Duration {
	share := float64(crc32.ChecksumIEEE([]byte(d.Set.Namespace+"/"+d.Set.Name))) / math.MaxUint32
	return wait - time.Duration(float64(wait)*share/float64(parts))
}

// renew replaces a certificate if it is time to, or if it no longer fits.
func (d *decision) renew(it *item, current *pki.Bundle) result {
	if why := d.misfit(it, current); why != "" {
		outcome := d.replace(it, current, "reissued, because "+why)
		if d.Database != nil && !d.started() {
			// Released now, the database would be restarted for the new certificate.
			return outcome
		}
		return outcome.asWarning()
	}
	if at := d.renewAt(it, current); d.now.Before(at) {
		d.recheckAt(at)
		return result{}
	}
	if ca := d.signer.authority; d.issuedHere(current) && !current.Expiry().Before(ca.Expiry()) {
		return warning(v1alpha1.ReasonIssuerFailed, "it cannot be renewed, because %s expires at %s; name another issuer in spec.issuer before then",
			d.signer.name, timestamp(ca.Expiry()))
	}
	return d.replace(it, current, "renewed").asWarning()
}

// misfit says why a certificate is to be replaced ahead of time, or is "".
func (d *decision) misfit(it *item, current *pki.Bundle) string {
	switch {
	case it.record.Request != it.requestDigest():
		return "its entry changed"
	case it.record.Inherited && it.record.Issuer == "" && !signedBy(current, d.Authority):
		// An adopted certificate serves out its time.
		return ""
	case it.record.Issuer != d.signer.id && !d.issuedHere(current):
		return "its issuer changed"
	case d.signer.id == "" && !d.issuedHere(current) && d.Authority == nil:
		return ""
	case d.signer.id == "" && !d.issuedHere(current):
		return "its CA was lost before anything used it"
	case d.now.Before(current.Expiry()) && it.objection(current.Check(d.requirement(it, d.request(it, current)), d.now)) != nil:
		return "the database needs more of it"
	}
	return ""
}

// replace issues a successor, and tells how long there is if that has to wait.
func (d *decision) replace(it *item, current *pki.Bundle, why string) result {
	if !d.now.Before(current.Expiry()) {
		return d.issue(it, current, why)
	}
	if d.frozen(it) {
		return d.deferred("a new certificate")
	}
	if !it.record.TrustedAt.IsZero() && d.now.Before(switchAt(it, current)) && it.record.NextIssuer == d.signer.id {
		return d.awaitSwitch(it, current)
	}
	outcome := d.issue(it, current, why)
	if !outcome.ready() {
		outcome.message += ". The present certificate is valid until " + timestamp(current.Expiry())
	}
	return outcome
}

// stage reports whether a successor must wait for peers to trust its root, and adds that root to
// ca.crt. The successor itself is dropped, since it might not outlast the wait.
func (d *decision) stage(it *item, current, successor *pki.Bundle) bool {
	if current == nil || !d.inUse() || !d.now.Before(current.Expiry()) || current.SharesRoot(successor) {
		return false
	}
	if it.record.TrustedAt.IsZero() || !current.Trusts(successor.Root()) {
		it.record.TrustedAt = d.now.UTC()
		d.extendTrust(it, current, successor.Trust)
	}
	it.record.NextIssuer = d.signer.id
	return d.now.Before(switchAt(it, current))
}

func switchAt(it *item, current *pki.Bundle) time.Time {
	return it.record.TrustedAt.Add(min(trustLead, current.Expiry().Sub(it.record.TrustedAt)/2))
}

func (d *decision) awaitSwitch(it *item, current *pki.Bundle) result {
	d.recheckAt(switchAt(it, current))
	return warning(v1alpha1.ReasonIssuerPending, "%s replaces its certificate at %s; have every client trust its ca.crt before then",
		d.signer.name, timestamp(switchAt(it, current)))
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
