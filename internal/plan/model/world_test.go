package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/testpki"
)

type data = map[string][]byte

// objects is what a namespace holds. An object is replaced and never changed, so copies may share it.
type objects struct {
	annotations map[string]string
	set         *v1alpha1.SecretSet
	database    *unstructured.Unstructured
	secrets     map[string]*corev1.Secret
	bundle      *corev1.ConfigMap
	volume      *volume
}

func (o objects) clone() objects {
	o.secrets = maps.Clone(o.secrets)
	return o
}

// volume is the database's data.
type volume struct {
	created time.Time
	// values has the passwords and keys that the data depends on, by Secret.
	values map[string]string
}

// world is one namespace, everybody who acts on it, and what the checks remember.
type world struct {
	t *rapid.T
	setup
	seen tally
	now  time.Time
	// serial numbers versions, UIDs and values.
	serial int

	objects
	// git is the set as its owner last wrote it.
	git *v1alpha1.SecretSet
	// backup is nil until one is taken. restoring has what a restore has yet to put back.
	backup, restoring *objects

	pods []pod
	// hasWorkload is set once Percona's operator has made its StatefulSet.
	hasWorkload bool
	// sourceCA signs what others issue, and remoteCA what the remote issuer does.
	sourceCA, remoteCA *testpki.Pair

	// stopped is set while the controller is down, and answers is all that it keeps in memory.
	stopped bool
	answers map[string]plan.Answer
	recheck time.Time
	// thaw is when the gate asked to be looked at again.
	thaw time.Time
	// stopAt is the number of the write after which it stops.
	stopAt int
	// settledAt is the serial at which the controller last had nothing to do.
	settledAt int

	ledger
}

func begin(t *rapid.T, s setup, seen tally) *world {
	w := &world{t: t, setup: s, seen: seen, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), ledger: newLedger()}
	w.secrets = map[string]*corev1.Secret{}
	w.git = &v1alpha1.SecretSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: setName}, Spec: s.spec()}
	w.sourceCA, w.remoteCA = w.newCA(), w.newCA()
	supplied := w.newCA()
	w.put(suppliedCA, supplied.Data(supplied))
	if s.running {
		w.mend()
		w.takeBackup()
	}
	if s.step != "" {
		w.rotateTo(s.step)
	}
	return w
}

func (w *world) rotateTo(step v1alpha1.RotationStep) {
	if w.certificates == generated {
		w.askRotation()
	} else {
		w.swapCA()
	}
	if w.settle(); step == v1alpha1.StepSwitch {
		w.rollAll()
		w.settle()
		w.approve()
		w.settle()
	}
	if r := w.set.Status.Rotation; r == nil || r.Step != step {
		w.fail("the rotation has not reached the step %s", step)
	}
	w.takeBackup()
}

func (w *world) fork(t *rapid.T) *world {
	fork := *w
	fork.t, fork.objects, fork.pods, fork.ledger = t, w.objects.clone(), slices.Clone(w.pods), w.ledger.clone()
	return &fork
}

// play takes a step, to which the controller responds unless it is down.
func (w *world) play(s step) {
	w.t.Logf("%s: %s", w.now.Format(time.DateTime), s.says)
	w.now = w.now.Add(time.Second)
	s.do(w)
	w.settle()
}

func (w *world) next() string {
	w.serial++
	return strconv.Itoa(w.serial)
}

// stamp does to an object what the API server does on a write.
func (w *world) stamp(object metav1.Object) {
	if object.SetResourceVersion(w.next()); object.GetUID() == "" {
		object.SetUID(types.UID("uid-" + w.next()))
		object.SetCreationTimestamp(metav1.NewTime(w.now.Truncate(time.Second)))
	}
}

func (w *world) save(secret *corev1.Secret) {
	w.stamp(secret)
	w.secrets[secret.Name] = secret
	w.note(secret)
}

// put is a write by somebody other than certlatch.
func (w *world) put(name string, content data) {
	secret := w.secrets[name].DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	}
	secret.Data = content
	w.save(secret)
}

func (w *world) remove(name string) {
	w.next()
	delete(w.secrets, name)
}

func (w *world) data(name string) data {
	if secret := w.secrets[name]; secret != nil {
		return secret.Data
	}
	return nil
}

func (w *world) applySet() {
	if w.restoring != nil && w.secrets[storeName] == nil {
		w.harmed, w.ranAhead = true, true
	}
	set := w.git.DeepCopy()
	if w.set != nil {
		set.UID, set.CreationTimestamp, set.Generation, set.Status = w.set.UID, w.set.CreationTimestamp, w.set.Generation, w.set.Status
	}
	set.Generation++
	w.stamp(set)
	w.set = set
}

// commit changes the set in git, and in the cluster if it is there.
func (w *world) commit(change func(*v1alpha1.SecretSet)) {
	w.git = w.git.DeepCopy()
	if change(w.git); w.set != nil {
		w.applySet()
	}
}

func (w *world) ask(annotation, prefix string) {
	w.commit(func(set *v1alpha1.SecretSet) {
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, annotation, prefix+w.next())
	})
}

func (w *world) override(token string) bool {
	override := v1alpha1.Override{Token: token}
	if token == "" || slices.Contains(w.git.Spec.Overrides, override) {
		return false
	}
	w.commit(func(set *v1alpha1.SecretSet) { set.Spec.Overrides = append(set.Spec.Overrides, override) })
	return true
}

func (w *world) overrideAll() {
	if w.set == nil {
		return
	}
	for _, s := range w.set.Status.Secrets {
		if !w.override(s.OverrideToken) {
			continue
		}
		w.seen["overrides"]++
		w.grant(s.Name)
		w.consented[s.Name] = true
		if n, _ := w.need(s.Name); n.content == certificate {
			w.grant(storeName)
		}
	}
}

// expectCertificates notes a cause for each certificate to be replaced before its time.
func (w *world) expectCertificates() {
	for _, n := range w.needs() {
		if n.content == certificate {
			w.grant(n.name)
		}
	}
}

func (w *world) askRotation() {
	w.grant(storeName)
	w.expectCertificates()
	w.ask(v1alpha1.RotateAnnotation, "")
}

func (w *world) askPassword(n need) {
	if n.content == password {
		w.grant(n.name)
		w.consented[n.name] = true
	}
	w.ask(v1alpha1.RotatePasswordsAnnotation, n.name+"@")
}

func (w *world) approve() bool {
	return w.set != nil && w.set.Status.Rotation != nil && w.override(w.set.Status.Rotation.OverrideToken) && w.grant(approval)
}

// mend applies whatever is missing, and lets everybody work until nothing is left to do.
func (w *world) mend() {
	w.restoreRest()
	for _, n := range w.needs() {
		if name := n.origin(); name != "" && !w.isRight(n, w.data(name)) {
			w.issue(n)
		}
	}
	if w.set == nil {
		w.applySet()
	}
	w.applyDatabase()
	w.scale(replicas)
	for i := range w.pods {
		w.unstick(i)
	}
	w.stopped, w.stopAt = false, 0

	rolls, steps := 0, w.steps
	for range 30 {
		switch w.settle(); {
		case w.rollAll():
			rolls++
		case !w.approve():
			w.checkEnd(rolls, w.steps-steps)
			return
		}
	}
	w.fail("the pods are restarted without end")
}

func (w *world) fail(format string, args ...any) {
	w.t.Helper()
	if w.set != nil {
		for _, c := range w.set.Status.Conditions {
			w.t.Logf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message)
		}
		for _, s := range w.set.Status.Secrets {
			w.t.Logf("%s %s %s: %s", s.Name, s.State, s.Reason, s.Message)
		}
		w.t.Logf("rotation: %+v", w.set.Status.Rotation)
	}
	w.t.Fatal(fmt.Sprintf(format, args...))
}
