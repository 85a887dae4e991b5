package gate

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/certlatch/certlatch/internal/profile"
)

// ownPatchRules narrow what RBAC cannot. certlatch may patch Namespaces, claims and databases,
// and with that alone it could lower a namespace's Pod Security or run any image.
func ownPatchRules() admissionv1.ValidatingAdmissionPolicySpec {
	rules := []admissionv1.NamedRuleWithOperations{
		rule("", "*", "namespaces", admissionv1.Update),
		rule("", "*", "persistentvolumeclaims", admissionv1.Update),
	}
	for _, p := range profile.All() {
		rules = append(rules, rule(p.Group, "*", p.Resource, admissionv1.Update))
	}
	var same []string
	for _, field := range []string{"labels", "finalizers", "ownerReferences"} {
		same = append(same, fmt.Sprintf("object.metadata.?%s == oldObject.metadata.?%[1]s", field))
	}
	spec, annotations := "", []string{"key.startsWith('certlatch.io/')"}
	for _, p := range profile.All() {
		switch field, is := p.Rollout.Field, fmt.Sprintf("request.resource.resource == '%s'", p.Resource); {
		case len(field) == 0:
		case field[0] == "spec":
			spec += fmt.Sprintf("%s ?\n  %s :\n", is, sameExcept(field, p.Rollout.PodSpec))
		default:
			annotations = append(annotations, fmt.Sprintf("(%s && key == '%s')", is, field[len(field)-1]))
		}
	}
	same = append(same, "("+spec+"object.?spec == oldObject.?spec)")
	for _, object := range []string{"object", "oldObject"} {
		same = append(same, fmt.Sprintf(`%s.metadata.?annotations.orValue({}).all(key, %s ||
  object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])`, object, strings.Join(annotations, " || ")))
	}
	return admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: rules},
		MatchConditions: []admissionv1.MatchCondition{
			{Name: "by-certlatch", Expression: `request.userInfo.username == "system:serviceaccount:certlatch-system:certlatch"`},
		},
		Validations: []admissionv1.Validation{{
			Expression: strings.Join(same, " &&\n"),
			Message:    "certlatch: its controller may change only annotations under certlatch.io/, and the field that restarts a database",
		}},
	}
}

// sameExcept is true if the object and the old one are alike, but for the field and, if it has a
// path, a pod's spec that is new and has nothing in it.
func sameExcept(field, podSpec []string) string {
	var levels []string
	for depth := 1; depth < len(field); depth++ {
		parent := ".?" + strings.Join(field[:depth], ".?") + ".orValue({})"
		free := fmt.Sprintf("key == '%s'", field[depth])
		if len(podSpec) == depth+1 {
			free += fmt.Sprintf(" ||\n    (key == '%s' && !(key in v[1]) && v[0][key] == {'containers': []})", podSpec[depth])
		}
		levels = append(levels, fmt.Sprintf("[[dyn(object)%s,\n    dyn(oldObject)%[1]s]].all(v, v.all(side, side.all(key, %s || v[0][?key] == v[1][?key])))", parent, free))
	}
	return strings.Join(levels, " &&\n  ")
}
