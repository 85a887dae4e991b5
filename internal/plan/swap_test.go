package plan_test

import (
	"crypto/x509"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/pki"
)

const inPlace = "secrets: [{name: app, role: tls}]"

// swapped is a StatefulSet whose Secret has just gone from one root to another.
type swapped struct {
	*world
	old, next *testpki.Pair
	original  data
}

func newSwapped(t *testing.T, spec string) swapped {
	s := swapped{old: testpki.Root("root"), next: testpki.Root("root")}
	s.original = s.old.Leaf("db").Data(s.old)
	s.world = newRunningStatefulSet(t, spec, map[string]data{"app": s.original})
	s.put("app", s.next.Leaf("db").Data(s.next))
	return s
}

// restartsInAWhile gives certlatch time, and returns the restarts that it has asked for.
func (w *world) restartsInAWhile() []string {
	w.settle()
	w.now = w.now.Add(2 * time.Minute)
	w.settle()
	return w.restarts
}

func (w *world) publishedCAs() []*x509.Certificate {
	w.settle()
	cas, _ := pki.ParseCertificates("ca.crt", []byte(w.configMaps["clients"].Data["ca.crt"]))
	return cas
}

func needConsent() types.GomegaMatcher {
	return And(be("False", "spec.overrides"), HaveField("Reason", v1alpha1.ReasonConsentNeeded))
}

func TestASwappedCARestartsNothingWithoutConsent(t *testing.T) {
	w := newSwapped(t, inPlace+", trustBundle: {name: clients}")
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.Expect(w.inUse()).To(needConsent())
	w.Expect(w.status("app")).To(And(report("Ready", "SecretChanged", "put the earlier certificates back"), HaveField("Expiry", Not(BeNil()))))
	w.Expect(w.publishedCAs()).To(ConsistOf(w.old.Certificate, w.next.Certificate), "clients must go on trusting the pods")

	// Neither a renewal under the new CA nor the loss of status ends the question, or changes it.
	token := w.status("app").OverrideToken
	w.put("app", w.next.Leaf("db").Data(w.next))
	w.set.Status = v1alpha1.SecretSetStatus{}
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.Expect(w.status("app").OverrideToken).To(Equal(token))

	w.override("app")
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
	w.roll()
	w.Expect(w.inUse()).To(be("True", ""))
	w.Expect(w.status("app")).To(beValid())
	w.Expect(w.publishedCAs()).To(ConsistOf(w.next.Certificate))

	w.put("app", w.original)
	w.Expect(w.restartsInAWhile()).To(HaveLen(1), "the consent acted twice")
}

func TestASwapThatIsUndoneRestartsOnlyIfAPodHasStarted(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*corev1.Pod, metav1.Time)
		restarts  int
	}{
		"none has":      {func(*corev1.Pod, metav1.Time) {}, 0},
		"a new pod has": {func(pod *corev1.Pod, now metav1.Time) { pod.CreationTimestamp = now }, 1},
		"a container has": {func(pod *corev1.Pod, now metav1.Time) {
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}}}
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSwapped(t, inPlace)
			// The controller comes to the swap only after the pod has.
			w.secrets["app"].ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(w.now))}}
			c.meanwhile(&w.pods[0], metav1.NewTime(w.now.Add(time.Second)))
			w.now = w.now.Add(time.Minute)
			w.Expect(w.restartsInAWhile()).To(BeEmpty())

			w.put("app", w.original)
			w.Expect(w.restartsInAWhile()).To(HaveLen(c.restarts))
			w.Expect(w.inUse().Status == "True").To(Equal(c.restarts == 0))
			w.Expect(w.status("app")).To(beValid())
		})
	}
}

func TestAChangeOfCAThatItsWriterStagesNeedsNoConsent(t *testing.T) {
	w := newSwapped(t, inPlace)
	w.settle()
	before, after := w.old.Leaf("db"), w.next.Leaf("db")
	for i, step := range []data{before.Data(w.old, w.next), after.Data(w.old, w.next), after.Data(w.next)} {
		w.put("app", step)
		w.Expect(w.restartsInAWhile()).To(HaveLen(i + 1))
		w.roll()
	}
}

func TestAStepThatOvertakesThePodsWaitsForThem(t *testing.T) {
	w := newSwapped(t, inPlace)
	w.put("app", w.old.Leaf("db").Data(w.old, w.next))
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
	bothRoots := metav1.NewTime(w.now)
	w.now = w.now.Add(time.Minute)
	w.pods[2].CreationTimestamp = bothRoots

	w.put("app", w.next.Leaf("db").Data(w.old, w.next))
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
	w.Expect(w.inUse()).To(needConsent())
	w.pods[0].CreationTimestamp, w.pods[1].CreationTimestamp = bothRoots, bothRoots
	w.Expect(w.restartsInAWhile()).To(HaveLen(2))
}

func TestASiblingDoesNotCarryASwapAlong(t *testing.T) {
	w := newSwapped(t, "secrets: [{name: app, role: tls}, {name: other, role: tls, source: Generate, tls: {dnsNames: [db]}}]")
	w.setDatabase("template: {spec: {volumes: [{name: a, secret: {secretName: app}}, {name: b, secret: {secretName: other}}]}}")
	w.settle()
	w.request(v1alpha1.RenewAnnotation, "1")
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.Expect(w.status("other")).To(beValid())

	w.request(v1alpha1.RotateAnnotation, "1")
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.Expect(w.rotation()).To(waitAt("Trust", "Secret shop/app: its CA was replaced in one step"))
	w.put("app", w.original)
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
}

func TestASwapIsFoundBetweenSecretsThatVerifyEachOther(t *testing.T) {
	old, next := testpki.Root("root"), testpki.Root("root")
	w := newWorld(t, forCassandra+", freeze: {timeout: 0s}, secrets: [{name: server, role: tls}, {name: client, role: tls}]")
	issue := func(name string, root *testpki.Pair, trusted ...*testpki.Pair) {
		w.put(name, root.Leaf(name).Data(trusted...))
		w.secrets[name].Type = corev1.SecretTypeTLS
	}
	issue("server", old, old, next)
	issue("client", old, old)
	w.setDatabase(managedByTLS)
	w.settle()
	w.presence.Runs = true
	w.roll()

	// The server's own Secret has trusted the new root all along.
	issue("server", next, old, next)
	issue("client", old, old, next)
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.Expect(w.status("server").OverrideToken).NotTo(BeEmpty())
}

func TestASwapWaitsForNobodyOnceThereIsNothingToProtect(t *testing.T) {
	w := newSwapped(t, inPlace)
	w.Expect(w.inUse()).To(needConsent())
	w.roll()
	w.Expect(w.inUse()).To(be("True", ""), "the pods were restarted by hand")
	w.Expect(w.restarts).To(BeEmpty())

	expiry := w.bundle("app").Expiry()
	lasting := testpki.Valid(w.now.Add(-time.Hour), expiry.Add(30*day))
	third := testpki.Root("root", lasting)
	w.put("app", third.Leaf("db", lasting).Data(third))
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.now = expiry
	w.Expect(w.restartsInAWhile()).To(HaveLen(1))
}

func TestASwapDuringAnUpgradeIsNotTakenForARenewal(t *testing.T) {
	w := newSwapped(t, inPlace)
	w.last.Store.Rollout.Trust = nil
	w.Expect(w.last.Store.EncodeInto(w.secrets["set-certlatch-store"], "set")).To(Succeed())
	w.Expect(w.restartsInAWhile()).To(BeEmpty())
	w.Expect(w.status("app")).To(report("Ready", "SecretChanged", "cannot tell"))
}

func TestASwapIsReportedWhereTheOperatorRestartsThePods(t *testing.T) {
	member := func() data {
		root := testpki.Root("root")
		return root.Leaf("db", testpki.Organization("Shop")).Data(root)
	}
	w := newRunningWorld(t, generateAll+", secrets: [{name: db-ssl, role: ssl}]", map[string]data{"db-ssl": member()})
	w.roll()
	w.put("db-ssl", member())
	w.Expect(w.status("db-ssl")).To(And(report("Ready", "SecretChanged", "the operator restarts the pods by itself"), HaveField("OverrideToken", "")))
}
