package oldplan

import (
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
	"github.com/certlatch/certlatch/pkg/pki"
)

// A change of CA takes three steps, for all of a set's Secrets together:
//
//	Trust   every list of CAs has the old root and the new
//	Switch  the certificates are replaced
//	Drop    the old root goes
//
// Each Secret follows the step that is in the store. The step advances once the pods have it all.

// trustLead is how long the step Trust takes for a set that has no pods to go by.
const trustLead = 24 * time.Hour

// mayPresent reports whether a certificate may be replaced by its successor now. If peers have yet
// to trust the successor's root, it joins the Secret to a rotation, and the caller adds that root.
// source says what the successor comes from.
func (d *decision) mayPresent(it *item, current, successor *pki.Bundle, source, why string) bool {
	if current == nil || !d.inUse() || pki.SameCA(current.Root(), successor.Root()) {
		return true
	}
	// An expired certificate is no use to anyone, so its successor waits for nobody.
	first, expired := v1alpha1.StepTrust, !d.now.Before(current.Expiry())
	if expired {
		first = v1alpha1.StepSwitch
	}
	next := store.Successor{Source: source, Root: fingerprint(successor.Root())}
	if !d.needsProof() || d.plan.Store.Rotation.Secrets[it.Name] != next {
		d.joinRotation(it, first, why, slices.Concat(current.Anchors(), successor.Anchors(), d.leftoverCAs(it, current, successor))...)
		d.plan.Store.Rotation.Secrets[it.Name] = next
	}
	return expired || d.plan.Store.Rotation.Step == v1alpha1.StepSwitch
}

// leftoverCAs returns the CAs that certlatch has added to a certificate's, and that its successor
// does not bring. One may be from a rotation whose store was lost, and so be known to nothing else.
func (d *decision) leftoverCAs(it *item, current, successor *pki.Bundle) []*x509.Certificate {
	allOurs := it.isGenerated() && it.record.History == ownership.Written
	return slices.DeleteFunc(slices.Clone(current.Trust), func(ca *x509.Certificate) bool {
		return successor.Trusts(ca) || (!allOurs && !d.isNamedFor(ca.Subject, d.Set.Name))
	})
}

// joinRotation adds CAs to the rotation. It begins one at a step, or takes it back to that step.
func (d *decision) joinRotation(it *item, step v1alpha1.RotationStep, why string, cas ...*x509.Certificate) {
	r := cmp.Or(d.plan.Store.Rotation, &store.Rotation{Secrets: map[string]store.Successor{}})
	if d.plan.Store.Rotation = r; r.Step != v1alpha1.StepTrust && r.Step != step {
		r.Why = "Secret " + it.Name + " " + why
		d.beginStep(step)
	}
	d.stepChanged, r.CAs = true, union(r.CAs, slices.Compact(slices.Sorted(slices.Values(fingerprints(cas)))))
}

// isStaged reports whether the item's successor from this source only waits for the step Switch.
func (d *decision) isStaged(it *item, source string) bool {
	r := d.plan.Store.Rotation
	return r != nil && r.Step == v1alpha1.StepTrust && r.Secrets[it.Name].Source == source
}

// staged is the result for a Secret that keeps its certificate through the step Trust.
func (d *decision) staged(current *pki.Bundle, source string) result {
	d.recheckAt(current.Expiry())
	if d.stagedUntil.IsZero() || current.Expiry().Before(d.stagedUntil) {
		d.stagedUntil = current.Expiry()
	}
	return warning(v1alpha1.ReasonIssuerPending, "%s replaces its certificate once the new root in ca.crt is trusted everywhere; see status.rotation. The present one is valid until %s",
		source, timestamp(current.Expiry()))
}

// needsProof reports whether the next step depends on what the pods have.
func (d *decision) needsProof() bool {
	r := d.plan.Store.Rotation
	return r != nil && r.Step != v1alpha1.StepDrop
}

// rotate ends the present step if nothing stands in the way. lack is what the pods still lack.
func (d *decision) rotate(lack string) *v1alpha1.RotationStatus {
	r := d.plan.Store.Rotation
	if r == nil {
		return nil
	}
	wait, token := d.obstacle(r, lack), ""
	if wait == "" {
		wait, token = d.awaitApproval(r)
	}
	switch {
	case wait != "":
	case r.Step == v1alpha1.StepTrust:
		d.beginStep(v1alpha1.StepSwitch)
		wait = settling
	case r.Step == v1alpha1.StepSwitch:
		d.beginStep(v1alpha1.StepDrop)
		wait = settling
	default:
		d.plan.Store.Rotation = nil
		d.plan.Events = append(d.plan.Events, Event{Reason: "Rotated", Message: "the change of CA is complete"})
		return nil
	}
	return &v1alpha1.RotationStatus{
		Step: r.Step, Since: metav1.NewTime(r.Since), OverrideToken: token,
		Message: fmt.Sprintf("%.*s", maxMessage, r.Why+". The step "+string(r.Step)+" waits, because "+wait),
	}
}

const settling = "its Secrets are being written"

func (d *decision) beginStep(step v1alpha1.RotationStep) {
	r := d.plan.Store.Rotation
	r.Step, r.Since, r.Count, d.stepChanged = step, d.now.UTC().Truncate(time.Second), r.Count+1, true
	d.plan.Events = append(d.plan.Events, Event{Reason: "Rotating", Message: r.Why + ": the step " + string(step) + " begins"})
}

func (d *decision) obstacle(r *store.Rotation, lack string) string {
	switch {
	case d.stepChanged || d.writesCertificates() || d.plan.TrustBundle != nil:
		return settling
	case !d.inUse():
		return ""
	case d.behind != "" && r.Step != v1alpha1.StepDrop:
		return "Secret " + d.behind + " has yet to get a certificate from its issuer; see its message"
	case r.Step == v1alpha1.StepDrop && d.plan.Store.Freeze != nil:
		return fmt.Sprintf("the Secrets are frozen until %s is ready", d.Database)
	case d.unpublished != "" && r.Step == v1alpha1.StepTrust:
		return d.unpublished
	}
	for _, name := range slices.Sorted(maps.Keys(r.Secrets)) {
		for _, reader := range d.readersOf(d.byName[name]) {
			if r.Step == v1alpha1.StepTrust && !slices.Contains(fingerprints(d.casOf(reader, d.current(reader.Name))), r.Secrets[name].Root) {
				return fmt.Sprintf("Secret %s verifies %s and lacks its new root; have its writer add that to %s", reader.Name, name, reader.trustKey())
			}
		}
	}
	return lack
}

func (d *decision) writesCertificates() bool {
	return slices.ContainsFunc(d.plan.Secrets, func(secret *corev1.Secret) bool {
		it := d.byName[secret.Name]
		return it != nil && (it.holdsPEM() || it.role == v1alpha1.RoleCA)
	})
}

// awaitApproval stands in for evidence that certlatch cannot have: of clients, and of members
// that it cannot see.
func (d *decision) awaitApproval(r *store.Rotation) (wait, token string) {
	token = fmt.Sprintf("t-%.6x", sha256.Sum256(fmt.Appendln(nil, r.Since.Unix(), r.Count, r.CAs)))
	manual := d.Set.Spec.Rotation != nil && d.Set.Spec.Rotation.Approval == v1alpha1.Manual
	switch db := d.Database; {
	case r.Step == v1alpha1.StepDrop || !d.inUse() || d.overridden(token):
		return "", ""
	case db != nil && db.Elsewhere() != "":
		wait = fmt.Sprintf("%s %s; once every member there has restarted on the present Secrets", db, db.Elsewhere())
	case r.Step == v1alpha1.StepTrust && manual:
		wait = "spec.rotation asks for an approval; once every client trusts the new root"
	case db != nil:
		return "", ""
	case r.Step == v1alpha1.StepSwitch:
		wait = "the set has no database whose pods could show that the old root is unused; once it is"
	default:
		at := r.Since.Add(min(trustLead, d.stagedUntil.Sub(r.Since)/2))
		if !d.now.Before(at) {
			return "", ""
		}
		d.recheckAt(at)
		wait = "the set has no database whose pods could show that the new root is trusted; wait until " + timestamp(at) + " or, once it is"
	}
	return fmt.Sprintf("%s, add {token: %s} to spec.overrides", wait, token), token
}

// readersOf returns the other Secrets by whose CAs the database accepts the item's present
// certificate. The item may be nil.
func (d *decision) readersOf(it *item) (readers []*item) {
	if it == nil || it.tls == nil {
		return nil
	}
	bundle := d.bundleOf(it)
	for _, entry := range d.Entries {
		other := d.byName[entry.Name]
		verifies := (it.isMember() && other.isMember()) || slices.Contains(it.tls.VerifiedBy, other.Name)
		if other != it && verifies && bundle != nil && slices.ContainsFunc(d.casOf(other, d.current(other.Name)), bundle.Root().Equal) {
			readers = append(readers, other)
		}
	}
	return readers
}

// rotationTrust returns the CAs of the rotation that the item needs to go on verifying other Secrets.
func (d *decision) rotationTrust(it *item) (cas []*x509.Certificate) {
	if !d.needsProof() {
		return nil
	}
	r := d.plan.Store.Rotation
	for _, name := range slices.Sorted(maps.Keys(r.Secrets)) {
		if other := d.byName[name]; slices.Contains(d.readersOf(other), it) {
			cas = append(cas, slices.DeleteFunc(d.casOf(other, d.current(name)), func(ca *x509.Certificate) bool { return !d.inRotation(ca) })...)
		}
	}
	return cas
}

func (d *decision) inRotation(ca *x509.Certificate) bool {
	r := d.plan.Store.Rotation
	return r != nil && slices.Contains(r.CAs, fingerprint(ca))
}

// isRetired reports whether a CA is to be dropped now.
func (d *decision) isRetired(ca *x509.Certificate) bool {
	return !d.needsProof() && d.inRotation(ca) && !d.isNeeded(ca)
}

// isNeeded reports whether any certificate of the set depends on a CA.
func (d *decision) isNeeded(ca *x509.Certificate) bool {
	return slices.ContainsFunc(d.Entries, func(entry Entry) bool {
		bundle := d.bundleOf(d.byName[entry.Name])
		return bundle != nil && slices.ContainsFunc(bundle.Anchors(), ca.Equal)
	})
}

// bundleOf returns the certificate that one of the set's Secrets has, or nil.
func (d *decision) bundleOf(it *item) *pki.Bundle { return d.bundleIn(it, d.current(it.Name)) }

func (d *decision) bundleIn(it *item, data map[string][]byte) *pki.Bundle {
	if it.tls == nil {
		return nil
	}
	opened, _ := d.asPEM(it, data)
	if opened == nil {
		return nil
	}
	lists, _ := d.anchorsOf(it, opened)
	bundle, _ := pki.Parse(withTrust(opened, lists[0].pem))
	return bundle
}

func fingerprint(certificate *x509.Certificate) string { return store.Fingerprint(certificate.Raw) }

func fingerprints(certificates []*x509.Certificate) []string {
	all := make([]string, len(certificates))
	for i, certificate := range certificates {
		all[i] = fingerprint(certificate)
	}
	return all
}
