package gate

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

// ProbeManager is the field manager of the dry run that tests for a freeze. The probe changes the
// set's store, because certlatch never writes someone else's Secret, even in a dry run.
const ProbeManager = "certlatch-probe"

// freezeRules are Freeze for Secrets. A database's own operator may have to add keys before it can
// bootstrap, so only Reserve applies to that.
func (in Installation) freezeRules() policySpec {
	return policySpec{
		MatchConstraints: matching(ruleFor("", "v1", "secrets", admissionv1.Update)),
		MatchConditions:  byOthers(fmt.Sprintf("%s || %s == '%s'", notAStore, requestManager, ProbeManager)),
		Variables: append(in.operatorVariables(), variable{Name: "freezes", Expression: freezesOf("request.name") +
			".filter(f,\n  !(f[0].split('/')[0] in variables.operators))"}),
		Validations: []validation{notFrozen("'Secret ' + request.name")},
	}
}

// referenceRules keep a bootstrapping database from being pointed at other Secrets.
func referenceRules(p *profile.Profile) policySpec {
	var changes []string
	for _, reference := range p.References() {
		changes = append(changes, strings.ReplaceAll(reference, profile.ObjectPlaceholder, "object")+" !=\n  "+
			strings.ReplaceAll(reference, profile.ObjectPlaceholder, "oldObject"))
	}
	conditions := []condition{{Name: "changes-references", Expression: anyOf(changes, " ||\n")}}
	if hasManager(p) {
		// An operator may write its defaults back.
		byOperator := expressions{p}.byManager()
		conditions = append(conditions, condition{Name: "by-someone-else", Expression: "!" + byOperator})
	}
	database := "'" + string(p.ID("")) + "' + request.name"
	return policySpec{
		MatchConstraints: matching(ruleFor(p.Group, p.Version, p.Resource, admissionv1.Update)),
		MatchConditions:  conditions,
		Variables:        []variable{{Name: "freezes", Expression: freezesOf(database)}},
		Validations:      []validation{notFrozen("'the choice of Secrets'")},
	}
}

// freezesOf finds the entries of the annotation that name an object, that it does not override, and
// that have not run out. It gives the database, the deadline and the object's token of each.
//
// CEL has no clock, but the server stamps the request's entry in managedFields. An object without
// managedFields has no clock at all, and is let through.
func freezesOf(object string) string {
	return fmt.Sprintf(
		`%s.split(',').map(e, (';' + e + ';').contains(';' + %s + ';'), e.split(';')).map(f, size(f) > 2,
  [f[0], f[1], (f.map(own, own.startsWith(%[2]s + '='), own.split('=')[1]) + [f[2]])[0]]).filter(f,
  f[2] != %s &&
  has(object.metadata.managedFields) && object.metadata.managedFields.all(m, string(m.?time.orValue('')) < f[1]))`,
		annotation(frozenAnnotation), object, annotationOf("object", v1alpha1.UnfreezeAnnotation))
}

func notFrozen(what string) validation {
	const (
		database = "variables.freezes[0][0].split('.')[0] + '/' + variables.freezes[0][0].split('/')[1]"
		advice   = " at the latest; try again then, or add the annotation " + v1alpha1.UnfreezeAnnotation
	)
	return refuseUnless("size(variables.freezes) == 0", CodeFrozen,
		"this is frozen while a database bootstraps; see certlatch status",
		fmt.Sprintf(`'certlatch: ' + %s + ' is frozen while ' +
%s +
' bootstraps, until it is ready or ' + variables.freezes[0][1] + '%s: ' +
variables.freezes[0][2] + ' to this object'`, what, database, advice))
}
