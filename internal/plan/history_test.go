package plan_test

import (
	"cmp"
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testpki"
)

// Each of these takes several events in a row. They are the shortest histories that once failed in package model.

func TestAPinnedKeyStaysInASecretThatIsMountedWhole(t *testing.T) {
	w := newWorld(t, forStatefulSet+", freeze: {timeout: 0s}, secrets: [{name: app, role: opaque, from: {name: source}, keys: [{name: pin}]}]")
	w.put("source", data{"pin": []byte("A"), "note": []byte("n")})
	w.setDatabase("template: {spec: {volumes: [{name: app, secret: {secretName: app}}]}}")
	w.settle()
	w.presence = profile.Presence{Runs: true}

	w.setSpec(forStatefulSet + ", secrets: [{name: app, role: opaque, from: {name: source}}]")
	w.put("source", data{"note": []byte("n")})
	w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "pin changed in its source"))
	w.Expect(w.data("app")).To(HaveKey("pin"))
	w.override("app")
	w.Expect(w.data("app")).NotTo(HaveKey("pin"))
}

func TestANewSecretIsNotLostToTheStoresOwnVolume(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	w.volumes = []profile.Volume{{Name: "own"}}
	w.settle()
	volumes := w.volumes

	w.resource, w.presence, w.volumes = nil, profile.Presence{}, nil
	w.setSpec(generateAll + ", " + generateApp)
	w.settle()
	w.presence, w.volumes = profile.Presence{Volume: "own", OldVolume: "own"}, volumes
	w.Expect(w.status("app")).To(beValid())
}

func TestAnOlderStoreDoesNotUndoAChangeToAnOlderCA(t *testing.T) {
	w := newWorld(t, generateAll)
	w.useCompany()
	w.now = w.now.AddDate(0, 0, 1)
	w.setDatabase("")
	old := w.bundle("db-ssl").Root()
	w.presence, w.now = profile.Presence{Runs: true}, w.set.Status.Freeze.Until.Time
	w.settle()
	older := w.secrets[store.Name("set")]
	w.setSpec(viaIssuer + generateAll)
	w.expectThreeSteps(old, "db-ssl", "db-ssl-internal")
	later := w.data("db-ssl")

	w.secrets[older.Name] = older
	w.Expect(w.status("db-ssl")).To(report("Faulty", "SecretChanged", "ca.crt differs from the store"))
	w.Expect(w.data("db-ssl")).To(Equal(later))
}

func TestProvisionalMaterialGivesWayToThePredecessorsStore(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	original := w.data(key)
	delete(w.secrets, key)
	w.replaceSet("renamed", forStatefulSet+", "+generateApp)
	w.presence = profile.Presence{}
	w.settle()

	w.setSpec(generateAll)
	w.presence = profile.Presence{Runs: true}
	w.Expect(w.data(key)).To(Equal(original))
}

func TestARenamedSetTakesBackWhatItsPredecessorWrote(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	original := w.data(key)
	w.setSpec(forDB)
	w.settle()
	w.replaceSet("renamed", forDB)
	w.settle()

	w.setSpec(generateAll)
	w.Expect(w.status(key)).To(beValid())
	w.Expect(w.data(key)).To(Equal(original))
}

func TestAKeyThatOnlyAPredecessorHasIsRestored(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	original, first := w.data(key), w.secrets[store.Name("set")]
	w.loseStore()
	delete(w.secrets, key)
	w.replaceSet("set", generateAll)
	w.Expect(w.status(key)).To(report("Faulty", "MaterialLost", "neither the Secret nor the store"))

	first.Name = store.Name("first")
	w.secrets[first.Name] = first
	w.Expect(w.data(key)).To(Equal(original))
}

func TestARestartIsAskedAgainOfAResourceThatTakesOverOldPods(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil)
	w.roll()
	unasked := w.resource.DeepCopy()
	w.request(v1alpha1.RenewAnnotation, "1")
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))

	w.resource = unasked
	w.resource.SetUID("again")
	w.Expect(w.restartsInAWhile()).To(HaveLen(2))
}

func TestAnEntryThatComesBackDoesNotAcceptAChangedPassword(t *testing.T) {
	w := newStatefulSetWorld(t, generateApp, nil)
	original := w.data("app")
	w.setSpec(forStatefulSet)
	w.settle()
	w.put("app", data{"username": original["username"], "password": []byte("changed")})

	w.setSpec(forStatefulSet + ", " + generateApp)
	w.Expect(w.status("app")).To(report("Faulty", "SecretChanged", "password changed after the database started"))
	delete(w.secrets, "app")
	w.Expect(w.data("app")).To(Equal(original))
}

func TestAnOlderStoreDoesNotVouchForPodsThatStartedSince(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil)
	older := w.secrets[store.Name("set")]
	w.request(v1alpha1.RenewAnnotation, "1")
	w.roll()
	w.request(v1alpha1.RenewAnnotation, "2")
	w.settle()

	w.secrets[older.Name], w.set.Annotations, w.restarts = older, nil, nil
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
	w.Expect(w.inUse().Status).To(BeEquivalentTo("False"))
}

func TestARestoredKeyOutranksItsSourceOnceItsDataArrives(t *testing.T) {
	original := encryptionKey("A")
	w := newRunningWorld(t, forDB+keyFromSource, map[string]data{"source": original})
	w.loseStore()
	w.resource, w.presence = nil, profile.Presence{}
	w.settle()

	w.put("source", encryptionKey("B"))
	w.presence = profile.Presence{Volume: "restored"}
	w.Expect(w.status(key)).To(report("Ready", "SecretChanged", "the old value is still delivered"))
	w.Expect(w.data(key)).To(Equal(original))
}

func TestNoOverrideReplacesTheKeyOfADatabaseThatTheSetDoesNotName(t *testing.T) {
	const mistyped = "database: {kind: PerconaServerMongoDB, name: bd}, secrets: [{name: " + key + ", role: encryptionKey, from: {name: source}}]"
	for _, name := range []string{"set", "renamed"} {
		original := encryptionKey("A")
		w := newRunningWorld(t, forDB+keyFromSource, map[string]data{"source": original})
		w.settle()
		w.presence = profile.Presence{}
		w.replaceSet(name, mistyped)
		w.declareOwner(key, v1alpha1.OwnerCertlatch)
		w.settle()
		w.set.Spec.Overrides = []v1alpha1.Override{{Token: cmp.Or(w.set.Status.OverrideToken, "none")}}
		w.settle()

		w.put("source", encryptionKey("B"))
		w.Expect(w.status(key)).To(And(report("Ready", "SecretChanged", "put that back in the source"), HaveField("OverrideToken", "")), name)
		w.Expect(w.data(key)).To(Equal(original), name)
	}
}

func TestASetForAnotherDatabaseDoesNotSwapTheCAOfOneThatRuns(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil)
	w.useCompany()
	old := w.bundle("app").Leaf()
	const mistyped = "database: {kind: StatefulSet, name: bd}, secrets: [" + generatedApp + "]"
	w.presence = profile.Presence{}
	w.replaceSet("renamed", mistyped)
	w.declareOwner("app", v1alpha1.OwnerCertlatch)
	w.settle()

	w.setSpec(viaIssuer + mistyped)
	w.Expect(w.rotation()).To(waitAt("Trust", "no pods to go by"))
	w.Expect(w.bundle("app").Leaf()).To(Equal(old))
}

func TestARotationDoesNotEndWhileAFreezeKeepsTheOldRoot(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	w.request(v1alpha1.RotateAnnotation, "1")
	w.Expect(w.roll()).To(BeEquivalentTo("Switch"))

	// A restore brings the Secrets, the store and the volume, and the database starts anew.
	w.resource.SetUID("restored")
	w.presence = profile.Presence{Volume: "volume"}
	w.roll()
	w.Expect(w.rotation()).To(waitAt("Drop", "frozen"))
	w.now = w.set.Status.Freeze.Until.Time
	w.Expect(w.bundle("db-ssl").Trust).To(HaveLen(1))
}

func TestAnAdoptedSecretIsRestoredWithTheKeysThatOnlyClientsRead(t *testing.T) {
	const name = "db-alternator-local-serving-certs"
	w, root := newWorld(t, "database: {kind: ScyllaCluster, name: db}"), testpki.Root("root")
	original := root.Leaf("db").Data(root)
	w.put(name, original)
	w.declareOwner(name, v1alpha1.OwnerCertlatch)
	w.setDatabase("alternator: {servingCertificate: {type: UserManaged}}")
	w.presence = profile.Presence{Runs: true}
	w.settle()

	delete(w.secrets, name)
	w.Expect(w.data(name)).To(Equal(original))
}

func TestPodsAreRestartedForTheSuccessorOfACertificateThatWasFoundExpired(t *testing.T) {
	w, root := newWorld(t, forStatefulSet+", secrets: [{name: app, role: tls}]"), testpki.Root("root")
	w.put("app", root.Leaf("db", testpki.Valid(w.now.Add(-time.Hour), w.now.Add(-time.Minute))).Data(root))
	w.setDatabase(mountsApp)
	w.presence = profile.Presence{Runs: true}
	w.roll()

	w.put("app", root.Leaf("db").Data(root))
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
}

func TestARevivedSetGoesByTheLatestCopyOfItsStoreWhateverItNames(t *testing.T) {
	const copied = ", secrets: [{name: app, role: password, from: {name: source}}]"
	w := newStatefulSetWorld(t, copied[2:], password("A"))
	w.replaceSet("renamed", forStatefulSet+copied)
	w.put("source", password("B"))
	w.override("app")
	w.Expect(w.data("app")).To(Equal(password("B")))

	delete(w.secrets, "app")
	w.presence = profile.Presence{}
	w.replaceSet("set", copied[2:])
	w.settle()
	w.set.Spec.Overrides = []v1alpha1.Override{{Token: w.set.Status.OverrideToken}}
	w.Expect(w.data("app")).To(Equal(password("B")))
}

func TestASwapNeedsNoConsentBeforeThereArePods(t *testing.T) {
	w, old, next := newWorld(t, forStatefulSet+", secrets: [{name: app, role: tls}, {name: awaited, role: opaque}]"), testpki.Root("old"), testpki.Root("next")
	w.put("app", old.Leaf("db").Data(old))
	w.setDatabase(mountsApp)
	w.presence = profile.Presence{Volume: "restored"}
	w.settle()

	w.put("app", next.Leaf("db").Data(next))
	w.Expect(w.status("app")).To(beValid())
}

func TestAChangedSecretThatIsGivenToCertlatchKeepsItsBytes(t *testing.T) {
	w := newStatefulSetWorld(t, generateApp, nil)
	changed := data{"username": w.data("app")["username"], "password": []byte("changed")}
	w.put("app", changed)
	w.declareOwner("app", v1alpha1.OwnerCertlatch)
	w.Expect(w.status("app")).To(report("Faulty", "SecretChanged", "password changed after the database started"))
	w.override("app")
	w.Expect(w.status("app")).To(beValid())
	w.Expect(w.data("app")).To(Equal(changed))
}

func TestAKeyThatAnotherSetsDatabaseStartedOnIsNotDrawnAgain(t *testing.T) {
	w := newStatefulSetWorld(t, generateApp, nil)
	w.put("app", data{"username": w.data("app")["username"]})
	w.declareOwner("app", v1alpha1.OwnerCertlatch)
	w.presence = profile.Presence{}
	w.replaceSet("other", generateApp)
	w.Expect(w.status("app")).To(report("Faulty", "MaterialLost", "set-certlatch-store shows that it has been in use"))
}

func TestAStoreWhoseCertificateHasExpiredTakesTheRenewedOne(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil)
	older := w.secrets[store.Name("set")]
	w.now = w.now.Add(100 * day)
	renewed := w.data("app")

	w.secrets[older.Name] = older
	w.Expect(w.data("app")).To(Equal(renewed))
}

func TestAChangeOfIssuerBeforeTheStartLeavesNoOldRoot(t *testing.T) {
	for _, c := range []struct {
		set, database string
		lists         []string
	}{
		{forCassandra, managedByTLS, []string{"server", "client"}},
		{forPostgres, ownServerCert, []string{"ca"}},
	} {
		spec := c.set + ", secrets: [{name: awaited, role: opaque}]"
		w := newWorld(t, spec)
		root := w.useCompany().root
		w.setDatabase(c.database)
		w.settle()

		w.setSpec(viaIssuer + spec)
		for _, name := range c.lists {
			w.Expect(w.data(name)["ca.crt"]).To(Equal(testpki.PEM(root)), name)
		}
	}
}

func TestAStoreThatMovedToAnotherDatabaseRotatesNoPasswordUnseen(t *testing.T) {
	w := newStatefulSetWorld(t, generateApp, nil)
	w.presence = profile.Presence{}
	w.setSpec("database: {kind: StatefulSet, name: bd}, secrets: [{name: added, role: password, source: Generate}]")
	w.settle()
	w.set.Spec.Overrides = []v1alpha1.Override{{Token: w.set.Status.OverrideToken}}
	added := w.data("added")

	w.request(v1alpha1.RotatePasswordsAnnotation, "added@1")
	w.Expect(w.data("added")).To(Equal(added))
}

func TestAnAdoptionDoesNotReplaceAPasswordThatTheOperatorWouldApplyUnasked(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	changed := maps.Clone(w.data(users))
	changed["MONGODB_USER_ADMIN_PASSWORD"] = []byte("changed")
	w.put(users, changed)
	w.declareOwner(users, v1alpha1.OwnerCertlatch)
	w.Expect(w.status(users)).To(report("Faulty", "SecretChanged", "MONGODB_USER_ADMIN_PASSWORD changed after the database started"))
}
