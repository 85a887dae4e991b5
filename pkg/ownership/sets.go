package ownership

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// Writer returns the set among others that has a better right than set to write the named Secret,
// or "" if there is none. The set whose mark is on the Secret comes first, then one that writes it
// already, then the oldest. Every set reaches the same answer, so they never fight.
func Writer(name string, secret *corev1.Secret, set *v1alpha1.SecretSet, others []*v1alpha1.SecretSet) string {
	candidates := []*v1alpha1.SecretSet{set}
	for _, other := range others {
		if writes(other, name) || wantsToWrite(other, name) {
			candidates = append(candidates, other)
		}
	}
	rank := func(s *v1alpha1.SecretSet) int {
		switch {
		case markedFor(secret, s.Name):
			return 0
		case writes(s, name):
			return 1
		default:
			return 2
		}
	}
	winner := slices.MinFunc(candidates, func(a, b *v1alpha1.SecretSet) int {
		return cmp.Or(rank(a)-rank(b), BySeniority(a, b))
	})
	if winner == set {
		return ""
	}
	return winner.Name
}

// BySeniority orders sets by age, the oldest first, and then by name.
func BySeniority(a, b *v1alpha1.SecretSet) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// writes goes by status, because the spec does not show unlisted or adopted Secrets.
func writes(set *v1alpha1.SecretSet, name string) bool {
	return slices.ContainsFunc(set.Status.Secrets, func(s v1alpha1.SecretStatus) bool {
		return s.Name == name && s.Owner == v1alpha1.OwnerCertlatch
	})
}

func wantsToWrite(set *v1alpha1.SecretSet, name string) bool {
	return !meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionStalled) &&
		slices.ContainsFunc(set.Spec.Secrets, func(e v1alpha1.SecretEntry) bool {
			return string(e.Name) == name && (e.Source == v1alpha1.SourceGenerate || e.From != nil)
		})
}
