package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

const (
	// formatVersion must rise with any change that an older release would misread or drop, and
	// every earlier version must go on opening. testdata has a store of each.
	formatVersion = 6

	nameSuffix = "-certlatch-store"
	dataKey    = "store.json"
)

// SecretType is that of a store.
const SecretType = "certlatch.io/store"

type document struct {
	Version int `json:"version"`
	*Store
}

// Name returns the name of a set's store.
func Name(set string) string { return set + nameSuffix }

// SetOf returns the set whose store has this name, if it is the name of a store.
func SetOf(name string) (string, bool) { return strings.CutSuffix(name, nameSuffix) }

// IsStore reports whether a Secret's data is that of a store, whatever its name.
func IsStore(data map[string][]byte) bool { return data[dataKey] != nil }

// Decode reads a store. Its errors quote nothing from the Secret.
func Decode(secret *corev1.Secret) (*Store, error) {
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(secret.Data[dataKey], &header); err != nil || header.Version < 1 {
		return nil, errors.New(dataKey + " is missing or damaged; " +
			"restore the store from a backup, or delete it to have it rebuilt from the set's Secrets")
	}
	if header.Version > formatVersion {
		return nil, fmt.Errorf("it has format version %d and this certlatch reads up to %d; upgrade certlatch",
			header.Version, formatVersion)
	}
	doc := document{Store: &Store{}}
	err := json.Unmarshal(secret.Data[dataKey], &doc)
	if err != nil || slices.Contains(slices.Collect(maps.Values(doc.Secrets)), nil) {
		return nil, errors.New(dataKey + " has a damaged record; restore the store from a backup")
	}
	if header.Version < 6 {
		doc.addGroups()
	}
	if header.Version < 3 {
		doc.migrate()
	}
	return doc.Store, nil
}

// addGroups completes the names of databases, which earlier formats gave as Kind/name.
func (s *Store) addGroups() {
	s.Database = profile.ParseID(string(s.Database))
	for i, dependent := range s.Dependents {
		s.Dependents[i].Database = profile.ParseID(string(dependent.Database))
	}
}

// migrate works out what formats 1 and 2 did not record. The plan adds the other pins, which
// depend on the entries.
func (s *Store) migrate() {
	if s.Database == "" {
		return
	}
	if s.Released != "" {
		s.AddDependent(s.Database)
	}
	for _, record := range s.Secrets {
		if !record.Served {
			continue
		}
		s.AddDependent(s.Database)
		for _, key := range profile.EncryptionKeys() {
			if record.Fingerprint(key) != "" {
				record.Pin(key, PinEncryption)
			}
		}
		for i := range record.Displaced {
			record.Displaced[i].Served = record.Displaced[i].Version == ""
		}
	}
}

// EncodeInto writes the store and its Summary into a set's store Secret, and leaves the rest of
// that Secret as it is.
func (s *Store) EncodeInto(secret *corev1.Secret, set string) error {
	data, err := json.Marshal(document{Version: formatVersion, Store: s})
	if err != nil {
		return err
	}
	if len(data) > corev1.MaxSecretSize {
		return fmt.Errorf("it would have %d bytes and a Secret holds %d; move large Secrets to another set",
			len(data), corev1.MaxSecretSize)
	}
	if secret.Data == nil {
		secret.Type, secret.Data = SecretType, map[string][]byte{}
	}
	secret.Data[dataKey] = data
	Mark(secret, set)
	return s.annotate(secret)
}

// Mark labels a Secret as written by a set. The mark is a name and not an owner reference, so that
// the Secret outlives the set and is recognised after a restore.
func Mark(secret *corev1.Secret, set string) {
	metav1.SetMetaDataLabel(&secret.ObjectMeta, v1alpha1.SetLabel, set)
}
