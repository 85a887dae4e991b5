package model

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/internal/testing/must"
)

// isOpen reads the Namespace as the gate's policies do.
func (w *world) isOpen() bool {
	return w.database != nil && slices.Contains(strings.Split(w.annotations["certlatch.io/released"], ","), string(profile.ParseID(w.kind.name+"/db"))+"/"+string(w.database.GetUID()))
}

func isStalled(set *v1alpha1.SecretSet) bool {
	return meta.IsStatusConditionTrue(set.Status.Conditions, v1alpha1.ConditionStalled)
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

// checkGate: a release is one-way, and only a set's release or a database that runs opens the gate.
func (w *world) checkGate(wasOpen bool) {
	if w.database == nil {
		return
	}
	switch open, runs := w.isOpen(), w.showsWorkload(); {
	case !open && (wasOpen || runs):
		w.fail("the gate closed on a database that was released")
	case open && !wasOpen && !runs && w.released != w.database.GetUID():
		w.fail("the gate opened without a release")
	}
}

// checkStore comes before a store is written, which is when material is generated and a release made.
func (w *world) checkStore(set *v1alpha1.SecretSet, before, after *store.Store) {
	w.strayed = w.strayed || (set.Spec.Database == nil && !isNeighbour(set)) || w.retargeted
	for _, n := range w.all {
		if n.content != certificate {
			w.checkStoredValue(set, n, before.Secrets[n.name], after.Secrets[n.name])
		}
	}
	w.takeUpValues()
	if w.database != nil && after.Released == w.database.GetUID() && before.Released != after.Released {
		w.checkRelease(set)
		w.released = after.Released
	}
	if ca := after.Authority; ca != nil && !w.known[keyLine(ca.Key)] {
		if before.Database != after.Database && before.Set != set.UID && !w.isRemembered(w.all[0]) {
			// A namesake for another database gets a CA of its own.
			w.grant(newCA)
		}
		w.checkNewAuthority(set, before.Authority)
		w.known[keyLine(ca.Key)] = true
	}
	w.checkRotation(set, before.Rotation, after.Rotation)
}

// checkRelease: every Secret is right, and nothing that certlatch generated meets data from before it.
func (w *world) checkRelease(set *v1alpha1.SecretSet) {
	if !w.isForDatabase(set) {
		w.fail("the database was released by a set that does not name it")
	}
	if !w.isOpen() {
		w.seen["releases"]++
	}
	name := set.Name + storeSuffix
	w.witnessed[name] = with(maps.Clone(w.witnessed[name]), release, "")
	for _, n := range w.needs() {
		// A mount does not tell what belongs in a Secret, so only its entry can.
		isDescribed := w.git.edits[n.name] == "" && (!n.ofFeature || w.git.listsFeature)
		switch {
		case w.isOpen():
		case w.secrets[n.name] == nil, isDescribed && !w.isRight(n, w.data(n.name)):
			w.fail("the database was released although %s is missing or wrong", n.name)
		case w.isForeign(n):
			w.fail("the database was released on a value of %s that its volume does not know", n.name)
		}
		w.served[w.value(n)] = true
		if needed := w.dependedOn(n); isDescribed && (needed == "" || needed == w.value(n)) {
			w.witness(set.Name, n)
		}
	}
}

// checkDelivery: a Secret has one writer.
func (w *world) checkDelivery(set *v1alpha1.SecretSet, secret *corev1.Secret) {
	n, isNeeded := w.need(secret.Name)
	live := w.secrets[secret.Name]
	provider, _ := providerIn(set, secret.Name)
	if !isNeeded || (provider == external && !w.adopted[n.name]) ||
		(live != nil && live.Annotations[v1alpha1.OwnerAnnotation] == string(v1alpha1.OwnerExternal)) {
		w.fail("certlatch wrote %s, which someone else issues", secret.Name)
	}
	if n.content == certificate {
		w.checkCertificate(set, n, secret.Data)
	} else {
		w.checkValue(set, n, secret.Data)
	}
	if isNeighbour(set) && n.applied {
		w.planted[string(secret.Data[n.key])] = true
	}
	isAhead := w.restoring != nil && len(w.restoring.storeNames()) > 0 && !w.hasSeenStart()
	if isNeighbour(set) || isAhead {
		w.harm(n)
	}
}

// checkReport: every wait explains itself, and never with a secret value.
func (w *world) checkReport(set *v1alpha1.SecretSet, decided *plan.Plan) {
	status := decided.Status
	for _, s := range status.Secrets {
		if s.Reason != v1alpha1.ReasonValid && !strings.HasPrefix(s.Message, "Secret "+namespace+"/"+s.Name+": ") {
			w.fail("%s is %s without a message that names it", s.Name, s.Reason)
		}
		if s.State != v1alpha1.SecretReady && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) {
			w.fail("the set is Ready although %s is %s", s.Name, s.State)
		}
	}
	for _, c := range status.Conditions {
		if c.Status != metav1.ConditionTrue && (c.Reason == "" || c.Message == "") {
			w.fail("%s is %s without a reason and a message", c.Type, c.Status)
		}
	}
	// A set with a fault has looked at nothing, and repeats what it last knew.
	if decided.Store != nil && w.isForDatabase(set) && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionInUse) &&
		slices.ContainsFunc(w.pods, w.isStale) {
		w.fail("InUse is true although a pod has other certificates")
	}
	if decided.Store != nil && w.isForDatabase(set) && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionInUse) &&
		len(w.pods) == 0 && !w.bootstrapped {
		w.fail("InUse is true although the database has no pod")
	}
	if decided.Store != nil && w.isForDatabase(set) && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionInUse) {
		w.checkInUse()
	}
	if status.Rotation != nil && status.Rotation.Message == "" {
		w.fail("the rotation waits without a message")
	}
	report := string(must.Get(json.Marshal(status))) + string(must.Get(json.Marshal(decided.Events)))
	for value := range w.known {
		if strings.Contains(report, value) {
			w.fail("the status or an event has a secret value")
		}
	}
}

// checkSettled: whatever has happened since the controller last rested, the pods restart once for it.
func (w *world) checkSettled(rolls int) {
	if rolls > 1 {
		w.fail("the pods were asked to restart %d times in a row", rolls)
	}
	w.takeStock()
	for _, n := range w.needs() {
		if n.content != certificate {
			w.checkSettledValue(n)
		}
	}
	for _, set := range w.sets {
		if ready := meta.FindStatusCondition(set.Status.Conditions, v1alpha1.ConditionReady); ready.Status != metav1.ConditionTrue {
			w.seen["sets at rest with "+ready.Reason]++
		}
	}
}

// checkEnd: with everything applied the database runs, and only a Secret that was harmed needs a
// person. It took one roll for each step of a rotation, one for what was pending, and one to start.
func (w *world) checkEnd(rolls, steps int) {
	if rolls > steps+2 {
		w.fail("the pods were rolled %d times, for %d steps of a rotation", rolls, steps)
	}
	if isStalled(w.set()) {
		w.fail("everything is applied, and the set is Stalled")
	}
	needsPerson := false
	for _, s := range w.set().Status.Secrets {
		if s.State != v1alpha1.SecretReady && !w.harmed[s.Name] {
			w.fail("everything is applied, and %s is %s although nothing harmed it", s.Name, s.Reason)
		}
		needsPerson = needsPerson || s.State != v1alpha1.SecretReady
	}
	if needsPerson {
		w.seen["ends that need a person"]++
		return
	}
	w.seen["ends with the database running"]++
	if !meta.IsStatusConditionTrue(w.set().Status.Conditions, v1alpha1.ConditionReady) || len(w.pods) != replicas {
		w.fail("everything is applied, and the database does not run")
	}
	if w.certificates != nobody && !w.certificatesHarmed() {
		w.seen["ends with every certificate checked"]++
		w.checkCertificatesAtEnd()
	}
}

// checkIdle: a settled set causes no writes, up to the time that it asked to be looked at again.
func (w *world) checkIdle() {
	w.settle()
	if w.stopped {
		return
	}
	if wait := w.recheck.Sub(w.now); wait > 0 && (w.thaw.IsZero() || w.thaw.After(w.recheck)) {
		w.now = w.now.Add(min(wait/2, day))
	}
	before, writes := w.annotations, w.writes
	w.pass()
	if w.writes > writes || !maps.Equal(before, w.annotations) {
		w.fail("a settled set caused a write")
	}
}
