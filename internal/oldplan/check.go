package oldplan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// accept judges the data that the database will read.
func (d *decision) accept(it *item, data map[string][]byte) result {
	verdict, bundle := d.check(it, data)
	if wrong := it.checkType(); verdict.ready() && !wrong.ready() {
		return wrong
	}
	if it.Name == d.anchor.name && verdict.ready() {
		d.anchor.bundle = bundle
	}
	return verdict
}

// check judges data against an entry. The bundle is nil unless the data holds a certificate.
func (d *decision) check(it *item, data map[string][]byte) (result, *pki.Bundle) {
	findings := credentials.Check(data, it.keys)
	switch {
	case it.role == v1alpha1.RoleCA:
		return d.checkAuthority(it, data), nil
	case it.role == v1alpha1.RolePullSecret:
		return d.weigh(it, findings).and(d.checkPullSecret(it, data)), nil
	case !it.holdsPEM():
		if len(it.keys) == 0 && len(data) == 0 {
			findings = append(findings, finding.New("it has no data", "fill it in where it comes from"))
		}
		return d.weigh(it, findings), nil
	case len(it.stores) > 0 && !d.weigh(it, findings).ready():
		// A fault in a password says more than that the store does not open.
		return d.weigh(it, findings), nil
	}

	opened, unopened := d.asPEM(it, data)
	if opened == nil {
		return unopened, nil
	}
	if it.trust != nil {
		findings = append(d.checkTrust(it, opened), findings...)
	}
	var bundle *pki.Bundle
	if it.tls != nil {
		var faults []*finding.Finding
		bundle, faults = d.checkCertificate(it, opened)
		findings = append(faults, findings...)
	}
	verdict := d.weigh(it, findings).and(it.checkTruststore(data, opened)).and(d.checkOperatorCA(it, opened))
	if bundle != nil {
		verdict.expiry = bundle.Expiry()
		d.recheckAt(bundle.NextChange(d.now))
	}
	return verdict, bundle
}

// checkCertificate judges a certificate against each list of CAs that verifies it.
func (d *decision) checkCertificate(it *item, opened map[string][]byte) (first *pki.Bundle, findings []*finding.Finding) {
	want := it.tls.Requirement
	lists, known := d.anchorsOf(it, opened)
	want.PartialChain = want.PartialChain || len(it.stores) > 0 || !known
	for _, list := range lists {
		data := maps.Clone(opened)
		data[pki.TrustKey] = list.pem
		bundle, fault := pki.Parse(data)
		if fault != nil {
			return nil, it.reword([]*finding.Finding{fault}, list.name)
		}
		first, findings = cmp.Or(first, bundle), append(findings, it.reword(bundle.Check(want, d.now), list.name)...)
	}
	return first, slices.Concat(findings, d.checkFellow(it, first), d.checkImpostor(it, first))
}

// checkFellow wants every member certificate to have the anchor's subject.
func (d *decision) checkFellow(it *item, bundle *pki.Bundle) []*finding.Finding {
	if d.anchor.bundle == nil || !it.isMember() {
		return nil
	}
	members, own := d.anchor.bundle.Subject().Membership(), bundle.Subject().Membership()
	if own == members {
		return nil
	}
	return []*finding.Finding{finding.New(
		"the subject of tls.crt has "+own+" but that in "+d.anchor.name+" has "+members+", so members would not recognise each other",
		"give both the same O, OU and DC")}
}

// checkSuccessor wants a running member's next certificate to keep the subject by which the others
// know it. They restart one by one, and would shut out the first that had another.
func (d *decision) checkSuccessor(it *item, current, next *pki.Bundle) []*finding.Finding {
	if current == nil || next == nil || !it.isMember() || !d.Presence.Runs {
		return nil
	}
	before, after := current.Subject().Membership(), next.Subject().Membership()
	if before == after {
		return nil
	}
	return []*finding.Finding{finding.New(
		"the subject of tls.crt changes from "+before+" to "+after+", so running members would not recognise each other",
		"keep the same O, OU and DC")}
}

// checkImpostor wants no other certificate to pass for a member's.
func (d *decision) checkImpostor(it *item, bundle *pki.Bundle) []*finding.Finding {
	anchor := d.anchor.bundle
	if anchor == nil || it.isMember() || bundle.Subject().Membership() != anchor.Subject().Membership() {
		return nil
	}
	if !d.issuedHere(bundle) && !slices.ContainsFunc(bundle.Trust, anchor.Trusts) {
		return nil
	}
	return []*finding.Finding{finding.New(
		"tls.crt has the subject of the members ("+anchor.Subject().Membership()+"), which gives its holder every right in the database",
		"give it another O or OU")}
}

// weigh reports the first finding that counts. A likely mistake is only a warning on a database
// that runs with it.
func (d *decision) weigh(it *item, findings []*finding.Finding) result {
	var verdict result
	for _, f := range findings {
		switch {
		case f.Pending:
			return waiting(v1alpha1.ReasonIssuerPending, "%s", f)
		case f.Waiver != "" && it.waives(f.Waiver):
		case f.Waiver == "" || !d.Presence.Runs:
			return faulty(v1alpha1.ReasonInvalidSecret, "%s", f)
		case verdict.reason == "":
			verdict = warning(v1alpha1.ReasonInvalidSecret, "%s", f)
		}
	}
	return verdict
}
