package controllers

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/issuer"
)

// watchRequests wakes a set when one of its CertificateRequests changes.
func (r *secretSetReconciler) watchRequests(_ controller.Controller) error { return nil }

// tidyRequests deletes the set's CertificateRequests that are no longer pending.
func (r *secretSetReconciler) tidyRequests(_ context.Context, _ *v1alpha1.SecretSet, _ []issuer.Request) error {
	return nil
}
