package controllers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/certlatch/certlatch/internal/gate"
	"github.com/certlatch/certlatch/internal/store"
)

// observeFreeze finds out whether a held database's freeze is in force. The API server learns of
// Namespaces a moment late, and only a dry run can tell. It must come before the Secrets are read.
func (r *secretSetReconciler) observeFreeze(ctx context.Context, seen *observation) (err error) {
	db := seen.Database
	if db == nil || db.OptedOut != "" || !seen.Gate.Labelled || seen.Gate.Open(db) {
		return nil
	}
	if seen.FreezeUnconfirmed, err = r.hasPolicy(ctx, gate.SecretsPolicyName); !seen.FreezeUnconfirmed || !seen.Gate.Frozen(db) {
		return err
	}
	probe, err := r.readSecret(ctx, seen.Set.Namespace, store.Name(seen.Set.Name))
	if probe == nil || store.Summarize(probe).Released == db.Resource.GetUID() {
		return err
	}
	probe.Data = nil
	seen.FreezeUnconfirmed = !gate.IsFreezeRefusal(r.writer.Update(ctx, probe, client.DryRunAll, client.FieldOwner(gate.ProbeManager)))
	return nil
}
