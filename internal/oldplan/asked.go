package oldplan

import (
	"slices"
	"strings"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/store"
)

// maxAsked is how many requests a store remembers, so that going back in git repeats none.
const maxAsked = 32

// takeRequests marks as due whatever the set's annotations newly ask for.
func (d *decision) takeRequests() {
	// One built-in CA is succeeded at a time. A further request waits in its annotation.
	rotate := d.plan.Store.Previous == nil && (d.isAsked(v1alpha1.RotateAnnotation) || d.disownsAuthority())
	renew, redraw := d.isAsked(v1alpha1.RenewAnnotation), d.isAsked(v1alpha1.RotatePasswordsAnnotation)
	d.succeedAuthority(rotate)

	// Certificates follow a new CA in the set by themselves, and would otherwise be issued twice.
	shared := d.Set.Spec.Issuer != nil && d.Set.Spec.Issuer.CA != nil && d.byName[string(d.Set.Spec.Issuer.CA.Name)].isGenerated()
	for _, it := range d.byName {
		switch record := it.record; {
		case !it.isGenerated() || len(record.Data) == 0:
			record.Due = false
		case it.role == v1alpha1.RoleCA:
			record.Due = record.Due || rotate
		case it.tls != nil:
			record.Due = record.Due || renew || (rotate && !shared)
			// To ask for a new CA is to consent to the loss of the old one.
			record.Inherited = record.Inherited || (rotate && record.Issuer == "" && !signedBy(d.bundleOf(it), d.Authority))
		default:
			record.Due = (record.Due || redraw) && it.trust == nil && d.isNamedForNewPassword(it)
		}
	}
}

var requestAnnotations = []string{v1alpha1.RenewAnnotation, v1alpha1.RotateAnnotation, v1alpha1.RotatePasswordsAnnotation}

// isAsked reports whether an annotation has a value that it has not had before, and remembers it.
func (d *decision) isAsked(annotation string) bool {
	stored, digest := d.plan.Store, d.requestIn(annotation)
	if digest == "" || slices.Contains(stored.Asked, digest) {
		return false
	}
	if len(stored.Asked) >= maxAsked {
		oldest := slices.IndexFunc(stored.Asked, func(old string) bool {
			return !slices.ContainsFunc(requestAnnotations, func(present string) bool { return d.requestIn(present) == old })
		})
		stored.Asked = slices.Delete(stored.Asked, oldest, oldest+1)
	}
	stored.Asked = append(stored.Asked, digest)
	// An annotation that was left in git is no request to a store that is new, or older than it.
	return len(d.Store.Secrets) > 0 && !d.isNewcomer() && !d.wasMet(annotation)
}

// wasMet reports whether the set's status shows the annotation's present request as done.
func (d *decision) wasMet(annotation string) bool {
	return slices.ContainsFunc(d.Set.Status.Requests, func(r v1alpha1.RequestStatus) bool {
		return r.Annotation == annotation && r.Value == printable(d.Set.Annotations[annotation]) && len(r.Due) == 0
	})
}

// requestIn returns a digest of an annotation and its value, or "" if the set does not have it.
func (d *decision) requestIn(annotation string) string {
	value, present := d.Set.Annotations[annotation]
	if !present {
		return ""
	}
	return store.Fingerprint([]byte(annotation + "=" + value))
}

func (d *decision) requestStatuses() (statuses []v1alpha1.RequestStatus) {
	for _, annotation := range requestAnnotations {
		if !slices.Contains(d.plan.Store.Asked, d.requestIn(annotation)) {
			continue
		}
		status := v1alpha1.RequestStatus{Annotation: annotation, Value: printable(d.Set.Annotations[annotation])}
		for _, entry := range d.Entries {
			isPassword := !entry.holdsPEM() && entry.role != v1alpha1.RoleCA
			if d.byName[entry.Name].record.Due && isPassword == (annotation == v1alpha1.RotatePasswordsAnnotation) {
				status.Due = append(status.Due, entry.Name)
			}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func (d *decision) isNamedForNewPassword(it *item) bool {
	names, _, _ := strings.Cut(d.Set.Annotations[v1alpha1.RotatePasswordsAnnotation], "@")
	return slices.Contains(strings.Fields(strings.ReplaceAll(names, ",", " ")), it.Name)
}
