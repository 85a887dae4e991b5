package gate

import (
	"fmt"
	"strings"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

// expressions writes the CEL of one profile's policy. An error in CEL refuses the request, so
// every optional field is guarded. Only constants of the profile go in, never a user's text.
type expressions struct{ *profile.Profile }

const (
	dataChanges = "object.?data.orValue({}) != oldObject.?data.orValue({})"
	isSecret    = "request.resource.resource == 'secrets'"
)

func annotationOf(object, key string) string {
	return fmt.Sprintf("%s.metadata.?annotations[?'%s'].orValue('')", object, key)
}

func annotation(key string) string { return annotationOf("namespaceObject", key) }

func label(key string) string { return fmt.Sprintf("object.metadata.?labels[?'%s'].orValue('')", key) }

func list(key string) string { return annotation(key) + ".split(',')" }

// names picks the names of this kind's databases from a list of entries.
func (e expressions) names(entries string) string {
	return fmt.Sprintf("%s.map(e, e.startsWith('%s/'), e.split('/')[1])", entries, e.Kind)
}

func (e expressions) owners() string { return e.ownersOfKind(e.Kind) }

func (e expressions) ownersOfKind(kind string) string {
	const owners = "object.metadata.?ownerReferences.orValue([])"
	return fmt.Sprintf("%s.filter(o, o.kind == '%s' && o.apiVersion.startsWith('%s/'))", owners, kind, e.Group)
}

// byOperator recognises the operator by an owner reference, its ServiceAccount or its field manager.
func (e expressions) byOperator() string {
	return fmt.Sprintf("(oldObject == null && size(%s) > 0) ||\n%s ||\n%s", e.owners(), e.byAccount(), e.byManager())
}

// byAccount has the only text in double quotes, so that an installation can replace the list.
func (e expressions) byAccount() string {
	return fmt.Sprintf(`(request.userInfo.username.startsWith('system:serviceaccount:') &&
  "%s".split(',').exists(account, request.userInfo.username.endsWith(':' + account)))`,
		strings.Join(e.Operator.ServiceAccounts, ","))
}

// byManager attributes the request to the operator if its entry in managedFields has a new time. A
// changed entry is not enough, since any write can take fields from it. On a create it must be the
// only entry, because a restore brings the old ones along.
func (e expressions) byManager() string {
	return fmt.Sprintf(`object.metadata.?managedFields.orValue([]).exists(m, m.?manager.orValue('') == '%s' &&
  (oldObject == null ? size(object.metadata.managedFields) == 1 : `+
		`!oldObject.metadata.?managedFields.orValue([]).exists(old,
    old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))`, e.Operator.Manager)
}

func (e expressions) ownerVariables() []variable {
	skipped := fmt.Sprintf("%s.findAll('%s')", annotation(v1alpha1.SkipAnnotation), skipEntry)
	released := fmt.Sprintf("('%s/' + o.name + '/' + o.uid) in variables.released", e.Kind)
	return []variable{
		{Name: "released", Expression: list(releasedAnnotation)},
		{Name: "skipped", Expression: e.names(skipped)},
		{Name: "owners", Expression: e.owners()},
		{Name: "ownersOpen", Expression: "variables.owners.all(o, " + released + " || o.name in variables.skipped)"},
	}
}

// nameVariables are for objects that have no owner reference, like many of an operator's Secrets.
func (e expressions) nameVariables() []variable {
	readers := list(uncoveredAnnotation) + ".filter(e, variables.isSecret && e.endsWith('/' + variables.name))"
	return []variable{
		{Name: "name", Expression: "object.metadata.?name.orValue('')"},
		{Name: "isSecret", Expression: isSecret},
		{Name: "target", Expression: `variables.isSecret ? variables.name :
request.resource.resource == 'certificates' ? dyn(object).?spec.?secretName.orValue('') : ''`},
		{Name: "held", Expression: e.names(list(heldAnnotation))},
		{Name: "open", Expression: e.names("variables.released") + " + variables.skipped"},
		{Name: "readers", Expression: e.names(readers)},
		{Name: "instance", Expression: fmt.Sprintf("%s == '%s' ?\n%s : ''",
			label(profile.ManagedByLabel), e.Operator.Manager, label(profile.InstanceLabel))},
		{Name: "isCredential", Expression: fmt.Sprintf(
			"variables.isSecret && %s.exists(key, key in dyn(object).?data.orValue({}))",
			literal(e.Operator.CredentialKeys))},
		{Name: "heldByPrefix", Expression: fmt.Sprintf(
			"variables.held.filter(db, !(db in variables.skipped) && (%s))", e.hasPrefix())},
	}
}

func literal(list []string) string { return "['" + strings.Join(list, "', '") + "']" }

func (e expressions) hasPrefix() string {
	return anyPattern("variables.name.startsWith(%s)", e.Operator.Prefixes)
}

// attributedToOpenDatabase ties an object to a database by the best evidence that it has:
//
//  1. its owner reference;
//  2. a database that reads a Secret of this name;
//  3. the operator's labels;
//  4. a name that is the operator's own, or the longest prefix that fits;
//  5. a manual release of a database that the controller has not seen, and so could own anything.
//
// What is left passes only if it is no Secret and some database is open. That lets through the
// nameless dry runs by which an operator looks for cert-manager.
func (e expressions) attributedToOpenDatabase() string {
	return fmt.Sprintf(`size(variables.owners) > 0 ? variables.ownersOpen :
size(variables.readers) > 0 ? variables.readers.exists(db, db in variables.open) :
variables.instance != '' ? variables.instance in variables.open :
variables.open.exists(db, %s) ||
(!variables.isCredential && variables.open.exists(db, (%s) &&
  variables.heldByPrefix.all(other, size(other) < size(db)))) ||
(size(variables.heldByPrefix) == 0 && (variables.isSecret ?
  variables.skipped.exists(db, !(db in variables.held) && %s) :
  size(variables.open) > 0))`,
		anyPattern("variables.name == %s", e.Operator.OwnSecrets), e.hasPrefix(),
		"!variables.released.exists(e, e.startsWith('"+e.Kind+"/' + db + '/'))")
}

// anyPattern applies a test to each pattern, with the CEL variable db for the database's name.
func anyPattern(test string, patterns []string) string {
	tests := make([]string, len(patterns))
	for i, pattern := range patterns {
		text := "'" + strings.ReplaceAll(pattern, profile.NamePlaceholder, "' + db + '") + "'"
		tests[i] = fmt.Sprintf(test, strings.TrimPrefix(text, "'' + "))
	}
	return strings.Join(tests, " || ")
}

func (e expressions) hold(open string) validation {
	const why = " is held until a SecretSet has all its Secrets ready; see certlatch status"
	database := "(size(variables.owners) > 0 ? '" + e.Kind + "/' + variables.owners[0].name : 'the database')"
	return refuseUnless(open, CodeHeld, "the database"+why,
		"'certlatch: ' + "+database+" +\n'"+why+" -n ' + request.namespace")
}

func notReserved() validation {
	const why = " is reserved for a SecretSet, so the operator may not write it; see certlatch status"
	free := "variables.target == '' || !(variables.target in " + list(reservedAnnotation) + ")"
	return refuseUnless(free, CodeReserved, "the Secret"+why,
		"'certlatch: Secret ' + variables.target +\n'"+why+" -n ' + request.namespace")
}
