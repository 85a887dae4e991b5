package rotation

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

// attempt is one new connection, with what the client had when it began.
type attempt struct {
	pod string
	ca  []byte
	tls data
	// record is the number to write.
	record int
}

// connector makes an attempt. It returns an error if it got no answer from the database itself.
type connector func(context.Context, attempt) (acknowledged bool, err error)

// tlsFailure matches what Go and libpq say of a certificate that they reject, or of an alert from
// the server. mongod may hang up without one, as it does when it stops, so its log is read too.
var tlsFailure = regexp.MustCompile(`tls: |x509: |certificate|alert`)

// traffic is a client that keeps opening connections to every pod. It trusts the set's bundle.
type traffic struct {
	stop func()

	mutex    sync.Mutex
	attempts int
	tally
}

type tally struct {
	// Excused counts the connections that a restarting pod refused or dropped.
	Connected, Excused int
	// Failures are those of TLS, and any at all of a pod that served throughout the attempt.
	Failures     []string
	Acknowledged []int
	// Stages has a name for each combination of certificate and bundle that a write went through on.
	Stages []string
}

func (ns *namespace) startTraffic(secret string, connect connector) *traffic {
	ns.Eventually(ns.bundle).ShouldNot(BeEmpty())
	first := certificates(ns.bundle())[0]
	running, cancel := context.WithCancel(ctx)
	var clients sync.WaitGroup
	t := &traffic{stop: func() { cancel(); clients.Wait() }}
	ns.T.Cleanup(t.stop)
	for _, pod := range ns.serving() {
		// A member may be ready a moment before the client's user has been replicated to it.
		ns.Eventually(func() error {
			_, err := connect(ctx, attempt{pod: pod, tls: ns.Data(secret), ca: ns.bundle(), record: t.next()})
			return err
		}).Should(Succeed())
		clients.Go(func() {
			wait.Until(func() {
				a, before := attempt{pod: pod, tls: ns.Data(secret), ca: ns.bundle(), record: t.next()}, ns.servingPod(pod)
				patience, done := context.WithTimeout(ctx, time.Minute)
				defer done()
				acknowledged, err := connect(patience, a)
				leaf := "old"
				if certificates(a.tls["tls.crt"])[0].CheckSignatureFrom(first) != nil {
					leaf = "new"
				}
				t.count(a, fmt.Sprintf("%s leaf, %d trusted", leaf, len(rootsIn(a.ca))), acknowledged, err, before != "" && ns.servingPod(pod) == before)
			}, 300*time.Millisecond, running.Done())
		})
	}
	ns.Eventually(t.sofar).Should(HaveField("Acknowledged", Not(BeEmpty())))
	ns.Expect(t.sofar().Failures).To(BeEmpty())
	return t
}

func (t *traffic) next() int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.attempts++
	return t.attempts
}

func (t *traffic) count(a attempt, stage string, acknowledged bool, err error, served bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch {
	case err == nil:
		t.Connected++
	case served || tlsFailure.MatchString(err.Error()):
		t.Failures = append(t.Failures, fmt.Sprintf("%s, with %s: %v", a.pod, stage, err))
	default:
		t.Excused++
	}
	if acknowledged {
		t.Acknowledged = append(t.Acknowledged, a.record)
		if !slices.Contains(t.Stages, stage) {
			t.Stages = append(t.Stages, stage)
		}
	}
}

func (t *traffic) sofar() tally {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.tally
}

// expectNoHarm ends the traffic after a rotation. stored reads the records from the database.
func (ns *namespace) expectNoHarm(t *traffic, stored func() ([]int, error)) {
	ns.T.Helper()
	ns.Eventually(t.sofar).Should(HaveField("Stages", ContainElement("new leaf, 1 trusted")))
	t.stop()
	ns.T.Logf("%d connections, %d more refused or dropped by a restarting pod, %d writes acknowledged", t.Connected, t.Excused, len(t.Acknowledged))
	ns.Expect(t.Failures).To(BeEmpty())
	ns.Expect(t.Stages).To(Equal([]string{"old leaf, 1 trusted", "old leaf, 2 trusted", "new leaf, 2 trusted", "new leaf, 1 trusted"}))
	var records []int
	ns.Eventually(func() (err error) {
		records, err = stored()
		return err
	}).Should(Succeed())
	ns.Expect(sets.New(t.Acknowledged...).Delete(records...)).To(BeEmpty(), "acknowledged writes are lost")
}

func (ns *namespace) expectTLSFailure(t *traffic) {
	ns.T.Helper()
	ns.Eventually(t.sofar).Should(HaveField("Failures", ContainElement(MatchRegexp(tlsFailure.String()))))
}
