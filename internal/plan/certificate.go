package plan

import (
	"crypto/x509"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// certificate issues the item's first certificate, or looks after the one that it has.
func (d *decision) certificate(it *item) result {
	current, fault := pki.Parse(it.record.Data)
	if fault != nil {
		return d.firstCertificate(it)
	}
	if !it.record.Inherited && !d.frozen(it) {
		d.extendTrust(it, current, d.peerTrust(it))
	}
	if !d.signer.unusable.ready() {
		outcome := d.signer.unusable.prefixed("it could not be renewed, because ").asWarning()
		outcome.message += ". The present certificate is valid until " + timestamp(current.Expiry())
		return outcome
	}
	if lost := d.guardAuthority(it, current); lost.reason != "" {
		return lost
	}
	if it.record.Issuer == d.signer.id && !it.record.Inherited && !d.frozen(it) {
		d.extendTrust(it, current, d.signer.roots)
	}
	return d.renew(it, current)
}

func (d *decision) firstCertificate(it *item) result {
	if lost := d.guardDraw(it, "its certificate"); !lost.ready() {
		return lost
	}
	if !d.signer.unusable.ready() {
		return d.signer.unusable
	}
	if d.authorityLost && d.Authority == nil {
		lost, consented := d.ask(it, faulty(v1alpha1.ReasonMaterialLost,
			"it cannot be issued, because the key of the set's CA is lost; restore the store from a backup"), "issue it from a new CA")
		if !consented {
			return lost
		}
	}
	// A member takes the anchor's subject unless it has its own, and anyone else must not have it.
	needsAnchor := it.isMember() == (it.tls.Subject.Membership() == "")
	if needsAnchor && d.anchor.name != "" && d.anchor.name != it.Name && d.anchor.bundle == nil {
		return waiting(v1alpha1.ReasonWaitingForSecret, "its subject depends on that of %s, so it is issued once that is ready", d.anchor.name)
	}
	return d.issue(it, nil, "issued by "+d.signer.name)
}

// guardAuthority leaves a certificate alone whose CA is no longer in the store: peers trust only
// that CA. Consent turns it into an inherited certificate.
func (d *decision) guardAuthority(it *item, current *pki.Bundle) result {
	if d.signer.id != "" || it.record.Issuer != "" || it.record.Inherited || d.issuedHere(current) || !d.inUse() {
		return result{}
	}
	lost, consented := d.ask(it, warning(v1alpha1.ReasonMaterialLost,
		"the key of its CA is not in the store, so it cannot be renewed and expires at %s; restore the store from a backup",
		timestamp(current.Expiry())), "renew it from a new CA")
	if !consented {
		d.authorityLost = true
		return lost
	}
	it.record.Inherited = true
	return result{}
}

// issuedHere reports whether the set's issuer is a CA at hand, and signed the certificate.
func (d *decision) issuedHere(bundle *pki.Bundle) bool { return signedBy(bundle, d.signer.authority) }

func signedBy(bundle *pki.Bundle, authority *pki.Authority) bool {
	return authority != nil && pki.IssuedBy(bundle.Leaf(), authority.Certificate)
}

// issue gets a certificate, and checks it like anyone else's. current may be nil.
func (d *decision) issue(it *item, current *pki.Bundle, why string) result {
	request := d.request(it, current)
	data, unfilled := d.sign(it, request, current)
	if !unfilled.ready() {
		return unfilled
	}
	issued, fault := d.checkIssued(it, request, current, data)
	switch {
	case fault != nil && d.signer.remote:
		return d.signingFailed(it, current, "the answer of "+d.signer.name+" is not usable: "+fault.String(), true)
	case fault != nil:
		return d.orderFailed(fault.String())
	}
	if it.record.Signing = nil; d.stage(it, current, issued) {
		return d.awaitSwitch(it, current)
	}

	d.drawn(it, data)
	record := it.record
	record.Request, record.Issuer, record.IssuedAt = it.requestDigest(), d.signer.id, time.Time{}
	record.TrustedAt, record.NextIssuer = time.Time{}, ""
	if d.signer.remote {
		record.IssuedAt = d.now.UTC()
	}
	if current == nil {
		record.Type = corev1.SecretTypeTLS
	}
	d.event(it, "Issued", why)
	if current != nil && d.inUse() {
		d.extendTrust(it, issued, current.Trust)
	}
	d.extendTrust(it, issued, d.peerTrust(it))
	d.recheckAt(d.renewAt(it, issued))
	return result{}
}

func (d *decision) sign(it *item, request pki.Request, current *pki.Bundle) (map[string][]byte, result) {
	switch {
	case d.signer.remote:
		return d.signRemotely(it, request, current)
	case d.signer.authority != nil:
		return d.collect(it, "certificate", newCertificate(d.signer.authority, request))
	case d.plan.newAuthority == nil:
		d.plan.newAuthority = &pki.Request{Subject: d.authoritySubject(d.Set.Name), Key: request.Key}
	}
	return nil, beingMade()
}

func (d *decision) checkIssued(it *item, request pki.Request, current *pki.Bundle, data map[string][]byte) (*pki.Bundle, *finding.Finding) {
	issued, fault := pki.Parse(data)
	if fault != nil {
		return nil, fault
	}
	if current != nil && !d.now.Before(d.renewAt(it, current)) && issued.Expiry().Equal(current.Expiry()) {
		return nil, finding.New("it would last no longer than the present certificate, because a CA in its chain expires then", "renew that CA")
	}
	return issued, it.objection(slices.Concat(issued.Check(d.requirement(it, request), d.now),
		d.checkSuccessor(it, current, issued), d.checkFellow(it, issued), d.checkImpostor(it, issued)))
}

func (d *decision) extendTrust(it *item, bundle *pki.Bundle, cas []*x509.Certificate) {
	if len(cas) > 0 {
		bundle.Trust = d.addTrust(it, cas)
	}
}

// peerTrust returns the CAs of the other certificates that the item's ca.crt is to verify.
func (d *decision) peerTrust(it *item) []*x509.Certificate {
	cas, _ := d.vouchedFor(it)
	if it.isMember() && d.anchor.bundle != nil {
		cas = append(cas, d.anchor.bundle.Trust...)
	}
	return cas
}
