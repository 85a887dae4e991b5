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
// set's store, because certlatch never writes someone else's Secret, even in a dry run.
const ProbeManager = "certlatch-probe"

const requestManager = "dyn(request.options).?fieldManager.orValue('')"

// secretRules are Freeze and Own. They apply to anyone's change of data but certlatch's.
func secretRules() policySpec {
	notStore := fmt.Sprintf("!request.name.endsWith('%s') || %s == '%s'", store.Name(""), requestManager, ProbeManager)
	return policySpec{
		MatchConstraints: matching(ruleFor("", "v1", "secrets", admissionv1.Update)),
		MatchConditions: []condition{
			{Name: "changes-data", Expression: dataChanges},
			{Name: "by-someone-else", Expression: fmt.Sprintf("%s != '%s'", requestManager, ownership.FieldManager)},
			{Name: "not-a-store", Expression: notStore},
		},
		Variables:   []variable{freezes("request.name")},
		Validations: []validation{notFrozen("'Secret ' + request.name"), notOwned()},
	}
}

// referenceRules keep a bootstrapping database from being pointed at other Secrets.
func referenceRules(p *profile.Profile) policySpec {
	var changes []string
	for _, reference := range p.References {
		changes = append(changes, strings.ReplaceAll(reference, profile.ObjectPlaceholder, "object")+" !=\n  "+
			strings.ReplaceAll(reference, profile.ObjectPlaceholder, "oldObject"))
	}
	conditions := []condition{{Name: "changes-references", Expression: strings.Join(changes, " ||\n")}}
	if matchesByName(p) {
		// An operator may write its defaults back.
		byOperator := expressions{p}.byManager()
		conditions = append(conditions, condition{Name: "by-someone-else", Expression: "!" + byOperator})
	}
	return policySpec{
		MatchConstraints: matching(ruleFor(p.Group, p.Version, p.Resource, admissionv1.Update)),
		MatchConditions:  conditions,
		Variables:        []variable{freezes("'" + p.Kind + "/' + request.name")},
		Validations:      []validation{notFrozen("'the choice of Secrets'")},
	}
}

// freezes finds the entries of the annotation that name an object, that it does not override, and
// that have not run out. It gives the database, the deadline and the object's token of each.
//
// CEL has no clock, but the server stamps the request's entry in managedFields. An object without
// managedFields has no clock at all, and is let through.
func freezes(object string) variable {
	return variable{Name: "freezes", Expression: fmt.Sprintf(
		`%s.map(e, (';' + e + ';').contains(';' + %s + ';'), e.split(';')).map(f, size(f) > 2,
  [f[0], f[1], (f.map(own, own.startsWith(%[2]s + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
  f[2] != %s &&
  has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))`,
		list(frozenAnnotation), object, annotationOf("object", v1alpha1.UnfreezeAnnotation))}
}

// notFrozen must keep the words "is frozen while": during an upgrade, a controller that predates the
// codes confirms a freeze by them.
func notFrozen(what string) validation {
	const advice = " at the latest; try again then, or add the annotation " + v1alpha1.UnfreezeAnnotation
	return refuseUnless("size(variables.freezes) == 0", CodeFrozen,
		"this is frozen while a database bootstraps; see certlatch status",
		fmt.Sprintf(`'certlatch: ' + %s + ' is frozen while ' + variables.freezes[0][0] +
' bootstraps, until it is ready or ' + variables.freezes[0][1] + '%s: ' +
variables.freezes[0][2] + ' to this object'`, what, advice))
}

// notOwned needs nothing from the Namespace. The label alone would also match a copy of the Secret,
// so it looks for certlatch among the managers too.
func notOwned() validation {
	external := func(object string) string {
		return fmt.Sprintf("%s == '%s'", annotationOf(object, v1alpha1.OwnerAnnotation), v1alpha1.OwnerExternal)
	}
	allowed := fmt.Sprintf(`!('%s' in oldObject.metadata.?labels.orValue({})) ||
!oldObject.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == '%s') ||
%s ||
(%s &&
  %s.all(key, object.?data[?key] == oldObject.?data[?key]))`, v1alpha1.SetLabel, ownership.FieldManager,
		external("oldObject"), external("object"), literal(profile.EncryptionKeys()))
	const set = "oldObject.metadata.labels['" + v1alpha1.SetLabel + "']"
	const advice = "; to take it over, annotate it " + v1alpha1.OwnerAnnotation +
		"=external (an encryption key in a step of its own, unchanged)"
	return refuseUnless(allowed, CodeOwned, "the Secret is written by a SecretSet"+advice,
		"'certlatch: Secret ' + request.name + ' is written by SecretSet ' + "+set+" + '"+advice+"'")
}
