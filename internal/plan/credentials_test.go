package plan_test

import (
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
)

func password(value string) data { return data{"username": []byte("app"), "password": []byte(value)} }

func encryptionKey(letter string) data {
	return data{"encryption-key": []byte(letter + "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=")}
}

func TestACrashAfterAnyWriteDrawsNothingTwice(t *testing.T) {
	w := newWorld(t, generateAll)
	w.setDatabase("")
	w.pass(1)
	first := w.last.Store
	w.Expect(first.Released).To(BeEmpty(), "released before any Secret was there")
	for w.pass(1) > 0 {
		if w.last.Releases {
			w.Expect(w.secrets).To(HaveLen(6), "released before every Secret was there")
		}
	}
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
	w.Expect(w.last.Store.Authority).To(Equal(first.Authority))
	w.Expect(first.Secrets).To(HaveLen(5))
	for name, record := range first.Secrets {
		w.Expect(w.data(name)).To(Equal(record.Data), name)
	}
}

func TestNothingIsGeneratedUnlessAsked(t *testing.T) {
	w := newWorld(t, forDB)
	w.setDatabase("")
	w.Expect(w.status(users)).To(report("Waiting", "WaitingForSecret", "reads it (spec.secrets.users); create it, or set unlisted: Generate"))
	w.Expect(w.secrets).To(HaveLen(1), "there is more than an empty store")

	w.setSpec(generateAll + ", secrets: [{name: typo-ssl, role: ssl}]")
	w.setDatabase("unmanaged: true, secrets: {vault: token}")
	w.Expect(w.status("db-ssl")).To(report("Waiting", "WaitingForSecret", "gives the role ssl to typo-ssl"))
	w.Expect(w.secrets).NotTo(Or(HaveKey("db-ssl"), HaveKey(users), HaveKey("token")))
}

func TestKeysAreDrawnOneByOne(t *testing.T) {
	entry := func(keys string) string {
		return generateAll + ", secrets: [{name: app, role: password, source: Generate, keys: [" + keys + "]}]"
	}
	w := newRunningWorld(t, entry("{name: a}, {name: user, value: ann}"), nil)
	a := w.data("app")["a"]

	w.setSpec(entry("{name: b}, {name: user, value: bob}"))
	w.Expect(w.data("app")).To(And(HaveKeyWithValue("a", a), HaveKeyWithValue("b", HaveLen(32)), HaveKeyWithValue("user", []byte("ann"))))
	w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "user keeps the value"))

	delete(w.secrets, "app")
	w.setSpec(entry("{name: a, length: 9}"))
	w.Expect(w.data("app")).To(HaveKeyWithValue("a", a))
}

func TestWhatWasExternalIsNotDrawnForARunningDatabase(t *testing.T) {
	w := newRunningWorld(t, generateAll+", secrets: [{name: app, role: password}]", map[string]data{"app": password("theirs")})
	delete(w.secrets, "app")
	w.setSpec(generateAll + ", secrets: [{name: app, role: password, source: Generate}]")
	w.Expect(w.status("app")).To(report("Faulty", "MaterialLost", "username, password"))
}

func TestProvisionalMaterialMeetsOldVolumesOnlyByOverride(t *testing.T) {
	w := newWorld(t, generateAll+", secrets: [{name: "+key+", role: encryptionKey, source: Generate}]")
	before := w.data(key)
	w.presence = profile.Presence{Volume: "old", OldVolume: "old"}
	w.setDatabase("")
	w.Expect(w.status(key)).To(report("Faulty", "MaterialLost", "newly generated"))
	w.Expect(w.last.Store.Released).To(BeEmpty())

	for _, status := range w.set.Status.Secrets {
		w.override(status.Name)
	}
	w.Expect(w.data(key)).To(Equal(before))
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
}

func TestARecreatedDatabaseGetsItsMaterialBack(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	before := w.data(key)
	w.resource.SetDeletionTimestamp(&metav1.Time{Time: w.now})
	delete(w.secrets, key)
	w.Expect(w.data(key)).To(BeNil(), "it fought the finalizer")

	w.presence = profile.Presence{Volume: "old", OldVolume: "old"}
	w.setDatabase("")
	w.resource.SetUID("again")
	w.Expect(w.data(key)).To(Equal(before))
	w.Expect(w.last.Store.Released).To(BeEquivalentTo("again"))
}

func TestAWriterThatInsistsIsNotFought(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: password, source: Generate}]")
	ours := w.data("app")
	for range 3 {
		w.put("app", password("theirs"))
		w.pass(1) // The update of the Secret fails, which must not count as another edit.
		w.Expect(w.data("app")).To(Equal(ours))
	}
	w.put("app", password("theirs"))
	w.Expect(w.status("app")).To(report("Faulty", "OwnershipConflict", "keeps changing it"))
	w.now = w.last.Recheck
	w.Expect(w.data("app")).To(Equal(ours))
}

func TestASecretThatBeatTheFirstDeliveryIsNotWrittenInto(t *testing.T) {
	w := newWorld(t, forDB+", secrets: [{name: app, role: password, source: Generate}]")
	w.pass(1)
	w.put("app", data{"token": []byte("theirs")})
	w.Expect(w.status("app")).To(HaveField("Reason", "OwnershipConflict"))
	w.Expect(w.data("app")).To(HaveLen(1))
}

func TestAnImmutableSecretIsReportedNotRetried(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: password, source: Generate}]")
	w.settle()
	w.secrets["app"].Immutable = new(true)
	w.setSpec("secrets: [{name: app, role: password, source: Generate, keys: [{name: more}]}]")
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", "immutable"))
}

func TestALikelyMistakeHoldsUnlessWaivedOrRunning(t *testing.T) {
	w := newWorld(t, forDB+", secrets: [{name: app, role: password}]")
	w.put("app", password("echoed\n"))
	w.Expect(w.status("app")).To(report("Faulty", "InvalidSecret", "white space"))
	w.presence.Runs = true
	w.Expect(w.status("app")).To(report("Ready", "InvalidSecret", "white space"))
	w.presence.Runs = false
	w.setSpec(forDB + ", secrets: [{name: app, role: password, waive: [{check: Whitespace}]}]")
	w.Expect(w.status("app")).To(beValid())
}

func TestAnExternalPasswordThatChangesIsReported(t *testing.T) {
	w := newRunningWorld(t, generateAll+", secrets: [{name: app, role: password}]", map[string]data{"app": password("A")})
	for _, next := range []string{"B", "C"} {
		w.put("app", password(next))
		w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "password changed after the database started"))
		w.override("app")
		w.Expect(w.status("app")).To(beValid())
	}
}

func TestAChangedSourceDoesNotReachARunningDatabase(t *testing.T) {
	w := newRunningWorld(t,
		generateAll+", secrets: [{name: app, role: password, from: {name: a}}, {name: "+key+", role: encryptionKey, from: {name: k}}]",
		map[string]data{"a": password("A"), "k": encryptionKey("A")})
	w.put("a", password("B"))
	w.put("k", encryptionKey("B"))
	w.Expect(w.data("app")).To(Equal(password("A")))
	w.override("app")
	w.Expect(w.data("app")).To(Equal(password("B")))
	w.Expect(w.data(key)).To(Equal(encryptionKey("A")))
	w.Expect(w.status(key)).To(And(report("Ready", "SecretChanged", "old value is still delivered"), HaveField("OverrideToken", "")))
}

func TestAnEncryptionKeyChangesHandsOnlyUnchanged(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	original := maps.Clone(w.data(key))
	w.put(key, encryptionKey("B"))
	for _, owner := range []v1alpha1.Owner{v1alpha1.OwnerExternal, v1alpha1.OwnerCertlatch} {
		w.declareOwner(key, owner)
		w.now = w.now.Add(time.Hour)
		w.Expect(w.status(key)).To(report("Faulty", "MaterialLost", "not the key that the data is encrypted with"))
		w.Expect(w.last.Store.Secrets[key].Data).To(Equal(original))
	}
	w.put(key, original)
	w.Expect(w.status(key)).To(And(beValid(), HaveField("Owner", v1alpha1.OwnerCertlatch)))
}

func TestADoubtAboutAVolumeOutlastsTheRestore(t *testing.T) {
	w := newWorld(t, forDB+", secrets: [{name: "+users+", role: users, source: Generate}]")
	w.settle()
	w.presence = profile.Presence{Volume: "old", OldVolume: "old"}
	w.settle()
	w.setDatabase("")
	w.presence = profile.Presence{Runs: true, Volume: "old"}
	w.Expect(w.status(users)).To(report("Faulty", "MaterialLost", "the volume old may hold data from before"))
	w.presence = profile.Presence{}
	w.Expect(w.status(users)).To(beValid())
}

func TestAnAnnotationDoesNotVouchForProvisionalValues(t *testing.T) {
	w := newWorld(t, forDB+", secrets: [{name: "+key+", role: encryptionKey, source: Generate}]")
	w.settle()
	w.presence = profile.Presence{Volume: "old", OldVolume: "old"}
	for _, owner := range []v1alpha1.Owner{"external", "certlatch", "external"} {
		w.declareOwner(key, owner)
		w.Expect(w.status(key)).To(report("Faulty", "MaterialLost", "it was newly generated"))
	}
	w.put(key, encryptionKey("O"))
	w.Expect(w.status(key)).To(beValid())
}

func TestARebuiltStoreKeepsASourcesNewKeyFromOldVolumes(t *testing.T) {
	w := newRunningWorld(t, generateAll+", secrets: [{name: "+key+", role: encryptionKey, from: {name: source}}]", map[string]data{"source": encryptionKey("A")})
	w.put("source", encryptionKey("B"))
	w.presence, w.resource = profile.Presence{Volume: "old", OldVolume: "old"}, nil
	w.loseStore()
	w.Expect(w.data(key)).To(Equal(encryptionKey("A")))
}
