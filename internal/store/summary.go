package store

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
)

const (
	databaseAnnotation  = "certlatch.io/database"
	releasedAnnotation  = "certlatch.io/released"
	siblingsAnnotation  = "certlatch.io/released-siblings"
	freezeAnnotation    = "certlatch.io/freeze"
	secretsAnnotation   = "certlatch.io/secrets"
	rolesAnnotation     = "certlatch.io/roles"
	keysAnnotation      = "certlatch.io/credentials"
	contestedAnnotation = "certlatch.io/contested"
)

// Summary is the part of a store that is repeated in its annotations, so that the gate can be
// rebuilt from metadata alone.
type Summary struct {
	// Name is that of the store.
	Name     string
	Database profile.ID
	Released types.UID
	Siblings []string
	Freeze   *Freeze
	// Secrets are the names that have a record.
	Secrets []string
	// Contested are those of them that the operator may still create first.
	Contested []string
	// Roles are those of the database's own that a Secret has served in.
	Roles []string
	// Credentials has, by Secret, the keys whose values the database may keep.
	Credentials map[string][]string
}

// Summarize reads the summary of a store. It is empty for any other Secret.
func Summarize(secret metav1.Object) Summary {
	if _, isStore := SetOf(secret.GetName()); !isStore {
		return Summary{}
	}
	annotations := secret.GetAnnotations()
	summary := Summary{
		Name:     secret.GetName(),
		Database: profile.ParseID(annotations[databaseAnnotation]),
		Released: types.UID(annotations[releasedAnnotation]),
		Siblings: split(annotations[siblingsAnnotation]),
		Secrets:  split(annotations[secretsAnnotation]),
		Roles:    split(annotations[rolesAnnotation]),

		Contested:   split(annotations[contestedAnnotation]),
		Credentials: map[string][]string{},
	}
	if text := annotations[freezeAnnotation]; text != "" && json.Unmarshal([]byte(text), &summary.Freeze) != nil {
		summary.Freeze = nil
	}
	for _, entry := range split(annotations[keysAnnotation]) {
		fields := strings.Split(entry, ";")
		summary.Credentials[fields[0]] = fields[1:]
	}
	return summary
}

func split(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, ",")
}

// annotate writes the Summary.
func (s *Store) annotate(secret *corev1.Secret) error {
	freeze, err := json.Marshal(s.Freeze)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, databaseAnnotation, string(s.Database))
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, releasedAnnotation, string(s.Released))
	names := slices.Sorted(maps.Keys(s.Secrets))
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, secretsAnnotation, strings.Join(names, ","))
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, rolesAnnotation, strings.Join(s.roles(), ","))
	secret.Annotations[freezeAnnotation] = string(freeze)
	if s.Freeze == nil {
		delete(secret.Annotations, freezeAnnotation)
	}
	secret.Annotations[siblingsAnnotation] = strings.Join(s.Siblings, ",")
	secret.Annotations[keysAnnotation] = s.credentialKeys()
	contested := slices.DeleteFunc(names, func(name string) bool { return !s.Secrets[name].Contested })
	secret.Annotations[contestedAnnotation] = strings.Join(contested, ",")
	for _, key := range []string{siblingsAnnotation, keysAnnotation, contestedAnnotation} {
		if secret.Annotations[key] == "" {
			delete(secret.Annotations, key)
		}
	}
	return nil
}

// credentialKeys returns Secret;key;key… for each Secret whose values a database may keep.
func (s *Store) credentialKeys() string {
	// The gate reserves the whole of a Secret that is left out.
	const mostKeys = 64
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(s.Secrets)) {
		keys := sets.KeySet(s.Secrets[name].Pins).Union(sets.KeySet(s.Secrets[name].Fingerprints))
		if s.Database != "" && keys.Len() > 0 && keys.Len() <= mostKeys {
			entries = append(entries, name+";"+strings.Join(sets.List(keys), ";"))
		}
	}
	return strings.Join(entries, ",")
}

func (s *Store) roles() []string {
	roles := sets.New[string]()
	for _, record := range s.Secrets {
		for use := range record.Uses {
			if role, isRole := strings.CutPrefix(use, RoleUse("")); isRole {
				roles.Insert(role)
			}
		}
	}
	return sets.List(roles)
}
