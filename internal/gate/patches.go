package gate

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// ownPatchRules narrow what RBAC cannot. certlatch may patch Namespaces, claims, pods, workloads
// and databases, and with that alone it could lower a namespace's Pod Security or run any image.
//
// A policy sees the object after other people's mutating webhooks. If more has changed than certlatch
// may change, managedFields tells whose doing that is: the API server fills it in before they run.
func (in Installation) ownPatchRules() policySpec {
	rules := []rule{
		ruleFor("", "*", "namespaces", admissionv1.Update),
		ruleFor("", "*", "persistentvolumeclaims", admissionv1.Update),
		ruleFor("", "*", "pods", admissionv1.Update),
		ruleFor(appsv1.GroupName, "*", "deployments", admissionv1.Update),
		ruleFor(appsv1.GroupName, "*", "daemonsets", admissionv1.Update),
	}
	for _, p := range profile.All() {
		rules = append(rules, ruleFor(p.Group, "*", p.Resource, admissionv1.Update))
		if pooler := p.Rollout.PoolerKind; pooler != nil {
			rules = append(rules, ruleFor(pooler.Group, "*", pooler.Resource, admissionv1.Update))
		}
	}
	ownLabels := fmt.Sprintf(`request.resource.resource == 'namespaces' ? %s :
request.resource.resource == 'pods' && %s.startsWith('certlatch-') &&
  %s.exists(o, o.kind == 'StatefulSet') ? ['%s'] : []`, literal([]string{coveredLabel, frozenLabel}),
		label(appsv1.StatefulSetRevisionLabel), ownerRefs, appsv1.StatefulSetRevisionLabel)
	byController := fmt.Sprintf(`request.userInfo.username == "system:serviceaccount:%s:certlatch"`, in.Namespace)
	const why = "its controller may change only annotations under certlatch.io/, the gate's own labels, " +
		"and the field that restarts a workload or wakes its operator"
	return policySpec{
		MatchConstraints: matching(rules...),
		MatchConditions:  []condition{{Name: "by-certlatch", Expression: byController}},
		Variables: []variable{
			{Name: "ownLabels", Expression: ownLabels},
			{Name: "changesOnlyOwn", Expression: changesOnlyOwn()},
			{Name: "ownFields", Expression: fmt.Sprintf(
				"%s.map(m, m.?manager.orValue('') == '%s', dyn(m).?fieldsV1.orValue({}))",
				managedFields, ownership.FieldManager)},
			{Name: "setsOnlyOwn", Expression: setsOnlyOwn()},
			{Name: "removesOnlyOwn", Expression: removesOnlyOwn()},
		},
		Validations: []validation{refuseUnless(
			"variables.changesOnlyOwn || (variables.setsOnlyOwn && variables.removesOnlyOwn)",
			CodeControllerLimited, why, "")},
	}
}

// changesOnlyOwn compares the object with its former self.
func changesOnlyOwn() string {
	// The API server itself counts the changes to a DaemonSet's template in an annotation.
	return fmt.Sprintf(`[object, oldObject].all(side,
  side.metadata.?labels.orValue({}).all(key, key in variables.ownLabels ||
    object.metadata.?labels[?key] == oldObject.metadata.?labels[?key]) &&
  side.metadata.?annotations.orValue({}).all(key, key.startsWith('certlatch.io/') || key == '%s' ||
    object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])) &&
object.metadata.?finalizers == oldObject.metadata.?finalizers &&
object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
[[dyn(object), dyn(oldObject)]].all(pair, %s)`, appsv1.DeprecatedTemplateGeneration, sameSpec(ofObjects))
}

// setsOnlyOwn looks at the fields that certlatch manages, which include all that this request has set.
// The API server tracks none in an object that has no managedFields, and merges the oldest of too many.
func setsOnlyOwn() string {
	var containers string
	for _, r := range restarts() {
		if r.podSpec != nil {
			list := ".?" + strings.Join(r.podSpec, ".?") + ".?containers.orValue([])"
			containers += fmt.Sprintf(" &&\n(!(%s) || dyn(object)%s ==\n  dyn(oldObject)%[2]s)", r.applies, list)
		}
	}
	return fmt.Sprintf(`%s == '%s' && size(%s) > 0 &&
%[3]s.all(m, m.?manager.orValue('') in ['%[2]s', '%[4]s'] ||
  oldObject.metadata.?managedFields.orValue([]).exists(old, old.?manager == m.?manager)) &&
variables.ownFields.all(own, own.all(key, key in ['f:metadata', 'f:spec']) &&
  own[?'f:metadata'].orValue({}).all(key, key in ['f:annotations', 'f:labels']) &&
  own[?'f:metadata'][?'f:annotations'].orValue({}).all(key, key == '.' || key.startsWith('f:certlatch.io/')) &&
  own[?'f:metadata'][?'f:labels'].orValue({}).all(key, key == '.' || key.substring(2) in variables.ownLabels) &&
  [[dyn(own), dyn({})]].all(pair, %[5]s))%[6]s`,
		requestManager, ownership.FieldManager, managedFields, touchManager, sameSpec(ofFields), containers)
}

// removesOnlyOwn is needed because nobody manages a field that is gone. In the spec, a removal shows
// in the entry of the field's former manager.
func removesOnlyOwn() string {
	return fmt.Sprintf(`oldObject.metadata.?labels.orValue({}).all(key,
  key in variables.ownLabels || key in object.metadata.?labels.orValue({})) &&
oldObject.metadata.?annotations.orValue({}).all(key,
  key.startsWith('certlatch.io/') || key in object.metadata.?annotations.orValue({})) &&
oldObject.metadata.?finalizers.orValue([]).all(item, item in object.metadata.?finalizers.orValue([])) &&
oldObject.metadata.?ownerReferences.orValue([]).all(item, item in %s) &&
oldObject.metadata.?managedFields.orValue([]).all(old, [[
  dyn(%s.map(m, m.?manager == old.?manager && m.?operation == old.?operation &&
    m.?apiVersion == old.?apiVersion && m.?subresource == old.?subresource,
    dyn(m).?fieldsV1.orValue({}))[?0].orValue({})),
  dyn(dyn(old).?fieldsV1.orValue({}))]].all(pair, %s))`, ownerRefs, managedFields, sameSpec(ofFields))
}

// restart is the part of a kind's spec that certlatch may change.
type restart struct {
	// applies is CEL that is true for the kind.
	applies string
	// keys may change in the map at parent. An empty pod spec may be added at podSpec.
	parent, keys, podSpec []string
}

func restarts() []restart {
	// A reader is restarted in the same way as a StatefulSet that is a database, by another annotation.
	all := []restart{{
		applies: "request.resource.group == 'apps'", parent: []string{"spec", "template", "metadata", "annotations"},
		keys: []string{profile.RestartAnnotation, profile.RevisionAnnotation},
	}}
	for _, p := range profile.All() {
		applies := fmt.Sprintf("request.resource.group == '%s' && request.resource.resource == '%s'",
			p.Group, p.Resource)
		switch field := p.Rollout.Field; {
		case p.Operator == nil:
		case field != nil:
			all = append(all, restart{applies, field[:len(field)-1], field[len(field)-1:], p.Rollout.PodSpec})
		case p.Operator.Wake != nil:
			all = append(all, restart{applies: applies, parent: p.Operator.Wake.Parent, keys: p.Operator.Wake.Keys})
		}
	}
	return all
}

// notation is how the two sides of a comparison spell their keys.
type notation struct {
	prefix string
	// ignored are keys that stand for no field.
	ignored []string
	// emptyPodSpec is CEL that is true if key is a pod spec with nothing in it, in the pair of maps v.
	emptyPodSpec string
}

var (
	ofObjects = notation{emptyPodSpec: "!(key in v[1]) && v[0][key] == {'containers': []}"}
	ofFields  = notation{
		prefix: "f:", ignored: []string{"."},
		emptyPodSpec: "v.all(s, s[?key].orValue({}).all(k, k in ['.', 'f:containers']))",
	}
)

func (n notation) at(path ...string) string {
	return "[?'" + n.prefix + strings.Join(path, "'][?'"+n.prefix) + "']"
}

// sameSpec returns CEL that is true if the two sides of pair have the same spec, but for its restart.
func sameSpec(n notation) string {
	var cel strings.Builder
	for _, r := range restarts() {
		var levels []string
		for depth := 1; depth <= len(r.parent); depth++ {
			keys := r.keys
			if depth < len(r.parent) {
				keys = r.parent[depth : depth+1]
			}
			free := slices.Clone(n.ignored)
			for _, key := range keys {
				free = append(free, n.prefix+key)
			}
			allowed := "key in " + literal(free)
			if len(r.podSpec) == depth+1 {
				allowed += fmt.Sprintf(" ||\n    (key == '%s' && %s)", n.prefix+r.podSpec[depth], n.emptyPodSpec)
			}
			levels = append(levels, fmt.Sprintf(`[pair.map(side, side%s.orValue({}))].all(v,
    v.all(side, side.all(key, %s || v[0][?key] == v[1][?key])))`, n.at(r.parent[:depth]...), allowed))
		}
		fmt.Fprintf(&cel, "\n%s ?\n  %s :", r.applies, strings.Join(levels, " &&\n  "))
	}
	return cel.String() + fmt.Sprintf("\npair[0]%s == pair[1]%[1]s", n.at("spec"))
}
