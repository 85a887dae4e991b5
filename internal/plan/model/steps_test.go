package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/certlatch/certlatch/api/v1alpha1"
)

// step is one thing that happens. It does nothing where it makes no sense, so that any step can be
// left out of a history.
type step struct {
	says string
	do   func(*world)
}

type steps []step

// add lists a step as many times as it is to be likely.
func (s *steps) add(weight int, do func(*world), format string, args ...any) {
	*s = append(*s, slices.Repeat([]step{{fmt.Sprintf(format, args...), do}}, weight)...)
}

var stepsBySetup = map[setup]steps{}

func stepsFor(s setup) steps {
	if stepsBySetup[s] == nil {
		var all steps
		all.ofPods(s)
		all.ofController()
		all.ofOwner()
		if s.certificates != nobody {
			all.ofCertificates(s)
		}
		all.ofSecrets(s)
		all.ofRestore(s)
		stepsBySetup[s] = all
	}
	return stepsBySetup[s]
}

func (s *steps) ofPods(setup setup) {
	s.add(3, func(w *world) { w.rollAll() }, "all pods are created or rolled")
	s.add(1, func(w *world) { w.scale(0) }, "the database is scaled to zero")
	s.add(2, func(w *world) { w.scale(replicas) }, "the database is scaled up")
	if setup.certificates == nobody {
		s.add(1, func(w *world) { w.stick(0) }, "pod 0 gets stuck")
		return
	}
	s.add(10, func(w *world) { w.rollAll() }, "all pods are created or rolled")
	s.add(10, func(w *world) { w.rollOne() }, "one pod is created or rolled")
	for i := range replicas {
		s.add(2, func(w *world) { w.evict(i) }, "pod %d is evicted", i)
		s.add(2, func(w *world) { w.crash(i) }, "the container of pod %d restarts", i)
		s.add(1, func(w *world) { w.stick(i) }, "pod %d gets stuck", i)
		s.add(1, func(w *world) { w.unstick(i) }, "pod %d is ready again", i)
	}
}

func (s *steps) ofController() {
	s.add(4, (*world).stop, "the controller stops")
	s.add(6, func(w *world) { w.stopped = false }, "the controller starts")
	for writes := 1; writes <= 5; writes++ {
		s.add(2, func(w *world) { w.stopped, w.stopAt = false, w.writes+writes }, "the controller runs, and will stop after %d more writes", writes)
	}
	s.add(2, (*world).checkIdle, "the controller looks again for no reason")
	for _, jump := range []time.Duration{time.Hour, 2 * day, 25 * day, 61 * day, 100 * day, 9 * 365 * day} {
		s.add(1, func(w *world) { w.now = w.now.Add(jump) }, "the clock jumps by %.2f days", jump.Hours()/24)
	}
	s.add(1, func(w *world) { w.next(); w.annotations = nil }, "the Namespace's annotations are erased")
}

func (s *steps) ofOwner() {
	s.add(3, (*world).mend, "everything is applied and left to finish")
	s.add(4, (*world).applySet, "the set is applied")
	s.add(1, func(w *world) { w.next(); w.set = nil }, "the set is deleted")
	s.add(4, (*world).applyDatabase, "the database is applied")
	s.add(1, (*world).deleteDatabase, "the database is deleted")
	s.add(1, (*world).deleteVolume, "the volume is deleted, unless a pod has it")
	s.add(3, (*world).overrideAll, "every override that a Secret's status offers is given")
}

func (s *steps) ofCertificates(setup setup) {
	s.add(1, (*world).downgradeStore, "the store is as an older release left it")
	s.add(3, func(w *world) { w.approve() }, "the rotation is approved")
	s.add(3, (*world).askRotation, "a new CA is asked for")
	s.add(2, func(w *world) {
		w.expectCertificates()
		w.ask(v1alpha1.RenewAnnotation, "")
	}, "new certificates are asked for")
	if setup.certificates != generated {
		s.add(3, (*world).renewSources, "the certificates' issuer renews them")
		s.add(6, (*world).swapCA, "the certificates' issuer swaps its CA")
		return
	}
	for _, to := range []struct {
		name   string
		issuer *v1alpha1.Issuer
	}{
		{"the built-in CA", nil},
		{"a supplied CA", &v1alpha1.Issuer{CA: &v1alpha1.CAIssuer{Name: suppliedCA}}},
		{"a remote one", &v1alpha1.Issuer{CertManager: &v1alpha1.CertManagerIssuer{Name: "remote"}}},
	} {
		s.add(2, func(w *world) {
			w.expectCertificates()
			w.commit(func(set *v1alpha1.SecretSet) { set.Spec.Issuer = to.issuer })
		}, "the issuer becomes %s", to.name)
	}
	s.add(1, func(w *world) { w.remoteCA = w.newCA() }, "the remote issuer moves to a new root")
}

func (s *steps) ofSecrets(setup setup) {
	s.add(2, func(w *world) { w.lose(storeName) }, "the store is deleted")
	for _, n := range setup.needs() {
		s.add(1, func(w *world) { w.lose(n.name) }, "%s is deleted", n.name)
		if n.provider != external {
			s.add(1, func(w *world) { w.tamper(n) }, "somebody writes over %s", n.name)
			s.add(1, func(w *world) { w.declareOwner(n, v1alpha1.OwnerExternal) }, "%s is handed over", n.name)
		}
		if n.provider != copied {
			s.add(1, func(w *world) { w.declareOwner(n, v1alpha1.OwnerCertlatch) }, "%s is given to certlatch", n.name)
		}
		if n.provider != generated {
			s.add(2, func(w *world) { w.issue(n) }, "%s gets a new value", n.origin())
			s.add(1, func(w *world) { w.spoil(n) }, "%s gets a broken value", n.origin())
		}
		if n.provider == copied {
			s.add(1, func(w *world) { w.remove(n.origin()) }, "%s is deleted", n.origin())
		}
		if n.content != certificate {
			s.add(1, func(w *world) { w.askPassword(n) }, "a new value for %s is asked for", n.name)
		}
	}
}

func (s *steps) ofRestore(setup setup) {
	s.add(1, (*world).takeBackup, "a backup is taken")
	s.add(2, (*world).restoreRest, "the restore finishes")
	s.add(1, func(w *world) { w.beginRestore(); w.restoreRest() }, "everything is restored into an empty cluster")
	var secrets []string
	for _, n := range setup.needs() {
		secrets = append(secrets, n.name, n.name+"-source")
	}
	s.add(1, func(w *world) { w.restore(secrets...) }, "the restore brings the Secrets and their sources")
	s.add(1, func(w *world) { w.beginRestore(); w.restore(secrets...) }, "a restore into an empty cluster begins, with the Secrets and their sources")
	for _, name := range []string{"the set", "the database", "the volume", storeName} {
		s.add(1, func(w *world) { w.beginRestore(); w.restore(name) }, "a restore into an empty cluster begins, with %s", name)
		s.add(1, func(w *world) { w.restore(name) }, "the restore brings %s", name)
	}
}
