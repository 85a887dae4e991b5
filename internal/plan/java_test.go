package plan_test

import (
	"crypto/ed25519"
	"testing"

	. "github.com/onsi/gomega"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
)

func underPBMAC1(leaf *testpki.Pair) []byte {
	return must.Get(pkcs12.Modern2026.Encode(leaf.Key, leaf.Certificate, nil, "hunter2"))
}

func TestPBMAC1IsFoundUnderAnyRole(t *testing.T) {
	const mounted = "podTemplateSpec: {spec: {volumes: [{name: stores, secret: {secretName: stores}}], containers: [{name: cassandra, volumeMounts: [{name: stores, mountPath: /stores}]}]}}"
	root := testpki.Root("root")
	stores := root.Leaf("node").Data(root)
	stores["keystore.p12"] = underPBMAC1(root.Leaf("node"))

	w := newWorld(t, "database: {kind: CassandraDatacenter, name: db}, unlisted: Generate")
	w.put("stores", stores)
	w.setDatabase("clusterName: db, " + mounted)
	w.Expect(w.status("stores")).To(report("Faulty", "InvalidSecret", "keystore.p12 is sealed with PBMAC1"))
	w.presence = profile.Presence{Runs: true}
	w.Expect(w.status("stores")).To(report("Ready", "InvalidSecret", "keystore.p12 is sealed with PBMAC1"))

	w = newWorld(t, "secrets: [{name: pem, role: tls}, {name: waived, role: opaque, waive: [{check: Keystore}]}]")
	w.put("pem", stores)
	w.put("waived", stores)
	w.Expect(w.status("pem")).To(beValid(), "whoever reads the PEM does not open the store beside it")
	w.Expect(w.status("waived")).To(beValid())
}

func TestASourceThatJavaCouldNotUseIsNotDelivered(t *testing.T) {
	root, nameless := testpki.Root("root"), testpki.Root("")
	w := newWorld(t, "secrets: [{name: app, role: keystore, from: {name: pem}}]")
	w.put("pem", root.Leaf("app").Data(root))
	good := w.data("app")
	w.put("pem", root.Leaf("app").Data(root, nameless))
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", "truststore has a certificate whose issuer has no name"))
	w.Expect(w.data("app")).To(Equal(good))
}

func TestOnlyCassandraIsRefusedAnEd25519Key(t *testing.T) {
	root := testpki.Root("root")
	leaf := root.LeafFor(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "node")
	w := newWorld(t, forK8ssandra+", secrets: [{name: keys, role: serverEncryptionStores}, {name: other, role: keystore}]")
	w.put("keys", w.sealed("hunter2", leaf, root))
	w.put("other", w.sealed("hunter2", leaf, root))
	w.setDatabase(splitStores)
	w.Expect(w.status("keys")).To(report("Faulty", "InvalidSecret", "keystore depends on an Ed25519 key"))
	w.Expect(w.status("other")).To(beValid())
}
