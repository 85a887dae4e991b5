package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/plan/content"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/profile/expr"
	"github.com/certlatch/certlatch/internal/purpose"
	"github.com/certlatch/certlatch/pkg/pki"
)

// No profile describes a StatefulSet's Secrets. Their entries say what the controller would work out.

// describeMounted is describeAll for a StatefulSet.
func (it *subject) describeMounted(tried []state.Entry) (all []description) {
	awaited, _ := content.Entries(it.Set, it.Database) // A set that lists nothing has no fault.
	for i, entry := range awaited {
		n, clues := it.namespace, it.Database.CluesOf(entry.Name)
		secret := n.outlineOf(entry.Name)
		entry = content.Infer(entry, it.Database, secret, n.Claims[entry.Name])
		d := description{
			entry: v1alpha1.SecretEntry{Name: v1alpha1.SecretName(entry.Name), Role: entry.Role},
			use:   it.need(entry.Name).Field,
		}
		isUnseen := len(secret.Data) == 0 && len(clues.Keys) == 0
		switch {
		case entry.HasPEM():
			d.entry.Keystore = keystoreField(entry)
			d.unlisted = !fitsItsRole(entry, secret) || n.isFromACME(entry.Name)
		case entry.Role == v1alpha1.RoleOpaque && isUnseen && clues.InCertificateFolder:
			d.entry.Role = v1alpha1.RoleTLS
		default:
			d.entry.Keys = keysField(entry, clues, tried[i].Generate)
			d.maker = makerOfValues(tried[i], clues)
		}
		if d.entry.Role == v1alpha1.RoleTLS || d.entry.Role == v1alpha1.RoleKeystore {
			d.request = &v1alpha1.TLS{DNSNames: it.serviceNames()}
			if !d.unlisted && hasOnlyCertificates(entry) {
				d.maker = makerOwn
			}
		}
		all = append(all, d)
	}
	return all
}

// outlineOf returns a Secret with the keys that the files show, and with the values that are not encrypted.
func (n *namespace) outlineOf(name string) *corev1.Secret {
	if plain := n.Secrets[name]; plain != nil {
		return plain
	}
	outline := &corev1.Secret{Data: state.Data{}}
	if s := n.combined(name); s != nil {
		outline.Type = s.secret.Type
		if s.certificate != nil {
			outline.Type = corev1.SecretTypeTLS
		}
		for key := range s.secret.Data {
			outline.Data[key] = nil
		}
	}
	return outline
}

// isFromACME goes by the name of a Certificate's issuer, which is seldom among the files. Such a one writes no ca.crt.
func (n *namespace) isFromACME(secret string) bool {
	return slices.ContainsFunc(n.supplies[secret], func(s *supply) bool {
		issuer, _ := mapping(s.Object, "spec", "issuerRef")["name"].(string)
		return strings.Contains(issuer, "acme") || strings.Contains(strings.ReplaceAll(issuer, "-", ""), "letsencrypt")
	})
}

// fitsItsRole reports whether a listed entry would ask for the same keys, and guard the same passwords.
func fitsItsRole(entry state.Entry, secret *corev1.Secret) bool {
	if entry.Role == v1alpha1.RoleKeystore {
		return keystoreField(entry) != nil && !slices.ContainsFunc(entry.Inferred.Passwords, func(key string) bool {
			return !opensStore(entry, key)
		})
	}
	for usual, key := range entry.Inferred.Files {
		if key != usual {
			return false
		}
	}
	_, hasCAs := secret.Data[pki.TrustKey]
	return entry.TLS != nil && (hasCAs || len(secret.Data) == 0) && len(entry.Inferred.Passwords)+len(entry.Files) == 0
}

func opensStore(entry state.Entry, key string) bool {
	return slices.ContainsFunc(entry.Keystores, func(file keystore.File) bool {
		return file.Password == keystore.Password{Key: key}
	})
}

func hasOnlyCertificates(entry state.Entry) bool {
	return !slices.ContainsFunc(entry.Keys, func(key credentials.Key) bool {
		return !entry.IsCertificateKey(key.Name) && !opensStore(entry, key.Name)
	})
}

// keystoreField is nil unless the Secret has both stores, with passwords where an entry can say.
func keystoreField(entry state.Entry) *v1alpha1.Keystore {
	if len(entry.Keystores) != 2 {
		return nil
	}
	keys, trust := entry.Keystores[0], entry.Keystores[1]
	field := &v1alpha1.Keystore{KeystoreKey: v1alpha1.KeyName(keys.Key), TruststoreKey: v1alpha1.KeyName(trust.Key)}
	if strings.HasSuffix(keys.Key, ".jks") {
		field.Format = string(keystore.JKS)
	}
	switch {
	case keys.Password == trust.Password && opensStore(entry, keys.Password.Key):
		field.PasswordKey = v1alpha1.KeyName(keys.Password.Key)
	case keys.Password != keystore.Password{Key: "keystore-password"},
		trust.Password != keystore.Password{Key: "truststore-password"}:
		return nil
	}
	return field
}

// keysField lists the passwords or, to generate an opaque Secret, all that is read. The pod asks for the rest.
func keysField(entry state.Entry, clues profile.Clues, canGenerate bool) (keys []v1alpha1.Key) {
	names := map[string]bool{}
	for _, key := range entry.Keys {
		isUser := slices.ContainsFunc(clues.Keys, func(clue profile.Clue) bool {
			return clue.Key == key.Name && clue.Purpose == purpose.User
		})
		if entry.Role == v1alpha1.RoleOpaque && canGenerate || entry.Role == v1alpha1.RolePassword && isUser {
			names[key.Name] = true
		}
	}
	for _, name := range ptr.Deref(entry.Inferred, state.Inference{}).Passwords {
		names[name] = true
	}
	// The pod says how many passwords a list has, or that a value is a key file. An entry would outrank it.
	var shaped []string
	for _, key := range entry.Keys {
		if key.Count > 1 || key.Format == credentials.KeyFile {
			shaped = append(shaped, key.Name)
		} else if key.Format == credentials.Text {
			names[key.Name] = true
		}
	}
	listed := slices.Sorted(maps.Keys(names))
	if len(listed) == 0 {
		listed = shaped
	}
	for _, name := range listed[:min(len(listed), maxKeys)] {
		keys = append(keys, v1alpha1.Key{Name: name})
	}
	return keys
}

// makerOfValues goes by the key that allows the least. A role never does: a login elsewhere is a password too.
func makerOfValues(tried state.Entry, clues profile.Clues) maker {
	if !tried.Generate {
		return makerOther
	}
	least := makerOwn
	for _, key := range tried.Keys {
		is := func(whose profile.Whose) bool {
			return slices.ContainsFunc(clues.Keys, func(clue profile.Clue) bool {
				return clue.Key == key.Name && clue.Whose == whose
			})
		}
		switch isFile := slices.ContainsFunc(tried.Files, func(f state.File) bool { return f.Key == key.Name }); {
		case isFile || is(profile.TheServers):
		case is(profile.AnotherSystems):
			return makerOther
		default:
			least = makerUnknown
		}
	}
	return least
}

// serviceNames returns those of the StatefulSet's Service and pods, as far as the files tell its namespace.
func (it *subject) serviceNames() (names []string) {
	resource := it.Database.Resource
	service, _, _ := unstructured.NestedString(resource.Object, "spec", "serviceName")
	service = cmp.Or(service, resource.GetName())
	if it.database.NamespaceImplied {
		return []string{service, "*." + service}
	}
	for _, start := range []string{service, "*." + service} {
		names = append(names, expr.ServiceNames(start, resource.GetNamespace())...)
	}
	return names
}
