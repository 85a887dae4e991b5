package model

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/testpki"
)

type data = map[string][]byte

// objects is what a namespace holds. An object is replaced and never changed, so copies may share it.
type objects struct {
	annotations map[string]string
	sets        map[string]*v1alpha1.SecretSet
	database    *unstructured.Unstructured
	secrets     map[string]*corev1.Secret
	bundle      *corev1.ConfigMap
	volume      *volume
}

func (o objects) clone() objects {
	o.sets, o.secrets = maps.Clone(o.sets), maps.Clone(o.secrets)
	return o
}

// world is one namespace, everybody who acts on it, and what the checks remember.
type world struct {
	setup
	// all has every Secret that the database may read.
	all  []need
	seen tally
	// story is nil unless the history is being told.
	story *strings.Builder
	now   time.Time
	// serial numbers versions, UIDs and values.
	serial int

	objects
	git git
	// backup is nil until one is taken. restoring is the one that a restore is putting back.
	backup, restoring *backup
	// sourceCA signs what others issue, and remoteCA what the remote issuer does.
	sourceCA, remoteCA *testpki.Pair

	workload
	applications []application
	// timeline has what they could have loaded, and lastWrite is when a Secret or the bundle last changed.
	timeline  []files
	lastWrite time.Time
	controller
	ledger
}

func begin(s setup) *world {
	w := &world{setup: s, all: s.possibleNeeds(), seen: tally{}, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), ledger: newLedger()}
	w.sets, w.secrets = map[string]*v1alpha1.SecretSet{}, map[string]*corev1.Secret{}
	w.git = git{name: "set", target: theDatabase, edits: map[string]edit{}, annotations: map[string]string{}}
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
	w.settle()
	reached := func() bool { return w.set().Status.Rotation != nil && w.set().Status.Rotation.Step == step }
	if !reached() {
		w.rollAll()
		w.settle()
		w.awaitReload()
		w.approve()
		w.settle()
		w.awaitReload()
	}
	// No pod reads the CAs of a certificate that only serves, so nothing may hold its first step up.
	if !reached() && !w.all[0].servesOnly {
		w.fail("the rotation has not reached the step %s", step)
	}
	w.takeBackup()
}

func (w *world) fork(seen tally, story *strings.Builder) *world {
	fork := *w
	fork.seen, fork.story = seen, story
	fork.objects, fork.ledger = w.objects.clone(), w.ledger.clone()
	fork.pods, fork.loggedIn, fork.answers = slices.Clone(w.pods), maps.Clone(w.loggedIn), maps.Clone(w.answers)
	fork.applications = slices.Clone(w.applications)
	return &fork
}

// play takes a step, to which the controller responds unless it is down.
func (w *world) play(s step) {
	w.tell("* %s", s.says)
	w.seen["steps"]++
	w.now = w.now.Add(time.Second)
	s.do(w)
	w.settle()
	w.checkApplications()
}

func (w *world) tell(format string, args ...any) {
	if w.story != nil {
		fmt.Fprintf(w.story, format+"\n", args...)
	}
}

func (w *world) fail(promise string, args ...any) {
	for _, name := range slices.Sorted(maps.Keys(w.sets)) {
		status := w.sets[name].Status
		for _, c := range status.Conditions {
			if c.Status != metav1.ConditionTrue {
				w.tell("  = %s: %s=%s %s: %s", name, c.Type, c.Status, c.Reason, c.Message)
			}
		}
		for _, s := range status.Secrets {
			if s.Reason != v1alpha1.ReasonValid {
				w.tell("  = %s: %s %s: %s", name, s.State, s.Reason, s.Message)
			}
		}
		if status.Rotation != nil {
			w.tell("  = %s: %s", name, status.Rotation.Message)
		}
	}
	panic(&failure{promise, fmt.Sprintf(promise, args...)})
}

// needs returns the Secrets that the database reads now.
func (w *world) needs() []need {
	if last := len(w.all) - 1; !w.git.feature {
		return w.all[:last]
	}
	return w.all
}

func (w *world) need(name string) (need, bool) {
	if at := slices.IndexFunc(w.all, func(n need) bool { return n.name == name }); at >= 0 {
		return w.all[at], true
	}
	return need{}, false
}

func (w *world) next() string {
	w.serial++
	return strconv.Itoa(w.serial)
}

// stamp does to an object what the API server does on a write.
func (w *world) stamp(object metav1.Object) {
	object.SetResourceVersion(w.next())
	if object.GetUID() == "" {
		object.SetUID(types.UID("uid-" + w.next()))
		object.SetCreationTimestamp(metav1.NewTime(w.now.Truncate(time.Second)))
	}
}

// The field managers.
const (
	byCertlatch = "certlatch"
	byOthers    = "kubectl"
)

// write saves a Secret, and gives the manager the keys that it changes.
func (w *world) write(secret *corev1.Secret, manager string) {
	before, fields := w.secrets[secret.Name], map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		owner := manager
		if before != nil && before.Data[key] != nil && bytes.Equal(before.Data[key], secret.Data[key]) {
			owner = managerOf(before, key)
		}
		fields[owner] = append(fields[owner], `"f:`+key+`":{}`)
	}
	secret.ManagedFields = nil
	for _, owner := range slices.Sorted(maps.Keys(fields)) {
		at := new(metav1.NewTime(w.now.Truncate(time.Second)))
		if owner != manager {
			at = entryOf(before, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == owner }).Time
		}
		secret.ManagedFields = append(secret.ManagedFields, metav1.ManagedFieldsEntry{
			Manager: owner, Time: at, Operation: metav1.ManagedFieldsOperationUpdate, FieldsType: "FieldsV1",
			FieldsV1: metav1.NewFieldsV1(`{"f:data":{` + strings.Join(fields[owner], ",") + `}}`),
		})
	}
	w.save(secret)
}

func managerOf(secret *corev1.Secret, key string) string {
	return entryOf(secret, func(entry metav1.ManagedFieldsEntry) bool {
		return contains(entry.FieldsV1.GetRawBytes(), `"f:`+key+`"`)
	}).Manager
}

func entryOf(secret *corev1.Secret, matches func(metav1.ManagedFieldsEntry) bool) metav1.ManagedFieldsEntry {
	return secret.ManagedFields[slices.IndexFunc(secret.ManagedFields, matches)]
}

func (w *world) save(secret *corev1.Secret) {
	w.stamp(secret)
	w.secrets[secret.Name] = secret
	w.note(secret)
	if secret.Name == w.all[0].name {
		w.lastWrite = w.now
		w.noteFiles()
	}
	w.takeUpValues()
}

// put is a write by somebody other than certlatch.
func (w *world) put(name string, content data) {
	secret := w.secrets[name].DeepCopy()
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Type: corev1.SecretTypeOpaque}
		if content["tls.crt"] != nil {
			secret.Type = corev1.SecretTypeTLS
		}
	}
	secret.Data = content
	w.write(secret, byOthers)
}

func (w *world) remove(name string) {
	w.next()
	delete(w.secrets, name)
}

func (o objects) data(name string) data {
	if secret := o.secrets[name]; secret != nil {
		return secret.Data
	}
	return nil
}

// value returns the password or key that is in a Secret, or "".
func (w *world) value(n need) string { return string(w.data(n.name)[n.key]) }

const storeSuffix = "-certlatch-store"

func (o objects) storeNames() (names []string) {
	for name := range o.secrets {
		if strings.HasSuffix(name, storeSuffix) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// mend takes back every mistake in git, applies whatever is missing, and lets everybody work until
// nothing is left to do.
func (w *world) mend() {
	w.restoreRest()
	w.pruneOthers()
	w.correctSpec()
	w.applySet()
	w.supplySources()
	w.applyDatabase()
	w.scale(replicas)
	for i := range w.pods {
		w.unstick(i)
	}
	w.stopped, w.stopAt = false, 0
	w.settle()
	if w.strayed && w.overrideTarget() {
		w.settle()
	}
	w.supplyInPlace()

	rolls, steps := 0, w.steps
	for range 40 {
		w.settle()
		switch {
		case w.rollAll():
			rolls++
		case !w.rollApplications() && !w.restartBehind() && !w.awaitReload() && !w.approve() && !w.allowRestart():
			w.checkEnd(rolls, w.steps-steps)
			return
		}
	}
	w.fail("the pods are restarted without end")
}
