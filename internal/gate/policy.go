package gate

import (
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

type (
	policySpec = admissionv1.ValidatingAdmissionPolicySpec
	condition  = admissionv1.MatchCondition
	variable   = admissionv1.Variable
	validation = admissionv1.Validation
	rule       = admissionv1.NamedRuleWithOperations
)

var secretsResource = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}

// Manifests generates every admission policy, each followed by its binding. No policy takes params,
// because an API server that cannot find a param refuses unrelated requests too.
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
		case matchesByName(p):
			hold = operatorRules
		}
		objects = append(objects, withBinding(PolicyName(p), hold(expressions{p}), gated)...)
		objects = append(objects, withBinding(PolicyName(p)+"-references", referenceRules(p), gated)...)
	}
	objects = append(objects, withBinding(SecretsPolicyName, secretRules(), gated)...)
	objects = append(objects, withBinding(SharingPolicyName, sharingRules(), nil)...)
	return append(objects, withBinding("certlatch-own-patches", ownPatchRules(), nil)...)
}

func withBinding(name string, spec policySpec, scope *admissionv1.MatchResources) []runtime.Object {
	spec.FailurePolicy = ptr.To(admissionv1.Fail)
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	policy.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy"))
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: policy.ObjectMeta}
	binding.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding"))
	binding.Spec = admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}, MatchResources: scope,
	}
	return []runtime.Object{policy, binding}
}

// refuseUnless returns a validation whose messages carry the code. detailed is CEL, and may be empty.
// The API server falls back on plain if that fails.
func refuseUnless(allowed string, code Code, plain, detailed string) validation {
	if detailed != "" {
		detailed += " + '" + code.suffix() + "'"
	}
	return validation{
		Expression: allowed, Message: "certlatch: " + plain + code.suffix(), MessageExpression: detailed,
		// Flux's force deletes an object whose dry run is refused as Invalid, the default.
		Reason: ptr.To(metav1.StatusReasonForbidden),
	}
}

// podRules holds the pods of a workload that has opted in by its pod label.
func podRules(cel expressions) policySpec {
	pods := matching(ruleFor("", "v1", "pods", admissionv1.Create))
	pods.ObjectSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: v1alpha1.SetLabel, Operator: metav1.LabelSelectorOpExists},
	}}
	return policySpec{
		MatchConstraints: pods,
		MatchConditions:  []condition{{Name: "owned", Expression: "size(" + cel.owners() + ") > 0"}},
		Variables:        cel.ownerVariables(),
		Validations:      []validation{cel.hold("variables.ownersOpen")},
	}
}

// matchesByName reports whether the operator makes objects that only their names tie to a database.
func matchesByName(p *profile.Profile) bool { return p.Operator != nil && p.Operator.Manager != "" }

// operatorRules holds an operator's children, and keeps it from the Secrets that a set covers.
func operatorRules(cel expressions) policySpec {
	return policySpec{
		MatchConstraints: matchingChildren(cel.Operator.Children),
		MatchConditions:  []condition{{Name: "by-the-operator", Expression: cel.byOperator()}, writesData},
		Variables:        append(cel.ownerVariables(), cel.nameVariables()...),
		Validations:      []validation{notReserved(), cel.hold(cel.attributedToOpenDatabase())},
	}
}

var writesData = condition{Name: "creates-or-changes-data", Expression: "oldObject == null || " + dataChanges}

func matchingChildren(children []schema.GroupVersionResource) *admissionv1.MatchResources {
	var rules []rule
	for _, child := range children {
		operations := []admissionv1.OperationType{admissionv1.Create}
		if child == secretsResource {
			// Operators complete a partial Secret with values of their own.
			operations = append(operations, admissionv1.Update)
		}
		rules = append(rules, ruleFor(child.Group, child.Version, child.Resource, operations...))
	}
	return matching(rules...)
}

func matching(rules ...rule) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{ResourceRules: rules}
}

func ruleFor(group, version, resource string, operations ...admissionv1.OperationType) rule {
	what := admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{version}, Resources: []string{resource}}
	return rule{RuleWithOperations: admissionv1.RuleWithOperations{Operations: operations, Rule: what}}
}
