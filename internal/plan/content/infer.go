package content

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/purpose"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// No profile says what a StatefulSet's Secrets are for, so the role of an unlisted one is worked out
// from the pod and from the Secret. That adds checks, an expiry and restarts. It adds no key that must be
// there, and changes neither who writes the Secret nor what is generated.

// Infer returns an entry with the role that the evidence gives it. secret is nil if it does not exist,
// and has empty values if only its keys are known.
func Infer(e state.Entry, db *profile.Database, secret *corev1.Secret, claims []ownership.Claim) state.Entry {
	if e.Spec != nil || db == nil || db.Profile.Operator != nil {
		return e
	}
	seen := gather(db.CluesOf(e.Name), secret, claims)
	inferred := &state.Inference{Passwords: seen.passwords(e)}
	if len(inferred.Passwords)+len(e.Files) > 0 {
		e.Role = v1alpha1.RolePassword
	}
	if !e.Generate {
		seen.addCertificates(&e, inferred)
	}
	if e.Role != v1alpha1.RoleOpaque {
		e.Inferred = inferred
	}
	return e
}

// evidence is what is known of the keys that a pod reads from one Secret.
type evidence struct {
	profile.Clues
	// data has those keys. A value is empty if it is not known.
	data state.Data
	// namesKeystore is set if the pod itself names one, which does not merely lie in a mounted folder.
	namesKeystore bool
}

func gather(clues profile.Clues, secret *corev1.Secret, claims []ownership.Claim) evidence {
	known := knownKeys(clues, secret, claims)
	seen := evidence{Clues: clues, data: state.Data{}}
	seen.Keys = slices.DeleteFunc(slices.Clone(clues.Keys), func(clue profile.Clue) bool {
		_, isThere := known[clue.Key]
		return !isThere
	})
	seen.namesKeystore = len(seen.keysFor(purpose.Keystore)) > 0
	hasClue := sets.New[string]()
	for _, clue := range seen.Keys {
		hasClue.Insert(clue.Key)
	}
	for _, key := range slices.Sorted(maps.Keys(known)) {
		if clues.Whole && !hasClue.Has(key) {
			seen.Keys = append(seen.Keys, profile.Clue{Key: key, Purpose: purpose.OfFile(key), IsFile: true})
		}
		for _, prefix := range clues.Prefixes {
			seen.Keys = append(seen.Keys, profile.Clue{Key: key, Purpose: purpose.OfValue(prefix + key)})
		}
	}
	for _, clue := range seen.Keys {
		seen.data[clue.Key] = known[clue.Key]
	}
	return seen
}

// knownKeys returns what the Secret has or, until that is known, what it can be expected to have.
func knownKeys(clues profile.Clues, secret *corev1.Secret, claims []ownership.Claim) state.Data {
	if secret != nil && len(secret.Data) > 0 {
		return secret.Data
	}
	known := state.Data{}
	for _, clue := range clues.Keys {
		known[clue.Key] = nil
	}
	var expected []string
	switch {
	case slices.ContainsFunc(claims, func(claim ownership.Claim) bool { return claim.Kind == "Certificate" }),
		secret != nil && secret.Type == corev1.SecretTypeTLS:
		expected = state.PEMKeys
	case secret != nil && secret.Type == corev1.SecretTypeBasicAuth:
		expected = []string{corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey}
	}
	for _, key := range expected {
		known[key] = nil
	}
	return known
}

// keysFor returns the keys that are read for a purpose.
func (seen evidence) keysFor(meant purpose.Purpose) []string {
	keys := sets.New[string]()
	for _, clue := range seen.Keys {
		if clue.Purpose == meant {
			keys.Insert(clue.Key)
		}
	}
	return sets.List(keys)
}

// onlyKeyFor is "" if there are several, as in a Secret with a certificate for each member.
func (seen evidence) onlyKeyFor(meant purpose.Purpose) string {
	if keys := seen.keysFor(meant); len(keys) == 1 {
		return keys[0]
	}
	return ""
}

// passwords leaves out the entry's Files, which have rules of their own.
func (seen evidence) passwords(e state.Entry) []string {
	keys := sets.New[string]()
	for _, clue := range seen.Keys {
		// A password file may also be a table of users and their hashes.
		value := bytes.TrimSpace(seen.data[clue.Key])
		isTable := clue.IsFile && (bytes.Contains(value, []byte("\n")) || bytes.Contains(value, []byte(":$")))
		if clue.Purpose.IsPassword() && !isTable {
			keys.Insert(clue.Key)
		}
	}
	for _, file := range e.Files {
		keys.Delete(file.Key)
	}
	return sets.List(keys)
}

// addCertificates takes PEM, unless there is none or the pod names a keystore.
func (seen evidence) addCertificates(e *state.Entry, inferred *state.Inference) {
	files, stores := seen.pemFiles(), seen.stores(e.Name)
	var hasCertificate, hasCAs bool
	switch {
	case len(stores) > 0 && (files[pki.CertificateKey] == "" || seen.namesKeystore):
		e.Role, e.Keystores = v1alpha1.RoleKeystore, stores
		hasCertificate, hasCAs = !stores[0].Trust, stores[len(stores)-1].Trust
	case len(files) > 0:
		e.Role, inferred.Files = v1alpha1.RoleTLS, files
		hasCertificate, hasCAs = files[pki.CertificateKey] != "", files[pki.TrustKey] != ""
	}
	if hasCertificate {
		e.TLS = &profile.TLS{NoTrust: !hasCAs}
	} else if hasCAs {
		e.Trust = &profile.Trust{}
	}
}

// pemFiles returns the key that stands for each of a TLS Secret's.
func (seen evidence) pemFiles() map[string]string {
	has := func(key, text string) bool { return bytes.Contains(seen.data[key], []byte(text)) }
	// Under another name than the usual it may be DER, or no key of TLS at all.
	mayBePEM := func(key string) bool { return key != "" && (len(seen.data[key]) == 0 || has(key, "-----BEGIN ")) }
	choose := func(usual string, meant purpose.Purpose) string {
		if _, isRead := seen.data[usual]; isRead {
			return usual
		}
		candidates := slices.DeleteFunc(seen.keysFor(meant), func(key string) bool { return !mayBePEM(key) })
		if len(candidates) != 1 {
			return ""
		}
		return candidates[0]
	}
	files := map[string]string{}
	certificate, key := choose(pki.CertificateKey, purpose.Certificate), choose(pki.PrivateKeyKey, purpose.PrivateKey)
	if has(certificate, "PRIVATE KEY-----") {
		key = cmp.Or(key, certificate)
	}
	// certlatch cannot open an encrypted key, but the server may.
	if certificate != "" && key != "" && !has(key, "ENCRYPTED") {
		files[pki.CertificateKey], files[pki.PrivateKeyKey] = certificate, key
	}
	cas := choose(pki.TrustKey, purpose.CAs)
	// An issuer that knows no CA may write an empty ca.crt.
	isLeftEmpty := len(seen.data[cas]) == 0 && len(seen.data[certificate]) > 0
	// Beside a certificate that is not understood, CAs alone would pass for all there is to check.
	if cas != "" && !isLeftEmpty && (len(files) > 0 || len(seen.keysFor(purpose.PrivateKey)) == 0) {
		files[pki.TrustKey] = cas
	}
	return files
}

// stores returns the keystore and then the truststore, as far as there are any whose password is known.
func (seen evidence) stores(secret string) (stores []keystore.File) {
	for _, kind := range [][2]purpose.Purpose{
		{purpose.Keystore, purpose.KeystorePassword}, {purpose.Truststore, purpose.TruststorePassword},
	} {
		password := cmp.Or(seen.storePassword(kind[1]), seen.storePassword(purpose.StorePassword), seen.lonePassword())
		if password.Secret == secret {
			password.Secret = ""
		}
		if key := seen.onlyKeyFor(kind[0]); key != "" && password != (keystore.Password{}) {
			stores = append(stores, keystore.File{Key: key, Trust: kind[0] == purpose.Truststore, Password: password})
		}
	}
	return stores
}

func (seen evidence) storePassword(meant purpose.Purpose) keystore.Password {
	return cmp.Or(seen.Passwords[meant], keystore.Password{Key: seen.onlyKeyFor(meant)})
}

// lonePassword is the key password, if it lies beside the stores and no variable takes it for something else.
func (seen evidence) lonePassword() keystore.Password {
	const key = corev1.BasicAuthPasswordKey
	isVariable := func(clue profile.Clue) bool { return clue.Key == key && !clue.IsFile }
	if seen.onlyKeyFor(purpose.Password) != key || slices.ContainsFunc(seen.Keys, isVariable) {
		return keystore.Password{}
	}
	return keystore.Password{Key: key}
}
