package sweep

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// The kinds of obstacle that are neither a database nor a workload.
const (
	SetKind    = "SecretSet"
	ClaimKind  = "PersistentVolumeClaim"
	VolumeKind = "PersistentVolume"
)

const unneeded = "; delete it once it is not needed"

func (m material) serves(database string) bool {
	return slices.ContainsFunc(m.dependents, func(d store.Dependent) bool { return d.Database == database })
}

// claimant finds a set that may yet inherit the store.
func (f *Facts) claimant(m material) *Obstacle {
	for i := range f.Sets {
		set := &f.Sets[i]
		if database := profile.Of(set); m.serves(database) {
			return &Obstacle{SetKind, set.Name, "is for " + database + " too" + unneeded}
		}
		for _, entry := range set.Spec.Secrets {
			name := string(entry.Name)
			record, secret := f.Store.Content.Secrets[name], f.Secrets[name]
			writes := entry.Source == v1alpha1.SourceGenerate || entry.From != nil
			if writes && record != nil && record.History.Ours() && (secret == nil || m.marks(secret)) {
				return &Obstacle{SetKind, set.Name, "is to write Secret " + name + unneeded}
			}
		}
	}
	return nil
}

func (f *Facts) database(m material) *Obstacle {
	for _, db := range f.Databases {
		if m.serves(db.String()) {
			return &Obstacle{db.Profile.Kind, db.Resource.GetName(), "exists" + unneeded}
		}
		if at := slices.IndexFunc(m.names, db.Reads); at >= 0 {
			return &Obstacle{db.Profile.Kind, db.Resource.GetName(), "reads Secret " + m.names[at] + unneeded}
		}
	}
	return nil
}

func (f *Facts) workload(m material) *Obstacle {
	for _, w := range f.Workloads {
		if at := slices.IndexFunc(w.parents, m.serves); at >= 0 {
			return &Obstacle{w.kind, w.name, "belongs to " + w.parents[at] + unneeded}
		}
		if at := slices.IndexFunc(m.names, w.secrets.Has); at >= 0 {
			return &Obstacle{w.kind, w.name, "reads Secret " + m.names[at] + unneeded}
		}
		if m.trustBundle != nil && w.configMaps.Has(m.trustBundle.Name) {
			return &Obstacle{w.kind, w.name, "reads ConfigMap " + m.trustBundle.Name + unneeded}
		}
	}
	return nil
}

// claim counts one that is being deleted, since its data is there until it is gone.
func (f *Facts) claim(m material) *Obstacle {
	for i := range f.Claims {
		claim := &f.Claims[i]
		if why := f.holdsData(m, claim); why != "" {
			return &Obstacle{ClaimKind, claim.Name, why + unneeded}
		}
	}
	return nil
}

// volume finds one that has outlived its claim, as under the reclaim policy Retain.
func (f *Facts) volume(m material) *Obstacle {
	for _, volume := range f.Volumes {
		if slices.ContainsFunc(f.Claims, func(claim metav1.PartialObjectMetadata) bool { return claim.Name == volume.Claim }) {
			continue
		}
		if why := cmp.Or(f.holdsData(m, &metav1.ObjectMeta{Name: volume.Claim}), m.namesake(volume.Claim)); why != "" {
			return &Obstacle{VolumeKind, volume.Name, fmt.Sprintf("had the claim %s, and %s%s", volume.Claim, why, unneeded)}
		}
	}
	return nil
}

// namesake stands in for the labels that went with a claim: every operator puts the database's name
// in those of its claims. It answers as holdsData does.
func (m material) namesake(claim string) string {
	for _, d := range m.dependents {
		if strings.Contains("-"+claim+"-", "-"+path.Base(d.Database)+"-") {
			return "may have data of " + d.Database
		}
	}
	return ""
}

// holdsData says why a claim may hold data that depends on the material, or returns "".
func (f *Facts) holdsData(m material, claim metav1.Object) string {
	for _, d := range m.dependents {
		if slices.Contains(d.Volumes, claim.GetName()) || isMarked(claim, d.Database) {
			return "has data of " + d.Database
		}
	}
	if f.isAnothers(m, claim) {
		return ""
	}
	for _, d := range m.dependents {
		if p, name := profile.Parse(d.Database); p != nil && p.MayHaveLeft(name, claim) {
			return "may have data of " + d.Database
		}
	}
	if !f.knowsClaims() {
		return "is used by nothing, and the store cannot rule out that its data depends on the material"
	}
	return ""
}

// knowsClaims reports whether the claims that the material served can be told from all others.
// They cannot if the set had no database, named the wrong one, or is older than the record of claims.
func (f *Facts) knowsClaims() bool {
	dependents := f.Store.Content.Dependents
	return len(dependents) > 0 && !slices.ContainsFunc(dependents, func(d store.Dependent) bool {
		p, _ := profile.Parse(d.Database)
		return len(d.Volumes) == 0 && (p == nil || !p.NamesClaims())
	})
}

// isAnothers reports whether a claim belongs to something that has no need of the material. No
// database or workload that has is left by now.
func (f *Facts) isAnothers(m material, claim metav1.Object) bool {
	return slices.ContainsFunc(f.Workloads, func(w Workload) bool { return w.claims.Has(claim.GetName()) }) ||
		slices.ContainsFunc(f.Databases, func(db *profile.Database) bool { return db.HasClaim(claim) }) ||
		slices.ContainsFunc(f.Served, func(database string) bool { return !m.serves(database) && isMarked(claim, database) })
}

func isMarked(claim metav1.Object, database string) bool {
	_, marked := claim.GetAnnotations()[profile.MarkAnnotation(database)]
	return marked
}
