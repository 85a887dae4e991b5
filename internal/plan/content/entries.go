package content

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Entries joins a set's spec with the needs of its database, which may be nil.
func Entries(set *v1alpha1.SecretSet, db *profile.Database) ([]state.Entry, *state.Fault) {
	needs := map[string][]profile.Need{}
	if db != nil {
		for _, need := range db.Needs {
			if _, isStore := store.SetOf(need.Secret); !isStore && !db.OwnedByOperator(need.Secret) {
				needs[need.Secret] = append(needs[need.Secret], need)
			}
		}
	}
	if bundle := set.Spec.TrustBundle; bundle != nil && bundle.From != nil &&
		string(bundle.From.Namespace) == set.Namespace {
		return nil, state.InvalidSpec("spec.trustBundle.from.namespace",
			"it is the set's own; have the pods mount that ConfigMap itself")
	}

	var entries []state.Entry
	for i := range set.Spec.Secrets {
		spec := &set.Spec.Secrets[i]
		entry, problem := listed(set, spec, db, needs[string(spec.Name)])
		if problem != nil {
			return nil, state.InvalidSpec(fmt.Sprintf("spec.secrets[%d].%s", i, problem.field), problem.text)
		}
		entries = append(entries, entry)
		delete(needs, entry.Name)
	}
	for _, need := range needs {
		entries = append(entries, unlisted(set, db, need))
	}
	slices.SortFunc(entries, func(a, b state.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, nil
}

// problem is a fault in one field of an entry.
type problem struct{ field, text string }

func invalid(field, format string, args ...any) *problem {
	return &problem{field, fmt.Sprintf(format, args...)}
}

func listed(
	set *v1alpha1.SecretSet, spec *v1alpha1.SecretEntry, db *profile.Database, needs []profile.Need,
) (state.Entry, *problem) {
	e := state.Entry{
		Name:     string(spec.Name),
		Role:     spec.Role,
		Spec:     spec,
		Generate: spec.Source == v1alpha1.SourceGenerate,
		WaitHint: "have its issuer write it",
	}
	if spec.From != nil {
		e.From = state.SourceKey(set, spec.From.Namespace, spec.From.Name)
	}
	if e.From == e.Name {
		return e, invalid("from", "it names the entry's own Secret; correct its name or its namespace")
	}
	if db != nil && db.OwnedByOperator(e.Name) {
		return e, invalid("name", "%s is the operator's own Secret; remove the entry", e.Name)
	}
	for _, need := range needs {
		if e.Generate && need.External && need.Role != v1alpha1.RoleOpaque {
			return e, invalid("source", "%s needs existing values in %s, so they cannot be generated; use %s",
				db, e.Name, v1alpha1.SourceExternal)
		}
		addNeed(&e, need, db)
		addUse(&e, need, db)
	}
	problem := cmp.Or(addRole(&e, db, needs), addKeystoreField(&e), addKeysField(&e), addTemplates(&e),
		addTLSField(&e), checkMetadataField(&e))
	addFiles(&e, needs)
	dropDerivedKeys(&e)
	return e, problem
}

func unlisted(set *v1alpha1.SecretSet, db *profile.Database, needs []profile.Need) state.Entry {
	first := needs[0]
	e := state.Entry{Name: first.Secret, Role: first.Role}
	e.WaitHint = fmt.Sprintf("%s reads it (%s); create it", db, first.Field)
	for _, need := range needs {
		addNeed(&e, need, db)
		addUse(&e, need, db)
	}
	sameRole := slices.IndexFunc(set.Spec.Secrets, func(other v1alpha1.SecretEntry) bool {
		return other.Role == e.Role
	})
	isExternal := slices.ContainsFunc(needs, func(need profile.Need) bool { return need.External })
	switch {
	case e.Essential && sameRole >= 0:
		// Generating here would start the database on other material than the user listed.
		e.WaitHint = fmt.Sprintf(
			"%s reads it, but spec.secrets[%d] gives the role %s to %s; make that name and the database's %s agree",
			db, sameRole, e.Role, set.Spec.Secrets[sameRole].Name, first.Field)
	case isExternal && !hasOnlyOwnFiles(needs) && !isDescribed(needs):
	case set.Spec.Unlisted == v1alpha1.UnlistedGenerate:
		e.Generate, e.ForFiles = true, isExternal
	default:
		e.WaitHint += ", or set unlisted: Generate"
	}
	addFiles(&e, needs)
	dropDerivedKeys(&e)
	return e
}

// addRole adds what the role of a listed entry asks, and checks it against what the database does.
func addRole(e *state.Entry, db *profile.Database, needs []profile.Need) *problem {
	wrongRole := func() *problem {
		return invalid("role", "%s reads %s as %s, not as %s; correct the role or the name",
			db, e.Name, needs[0].Role, e.Role)
	}
	if generic, found := findRole(e.Role); found {
		if e.Essential && (generic.suits == nil || !generic.suits(e)) {
			return wrongRole()
		}
		if generic.define != nil {
			generic.define(e, needs)
		}
		return nil
	}

	var known []string
	for _, generic := range genericRoles() {
		known = append(known, string(generic.name))
	}
	if db == nil {
		return invalid("role", "%s is not a role of a set without a database; give spec.database, or use one of %s",
			e.Role, finding.List(known))
	}
	need, found := db.Role(e.Role)
	if !found {
		for _, own := range db.Roles() {
			known = append(known, string(own))
		}
		return invalid("role", "a %s has no role %s; use one of %s", db.Profile.Kind, e.Role, finding.List(known))
	}
	if e.Essential && !slices.ContainsFunc(needs, func(n profile.Need) bool { return n.Role == e.Role }) {
		return wrongRole()
	}
	addNeed(e, need, db)
	return nil
}

func addNeed(e *state.Entry, need profile.Need, db *profile.Database) {
	_, isOwnRole := db.Role(need.Role)
	e.Essential = e.Essential || isOwnRole
	e.TLS = joinTLS(e.TLS, need.TLS)
	e.Trust = joinTrust(e.Trust, need.Trust)
	e.Type = cmp.Or(e.Type, need.Type)
	e.TypeRequired = e.TypeRequired || need.TypeRequired
	e.Labels = labels.Merge(e.Labels, need.Labels)
	e.Unlabelled = cmp.Or(e.Unlabelled, need.Unlabelled)
	e.LabelsRequired = e.LabelsRequired || need.LabelsRequired
	e.TakenOver = e.TakenOver || need.TakenOver
	e.OperatorKeys = state.Union(e.OperatorKeys, need.OperatorKeys)
	e.CachedKeys = state.Union(e.CachedKeys, need.CachedKeys)
	e.RotatedWith = cmp.Or(e.RotatedWith, need.RotatedWith)
	e.ReadWhole = e.ReadWhole || len(need.Keys) == 0
	e.Remembered = e.Remembered || !need.External || db.Profile.Operator == nil
	for _, key := range need.Keys {
		addKey(e, key)
	}
	addProfileKeys(e, need)
	for _, file := range need.Keystores {
		isSame := func(s keystore.File) bool { return s.Key == file.Key && s.Trust == file.Trust }
		if !slices.ContainsFunc(e.Keystores, isSame) {
			e.Keystores = append(e.Keystores, file)
		}
	}
}

// addUse notes what the database reads the Secret for, in words that outlast a change of its name.
// A place in a list does not.
func addUse(e *state.Entry, need profile.Need, db *profile.Database) {
	use, key := need.Field, ""
	_, own := db.Role(need.Role)
	if own {
		use = store.RoleUse(need.Role)
	}
	// A role's keys are fixed, but for that of a lone password, which its reference may choose.
	isPassword := need.TLS == nil && need.Trust == nil && len(need.Keys) == 1 && need.Keys[0].Format == credentials.Text
	if len(need.Keys) == 1 && (!own || isPassword) {
		key = need.Keys[0].Name
	}
	if !strings.Contains(use, "[") {
		e.Uses = labels.Merge(e.Uses, labels.Set{use: key})
	}
}

// addKey returns the entry's key of that name, after adding the given one if it has none.
func addKey(e *state.Entry, key credentials.Key) *credentials.Key {
	at := slices.IndexFunc(e.Keys, func(k credentials.Key) bool { return k.Name == key.Name })
	if at < 0 {
		at = len(e.Keys)
		e.Keys = append(e.Keys, key)
	}
	return &e.Keys[at]
}

// joinTLS returns what one certificate must be to serve two purposes. Either may be nil.
func joinTLS(a, b *profile.TLS) *profile.TLS {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	both := *a
	both.Hosts = state.Union(a.Hosts, b.Hosts)
	both.IssueNames = state.Union(a.IssueNames, b.IssueNames)
	both.Usages = state.Union(a.Usages, b.Usages)
	both.VerifiedBy = state.Union(a.VerifiedBy, b.VerifiedBy)
	both.Subject.CommonName = cmp.Or(a.Subject.CommonName, b.Subject.CommonName)
	both.PKCS8 = a.PKCS8 || b.PKCS8
	both.Unmarked = a.Unmarked || b.Unmarked
	both.WholeTrust = a.WholeTrust || b.WholeTrust
	both.IssueRSA = a.IssueRSA || b.IssueRSA
	both.NoTrust = a.NoTrust && b.NoTrust
	return &both
}

// joinTrust is like joinTLS, for CAs.
func joinTrust(a, b *profile.Trust) *profile.Trust {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &profile.Trust{
		Signs:       a.Signs || b.Signs,
		SignsServer: a.SignsServer || b.SignsServer,
		MaySign:     a.MaySign || b.MaySign,
		Requested:   cmp.Or(a.Requested, b.Requested),
	}
}
