package faults

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/certlatch/certlatch/internal/testing/must"
	"github.com/certlatch/certlatch/test/internal/cluster"
)

// rivalRuns is how often each scenario is played with two controllers. Who wins a race is chance.
const rivalRuns = 2

var spread = flag.Int("spread", 3, "how many runs share the writes that fail, and those whose reply is lost; 99 gives each write a run of its own")

// trial is the runs of one scenario.
type trial struct {
	*scenario
	undisturbed     *run
	writes          []write
	faulted, rivals []*run
}

func TestFaults(t *testing.T) {
	g := NewWithT(t)
	account := must.Get(kube.KubeconfigFor(t.Context(), "certlatch-system", "certlatch"))
	importer = must.Get(cluster.Connect(throughProxy(t, must.Get(kube.AddAdmin(t.Context(), "importer")), "import")))

	var trials []*trial
	var shared []string
	for _, s := range scenarios {
		tr := &trial{scenario: s, undisturbed: newRun(t.Context(), s, "undisturbed", newTap(""))}
		for i := range rivalRuns {
			tr.rivals = append(tr.rivals, newRun(t.Context(), s, fmt.Sprint("rivals-", i), newTap("")))
			shared = append(shared, tr.rivals[i].namespace)
		}
		trials = append(trials, tr)
	}
	kubeconfig := throughProxy(t, account, "first")
	controller := runController(t, kubeconfig)
	rival := runController(t, throughProxy(t, account, "second"), "--namespaces="+strings.Join(shared, ","))

	// The restart comes last, or it would hide a failed write that is never tried again.
	each(trials, (*trial).playUntilStopped)
	controller.Stop()
	var runs []*run
	for _, tr := range trials {
		runs = slices.Concat(runs, []*run{tr.undisturbed}, tr.faulted, tr.rivals)
	}
	for _, r := range runs {
		r.tap.locked(func() { r.tap.cut = false })
	}
	runController(t, kubeconfig)
	each(runs, func(r *run) {
		<-r.done
		r.lookAgain()
	})

	for _, tr := range trials {
		t.Run(tr.name, tr.verify)
	}
	raced := slices.DeleteFunc(runs, func(r *run) (alone bool) {
		r.tap.locked(func() { alone = !r.tap.clients["first"] || !r.tap.clients["second"] })
		return alone
	})
	t.Logf("both controllers wrote in %d runs of %d", len(raced), len(shared))
	g.Expect(raced).NotTo(BeEmpty())
	// All three processes share the log.
	g.Expect(rival.Log()).NotTo(Or(ContainSubstring("panic"), ContainSubstring("is forbidden")))
}

func runController(t *testing.T, kubeconfig string, flags ...string) *cluster.Process {
	args := append([]string{"controller", "--kubeconfig", kubeconfig, "--health-probe-bind-address=0"}, flags...)
	process, err := kube.Run(t.Context(), "certlatch", nil, cluster.Path("bin", "certlatch"), args...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(process.Stop)
	return process
}

func each[T any](all []T, do func(T)) {
	var group sync.WaitGroup
	for _, one := range all {
		group.Go(func() { do(one) })
	}
	group.Wait()
}

func newRun(ctx context.Context, s *scenario, suffix string, tap *tap) *run {
	r := &run{scenario: s, ctx: ctx, namespace: s.name + "-" + suffix, tap: tap, done: make(chan struct{})}
	taps.Store(r.namespace, tap)
	return r
}

// playUntilStopped returns when the run is over, or can go on only with a new controller.
func (r *run) playUntilStopped() {
	go func() {
		defer close(r.done)
		r.play(r)
	}()
	select {
	case <-r.done:
	case <-r.tap.stopped:
	}
}

// playUntilStopped learns the scenario's writes from an undisturbed run, and then disturbs each.
func (tr *trial) playUntilStopped() {
	first := tr.undisturbed
	// The rivals come now, while neither controller is too busy to race.
	each(append([]*run{first}, tr.rivals...), (*run).playUntilStopped)
	if first.err != nil {
		return
	}
	first.tap.locked(func() { tr.writes = slices.Clone(first.tap.writes) })
	for f, runs := range map[fault]int{stopAfter: len(tr.writes), refuse: *spread, loseReply: *spread} {
		shares := make([][]write, min(runs, len(tr.writes)))
		for i, w := range tr.writes {
			shares[i%runs] = append(shares[i%runs], w)
		}
		for i, share := range shares {
			tr.faulted = append(tr.faulted, newRun(first.ctx, tr.scenario, fmt.Sprintf("%s-%d", f, i+1), newTap(f, share...)))
		}
	}
	each(tr.faulted, (*run).playUntilStopped)
}

func (tr *trial) verify(t *testing.T) {
	g := NewWithT(t)
	want := tr.undisturbed.verify(g)
	for _, r := range slices.Concat(tr.faulted, tr.rivals) {
		t.Run(r.namespace, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(r.verify(g)).To(Equal(want))
		})
	}

	// A busy controller does in one write what an idle one does in two, so a run may lack the last
	// write to an object. The database's Secrets are written as often in every run.
	var missed []string
	for _, r := range tr.faulted {
		r.tap.locked(func() {
			for w := range r.tap.due {
				missed = append(missed, fmt.Sprint(r.tap.fault, " ", w))
			}
		})
	}
	t.Logf("%d writes, %d runs, %d faults, of which %d found no such write: %v", len(tr.writes), len(tr.faulted), 3*len(tr.writes), len(missed), missed)
	g.Expect(missed).NotTo(ContainElement(MatchRegexp("secrets/db-(admin|client|peer)")))
}
