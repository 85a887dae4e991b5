package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// markedRules is operatorRules for an operator that marks all that it makes, by an owner reference
// or a label. What has neither mark is not held.
func markedRules(cel expressions) policySpec {
	kinds := cel.Operator.Children
	if cel.Operator.Regenerates {
		kinds = append(slices.Clip(kinds), secretsResource)
	}
	spec := policySpec{
		MatchConstraints: matchingChildren(kinds),
		MatchConditions:  []condition{{Name: "by-the-operator", Expression: cel.byMarks()}},
		Variables: append(cel.ownerVariables(),
			variable{Name: "database", Expression: cel.markedDatabase()},
			variable{Name: "held", Expression: cel.names(list(heldAnnotation))}),
	}
	if slices.Contains(kinds, secretsResource) {
		notACopy := condition{Name: "not-a-copy", Expression: cel.notACopy()}
		target := variable{Name: "target", Expression: isSecret + " ? object.metadata.?name.orValue('') : ''"}
		spec.MatchConditions = append(spec.MatchConditions, writesData, notACopy)
		spec.Variables = append(spec.Variables, target)
		spec.Validations = []validation{notReserved()}
	}
	spec.Validations = append(spec.Validations, cel.hold(cel.markedOpen()))
	return spec
}

// byMarks recognises the operator by an owner reference or its ServiceAccount. Its labels count
// only together with its field manager: labels alone match a restore, and that manager any operator.
func (e expressions) byMarks() string {
	owned := fmt.Sprintf("size(%s) > 0", e.owners())
	if kind := e.Operator.Intermediate; kind != "" {
		owned += fmt.Sprintf(" ||\n  size(%s) > 0", e.ownersOfKind(kind))
	}
	return fmt.Sprintf(`(oldObject == null && (%s ||
  ((%s == '%s' || %s != '') &&
    object.metadata.?managedFields.orValue([]).map(m, m.?manager.orValue('')) == ['%s']))) ||
%s`, owned, label(profile.ManagedByLabel), e.Operator.ManagedBy, label(e.Operator.NameLabel),
		ownership.AnonymousManager, e.byAccount())
}

// notACopy lets K8ssandra deliver Secrets that a set in this cluster waits for. Those that it generates have an owner.
func (e expressions) notACopy() string {
	return fmt.Sprintf("!(%s) || size(%s) > 0 ||\n(%s == '' && %s == '')",
		isSecret, e.owners(), label(ownership.ReplicatedByLabel), label(ownership.CopyLabel))
}

// markedDatabase gives the name of the database in this namespace that an object is marked for.
func (e expressions) markedDatabase() string {
	name := label(e.Operator.NameLabel)
	if key := e.Operator.NamespaceLabel; key != "" {
		name = fmt.Sprintf("%s == request.namespace ? %s : ''", label(key), name)
	}
	return "size(variables.owners) > 0 ? variables.owners[0].name :\n" + name
}

// markedOpen holds an object that the database does not own only if the controller has seen that
// database. It may be in another cluster, or not exist at all.
func (e expressions) markedOpen() string {
	var terms []string
	if e.Operator.Regenerates {
		terms = append(terms, isSecret)
	}
	for _, resource := range slices.Sorted(maps.Keys(e.Operator.Only)) {
		terms = append(terms, fmt.Sprintf("(request.resource.resource == '%s' && [variables.database].all(db, %s))",
			resource, anyPattern("object.metadata.?name.orValue('') != %s", []string{e.Operator.Only[resource]})))
	}
	return strings.Join(append(terms, `(size(variables.owners) > 0 ? variables.ownersOpen :
  !(variables.database in variables.held) || variables.database in variables.skipped)`), " ||\n")
}
