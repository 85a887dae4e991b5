package install

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/certlatch/certlatch/internal/profile"
)

// Rules returns what the controller must be allowed for some profiles. Those of a database without an
// operator are among its own.
func Rules(profiles []*profile.Profile) (rules []rbacv1.PolicyRule) {
	allow := func(kind profile.Kind, verbs ...string) {
		rules = append(rules, rbacv1.PolicyRule{
			APIGroups: []string{kind.Group}, Resources: []string{kind.Resource}, Verbs: verbs,
		})
	}
	for _, p := range profiles {
		if p.Operator == nil {
			continue
		}
		allow(p.OwnKind(), "get", "list", "patch", "watch")
		for _, kind := range p.OtherKinds() {
			allow(kind, "list", "watch")
		}
		if kind := p.Rollout.PoolerKind; kind != nil {
			allow(*kind, "list", "patch")
		}
	}
	return rules
}

// added returns the administrator's own profiles.
func added() []*profile.Profile {
	return slices.DeleteFunc(profile.All(), func(p *profile.Profile) bool { return !p.IsAdded })
}
