package model

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"

	"github.com/certlatch/certlatch/internal/testing/must"
)

// identity is a TLS Secret as a member loads it.
type identity struct {
	leaf  *x509.Certificate
	roots []*x509.Certificate
	// servesOnly is set if the member itself does not read the roots.
	servesOnly bool
}

func certificates(text []byte) (parsed []*x509.Certificate) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		parsed = append(parsed, must.Get(x509.ParseCertificate(block.Bytes)))
	}
	return parsed
}

// identify returns nil unless the key is that of the certificate.
func identify(leaf *x509.Certificate, key []byte, roots []*x509.Certificate) *identity {
	if !must.Get(x509.ParsePKCS8PrivateKey(key)).(*ecdsa.PrivateKey).PublicKey.Equal(leaf.PublicKey) {
		return nil
	}
	return &identity{leaf: leaf, roots: roots}
}

func fromPEM(content data) *identity {
	chain := certificates(content["tls.crt"])
	key, _ := pem.Decode(content["tls.key"])
	if len(chain) == 0 || key == nil {
		return nil
	}
	return identify(chain[0], key.Bytes, certificates(content["ca.crt"]))
}

func fromStores(content data) *identity {
	keys, trust, password := jks.New(), jks.New(), content["keystore-password"]
	if keys.Load(bytes.NewReader(content["keystore"]), password) != nil || trust.Load(bytes.NewReader(content["truststore"]), content["truststore-password"]) != nil {
		return nil
	}
	var roots []*x509.Certificate
	for _, alias := range trust.Aliases() {
		roots = append(roots, must.Get(x509.ParseCertificate(must.Get(trust.GetTrustedCertificateEntry(alias)).Certificate.Content)))
	}
	entry := must.Get(keys.GetPrivateKeyEntry(keys.Aliases()[0], password))
	return identify(must.Get(x509.ParseCertificate(entry.CertificateChain[0].Content)), entry.PrivateKey, roots)
}

// asStores seals a certificate as keytool would.
func asStores(content data, now time.Time) data {
	entry := func(key string) jks.Certificate {
		return jks.Certificate{Type: "X.509", Content: certificates(content[key])[0].Raw}
	}
	keys, trust, password := jks.New(), jks.New(), []byte("sealed-by-its-issuer-0123")
	key, _ := pem.Decode(content["tls.key"])
	must.Do(keys.SetPrivateKeyEntry("db", jks.PrivateKeyEntry{CreationTime: now, PrivateKey: key.Bytes, CertificateChain: []jks.Certificate{entry("tls.crt")}}, password))
	must.Do(trust.SetTrustedCertificateEntry("ca", jks.TrustedCertificateEntry{CreationTime: now, Certificate: entry("ca.crt")}))
	var keystore, truststore bytes.Buffer
	must.Do(keys.Store(&keystore, password))
	must.Do(trust.Store(&truststore, password))
	return data{"keystore": keystore.Bytes(), "keystore-password": password, "truststore": truststore.Bytes(), "truststore-password": password}
}

// load returns nil unless the data makes a member that accepts itself while its certificate is valid.
func (w *world) load(n need, content data) *identity {
	keys, open := []string{"tls.crt", "tls.key", "ca.crt"}, fromPEM
	if n.inStores {
		keys, open = []string{"keystore", "keystore-password", "truststore", "truststore-password"}, fromStores
	}
	// Verifying is most of what the checks cost, and only the expiry can change the answer.
	var text []byte
	for _, key := range keys {
		text = append(text, content[key]...)
	}
	if id, verified := w.verified[string(text)]; verified {
		return id
	}
	id := open(content)
	if id != nil && id.accepts(id, id.leaf.NotBefore.Add(10*time.Minute)) != nil {
		id = nil
	}
	if id != nil {
		id.servesOnly = n.servesOnly
	}
	w.verified[string(text)] = id
	return id
}

// isRight reports whether the database could start on a Secret's data.
func (w *world) isRight(n need, content data) bool {
	if n.content != certificate {
		return len(content[n.key]) > 0 && (n.user == "" || len(content["username"]) > 0)
	}
	id := w.load(n, content)
	return id != nil && !w.now.Before(id.leaf.NotBefore) && !w.now.After(id.leaf.NotAfter)
}

// delivered returns the certificates that a pod would start with.
func (w *world) delivered() (all []*identity) {
	for _, n := range w.all {
		if n.content == certificate {
			all = append(all, w.load(n, w.data(n.name)))
		}
	}
	return all
}

func (p pod) has(delivered []*identity) bool {
	return slices.EqualFunc(p.identities, delivered, (*identity).same)
}

// same goes by the certificates that a member reads, and not by their order.
func (id *identity) same(other *identity) bool {
	if id == nil || other == nil || !id.leaf.Equal(other.leaf) {
		return false
	}
	return id.servesOnly || (len(id.roots) == len(other.roots) &&
		!slices.ContainsFunc(id.roots, func(root *x509.Certificate) bool { return !slices.ContainsFunc(other.roots, root.Equal) }))
}

// accepts verifies another member's certificate.
func (id *identity) accepts(other *identity, now time.Time) error {
	roots := x509.NewCertPool()
	for _, root := range id.roots {
		roots.AddCert(root)
	}
	_, err := other.leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now})
	return err
}

func (id *identity) isFrom(root *x509.Certificate) bool {
	return bytes.Equal(id.leaf.AuthorityKeyId, root.SubjectKeyId)
}

func isBuiltIn(id *identity) bool { return slices.Contains(id.leaf.Issuer.Organization, "certlatch") }
