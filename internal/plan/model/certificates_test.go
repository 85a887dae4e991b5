package model

import (
	"bytes"
	"crypto/x509"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// These checks are of certificates: nobody is cut off, and nothing is replaced or restarted without a cause.

// excuseTrust lets the pods that run now disagree with later ones.
func (w *world) excuseTrust() {
	w.excuseApplications()
	for i := range w.pods {
		w.pods[i].excused = true
	}
}

func (w *world) excuseRoots() {
	for _, id := range w.delivered() {
		if id != nil {
			w.unexplained = slices.Concat(w.unexplained, id.roots)
		}
	}
}

// noteUninvited notes that others have put a certificate where the pods read it.
func (w *world) noteUninvited(n need) {
	if n.content == certificate {
		w.noteUninvitedContent(n, w.data(n.name))
	}
}

func (w *world) noteUninvitedContent(n need, content data) {
	if id := w.load(n, content); id != nil {
		w.uninvited[string(id.leaf.Raw)] = true
	}
	w.excuseTrust()
}

func (w *world) tainted() bool {
	return slices.ContainsFunc(w.delivered(), func(id *identity) bool { return id == nil || w.uninvited[string(id.leaf.Raw)] })
}

// hasValidPod is false once every pod's certificate has expired, and nothing is left to protect.
func (w *world) hasValidPod() bool {
	return slices.ContainsFunc(w.pods, func(p pod) bool {
		return !slices.ContainsFunc(p.identities, func(id *identity) bool { return !w.now.Before(id.leaf.NotAfter) })
	})
}

// checkRotation: with manual approval, no certificate is switched without one.
func (w *world) checkRotation(set *v1alpha1.SecretSet, before, after *store.Rotation) {
	if after == nil || (before != nil && before.Step == after.Step) {
		return
	}
	w.seen["rotations that reached "+string(after.Step)]++
	w.steps++
	if after.Step == v1alpha1.StepTrust {
		w.unexplained = nil
	}
	if after.Step == v1alpha1.StepDrop && slices.ContainsFunc(w.all, func(n need) bool {
		provider, _ := providerIn(set, n.name)
		return n.content == certificate && provider == external
	}) {
		w.excuseRoots()
	}
	// A store that was lost takes the rotation up where the Secrets are.
	resumed := before == nil && (w.certificatesHarmed() || !w.isRemembered(w.all[0]))
	if after.Step == v1alpha1.StepSwitch && !resumed && w.isForDatabase(set) && w.approval == v1alpha1.Manual && w.hasValidPod() && !w.spend(approval) {
		w.fail("the step Switch began without an approval")
	}
}

// checkNewAuthority: a CA is generated only for certificates that need one, and replaced only for a cause.
func (w *world) checkNewAuthority(set *v1alpha1.SecretSet, before *store.Authority) {
	w.seen["CAs generated"]++
	isAdopted := slices.ContainsFunc(w.all, func(n need) bool { return n.content == certificate && w.adopted[n.name] })
	signs := slices.ContainsFunc(w.all, func(n need) bool {
		provider, _ := providerIn(set, n.name)
		return n.content == certificate && provider == generated
	})
	isInUse := slices.ContainsFunc(w.pods, func(p pod) bool { return slices.ContainsFunc(p.identities, isBuiltIn) && !p.excused })
	switch {
	case before == nil && (set.Spec.Issuer != nil || (!signs && !isAdopted)):
		w.fail("a CA was generated although nothing is to be signed with it")
	case before != nil:
		if slices.ContainsFunc(w.all, func(n need) bool {
			return n.content == certificate && n.provider == generated && w.git.edits[n.name] != ""
		}) {
			// The old CA's key is kept only for certificates that the set generates.
			w.harm(w.all[0])
		}
		ca := certificates(before.Certificate)[0]
		if aging := w.now.Sub(ca.NotBefore) > ca.NotAfter.Sub(w.now); !aging && !w.spend(newCA) {
			w.fail("the CA was replaced without a cause")
		}
	case isInUse && !isAdopted && w.isForDatabase(set) && w.showsWorkload() && !w.spend(newCA):
		w.fail("a CA was generated while pods depend on one that is lost")
	}
}

// checkCertificate comes before certlatch writes one. It verifies, and its CA has not signed a
// successor to its own certificate early, unless for a cause.
func (w *world) checkCertificate(set *v1alpha1.SecretSet, n need, content data) {
	if n.inStores && content["keystore"] == nil && w.data(n.name)["keystore"] == nil && w.harmed[n.name] {
		// The passwords of its stores are lost, so it has only what its source has.
		n.inStores = false
	}
	before, after := w.load(n, w.data(n.name)), w.load(n, content)
	if after == nil {
		// Only what a person has adopted may be broken.
		if !w.adopted[n.name] || !w.harmed[n.name] {
			w.fail("%s was given a certificate that does not verify", n.name)
		}
		return
	}
	if before.same(after) {
		return
	}
	if blind := !w.seesData(set) && !w.isRemembered(n); blind || (!w.isForDatabase(set) && w.retargeted) {
		// The set has no way to know of the pods, or has been told that they are not its own.
		w.noteUninvitedContent(n, content)
		w.harm(n)
	}
	provider, _ := providerIn(set, n.name)
	if provider != generated || w.harmed[n.name] || before == nil || before.leaf.Equal(after.leaf) || !bytes.Equal(before.leaf.AuthorityKeyId, after.leaf.AuthorityKeyId) {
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
	if w.revision() == revision || (again && !w.approved && !w.certificatesHarmed() && w.certificates != external) {
		w.fail("the pods were restarted again for the same certificates")
	}
	w.rolled, w.approved = delivered, false
	w.rolls++
}

// isStale reports whether a pod has other certificates than the Secrets. Percona's pods are known by
// their annotations, which mislead if a pod started on Secrets that were later put back. A pod that
// reloads shows nothing, and follows the Secrets by itself.
func (w *world) isStale(p pod) bool {
	misleads := w.certificatesHarmed() && ((w.kind == percona && (p.started.After(p.created) || w.outdated)) || (w.kind.reloads && w.outdated))
	return !p.excused && !p.unseen && !misleads && !p.has(w.delivered())
}

// checkTrust: a pod that starts and every other accept each other, unless a certificate has expired.
func (w *world) checkTrust(started int) {
	for i, other := range w.pods {
		if i == started || other.excused || w.pods[started].excused {
			continue
		}
		for at, ours := range w.pods[started].identities {
			if theirs := other.identities[at]; ours != theirs && !w.now.After(theirs.leaf.NotAfter) {
				w.checkHandshake(ours, theirs)
			}
		}
	}
}

func (w *world) checkHandshake(ours, theirs *identity) {
	w.seen["handshakes between pods with different Secrets"]++
	if !ours.servesOnly {
		if err := errors.Join(ours.accepts(theirs, w.now), theirs.accepts(ours, w.now)); err != nil {
			w.fail("a pod has started, and it and another do not accept each other: %v", err)
		}
	}
	if w.bundle == nil || w.certificatesHarmed() {
		return
	}
	client := &identity{roots: certificates([]byte(w.bundle.Data["ca.crt"]))}
	if err := errors.Join(client.accepts(ours, w.now), client.accepts(theirs, w.now)); err != nil {
		w.fail("a client with the trust bundle refuses a pod: %v", err)
	}
}

// checkCertificatesAtEnd: every rotation is over, and every pod has its outcome.
func (w *world) checkCertificatesAtEnd() {
	owners := map[v1alpha1.Owner]bool{}
	for _, n := range w.all {
		if n.content == certificate {
			owners[statusOf(w.set(), n).Owner] = true
		}
	}
	if owners[v1alpha1.OwnerExternal] && (w.certificates != external || len(owners) > 1) {
		// Only its new writer can add a root to a Secret that was handed over, or take one out.
		return
	}
	delivered := w.delivered()
	if w.set().Status.Rotation != nil {
		w.fail("everything is applied, and a rotation has not ended")
	}
	for i, id := range delivered {
		if err := id.leaf.VerifyHostname("db-rs0-0" + memberNames[1:]); err != nil {
			w.fail("everything is applied, and a certificate lacks a name: %v", err)
		}
		// A Secret is adopted as it is, with whatever it trusts.
		if !w.adopted[w.all[i].name] && slices.ContainsFunc(id.roots, func(root *x509.Certificate) bool {
			return !slices.ContainsFunc(w.unexplained, root.Equal) && !slices.ContainsFunc(delivered, func(other *identity) bool { return other.isFrom(root) })
		}) {
			w.fail("everything is applied, and a root that no certificate needs is still trusted")
		}
	}
	if slices.ContainsFunc(w.pods, func(p pod) bool { return !p.has(delivered) }) {
		w.fail("everything is applied, and a pod still has old certificates")
	}
}

// allowRestart consents to a restart that certlatch will not start by itself.
func (w *world) allowRestart() (allowed bool) {
	inUse := meta.FindStatusCondition(w.set().Status.Conditions, v1alpha1.ConditionInUse)
	if inUse == nil || inUse.Reason != v1alpha1.ReasonConsentNeeded {
		return false
	}
	if !w.outdated && !slices.ContainsFunc(w.pods, func(p pod) bool { return p.excused }) {
		w.fail("a restart waits for consent, although nobody has swapped a CA")
	}
	for _, n := range w.all {
		if n.content == certificate && w.override(statusOf(w.set(), n).OverrideToken) {
			w.seen["restarts that waited for consent"]++
			w.grant(newCA)
			allowed = true
		}
	}
	return allowed
}
