package backup

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// theCA stands for the built-in CA in a list of Secrets.
const theCA = "the CA"

// site is what the cluster has where a store is to go.
type site struct {
	// store is empty if there is none, and set is nil if there is none.
	store *store.Store
	set   *v1alpha1.SecretSet
	// secrets has those of the exported store's Secrets that exist.
	secrets map[string]*corev1.Secret
}

// merged is the store that an import leaves, and how it came about.
type merged struct {
	store *store.Store
	// added was missing here, replaced was provisional, and kept may be in use and differs from the export.
	added, replaced, kept []string
	// conflicts are those of kept that show the cluster to have started on other material altogether.
	conflicts []string
}

// merge fills a site's gaps from an exported store, and replaces what is provisional. Whatever may
// be in use stays. It does no I/O, and changes neither argument.
func merge(exported *store.Store, here site, now time.Time) merged {
	exported, ours := exported.Clone(), here.store.Clone()
	m := merged{store: ours}
	if here.unused() {
		// Only the export has a history. Its freeze was for a resource that is gone.
		m.store = exported.Clone()
		m.store.Freeze = nil
		m.store.Secrets = ours.Secrets
		m.store.Authority, m.store.Previous = ours.Authority, ours.Previous
	}
	for _, name := range slices.Sorted(maps.Keys(exported.Secrets)) {
		m.record(name, exported.Secrets[name], here, now)
	}
	m.authority(exported, here)
	for _, dependent := range slices.Concat(exported.Dependents, ours.Dependents) {
		m.store.AddDependent(dependent.Database, dependent.Volumes...)
	}
	if len(m.kept) > 0 {
		// The cluster has moved on since, and is not at the exported step of a rotation or a rollout.
		m.store.Rotation, m.store.Rollout = here.store.Rotation, here.store.Rollout
	}
	if here.descendsFrom(exported) {
		m.conflicts = nil
	}
	return m
}

func (m *merged) record(name string, theirs *store.Record, here site, now time.Time) {
	ours := m.store.Secrets[name]
	values := here.values(name)
	served := ours != nil && ours.Served
	switch {
	case !theirs.History.Ours() || len(theirs.Data) == 0:
		// There is no material, but its fingerprints tell whether the right values have come back.
		if ours == nil || (!served && !ours.History.Ours()) {
			m.store.Secrets[name] = theirs
		}
	case served && ours.History == ownership.HandedOver:
	case len(values) == 0:
		m.store.Secrets[name] = theirs
		m.added = append(m.added, name)
	case contains(values, theirs.Data):
		if !served {
			m.store.Secrets[name] = theirs
		}
	case here.provisional(name):
		supersede(theirs, ours, here.secrets[name], now)
		m.store.Secrets[name] = theirs
		m.replaced = append(m.replaced, name)
	default:
		m.kept = append(m.kept, name)
		// A leaf certificate that differs has only been renewed, which is no conflict.
		if leaf := certificates(values[corev1.TLSCertKey]); len(leaf) == 0 || leaf[0].IsCA {
			m.conflicts = append(m.conflicts, name)
		}
	}
}

// supersede lets the controller tell the provisional Secret from somebody's edit, and overwrite it.
func supersede(record, provisional *store.Record, live *corev1.Secret, now time.Time) {
	record.Superseded = map[string]string{}
	// The controller may be delivering the provisional value now, or the Secret may still have an earlier one.
	for key, value := range provisional.Data {
		record.Superseded[key] = store.Fingerprint(value)
	}
	if live != nil {
		for key, earlier := range provisional.Superseded {
			if store.Fingerprint(live.Data[key]) == earlier {
				record.Superseded[key] = earlier
			}
		}
	}
	record.Displace(store.Displaced{At: now.UTC(), Data: provisional.Data})
}

func (m *merged) authority(exported *store.Store, here site) {
	ours, theirs := here.store.Authority, exported.Authority
	switch {
	case theirs == nil || (ours != nil && bytes.Equal(ours.Certificate, theirs.Certificate)):
		return
	case (ours != nil && !here.unused()) || m.rotatedAway(exported, here):
		m.kept = append(m.kept, theCA)
		// Data does not depend on a CA, so a database that started on the wrong passwords may keep its new one.
		if !here.hasWrongValues() {
			m.conflicts = append(m.conflicts, theCA)
		}
		return
	case ours == nil:
		m.added = append(m.added, theCA)
	default:
		m.replaced = append(m.replaced, theCA)
		m.reissue(exported, here)
	}
	m.store.Authority, m.store.Previous = theirs, exported.Previous
	m.store.Rotation = cmp.Or(m.store.Rotation, exported.Rotation)
}

// rotatedAway reports whether the certificates that trusted the exported CA have all moved to another.
// A CA that was rotated away must not come back.
func (m *merged) rotatedAway(exported *store.Store, here site) bool {
	left := false
	for name, record := range exported.Secrets {
		if !trusts(record.Data, exported) {
			continue
		}
		if !slices.Contains(m.kept, name) || trusts(here.values(name), exported) {
			return false
		}
		left = true
	}
	return left
}

// reissue clears the provisional certificates that are not in the export, because their CA is being replaced.
func (m *merged) reissue(exported *store.Store, here site) {
	for name, record := range m.store.Secrets {
		if exported.Secrets[name] == nil && here.provisional(name) && trusts(record.Data, here.store) {
			m.store.Secrets[name] = &store.Record{History: record.History, Type: record.Type}
		}
	}
}

// values returns what the cluster has for a Secret: in the store, or failing that in the Secret.
func (s site) values(name string) map[string][]byte {
	if record := s.store.Secrets[name]; record != nil && record.History.Ours() && len(record.Data) > 0 {
		return record.Data
	}
	if live := s.secrets[name]; live != nil {
		return live.Data
	}
	return nil
}

// unused reports whether the store has never released a database, and none of its material has served.
func (s site) unused() bool {
	for _, record := range s.store.Secrets {
		if record.Served && len(record.Data) > 0 {
			return false
		}
	}
	return s.store.Released == ""
}

// hasWrongValues reports whether a volume has shown that its data depends on other values than the store's.
func (s site) hasWrongValues() bool {
	records := slices.Collect(maps.Values(s.store.Secrets))
	return slices.ContainsFunc(records, func(record *store.Record) bool { return record.MetOldData })
}

// provisional reports whether the set generated or copied a Secret's values here, and nothing has used
// them or a volume has shown them to be wrong. Values that it adopted or rebuilt its store from
// may have served elsewhere.
func (s site) provisional(name string) bool {
	record := s.store.Secrets[name]
	if record == nil || len(record.Data) == 0 || record.History != ownership.Written {
		return false
	}
	if record.Served || s.store.Released != "" {
		return record.MetOldData
	}
	isCopy := func(e v1alpha1.SecretEntry) bool { return string(e.Name) == name && e.From != nil }
	return record.Generated || (s.set != nil && slices.ContainsFunc(s.set.Spec.Secrets, isCopy))
}

// descendsFrom reports whether the cluster has anything that was generated for the exported store, so
// that differences are renewals and rotations. UIDs cannot tell: a restore changes them.
func (s site) descendsFrom(exported *store.Store) bool {
	for name, record := range exported.Secrets {
		values := s.values(name)
		original := record.Generated || record.History == ownership.Adopted
		if trusts(values, exported) || (original && len(record.Data) > 0 && contains(values, record.Data)) {
			return true
		}
	}
	return false
}

// contains ignores further keys, which others may add to a Secret.
func contains(values, part map[string][]byte) bool {
	for key, value := range part {
		if !bytes.Equal(values[key], value) {
			return false
		}
	}
	return true
}

// trusts reports whether a Secret's ca.crt has one of the store's own CAs.
func trusts(values map[string][]byte, s *store.Store) bool {
	trusted := certificates(values[pki.TrustKey])
	return slices.ContainsFunc(authorities(s), func(authority *store.Authority) bool {
		return slices.ContainsFunc(certificates(authority.Certificate), func(ca *x509.Certificate) bool {
			return slices.ContainsFunc(trusted, ca.Equal)
		})
	})
}

// certificates returns none for text that is not PEM.
func certificates(text []byte) []*x509.Certificate {
	parsed, _ := pki.ParseCertificates(pki.TrustKey, text)
	return parsed
}

func (m merged) String() string {
	var parts []string
	add := func(verb string, names []string) {
		if len(names) > 0 {
			parts = append(parts, verb+" "+strings.Join(names, ", "))
		}
	}
	add("restored", m.added)
	add("replaced", m.replaced)
	add("kept the cluster's own version of", m.kept)
	if len(parts) == 0 {
		return "the cluster has all of its material"
	}
	return strings.Join(parts, "; ")
}
