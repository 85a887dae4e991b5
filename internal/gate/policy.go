package gate

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

// SecretsPolicyName names the policy, and its binding, that has the rules Freeze and Own.
const SecretsPolicyName = "certlatch-secrets"

// PolicyName names the policy, and its binding, that holds a profile's databases.
func PolicyName(p *profile.Profile) string { return "certlatch-" + p.Name }

// Manifests generates every admission policy, each followed by its binding. No policy takes params,
// because an API server that cannot find a param refuses bystanders too.
func Manifests() []runtime.Object {
	gated := &admissionv1.MatchResources{NamespaceSelector: &metav1.LabelSelector{
		MatchLabels: map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce},
	}}
	var objects []runtime.Object
	for _, p := range profile.All() {
		hold := markedRules
		switch {
		case p.Operator == nil:
			hold = podRules
		case goesByNames(p):
			hold = operatorRules
		}
		objects = append(objects, bound(PolicyName(p), hold(p), gated)...)
		objects = append(objects, bound(PolicyName(p)+"-references", referenceRules(p), gated)...)
	}
	return slices.Concat(objects, bound(SecretsPolicyName, secretRules(), gated), bound("certlatch-own-patches", ownPatchRules(), nil))
}

func bound(name string, spec admissionv1.ValidatingAdmissionPolicySpec, scope *admissionv1.MatchResources) []runtime.Object {
	spec.FailurePolicy = ptr.To(admissionv1.Fail)
	for i := range spec.Validations {
		// Flux's force deletes an object whose dry run is refused as Invalid, the default.
		spec.Validations[i].Reason = ptr.To(metav1.StatusReasonForbidden)
	}
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: kind}
	}
	return []runtime.Object{
		&admissionv1.ValidatingAdmissionPolicy{TypeMeta: kind("ValidatingAdmissionPolicy"), ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec},
		&admissionv1.ValidatingAdmissionPolicyBinding{
			TypeMeta: kind("ValidatingAdmissionPolicyBinding"), ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName: name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}, MatchResources: scope,
			},
		},
	}
}

// podRules holds the pods of a workload that has opted in by its pod label.
func podRules(p *profile.Profile) admissionv1.ValidatingAdmissionPolicySpec {
	cel := newExpressions(p)
	return admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			ResourceRules: []admissionv1.NamedRuleWithOperations{rule("", "v1", "pods", admissionv1.Create)},
			ObjectSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: v1alpha1.SetLabel, Operator: metav1.LabelSelectorOpExists},
			}},
		},
		MatchConditions: []admissionv1.MatchCondition{{Name: "owned", Expression: "size(" + cel.owners() + ") > 0"}},
		Variables:       cel.ownerVariables(),
		Validations:     []admissionv1.Validation{cel.hold("variables.ownersOpen")},
	}
}

// goesByNames reports whether the operator makes objects that only their names tie to a database.
func goesByNames(p *profile.Profile) bool { return p.Operator != nil && p.Operator.Manager != "" }

func childRules(children []schema.GroupVersionResource) []admissionv1.NamedRuleWithOperations {
	var rules []admissionv1.NamedRuleWithOperations
	for _, child := range children {
		operations := []admissionv1.OperationType{admissionv1.Create}
		if child == secretsResource {
			// Operators complete a partial Secret with values of their own.
			operations = append(operations, admissionv1.Update)
		}
		rules = append(rules, rule(child.Group, child.Version, child.Resource, operations...))
	}
	return rules
}

// operatorRules holds an operator's children, and keeps it from the Secrets that a set covers.
func operatorRules(p *profile.Profile) admissionv1.ValidatingAdmissionPolicySpec {
	cel := newExpressions(p)
	return admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: childRules(p.Operator.Children)},
		MatchConditions: []admissionv1.MatchCondition{
			{Name: "by-the-operator", Expression: cel.byOperator()},
			{Name: "creates-or-changes-data", Expression: "oldObject == null || " + dataChanges},
		},
		Variables:   append(cel.ownerVariables(), cel.nameVariables()...),
		Validations: []admissionv1.Validation{cel.reserve(), cel.hold(cel.attributedToOpenDatabase())},
	}
}

func rule(group, version, resource string, operations ...admissionv1.OperationType) admissionv1.NamedRuleWithOperations {
	return admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: operations,
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{version}, Resources: []string{resource}},
	}}
}
