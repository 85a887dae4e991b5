package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

// childRules are Hold for all that is made for a profile's databases, but Secrets.
func (in Installation) childRules(p *profile.Profile) policySpec {
	cel := expressions{p}
	if p.Operator == nil {
		return podRules(cel)
	}
	var rules []rule
	for _, child := range p.Operator.Children {
		if child != secretsResource {
			rules = append(rules, ruleFor(child.Group, child.Version, child.Resource, admissionv1.Create))
		}
	}
	// The accounts are the only text in double quotes, so that an overlay can replace them.
	byOperator := cel.byOperator(byAccountIn(`(',' + "` + in.Accounts(p) + `" + ',')`))
	spec := policySpec{
		MatchConstraints: matching(rules...),
		MatchConditions:  []condition{{Name: "by-the-operator", Expression: byOperator}},
		Variables:        stateVariables(p),
		Validations:      []validation{cel.hold(cel.isOpen(false))},
	}
	if slices.ContainsFunc(rules, func(r rule) bool { return r.Resources[0] == "certificates" }) {
		const secret = "dyn(object).?spec.?secretName.orValue('')"
		spec.Validations = slices.Insert(spec.Validations, 0, notReserved(secret, "!("+isReserved(secret)+")"))
	}
	return spec
}

// podRules holds the pods of a workload that has opted in by its pod label. Its release goes by name,
// because a running StatefulSet gets a new UID when it is deleted with --cascade=orphan and created
// again. The controller takes the release back if the pods went too.
func podRules(cel expressions) policySpec {
	pods := matching(ruleFor("", "v1", "pods", admissionv1.Create))
	pods.ObjectSelector = withSetLabel
	open := fmt.Sprintf("%s.all(o, %s ||\n  !(%s ||\n  %s))", cel.owners(), cel.opens("o.name"), cel.gates("o.name"),
		includes(padded(setsAnnotation), "',' + "+label(v1alpha1.SetLabel)+" + ','"))
	return policySpec{
		MatchConstraints: pods,
		MatchConditions:  []condition{{Name: "owned", Expression: "size(" + cel.owners() + ") > 0"}},
		Variables:        stateVariables(cel.Profile),
		Validations:      []validation{cel.hold(open)},
	}
}

func (e expressions) hold(open string) validation {
	const why = " is held until a SecretSet has all its Secrets ready; see certlatch status"
	unowned := "'the database'"
	if e.Operator != nil && (e.Operator.Ownerless || matchesByName(e.Profile)) {
		unowned = fmt.Sprintf("%s == '' ? %s : '%s/' + %[1]s", label(e.Operator.NameLabel), unowned, e.Kind)
	}
	if e.Neighbours() != nil {
		unowned = fmt.Sprintf("%s.map(db, '%s/' + db)[?0].orValue(%s)", e.readers(objectName), e.Kind, unowned)
	}
	database := fmt.Sprintf("%s.map(o, '%s/' + o.name)[?0].orValue(%s)", e.owners(), e.Kind, unowned)
	return refuseUnless(open, CodeHeld, "the database"+why,
		"'certlatch: ' + "+database+" +\n'"+why+" -n ' + request.namespace")
}

// entryPrefix begins an entry for a database of this kind, with the comma before it.
func (e expressions) entryPrefix() string { return "," + string(e.ID("")) }

// withGroups gives the group to those entries of a padded list that lack it.
func withGroups(list string, profiles ...*profile.Profile) string {
	for _, p := range profiles {
		if p.IsDefaultOfKind() {
			list += fmt.Sprintf(".replace(',%s/', '%s')", p.Kind, expressions{p}.entryPrefix())
		}
	}
	return list
}

// The Namespace's state, as CEL. A policy that uses it needs the stateVariables.
var (
	isLabelled = fmt.Sprintf("(namespaceObject.metadata.?labels[?'%s'].orValue('') == '%s')",
		v1alpha1.GateLabel, v1alpha1.GateEnforce)
	releasedList, skippedList, heldList = "variables.released", "variables.skipped", "variables.held"
	expectedList, ungatedList           = padded(expectedAnnotation), padded(ungatedAnnotation)
)

func stateVariables(profiles ...*profile.Profile) []variable {
	skipped := fmt.Sprintf("(',' + %s.findAll('%s').join(',') + ',')", annotation(v1alpha1.SkipAnnotation), skipEntry)
	held := "(" + padded(heldAnnotation) + " + " + padded(crowdedAnnotation) + ")"
	return []variable{
		{Name: "released", Expression: withGroups(padded(releasedAnnotation), profiles...)},
		{Name: "skipped", Expression: withGroups(skipped, profiles...)},
		{Name: "held", Expression: withGroups(held, profiles...)},
	}
}

// lists returns CEL that is true if one of the state's lists has the database of a name.
func (e expressions) lists(list, name string) string {
	end := ","
	if list == releasedList {
		end = "/"
	}
	return includes(list, fmt.Sprintf("'%s' + %s + '%s'", e.entryPrefix(), name, end))
}

// listsAny is lists for any name.
func (e expressions) listsAny(list string) string { return includes(list, "'"+e.entryPrefix()+"'") }

func (e expressions) opens(name string) string {
	return e.lists(releasedList, name) + " ||\n  " + e.lists(skippedList, name)
}

func (e expressions) awaits(name string) string {
	return e.lists(heldList, name) + " ||\n  " + e.lists(expectedList, name)
}

// gates is State.Gates.
func (e expressions) gates(name string) string {
	return fmt.Sprintf("%s ||\n  ((%s ||\n  %s) &&\n  !(%s))",
		isLabelled, e.awaits(name), e.lists(releasedList, name), e.lists(ungatedList, name))
}

// isOpen returns CEL that is true unless the operator's object is for a database that is held. An
// owner reference is the best evidence of which database that is.
func (e expressions) isOpen(forSecrets bool) string {
	byOwner := fmt.Sprintf("size(owners) > 0 ? owners.all(o, %s ||\n  %s ||\n  !(%s)) :\n",
		includes(releasedList, "'/' + o.uid + ','"), e.lists(skippedList, "o.name"), e.gates("o.name"))
	if e.Neighbours() != nil {
		return let("owners", e.owners(), byOwner+e.isOpenAmongNeighbours(forSecrets))
	}
	if matchesByName(e.Profile) {
		return let("owners", e.owners(), byOwner+e.isOpenByName(forSecrets))
	}
	database := label(e.Operator.NameLabel)
	if key := e.Operator.NamespaceLabel; key != "" {
		database = fmt.Sprintf("%s == request.namespace ? %s : ''", label(key), database)
	}
	var terms []string
	for _, resource := range slices.Sorted(maps.Keys(e.Operator.Only)) {
		if (resource == secretsResource.Resource) == forSecrets {
			terms = append(terms, fmt.Sprintf("(request.resource.resource == '%s' && %s)",
				resource, anyPattern(objectName+" != %s", []string{e.Operator.Only[resource]})))
		}
	}
	// A database that only a label names may be in another cluster, so it must be known to be held.
	byLabel := fmt.Sprintf("!(%s) ||\n  %s", e.awaits("db"), e.lists(skippedList, "db"))
	asLocal := fmt.Sprintf("db == '' || %s ||\n  !(%s)", e.opens("db"), e.gates("db"))
	switch local := e.Operator.LocalSecrets; {
	case e.Operator.Ownerless && !forSecrets:
		// Such an operator may put a Secret in another namespace, and nothing else.
		byLabel = asLocal
	case e.Operator.Ownerless && local != nil:
		isLocal := objectName + ".matches(" + quote(local.Matching) + ")"
		if local.Except != "" {
			isLocal += " &&\n  !" + objectName + ".matches(" + quote(local.Except) + ")"
		}
		byLabel = fmt.Sprintf("(%s ?\n  (%s) :\n  (%s))", isLocal, asLocal, byLabel)
	}
	terms = append(terms, "("+byOwner+byLabel+")")
	return let("owners", e.owners(), let("db", "size(owners) > 0 ? owners[0].name :\n"+database,
		strings.Join(terms, " ||\n")))
}
