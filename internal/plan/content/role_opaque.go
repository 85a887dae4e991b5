package content

import (
	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
)

// opaqueRole asks only that the listed keys are there.
func opaqueRole() role {
	return role{name: v1alpha1.RoleOpaque, suits: func(*state.Entry) bool { return true }}
}
