package profile

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/pkg/pki"
)

type encryptionStores struct {
	Keystore           corev1.SecretKeySelector `json:"keystoreSecretRef"`
	KeystorePassword   corev1.SecretKeySelector `json:"keystorePasswordSecretRef"`
	Truststore         corev1.SecretKeySelector `json:"truststoreSecretRef"`
	TruststorePassword corev1.SecretKeySelector `json:"truststorePasswordSecretRef"`
}

// stores adds the Java stores of each side on which any datacenter turns encryption on.
func (r *k8ssandraReader) stores() error {
	var server, client map[string]any
	for _, dc := range r.Cassandra.Datacenters {
		shared, own := r.Cassandra.Config.Cassandra, dc.Config.Cassandra
		if options := overlay(shared.Server, own.Server); options["internode_encryption"] != nil && options["internode_encryption"] != "none" {
			server = options
		}
		if options := overlay(shared.Client, own.Client); options["enabled"] == true {
			client = options
		}
	}
	// Nodes are each other's clients. The client side asks for no usage, so that a generated
	// certificate gets both: Reaper presents it to JMX.
	return errors.Join(
		r.storesOf("server", r.Cassandra.ServerStores, server, x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth),
		r.storesOf("client", r.Cassandra.ClientStores, client))
}

func overlay(under, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

// storesOf adds one side's stores. options are that side's in cassandra.yaml, and nil if it is not encrypted.
func (r *k8ssandraReader) storesOf(side string, given *encryptionStores, options map[string]any, usages ...x509.ExtKeyUsage) error {
	used, refs := given != nil && options != nil && r.internal(), ptr.Deref(given, encryptionStores{})
	field := "spec.cassandra." + side + "EncryptionStores."
	if used && options["ssl_context_factory"] != nil {
		// Only that class knows what its files hold.
		r.db.await(field+"keystoreSecretRef", refs.Keystore.Name, cmp.Or(refs.Keystore.Key, "keystore"))
		r.db.await(field+"truststoreSecretRef", refs.Truststore.Name, cmp.Or(refs.Truststore.Key, "truststore"))
		return nil
	}

	keys := Need{Role: v1alpha1.Role(side + "EncryptionStores"), Secret: refs.Keystore.Name, Field: field + "keystoreSecretRef"}
	trust := Need{Role: v1alpha1.Role(side + "Truststore"), Secret: refs.Truststore.Name, Field: field + "truststoreSecretRef", Trust: &Trust{}}
	keys.TLS = &TLS{Requirement: pki.Requirement{Usages: usages}, IssueNames: r.hosts}
	keyPassword, keyFault := addStore(&keys, "keystore", refs.Keystore, refs.KeystorePassword, options)
	trustPassword, trustFault := addStore(&trust, "truststore", refs.Truststore, refs.TruststorePassword, options)

	together := keys.Secret == trust.Secret
	if together {
		keys.Trust, keys.Stores, keys.Keys = trust.Trust, append(keys.Stores, trust.Stores...), append(keys.Keys, trust.Keys...)
	} else {
		keys.TLS.NoTrust, keys.TLS.VerifiedBy = true, []string{trust.Secret}
	}
	r.db.offer(keys, used)
	r.db.offer(trust, used && !together)
	if !used {
		return nil
	}
	r.db.Needs = append(append(r.db.Needs, keyPassword...), trustPassword...)
	return errors.Join(keyFault, trustFault)
}

// addStore adds a keystore or a truststore to a need. It returns the need for its password, if
// that is in another Secret.
func addStore(need *Need, kind string, ref, password corev1.SecretKeySelector, options map[string]any) (elsewhere []Need, err error) {
	store := keystore.Store{Key: cmp.Or(ref.Key, kind), Trust: need.Trust != nil, Format: keystore.JKS}
	if format, _ := options["store_type"].(string); strings.EqualFold(format, string(keystore.PKCS12)) {
		store.Format = keystore.PKCS12
	}
	key := credentials.Key{Name: cmp.Or(password.Key, kind+"-password"), Format: credentials.Text}
	field := strings.TrimSuffix(need.Field, "SecretRef") + "PasswordSecretRef"
	switch fixed, _ := options[kind+"_password"].(string); {
	case fixed != "":
		store.Password.Fixed = fixed
	case password.Name == "" && ref.Key != "":
		err = fmt.Errorf("%s has a key, so the operator would take the store itself for its password; add %s", need.Field, field)
	case password.Name == "" || password.Name == ref.Name:
		store.Password.Key, need.Keys = key.Name, append(need.Keys, key)
	default:
		store.Password = keystore.Password{Secret: password.Name, Key: key.Name}
		elsewhere = []Need{{Role: v1alpha1.RolePassword, Secret: password.Name, Field: field, Keys: []credentials.Key{key}}}
	}
	need.Stores = append(need.Stores, store)
	return elsewhere, err
}
