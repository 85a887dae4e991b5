package plan_test

import (
	"crypto/x509"
	"maps"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/keystore"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testpki"
)

const (
	forK8ssandra = "database: {kind: K8ssandraCluster, name: db}, unlisted: Generate"
	splitStores  = `cassandra: {datacenters: [{metadata: {name: east}}, {metadata: {name: west}, k8sContext: ""}],
		config: {cassandraYaml: {server_encryption_options: {internode_encryption: all, require_client_auth: true}}},
		serverEncryptionStores: {keystoreSecretRef: {name: keys}, truststoreSecretRef: {name: cas, key: trust.jks},
			truststorePasswordSecretRef: {name: passwords, key: trust}}}`
)

func (w *world) open(name, key string, password []byte) keystore.Content {
	w.t.Helper()
	content, fault := new(keystore.Opener).Open(keystore.File{Key: key, Trust: key != "keystore"}, w.data(name)[key], string(password))
	w.Expect(fault).To(BeNil())
	return content
}

// sealed returns stores as somebody else would supply them.
func (w *world) sealed(password string, leaf *testpki.Pair, cas ...*testpki.Pair) data {
	trusted := keystore.Content{}
	for _, ca := range cas {
		trusted.Certificates = append(trusted.Certificates, ca.Certificate)
	}
	keys, err := keystore.File{}.Build(keystore.Content{Key: leaf.Key, Certificates: []*x509.Certificate{leaf.Certificate}}, password, w.now)
	w.Expect(err).NotTo(HaveOccurred())
	trust, err := keystore.File{Trust: true, Format: keystore.JKS}.Build(trusted, password, w.now)
	w.Expect(err).NotTo(HaveOccurred())
	return data{"keystore": keys, "truststore": trust, "keystore-password": []byte(password), "truststore-password": []byte(password)}
}

func TestARenewalRebuildsOnlyTheStoreThatChanged(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: keystore, source: Generate, tls: {dnsNames: [app]}}]")
	w.pass(100)
	w.Expect(w.secrets["app"].Data).To(HaveLen(7), "the first write is not whole")
	first := w.data("app")
	for range 100 {
		w.Expect(w.pass(100)).To(BeZero())
	}

	w.advance()
	for key, same := range map[string]bool{"keystore": false, "truststore": true, "keystore-password": true, "truststore-password": true} {
		w.Expect(string(w.data("app")[key]) == string(first[key])).To(Equal(same), key)
	}
	w.Expect(w.open("app", "keystore", first["keystore-password"]).Certificates).To(Equal(w.bundle("app").Chain))

	w.setSpec("secrets: [{name: app, role: keystore, source: Generate, tls: {dnsNames: [app]}, keystore: {format: JKS}}]")
	w.Expect(keystore.FormatOf(w.data("app")["truststore"])).To(Equal(keystore.JKS))
}

func TestStoresAreBuiltFromExternalPEMWithEveryCA(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: keystore, from: {name: issued}, keystore: {passwordKey: password}}]")
	old, next := testpki.Root("root"), testpki.Root("root")
	w.put("issued", old.Leaf("app").Data(old, next))
	password := w.data("app")["password"]
	w.Expect(w.open("app", "truststore", password).Certificates).To(ConsistOf(old.Certificate, next.Certificate))

	renewed := next.Leaf("app")
	w.put("issued", renewed.Data(old, next))
	w.Expect(w.open("app", "keystore", password).Certificates).To(ConsistOf(renewed.Certificate))
	good := w.data("app")
	w.put("issued", renewed.Data(old))
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", "the last good value is still delivered"))
	w.Expect(w.data("app")).To(Equal(good))
}

func TestExternalStoresAreOpenedAndChecked(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: keystore, tls: {dnsNames: [app]}}]")
	root, other := testpki.Root("root"), testpki.Root("other")
	ca := root.CA("issuing")
	leaf := ca.Leaf("app", testpki.Names("app"))
	good := w.sealed("old-secret", leaf, ca)
	with := func(changes data) data {
		changed := maps.Clone(good)
		maps.Copy(changed, changes)
		return changed
	}
	for want, content := range map[string]data{
		"no value for keystore (keys found: keystore-password, keystore.jks": with(data{"keystore": nil, "keystore.jks": good["keystore"]}),
		"keystore does not open with the password in keystore-password":      with(data{"keystore-password": []byte("new-secret")}),
		"keystore has no private key":                                        with(data{"keystore": good["truststore"]}),
		"the certificate in keystore is not signed by any CA in truststore":  w.sealed("old-secret", leaf, other),
		"the certificate in keystore does not cover app":                     w.sealed("old-secret", ca.Leaf("app"), ca),
	} {
		w.put("app", content)
		w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", want))
	}
	w.put("app", good)
	w.Expect(w.status("app")).To(And(beValid(), HaveField("Expiry.Time", leaf.Certificate.NotAfter)))
	w.put("app", with(data{"ca.crt": testpki.PEM(ca, other)}))
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", `truststore lacks the CA "CN=other"`))
}

func TestAdoptedStoresKeepTheirBytes(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: keystore}]")
	root := testpki.Root("root")
	theirs := w.sealed("their-secret", root.Leaf("app"), root)
	w.put("app", theirs)
	w.declareOwner("app", "certlatch")
	for key, value := range theirs {
		w.Expect(w.data("app")).To(HaveKeyWithValue(key, value))
	}
	w.Expect(w.status("app")).To(And(beValid(), HaveField("Owner", BeEquivalentTo("certlatch"))))
}

func TestStoresAndPasswordsMayBeInSeveralSecrets(t *testing.T) {
	w := newWorld(t, forK8ssandra)
	w.setDatabase(splitStores)
	password := w.data("passwords")["trust"]
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
	w.Expect(w.open("cas", "trust.jks", password).Certificates).To(Equal(w.bundle("keys").Trust))
	w.Expect(w.data("cas")).NotTo(HaveKey("tls.key"))
	w.Expect(w.secrets["keys"].Labels).To(HaveKey("k8ssandra.io/replicated-by"))

	// A new issuer's root reaches the trust store a day before the key store needs it.
	w.presence, w.now = profile.Presence{Runs: true}, w.set.Status.Freeze.Until.Time
	keys, c := w.data("keys")["keystore"], w.useCompany()
	w.setSpec(viaIssuer + forK8ssandra)
	w.Expect(w.open("cas", "trust.jks", password).Certificates).To(And(HaveLen(2), ContainElement(c.root.Certificate)))
	w.Expect(w.data("keys")).To(HaveKeyWithValue("keystore", keys))
}

func TestCostlyStoresStopNoOrdinaryOneOfTheirSet(t *testing.T) {
	w := newWorld(t, "secrets: [{name: a, role: keystore}, {name: b, role: keystore}, {name: c, role: keystore}, {name: d, role: keystore}]")
	root := testpki.Root("root")
	for name, rounds := range map[string]int{"a": 2_999_000, "b": 2_999_000, "c": 2_999_000, "d": 2048} {
		leaf := root.Leaf(name)
		stores := w.sealed("their-secret", leaf, root)
		stores["keystore"] = leaf.NestedStore("their-secret", testpki.Rounds{MAC: 1, Parts: []int{1}, Key: rounds})
		w.put(name, stores)
	}
	for _, name := range []string{"a", "b", "d"} {
		w.Expect(w.status(name)).To(beValid())
	}
	w.Expect(w.status("c")).To(report("Faulty", "InvalidSecret", "the set's stores together ask for more than 6000000 rounds"))
}
