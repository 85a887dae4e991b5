package content

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/finding"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// The functions here add the optional fields of a listed entry to what its role and its database ask.

func addKeystoreField(e *state.Entry) *problem {
	spec := e.Spec.Keystore
	if spec == nil {
		return nil
	}
	if len(e.Keystores) == 0 {
		return invalid("keystore", "the role %s holds no Java store; remove the field", e.Role)
	}
	taken := sets.New(state.PEMKeys...).Insert(string(spec.PasswordKey))
	for i, file := range e.Keystores {
		if taken.Has(file.Key) || slices.Contains(state.PEMKeys, file.Password.Key) {
			return invalid("keystore",
				"each store and the password need a key of their own, other than %s; change the keys",
				finding.List(state.PEMKeys))
		}
		taken.Insert(file.Key)
		e.Keystores[i].Format = cmp.Or(keystore.Format(spec.Format), file.Format)
	}
	return nil
}

func addKeysField(e *state.Entry) *problem {
	if (hasPlainKeys(e) && e.HasPEM() && len(e.Keystores) == 0) || (len(e.Spec.Keys) > 0 && e.IsCA()) {
		return invalid("keys", "%s holds a certificate, whose keys are fixed; remove the field", e.Name)
	}
	for i, spec := range e.Spec.Keys {
		if spec.Template != "" {
			continue
		}
		e.Remembered = true
		key := addKey(e, credentials.Key{Name: spec.Name})
		if key.Format == credentials.Opaque && e.Role != v1alpha1.RoleOpaque {
			key.Format = credentials.Text
		}
		if spec.Value == "" && spec.Length == 0 {
			continue
		}
		if key.Format == credentials.KeyFile || key.Format == credentials.EncryptionKey {
			return invalid(fmt.Sprintf("keys[%d]", i), "%s has a fixed format; remove value and length", spec.Name)
		}
		key.Value, key.Length = spec.Value, int(spec.Length)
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

func addTLSField(e *state.Entry) *problem {
	spec := e.Spec.TLS
	if spec == nil {
		return nil
	}
	if e.TLS == nil {
		return invalid("tls", "the role %s holds no certificate; remove the field", e.Role)
	}
	// The profile's own is shared with other entries.
	tls := new(*e.TLS)
	e.TLS = tls
	tls.DNSNames = spec.DNSNames
	if len(spec.AllowedDomains) > 0 {
		tls.IssueNames = slices.DeleteFunc(slices.Clone(tls.IssueNames), func(name string) bool {
			isUnder := func(domain string) bool { return strings.HasSuffix("."+name, "."+domain) }
			return !slices.ContainsFunc(spec.AllowedDomains, isUnder)
		})
	}
	for i, address := range spec.IPAddresses {
		ip := net.ParseIP(address)
		if ip == nil {
			return invalid(fmt.Sprintf("tls.ipAddresses[%d]", i),
				"%q is not an IP address; correct it, or move it to dnsNames", address)
		}
		tls.IPAddresses = append(tls.IPAddresses, ip)
	}
	for _, name := range spec.Usages {
		tls.Usages = state.Union(tls.Usages, []x509.ExtKeyUsage{usages[name]})
	}
	if s := spec.Subject; s != nil {
		tls.Subject = pki.Subject{
			CommonName:          cmp.Or(s.CommonName, tls.Subject.CommonName),
			Organizations:       s.Organizations,
			OrganizationalUnits: s.OrganizationalUnits,
		}
	}
	if k := spec.PrivateKey; k != nil {
		tls.Key = pki.KeySpec{Algorithm: algorithms[k.Algorithm], Bits: int(k.Size)}
	}
	return nil
}

// checkMetadataField refuses what the API server would, and the marks by which another controller
// takes a Secret for its own.
func checkMetadataField(e *state.Entry) *problem {
	const maxAnnotations = 16 << 10
	spec := ptr.Deref(e.Spec.Metadata, v1alpha1.SecretMetadata{})
	size := 0
	for _, key := range slices.Sorted(maps.Keys(labels.Merge(spec.Labels, spec.Annotations))) {
		faults := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(spec.Labels[key]))
		size += len(key) + len(spec.Annotations[key])
		switch {
		case len(faults) > 0:
			return invalid("metadata", "%.100q: %s; correct it", key, faults[0])
		case ownership.IsMark(key):
			return invalid("metadata", "%s says that another controller writes the Secret; remove it", key)
		case size > maxAnnotations:
			return invalid("metadata", "it has more than %d KiB; shorten it", maxAnnotations>>10)
		}
	}
	return nil
}
