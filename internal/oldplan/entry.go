package oldplan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// Entry is one Secret of a set: what the spec and the database together ask of it.
type Entry struct {
	Name string
	// From is the Secret that it is copied from, if any.
	From string

	role     v1alpha1.Role
	generate bool
	// essential is set for a role of the profile: the database cannot have run without it.
	essential bool
	keys      []credentials.Key
	tls       *profile.TLS
	trust     *profile.Trust
	stores    []keystore.File
	// secretType and labels go on the Secret if the set writes it.
	secretType corev1.SecretType
	labels     map[string]string
	// typeRequired and unlabelled are those of profile.Need.
	typeRequired bool
	unlabelled   string
	// uses are those of store.Record.
	uses map[string]string
	// readWhole is set if the database reads the Secret without saying which keys.
	readWhole bool
	// held is set if the database may keep the values that it started with.
	held bool
	// spec is the listed entry, or nil.
	spec *v1alpha1.SecretEntry
	// waitHint says who wants the Secret and what else the user could do than wait.
	waitHint string
}

// Entries joins a set's spec with the needs of its database, which may be nil. An error is a fault
// in the spec and names the field.
func Entries(set *v1alpha1.SecretSet, db *profile.Database) ([]Entry, error) {
	needs := map[string][]profile.Need{}
	if db != nil {
		for _, need := range db.Needs {
			if _, isStore := store.SetOf(need.Secret); !isStore && !db.OwnedByOperator(need.Secret) {
				needs[need.Secret] = append(needs[need.Secret], need)
			}
		}
	}

	var entries []Entry
	for i := range set.Spec.Secrets {
		spec := &set.Spec.Secrets[i]
		entry, err := listed(spec, db, needs[string(spec.Name)])
		if err != nil {
			return nil, fmt.Errorf("spec.secrets[%d].%w", i, err)
		}
		entries = append(entries, entry)
		delete(needs, entry.Name)
	}
	for _, need := range needs {
		entries = append(entries, unlisted(set, db, need))
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries, nil
}

func listed(spec *v1alpha1.SecretEntry, db *profile.Database, needs []profile.Need) (Entry, error) {
	entry := Entry{
		Name: string(spec.Name), role: spec.Role, generate: spec.Source == v1alpha1.SourceGenerate, spec: spec,
		waitHint: "have its issuer write it",
	}
	if spec.From != nil {
		entry.From = string(spec.From.Name)
	}
	if db != nil && db.OwnedByOperator(entry.Name) {
		return entry, fmt.Errorf("name: %s is the operator's own Secret; remove the entry", entry.Name)
	}
	for _, need := range needs {
		entry.add(need, db)
		entry.addUse(need, db)
		if entry.generate && need.External && need.Role != v1alpha1.RoleOpaque {
			return entry, fmt.Errorf("source: %s needs existing values in %s, so they cannot be generated; use %s", db, entry.Name, v1alpha1.SourceExternal)
		}
	}
	if err := entry.addRole(db, needs); err != nil {
		return entry, err
	}
	if err := entry.addKeystore(spec.Keystore); err != nil {
		return entry, err
	}
	if err := entry.addKeys(spec.Keys); err != nil {
		return entry, err
	}
	return entry, entry.addTLS(spec.TLS)
}

func unlisted(set *v1alpha1.SecretSet, db *profile.Database, needs []profile.Need) Entry {
	first := needs[0]
	entry := Entry{Name: first.Secret, role: first.Role, waitHint: fmt.Sprintf("%s reads it (%s); create it", db, first.Field)}
	for _, need := range needs {
		entry.add(need, db)
		entry.addUse(need, db)
	}
	sameRole := slices.IndexFunc(set.Spec.Secrets, func(e v1alpha1.SecretEntry) bool { return e.Role == entry.role })
	switch {
	case entry.essential && sameRole >= 0:
		// Generating here would start the database on other material than the user listed.
		entry.waitHint = fmt.Sprintf("%s reads it, but spec.secrets[%d] gives the role %s to %s; make that name and the database's %s agree",
			db, sameRole, entry.role, set.Spec.Secrets[sameRole].Name, first.Field)
	case slices.ContainsFunc(needs, func(need profile.Need) bool { return need.External }):
	case set.Spec.Unlisted == v1alpha1.UnlistedGenerate:
		entry.generate = true
	default:
		entry.waitHint += ", or set unlisted: Generate"
	}
	return entry
}

// addUse notes what the database reads the Secret for, in words that outlast a change of its name.
// A place in a list does not.
func (e *Entry) addUse(need profile.Need, db *profile.Database) {
	use, key := need.Field, ""
	if _, own := db.Role(need.Role); own {
		use = store.RoleUse(need.Role)
	} else if len(need.Keys) == 1 {
		key = need.Keys[0].Name
	}
	if !strings.Contains(use, "[") {
		e.uses = labels.Merge(e.uses, labels.Set{use: key})
	}
}

// Writes reports whether the spec has the set write the Secret.
func (e *Entry) Writes() bool { return e.generate || e.From != "" }

func (e *Entry) waives(check string) bool {
	return e.spec != nil && slices.Contains(e.spec.Waive, v1alpha1.Waiver{Check: check})
}

// objection returns the first finding that the entry does not waive, or nil.
func (e *Entry) objection(findings []*finding.Finding) *finding.Finding {
	for _, f := range findings {
		if f.Waiver == "" || !e.waives(f.Waiver) {
			return f
		}
	}
	return nil
}

func (e *Entry) isMember() bool { return e.tls != nil && e.tls.Member }

func (e *Entry) holdsEncryptionKey() bool {
	return slices.ContainsFunc(e.keys, func(key credentials.Key) bool { return key.Format == credentials.EncryptionKey })
}

// holdsPEM reports whether the Secret has a certificate or CAs, in a store or not.
func (e *Entry) holdsPEM() bool { return e.tls != nil || e.trust != nil }

// values returns the keys that are drawn once and then stay. That leaves out what is only mounted
// beside a certificate, and an operator's access to other systems, which is meant to rotate.
func (e *Entry) values() []credentials.Key {
	if !e.holdsPEM() && (e.held || e.generate) {
		return e.keys
	}
	return slices.DeleteFunc(slices.Clone(e.keys), func(key credentials.Key) bool { return key.Format == credentials.Opaque })
}

// reads reports whether the database may read a key. It has no use for PEM beside a Java store, or
// for a ca.crt beside a certificate whose CAs are elsewhere.
func (e *Entry) reads(key string) bool {
	switch {
	case len(e.stores) > 0:
		return !slices.Contains(pemKeys, key)
	case e.tls != nil && e.tls.NoTrust && e.trust == nil:
		return key != pki.TrustKey
	}
	return true
}
