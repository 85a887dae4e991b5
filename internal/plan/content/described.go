package content

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/pki"
)

// isDescribed reports whether a profile knows how to generate all that is read of a Secret. That a
// sidecar mounts it too, or takes a variable from it, is then no sign that someone else supplies it.
func isDescribed(needs []profile.Need) bool {
	generated := sets.New[string]()
	for _, need := range needs {
		if !need.External && need.Role != v1alpha1.RoleOpaque {
			generated.Insert(generatedKeys(need)...)
		}
	}
	isUnknown := func(key credentials.Key) bool { return !generated.Has(key.Name) }
	return generated.Len() > 0 && !slices.ContainsFunc(needs, func(need profile.Need) bool {
		return need.External && (need.Role != v1alpha1.RoleOpaque || slices.ContainsFunc(need.Keys, isUnknown))
	})
}

func generatedKeys(need profile.Need) (names []string) {
	for _, key := range need.Keys {
		names = append(names, key.Name)
	}
	for _, key := range need.Derived {
		names = append(names, key.Name)
	}
	for _, file := range need.Keystores {
		names = append(names, file.Key)
	}
	if need.TLS != nil {
		names = append(names, state.PEMKeys...)
	}
	if need.Trust != nil {
		names = append(names, pki.TrustKey)
	}
	return names
}
