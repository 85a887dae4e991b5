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
)

type encryptionStores struct {
	Keystore           corev1.SecretKeySelector `json:"keystoreSecretRef"`
	KeystorePassword   corev1.SecretKeySelector `json:"keystorePasswordSecretRef"`
	Truststore         corev1.SecretKeySelector `json:"truststoreSecretRef"`
	TruststorePassword corev1.SecretKeySelector `json:"truststorePasswordSecretRef"`
}

// keystores adds the keystore and truststore of each side, server or client, that any datacenter encrypts.
func (r *k8ssandraReader) keystores() error {
	var server, client map[string]any
	for _, dc := range r.Cassandra.Datacenters {
		shared, own := r.Cassandra.Config.Cassandra, dc.Config.Cassandra
		options := overlay(shared.Server, own.Server)
		if mode := options["internode_encryption"]; mode != nil && mode != "none" {
			server = options
		}
		if options := overlay(shared.Client, own.Client); options["enabled"] == true {
			client = options
		}
	}
	// Nodes are each other's clients. The client side asks for no usage, so that a generated
	// certificate gets both: Reaper presents it to JMX.
	return errors.Join(
		r.keystoresOf("server", r.Cassandra.ServerStores, server, serverAuth, clientAuth),
		r.keystoresOf("client", r.Cassandra.ClientStores, client))
}

func overlay(under, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

// keystoresOf adds one side's needs. options is its section of cassandra.yaml, or nil if it is not encrypted.
func (r *k8ssandraReader) keystoresOf(
	side string, given *encryptionStores, options map[string]any, usages ...x509.ExtKeyUsage,
) error {
	used := given != nil && options != nil && r.managesSecrets()
	refs := ptr.Deref(given, encryptionStores{})
	field := "spec.cassandra." + side + "EncryptionStores."
	if used && options["ssl_context_factory"] != nil {
		// Only that class knows what its files hold.
		r.db.addExternal(field+"keystoreSecretRef", refs.Keystore.Name, cmp.Or(refs.Keystore.Key, "keystore"))
		r.db.addExternal(field+"truststoreSecretRef", refs.Truststore.Name, cmp.Or(refs.Truststore.Key, "truststore"))
		return nil
	}

	keys := Need{
		Role: v1alpha1.Role(side + "EncryptionStores"), Secret: refs.Keystore.Name, Field: field + "keystoreSecretRef",
		TLS: newTLS("", usages...), Named: true,
	}
	keys.TLS.IssueNames = r.hosts
	trust := Need{
		Role: v1alpha1.Role(side + "Truststore"), Secret: refs.Truststore.Name, Field: field + "truststoreSecretRef",
		Trust: &Trust{}, Named: true,
	}
	keyPassword, keyFault := addKeystore(&keys, "keystore", refs.Keystore, refs.KeystorePassword, options)
	trustPassword, trustFault := addKeystore(&trust, "truststore", refs.Truststore, refs.TruststorePassword, options)

	together := keys.Secret == trust.Secret
	if together {
		keys.Trust = trust.Trust
		keys.Keystores = append(keys.Keystores, trust.Keystores...)
		keys.Keys = append(keys.Keys, trust.Keys...)
	} else {
		keys.TLS.NoTrust = true
		keys.TLS.VerifiedBy = []string{trust.Secret}
	}
	r.db.addRole(keys, used)
	r.db.addRole(trust, used && !together)
	if !used {
		return nil
	}
	r.db.Needs = append(append(r.db.Needs, keyPassword...), trustPassword...)
	return errors.Join(keyFault, trustFault)
}

// addKeystore adds a keystore or a truststore to a need. It returns the need for its password, if
// that is in another Secret.
func addKeystore(
	need *Need, kind string, ref, password corev1.SecretKeySelector, options map[string]any,
) (elsewhere []Need, err error) {
	// The images of Cassandra 4 have Java 11.
	store := keystore.File{Key: cmp.Or(ref.Key, kind), Trust: need.Trust != nil, Format: keystore.JKS, ForJava11: true}
	if format, _ := options["store_type"].(string); strings.EqualFold(format, string(keystore.PKCS12)) {
		store.Format = keystore.PKCS12
	}
	key := credentials.Key{Name: cmp.Or(password.Key, kind+"-password"), Format: credentials.Text}
	field := strings.TrimSuffix(need.Field, "SecretRef") + "PasswordSecretRef"
	switch fixed, _ := options[kind+"_password"].(string); {
	case fixed != "":
		store.Password.Fixed = fixed
	case password.Name == "" && ref.Key != "":
		err = fmt.Errorf("%s has a key, so the operator would take the store itself for its password; add %s",
			need.Field, field)
	case password.Name == "" || password.Name == ref.Name:
		store.Password.Key = key.Name
		need.Keys = append(need.Keys, key)
	default:
		store.Password = keystore.Password{Secret: password.Name, Key: key.Name}
		elsewhere = []Need{passwordNeed(field, password.Name, key.Name)}
	}
	need.Keystores = append(need.Keystores, store)
	return elsewhere, err
}
