package profile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/internal/profile/expr"
)

// What Kubernetes and Velero note on a PersistentVolumeClaim.
const (
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	boundAnnotation        = "pv.kubernetes.io/bind-completed"
	// matchedAnnotation is absent from a claim that named its volume itself.
	matchedAnnotation = "pv.kubernetes.io/bound-by-controller"
	restoredLabel     = "velero.io/restore-name"
)

// appliedTogether is how much older than its database a claim may be, and still be from the same sync.
const appliedTogether = time.Minute

// volumeUse is what a PersistentVolumeClaim is to a database.
type volumeUse int

const (
	unrelated volumeUse = iota
	// blank is a volume that was made for a pod which may never have been let through.
	blank
	// written is a volume that may hold the database's data.
	written
)

// Volume is one of a database's PersistentVolumeClaims.
type Volume struct {
	Name, ResourceVersion string
	// Mark is the value of its MarkAnnotation, or "".
	Mark string
}

// MarkAnnotation is the annotation by which a claim tells which material a database wrote its data
// with. One claim may serve several databases. Claims keep it for good, so it must not change.
func MarkAnnotation(database ID) string {
	return fmt.Sprintf("certlatch.io/data-%.6x", sha256.Sum256([]byte(database.withoutGroup())))
}

// Volumes picks the database's own from the claims of its namespace, in the order of their names.
func (d *Database) Volumes(claims []metav1.PartialObjectMetadata) []Volume {
	var volumes []Volume
	annotation := MarkAnnotation(d.ID())
	for claim := range d.claimsAmong(claims, false) {
		volumes = append(volumes, Volume{claim.Name, claim.ResourceVersion, claim.Annotations[annotation]})
	}
	slices.SortFunc(volumes, func(a, b Volume) int { return cmp.Compare(a.Name, b.Name) })
	return volumes
}

// MayOwn guesses, without the resource, whether a claim belongs to a database.
func MayOwn(database ID, claim metav1.Object) bool {
	name := database.Name()
	return strings.Contains(claim.GetName(), name) || claim.GetAnnotations()[MarkAnnotation(database)] != "" ||
		slices.Contains(slices.Collect(maps.Values(claim.GetLabels())), name)
}

// HasClaim reports whether a PersistentVolumeClaim is the database's, with or without data.
func (d *Database) HasClaim(claim metav1.Object) bool {
	return d.useOf(claim) != unrelated
}

// NamesClaims reports whether the name of a database is enough to recognise all of its claims. For
// the other kinds that takes the spec, which is gone once the resource is.
func (p *Profile) NamesClaims() bool { return !p.file.Volumes.NeedSpec }

// MayHaveLeft reports whether a claim looks like one of a database whose resource is gone. It errs
// towards yes.
func (p *Profile) MayHaveLeft(name string, claim metav1.Object) bool {
	switch {
	case p.Expect(claim.GetNamespace(), name).HasClaim(claim):
		return true
	case p.NamesClaims():
		return false
	case p.Operator != nil:
		return claim.GetLabels()[p.Operator.NameLabel] == name
	}
	// Any template may have made it.
	return regexp.MustCompile(`-` + regexp.QuoteMeta(name) + `-[0-9]+$`).MatchString(claim.GetName())
}

// claimsAmong yields the claims that belong to the database. runs is whether it has workloads.
func (d *Database) claimsAmong(
	claims []metav1.PartialObjectMetadata, runs bool,
) iter.Seq2[*metav1.PartialObjectMetadata, volumeUse] {
	annotation := MarkAnnotation(d.ID())
	return func(yield func(*metav1.PartialObjectMetadata, volumeUse) bool) {
		for i := range claims {
			claim := &claims[i]
			_, use := d.ownerOf(claim, runs)
			if claim.Annotations[annotation] != "" {
				use = written
			}
			if use != unrelated && claim.DeletionTimestamp == nil && !yield(claim, use) {
				return
			}
		}
	}
}

// mountedClaims names the claims that any pod volume under a value mounts for writing.
func mountedClaims(value any) (names []string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			names = append(names, mountedClaims(element)...)
		}
	case map[string]any:
		source, _ := value["persistentVolumeClaim"].(map[string]any)
		if name, _ := source["claimName"].(string); name != "" && source["readOnly"] != true {
			return []string{name}
		}
		for _, field := range value {
			names = append(names, mountedClaims(field)...)
		}
	}
	return names
}

// mountedVolume judges a claim that the pods name, and that has no mark. It comes from git beside
// the database, in any order, so its mere presence is no sign of data.
func (d *Database) mountedVolume(claim *metav1.PartialObjectMetadata, runs bool) volumeUse {
	bound := metav1.HasAnnotation(claim.ObjectMeta, boundAnnotation)
	switch {
	case metav1.HasLabel(claim.ObjectMeta, restoredLabel),
		bound && !metav1.HasAnnotation(claim.ObjectMeta, matchedAnnotation),
		bound && d.Resource.GetCreationTimestamp().Sub(claim.CreationTimestamp.Time) > appliedTogether,
		metav1.HasAnnotation(claim.ObjectMeta, selectedNodeAnnotation) && !runs:
		return written
	}
	return blank
}

// claim is a PersistentVolumeClaim.
type claim = metav1.Object

// claimRule recognises the claims of one database. It is data, since each database looks at every
// claim of its namespace.
type claimRule struct {
	labels   map[string][]string
	prefixes []string
}

func (d *Database) readClaimRule(f *expr.Frame) claimRule {
	volumes := d.Profile.file.Volumes
	rule := claimRule{map[string][]string{}, f.Texts(volumes.NamePrefixes)}
	for key, values := range volumes.Labels {
		rule.labels[key] = f.Texts(values)
	}
	if len(volumes.Labels) == 0 {
		rule.labels[d.Profile.Operator.NameLabel] = []string{d.Resource.GetName()}
	}
	return rule
}

// useOf takes any claim of an operator's database for written, since none is made while that is held.
func (d *Database) useOf(c claim) volumeUse {
	if volume := d.Profile.strategy.volume; volume != nil {
		return volume(d, c)
	}
	labels := c.GetLabels()
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(c.GetName(), prefix) }
	if !d.Profile.isOperators(labels) && slices.ContainsFunc(d.claims.prefixes, hasPrefix) {
		return written
	}
	for key, values := range d.claims.labels {
		if !slices.Contains(values, labels[key]) {
			return unrelated
		}
	}
	return written
}
