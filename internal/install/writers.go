package install

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/certlatch/certlatch/pkg/ownership"
)

// WriterRules let the controller look for other writers of a Secret. There is one for each API group.
func WriterRules() (rules []rbacv1.PolicyRule) {
	for _, kind := range ownership.ClaimKinds() {
		at := slices.IndexFunc(rules, func(rule rbacv1.PolicyRule) bool { return rule.APIGroups[0] == kind.Group })
		if at < 0 {
			at = len(rules)
			rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{kind.Group}, Verbs: []string{"list", "watch"}})
		}
		rules[at].Resources = append(rules[at].Resources, kind.Resource)
	}
	return rules
}
