package oldplan

import (
	"bytes"
	"maps"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// read checks a Secret that someone else writes, and notices when it changes under the database.
func (d *decision) read(it *item) result {
	record := it.record
	if record.History.Ours() {
		d.event(it, "HandedOver", "certlatch no longer writes it")
		record.Fingerprints, record.Superseded = it.fingerprints(record.Data), nil
	}
	record.History = it.verdict.History

	var data map[string][]byte
	if it.live != nil {
		data = it.live.Data
	}
	if lost := d.guardEncryptionKey(it, data); !lost.ready() {
		return lost
	}
	if it.live == nil {
		return d.awaited(it)
	}
	verdict := d.accept(it, data)
	if !verdict.ready() {
		return verdict
	}
	if changed := it.pinned(d.changedKeys(it, data)); len(changed) > 0 {
		drift, consented := d.ask(it, warning(v1alpha1.ReasonSecretChanged,
			"%s changed after the database started, and the database may still have the old value; put that back", finding.List(changed)),
			"confirm the change")
		if !consented {
			return drift.and(verdict)
		}
	}
	record.Fingerprints = it.fingerprints(data)
	d.retire(record, data)
	// A handover alone does not make provisional values the original ones.
	if foreign := d.guardOldData(it); !foreign.ready() {
		return foreign.and(verdict)
	}
	if verdict.reason == "" {
		verdict = it.checkLabels().and(verdict)
	}
	return d.stillProtected(it).and(verdict)
}

// stillProtected warns of a Secret that the spec has given up and the rule Own has not.
func (d *decision) stillProtected(it *item) result {
	if !d.Gate.Labelled || !ownership.Protected(it.live, d.Set.Name) {
		return result{}
	}
	return warning(v1alpha1.ReasonOwnershipConflict,
		"certlatch no longer writes it, but the gate still refuses other writers; annotate it %s=external", v1alpha1.OwnerAnnotation)
}

func (d *decision) awaited(it *item) result {
	hint := it.waitHint
	if it.verdict.History == ownership.HandedOver {
		hint = "it was handed over to another writer, which must create it"
	}
	return d.absent(it.Name, hint)
}

func (d *decision) absent(secret, hint string) result {
	for _, claim := range d.Claims {
		if claim.Secret == secret {
			hint = claim.String() + " is to write it, so look there if this lasts"
			break
		}
	}
	return waiting(v1alpha1.ReasonWaitingForSecret, "it does not exist yet; %s", hint)
}

// guardEncryptionKey objects to data that lacks the key which the database has encrypted with.
func (d *decision) guardEncryptionKey(it *item, data map[string][]byte) result {
	for _, key := range it.guardedKeys() {
		want := it.record.Fingerprint(key)
		if it.record.Pins[key] != store.PinEncryption || want == "" || want == store.Fingerprint(data[key]) {
			continue
		}
		lost := faulty(v1alpha1.ReasonMaterialLost,
			"%s is missing or is not the key that the data is encrypted with; restore the value whose fingerprint is %s", key, want)
		if len(data[key]) == 0 {
			return lost
		}
		lost, consented := d.ask(it, lost, "accept a key that cannot read that data")
		if !consented {
			return lost
		}
		delete(it.record.Fingerprints, key)
	}
	return result{}
}

// retire moves the stored data aside if the Secret now holds something else, so that it is neither
// lost nor ever delivered again.
func (d *decision) retire(record *store.Record, current map[string][]byte) {
	if len(record.Data) > 0 && !maps.EqualFunc(record.Data, current, bytes.Equal) {
		record.Displace(store.Displaced{At: d.now.UTC(), Data: record.Data})
		record.Data, record.Generated, record.MetOldData = nil, false, false
	}
}
