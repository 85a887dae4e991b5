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

// The policies on Secrets. Each has a binding of the same name.
const (
	// OperatorsPolicyName has the rules Hold and Reserve for every operator.
	OperatorsPolicyName = "certlatch-operators"
	FreezePolicyName    = "certlatch-secrets"
	OwnPolicyName       = "certlatch-owned"
)

// PolicyName names the policy, and its binding, that holds all but the Secrets of a profile's databases.
func PolicyName(p *profile.Profile) string { return "certlatch-" + p.Name }

// PoliciesOf names the policies without which a profile's databases are not held.
func PoliciesOf(p *profile.Profile) []string {
	if writesSecrets(p) {
		return []string{PolicyName(p), OperatorsPolicyName}
	}
	return []string{PolicyName(p)}
}

// Installation has what goes into the policies besides the profiles. It is CEL text as it stands.
type Installation struct {
	// Namespace is the controller's.
	Namespace string
	// Accounts returns the names of an operator's ServiceAccounts, joined by commas.
	Accounts func(*profile.Profile) string
}

type (
	policySpec = admissionv1.ValidatingAdmissionPolicySpec
	condition  = admissionv1.MatchCondition
	variable   = admissionv1.Variable
	validation = admissionv1.Validation
	rule       = admissionv1.NamedRuleWithOperations
)

var secretsResource = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}

// Manifests generates every admission policy, each followed by its bindings. No policy takes params,
// because an API server that cannot find a param refuses unrelated requests too.
//
// The API server converts the whole request for each policy that it runs, which costs more than its
// CEL. So selectors keep a write of an unrelated Secret from all but one.
func (in Installation) Manifests() []runtime.Object {
	var objects []runtime.Object
	for _, p := range profile.All() {
		objects = slices.Concat(objects,
			bound(PolicyName(p), in.childRules(p), labelled, covered),
			bound(PolicyName(p)+"-references", referenceRules(p), frozen))
		if p.TakesOver() {
			objects = append(objects, bound(OwnPolicyName+"-"+p.Name, ownRules(takenOverBy(p)), labelled, covered)...)
		}
	}
	return slices.Concat(objects,
		bound(OperatorsPolicyName, in.operatorRules(), labelled, covered),
		bound(FreezePolicyName, in.freezeRules(), frozen),
		bound(OwnPolicyName, ownRules(withSetLabel), labelled, covered),
		bound(SharingPolicyName, sharingRules(), scope{}),
		bound("certlatch-own-patches", in.ownPatchRules(), scope{}))
}

// scope is where a binding applies. The chart narrows each one that has a selector to its namespaces.
type scope struct {
	suffix     string
	namespaces *metav1.LabelSelector
}

var (
	labelled = scope{namespaces: &metav1.LabelSelector{
		MatchLabels: map[string]string{v1alpha1.GateLabel: v1alpha1.GateEnforce},
	}}
	// covered leaves out what is labelled, or the policy would run twice there.
	covered = scope{suffix: "-covered", namespaces: &metav1.LabelSelector{
		MatchLabels: map[string]string{coveredLabel: labelValue},
		MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: v1alpha1.GateLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{v1alpha1.GateEnforce}},
		},
	}}
	frozen = scope{namespaces: &metav1.LabelSelector{MatchLabels: map[string]string{frozenLabel: labelValue}}}
)

// withSetLabel selects the pods that have opted in, and the Secrets that a set has written.
var withSetLabel = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
	{Key: v1alpha1.SetLabel, Operator: metav1.LabelSelectorOpExists},
}}

// takenOverBy selects the Secrets from which an operator may have dropped that label. It has all the
// labels that those are sure to have, since the one for a name may be on many other Secrets.
func takenOverBy(p *profile.Profile) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: p.TakenOverLabels(), MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: v1alpha1.SetLabel, Operator: metav1.LabelSelectorOpDoesNotExist},
		{Key: p.Operator.NameLabel, Operator: metav1.LabelSelectorOpExists},
	}}
}

func bound(name string, spec policySpec, scopes ...scope) []runtime.Object {
	spec.FailurePolicy = ptr.To(admissionv1.Fail)
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	policy.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy"))
	objects := []runtime.Object{policy}
	for _, s := range scopes {
		binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: name + s.suffix}}
		binding.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding"))
		binding.Spec.PolicyName, binding.Spec.ValidationActions = name, []admissionv1.ValidationAction{admissionv1.Deny}
		if s.namespaces != nil {
			binding.Spec.MatchResources = &admissionv1.MatchResources{NamespaceSelector: s.namespaces}
		}
		objects = append(objects, binding)
	}
	return objects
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

func matching(rules ...rule) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{ResourceRules: rules}
}

func ruleFor(group, version, resource string, operations ...admissionv1.OperationType) rule {
	what := admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{version}, Resources: []string{resource}}
	return rule{RuleWithOperations: admissionv1.RuleWithOperations{Operations: operations, Rule: what}}
}
