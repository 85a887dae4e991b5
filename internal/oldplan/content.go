package oldplan

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/pki"
)

// The methods here work out what an entry must hold, from its database, its role and its own fields.

func (e *Entry) add(need profile.Need, db *profile.Database) {
	if _, own := db.Role(need.Role); own {
		e.essential = true
	}
	e.tls, e.secretType = joinTLS(e.tls, need.TLS), cmp.Or(e.secretType, need.Type)
	e.trust = joinTrust(e.trust, need.Trust)
	e.readWhole = e.readWhole || len(need.Keys) == 0
	for _, key := range need.Keys {
		e.key(key)
	}
	for _, store := range need.Keystores {
		if !slices.ContainsFunc(e.stores, func(s keystore.File) bool { return s.Key == store.Key && s.Trust == store.Trust }) {
			e.stores = append(e.stores, store)
		}
	}
	e.labels, e.unlabelled = labels.Merge(e.labels, need.Labels), cmp.Or(e.unlabelled, need.Unlabelled)
	e.typeRequired = e.typeRequired || need.TypeRequired
	e.held = e.held || !need.External || db.Profile.Operator == nil
}

// joinTLS returns what one certificate must be to serve two purposes. Either may be nil.
func joinTLS(a, b *profile.TLS) *profile.TLS {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	both := *a
	both.Hosts, both.IssueNames = union(a.Hosts, b.Hosts), union(a.IssueNames, b.IssueNames)
	both.Usages, both.VerifiedBy = union(a.Usages, b.Usages), union(a.VerifiedBy, b.VerifiedBy)
	both.Subject.CommonName = cmp.Or(a.Subject.CommonName, b.Subject.CommonName)
	both.PKCS8, both.Unmarked, both.NoTrust = a.PKCS8 || b.PKCS8, a.Unmarked || b.Unmarked, a.NoTrust && b.NoTrust
	return &both
}

// joinTrust is like joinTLS, for CAs.
func joinTrust(a, b *profile.Trust) *profile.Trust {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &profile.Trust{
		Signs: a.Signs || b.Signs, SignsServer: a.SignsServer || b.SignsServer,
		MaySign: a.MaySign || b.MaySign, Requested: cmp.Or(a.Requested, b.Requested),
	}
}

// union keeps the order, which a set would not.
func union[T comparable](a, b []T) []T {
	known := sets.New(a...)
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), known.Has))
}

// key returns the entry's key of that name, after adding the given one if it has none.
func (e *Entry) key(key credentials.Key) *credentials.Key {
	at := slices.IndexFunc(e.keys, func(k credentials.Key) bool { return k.Name == key.Name })
	if at < 0 {
		e.keys, at = append(e.keys, key), len(e.keys)
	}
	return &e.keys[at]
}

func (e *Entry) addKeystore(spec *v1alpha1.Keystore) error {
	switch {
	case spec == nil:
		return nil
	case len(e.stores) == 0:
		return fmt.Errorf("keystore: the role %s holds no Java store; remove the field", e.role)
	}
	taken := sets.New(pemKeys...).Insert(string(spec.PasswordKey))
	for i := range e.stores {
		store := &e.stores[i]
		if store.Format = cmp.Or(keystore.Format(spec.Format), store.Format); taken.Has(store.Key) || slices.Contains(pemKeys, store.Password.Key) {
			return fmt.Errorf("keystore: each store and the password need a key of their own, other than %s; change the keys", finding.List(pemKeys))
		}
		taken.Insert(store.Key)
	}
	return nil
}

var pemKeys = []string{pki.CertificateKey, pki.PrivateKeyKey, pki.TrustKey}

func (e *Entry) addKeys(keys []v1alpha1.Key) error {
	if len(keys) > 0 && (e.holdsPEM() || e.role == v1alpha1.RoleCA) && len(e.stores) == 0 {
		return fmt.Errorf("keys: %s holds a certificate, whose keys are fixed; remove the field", e.Name)
	}
	for i, spec := range keys {
		e.held = true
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
		tls.Subject = pki.Subject{CommonName: cmp.Or(s.CommonName, tls.Subject.CommonName), Organizations: s.Organizations, OrganizationalUnits: s.OrganizationalUnits}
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
