package oldplan

import (
	"hash/crc32"
	"math"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/pki"
)

// shortestUse keeps an issuer that grants next to nothing from being asked without a pause.
const shortestUse = 3 * time.Second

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
		outcome := d.replace(it, current, "is reissued, because "+why)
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
	return d.replace(it, current, "is renewed").asWarning()
}

// misfit says why a certificate is to be replaced ahead of time, or is "".
func (d *decision) misfit(it *item, current *pki.Bundle) string {
	switch {
	case it.record.Request != it.requestDigest():
		return "its entry changed"
	case signedBy(current, d.previous):
		return "the built-in CA has a successor"
	case it.record.Due && d.signer.remote && it.record.Issuer == d.signer.id && d.inRotation(current.Root()):
		return "its issuer has a new root"
	case it.record.Due:
		return "that was asked for"
	case it.record.Issuer != d.signer.id && !d.issuedHere(current):
		return "its issuer changed"
	case !d.isOurs(it, current):
		// An adopted certificate serves out its time.
		return ""
	case d.signer.id == "" && !d.issuedHere(current) && d.signer.authority == nil:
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
		d.behind = it.Name
		return d.deferred("a new certificate")
	}
	if d.isStaged(it, d.signer.source()) {
		return d.bridge(it, current)
	}
	outcome := d.issue(it, current, why)
	if !outcome.ready() {
		d.behind = it.Name
		return outcome.until(current)
	}
	return outcome
}

// bridge keeps a certificate going while a rotation is stuck at its first step. Only the former
// built-in CA can still be asked; any other certificate serves until it expires.
func (d *decision) bridge(it *item, current *pki.Bundle) result {
	waits, former := d.staged(current, d.signer.name), d.previous
	if d.signer.id != "" && signedBy(current, d.Authority) {
		former = d.Authority
	}
	if !signedBy(current, former) || !current.Expiry().Before(former.Expiry()) {
		return waits
	}
	if at := d.renewAt(it, current); d.now.Before(at) {
		d.recheckAt(at)
		return waits
	}
	next := d.signer
	defer func() { d.signer = next }()
	d.signer = signer{name: "the built-in CA", authority: former}
	return d.issue(it, current, "is renewed by its old CA, while the rotation waits").and(waits)
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
