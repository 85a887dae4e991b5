package store

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// DeletionAnnotation holds a store's Deletion. It is no part of the stored format, so that no export
// and no successor takes it along.
const DeletionAnnotation = "certlatch.io/delete-after-set"

// Deletion is a set's request that its material be deleted after it. The zero value is no request.
type Deletion struct {
	// CRD is the UID of the SecretSet CRD. Uninstalling deletes every set, and so voids the request.
	CRD types.UID `json:"crd"`
	// Store is the UID of the store's Secret. The request is void on a copy that a restore brings.
	Store types.UID `json:"store"`
	// TrustBundle is the name of the set's ConfigMap, if it has one.
	TrustBundle string `json:"trustBundle,omitempty"`
}

// DeletionOf returns the request on a store. One that cannot be read counts as none.
func DeletionOf(secret metav1.Object) Deletion {
	var request Deletion
	if json.Unmarshal([]byte(secret.GetAnnotations()[DeletionAnnotation]), &request) != nil {
		return Deletion{}
	}
	return request
}

// IsZero reports whether there is no request.
func (d Deletion) IsZero() bool { return d == Deletion{} }

// Annotate puts the request on a store, or removes the one that it has if d is zero.
func (d Deletion) Annotate(secret *metav1.ObjectMeta) {
	if d.IsZero() {
		delete(secret.Annotations, DeletionAnnotation)
		return
	}
	encoded, _ := json.Marshal(d) // Strings always encode.
	metav1.SetMetaDataAnnotation(secret, DeletionAnnotation, string(encoded))
}
