package gate

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/certlatch/certlatch/internal/profile"
)

// ownPatchRules narrow what RBAC cannot. certlatch may patch Namespaces, claims, pods, workloads
// and databases, and with that alone it could lower a namespace's Pod Security or run any image.
func ownPatchRules() policySpec {
	rules := []rule{
		ruleFor("", "*", "namespaces", admissionv1.Update),
		ruleFor("", "*", "persistentvolumeclaims", admissionv1.Update),
		ruleFor("", "*", "pods", admissionv1.Update),
		ruleFor(appsv1.GroupName, "*", "deployments", admissionv1.Update),
		ruleFor(appsv1.GroupName, "*", "daemonsets", admissionv1.Update),
	}
	// A reader is restarted in the same way as a StatefulSet that is a database, by another annotation.
	template := []string{"spec", "template", "metadata", "annotations", profile.RestartAnnotation}
	restartFields := fmt.Sprintf("request.resource.group == 'apps' ?\n  %s :\n",
		sameExcept(template, nil, profile.RevisionAnnotation))
	for _, p := range profile.All() {
		rules = append(rules, ruleFor(p.Group, "*", p.Resource, admissionv1.Update))
		if pooler := p.Rollout.PoolerKind; pooler != nil {
			rules = append(rules, ruleFor(pooler.Group, "*", pooler.Resource, admissionv1.Update))
		}
		if field := p.Rollout.Field; field != nil && p.Group != appsv1.GroupName {
			restartFields += fmt.Sprintf("request.resource.resource == '%s' ?\n  %s :\n",
				p.Resource, sameExcept(field, p.Rollout.PodSpec))
		}
	}
	same := []string{fmt.Sprintf(`(object.metadata.?labels == oldObject.metadata.?labels ||
  (request.resource.resource == 'pods' && %s.startsWith('certlatch-') &&
  object.metadata.?ownerReferences.orValue([]).exists(o, o.kind == 'StatefulSet') &&
  [object, oldObject].all(side, side.metadata.?labels.orValue({}).all(key, key == '%s' ||
    object.metadata.?labels[?key] == oldObject.metadata.?labels[?key]))))`,
		label(appsv1.StatefulSetRevisionLabel), appsv1.StatefulSetRevisionLabel)}
	for _, field := range []string{"finalizers", "ownerReferences"} {
		same = append(same, fmt.Sprintf("object.metadata.?%s == oldObject.metadata.?%[1]s", field))
	}
	same = append(same, "("+restartFields+"object.?spec == oldObject.?spec)")
	// The API server itself counts the changes to a DaemonSet's template in an annotation.
	for _, object := range []string{"object", "oldObject"} {
		same = append(same, fmt.Sprintf(`%s.metadata.?annotations.orValue({}).all(key,
  key.startsWith('certlatch.io/') || key == '%s' ||
  object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])`,
			object, appsv1.DeprecatedTemplateGeneration))
	}
	const byController = `request.userInfo.username == "system:serviceaccount:certlatch-system:certlatch"`
	const why = "its controller may change only annotations under certlatch.io/, and the field that restarts a workload"
	return policySpec{
		MatchConstraints: matching(rules...),
		MatchConditions:  []condition{{Name: "by-certlatch", Expression: byController}},
		Validations:      []validation{refuseUnless(strings.Join(same, " &&\n"), CodeControllerLimited, why, "")},
	}
}

// sameExcept returns CEL that is true if the object has changed only in the field, or in some
// keys beside it. If podSpec is not empty, an empty pod spec may also be added at that path.
func sameExcept(field, podSpec []string, beside ...string) string {
	var levels []string
	for depth := 1; depth < len(field); depth++ {
		parent := ".?" + strings.Join(field[:depth], ".?") + ".orValue({})"
		free := fmt.Sprintf("key == '%s'", field[depth])
		if depth == len(field)-1 && len(beside) > 0 {
			free += " || key in " + literal(beside)
		}
		if len(podSpec) == depth+1 {
			free += " ||\n    (key == '" + podSpec[depth] + "' && !(key in v[1]) && v[0][key] == {'containers': []})"
		}
		levels = append(levels, fmt.Sprintf(`[[dyn(object)%s,
    dyn(oldObject)%[1]s]].all(v, v.all(side, side.all(key, %s || v[0][?key] == v[1][?key])))`, parent, free))
	}
	return strings.Join(levels, " &&\n  ")
}
