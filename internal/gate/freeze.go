package gate

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// ProbeManager is the field manager of the dry run that tests for a freeze. The probe changes the
// set's store, because certlatch must not even pretend to write somebody else's Secret.
const ProbeManager = "certlatch-probe"

const frozenText = " is frozen while "

// IsFreezeRefusal reports whether an error is the API server enforcing a freeze.
func IsFreezeRefusal(err error) bool { return err != nil && strings.Contains(err.Error(), frozenText) }

const requestManager = "dyn(request.options).?fieldManager.orValue('')"

// secretRules are Freeze and Own. They apply to anyone's change of data but certlatch's.
func secretRules() admissionv1.ValidatingAdmissionPolicySpec {
	return admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{rule("", "v1", "secrets", admissionv1.Update)}},
		MatchConditions: []admissionv1.MatchCondition{
			{Name: "changes-data", Expression: dataChanges},
			{Name: "by-someone-else", Expression: fmt.Sprintf("%s != '%s'", requestManager, ownership.FieldManager)},
			{Name: "not-a-store", Expression: fmt.Sprintf("!request.name.endsWith('%s') || %s == '%s'", store.Name(""), requestManager, ProbeManager)},
		},
		Variables:   []admissionv1.Variable{freezes("(e + ';').contains(';' + request.name + ';')")},
		Validations: []admissionv1.Validation{notFrozen("'Secret ' + request.name"), notOwned()},
	}
}

// referenceRules keep a bootstrapping database from being pointed at other Secrets.
func referenceRules(p *profile.Profile) admissionv1.ValidatingAdmissionPolicySpec {
	var changes []string
	for _, reference := range p.References {
		changes = append(changes, strings.ReplaceAll(reference, profile.ObjectPlaceholder, "object")+" !=\n  "+
			strings.ReplaceAll(reference, profile.ObjectPlaceholder, "oldObject"))
	}
	conditions := []admissionv1.MatchCondition{{Name: "changes-references", Expression: strings.Join(changes, " ||\n")}}
	if goesByNames(p) {
		// An operator may write its defaults back.
		conditions = append(conditions, admissionv1.MatchCondition{Name: "by-someone-else", Expression: "!" + newExpressions(p).byManager()})
	}
	return admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{rule(p.Group, p.Version, p.Resource, admissionv1.Update)}},
		MatchConditions:  conditions,
		Variables:        []admissionv1.Variable{freezes(fmt.Sprintf("e.startsWith('%s/' + request.name + ';')", p.Kind))},
		Validations:      []admissionv1.Validation{notFrozen("'the choice of Secrets'")},
	}
}

// freezes finds the entries of the annotation that concern this object, that it does not override,
// and that have not run out. CEL has no clock, but the server stamps the request's entry in
// managedFields. An object without managedFields has no clock at all, and is let through.
func freezes(concerns string) admissionv1.Variable {
	return admissionv1.Variable{Name: "freezes", Expression: fmt.Sprintf(`%s.map(e, %s, e.split(';')).filter(f,
  size(f) > 2 && f[2] != %s &&
  has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))`,
		list(frozenAnnotation), concerns, annotationOf("object", v1alpha1.UnfreezeAnnotation))}
}

func notFrozen(what string) admissionv1.Validation {
	return admissionv1.Validation{
		Expression: "size(variables.freezes) == 0",
		MessageExpression: fmt.Sprintf(`'certlatch: ' + %s + '%s' + variables.freezes[0][0] +
' bootstraps, until it is ready or ' + variables.freezes[0][1] + ' at the latest; try again then, or add the annotation %s: ' +
variables.freezes[0][2] + ' to this object'`, what, frozenText, v1alpha1.UnfreezeAnnotation),
		Message: "certlatch: this" + frozenText + "a database bootstraps; see certlatch status",
	}
}

// notOwned needs nothing from the Namespace. The label alone would also match a copy of the Secret,
// so it looks for certlatch among the managers too.
func notOwned() admissionv1.Validation {
	external := func(object string) string {
		return fmt.Sprintf("%s == '%s'", annotationOf(object, v1alpha1.OwnerAnnotation), v1alpha1.OwnerExternal)
	}
	advice := fmt.Sprintf("to take it over, annotate it %s=external (an encryption key in a step of its own, unchanged)", v1alpha1.OwnerAnnotation)
	return admissionv1.Validation{
		Expression: fmt.Sprintf(`!('%s' in oldObject.metadata.?labels.orValue({})) ||
!oldObject.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == '%s') ||
%s ||
(%s &&
  ['%s'].all(key, object.?data[?key] == oldObject.?data[?key]))`,
			v1alpha1.SetLabel, ownership.FieldManager, external("oldObject"), external("object"), strings.Join(profile.EncryptionKeys(), "', '")),
		MessageExpression: fmt.Sprintf("'certlatch: Secret ' + request.name + ' is written by SecretSet ' + oldObject.metadata.labels['%s'] + '; %s'", v1alpha1.SetLabel, advice),
		Message:           "certlatch: the Secret is written by a SecretSet; " + advice,
	}
}
