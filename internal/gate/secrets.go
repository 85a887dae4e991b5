package gate

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// KeysAnnotation lists those keys of a Secret that certlatch writes, which managedFields does not
// show to be certlatch's, as after an adoption.
const KeysAnnotation = "certlatch.io/keys"

// operatorRules are Hold and Reserve for the Secrets of every operator. They cover updates, because
// operators complete a partial Secret with values of their own.
func (in Installation) operatorRules() policySpec {
	spec := policySpec{
		MatchConstraints: matching(ruleFor("", "v1", "secrets", admissionv1.Create, admissionv1.Update)),
		MatchConditions: []condition{{Name: "by-an-operator", Expression: fmt.Sprintf(
			"(%s) &&\n(oldObject == null || %s)", in.mayBeOperator(), dataChanges)}},
		Variables: slices.Concat(in.operatorVariables(), stateVariables(secretWriters()...),
			[]variable{{Name: "isReserved", Expression: isReserved(objectName)}}),
		Validations: []validation{notReserved(objectName,
			"size(variables.operators) == 0 || !variables.isReserved ||\n"+keepsReservedKeys())},
	}
	// A reserved Secret needs no hold, since all its keys are reserved until the release.
	for _, p := range secretWriters() {
		if cel := (expressions{p}); holdsSecrets(p) {
			spec.Validations = append(spec.Validations, cel.hold(fmt.Sprintf(
				"!('%s' in variables.operators) || variables.isReserved ||\n%s", p.GroupKind(), cel.isOpen(true))))
		}
	}
	return spec
}

// operatorVariables define operators, which has the kinds of database whose operator makes the request.
// The chart sets the variable profiles.
func (in Installation) operatorVariables() []variable {
	var names, operators []string
	for _, p := range secretWriters() {
		names = append(names, p.Name)
		operators = append(operators, fmt.Sprintf("('%s' in variables.profiles && (%s) ?\n  ['%s'] : [])",
			p.Name, expressions{p}.writesAsOperator(), p.GroupKind()))
	}
	return []variable{
		{Name: "profiles", Expression: literal(names)},
		{Name: "accounts", Expression: in.accountTable()},
		{Name: "operators", Expression: strings.Join(operators, " +\n")},
	}
}

func isReserved(secret string) string {
	return fmt.Sprintf("%s != '' &&\n[':', ','].exists(end, %s)",
		secret, includes(padded(reservedAnnotation), "',' + "+secret+" + end"))
}

// keepsReservedKeys returns CEL that is true if the update of a reserved Secret writes only other keys, or if
// its create is let through.
func keepsReservedKeys() string {
	around := padded(reservedAnnotation) + ".split(',' + " + objectName + " + ':', 2)"
	keys := annotation(reservedKeysAnnotation) + ".split(',')[?int(around[1].split(',', 2)[0])].orValue('').split(';')"
	return let("around", around, "size(around) > 1 &&\n"+let("keys", keys, fmt.Sprintf(
		"oldObject == null ? '%s' in keys :\n!keys.exists(key,\n  key == '' || %s)", mayCreate, keyChanges("key"))))
}

func notReserved(secret, allowed string) validation {
	const why = " is reserved for a SecretSet, so the operator may not create it or write the keys " +
		"that the set covers; see certlatch status"
	return refuseUnless(allowed, CodeReserved, "the Secret"+why,
		"'certlatch: Secret ' + "+secret+" +\n'"+why+" -n ' + request.namespace")
}

// byOthers matches anyone's change to the data of a Secret but certlatch's.
func byOthers(notAStore string) []condition {
	return []condition{
		{Name: "changes-data", Expression: dataChanges},
		{Name: "by-someone-else", Expression: fmt.Sprintf("%s != '%s'", requestManager, ownership.FieldManager)},
		{Name: "not-a-store", Expression: notAStore},
	}
}

var notAStore = "!request.name.endsWith('" + store.Name("") + "')"

// ownRules go by what the Secret says of itself. The label alone would also match a copy of the Secret,
// so they look for certlatch among the managers too.
func ownRules(selector *metav1.LabelSelector) policySpec {
	secrets := matching(ruleFor("", "v1", "secrets", admissionv1.Update))
	secrets.ObjectSelector = selector
	external := func(object string) string {
		return fmt.Sprintf("%s == '%s'", annotationOf(object, v1alpha1.OwnerAnnotation), v1alpha1.OwnerExternal)
	}
	set := fmt.Sprintf("oldObject.metadata.?labels[?'%s'].orValue(%s)",
		v1alpha1.SetLabel, annotationOf("oldObject", v1alpha1.SetAnnotation))
	entries := fmt.Sprintf("oldObject.metadata.?managedFields.orValue([]).filter(m, m.?manager.orValue('') == '%s')",
		ownership.FieldManager)
	changed := fmt.Sprintf(`oldObject.?data.orValue({}).filter(key, %s &&
  (key in %s.split(',') ||
  variables.ours.exists(m, ('f:' + key) in dyn(m).?fieldsV1[?'f:data'].orValue({}))))`,
		keyChanges("key"), annotationOf("oldObject", KeysAnnotation))
	allowed := fmt.Sprintf(`%s == '' || size(variables.ours) == 0 || size(variables.changed) == 0 ||
%s ||
(%s &&
  !variables.changed.exists(key, key in %s))`,
		set, external("oldObject"), external("object"), literal(profile.EncryptionKeys()))
	const advice = "; you may add other keys, or take it over by annotating it " + v1alpha1.OwnerAnnotation +
		"=external (an encryption key in a step of its own, unchanged)"
	return policySpec{
		MatchConstraints: secrets,
		MatchConditions:  byOthers(notAStore),
		Variables: []variable{
			{Name: "ours", Expression: entries}, {Name: "changed", Expression: changed},
			{Name: "allowed", Expression: allowed},
			{Name: "freezes", Expression: "variables.allowed ? [] :\n" + freezesOf("request.name")},
		},
		// The API server runs its policies in no fixed order. Where Freeze refuses too, both say the same.
		Validations: []validation{notFrozen("'Secret ' + request.name"), refuseUnless("variables.allowed", CodeOwned,
			"the Secret is written by a SecretSet"+advice,
			"'certlatch: the key ' + variables.changed[0] + ' of Secret ' + request.name +\n"+
				"' is written by SecretSet ' + "+set+" + '"+advice+"'")},
	}
}
