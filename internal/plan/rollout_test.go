package plan_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/testpki"
	"github.com/certlatch/certlatch/pkg/issuer"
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
	w.remote = func(issuer.Request) plan.Answer { return plan.Answer{Err: issuer.Pending("it waits for an approval")} }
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
