package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan"
	"github.com/certlatch/certlatch/pkg/store"
)

// isOpen reads the Namespace as the gate's policies do.
func (w *world) isOpen() bool {
	return w.database != nil && slices.Contains(strings.Split(w.annotations["certlatch.io/released"], ","), w.kind+"/db/"+string(w.database.GetUID()))
}

// checkGate: a release is one-way, and only a set's release or a database that runs opens the gate.
func (w *world) checkGate(wasOpen bool) {
	if w.database == nil {
		return
	}
	runs := len(w.pods) > 0 || len(w.workloads()) > 0
	switch open := w.isOpen(); {
	case !open && (wasOpen || runs):
		w.fail("the gate closed on a database that was released")
	case open && !wasOpen && !runs && w.released != w.database.GetUID():
		w.fail("the gate opened without a release")
	}
}

// checkStore comes before the store is written, which is when material is drawn and a release made.
func (w *world) checkStore(decided *plan.Plan) {
	before, after := w.stored(), decided.Store
	if after.Released != before.Released && after.Released != "" {
		w.checkRelease()
		w.released = after.Released
	}
	for _, n := range w.needs() {
		if record := after.Secrets[n.name]; record != nil && len(record.Data[n.key]) > 0 && !w.known[string(record.Data[n.key])] {
			w.checkDraw(n, before.Secrets[n.name])
			w.known[string(record.Data[n.key])], w.drawn[string(record.Data[n.key])] = true, true
		}
	}
	if ca := after.Authority; ca != nil && !w.known[keyLine(ca.Key)] {
		w.checkNewAuthority(before.Authority)
		w.known[keyLine(ca.Key)] = true
	}
	if r := after.Rotation; r != nil && (before.Rotation == nil || before.Rotation.Step != r.Step) {
		w.seen["rotations that reached "+string(r.Step)]++
		w.steps++
		// A store that was lost takes the rotation up where the Secrets are.
		resumed := before.Rotation == nil && w.harmed
		if r.Step == v1alpha1.StepSwitch && !resumed && w.approval == v1alpha1.Manual && w.hasValidPod() && !w.spend(approval) {
			w.fail("the step Switch began without an approval")
		}
	}
}

// hasValidPod is false once every pod's certificate has expired, and nothing is left to protect.
func (w *world) hasValidPod() bool {
	return slices.ContainsFunc(w.pods, func(p pod) bool {
		return !slices.ContainsFunc(p.identities, func(id *identity) bool { return !w.now.Before(id.leaf.NotAfter) })
	})
}

// checkRelease: every Secret is right, and nothing that certlatch drew meets data from before it.
func (w *world) checkRelease() {
	if w.isOpen() {
		return
	}
	w.seen["releases"]++
	for _, n := range w.needs() {
		if !w.isRight(n, w.data(n.name)) {
			w.fail("the database was released although %s is missing or wrong", n.name)
		}
		value := string(w.data(n.name)[n.key])
		if w.volume != nil && w.drawn[value] && value != w.volume.values[n.name] && !w.consented[n.name] {
			w.fail("the database was released on a value of %s that its volume does not know", n.name)
		}
	}
}

// checkDraw: nothing is generated unless the spec says so, and nothing twice.
func (w *world) checkDraw(n need, before *store.Record) {
	w.seen["passwords and keys drawn"]++
	switch {
	case n.provider != generated && !w.adopted[n.name]:
		w.fail("a value was drawn for %s, which is %s", n.name, n.provider)
	case w.spend(n.name):
	case before != nil && len(before.Data[n.key]) > 0, len(w.data(n.name)[n.key]) > 0:
		w.fail("%s was drawn again while its value still existed", n.name)
	case w.seesData():
		w.fail("%s was drawn for a database that has data", n.name)
	}
}

// seesData reports whether the cluster shows data. Only a StatefulSet itself says which claims are its own.
func (w *world) seesData() bool {
	return len(w.pods) > 0 || (w.volume != nil && (w.kind == percona || w.database != nil))
}

// checkNewAuthority: a CA is drawn only for certificates that need one, and replaced only for a cause.
func (w *world) checkNewAuthority(before *store.Authority) {
	w.seen["CAs drawn"]++
	switch {
	case w.set.Spec.Issuer != nil || (w.certificates != generated && len(w.adopted) == 0):
		w.fail("a CA was drawn although nothing is to be signed with it")
	case before != nil:
		ca := certificates(before.Certificate)[0]
		if aging := w.now.Sub(ca.NotBefore) > ca.NotAfter.Sub(w.now); !aging && !w.spend(storeName) {
			w.fail("the CA was replaced without a cause")
		}
	case w.adopted["db-tls"] || w.adopted["db-ssl"]:
	case slices.ContainsFunc(w.pods, func(p pod) bool { return slices.ContainsFunc(p.identities, isBuiltIn) && !p.excused }) && !w.spend(storeName):
		w.fail("a CA was drawn while pods depend on one that is lost")
	}
}

func isBuiltIn(id *identity) bool { return slices.Contains(id.leaf.Issuer.Organization, "certlatch") }

// checkDelivery: a Secret has one writer, and an encryption key never changes.
func (w *world) checkDelivery(secret *corev1.Secret) {
	n, isNeeded := w.need(secret.Name)
	live := w.secrets[secret.Name]
	if !isNeeded || (n.provider == external && !w.adopted[n.name]) ||
		(live != nil && live.Annotations[v1alpha1.OwnerAnnotation] == string(v1alpha1.OwnerExternal)) {
		w.fail("certlatch wrote %s, which someone else issues", secret.Name)
	}
	if n.content == certificate {
		w.checkRenewal(n, secret.Data)
		return
	}
	value, held := secret.Data[n.key], w.data(n.name)[n.key]
	if len(value) > 0 && !w.known[string(value)] {
		w.fail("%s was given a value that is not in the store", n.name)
	}
	provisional := w.ranAhead && n.provider == copied && len(w.pods) == 0
	kept := w.usurped && slices.ContainsFunc(w.stored().Secrets[n.name].Displaced, func(d store.Displaced) bool { return bytes.Equal(d.Data[n.key], held) })
	if n.content == encryptionKey && !provisional && !kept && w.volume != nil && string(held) == w.volume.values[n.name] && !bytes.Equal(value, held) {
		w.fail("the key that the data is encrypted with was overwritten")
	}
}

// checkRenewal: a CA does not sign a successor to its own certificate early, unless for a cause.
func (w *world) checkRenewal(n need, content data) {
	before, after := w.load(w.data(n.name)), w.load(content)
	if after == nil && !w.harmed {
		w.fail("%s was given a certificate that does not verify", n.name)
	}
	if n.provider != generated || w.harmed || before == nil || before.leaf.Equal(after.leaf) || !bytes.Equal(before.leaf.AuthorityKeyId, after.leaf.AuthorityKeyId) {
		return
	}
	w.seen["renewals"]++
	if early := w.now.Sub(before.leaf.NotBefore) < before.leaf.NotAfter.Sub(w.now); early && !w.spend(n.name) {
		w.fail("%s was renewed without a cause", n.name)
	}
}

// checkRestart: pods are restarted once for a change, and never for none.
func (w *world) checkRestart(revision string) {
	w.seen["restarts asked for"]++
	delivered := w.delivered()
	again := slices.EqualFunc(w.rolled, delivered, (*identity).same) && !slices.ContainsFunc(w.pods, func(p pod) bool { return !p.has(delivered) })
	if w.template()["certlatch.io/revision"] == revision || (again && !w.harmed && w.certificates != external) {
		w.fail("the pods were restarted again for the same certificates")
	}
	w.rolled = delivered
	w.rolls++
}

func (p pod) has(delivered []*identity) bool {
	return slices.EqualFunc(p.identities, delivered, (*identity).same)
}

// checkTrust: a pod that starts and every other accept each other, unless a certificate has expired.
func (w *world) checkTrust(started int) {
	for i, other := range w.pods {
		if i == started || other.excused || w.pods[started].excused {
			continue
		}
		for at, ours := range w.pods[started].identities {
			theirs := other.identities[at]
			if ours == theirs || w.now.After(theirs.leaf.NotAfter) {
				continue
			}
			w.seen["handshakes between pods with different Secrets"]++
			if err := ours.accepts(theirs, w.now); err != nil {
				w.fail("pod %d has started and refuses pod %d: %v", started, i, err)
			}
			if err := theirs.accepts(ours, w.now); err != nil {
				w.fail("pod %d has started and is refused by pod %d: %v", started, i, err)
			}
			if w.bundle == nil || w.harmed {
				continue
			}
			client := &identity{roots: certificates([]byte(w.bundle.Data["ca.crt"]))}
			if err := errors.Join(client.accepts(ours, w.now), client.accepts(theirs, w.now)); err != nil {
				w.fail("a client with the trust bundle refuses a pod: %v", err)
			}
		}
	}
}

// checkReport: every wait explains itself, and never with a secret value.
func (w *world) checkReport(decided *plan.Plan) {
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
	if meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionInUse) && slices.ContainsFunc(w.pods, func(p pod) bool { return !p.excused && !p.has(w.delivered()) }) {
		w.fail("InUse is true although a pod has other certificates")
	}
	if status.Rotation != nil && status.Rotation.Message == "" {
		w.fail("the rotation waits without a message")
	}
	report := string(must(json.Marshal(status))) + string(must(json.Marshal(decided.Events)))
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
}

// checkEnd: with everything applied the database runs, and unless harm was done no person is needed.
// It took one roll for each step of a rotation, one for what was pending, and one to start.
func (w *world) checkEnd(rolls, steps int) {
	if rolls > steps+2 {
		w.fail("the pods were rolled %d times, for %d steps of a rotation", rolls, steps)
	}
	if w.harmed {
		return
	}
	w.seen["histories mended with no harm done"]++
	if !meta.IsStatusConditionTrue(w.set.Status.Conditions, v1alpha1.ConditionReady) || len(w.pods) != replicas {
		w.fail("everything is applied, and the database does not run")
	}
	delivered := w.delivered()
	issuers := map[string]bool{}
	for _, id := range delivered {
		issuers[string(id.leaf.AuthorityKeyId)] = true
	}
	if w.set.Status.Rotation != nil || slices.ContainsFunc(delivered, func(id *identity) bool { return len(id.roots) > len(issuers) }) {
		w.fail("everything is applied, and an old root is still trusted")
	}
	if slices.ContainsFunc(w.pods, func(p pod) bool { return !p.has(delivered) }) {
		w.fail("everything is applied, and a pod still has old certificates")
	}
}

// checkIdle: a settled set causes no writes, up to the time that it asked to be looked at again.
func (w *world) checkIdle() {
	if w.settle(); w.stopped {
		return
	}
	if wait := w.recheck.Sub(w.now); wait > 0 {
		w.now = w.now.Add(min(wait/2, day))
	}
	before, writes, db := w.annotations, w.writes, w.readDatabase()
	w.annotate(db)
	if w.reconcile(db); w.writes > writes || !maps.Equal(before, w.annotations) {
		w.fail("a settled set caused a write")
	}
}
