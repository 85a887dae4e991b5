package readers

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/share"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// A set that copies an object follows the readers of its copy itself, and says in its status which
// version they all have. So the giver needs to look at no pod of another namespace.

// heldCopy is one that a set keeps of a subject.
type heldCopy struct {
	set    *v1alpha1.SecretSet
	object reader.Object
}

// copiesOf returns those that it gives or has given, and those beside a Secret that the set writes.
func copiesOf(d *state.Draft, s *subject) (copies []heldCopy) {
	for _, set := range slices.Concat(d.Receivers, d.Others) {
		for _, request := range share.Requests(set) {
			if request.Namespace != d.Set.Namespace || request.Of != s.object {
				continue
			}
			isLocal := set.Namespace == d.Set.Namespace && s.secret != nil && s.secret.IsOurs() && !s.secret.IsCA()
			given := store.Copy{Of: s.object, Namespace: set.Namespace, Object: request.Copy}
			isGiven := isGranted(d, s, set.Namespace) && (s.mayOffer || slices.Contains(d.Store.Copies, given))
			isKnown := func(c heldCopy) bool { return c.String() == heldCopy{set, request.Copy}.String() }
			if (isLocal || isGiven) && !slices.ContainsFunc(copies, isKnown) {
				copies = append(copies, heldCopy{set, request.Copy})
			}
		}
	}
	slices.SortFunc(copies, func(a, b heldCopy) int { return cmp.Compare(a.String(), b.String()) })
	return copies
}

func isGranted(d *state.Draft, s *subject, namespace string) bool {
	return namespace != d.Set.Namespace && share.Consents(d.Set, s.object, namespace)
}

func (c heldCopy) String() string { return c.set.Namespace + "/" + c.object.Name() }

// behind returns the readers of a copy that lack the subject as it is, or else its set if that does.
func (c heldCopy) behind(d *state.Draft, s *subject) (statuses []v1alpha1.ReaderStatus) {
	if s.due == nil && share.StatusOf(c.set, c.object).LoadedVersion == s.live.ResourceVersion {
		return nil
	}
	for _, status := range c.set.Status.Readers {
		if slices.Contains(status.Objects, string(c.object)) {
			status.Objects = []string{string(s.object)}
			statuses = append(statuses, status)
		}
	}
	// A set beside this one may hold a password back on purpose, and says so itself.
	if len(statuses) > 0 || (c.set.Namespace == d.Set.Namespace && !s.hasCertificates()) {
		return statuses
	}
	since := later(s.history()[len(s.history())-1].Since, ownership.LastWrite(&s.live))
	v := patiently(d, since, v1alpha1.ReaderReloading,
		fmt.Sprintf("if this lasts, see certlatch status %s -n %s", c.set.Name, c.set.Namespace))
	l := lag{Workload: reader.Workload{Kind: "SecretSet", Name: c.set.Name}, since: since}
	l.oldest = map[reader.Object]int{s.object: 0}
	return []v1alpha1.ReaderStatus{l.status(c.set.Namespace, v)}
}

// rememberCopies returns the copies of a subject's certificates for the next store. It keeps one
// whose set has gone until no pod reads it, and returns those pods' workloads during a rotation.
func rememberCopies(d *state.Draft, s *subject, held []heldCopy) (copies []store.Copy, strays []v1alpha1.ReaderStatus) {
	for _, c := range held {
		if s.hasCertificates() && c.set.Namespace != d.Set.Namespace {
			copies = append(copies, store.Copy{Of: s.object, Namespace: c.set.Namespace, Object: c.object})
		}
	}
	for _, c := range d.Store.Copies {
		if c.Of != s.object || slices.Contains(copies, c) || !isGranted(d, s, c.Namespace) {
			continue
		}
		pods, wasRead := ptr.Deref(d.Readers, state.Readers{}).OfCopies[c.Namespace]
		pods = reader.Reading(pods, []reader.Object{c.Object})
		if len(pods) > 0 || !wasRead {
			copies = append(copies, c)
		}
		for _, pod := range pods {
			l := lag{Workload: pod.Workload, since: s.present().Since, oldest: map[reader.Object]int{s.object: 0}}
			strays = append(strays, l.status(c.Namespace, verdict{state: v1alpha1.ReaderBehind, advice: fmt.Sprintf(
				"no set keeps its copy, %s, up to date; apply that set again, or take the namespace out of shareWith",
				c.Object)}))
		}
	}
	slices.SortFunc(copies, func(a, b store.Copy) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Object, b.Object))
	})
	return copies, strays
}

// sharingOf returns nil if there is nothing to tell. isLoaded is whether all that read the subject have it.
func sharingOf(d *state.Draft, s *subject, held []heldCopy, isLoaded bool) *v1alpha1.Sharing {
	const maxCopies = 64
	var sharing v1alpha1.Sharing
	for _, c := range held[:min(len(held), maxCopies)] {
		sharing.Copies = append(sharing.Copies, c.String())
	}
	switch {
	case s.mayOffer && s.write != nil:
		sharing.OfferedVersion = share.StatusOf(d.Set, s.object).OfferedVersion
	case s.mayOffer:
		sharing.OfferedVersion = s.live.ResourceVersion
	}
	if s.mayOffer || len(held) > 0 {
		sharing.RestartObstacle = s.obstacle
	}
	if isLoaded && s.write == nil {
		sharing.LoadedVersion = s.copied
	}
	if reflect.ValueOf(sharing).IsZero() {
		return nil
	}
	return &sharing
}
