// Package trigger reads the annotations by which a user asks for new certificates, a new CA or new
// passwords. Each value of an annotation acts once.
package trigger

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/custody"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/store"
)

// maxSeen is how many values a store remembers, so that going back in git repeats none.
const maxSeen = 32

var annotations = []string{v1alpha1.RenewAnnotation, v1alpha1.RotateAnnotation, v1alpha1.RotatePasswordsAnnotation}

// Asked is what the set's annotations newly ask for.
type Asked struct {
	Certificates, CA, Passwords bool
	// Seen is for the store's Asked.
	Seen []string
}

// Read compares the annotations with those that the store has seen.
func Read(snap *state.Snapshot) Asked {
	asked := Asked{Seen: slices.Clone(snap.Store.Asked)}
	// One built-in CA is succeeded at a time. A further request waits in its annotation.
	if snap.Store.Previous == nil {
		asked.CA = isNew(snap, v1alpha1.RotateAnnotation) || custody.NeedsOwnCA(snap)
		asked.Seen = withSeen(snap, asked.Seen, v1alpha1.RotateAnnotation)
	}
	asked.Certificates = isNew(snap, v1alpha1.RenewAnnotation)
	asked.Seen = withSeen(snap, asked.Seen, v1alpha1.RenewAnnotation)
	asked.Passwords = isNew(snap, v1alpha1.RotatePasswordsAnnotation)
	asked.Seen = withSeen(snap, asked.Seen, v1alpha1.RotatePasswordsAnnotation)
	return asked
}

// isNew reports whether an annotation has a value that it has not had before. One that was left in
// git is no request to a store that is new, or older than it.
func isNew(snap *state.Snapshot, annotation string) bool {
	digest, present := digestOf(snap.Set, annotation)
	wasMet := slices.ContainsFunc(snap.Set.Status.Requests, func(r v1alpha1.RequestStatus) bool {
		return r.Annotation == annotation &&
			r.Value == state.Printable(snap.Set.Annotations[annotation]) && len(r.Due) == 0
	})
	return present && !slices.Contains(snap.Store.Asked, digest) && !wasMet &&
		len(snap.Store.Secrets) > 0 && !custody.IsNewSet(snap)
}

// withSeen adds an annotation's value. To make room it drops the oldest that no annotation has.
func withSeen(snap *state.Snapshot, seen []string, annotation string) []string {
	digest, present := digestOf(snap.Set, annotation)
	if !present || slices.Contains(seen, digest) {
		return seen
	}
	if len(seen) >= maxSeen {
		current := sets.New[string]()
		for _, annotation := range annotations {
			digest, _ := digestOf(snap.Set, annotation)
			current.Insert(digest)
		}
		oldest := slices.IndexFunc(seen, func(digest string) bool { return !current.Has(digest) })
		seen = slices.Delete(seen, oldest, oldest+1)
	}
	return append(seen, digest)
}

func digestOf(set *v1alpha1.SecretSet, annotation string) (digest string, present bool) {
	value, present := set.Annotations[annotation]
	if !present {
		return "", false
	}
	return store.Fingerprint([]byte(annotation + "=" + value)), true
}

// MarkDue notes in each record whether it is to be made anew. That lasts until it has been.
func (a Asked) MarkDue(d *state.Draft) {
	// Certificates follow a new CA in the set by themselves, and would otherwise be issued twice.
	followsOwnCA := d.Secret(d.Issuer.CA).IsGenerated()
	names, _, _ := strings.Cut(d.Set.Annotations[v1alpha1.RotatePasswordsAnnotation], "@")
	withPasswords := strings.Fields(strings.ReplaceAll(names, ",", " "))
	for _, s := range d.All {
		switch record := s.Record; {
		case !s.IsGenerated() || !s.HasStoredData():
			record.Due = false
		case s.IsCA():
			record.Due = record.Due || a.CA
		case s.TLS != nil:
			record.Due = record.Due || a.Certificates || (a.CA && !followsOwnCA)
			// To ask for a new CA is to consent to the loss of the old one.
			record.Inherited = record.Inherited || (a.CA && record.Issuer == "" && !d.Authority.Signed(d.BundleOf(s)))
		default:
			record.Due = (record.Due || a.Passwords) && s.Trust == nil && slices.Contains(withPasswords, s.Name)
		}
	}
}

// Statuses says of each annotation that has been seen which Secrets are still due.
func Statuses(d *state.Draft) (statuses []v1alpha1.RequestStatus) {
	for _, annotation := range annotations {
		if digest, _ := digestOf(d.Set, annotation); !slices.Contains(d.Next.Asked, digest) {
			continue
		}
		status := v1alpha1.RequestStatus{Annotation: annotation, Value: state.Printable(d.Set.Annotations[annotation])}
		for _, s := range d.All {
			isPassword := !s.HasPEM() && !s.IsCA()
			if s.Record.Due && isPassword == (annotation == v1alpha1.RotatePasswordsAnnotation) {
				status.Due = append(status.Due, s.Name)
			}
		}
		statuses = append(statuses, status)
	}
	return statuses
}
