package profile

import (
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Parse returns the profile and the name of a database that is given as Kind/name. The profile is
// nil if none covers the kind.
func Parse(database string) (*Profile, string) {
	kind, name, _ := strings.Cut(database, "/")
	for _, p := range All() {
		if p.Kind == kind {
			return p, name
		}
	}
	return nil, name
}

// HasClaim reports whether a PersistentVolumeClaim is the database's, with or without data.
func (d *Database) HasClaim(claim metav1.Object) bool {
	return d.Profile.volume(d, claim) != unrelated
}

// NamesClaims reports whether the name of a database is enough to recognise all of its claims. For
// the other kinds that takes the spec, which goes with the resource.
func (p *Profile) NamesClaims() bool {
	return p != statefulSet && p != cassandra && p != k8ssandra
}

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
