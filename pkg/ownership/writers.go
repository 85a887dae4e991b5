package ownership

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/finding"
)

// FieldManager is the name under which certlatch writes.
const FieldManager = "certlatch"

// AnonymousManager is the field manager of every operator whose binary keeps kubebuilder's name.
// By itself it identifies nobody.
const AnonymousManager = "manager"

const managedByLabel = "app.kubernetes.io/managed-by"

// Protected reports whether the gate takes the Secret for one that the set writes.
func Protected(secret *corev1.Secret, set string) bool {
	return markedFor(secret, set) && secret.Annotations[v1alpha1.OwnerAnnotation] == ""
}

// markedFor reports whether the set wrote the Secret, and not just the original of which it is a copy.
func markedFor(secret *corev1.Secret, set string) bool {
	return secret != nil && SetOf(secret) == set && !isCopy(secret)
}

// Describe names whoever other than certlatch wrote the Secret, as well as its metadata tells.
func Describe(secret *corev1.Secret) string {
	if writer := managingController(secret); writer != "" {
		return writer
	}
	others := slices.DeleteFunc(dataManagers(secret), func(manager string) bool { return manager == FieldManager })
	switch set := SetOf(secret); {
	case len(others) > 0:
		return "the field manager " + finding.List(others)
	case set != "":
		return "SecretSet " + set
	default:
		return "an unknown writer"
	}
}

// managingController names a controller that keeps writing the Secret, by its mark or its owner
// reference, or returns "".
func managingController(secret *corev1.Secret) string {
	if isTakenOver(secret) {
		return ""
	}
	if writer := markedBy(secret); writer != "" {
		return writer
	}
	if owner := metav1.GetControllerOf(secret); owner != nil {
		return fmt.Sprintf("the controller of %s %s", owner.Kind, owner.Name)
	}
	return ""
}

// markedBy names the controller whose mark is on the Secret, or returns "".
func markedBy(secret *corev1.Secret) string {
	if isCopy(secret) {
		return copier + "'s replication"
	}
	has := func(key string) bool {
		return metav1.HasAnnotation(secret.ObjectMeta, key) || metav1.HasLabel(secret.ObjectMeta, key)
	}
	for _, tool := range loadTable().tools {
		if slices.ContainsFunc(tool.Marks, has) {
			return tool.Name
		}
	}
	return ""
}

// Operator identifies a database operator. The zero value matches nothing.
type Operator struct {
	// Kind is that of the operator's database resource.
	Kind string
	// Manager is the operator's field manager, if it has one that identifies it.
	Manager string
	// Group is that of Kind. If it is "", any will do.
	Group string
	// ManagedBy is the operator's value of the label app.kubernetes.io/managed-by.
	ManagedBy string
	// TakesOver is set if it puts its owner reference and its labels on Secrets that others wrote.
	TakesOver bool
}

func (o Operator) name() string { return cmp.Or(o.Manager, o.ManagedBy, "of "+o.Kind) }

// Made reports whether the operator made the Secret's present data, by itself or through an issuer.
func (o Operator) Made(secret *corev1.Secret, claims []Claim) bool {
	if o == (Operator{}) || isCopy(secret) {
		return false
	}
	managers := dataManagers(secret)
	labelled := o.ManagedBy != "" && secret.Labels[managedByLabel] == o.ManagedBy
	owner := metav1.GetControllerOf(secret)
	owned := owner != nil && owner.Kind == o.Kind && strings.HasPrefix(owner.APIVersion, o.Group)
	if o.TakesOver {
		return owned && slices.Equal(managers, []string{cmp.Or(o.Manager, AnonymousManager)})
	}
	// An issuer that overwrites the operator's Secret leaves the owner reference in place.
	return slices.Contains(managers, o.Manager) || (labelled && slices.Contains(managers, AnonymousManager)) ||
		slices.ContainsFunc(claims, o.madeClaim) ||
		(owned && markedBy(secret) == "")
}

func (o Operator) madeClaim(c Claim) bool {
	return c.ownerKind == o.Kind || (o.ManagedBy != "" && c.managedBy == o.ManagedBy)
}
