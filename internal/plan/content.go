package plan

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/credentials"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
	"github.com/certlatch/certlatch/pkg/profile"
)

// The methods here work out what an entry must hold, from its database, its role and its own fields.

func (e *Entry) add(need profile.Need, db *profile.Database) {
	if _, own := db.Role(need.Role); own {
		e.essential = true
	}
	e.tls = cmp.Or(e.tls, need.TLS)
	for _, key := range need.Keys {
		e.key(key)
	}
}

// key returns the entry's key of that name, after adding the given one if it has none.
func (e *Entry) key(key credentials.Key) *credentials.Key {
	at := slices.IndexFunc(e.keys, func(k credentials.Key) bool { return k.Name == key.Name })
	if at < 0 {
		e.keys, at = append(e.keys, key), len(e.keys)
	}
	return &e.keys[at]
}

func (e *Entry) addRole(db *profile.Database, needs []profile.Need) error {
	roles := []string{string(v1alpha1.RoleTLS), string(v1alpha1.RolePassword), string(v1alpha1.RoleOpaque), string(v1alpha1.RoleCA)}
	if !slices.Contains(roles, string(e.role)) {
		return e.addProfileRole(db, needs, roles)
	}
	switch {
	case e.essential && e.role != v1alpha1.RoleOpaque && (e.role == v1alpha1.RoleTLS) != (e.tls != nil), e.essential && e.role == v1alpha1.RoleCA:
		return e.wrongRole(db, needs)
	case e.role == v1alpha1.RoleTLS && e.tls == nil:
		e.tls = &profile.TLS{}
	case e.role == v1alpha1.RolePassword && len(e.spec.Keys) == 0 && !namesItsKeys(needs):
		*e.key(credentials.Key{Name: "username"}) = credentials.Key{Name: "username", Format: credentials.Text, Value: e.Name}
		e.key(credentials.Key{Name: "password"}).Format = credentials.Text
	}
	return nil
}

// namesItsKeys reports whether the database says which keys of a Secret hold its passwords.
func namesItsKeys(needs []profile.Need) bool {
	return slices.ContainsFunc(needs, func(need profile.Need) bool { return need.Role != v1alpha1.RoleOpaque })
}

func (e *Entry) addProfileRole(db *profile.Database, needs []profile.Need, known []string) error {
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

func (e *Entry) addKeys(keys []v1alpha1.Key) error {
	if len(keys) > 0 && e.tls != nil {
		return fmt.Errorf("keys: %s holds a certificate, whose keys are fixed; remove the field", e.Name)
	}
	for i, spec := range keys {
		key := e.key(credentials.Key{Name: spec.Name})
		if key.Format == credentials.Opaque && e.role != v1alpha1.RoleOpaque {
			key.Format = credentials.Text
		}
		if spec.Value == "" && spec.Length == 0 {
			continue
		}
		if key.Format == credentials.KeyFile || key.Format == credentials.EncryptionKey {
			return fmt.Errorf("keys[%d]: %s has a fixed format; remove value and length", i, spec.Name)
		}
		key.Value, key.Length = spec.Value, int(spec.Length)
	}
	return nil
}

func (e *Entry) addTLS(spec *v1alpha1.TLS) error {
	if spec == nil {
		return nil
	}
	if e.tls == nil {
		return fmt.Errorf("tls: the role %s holds no certificate; remove the field", e.role)
	}
	tls := *e.tls
	e.tls = &tls
	tls.DNSNames = spec.DNSNames
	if len(spec.AllowedDomains) > 0 {
		tls.IssueNames = slices.DeleteFunc(slices.Clone(tls.IssueNames), func(name string) bool {
			return !slices.ContainsFunc(spec.AllowedDomains, func(domain string) bool { return strings.HasSuffix("."+name, "."+domain) })
		})
	}
	for i, address := range spec.IPAddresses {
		ip := net.ParseIP(address)
		if ip == nil {
			return fmt.Errorf("tls.ipAddresses[%d]: %q is not an IP address; correct it, or move it to dnsNames", i, address)
		}
		tls.IPAddresses = append(tls.IPAddresses, ip)
	}
	for _, name := range spec.Usages {
		if usage := usages[name]; !slices.Contains(tls.Usages, usage) {
			tls.Usages = append(slices.Clip(tls.Usages), usage)
		}
	}
	if s := spec.Subject; s != nil {
		tls.Subject = pki.Subject{CommonName: s.CommonName, Organizations: s.Organizations, OrganizationalUnits: s.OrganizationalUnits}
	}
	if k := spec.PrivateKey; k != nil {
		tls.Key = pki.KeySpec{Algorithm: algorithms[k.Algorithm], Bits: int(k.Size)}
	}
	return nil
}

var (
	usages = map[v1alpha1.Usage]x509.ExtKeyUsage{
		v1alpha1.UsageServerAuth: x509.ExtKeyUsageServerAuth,
		v1alpha1.UsageClientAuth: x509.ExtKeyUsageClientAuth,
	}
	algorithms = map[string]x509.PublicKeyAlgorithm{"ECDSA": x509.ECDSA, "RSA": x509.RSA}
)
