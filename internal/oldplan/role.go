package oldplan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

// addRole adds what the role of a listed entry asks, and holds it against what the database does.
func (e *Entry) addRole(db *profile.Database, needs []profile.Need) error {
	if !slices.Contains(genericRoles, e.role) {
		return e.addProfileRole(db, needs)
	}
	switch {
	case e.essential && !e.suits(e.role):
		return e.wrongRole(db, needs)
	case e.role == v1alpha1.RoleKeystore && len(e.stores) == 0:
		e.addDefaultStores()
	case e.role == v1alpha1.RoleTLS && !e.holdsPEM():
		e.tls = &profile.TLS{}
	case e.role == v1alpha1.RolePassword && len(e.spec.Keys) == 0 && !namesItsKeys(needs):
		*e.key(credentials.Key{Name: "username"}) = credentials.Key{Name: "username", Format: credentials.Text, Value: e.Name}
		e.key(credentials.Key{Name: "password"}).Format = credentials.Text
	}
	return nil
}

var genericRoles = []v1alpha1.Role{
	v1alpha1.RoleTLS, v1alpha1.RolePassword, v1alpha1.RoleOpaque, v1alpha1.RoleKeystore, v1alpha1.RolePullSecret, v1alpha1.RoleCA,
}

// suits reports whether a generic role can stand for what the database asks of the Secret.
func (e *Entry) suits(role v1alpha1.Role) bool {
	switch role {
	case v1alpha1.RoleTLS:
		return e.holdsPEM()
	case v1alpha1.RoleKeystore:
		return len(e.stores) > 0
	case v1alpha1.RolePassword:
		return !e.holdsPEM()
	default:
		return role == v1alpha1.RoleOpaque
	}
}

func (e *Entry) addDefaultStores() {
	spec := ptr.Deref(e.spec.Keystore, v1alpha1.Keystore{})
	add := func(key v1alpha1.KeyName, name string, trust bool) {
		password := cmp.Or(string(spec.PasswordKey), name+"-password")
		e.key(credentials.Key{Name: password}).Format = credentials.Text
		e.stores = append(e.stores, keystore.File{Key: cmp.Or(string(key), name), Trust: trust, Format: keystore.PKCS12, Password: keystore.Password{Key: password}})
	}
	add(spec.KeystoreKey, "keystore", false)
	add(spec.TruststoreKey, "truststore", true)
	e.tls = &profile.TLS{}
}

// namesItsKeys reports whether the database says which keys of a Secret hold its passwords.
func namesItsKeys(needs []profile.Need) bool {
	return slices.ContainsFunc(needs, func(need profile.Need) bool { return need.Role != v1alpha1.RoleOpaque })
}

func (e *Entry) addProfileRole(db *profile.Database, needs []profile.Need) error {
	var known []string
	for _, role := range genericRoles {
		known = append(known, string(role))
	}
	if db == nil {
		return fmt.Errorf("role: %s is not a role of a set without a database; give spec.database, or use one of %s", e.role, finding.List(known))
	}
	need, ok := db.Role(e.role)
	if !ok {
		for _, role := range db.Roles() {
			known = append(known, string(role))
		}
		return fmt.Errorf("role: a %s has no role %s; use one of %s", db.Profile.Kind, e.role, finding.List(known))
	}
	if e.essential && !slices.ContainsFunc(needs, func(n profile.Need) bool { return n.Role == e.role }) {
		return e.wrongRole(db, needs)
	}
	e.add(need, db)
	return nil
}

func (e *Entry) wrongRole(db *profile.Database, needs []profile.Need) error {
	return fmt.Errorf("role: %s reads %s as %s, not as %s; correct the role or the name", db, e.Name, needs[0].Role, e.role)
}
