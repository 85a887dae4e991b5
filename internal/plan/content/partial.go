package content

import (
	"slices"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/plan/state"
)

// CheckPart judges some of a Secret's values, each by itself. It looks at no certificate or keystore.
func (p Provider) CheckPart(s *state.Secret, values state.Data) state.Outcome {
	if len(values) == 0 {
		return state.Outcome{}
	}
	part := *s
	part.Role, part.TLS, part.Trust, part.Keystores, part.Lacks = v1alpha1.RoleOpaque, nil, nil, nil, nil
	part.Keys = slices.DeleteFunc(slices.Clone(s.Keys), func(key credentials.Key) bool {
		return len(values[key.Name]) == 0
	})
	return p.Check(&part, values).Outcome
}
