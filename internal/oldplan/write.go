package oldplan

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// take copies an existing Secret into the store: it is being adopted, or the store was lost.
func (d *decision) take(it *item) result {
	data, adopting := it.live.Data, it.verdict.History == ownership.Adopted
	if lost := d.guardEncryptionKey(it, data); !lost.ready() {
		return lost
	}
	if !adopting || it.record.History.Ours() {
		if drift := d.guardDrift(it); !drift.ready() {
			return drift
		}
	}
	kept := data
	if adopting && it.holdsPEM() {
		var unusable result
		if kept, unusable = d.renewable(it, data); !unusable.ready() {
			return unusable
		}
	}
	if full := d.guardRoom(it, kept); !full.ready() {
		return full
	}
	fingerprints := it.fingerprints(data)
	d.retire(it.record, data)
	before := it.record
	it.record = &store.Record{
		History:      it.verdict.History,
		Type:         it.live.Type,
		Data:         maps.Clone(kept),
		Displaced:    before.Displaced,
		Fingerprints: fingerprints,
		Pins:         before.Pins,
		Uses:         before.Uses,
		Marks:        before.Marks,
		Served:       d.Presence.Runs,
		Request:      it.requestDigest(),
		Inherited:    adopting && it.holdsPEM(),
	}
	if before.Generated {
		// It still has the values that were drawn here, and they are as provisional as they were.
		it.record.Generated, it.record.Served, it.record.MetOldData = true, before.Served, before.MetOldData
	} else {
		it.record.Found = true
		d.pinFound(it)
	}
	if it.tls != nil && it.From == "" && (adopting || !d.namesOwnAuthority(data)) {
		it.record.Issuer = d.signer.id
	}
	it.altered = false
	if adopting {
		d.event(it, "Adopted", "adopted as it is")
	} else {
		d.event(it, "StoreRebuilt", "copied back into the store")
	}
	return result{}
}

// guardDrift objects to taking a Secret back with other values than the database started on, as
// when someone changed it while its entry was gone. The operator may have applied a password since,
// unless the Secret was certlatch's all along.
func (d *decision) guardDrift(it *item) result {
	changed := slices.DeleteFunc(it.pinned(d.changedKeys(it, it.live.Data)), func(key string) bool {
		return it.record.Pins[key] == store.PinApplied && !it.record.History.Ours()
	})
	if len(changed) == 0 {
		return result{}
	}
	drift, consented := d.ask(it, faulty(v1alpha1.ReasonSecretChanged,
		"%s changed after the database started, and the database may still have the old value; put that back", finding.List(changed)),
		"confirm the change")
	if !consented {
		return drift
	}
	it.consent = ""
	return result{}
}

// renewable returns a Secret's data with the PEM that certlatch works from, which a Java store or
// a certificate whose CAs are elsewhere may lack. Without it the certificate would be taken for
// missing, and overwritten by a new one.
func (d *decision) renewable(it *item, data map[string][]byte) (map[string][]byte, result) {
	verdict, bundle := d.check(it, data)
	opened, _ := d.asPEM(it, data)
	switch {
	case !verdict.ready():
		return nil, verdict
	case opened == nil || (it.tls != nil && bundle == nil):
		return nil, faulty(v1alpha1.ReasonInvalidSecret, "certlatch cannot read it, and so could not renew it; annotate it %s=external", v1alpha1.OwnerAnnotation)
	case it.tls != nil && len(opened[pki.TrustKey]) == 0:
		opened[pki.TrustKey] = pki.EncodeCertificates(bundle.Trust)
	}
	return opened, result{}
}

// write brings the record up to date, and the Secret in line with the record.
func (d *decision) write(it *item) result {
	if d.leaving() && it.live == nil {
		return waiting(v1alpha1.ReasonWaitingForSecret, "it is not written while %s is being deleted; wait for that to finish", d.Database)
	}
	if d.UnknownClaims != "" && it.live == nil && !it.record.History.Ours() {
		return waiting(v1alpha1.ReasonRequestFailed, "it is not written until certlatch can tell that nothing else targets it: %s", d.UnknownClaims)
	}
	if it.altered {
		if unsettled := d.settleEdit(it); !unsettled.ready() {
			return unsettled
		}
	}

	provided := d.provide(it)
	if len(it.record.Data) == 0 {
		if provided.reason != "" {
			return provided
		}
		verdict, _ := d.check(it, nil)
		return verdict
	}

	it.record.History = it.verdict.History
	maps.DeleteFunc(it.record.Fingerprints, func(key, _ string) bool { return it.record.Data[key] != nil || it.record.Pins[key] == "" })
	it.noteMetadata()
	secret := d.delivered(it)
	if blocked := d.deliver(it, secret); !blocked.ready() {
		return blocked
	}
	verdict := d.accept(it, secret.Data)
	if foreign := d.guardOldData(it); !foreign.ready() {
		provided = foreign
	}
	return provided.and(verdict)
}

// provide puts in the record whatever it lacks.
func (d *decision) provide(it *item) (outcome result) {
	switch {
	case it.From != "":
		outcome = d.copySource(it)
	case it.role == v1alpha1.RoleCA:
		return d.sharedAuthority(it)
	case it.tls != nil:
		outcome = d.certificate(it)
	case it.trust != nil:
		outcome = d.trustBundle(it)
	case it.generate:
		return d.credentials(it)
	case it.record.Due:
		return d.redraw(it)
	}
	if !it.holdsPEM() || len(it.record.Data) == 0 || (it.From != "" && !d.buildsStores(it)) {
		return outcome
	}
	if drawn := d.credentials(it); !drawn.ready() {
		return drawn
	}
	return outcome.and(d.buildStores(it))
}

// update changes stored values, and notes that the Secret's present ones are merely out of date.
func (it *item) update(data map[string][]byte) {
	record := it.record
	if record.Data == nil {
		record.Data = map[string][]byte{}
	}
	for key, value := range data {
		if it.live != nil && !bytes.Equal(value, record.Data[key]) {
			if record.Superseded == nil {
				record.Superseded = map[string]string{}
			}
			record.Superseded[key] = store.Fingerprint(it.live.Data[key])
		}
		record.Data[key] = value
	}
}

// noteMetadata keeps what others have put on the Secret, for when it has to be written anew.
func (it *item) noteMetadata() {
	if it.live == nil {
		return
	}
	theirs := maps.Clone(it.live.Labels)
	maps.DeleteFunc(theirs, func(key, _ string) bool {
		_, ours := it.labels[key]
		return ours
	})
	it.record.Labels, it.record.Annotations = ownership.Restorable(theirs), ownership.Restorable(it.live.Annotations)
	if it.record.History == ownership.Adopted {
		it.record.Unread = slices.DeleteFunc(slices.Sorted(maps.Keys(it.liveValues())), it.reads)
	}
}

// delivered returns the Secret as it should be. What others have added to it stays.
func (d *decision) delivered(it *item) *corev1.Secret {
	secret := it.live.DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: d.Set.Namespace, Name: it.Name, Labels: it.record.Labels, Annotations: maps.Clone(it.record.Annotations)},
			Type:       d.typeOf(it, it.record.Data),
		}
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range it.record.Data {
		// PEM that was only worked out from an adopted Secret does not go into it.
		if it.record.History != ownership.Adopted || it.reads(key) || slices.Contains(it.record.Unread, key) {
			secret.Data[key] = value
		}
	}
	for _, key := range it.obsolete {
		delete(secret.Data, key)
	}
	secret.Labels = labels.Merge(secret.Labels, it.labels)
	store.Mark(secret, d.Set.Name)
	if it.record.History == ownership.Adopted {
		// A controlling owner would go on rewriting the Secret, and take it along when deleted.
		secret.OwnerReferences = slices.DeleteFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return ptr.Deref(owner.Controller, false)
		})
		// Percona's operator claims a Secret that names its Issuer, and stalls on the Certificate that it may not create.
		maps.DeleteFunc(secret.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, "cert-manager.io/issuer-") })
	}
	return secret
}

func (d *decision) deliver(it *item, secret *corev1.Secret) result {
	sameData := it.live != nil && maps.EqualFunc(it.live.Data, secret.Data, bytes.Equal)
	if sameData {
		it.record.Superseded = nil
	}
	switch {
	case sameData && equality.Semantic.DeepEqual(it.live.ObjectMeta, secret.ObjectMeta):
		return result{}
	case sameData:
	case it.live != nil && ptr.Deref(it.live.Immutable, false):
		return faulty(v1alpha1.ReasonInvalidSecret, "it is immutable, and its data must change; delete it, and certlatch writes it anew from the store")
	case it.altered:
		d.event(it, "Restored", "put back the stored value after a change by "+ownership.Describe(it.live)+"; the other value is kept in the store")
	case !d.hasEvent(it):
		d.event(it, "Restored", "written from the store")
	}
	d.plan.Secrets = append(d.plan.Secrets, secret)
	return result{}
}
