package oldplan

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// copySource takes the data of a from entry's source if it is good, and else keeps the last good.
func (d *decision) copySource(it *item) result {
	data, repairs, verdict := d.readSource(it)
	var next *pki.Bundle
	if verdict.ready() {
		verdict, next = d.checkSource(it, data)
	}
	if !verdict.ready() {
		return d.keepLastGood(it, verdict.prefixed("its source "+it.From+" is not usable: "))
	}
	if d.buildsStores(it) {
		it.carryOver(data)
	}
	if withheld := d.guardChange(it, data, next); withheld.reason != "" {
		if len(it.record.Data) == 0 {
			// There is nothing to deliver in its place.
			withheld.state = v1alpha1.SecretFaulty
		}
		return withheld
	}
	source := d.Secrets[it.From]
	if d.frozen(it) && source.Annotations[v1alpha1.UnfreezeAnnotation] != d.plan.Store.Freeze.Token() && !maps.EqualFunc(it.record.Data, data, bytes.Equal) {
		return d.deferred("the change in its source " + it.From)
	}
	data, staged := d.stageSource(it, data, next)
	if !staged.ready() {
		return staged
	}
	if full := d.guardRoom(it, data); !full.ready() {
		return d.keepLastGood(it, full.prefixed("its source "+it.From+" is too large: "))
	}
	d.dropObsolete(it, data)
	if maps.EqualFunc(it.record.Data, data, bytes.Equal) {
		return staged
	}

	it.record.Fingerprints = it.fingerprints(data)
	if it.record.Generated || !it.holdsPEM() || len(d.changedKeys(it, data)) > 0 {
		d.retire(it.record, data)
	}
	it.update(data)
	it.record.Data, it.record.Type, it.record.Found = data, source.Type, false
	if len(it.spec.From.Keys) > 0 {
		// A type demands its keys by name.
		it.record.Type = corev1.SecretTypeOpaque
	}
	switch {
	case staged.reason != "":
		d.event(it, "Updated", "added the new CA of its source "+it.From)
	case len(repairs) == 0:
		d.event(it, "Delivered", "copied from "+it.From)
	default:
		d.event(it, "Delivered", "copied from "+it.From+", with repairs: "+finding.List(repairs))
	}
	return staged
}

// dropObsolete finds the keys that certlatch delivered and the source no longer has, and keeps their
// values in the store. Keys that others put in the Secret are theirs.
func (d *decision) dropObsolete(it *item, data map[string][]byte) {
	if it.live == nil || d.frozen(it) {
		return
	}
	managers, unkept := ownership.ManagersOf(it.live), map[string][]byte{}
	for key, value := range it.live.Data {
		_, offered := data[key]
		_, recorded := it.record.Data[key]
		delivered := managers.Ours(key) || (recorded && len(managers[key]) == 0 && it.verdict.History == ownership.Written)
		if offered || !delivered || d.needsKey(it, key) {
			continue
		}
		it.obsolete = append(it.obsolete, key)
		// What the record has is retired with the rest, unless that is a certificate.
		if (!recorded || it.holdsPEM()) && !it.record.Keeps(key, value) {
			unkept[key] = value
		}
	}
	if len(unkept) > 0 {
		it.record.Displace(store.Displaced{At: d.now.UTC(), Data: unkept})
	}
	if slices.Sort(it.obsolete); len(it.obsolete) > 0 {
		d.event(it, "Updated", "removed "+finding.List(it.obsolete)+", as in its source "+it.From)
	}
}

// readSource returns what a from entry would deliver: its keys renamed, its trust added, and its
// PEM repaired. Passwords are never touched.
func (d *decision) readSource(it *item) (data map[string][]byte, repairs []string, _ result) {
	source, from := d.Secrets[it.From], it.spec.From
	if why, unread := d.Unread[it.From]; unread {
		return nil, nil, faulty(v1alpha1.ReasonLimitExceeded, "%s", why)
	}
	if source == nil {
		return nil, nil, d.absent(it.From, it.waitHint)
	}
	data = map[string][]byte{}
	maps.Copy(data, source.Data)
	renamed := from.Keys
	for _, mapping := range renamed {
		delete(data, string(mapping.From))
	}
	for _, mapping := range renamed {
		if fault := finding.MissingKeys(source.Data, string(mapping.From)); fault != nil {
			return nil, nil, faulty(v1alpha1.ReasonInvalidSecret, "%s, or correct from.keys", fault)
		}
		data[string(mapping.Name)] = source.Data[string(mapping.From)]
	}
	if from.Trust != nil {
		roots, missing := d.readTrust(from.Trust)
		if !missing.ready() {
			return nil, nil, missing.prefixed("from.trust needs ")
		}
		data[pki.TrustKey] = pki.EncodeCertificates(roots)
	}
	if it.holdsPEM() || it.role == v1alpha1.RoleCA {
		want := ptr.Deref(it.tls, profile.TLS{}).Requirement
		// Tidying what the database already runs on would restart it for nothing.
		want.Plain = !maps.EqualFunc(it.record.Data, data, bytes.Equal)
		data, repairs = pki.Repair(data, want)
	}
	return maps.Clone(data), repairs, result{}
}

// buildsStores reports whether a from entry has Java stores that its source does not supply.
func (d *decision) buildsStores(it *item) bool {
	if len(it.stores) == 0 {
		return false
	}
	data, _, _ := d.readSource(it)
	return len(data[it.stores[0].Key]) == 0 && len(data[pki.CertificateKey])+len(data[pki.TrustKey]) > 0
}

// checkSource asks of a source only what certlatch will not add.
func (d *decision) checkSource(it *item, data map[string][]byte) (result, *pki.Bundle) {
	if !d.buildsStores(it) {
		return d.check(it, data)
	}
	pem := *it
	pem.stores = nil
	pem.keys = slices.DeleteFunc(it.values(), func(key credentials.Key) bool { return len(data[key.Name]) == 0 })
	return d.check(&pem, data)
}

// carryOver adds to a source's data the stores and passwords that certlatch made for it.
func (it *item) carryOver(data map[string][]byte) {
	for _, store := range it.stores {
		for _, key := range []string{store.Key, store.Password.Key} {
			if made := it.record.Data[key]; len(made) > 0 && len(data[key]) == 0 {
				data[key] = made
			}
		}
	}
}

func (d *decision) keepLastGood(it *item, fault result) result {
	if len(it.record.Data) == 0 {
		return fault
	}
	kept := warning(fault.reason, "%s; the last good value is still delivered", fault.message)
	if current := d.bundleOf(it); current != nil {
		kept.message += ", and is valid until " + timestamp(current.Expiry())
	}
	return kept
}

// guardChange keeps from a started database what is good in itself, and would break it. next is
// nil unless the data holds a certificate.
func (d *decision) guardChange(it *item, data map[string][]byte, next *pki.Bundle) result {
	if changed := it.pinned(d.changedKeys(it, data)); len(changed) > 0 {
		if withheld := d.withhold(it, changed); withheld.reason != "" {
			return withheld
		}
	}
	if changed, where := d.pinnedElsewhere(it, data); len(changed) > 0 {
		withheld := warning(v1alpha1.ReasonSecretChanged, "its source %s is not delivered, because the store %s shows that %s started on another %s; put that back in the source",
			it.From, where, d.Neighbours[where].Database, finding.List(changed))
		if it.holdsEncryptionKeyOf(d.Neighbours[where].Secrets[it.Name], changed) {
			return withheld
		}
		if withheld, consented := d.ask(it, withheld, "deliver the new one"); !consented {
			return withheld
		}
	}
	var current *pki.Bundle
	if len(it.record.Data) > 0 {
		current = d.bundleOf(it)
	}
	if fault := it.objection(d.checkSuccessor(it, current, next)); fault != nil {
		withheld := warning(v1alpha1.ReasonSecretChanged, "the old certificate, valid until %s, is still delivered: in its source %s, %s",
			timestamp(current.Expiry()), it.From, fault)
		if withheld, consented := d.ask(it, withheld, "deliver the new one"); !consented {
			return withheld
		}
	}
	return result{}
}
