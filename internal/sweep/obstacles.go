package sweep

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/store"
)

// Two values of Obstacle.Kind.
const (
	SetKind   = "SecretSet"
	ClaimKind = "PersistentVolumeClaim"
)

func obstacle(kind, name, cause string) *Obstacle {
	return &Obstacle{kind, name, cause + "; delete it once it is not needed"}
}

func (m material) serves(database profile.ID) bool {
	return slices.ContainsFunc(m.dependents, func(d store.Dependent) bool { return d.Database == database })
}

// successor finds a set that may yet inherit the store.
func (f *Facts) successor(m material) *Obstacle {
	for i := range f.Sets {
		set := &f.Sets[i]
		if database := profile.Of(set); m.serves(database) {
			return obstacle(SetKind, set.Name, "is for "+database.String()+" too")
		}
		for _, entry := range set.Spec.Secrets {
			name := string(entry.Name)
			record, secret := f.Store.Content.Secrets[name], f.Secrets[name]
			writes := entry.Source == v1alpha1.SourceGenerate || entry.From != nil
			if writes && record != nil && record.History.Ours() && (secret == nil || m.owns(secret)) {
				return obstacle(SetKind, set.Name, "is to write Secret "+name)
			}
		}
	}
	return nil
}

// unknownKind finds a database that cannot be looked for.
func unknownKind(m material) *Obstacle {
	for _, d := range m.dependents {
		if d.Database != "" && d.Database.Profile() == nil {
			return &Obstacle{"database", d.Database.String(),
				"may exist, and certlatch has no profile to look for it; give the controller that profile again"}
		}
	}
	return nil
}

func (f *Facts) database(m material) *Obstacle {
	for _, db := range f.Databases {
		if m.serves(db.ID()) {
			return obstacle(db.Profile.Kind, db.Resource.GetName(), "exists")
		}
		if at := slices.IndexFunc(m.names, db.Reads); at >= 0 {
			return obstacle(db.Profile.Kind, db.Resource.GetName(), "reads Secret "+m.names[at])
		}
	}
	return nil
}

func (f *Facts) workload(m material) *Obstacle {
	for _, w := range f.Workloads {
		if at := slices.IndexFunc(w.parents, m.serves); at >= 0 {
			return obstacle(w.kind, w.name, "belongs to "+w.parents[at].String())
		}
		if at := slices.IndexFunc(m.names, w.secrets.Has); at >= 0 {
			return obstacle(w.kind, w.name, "reads Secret "+m.names[at])
		}
		if m.trustBundle != nil && w.configMaps.Has(m.trustBundle.Name) {
			return obstacle(w.kind, w.name, "reads ConfigMap "+m.trustBundle.Name)
		}
	}
	return nil
}

// claim finds a claim with data. One that is being deleted counts, since its data is there until it is gone.
func (f *Facts) claim(m material) *Obstacle {
	for i := range f.Claims {
		claim := &f.Claims[i]
		if why := f.dataIn(m, claim); why != "" {
			return obstacle(ClaimKind, claim.Name, why)
		}
	}
	return nil
}

// volume finds a PersistentVolume that has outlived its claim, as under the reclaim policy Retain.
func (f *Facts) volume(m material) *Obstacle {
	for _, volume := range f.Volumes {
		isItsClaim := func(claim metav1.PartialObjectMetadata) bool { return claim.Name == volume.Claim }
		if slices.ContainsFunc(f.Claims, isItsClaim) {
			continue
		}
		why := cmp.Or(f.dataIn(m, &metav1.ObjectMeta{Name: volume.Claim}), m.dataByName(volume.Claim))
		if why != "" {
			return obstacle("PersistentVolume", volume.Name, "had the claim "+volume.Claim+", and "+why)
		}
	}
	return nil
}

// dataByName is dataIn for a deleted claim, whose labels are gone. It goes by the name, since every
// operator puts the database's name in the names of its claims.
func (m material) dataByName(claim string) string {
	for _, d := range m.dependents {
		if strings.Contains("-"+claim+"-", "-"+d.Database.Name()+"-") {
			return "may have data of " + d.Database.String()
		}
	}
	return ""
}

// dataIn says why a claim may hold data that depends on the material, or returns "".
func (f *Facts) dataIn(m material, claim metav1.Object) string {
	for _, d := range m.dependents {
		if slices.Contains(d.Volumes, claim.GetName()) || isMarked(claim, d.Database) {
			return "has data of " + d.Database.String()
		}
	}
	if f.belongsToOther(m, claim) {
		return ""
	}
	for _, d := range m.dependents {
		if p := d.Database.Profile(); p != nil && p.MayHaveLeft(d.Database.Name(), claim) {
			return "may have data of " + d.Database.String()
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
		p := d.Database.Profile()
		return len(d.Volumes) == 0 && (p == nil || !p.NamesClaims())
	})
}

// belongsToOther reports whether a claim belongs to something that does not need the material. Any
// database or workload will do, since the earlier checks have stopped at those that need it.
func (f *Facts) belongsToOther(m material, claim metav1.Object) bool {
	markedForOther := func(database profile.ID) bool { return !m.serves(database) && isMarked(claim, database) }
	return slices.ContainsFunc(f.Workloads, func(w Workload) bool { return w.claims.Has(claim.GetName()) }) ||
		slices.ContainsFunc(f.Databases, func(db *profile.Database) bool { return db.HasClaim(claim) }) ||
		slices.ContainsFunc(f.Served, markedForOther)
}

func isMarked(claim metav1.Object, database profile.ID) bool {
	_, marked := claim.GetAnnotations()[profile.MarkAnnotation(database)]
	return marked
}
