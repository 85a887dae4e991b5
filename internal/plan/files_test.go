package plan_test

import (
	"maps"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/profile"
)

const (
	generateFiles = forStatefulSet + ", freeze: {timeout: 0s}, unlisted: Generate"
	rootFile      = "{name: MONGODB_ROOT_PASSWORD_FILE, value: /s/root}"
	metricsFile   = "{name: MONGODB_METRICS_PASSWORD_FILE, value: /s/metrics}"
	usersFile     = "{name: MONGODB_EXTRA_USERNAMES, value: 'a,b'}, {name: MONGODB_EXTRA_PASSWORDS_FILE, value: /s/users}"
)

// mounts has the StatefulSet mount a whole Secret, beside some variables.
func (w *world) mounts(secret string, variables ...string) {
	w.setDatabase("template: {spec: {volumes: [{name: v, secret: {secretName: " + secret + "}}], " +
		"containers: [{name: mongodb, volumeMounts: [{name: v, mountPath: /s}], env: [" + strings.Join(variables, ", ") + "]}]}}")
}

// startOn starts the StatefulSet on the Secret app, and returns what that has.
func (w *world) startOn(variables ...string) data {
	w.t.Helper()
	w.mounts("app", variables...)
	w.Expect(w.status("app")).To(beValid())
	w.presence = profile.Presence{Runs: true, Volume: "data-db-0"}
	return maps.Clone(w.data("app"))
}

func TestPasswordFilesAreGeneratedOnce(t *testing.T) {
	w := newWorld(t, generateFiles)
	first := w.startOn(rootFile, usersFile, "{name: MONGODB_REPLICA_SET_KEY_FILE, value: /s/key}")
	w.Expect(first).To(And(HaveLen(3), HaveKeyWithValue("root", MatchRegexp(`^\w{32}$`)),
		HaveKeyWithValue("users", MatchRegexp(`^\w{32},\w{32}$`)), HaveKeyWithValue("key", HaveLen(1024))))

	delete(w.secrets, "app")
	w.Expect(w.data("app")).To(Equal(first))
	w.loseStore()
	w.Expect(w.status("app")).To(And(beValid(), HaveField("Owner", BeEquivalentTo("certlatch"))))
	w.mounts("renamed", rootFile)
	w.Expect(w.data("renamed")).To(Equal(data{"root": first["root"]}))

	delete(w.secrets, "renamed")
	w.loseStore()
	w.Expect(w.status("renamed")).To(HaveField("Reason", "MaterialLost"))
	w.Expect(w.data("renamed")).To(BeNil())
}

func TestAMountWithAnythingElseIsNotGenerated(t *testing.T) {
	for _, other := range []string{
		"{name: MONGODB_TLS_CA_FILE, value: /s/ca.crt}",
		"{name: SMTP_PASSWORD_FILE, value: /s/mail}",
		"{name: MONGODB_INITIAL_PRIMARY_HOST, value: mongo.example.com}",
	} {
		w := newWorld(t, generateFiles)
		w.mounts("app", rootFile, other)
		w.Expect(w.status("app")).To(report("Waiting", "WaitingForSecret", "the volume v"), other)
	}

	w := newWorld(t, generateFiles+", secrets: [{name: app, role: opaque, source: Generate}]")
	w.Expect(w.startOn(rootFile, "{name: SMTP_PASSWORD_FILE, value: /s/mail}", "{name: MONGODB_PRIMARY_PASSWORD_FILE, value: /s/peer}")).To(And(HaveLen(1), HaveKey("root")))
}

func TestAnEntryOutranksWhatThePodSuggests(t *testing.T) {
	w := newWorld(t, generateFiles+`, secrets: [{name: app, role: opaque, source: Generate,
  keys: [{name: users, length: 20}, {name: root, length: 20}, {name: metrics, template: "m{{ .root }}"}]}]`)
	got := w.startOn(rootFile, metricsFile, usersFile)
	w.Expect(got).To(And(HaveKeyWithValue("root", HaveLen(20)), HaveKeyWithValue("users", HaveLen(41)),
		HaveKeyWithValue("metrics", BeEquivalentTo("m"+string(got["root"])))))
}

func TestSuppliedPasswordFilesAreCheckedAndGuarded(t *testing.T) {
	w := newWorld(t, forStatefulSet+", freeze: {timeout: 0s}")
	w.mounts("app", rootFile, usersFile)
	w.Expect(w.status("app")).To(report("Waiting", "WaitingForSecret", "or set unlisted: Generate"))
	for text, content := range map[string]data{
		"root":                       {"users": []byte("Xq81Lm,Pz7aa3")},
		"stand-in":                   {"users": []byte("Xq81Lm,Pz7aa3"), "root": []byte("changeme")},
		"each of 2 users, and has 1": {"users": []byte("Xq81Lm"), "root": []byte("Hn52Rt")},
	} {
		w.put("app", content)
		w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", text))
	}

	w.put("app", data{"users": []byte("Xq81Lm;Pz7aa3"), "root": []byte("Hn52Rt"), "ldap-password": []byte("Kk40Ws")})
	first := w.startOn(rootFile, usersFile)
	for _, key := range []string{"root", "ldap-password"} {
		changed := maps.Clone(first)
		changed[key] = []byte("Bv93Qe")
		w.put("app", changed)
		w.Expect(w.status("app")).To(report("Ready", "SecretChanged", key+" changed after the database started"))
	}
	w.put("app", data{"users": first["users"]})
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", "root"))
}

func TestAStartedDatabaseKeepsItsMountedSecret(t *testing.T) {
	theirs := data{"root": []byte("changeme\n")}
	for name, presence := range map[string]profile.Presence{"running": {Runs: true}, "back over its volume": {Volume: "data-db-0", OldVolume: "data-db-0"}} {
		w := newWorld(t, generateFiles)
		w.put("app", theirs)
		w.mounts("app", rootFile)
		w.Expect(w.status("app")).To(HaveField("Reason", "OwnershipConflict"), name)

		w.presence = presence
		w.Expect(w.status("app")).To(And(beValid(), HaveField("Owner", BeEquivalentTo("external"))), name)
		w.mounts("app", rootFile, metricsFile)
		w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", "no metrics, which the variable MONGODB_METRICS_PASSWORD_FILE"), name)
		w.Expect(w.data("app")).To(Equal(theirs))

		delete(w.secrets, "app")
		w.Expect(w.status("app")).To(report("Waiting", "WaitingForSecret", ""), name)
	}
}

// Before the variables, the store is what a version that did not look at them has left.
func TestAStartedDatabaseGetsNoPasswordUnasked(t *testing.T) {
	const entry = generateFiles + ", secrets: [{name: app, role: opaque, source: Generate, keys: [{name: root}"
	w := newWorld(t, entry+"]}]")
	first := w.startOn()
	w.mounts("app", rootFile, metricsFile)
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", "list the key"))
	w.Expect(w.data("app")).To(Equal(first))

	for _, value := range []string{"Hn52Rt", "Bv93Qe"} {
		added := data{"root": first["root"], "metrics": []byte(value)}
		w.put("app", added)
		w.Expect(w.status("app")).To(beValid())
		w.Expect(w.data("app")).To(Equal(added))
	}

	w.put("app", first)
	w.setSpec(entry + ", {name: metrics}]}]")
	w.Expect(w.data("app")).To(And(HaveKeyWithValue("root", first["root"]), HaveKeyWithValue("metrics", HaveLen(32))))
}
