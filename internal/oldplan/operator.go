package oldplan

import (
	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// When a feature is switched on in a running database, its operator is not made to wait for the new
// Secret. Whichever of it and certlatch creates the Secret first has it.

// isForLaterFeature reports whether the running database has come to need the Secret, and for
// nothing that another has served.
func (d *decision) isForLaterFeature(it *item) bool {
	return d.plan.Store.Released != "" && d.started() && d.Database.Reads(it.Name) && !it.holdsEncryptionKey() && len(d.formers(it)) == 0
}

// isLeftToOperator reports whether the operator has made such a Secret. It gets no record, so the
// gate never keeps the operator from making it again.
func (d *decision) isLeftToOperator(it *item) bool {
	return d.plan.Store.Secrets[it.Name] == nil && it.live != nil && it.verdict.Action == ownership.Read &&
		d.isForLaterFeature(it) && d.Database.Profile.Maker().Made(it.live, nil)
}

// racesOperator reports whether certlatch is about to create such a Secret.
func (d *decision) racesOperator(it *item) bool {
	return it.live == nil && it.isGenerated() && d.isForLaterFeature(it) && d.Database.Profile.Operator != nil
}

// settleRace forgets the values that were generated for a Secret which the operator created first.
// Nothing can have read them.
func (d *decision) settleRace(it *item) {
	if !it.record.Contested || it.live == nil {
		return
	}
	it.record.Contested = false
	if it.live.Labels[v1alpha1.SetLabel] == "" && d.Database != nil && d.Database.Profile.Maker().Made(it.live, nil) {
		it.record = &store.Record{}
		delete(d.plan.Store.Secrets, it.Name)
	}
}
