package ownership

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Some operators take over a Secret whoever wrote it. They become its controlling owner, copy their
// resource's labels and annotations to it, and may drop every other label. Its values stay the writer's.

// SetOf names the set that has marked a Secret as written by it, or is "".
func SetOf(secret *corev1.Secret) string {
	return cmp.Or(secret.Labels[v1alpha1.SetLabel], secret.Annotations[v1alpha1.SetAnnotation])
}

// IsRelabelled reports whether an operator has dropped the labels that a set gave a Secret. It would
// drop them again, so they must not be put back.
func IsRelabelled(secret *corev1.Secret) bool {
	return secret != nil && isTakenOver(secret) && !metav1.HasLabel(secret.ObjectMeta, v1alpha1.SetLabel)
}

// CopiedByOwner returns the keys of the labels and of the annotations that an operator has put on a
// Secret in taking it over. It would put them there again.
func CopiedByOwner(secret *corev1.Secret) (labels, annotations []string) {
	if !isTakenOver(secret) {
		return nil, nil
	}
	for _, entry := range secret.ManagedFields {
		fields := fieldsOf(entry).WithPrefix(fieldpath.FieldNameElement("metadata"))
		if entry.Manager != FieldManager && !fields.WithPrefix(fieldpath.FieldNameElement("ownerReferences")).Empty() {
			labels = append(labels, keysUnder(fields, "labels")...)
			annotations = append(annotations, keysUnder(fields, "annotations")...)
		}
	}
	return labels, annotations
}

// isTakenOver reports whether a Secret's owner and marks are those of a takeover that its set expected.
func isTakenOver(secret *corev1.Secret) bool {
	return metav1.HasAnnotation(secret.ObjectMeta, v1alpha1.SetAnnotation) && metav1.GetControllerOf(secret) != nil
}
