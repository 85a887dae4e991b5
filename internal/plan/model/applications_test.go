package model

import (
	"crypto/x509"
	"math/rand/v2"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/readers"
	"github.com/certlatch/certlatch/internal/reader"
)

// kubeletDelay is the longest that a kubelet takes to update a pod's files. In the model it always does.
const kubeletDelay = 90 * time.Second

// application is a Deployment of one pod. It verifies the database with the trust bundle, and presents
// the database's first certificate as its own.
type application struct {
	// onChange is its annotation, which is also its name.
	onChange string
	created  time.Time
	// restartedAt is the annotation on its template, and startedFor that on its pod.
	restartedAt, startedFor time.Time
	// excused is set, until its pod is replaced, once certlatch could not have kept it connected.
	excused bool
	loaded  files
}

// files is what an application's volumes had from some time on.
type files struct {
	since time.Time
	roots []*x509.Certificate
	id    *identity
}

const neither = "neither"

// withApplications weaves their steps into a history. They have a random source of their own, so
// that the rest of a seed's history does not depend on them.
func withApplications(h history, random *rand.Rand) history {
	if h.setup.certificates == nobody || random.IntN(3) == 0 {
		return h
	}
	h.setup.hasApplications = true
	var choices, woven steps
	for _, onChange := range []string{v1alpha1.OnChangeRestart, v1alpha1.OnChangeReload, neither} {
		deploy := func(w *world) { w.deploy(onChange) }
		choices.add(1, deploy, "the application whose on-change is %s is deployed, or restarted by hand", onChange)
		woven.add(random.IntN(2), deploy, "the application whose on-change is %s is deployed", onChange)
		if h.setup.certificates != external {
			choices.add(1, func(w *world) { w.rotateUnattended(onChange) },
				"the application whose on-change is %s is deployed, the CA changes, and only the database's pods roll", onChange)
		}
	}
	choices.add(3, func(w *world) { w.rollApplications() }, "the applications finish their restarts")
	choices.add(3, func(w *world) { w.now = w.now.Add(70 * time.Second) }, "70 seconds pass")
	choices.add(2, func(w *world) { w.rollAll(); w.settle(); w.awaitReload() }, "all pods are rolled, and get time to reload")
	for _, s := range h.steps {
		if random.IntN(2) == 0 {
			woven = append(woven, pick(random, choices...))
		}
		woven = append(woven, s)
	}
	return history{h.setup, woven}
}

// noteFiles comes after each write that may change what an application would load.
func (w *world) noteFiles() {
	if w.certificates == nobody || w.bundle == nil {
		return
	}
	now := files{w.now, certificates([]byte(w.bundle.Data["ca.crt"])), w.delivered()[0]}
	w.timeline = append(slices.Clip(w.timeline), now)
}

// deploy starts a new pod, if all that it mounts is there.
func (w *world) deploy(onChange string) {
	if w.bundle == nil || w.delivered()[0] == nil {
		return
	}
	at := slices.IndexFunc(w.applications, func(a application) bool { return a.onChange == onChange })
	if at < 0 {
		at, w.applications = len(w.applications), append(w.applications, application{onChange: onChange})
	}
	w.now = w.now.Add(2 * time.Second)
	w.next()
	w.noteFiles()
	a := &w.applications[at]
	a.created, a.startedFor, a.excused, a.loaded = w.now, a.restartedAt, w.tainted(), w.timeline[len(w.timeline)-1]
}

func (w *world) rotateUnattended(onChange string) {
	w.deploy(onChange)
	w.checkApplications()
	if w.certificates == generated {
		w.askRotation()
	} else {
		w.swapCA()
	}
	for range 3 {
		w.settle()
		w.rollAll()
		w.settle()
		w.awaitReload()
		w.checkApplications()
	}
}

func (w *world) rollApplications() (moved bool) {
	for _, a := range w.applications {
		if !a.startedFor.Equal(a.restartedAt) {
			before := w.serial
			w.deploy(a.onChange)
			moved = moved || w.serial != before
		}
	}
	return moved
}

// restartBehind is what a person does about an application that the status names.
func (w *world) restartBehind() (moved bool) {
	for _, behind := range w.set().Status.Readers {
		if before := w.serial; behind.State == v1alpha1.ReaderBehind {
			w.deploy(behind.Name)
			w.seen["applications restarted by hand"]++
			moved = moved || w.serial != before
		}
	}
	return moved
}

// excuseBehind comes with an override, which speaks for those that the status names.
func (w *world) excuseBehind() {
	for i, a := range w.applications {
		if slices.ContainsFunc(w.set().Status.Readers, func(r v1alpha1.ReaderStatus) bool {
			return r.Name == a.onChange && r.State == v1alpha1.ReaderBehind
		}) {
			w.applications[i].excused = true
		}
	}
}

func (w *world) excuseApplications() {
	for i := range w.applications {
		w.applications[i].excused = true
	}
}

func (w *world) has(a application) files {
	has := a.loaded
	for _, later := range w.timeline {
		if a.onChange == v1alpha1.OnChangeReload && !later.since.Before(has.since) && w.now.Sub(later.since) >= kubeletDelay {
			has = later
		}
	}
	return has
}

func (w *world) applicationPods() (pods []reader.Pod) {
	for _, a := range w.applications {
		workload := reader.Workload{Kind: "Deployment", Name: a.onChange, Rolls: true, RestartedAt: a.restartedAt}
		if a.onChange != neither {
			workload.OnChange = a.onChange
		}
		created := a.created.Truncate(time.Second)
		pods = append(pods, reader.Pod{Created: created, Workload: workload, Controller: metav1.OwnerReference{Kind: "ReplicaSet"}, Reads: []reader.Read{
			{Use: reader.Use{Object: reader.ConfigMap(trustBundle)}, Started: created},
			{Use: reader.Use{Object: reader.Secret(w.all[0].name)}, Started: created},
		}})
	}
	return pods
}

// restartApplication: only one that asks for it is restarted, and only once for a change.
func (w *world) restartApplication(restart readers.Restart) {
	w.tell("    the application %s is told to restart", restart.Name)
	w.seen["applications restarted"]++
	a := &w.applications[slices.IndexFunc(w.applications, func(a application) bool { return a.onChange == restart.Name })]
	if a.onChange != v1alpha1.OnChangeRestart {
		w.fail("an application was restarted that has not asked for that")
	}
	if last := w.lastWrite; a.restartedAt.After(last) || a.created.After(last.Add(2*time.Second)) {
		w.fail("an application was restarted although nothing has changed since it last was")
	}
	w.next()
	a.restartedAt = restart.At.Truncate(time.Second)
}

// checkApplications: each and every member accept each other, unless a certificate has expired.
func (w *world) checkApplications() {
	// Without members there is nobody to be cut off from, and nothing for certlatch to stage.
	if len(w.pods) == 0 || w.certificatesHarmed() || !w.hasValidPod() {
		w.excuseApplications()
	}
	for _, a := range w.applications {
		has := w.has(a)
		for _, p := range w.pods {
			server := p.identities[0]
			if a.excused || p.excused || has.id == nil || w.now.After(server.leaf.NotAfter) {
				continue
			}
			w.seen["handshakes of an application"]++
			if err := (&identity{roots: has.roots}).accepts(server, w.now); err != nil {
				w.fail("the application whose on-change is %s refuses a member: %v", a.onChange, err)
			}
			if err := server.accepts(has.id, w.now); err != nil && !server.servesOnly && w.now.Before(has.id.leaf.NotAfter) {
				w.fail("a member refuses the application whose on-change is %s: %v", a.onChange, err)
			}
		}
	}
}

// checkInUse: it is true only if every application has the present certificate and roots.
func (w *world) checkInUse() {
	for _, a := range w.applications {
		has, present := w.has(a), w.timeline[len(w.timeline)-1]
		if !a.excused && !w.certificatesHarmed() &&
			(!has.id.same(present.id) || !slices.EqualFunc(has.roots, present.roots, (*x509.Certificate).Equal)) {
			w.fail("InUse is true although the application whose on-change is %s is behind", a.onChange)
		}
	}
}
