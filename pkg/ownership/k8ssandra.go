package ownership

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// The labels of K8ssandra's replication.
const (
	// ReplicatedByLabel is on a Secret that is to be copied, and on its copies.
	ReplicatedByLabel = "k8ssandra.io/replicated-by"
	// CopyLabel is only on the copies.
	CopyLabel = "k8ssandra.io/replicated-secret-name"
)

// copier is who makes those copies.
const copier = "K8ssandra"

// isCopy reports whether K8ssandra copied the Secret here. A copy has its original's labels and
// annotations, so certlatch's marks on it are not about it.
func isCopy(secret *corev1.Secret) bool {
	if secret == nil {
		return false
	}
	has := labels.Set(secret.Labels).Has
	// Without CopyLabel, only the field manager tells a copy from an original that certlatch made.
	return has(CopyLabel) || has(ReplicatedByLabel) && has(v1alpha1.SetLabel) &&
		slices.Equal(dataManagers(secret), []string{AnonymousManager})
}
