package gate

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// SharingPolicyName names the policy, and its binding, that says who may use shareWith and metadata.
const SharingPolicyName = "certlatch-sharing"

// sharingRules keep a set from getting a Secret to an author who may not read it. from copies any
// Secret of the namespace, and shareWith, or an annotation that another tool acts on, sends it out.
func sharingRules() policySpec {
	const (
		sends = `object.?spec.?secrets.orValue([]).exists(entry, has(entry.shareWith) || has(entry.metadata)) ||
object.?spec.?trustBundle.?shareWith.hasValue()`
		mayRead = "authorizer.group('').resource('secrets').namespace(request.namespace).check('get').allowed()"
		why     = "only someone who may get every Secret of the namespace may write a SecretSet " +
			"that has shareWith or metadata; remove those fields, or ask for that right"
	)
	group := v1alpha1.GroupVersion.Group
	return policySpec{
		MatchConstraints: matching(ruleFor(group, "*", "secretsets", admissionv1.Create, admissionv1.Update)),
		MatchConditions: []condition{
			{Name: "sends", Expression: sends},
			{Name: "changes-spec", Expression: "oldObject == null || object.?spec != oldObject.?spec"},
		},
		Validations: []validation{refuseUnless(mayRead, CodeSharingDenied, why, "")},
	}
}
