package consumers

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/x509"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
)

const storePassword = "Jq4vN8xw"

func output(t *testing.T, dir, program string, args ...string) []byte {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	printed, err := cmd.Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), complaints.String())
	return printed
}

type jksKey struct {
	der      []byte
	password string
}

// rawJKS has what the library writes without a look: keys for one certificate, and a trusted CA.
func rawJKS(leaf, ca *testpki.Pair, keys ...jksKey) []byte {
	file, now := jks.New(), time.Now()
	entry := func(pair *testpki.Pair) jks.Certificate {
		return jks.Certificate{Type: "X.509", Content: pair.Certificate.Raw}
	}
	must.Do(file.SetTrustedCertificateEntry("ca", jks.TrustedCertificateEntry{CreationTime: now, Certificate: entry(ca)}))
	for i, key := range keys {
		sealed := jks.PrivateKeyEntry{CreationTime: now, PrivateKey: key.der, CertificateChain: []jks.Certificate{entry(leaf)}}
		must.Do(file.SetPrivateKeyEntry(fmt.Sprint(i), sealed, []byte(key.password)))
	}
	var encoded bytes.Buffer
	must.Do(file.Store(&encoded, []byte(storePassword)))
	return encoded.Bytes()
}

// sampleStores returns files as OpenSSL, keytool and the Go library that cert-manager uses write them.
func sampleStores(t *testing.T) data {
	root, twin, other := testpki.Root("root"), testpki.Root("root"), testpki.Root("other")
	ca := root.CA("issuing")
	leaf, dir := ca.Leaf("app"), t.TempDir()
	must.Do(cluster.WriteFiles(dir, data{
		"key": leaf.Data()["tls.key"], "leaf": testpki.PEM(leaf), "root": testpki.PEM(root),
		"chain": testpki.PEM(ca, root), "jumble": testpki.PEM(twin, other, root, ca),
	}))
	export := func(flags string) []byte {
		return output(t, dir, "openssl", strings.Fields("pkcs12 -export -passout pass:"+storePassword+" "+flags)...)
	}
	edited := func(store []byte, command string) []byte {
		file := filepath.Join(t.TempDir(), "store")
		must.Do(os.WriteFile(file, store, 0o600))
		output(t, dir, "keytool", append(strings.Fields(command), "-noprompt", "-keystore", file, "-storepass", storePassword)...)
		return must.Get(os.ReadFile(file))
	}
	const withKey = "-inkey key -in leaf -certfile chain "
	certificates := func(pairs ...*testpki.Pair) (all []*x509.Certificate) {
		for _, pair := range pairs {
			all = append(all, pair.Certificate)
		}
		return all
	}
	build := func(format keystore.Format, content keystore.Content) []byte {
		return must.Get(keystore.File{Format: format, Trust: content.Key == nil}.Build(content, storePassword, time.Now()))
	}
	keys, cas := keystore.Content{Key: leaf.Key, Certificates: certificates(leaf, ca, root)}, keystore.Content{Certificates: certificates(root, twin)}
	pkcs8 := must.Get(x509.MarshalPKCS8PrivateKey(leaf.Key))
	nameless := testpki.Root("")
	unnamed := ca.Leaf("")
	return data{
		"PBMAC1":                       must.Get(pkcs12.Modern2026.Encode(leaf.Key, leaf.Certificate, nil, storePassword)),
		"CAs under PBMAC1":             must.Get(pkcs12.Modern2026.EncodeTrustStore(certificates(root), storePassword)),
		"a MAC with SHA-512/256":       export(withKey + "-macalg sha512-256"),
		"a MAC with SHA-3":             export(withKey + "-macalg sha3-256"),
		"two-key 3DES":                 export(withKey + "-keypbe PBE-SHA1-2DES"),
		"a short salt":                 leaf.SaltedStore(storePassword, 7),
		"the shortest salt":            leaf.SaltedStore(storePassword, 8),
		"a CA with no name":            must.Get(pkcs12.Modern2023.EncodeTrustStore(certificates(root, nameless), storePassword)),
		"no subject and no names":      must.Get(pkcs12.Modern2023.Encode(unnamed.Key, unnamed.Certificate, nil, storePassword)),
		"no subject but names":         build(keystore.PKCS12, keystore.Content{Key: leaf.Key, Certificates: certificates(ca.LeafFor(leaf.Key, "", testpki.Names("app")))}),
		"JKS with a CA with no name":   rawJKS(leaf, nameless, jksKey{pkcs8, storePassword}),
		"JKS with a key in SEC 1":      rawJKS(leaf, root, jksKey{must.Get(x509.MarshalECPrivateKey(leaf.Key.(*ecdsa.PrivateKey))), storePassword}),
		"JKS with two keys":            rawJKS(leaf, root, jksKey{pkcs8, storePassword}, jksKey{pkcs8, storePassword}),
		"JKS with two passwords":       rawJKS(leaf, root, jksKey{pkcs8, storePassword}, jksKey{pkcs8, "another"}),
		"a key and its chain":          export(withKey),
		"a chain in disorder":          export("-inkey key -in leaf -certfile jumble"),
		"a key and a trusted CA":       edited(export("-inkey key -in leaf"), "-importcert -alias ca -file root"),
		"a key with no certificate":    export("-inkey key -nocerts"),
		"a key that is not encrypted":  export(withKey + "-keypbe NONE"),
		"CAs that are not marked":      export("-nokeys -in chain"),
		"no MAC":                       export(withKey + "-nomac -certpbe AES-256-CBC"),
		"no MAC and plain CAs":         export(withKey + "-nomac -certpbe NONE"),
		"no password at all":           must.Get(pkcs12.Passwordless.EncodeTrustStore(certificates(root, other), "")),
		"no MAC and another password":  export(withKey + "-nomac -certpbe AES-256-CBC -passout pass:another"),
		"a MAC with SHA-224":           export(withKey + "-macalg sha224"),
		"AES-128":                      export(withKey + "-keypbe AES-128-CBC -certpbe AES-128-CBC"),
		"AES-192":                      export(withKey + "-keypbe AES-192-CBC -certpbe AES-192-CBC"),
		"a key that Java cannot open":  export(withKey + "-keypbe AES-192-CBC"),
		"3DES":                         export(withKey + "-keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1"),
		"RC2":                          must.Get(pkcs12.LegacyRC2.Encode(leaf.Key, leaf.Certificate, certificates(ca), storePassword)),
		"two CAs under one alias":      must.Get(pkcs12.Modern2023.EncodeTrustStore(certificates(root, twin), storePassword)),
		"aliases that differ in case":  must.Get(pkcs12.Modern2023.EncodeTrustStore(certificates(root, testpki.Root("ROOT")), storePassword)),
		"a key in an encrypted part":   leaf.NestedStore(storePassword, testpki.Rounds{MAC: 1, Parts: []int{1}, Key: 1}),
		"certlatch's PKCS#12 keystore": build(keystore.PKCS12, keys),
		"certlatch's PKCS#12 of CAs":   build(keystore.PKCS12, cas),
		"certlatch's JKS keystore":     build(keystore.JKS, keys),
		"certlatch's JKS of CAs":       build(keystore.JKS, cas),
	}
}

// serialsIn is certlatch's side of what testdata/Stores.java prints.
func serialsIn(store []byte, trust bool) string {
	content, _ := new(keystore.Opener).Open(keystore.File{Trust: trust}, store, storePassword)
	var serials []string
	for _, certificate := range content.Certificates {
		serials = append(serials, certificate.SerialNumber.String())
	}
	if trust {
		slices.Sort(serials)
		serials = slices.Compact(serials)
	}
	return strings.Join(serials, " ")
}

func TestAStoreHoldsWhatTheJVMFindsInIt(t *testing.T) {
	RequiresPrograms(t, "javac", "openssl")
	t.Parallel()
	stores, dir := sampleStores(t), t.TempDir()
	names := slices.Sorted(maps.Keys(stores))
	args := []string{cluster.Path("test", "consumers", "testdata", "Stores.java"), storePassword}
	for i, name := range names {
		args = append(args, fmt.Sprint(i))
		must.Do(os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), stores[name], 0o600))
	}
	lines := strings.Split(string(output(t, dir, "java", args...)), "\n")
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(serialsIn(stores[name], true)).To(Equal(lines[2*i]), "as a truststore")
			g.Expect(serialsIn(stores[name], false)).To(Equal(lines[2*i+1]), "as a keystore")
			if keystore.Screen("store", stores[name]) != nil {
				g.Expect(lines[2*i+1]).To(BeEmpty(), "it is refused unopened")
			}
			if strings.HasPrefix(name, "certlatch's") {
				g.Expect(lines[2*i]).NotTo(BeEmpty())
			}
		})
	}
}
