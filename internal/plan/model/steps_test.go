package model

import (
	"fmt"
	"math/rand/v2"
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

var mendStep = step{"everything is applied and left to finish", (*world).mend}

type steps []step

// add lists a step as many times as it is to be likely.
func (s *steps) add(weight int, do func(*world), format string, args ...any) {
	*s = append(*s, slices.Repeat([]step{{fmt.Sprintf(format, args...), do}}, weight)...)
}

// stepsFor returns the everyday steps, those of a few themes, and those of one or two Secrets.
func stepsFor(setup setup, random *rand.Rand) (s steps) {
	s.ofEveryDay()
	if setup.certificates != nobody {
		s.ofCertificates(setup)
	}
	for _, theme := range []func(){s.ofController, s.ofDatabase, s.ofTarget, s.ofOtherSets, s.ofStore, s.ofRestore} {
		if random.IntN(5) < 2 {
			theme()
		}
	}
	for range 2 {
		n := pick(random, setup.possibleNeeds()...)
		s.ofSecret(n)
		if random.IntN(3) == 0 {
			s.ofEntry(n)
		}
		if random.IntN(3) == 0 {
			s.ofOwnership(n)
		}
	}
	return s
}

func (s *steps) ofEveryDay() {
	s.add(2, mendStep.do, "%s", mendStep.says)
	s.add(3, func(w *world) { w.rollAll() }, "all pods are created or rolled")
	s.add(3, (*world).applySet, "the set is applied")
	s.add(3, (*world).applyDatabase, "the database is applied")
	s.add(2, (*world).overrideSecrets, "every override that a Secret's status offers is given")
	s.add(1, (*world).checkIdle, "the controller looks again for no reason")
	s.add(1, func(w *world) { w.now = w.now.Add(time.Hour) }, "an hour passes")
}

func (s *steps) ofController() {
	s.add(3, (*world).stop, "the controller stops")
	s.add(4, func(w *world) { w.stopped = false }, "the controller starts")
	for writes := 1; writes <= 4; writes++ {
		s.add(2, func(w *world) { w.stopped, w.stopAt = false, w.writes+writes }, "the controller runs, and will stop after %d more writes", writes)
	}
	s.add(1, func(w *world) { w.next(); w.annotations = nil }, "the Namespace's annotations are erased")
}

func (s *steps) ofDatabase() {
	s.add(1, func(w *world) { w.scale(0) }, "the database is scaled to zero")
	s.add(1, func(w *world) { w.scale(replicas) }, "the database is scaled up")
	s.add(1, func(w *world) { w.stick(0) }, "pod 0 gets stuck")
	s.add(2, (*world).deleteDatabase, "the database is deleted")
	s.add(2, (*world).orphanDatabase, "the database is deleted, and its pods are orphaned")
	s.add(1, func(w *world) { w.deleteDatabase(); w.deleteVolume() }, "the database is deleted with its volume")
	s.add(1, (*world).deleteVolume, "the volume is deleted, unless a pod has it")
	s.add(1, (*world).deleteAllButVolume, "everything is deleted but the volume and the sources")
}

func (s *steps) ofTarget() {
	for _, t := range []target{mistyped, anotherKind, noDatabase} {
		s.add(1, func(w *world) { w.commit(func(g *git) { g.target = t }) }, "spec.database gets %s", t)
		s.add(1, func(w *world) { w.replaceSet(t) }, "the set is deleted, and one of its name is made with %s", t)
	}
	s.add(1, func(w *world) { w.replaceSet(theDatabase) }, "the set is deleted and made again")
	s.add(1, func(w *world) { w.deleteSet(w.git.name) }, "the set is deleted")
	s.add(2, func(w *world) { w.overrideTarget() }, "the override that the set's status offers is given")
	s.add(3, (*world).correctSpec, "the spec is corrected")
}

func (s *steps) ofOtherSets() {
	s.add(2, func(w *world) { w.deleteSet(w.git.name); w.rename() }, "the set is renamed")
	s.add(1, (*world).rename, "the set is renamed, and the old one is not pruned yet")
	s.add(2, func(w *world) { w.deleteSet(w.git.name) }, "the set is deleted")
	s.add(1, (*world).applyDuplicate, "a duplicate set is applied")
	s.add(1, func(w *world) { w.applyNeighbour("reader", toExternal) }, "a set that reads the same Secrets is applied")
	s.add(1, func(w *world) { w.applyNeighbour("rival", toGenerate) }, "a set that would generate the same Secrets is applied")
	s.add(1, func(w *world) { w.applyNeighbour("rival", toFrom) }, "a set that would copy other values into the same Secrets is applied")
	s.add(2, (*world).pruneOthers, "every other set is deleted")
}

func (s *steps) ofStore() {
	s.add(3, (*world).loseStores, "the stores are deleted")
	s.add(1, (*world).takeBackup, "a backup is taken")
	s.add(3, (*world).rollBackStores, "the stores are replaced by those of the backup")
}

func (s *steps) ofRestore() {
	s.add(1, (*world).takeBackup, "a backup is taken")
	s.add(2, (*world).restoreRest, "the restore finishes")
	s.add(1, func(w *world) { w.beginRestore(); w.restoreRest() }, "everything is restored into an empty cluster")
	s.add(1, func(w *world) { w.beginRestore(); w.restore(ofSet); w.restore(ofDatabase) }, "a restore into an empty cluster begins, and git is faster")
	s.add(2, func(w *world) {
		w.beginRestore()
		w.restore(ofSet)
		w.restore(ofDatabase)
		w.supplySources()
		w.settle()
		w.restore(ofVolume)
	}, "git starts the database in an empty cluster, and then a restore brings the volume")
	for _, p := range parts {
		s.add(1, func(w *world) { w.beginRestore(); w.restore(p) }, "a restore into an empty cluster begins, with %s", p)
		s.add(1, func(w *world) { w.restore(p) }, "the restore brings %s", p)
	}
}

func (s *steps) ofCertificates(setup setup) {
	s.add(8, func(w *world) { w.rollAll() }, "all pods are created or rolled")
	s.add(8, func(w *world) { w.rollOne() }, "one pod is created or rolled")
	for i := range replicas {
		s.add(2, func(w *world) { w.evict(i) }, "pod %d is evicted", i)
		s.add(2, func(w *world) { w.crash(i) }, "the container of pod %d restarts", i)
		s.add(1, func(w *world) { w.stick(i) }, "pod %d gets stuck", i)
		s.add(1, func(w *world) { w.unstick(i) }, "pod %d is ready again", i)
	}
	for _, days := range []time.Duration{2, 25, 61, 61, 70, 100, 9 * 365} {
		s.add(1, func(w *world) { w.now = w.now.Add(days * day) }, "%d days pass", int(days))
	}
	s.add(1, (*world).downgradeStore, "the store is as an older release left it")
	s.add(3, func(w *world) { w.approve() }, "the rotation is approved")
	s.add(3, (*world).askRotation, "a new CA is asked for")
	s.add(2, func(w *world) {
		w.expectCertificates()
		w.ask(v1alpha1.RenewAnnotation, "")
	}, "new certificates are asked for")
	if setup.certificates == generated {
		s.ofIssuers()
		return
	}
	s.add(3, (*world).renewSources, "the certificates' issuer renews them")
	s.add(5, (*world).swapCA, "the certificates' issuer swaps its CA")
}

func (s *steps) ofIssuers() {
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
			w.commit(func(g *git) { g.issuer = to.issuer })
		}, "the issuer becomes %s", to.name)
	}
	s.add(1, func(w *world) { w.remoteCA = w.newCA() }, "the remote issuer moves to a new root")
}

func (s *steps) ofSecret(n need) {
	s.add(2, func(w *world) { w.lose(n) }, "%s is deleted", n.name)
	if n.ofFeature {
		s.add(3, func(w *world) { w.switchFeature(true) }, "the feature that reads %s is switched on", n.name)
		s.add(1, func(w *world) { w.switchFeature(false) }, "the feature that reads %s is switched off", n.name)
		s.add(2, func(w *world) { w.commit(func(g *git) { g.listsFeature = true }) }, "%s gets an entry", n.name)
	}
	if n.provider != generated {
		s.add(3, func(w *world) { w.issue(n) }, "%s gets a new value", n.origin())
		s.add(1, func(w *world) { w.spoil(n) }, "%s gets a broken value", n.origin())
	}
	if n.provider == copied {
		s.add(1, func(w *world) { w.remove(n.source()) }, "%s is deleted", n.source())
	}
	if n.content == certificate {
		return
	}
	s.add(2, func(w *world) { w.askPassword(n) }, "a new value for %s is asked for", n.name)
	if n.provider == copied {
		s.add(1, func(w *world) { w.removeFromSource(n, spareKey) }, "%s loses a key that nothing reads", n.source())
		s.add(1, func(w *world) { w.removeFromSource(n, n.key) }, "%s loses the key that the database reads", n.source())
	}
}

func (s *steps) ofEntry(n need) {
	edits := []edit{removed, toExternal, wrongRole}
	if n.content != certificate {
		edits = append(edits, toGenerate, toFrom, toOpaque, otherKeys, fixedValue)
	}
	for _, e := range edits {
		s.add(1, func(w *world) { w.edit(n, e) }, "the entry of %s %s", n.name, e)
	}
	s.add(1, func(w *world) { w.commit(func(g *git) { g.unlisted = true }) }, "the set gets unlisted: Generate")
	s.add(3, (*world).correctSpec, "the spec is corrected")
}

func (s *steps) ofOwnership(n need) {
	if n.provider != external {
		s.add(2, func(w *world) { w.tamper(n) }, "somebody writes over %s", n.name)
		s.add(1, func(w *world) { w.declareOwner(n, v1alpha1.OwnerExternal) }, "%s is handed over", n.name)
	}
	if n.provider != copied {
		s.add(2, func(w *world) { w.declareOwner(n, v1alpha1.OwnerCertlatch) }, "%s is given to certlatch", n.name)
	}
}
