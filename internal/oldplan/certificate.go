package oldplan

import (
	"crypto/x509"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// certificate provides the item's certificate and, where one Secret is named for both, the CA that
// the operator signs with.
func (d *decision) certificate(it *item) result {
	signer := it.operatorCA()
	outcome := d.leaf(it)
	if it.trust == nil || len(it.record.Data) == 0 {
		return outcome
	}
	if signer != nil {
		// A new certificate brings a new ca.crt.
		it.leadWith(signer)
	}
	if unfilled := d.provideOperatorCA(it); !unfilled.ready() {
		return unfilled
	}
	return outcome
}

// leaf issues the item's first certificate, or looks after the one that it has.
func (d *decision) leaf(it *item) result {
	current, fault := pki.Parse(it.record.Data)
	if fault != nil {
		return d.firstCertificate(it)
	}
	if !d.frozen(it) {
		d.followPeers(it, current)
	}
	if !d.signer.unusable.ready() {
		d.behind = it.Name
		return d.signer.unusable.prefixed("it could not be renewed, because ").until(current).asWarning()
	}
	if lost := d.guardAuthority(it, current); lost.reason != "" {
		return lost
	}
	return d.renew(it, current)
}

// followPeers keeps the item's ca.crt in line with its issuer and with the certificates that it
// verifies. An adopted one stays as it is, except in a rotation.
func (d *decision) followPeers(it *item, current *pki.Bundle) {
	var wanted []*x509.Certificate
	if d.isOurs(it, current) {
		wanted = d.peerTrust(it)
		if it.record.Issuer == d.signer.id {
			wanted = append(wanted, d.signer.roots...)
		}
	}
	if d.plan.Store.Rotation != nil {
		current.Trust = d.dropRetired(it, wanted)
	}
	d.extendTrust(it, current, append(wanted, d.rotationTrust(it)...))
}

// isOurs reports whether certlatch had the certificate issued, and did not just adopt it.
func (d *decision) isOurs(it *item, current *pki.Bundle) bool {
	return !it.record.Inherited || !it.record.IssuedAt.IsZero() || d.issuedHere(current) || signedBy(current, d.previous)
}

func (d *decision) firstCertificate(it *item) result {
	if lost := d.guardDraw(it, "its certificate"); !lost.ready() {
		return lost
	}
	if !d.signer.unusable.ready() {
		return d.signer.unusable
	}
	if d.authorityLost && d.signer.authority == nil {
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
	return d.issue(it, nil, "is issued by "+d.signer.name)
}

// guardAuthority leaves a certificate alone whose CA is no longer in the store: peers trust only
// that CA. Consent turns it into an inherited certificate.
func (d *decision) guardAuthority(it *item, current *pki.Bundle) result {
	if d.signer.id != "" || it.record.Issuer != "" || it.record.Inherited || d.issuedHere(current) || signedBy(current, d.previous) || !d.inUse() {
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
	return bundle != nil && authority != nil && pki.IssuedBy(bundle.Leaf(), authority.Certificate)
}

const issuerFix = "change that in the issuer (a role in Vault, a template in step-ca, an expiring CA), or ask less of it in the entry"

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
		return d.signingFailed(it, current, "the answer of "+d.signer.name+" is not usable: "+fault.Cause+"; "+issuerFix, true)
	case fault != nil:
		return d.orderFailed(fault.String())
	}
	it.record.Signing = nil
	d.followIssuer(it, current, issued)
	if !d.mayPresent(it, current, issued, d.signer.source(), why) {
		// The successor itself is dropped, since it might not outlast the wait.
		d.extendTrust(it, current, issued.Trust)
		return d.staged(current, d.signer.name)
	}

	d.drawn(it, data)
	record := it.record
	record.Request, record.Issuer, record.IssuedAt = it.requestDigest(), d.signer.id, time.Time{}
	record.Due = false
	if d.signer.remote {
		record.IssuedAt = d.now.UTC()
	}
	if current == nil {
		record.Type = corev1.SecretTypeTLS
	}
	d.event(it, issuedEvent, strings.TrimPrefix(why, "is "))
	if current != nil && d.inUse() {
		d.extendTrust(it, issued, current.Trust)
	}
	d.extendTrust(it, issued, d.peerTrust(it))
	d.recheckAt(d.renewAt(it, issued))
	return result{}
}

// followIssuer has the set's other certificates reissued when a remote issuer answers from a new
// root. Otherwise the old root would stay trusted until they are due, and cost a second rotation.
// An issuer may have a root for each kind of key. current may be nil.
func (d *decision) followIssuer(it *item, current, issued *pki.Bundle) {
	root := issued.Root()
	if !d.signer.remote || root.Equal(issued.Leaf()) || (current != nil && pki.SameCA(current.Root(), root)) {
		return
	}
	for _, other := range d.byName {
		if other == it || !other.isGenerated() || other.record.Issuer != d.signer.id || other.record.IssuedAt.IsZero() {
			continue
		}
		theirs, fault := pki.Parse(other.record.Data)
		if fault == nil && theirs.Leaf().PublicKeyAlgorithm == issued.Leaf().PublicKeyAlgorithm && !pki.SameCA(theirs.Root(), root) {
			other.record.Due = true
			d.recheckAt(d.now.Add(time.Second))
		}
	}
}

func (d *decision) sign(it *item, request pki.Request, current *pki.Bundle) (map[string][]byte, result) {
	d.noteKey(request.Key)
	if d.signer.remote {
		return d.signRemotely(it, request, current)
	}
	if d.signer.authority == nil {
		if unfilled := d.makeAuthority(request.Key); !unfilled.ready() {
			return nil, unfilled
		}
	}
	return d.collectKey(it, "certificate from "+d.signer.source(), request.Key, newCertificate(d.signer.authority, request))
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
