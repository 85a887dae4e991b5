package plan_test

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"maps"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/internal/testpki"
)

const (
	samplePassword = "clusterAdmin123456"
	published      = "from the published samples"
)

// perconaUsers has the usual user names, passwords of its own, and then the changes.
func perconaUsers(t *testing.T, changes data) data {
	w := newRunningWorld(t, generateAll, nil)
	all := maps.Clone(w.data(users))
	maps.Copy(all, changes)
	return all
}

func TestASampleHoldsOnlyANewDatabase(t *testing.T) {
	spec := generateAll + ", secrets: [{name: " + users + ", role: users}]"
	w := newWorld(t, spec)
	w.put(users, perconaUsers(t, data{"MONGODB_CLUSTER_ADMIN_PASSWORD": []byte(samplePassword), "MONGODB_BACKUP_PASSWORD": []byte("backup123456")}))
	w.setDatabase("")
	w.Expect(w.status(users)).To(report("Faulty", "InvalidSecret", "each of MONGODB_BACKUP_PASSWORD, MONGODB_CLUSTER_ADMIN_PASSWORD has a value "+published))
	w.Expect(w.status(users).Message).To(And(ContainSubstring("waive: [{check: Sample}]"), Not(ContainSubstring("123456"))))
	w.Expect(w.last.Store.Released).To(BeEmpty())

	w.setSpec(generateAll + ", secrets: [{name: " + users + ", role: users, waive: [{check: Sample}]}]")
	w.Expect(w.status(users)).To(beValid())
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())

	w.presence = profile.Presence{Runs: true, Volume: "volume"}
	w.setSpec(spec)
	w.Expect(w.status(users)).To(report("Ready", "InvalidSecret", published))
}

func TestASampleThatTheDatabaseDoesNotReadIsNoMistake(t *testing.T) {
	w := newWorld(t, generateAll+", secrets: [{name: "+users+", role: users}]")
	w.put(users, perconaUsers(t, data{"PMM_SERVER_PASSWORD": []byte("admin"), "PMM_SERVER_API_KEY": []byte("apikey")}))
	w.setDatabase("")
	w.Expect(w.status(users)).To(beValid())
}

func TestNoClientLosesASampleThatItMayUse(t *testing.T) {
	entries := func(waive string) string {
		return "secrets: [{name: app, role: password" + waive + "}, {name: copy, role: password, from: {name: source}" + waive + "}]"
	}
	w := newWorld(t, entries(""))
	w.put("app", password(samplePassword))
	w.put("source", password(samplePassword))
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", published))
	w.Expect(w.status("copy")).To(report("Faulty", "InvalidSecret", published))

	// The waiver stands for a version that did not have the check.
	w.setSpec(entries(", waive: [{check: Sample}]"))
	w.settle()
	w.setSpec(entries(""))
	delete(w.secrets, "copy")
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", published))
	w.Expect(w.status("copy")).To(report("Ready", "InvalidSecret", published))
	w.Expect(w.data("copy")).To(Equal(password(samplePassword)))
}

func TestAStoreMayHaveAWellKnownPassword(t *testing.T) {
	root := testpki.Root("root")
	w := newWorld(t, "secrets: [{name: app, role: keystore, keystore: {passwordKey: password}}]")
	stores := w.sealed("password", root.Leaf("app"), root)
	stores["password"] = []byte("password")
	w.put("app", stores)
	w.Expect(w.status("app")).To(beValid())
}

func TestACertificateWhoseKeyIsPublished(t *testing.T) {
	// This is the public half of a key in CloudNativePG's samples.
	public := must.Get(x509.ParsePKIXPublicKey(must.Get(base64.StdEncoding.DecodeString(
		"MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEUMImkZtCXMTvQFUONWI1U4+RwiFBJ0D/bGBKiX/+DH1Z8OhgvfHON3wOZyntCbfXRMALQ2ynbw4cfUzW97lePg=="))))
	root := testpki.Root("root")
	der := must.Get(x509.CreateCertificate(rand.Reader, root.CA("sample").Certificate, root.Certificate, public, root.Key))
	sample := &testpki.Pair{Certificate: must.Get(x509.ParseCertificate(der))}

	w := newWorld(t, "secrets: [{name: pem, role: tls}, {name: java, role: keystore}]")
	w.put("pem", root.Leaf("app").Data(root, sample))
	w.put("java", w.sealed("hunter2", root.Leaf("app"), root, sample))
	w.Expect(w.status("pem")).To(report("Faulty", "InvalidSecret", "a certificate in ca.crt has a key "+published))
	w.Expect(w.status("java")).To(report("Faulty", "InvalidSecret", "a certificate in truststore has a key "+published))
}
