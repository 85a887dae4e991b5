package plan_test

import (
	"crypto/x509"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

// roll restarts three pods, a while later, and returns the step that the rotation is at then.
func (w *world) roll() v1alpha1.RotationStep {
	w.settle()
	w.now = w.now.Add(time.Minute)
	w.settle()
	w.pods = nil
	for i := range 3 {
		w.pods = append(w.pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("db-", i), CreationTimestamp: metav1.NewTime(w.now)},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: "Ready", Status: "True"}}},
		})
	}
	w.now = w.now.Add(time.Minute)
	return w.rotation().Step
}

func (w *world) rotation() v1alpha1.RotationStatus {
	if w.settle(); w.set.Status.Rotation == nil {
		return v1alpha1.RotationStatus{}
	}
	return *w.set.Status.Rotation
}

func (w *world) approve() {
	token := w.rotation().OverrideToken
	w.Expect(token).NotTo(BeEmpty())
	w.set.Spec.Overrides = append(w.set.Spec.Overrides, v1alpha1.Override{Token: token})
}

func (w *world) request(annotation, value string) {
	metav1.SetMetaDataAnnotation(&w.set.ObjectMeta, annotation, value)
}

func (w *world) inUse() *metav1.Condition {
	w.settle()
	return meta.FindStatusCondition(w.set.Status.Conditions, "InUse")
}

func waitAt(step v1alpha1.RotationStep, why string) types.GomegaMatcher {
	return And(HaveField("Step", step), HaveField("Message", ContainSubstring(why)))
}

func be(status metav1.ConditionStatus, text string) types.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Message", ContainSubstring(text)))
}

// expectThreeSteps follows a rotation that has just begun to its end.
func (w *world) expectThreeSteps(old *x509.Certificate, names ...string) {
	w.t.Helper()
	var next *x509.Certificate
	for _, step := range []v1alpha1.RotationStep{"Trust", "Switch", "Drop"} {
		w.Expect(w.rotation().Step).To(Equal(step), w.rotation().Message)
		for _, name := range names {
			switch bundle := w.bundle(name); step {
			case "Trust":
				w.Expect(bundle.Root()).To(Equal(old), name)
				w.Expect(bundle.Trust).To(HaveLen(2), name)
				next = bundle.Trust[1]
			case "Switch":
				w.Expect(bundle.Root()).To(Equal(next), name)
				w.Expect(bundle.Trust).To(ConsistOf(old, next), name)
			default:
				w.Expect(bundle.Trust).To(ConsistOf(next), name)
			}
		}
		w.now = w.now.Add(2 * day)
		w.Expect(w.rotation().Step).To(Equal(step), "it went on by the clock")
		w.roll()
	}
	w.Expect(w.rotation()).To(BeZero())
	w.Expect(w.inUse()).To(be("True", "no pod"))
	w.Expect(w.last.Store.Previous).To(BeNil())
}

func TestARequestRotatesTheCAOnce(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	passwords := w.data(users)
	for _, value := range []string{"1", "2"} {
		old := w.bundle("db-ssl").Root()
		w.request(v1alpha1.RotateAnnotation, value)
		w.rotation()
		w.Expect(w.set.Status.Requests).To(ConsistOf(v1alpha1.RequestStatus{Annotation: v1alpha1.RotateAnnotation, Value: value, Due: []string{"db-ssl", "db-ssl-internal"}}))
		w.expectThreeSteps(old, "db-ssl", "db-ssl-internal")
	}
	ssl := w.data("db-ssl")
	w.request(v1alpha1.RotateAnnotation, "1")
	w.Expect(w.data("db-ssl")).To(Equal(ssl), "going back in git acted again")
	w.loseStore()
	w.Expect(w.data("db-ssl")).To(Equal(ssl), "a new store acted on an old request")
	w.Expect(w.data(users)).To(Equal(passwords))

	old := w.bundle("db-ssl").Root()
	w.request(v1alpha1.RenewAnnotation, "1")
	w.Expect(w.status("db-ssl")).To(report("Ready", "MaterialLost", "expires at"))
	w.request(v1alpha1.RotateAnnotation, "3")
	w.expectThreeSteps(old, "db-ssl", "db-ssl-internal")
}

func TestTheBuiltInCAIsSucceededBeforeItExpires(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	old := w.bundle("db-ssl").Root()
	for w.roll() == "" {
		w.advance()
	}
	w.Expect(old.NotAfter.Sub(w.now)).To(BeNumerically("~", 730*day, day))
	w.roll()
	w.Expect(w.roll()).To(BeEmpty())
	w.Expect(w.bundle("db-ssl").Trust).To(And(HaveLen(1), Not(ContainElement(old))))
}

func TestAnExpiredCertificateSkipsTheFirstStep(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	old := w.bundle("db-ssl").Root()
	w.now = w.now.AddDate(9, 0, 0)
	w.Expect(w.rotation().Step).To(BeEquivalentTo("Switch"))
	w.Expect(w.status("db-ssl")).To(beValid())
	w.roll()
	w.Expect(w.bundle("db-ssl").Trust).To(And(HaveLen(1), Not(ContainElement(old))))
}

func TestAChangeOfIssuerIsARotation(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	old, c := w.bundle("db-ssl").Root(), w.useCompany()
	w.setSpec(viaIssuer + generateAll)
	w.expectThreeSteps(old, "db-ssl", "db-ssl-internal")
	w.Expect(c.asked).To(HaveLen(4))
	w.setSpec(generateAll)
	w.expectThreeSteps(c.root.Certificate, "db-ssl", "db-ssl-internal")
}

func TestARotationThatIsCalledOffTakesItsRootBack(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	before := w.data("db-ssl")
	w.useCompany()
	w.setSpec(viaIssuer + generateAll)
	w.Expect(w.rotation().Step).To(BeEquivalentTo("Trust"))
	w.setSpec(generateAll)
	w.roll()
	w.Expect(w.roll()).To(BeEmpty())
	w.Expect(w.data("db-ssl")).To(Equal(before))
}

func TestWhatKeepsTheOldRoot(t *testing.T) {
	w := newRunningWorld(t, generateAll+", rotation: {approval: Manual}", nil)
	old := w.bundle("db-ssl").Root()
	w.roll()
	w.request(v1alpha1.RotateAnnotation, "1")
	w.Expect(w.rotation()).To(waitAt("Trust", "pod db-0 has yet to restart (0 of 3 have)"))
	w.pods = nil
	w.Expect(w.rotation()).To(waitAt("Trust", "has no pods"))

	// The old CA goes on renewing for as long as that lasts.
	for range 3 {
		w.now = w.now.Add(61 * day)
		w.Expect(w.bundle("db-ssl")).To(And(HaveField("Root()", old), HaveField("Expiry()", BeTemporally(">", w.now.Add(89*day)))))
	}
	w.roll()
	w.Expect(w.rotation()).To(waitAt("Trust", "asks for an approval"))
	w.approve()
	w.Expect(w.rotation().Step).To(BeEquivalentTo("Switch"))

	w.now = w.now.Add(time.Minute)
	for i := range w.pods {
		w.pods[i].CreationTimestamp.Time = w.now
	}
	pods := w.pods
	pods[2].Status.Conditions = nil
	w.Expect(w.rotation()).To(waitAt("Switch", "pod db-2 is not ready"))
	w.pods = pods[:2]
	w.Expect(w.rotation()).To(waitAt("Switch", "has 2 of its 3 pods"))
	w.Expect(w.bundle("db-ssl").Trusts(old)).To(BeTrue())
}

func TestASourceThatSwapsItsCAIsStaged(t *testing.T) {
	old, next := testpki.Root("root"), testpki.Root("root")
	member := func(root *testpki.Pair) data { return root.Leaf("db", testpki.Organization("Shop")).Data(root) }
	w := newRunningWorld(t, generateAll+", secrets: [{name: db-ssl, role: ssl, from: {name: a}}, {name: db-ssl-internal, role: sslInternal, from: {name: b}}]",
		map[string]data{"a": member(old), "b": member(old)})

	// The second source follows only when the first has been delivered.
	w.put("a", member(next))
	w.Expect(w.roll()).To(BeEquivalentTo("Switch"))
	w.Expect(w.bundle("db-ssl-internal").Trust).To(ConsistOf(old.Certificate, next.Certificate))
	w.roll()
	w.Expect(w.roll()).To(BeEmpty())
	w.Expect(w.bundle("db-ssl").Trust).To(ConsistOf(old.Certificate, next.Certificate))
	w.Expect(w.bundle("db-ssl-internal").Trust).To(ConsistOf(old.Certificate, next.Certificate))
	w.put("b", member(next))
	for w.roll() != "" {
		continue
	}
	w.Expect(w.data("db-ssl")).To(Equal(w.data("a")))
	w.Expect(w.data("db-ssl-internal")).To(Equal(w.data("b")))

	w.put("a", member(old))
	w.put("b", member(old))
	w.expectThreeSteps(next.Certificate, "db-ssl", "db-ssl-internal")
}

func TestAStoreLostInMidRotationDoesNotCostTheOldRoot(t *testing.T) {
	old, next := testpki.Root("old"), testpki.Root("next")
	w := newRunningStatefulSet(t, "secrets: [{name: app, role: tls, from: {name: issued}}]", map[string]data{"issued": old.Leaf("db").Data(old)})
	w.put("issued", next.Leaf("db").Data(next))
	w.Expect(w.roll()).To(BeEquivalentTo("Switch"))
	w.loseStore()
	w.Expect(w.bundle("app").Trust).To(ConsistOf(old.Certificate, next.Certificate))
	w.roll()
	w.Expect(w.data("app")).To(Equal(w.data("issued")))
}

func TestSomebodyElsesSecretThatLacksTheNewRootStopsARotation(t *testing.T) {
	old, next := testpki.Root("old"), testpki.Root("next")
	shop := testpki.Organization("Shop")
	w := newRunningWorld(t, generateAll+", secrets: [{name: db-ssl, role: ssl, from: {name: a}}, {name: db-ssl-internal, role: sslInternal}]",
		map[string]data{"a": old.Leaf("db", shop).Data(old), "db-ssl-internal": old.Leaf("db", shop).Data(old)})
	w.put("a", next.Leaf("db", shop).Data(next))
	w.roll()
	w.Expect(w.rotation()).To(waitAt("Trust", "Secret db-ssl-internal verifies db-ssl and lacks its new root"))
	w.put("db-ssl-internal", old.Leaf("db", shop).Data(old, next))
	w.Expect(w.roll()).To(BeEquivalentTo("Switch"))
}

const mountsApp = "template: {spec: {volumes: [{name: tls, secret: {secretName: app}}]}}"

func newRunningStatefulSet(t *testing.T, spec string, sources map[string]data) *world {
	w := newWorld(t, "database: {kind: StatefulSet, name: db}, freeze: {timeout: 0s}, "+spec)
	for name, content := range sources {
		w.put(name, content)
	}
	w.setDatabase(mountsApp)
	w.Expect(w.inUse()).To(be("Unknown", "missing or not ready"))
	w.presence.Runs = true
	w.roll()
	w.Expect(w.inUse()).To(be("True", ""))
	return w
}

func TestStoresThatASourceSuppliesAreStagedToo(t *testing.T) {
	old, next := testpki.Root("root"), testpki.Root("root")
	sealer := newWorld(t, "")
	first, second := sealer.sealed("Jq4vN8xw", old.Leaf("db"), old), sealer.sealed("Jq4vN8xw", next.Leaf("db"), next)
	w := newRunningStatefulSet(t, "secrets: [{name: app, role: keystore, from: {name: issued}}]", map[string]data{"issued": first})
	w.put("issued", second)
	for _, keys := range [][]byte{first["keystore"], second["keystore"]} {
		w.Expect(w.data("app")).To(HaveKeyWithValue("keystore", keys))
		w.Expect(w.open("app", "truststore", []byte("Jq4vN8xw")).Certificates).To(ConsistOf(old.Certificate, next.Certificate))
		w.roll()
	}
	w.Expect(w.data("app")).To(Equal(second))
	w.roll()
	w.Expect(w.restarts).To(HaveLen(3))
}

func TestOneChangeCausesOneRestart(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: [{name: app, role: tls, source: Generate, tls: {dnsNames: [db]}}, {name: client, role: tls, source: Generate, tls: {dnsNames: [c]}}]", nil)
	w.set.Spec.Secrets[1].TLS.DNSNames = []string{"other"}
	w.Expect(w.inUse()).To(be("True", ""))

	w.request(v1alpha1.RenewAnnotation, "1")
	w.Expect(w.inUse()).To(be("False", "pod db-0 has yet to restart"))
	w.Expect(w.restarts).To(BeEmpty(), "it did not wait for further changes")
	w.now = w.now.Add(time.Minute)
	w.settle()
	w.setDatabase(mountsApp) // Git puts the field back.
	w.settle()
	w.Expect(w.restarts).To(HaveLen(1))

	// A pod is known by its mark, whatever the clocks say.
	for i := range w.pods {
		w.pods[i].Annotations = map[string]string{"certlatch.io/revision": w.restarts[0]}
	}
	w.Expect(w.inUse()).To(be("True", ""))
}

func TestAChangeAtFirstSightRestartsThePods(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: [{name: app, role: tls, source: Generate, tls: {dnsNames: [db]}}]", nil)
	w.last.Store.Rollout = nil
	w.Expect(w.last.Store.EncodeInto(w.secrets["set-certlatch-store"], "set")).To(Succeed())
	w.now = w.now.Add(70 * day)
	w.roll()
	w.Expect(w.restarts).To(HaveLen(1))
}

func TestPodsAreNotRestartedOntoABadSecret(t *testing.T) {
	root := testpki.Root("root")
	w := newRunningStatefulSet(t, "secrets: [{name: app, role: tls}]", map[string]data{"app": root.Leaf("db").Data(root)})
	w.put("app", root.Leaf("db").Data(testpki.Root("other")))
	w.roll()
	w.Expect(w.restarts).To(BeEmpty())
	w.put("app", root.Leaf("db").Data(root))
	w.roll()
	w.Expect(w.restarts).To(HaveLen(1))
}

func TestAnAdoptedDatabaseIsLeftAloneUntilItsIssuerChanges(t *testing.T) {
	root := testpki.Root("theirs")
	theirs := root.Leaf("db").Data(root)
	w := newWorld(t, "database: {kind: StatefulSet, name: db}, secrets: [{name: app, role: tls}]")
	w.setDatabase(mountsApp)
	w.presence.Runs = true
	w.put("app", maps.Clone(theirs))
	w.declareOwner("app", v1alpha1.OwnerCertlatch)
	w.settle()
	w.now = w.now.Add(day)
	w.Expect(w.inUse()).To(be("Unknown", "was running before"))
	w.Expect(w.data("app")).To(Equal(theirs))
	w.Expect(w.restarts).To(BeEmpty())

	w.useCompany()
	w.setSpec(viaIssuer + "database: {kind: StatefulSet, name: db}, secrets: [{name: app, role: tls}]")
	w.expectThreeSteps(root.Certificate, "app")
}

func TestTheTrustBundleHasANewRootFirst(t *testing.T) {
	w := newRunningWorld(t, generateAll+", trustBundle: {name: clients}", nil)
	published := func() []*x509.Certificate {
		w.settle()
		cas, _ := pki.ParseCertificates("ca.crt", []byte(w.configMaps["clients"].Data["ca.crt"]))
		return cas
	}
	w.request(v1alpha1.RotateAnnotation, "1")
	for _, count := range []int{2, 2, 1} {
		w.Expect(published()).To(And(HaveLen(count), ConsistOf(w.bundle("db-ssl").Trust)))
		w.roll()
	}

	w.configMaps["clients"].Labels = nil
	w.request(v1alpha1.RotateAnnotation, "2")
	w.roll()
	w.Expect(w.rotation()).To(waitAt("Trust", "ConfigMap shop/clients exists, and this set did not make it"))
	w.Expect(published()).To(HaveLen(1))
}

func TestAPasswordIsPassedOnOnlyWhereItIsApplied(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	first := w.data(users)
	w = newRunningWorld(t, generateAll+", secrets: [{name: "+users+", role: users, from: {name: source}}]", map[string]data{"source": first})
	change := func(key string) data {
		changed := maps.Clone(w.data(users))
		changed[key] = append([]byte("x"), changed[key]...)
		w.put("source", changed)
		return changed
	}
	second := change("MONGODB_BACKUP_PASSWORD")
	w.Expect(w.status(users)).To(report("Ready", "SecretChanged", "is delivered once PerconaServerMongoDB/db is ready"))
	w.resource.Object["status"] = map[string]any{"state": "ready"}
	w.Expect(w.data(users)).To(Equal(second))

	change("MONGODB_BACKUP_USER")
	w.Expect(w.data(users)).To(Equal(second))
	w.set.Spec.Secrets[0].From.PasswordChanges = v1alpha1.Manual
	change("MONGODB_BACKUP_PASSWORD")
	w.Expect(w.status(users)).To(report("Ready", "SecretChanged", "the old value is still delivered"))
}

func TestPasswordsAreRedrawnOnRequest(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	w.resource.Object["status"] = map[string]any{"state": "ready"}
	before, encryption := w.data(users), w.data(key)
	w.request(v1alpha1.RotatePasswordsAnnotation, users+", "+key+"@now")
	after := w.data(users)
	for name := range before {
		w.Expect(string(after[name]) == string(before[name])).To(Equal(strings.HasSuffix(name, "_USER")), name)
	}
	w.Expect(w.last.Store.Secrets[users].Displaced).To(ConsistOf(HaveField("Data", before)))
	w.Expect(w.status(key)).To(report("Ready", "SecretChanged", "it keeps its values"))
	w.Expect(w.data(key)).To(Equal(encryption))
	delete(w.set.Annotations, v1alpha1.RotatePasswordsAnnotation)
	w.Expect(w.status(key)).To(beValid())
	w.Expect(w.data(users)).To(Equal(after))
}

func TestARestoreFromBackupAsksForTheOriginals(t *testing.T) {
	w := newWorld(t, generateAll+", secrets: [{name: "+key+", role: encryptionKey, source: Generate}]")
	w.settle()
	w.setDatabase("")
	w.presence.Restore = "PerconaServerMongoDBRestore monday"
	w.Expect(w.status(users)).To(report("Faulty", "MaterialLost", "is to be filled from a backup by PerconaServerMongoDBRestore monday"))
	w.Expect(w.status(key)).To(report("Faulty", "MaterialLost", "it was newly generated"))
	w.Expect(w.status("db-ssl")).To(beValid())
	w.Expect(w.secrets).NotTo(HaveKey(users))
	w.override(users)
	w.override(key)
	w.settle()
	w.Expect(w.last.Store.Released).NotTo(BeEmpty())
}
