package mission

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/test/internal/cluster"
	. "github.com/certlatch/certlatch/test/internal/fixture"
	"github.com/certlatch/certlatch/test/internal/operators"
)

// namespace is one test's own, with a database and a SecretSet named orders.
type namespace struct{ Namespace }

// requiresReal skips a test even in CI, which cannot install the operators.
func requiresReal(t *testing.T, operator *operators.Operator) {
	if !operator.IsReal() {
		t.Skipf("no variable names the real operator of %s; see docs/develop/testing.md", operator.Kind.Kind)
	}
	RequiresNode(t, noNode)
}

func gated(t *testing.T, operator *operators.Operator) namespace {
	requiresReal(t, operator)
	return namespace{NewGatedNamespace(t, kube.Cluster)}
}

func (ns namespace) set() *v1alpha1.SecretSet { return ns.Set("orders") }

// step logs the time at which a part of the story begins.
func (ns namespace) step(text string) {
	ns.T.Helper()
	ns.T.Log(time.Now().Format(time.TimeOnly), text)
}

// field returns a part of an object, or kubectl's complaint.
func (ns namespace) field(object, path string) string {
	printed, _ := ns.Kubectl(ctx, "", "get", "--namespace", ns.Name, object, "--output=jsonpath={"+path+"}")
	return printed
}

func (ns namespace) awaitField(object, path string, value OmegaMatcher) {
	ns.T.Helper()
	ns.Eventually(ns.field).WithArguments(object, path).Should(value)
}

// bundle returns the CAs that the set publishes for clients.
func (ns namespace) bundle() []byte {
	bundle := &corev1.ConfigMap{ObjectMeta: ns.Meta("orders-ca")}
	ns.Get(bundle)
	return []byte(bundle.Data["ca.crt"])
}

// secretsWrittenBy lists the Secrets that an operator has created or changed, by the audit log.
func (ns namespace) secretsWrittenBy(operator *operators.Operator) []string {
	return ns.WritesBy(operator.Account, func(w cluster.Request) bool { return w.Landed() && w.Object.Resource == "secrets" })
}

// traffic is a client that keeps writing, each time on a new connection.
type traffic struct {
	stop     func()
	written  int
	failures []string
}

func (ns namespace) startTraffic(write func(context.Context) error) *traffic {
	running, cancel := context.WithCancel(ctx)
	var client sync.WaitGroup
	t := &traffic{stop: func() { cancel(); client.Wait() }}
	ns.T.Cleanup(t.stop)
	client.Go(func() {
		wait.Until(func() {
			patience, done := context.WithTimeout(ctx, time.Minute)
			defer done()
			if err := write(patience); err != nil {
				t.failures = append(t.failures, fmt.Sprint(time.Now().Format(time.TimeOnly), " ", err))
			} else {
				t.written++
			}
		}, 500*time.Millisecond, running.Done())
	})
	return t
}

// expectNoFailure ends the traffic, and returns how many writes it made. After a failure the story goes on.
func (ns namespace) expectNoFailure(t *traffic) int {
	ns.T.Helper()
	t.stop()
	ns.T.Logf("%d writes, %d failures", t.written, len(t.failures))
	for _, failure := range t.failures {
		ns.T.Error(failure)
	}
	ns.Expect(t.written).To(BeNumerically(">", 0))
	return t.written
}
