package gate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// This file has the CEL that tells an operator's requests from anyone else's.

// matchesByName reports whether the operator makes objects that only their names tie to a database.
// The others mark all that they make, by an owner reference or a label.
func matchesByName(p *profile.Profile) bool {
	return p.Operator != nil && (len(p.Operator.Prefixes) > 0 || p.Neighbours() != nil)
}

// hasManager reports whether the operator writes under a name that no other program has.
func hasManager(p *profile.Profile) bool { return p.Operator != nil && p.Operator.Manager != "" }

func holdsSecrets(p *profile.Profile) bool {
	return p.Operator != nil && slices.Contains(p.Operator.Children, secretsResource)
}

func writesSecrets(p *profile.Profile) bool {
	return holdsSecrets(p) || (p.Operator != nil && p.Operator.Regenerates)
}

func secretWriters() []*profile.Profile {
	return slices.DeleteFunc(profile.All(), func(p *profile.Profile) bool { return !writesSecrets(p) })
}

// byAccountIn takes CEL for names that have a comma on each side.
func byAccountIn(names string) string {
	return fmt.Sprintf(`(request.userInfo.username.startsWith('system:serviceaccount:') &&
  %s.contains(',' + request.userInfo.username.split(':')[3] + ','))`, names)
}

// accountTable has the ServiceAccounts of every operator that writes Secrets. Those of each stand
// between two of its markers, by which an overlay can replace them.
func (in Installation) accountTable() string {
	var table strings.Builder
	for _, p := range secretWriters() {
		table.WriteString(marker(p) + in.Accounts(p) + marker(p))
	}
	return "'" + table.String() + "'"
}

func marker(p *profile.Profile) string { return ",(" + p.Name + ")," }

// byAccountInTable needs the variable accounts, with the accountTable.
func (e expressions) byAccountInTable() string {
	return byAccountIn(fmt.Sprintf("(',' + variables.accounts.split('%s')[1] + ',')", marker(e.Profile)))
}

func (e expressions) owners() string { return e.ownersOfKind(e.Kind) }

func (e expressions) ownersOfKind(kind string) string {
	return fmt.Sprintf("%s.filter(o, o.kind == '%s' && o.apiVersion.startsWith('%s/'))", ownerRefs, kind, e.Group)
}

// byOperator recognises the operator by an owner reference, its field manager or byAccount. A manager
// that many programs use counts only with the operator's labels, which alone would match a restore.
func (e expressions) byOperator(byAccount string) string {
	created := fmt.Sprintf("size(%s) > 0", e.owners())
	if kind := e.Operator.Intermediate; kind != "" {
		created += fmt.Sprintf(" ||\n  size(%s) > 0", e.ownersOfKind(kind))
	}
	if hasManager(e.Profile) {
		return fmt.Sprintf("(oldObject == null && (%s)) ||\n%s ||\n%s", created, byAccount, e.byManager())
	}
	if e.TakesOver() {
		// All that it writes has its owner reference, so labels that others use too need not count.
		return fmt.Sprintf("((%s) && (oldObject == null || %s)) ||\n%s",
			created, byManagerNamed(ownership.AnonymousManager), byAccount)
	}
	var signed string
	if managedBy := e.Operator.ManagedBy; managedBy != "" {
		signed = fmt.Sprintf("%s == '%s' || ", label(profile.ManagedByLabel), managedBy)
	}
	return fmt.Sprintf(`(oldObject == null && (%s ||
  ((%s%s != '') &&
    %s.map(m, m.?manager.orValue('')) == ['%s']))) ||
%s`, created, signed, label(e.Operator.NameLabel), managedFields, ownership.AnonymousManager, byAccount)
}

// byManager attributes the request to the operator if its entry in managedFields has a new time. A
// changed entry is not enough, since any write can take fields from it. On a create it must be the
// only entry, because a restore brings the old ones along.
func (e expressions) byManager() string { return byManagerNamed(e.Operator.Manager) }

func byManagerNamed(manager string) string {
	return fmt.Sprintf(`%s.exists(m, m.?manager.orValue('') == '%s' &&
  (oldObject == null ? size(object.metadata.managedFields) == 1 : `+
		`!oldObject.metadata.?managedFields.orValue([]).exists(old,
    old.?manager.orValue('') == m.manager && old.?time.orValue('') == m.?time.orValue(''))))`,
		managedFields, manager)
}

// writesAsOperator is byOperator for a Secret, in a policy that has the accountTable. It lets an operator
// deliver copies that a set in this cluster waits for. The Secrets that such a one generates have an owner.
func (e expressions) writesAsOperator() string {
	by := e.byOperator(e.byAccountInTable())
	if matchesByName(e.Profile) {
		return by
	}
	return fmt.Sprintf("(%s) &&\n(size(%s) > 0 || (%s == '' && %s == ''))",
		by, e.owners(), label(ownership.ReplicatedByLabel), label(ownership.CopyLabel))
}

// mayBeOperator is true wherever writesAsOperator is for any profile. Every write of a Secret pays for
// it, so it has the same few steps however many profiles there are.
func (in Installation) mayBeOperator() string {
	var kinds, managers []string
	for _, p := range secretWriters() {
		kinds = append(kinds, p.Kind, p.Operator.Intermediate)
		managers = append(managers, p.Operator.Manager)
	}
	names := func(list ...string) string { return literal(sets.List(sets.New(list...).Delete(""))) }
	// A create counts only if it has one manager. Part of an account's name passes too, which is cheaper.
	return fmt.Sprintf(`%s.contains(request.userInfo.username.split(':')[?3].orValue(':')) ||
(oldObject == null ?
  has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o, o.kind in %s) ||
  object.metadata.?managedFields[?0].?manager.orValue('') in %s :
  %s.exists(m, has(m.manager) && m.manager in %s))`, in.accountTable(),
		names(kinds...), names(append(managers, ownership.AnonymousManager)...), managedFields, names(managers...))
}
