package plan_test

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

const (
	forStatefulSet = "database: {kind: StatefulSet, name: db}"
	keyFromSource  = ", unlisted: Generate, secrets: [{name: " + key + ", role: encryptionKey, from: {name: source}}]"
	generateApp    = "secrets: [{name: app, role: password, source: Generate}]"
)

// readsVariable has the StatefulSet take one key of one Secret for its password.
func (w *world) readsVariable(secret, key string) {
	w.setDatabase("template: {spec: {containers: [{name: db, env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: " + secret + ", key: " + key + "}}}]}]}}")
}

// newStatefulSetWorld returns a world whose StatefulSet runs on the password of the Secret app.
func newStatefulSetWorld(t *testing.T, rest string, source data) *world {
	w := newWorld(t, forStatefulSet+", freeze: {timeout: 0s}, "+rest)
	if source != nil {
		w.put("source", source)
	}
	w.readsVariable("app", "password")
	w.settle()
	w.presence = profile.Presence{Runs: true}
	w.Expect(w.status("app")).To(beValid())
	return w
}

func TestAPinOutlastsTheDatabaseAndTheEntry(t *testing.T) {
	for _, role := range []string{"password", "opaque"} {
		w := newStatefulSetWorld(t, "secrets: [{name: app, role: password, from: {name: source}}]", password("A"))
		w.put("source", password("B"))
		w.resource, w.presence = nil, profile.Presence{}
		w.setSpec(forStatefulSet + ", secrets: [{name: app, role: " + role + ", from: {name: source}}]")
		w.Expect(w.data("app")).To(Equal(password("A")), role)

		w.readsVariable("app", "password")
		w.resource.SetUID("again")
		w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "password changed in its source"), role)
		w.Expect(w.data("app")).To(Equal(password("A")), role)
	}
}

func TestAPasswordIsPinnedInASecretThatIsReadWhole(t *testing.T) {
	w := newWorld(t, forStatefulSet+", freeze: {timeout: 0s}, secrets: [{name: app, role: opaque, from: {name: source}}]")
	variables := func(password, level string) data {
		return data{"POSTGRES_PASSWORD": []byte(password), "LOG_LEVEL": []byte(level)}
	}
	w.put("source", variables("A", "info"))
	w.setDatabase("template: {spec: {containers: [{name: db, envFrom: [{secretRef: {name: app}}]}]}}")
	w.settle()
	w.put("source", variables("A", "debug"))
	w.Expect(w.data("app")).To(Equal(variables("A", "debug")))
	w.put("source", variables("B", "debug"))
	w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "POSTGRES_PASSWORD changed"))
	w.Expect(w.data("app")).To(Equal(variables("A", "debug")))
}

func TestAStoreStaysWithItsDatabase(t *testing.T) {
	for _, mistake := range []string{
		"database: {kind: PerconaServerMongoDB, name: typo}" + keyFromSource,
		"database: {kind: StatefulSet, name: db}",
		"secrets: [{name: " + key + ", role: opaque, from: {name: source}}]",
	} {
		w := newRunningWorld(t, forDB+keyFromSource, map[string]data{"source": encryptionKey("A")})
		w.put("source", encryptionKey("B"))
		running := w.presence
		w.presence = profile.Presence{}
		w.setSpec(mistake)
		w.Expect(w.ready()).To(And(HaveField("Reason", "DatabaseChanged"), HaveField("Message", ContainSubstring("has served PerconaServerMongoDB/db"))), mistake)

		// Consent moves the material, and unpins nothing.
		w.set.Spec.Overrides = []v1alpha1.Override{{Token: w.set.Status.OverrideToken}}
		w.Expect(w.ready().Reason).To(Equal("SecretsReady"), mistake)
		w.Expect(w.data(key)).To(Equal(encryptionKey("A")), mistake)

		w.presence = running
		w.setSpec(forDB + keyFromSource)
		w.settle()
		w.set.Spec.Overrides = []v1alpha1.Override{{Token: w.set.Status.OverrideToken}}
		w.Expect(w.status(key)).To(And(report("Ready", "SecretChanged", "old value is still delivered"), HaveField("OverrideToken", "")), mistake)
		w.Expect(w.data(key)).To(Equal(encryptionKey("A")), mistake)
	}
}

func TestANamesakeInheritsNoCASilently(t *testing.T) {
	const certificate = "secrets: [{name: tls, role: tls, source: Generate, tls: {dnsNames: [a.example]}}]"
	w := newWorld(t, certificate)
	w.settle()
	w.replaceSet("set", forStatefulSet+", "+certificate)
	w.Expect(w.ready().Reason).To(Equal("DatabaseChanged"))

	// What has served nobody needs no consent, and is not handed on either.
	w = newWorld(t, forDB+", "+certificate)
	before := w.bundle("tls").Root()
	w.replaceSet("set", forStatefulSet+", "+certificate)
	w.Expect(w.ready().Reason).To(Equal("SecretsReady"))
	w.Expect(w.bundle("tls").Trust).NotTo(ContainElement(before))
}

func TestATypoBeforeTheFirstStartCostsNothing(t *testing.T) {
	w := newWorld(t, "database: {kind: StatefulSet, name: typo}, "+generateApp)
	before := w.data("app")
	w.setSpec(forStatefulSet + ", " + generateApp)
	w.readsVariable("app", "password")
	w.Expect(w.data("app")).To(Equal(before))
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
}

func TestAnotherSetDoesNotReplaceWhatADatabaseStartedOn(t *testing.T) {
	for spec, reason := range map[string]string{
		generateApp: "MaterialLost",
		"secrets: [{name: app, role: opaque, from: {name: theirs}}]": "SecretChanged",
	} {
		w := newStatefulSetWorld(t, generateApp, nil)
		delete(w.secrets, "app")
		w.put("theirs", password("B"))
		w.presence = profile.Presence{}
		w.replaceSet("stranger", spec)
		w.Expect(w.status("app")).To(report("Faulty", reason, "the store set-certlatch-store shows"))
		w.Expect(w.data("app")).To(BeNil())
	}
}

func TestASetWithoutADatabaseGoesByItsStatus(t *testing.T) {
	w := newWorld(t, generateApp)
	before := w.data("app")
	clear(w.secrets)
	w.Expect(w.status("app")).To(report("Faulty", "MaterialLost", "has seen it in use"))
	w.replaceSet("set", generateApp)
	w.Expect(w.data("app")).To(BeNil(), "the new store forgot what the status showed")
	w.override("app")
	w.Expect(w.data("app")).To(And(HaveLen(2), Not(Equal(before))))
}

func TestARenamedSetWithoutADatabaseRestoresItsSecret(t *testing.T) {
	w := newWorld(t, generateApp)
	before := w.data("app")
	delete(w.secrets, "app")
	w.replaceSet("renamed", generateApp)
	w.Expect(w.data("app")).To(Equal(before))
}

func TestADamagedPredecessorStopsOnlyItsHeir(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	w.replaceSet("renamed", generateAll)
	w.settle()
	w.put(store.Name("set"), data{"store.json": []byte("{")})
	w.Expect(w.ready().Reason).To(Equal("SecretsReady"))
	w.loseStore()
	w.Expect(w.ready().Reason).To(Equal("InvalidStore"))
}

func TestAKeyThatLeavesItsSourceLeavesTheCopy(t *testing.T) {
	const spec = "secrets: [{name: app, role: opaque, from: {name: source}}]"
	w := newStatefulSetWorld(t, spec, data{"password": []byte("A"), "note": []byte("n")})
	w.put("app", data{"password": []byte("A"), "note": []byte("n"), "theirs": []byte("t")})
	w.put("source", data{"password": []byte("A")})
	w.Expect(w.data("app")).To(Equal(data{"password": []byte("A"), "theirs": []byte("t")}))
	w.Expect(w.last.Store.Secrets["app"].Keeps("note", []byte("n"))).To(BeTrue())

	w.put("source", data{"other": []byte("o")})
	w.Expect(w.data("app")).To(HaveKey("password"), "the database needs it")
	w.resource = nil
	w.Expect(w.data("app")).To(HaveKey("password"), "the database may need it again")

	w.setDatabase("")
	w.Expect(w.data("app")).NotTo(HaveKey("password"))
	w.put("source", data{"password": []byte("B")})
	w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "password changed"), "its pin went with it")
}

func TestValuesFollowARename(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	before, root := w.data(key), w.bundle("db-ssl").Root()
	w.setDatabase("secrets: {encryptionKey: renamed, ssl: renamed-ssl}")
	w.Expect(w.data("renamed")).To(Equal(before))
	w.Expect(w.bundle("renamed-ssl").Root()).To(Equal(root))

	w = newStatefulSetWorld(t, "unlisted: Generate", nil)
	value := w.data("app")["password"]
	w.readsVariable("app", "admin-password")
	w.Expect(w.data("app")).To(HaveKeyWithValue("admin-password", value))
	w.readsVariable("renamed", "pw")
	w.Expect(w.data("renamed")).To(Equal(data{"pw": value}))
}

func TestARenameToOtherValuesIsReported(t *testing.T) {
	const theirs = generateAll + ", secrets: [{name: theirs, role: encryptionKey}]"
	w := newRunningWorld(t, generateAll, nil)
	w.put("theirs", encryptionKey("B"))
	w.setSpec(theirs)
	w.setDatabase("secrets: {encryptionKey: theirs}")
	w.Expect(w.status("theirs")).To(report("Faulty", "MaterialLost", "the database started on encryption-key of Secret "+key))
	w.override("theirs")
	w.Expect(w.status("theirs")).To(beValid())

	w.setSpec(generateAll)
	w.setDatabase("secrets: {encryptionKey: renamed}")
	w.Expect(w.status("renamed")).To(report("Faulty", "MaterialLost", "the database has started on it"))
	w.Expect(w.data("renamed")).To(BeNil())
}

func TestARoleThatARunningDatabaseComesToNeedIsNotLost(t *testing.T) {
	w := newRunningWorld(t, "database: {kind: Cluster, name: db}, unlisted: Generate", nil)
	w.setDatabase("enableSuperuserAccess: true")
	w.Expect(w.status("db-superuser")).To(beValid())
	w.Expect(w.data("db-superuser")).To(HaveKey("password"))
}

func TestWhatTheOperatorMakesForALaterFeatureStaysItsOwn(t *testing.T) {
	for _, unlisted := range []string{"Wait", "Generate"} {
		w := newRunningWorld(t, "database: {kind: Cluster, name: db}, secrets: [{name: db-app, role: app, source: Generate}], unlisted: "+unlisted, nil)
		w.setDatabase("enableSuperuserAccess: true")
		w.pass(1) // The store is saved, and the operator is quicker with the Secret.
		for _, value := range []string{"first", "second"} {
			w.put("db-superuser", data{"username": []byte("postgres"), "password": []byte(value)})
			w.secrets["db-superuser"].Labels = map[string]string{"cnpg.io/reload": "true"}
			w.secrets["db-superuser"].OwnerReferences = []metav1.OwnerReference{{APIVersion: "postgresql.cnpg.io/v1", Kind: "Cluster", Controller: new(true)}}
			w.Expect(w.status("db-superuser")).To(beValid(), unlisted)
			w.Expect(store.Summarize(w.secrets[store.Name("set")]).Secrets).To(ConsistOf("db-app"), "the gate would reserve it")
		}
	}
}

func TestAnOlderStoreOverwritesNothingThatALaterOneDelivered(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	w.resource.Object["status"] = map[string]any{"state": "ready"}
	first := w.data(users)
	older := w.secrets[store.Name("set")]
	w.set.Annotations = map[string]string{v1alpha1.RotatePasswordsAnnotation: users + "@1"}
	second := w.data(users)
	w.Expect(second).NotTo(Equal(first))

	w.secrets[older.Name] = older
	w.Expect(w.status(users)).To(report("Faulty", "SecretChanged", "differs from the store"))
	w.Expect(w.data(users)).To(Equal(second))
	w.override(users)
	w.Expect(w.status(users)).To(beValid())
	w.Expect(w.data(users)).To(Equal(second), "the request was met twice")
}

func TestAnEncryptionKeyThatDiffersIsNeverOverwritten(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	original := w.data(key)
	for _, letter := range "BCDEFGHIJKLMNOPQRSTUV" {
		w.put(key, encryptionKey(string(letter)))
		w.Expect(w.status(key)).To(report("Faulty", "SecretChanged", "encryption-key differs from the store"))
		w.Expect(w.data(key)).To(Equal(encryptionKey(string(letter))))
	}
	delete(w.secrets, key)
	w.Expect(w.data(key)).To(Equal(original))
	w.Expect(w.last.Store.Secrets[key].Keeps("encryption-key", encryptionKey("B")["encryption-key"])).To(BeTrue())
}

func TestAVolumeOfOtherMaterialIsNoticedAfterTheRelease(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	w.volumes = []profile.Volume{{Name: "own"}}
	w.Expect(w.status(key)).To(beValid())
	w.Expect(w.volumes[0].Mark).NotTo(BeEmpty())

	w.volumes = append(w.volumes, profile.Volume{Name: "restored", Mark: "other"})
	w.Expect(w.status(key)).To(report("Faulty", "MaterialLost", "the volume restored holds data from before"))
	w.Expect(w.last.Store.Dependents).To(Equal([]store.Dependent{{Database: "PerconaServerMongoDB.psmdb.percona.com/db", Volumes: []string{"own", "restored"}}}))
	w.volumes = w.volumes[:1]
	w.Expect(w.status(key)).To(beValid())
}

func TestALargeSourceStopsNoSibling(t *testing.T) {
	w := newWorld(t, "secrets: [{name: app, role: password, source: Generate}, {name: copy, role: opaque, from: {name: source}}]")
	blob := func(letter string, kilobytes int) data {
		return data{"blob": bytes.Repeat([]byte(letter), kilobytes*1000)}
	}
	for _, letter := range []string{"a", "b", "c"} {
		w.put("source", blob(letter, 600))
		w.Expect(bytes.Equal(w.data("copy")["blob"], blob(letter, 600)["blob"])).To(BeTrue())
	}
	before := w.data("app")
	w.put("source", blob("d", 800))
	delete(w.secrets, "app")
	w.Expect(w.status("copy")).To(report("Ready", "LimitExceeded", "the last good value is still delivered"))
	w.Expect(w.data("app")).To(Equal(before))
}

func TestARestoredSecretHasWhatOthersPutOnIt(t *testing.T) {
	w := newWorld(t, generateApp)
	w.settle()
	object := &w.secrets["app"].ObjectMeta
	metav1.SetMetaDataLabel(object, "team", "shop")
	metav1.SetMetaDataLabel(object, "app.kubernetes.io/instance", "pruned-by-argo")
	metav1.SetMetaDataAnnotation(object, "reflector/allowed", "true")
	metav1.SetMetaDataAnnotation(object, "kubectl.kubernetes.io/last-applied-configuration", "{}")
	w.settle()
	delete(w.secrets, "app")
	w.settle()
	w.Expect(w.secrets["app"].Labels).To(Equal(map[string]string{"team": "shop", v1alpha1.SetLabel: "set"}))
	w.Expect(w.secrets["app"].Annotations).To(Equal(map[string]string{"reflector/allowed": "true"}))
}
