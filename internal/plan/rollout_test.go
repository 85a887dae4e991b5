package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/issuer"
	"github.com/certlatch/certlatch/internal/testpki"
)

const generatedApp = "{name: app, role: tls, source: Generate, tls: {dnsNames: [db]}}"

func TestAPasswordThatCannotBeWrittenHoldsUpNoRestart(t *testing.T) {
	root := testpki.Root("root")
	w := newRunningStatefulSet(t, "secrets: [{name: app, role: tls}, {name: login, role: password, source: Generate}]", map[string]data{"app": root.Leaf("db").Data(root)})
	w.put("app", root.Leaf("db").Data(root))
	for range 3 {
		delete(w.secrets, "login")
		w.pass(100)
		w.now = w.now.Add(time.Minute)
	}
	w.Expect(w.restarts).To(HaveLen(1))
}

func TestARestartThatIsOwedWaitsForACertificateThatIsOnItsWay(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil)
	w.useCompany()
	w.setSpec(viaIssuer + "database: {kind: StatefulSet, name: db}, secrets: [" + generatedApp + "]")
	for w.roll() != "" {
		continue
	}
	before := len(w.restarts)

	// The controller stops between a renewal and its restart, and comes back to another renewal.
	w.request(v1alpha1.RenewAnnotation, "1")
	w.settle()
	w.now = w.now.Add(time.Hour)
	w.request(v1alpha1.RenewAnnotation, "2")
	sign := w.remote
	w.remote = func(issuer.Request) issuer.Answer {
		return issuer.Answer{Err: issuer.Pending("it waits for an approval")}
	}
	w.settle()
	w.remote = sign
	w.Expect(w.restartsInAWhile()).To(HaveLen(before + 1))
}

func TestInUseIsStillReportedWhileASecretIsInvalid(t *testing.T) {
	root := testpki.Root("root")
	w := newRunningStatefulSet(t, inPlace, map[string]data{"app": root.Leaf("db").Data(root)})
	w.put("app", root.Leaf("db").Data(testpki.Root("other")))
	w.Expect(w.inUse()).To(be("Unknown", "Secret app is not ready"))
}

func TestNothingIsInUseWhileNoPodIsReady(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil)
	ready := w.pods[0].Status
	for _, step := range []struct {
		ready  int
		status metav1.ConditionStatus
		polls  bool
	}{{1, "True", true}, {0, "Unknown", false}, {2, "Unknown", false}, {3, "True", false}} {
		for i := range w.pods {
			w.pods[i].Status = corev1.PodStatus{Phase: corev1.PodPending}
			if i < step.ready {
				w.pods[i].Status = ready
			}
		}
		w.Expect(w.inUse().Status).To(Equal(step.status), "%+v", step)
		w.Expect(w.last.Recheck.Sub(w.now) < time.Minute).To(Equal(step.polls), "%+v", step)
	}
	w.Expect(w.restarts).To(BeEmpty())

	w.resource.Object["status"] = map[string]any{"readyReplicas": int64(3)}
	w.Expect(w.inUse().Status).To(BeEquivalentTo("True"))
	w.Expect(w.snapshot().Members).To(BeNil(), "a settled set reads pods")
}

func TestAnApprovedPasswordRestartsThePodsOnce(t *testing.T) {
	for name, c := range map[string]struct{ secrets, changes, volumes string }{
		"in place":             {"{name: login, role: password}", "login", ""},
		"from a source":        {"{name: login, role: password, from: {name: source}}", "source", ""},
		"beside a certificate": {"{name: login, role: password}, " + generatedApp, "login", ", {name: app, secret: {secretName: app}}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "database: {kind: StatefulSet, name: db}, freeze: {timeout: 0s}, secrets: ["+c.secrets+"]")
			w.put(c.changes, password("A"))
			w.setDatabase("template: {spec: {volumes: [{name: login, secret: {secretName: login}}" + c.volumes + "]}}")
			w.settle()
			w.presence.Runs = true
			w.roll()
			for restarts, value := range []string{"B", "A"} {
				w.put(c.changes, password(value))
				w.Expect(w.restartsInAWhile()).To(HaveLen(restarts))
				w.override("login")
				w.Expect(w.restartsInAWhile()).To(HaveLen(restarts + 1))
				w.Expect(w.data("login")).To(Equal(password(value)))
				w.Expect(w.inUse()).To(be("False", "has yet to restart"))
				w.roll()
				w.Expect(w.inUse()).To(be("True", ""))
			}
			w.Expect(w.restartsInAWhile()).To(HaveLen(2))
		})
	}
}

func TestAllCertificatesFollowAnIssuerToItsNewRoot(t *testing.T) {
	w := newRunningWorld(t, generateAll, nil)
	w.useCompany()
	w.setSpec(viaIssuer + generateAll)
	for w.roll() != "" {
		continue
	}
	old := w.bundle("db-ssl").Root()

	// Only one of the two has a cause to be reissued.
	w.useCompany()
	w.setSpec(viaIssuer + generateAll + ", secrets: [{name: db-ssl, role: ssl, source: Generate, tls: {dnsNames: [db.example.com]}}]")
	w.expectThreeSteps(old, "db-ssl", "db-ssl-internal")
}

func TestStoresThatAreBuiltFromASourceKeepTheOldRootThroughSwitch(t *testing.T) {
	old, next := testpki.Root("root"), testpki.Root("root")
	w := newRunningStatefulSet(t, "secrets: [{name: app, role: keystore, from: {name: issued}}]", map[string]data{"issued": old.Leaf("db").Data(old)})
	w.put("issued", next.Leaf("db").Data(next))
	w.Expect(w.roll()).To(BeEquivalentTo("Switch"))
	w.Expect(w.open("app", "truststore", w.data("app")["truststore-password"]).Certificates).To(ConsistOf(old.Certificate, next.Certificate))
	w.roll()
	w.Expect(w.open("app", "truststore", w.data("app")["truststore-password"]).Certificates).To(ConsistOf(next.Certificate))
}

func TestTheRootOfARotationWhoseStoreWasLostGoesWithTheNext(t *testing.T) {
	w := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil)
	w.request(v1alpha1.RotateAnnotation, "1")
	w.Expect(w.bundle("app").Trust).To(HaveLen(2))
	w.loseStore()
	w.settle()
	w.request(v1alpha1.RotateAnnotation, "2")
	for w.roll() != "" {
		continue
	}
	w.Expect(w.bundle("app").Trust).To(HaveLen(1))
}

func TestPodsThatStartedOnAnEditAreRestartedWhenItIsPutBack(t *testing.T) {
	for name, c := range map[string]struct{ started, restarts int }{"no pod": {0, 0}, "one pod": {1, 1}, "every pod, which is a swap": {3, 0}} {
		t.Run(name, func(t *testing.T) {
			w, root := newRunningStatefulSet(t, "secrets: ["+generatedApp+"]", nil), testpki.Root("root")
			stored := w.data("app")
			w.put("app", root.Leaf("db").Data(root))
			w.secrets["app"].ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(w.now))}}
			for i := range c.started {
				w.pods[i].CreationTimestamp.Time = w.now.Add(time.Second)
			}
			w.now = w.now.Add(time.Minute)
			w.Expect(w.restartsInAWhile()).To(HaveLen(c.restarts))
			w.Expect(w.data("app")).To(Equal(stored))
			w.Expect(w.inUse().Status == "True").To(Equal(c.started == 0))
		})
	}
}

func TestANewNameDoesNotStallTheRotationThatWillBringIt(t *testing.T) {
	w := newRunningStatefulSet(t, "trustBundle: {name: clients}, secrets: ["+generatedApp+"]", nil)
	old := w.bundle("app").Root()
	w.request(v1alpha1.RotateAnnotation, "1")
	w.set.Spec.Secrets[0].TLS.DNSNames = []string{"db", "db.example.com"}
	w.Expect(w.publishedCAs()).To(HaveLen(2))
	w.expectThreeSteps(old, "app")
	w.Expect(w.status("app")).To(beValid())
}
