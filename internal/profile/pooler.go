package profile

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Pooler is a resource whose pods stand between a database and its clients, with the database's
// certificates. They reload those only when the resource changes.
type Pooler struct {
	Name string
	// Versions has, by Secret, the resource version of which its pods were last told.
	Versions map[string]string
	// Revision is the value of RevisionAnnotation on it.
	Revision string
}

// Poolers returns the database's own, among a namespace's resources of the kind Rollout.PoolerKind.
func (d *Database) Poolers(resources []unstructured.Unstructured) (poolers []Pooler) {
	for _, resource := range resources {
		described, f := d.Profile.file.Rollout.Poolers, withOther(d.frame(), &resource)
		if !f.Is(described.Belongs) {
			continue
		}
		versions := map[string]string{}
		for _, loaded := range f.Texts(described.Loaded) {
			secret, version, _ := strings.Cut(loaded, "=")
			versions[secret] = version
		}
		poolers = append(poolers, Pooler{resource.GetName(), versions, resource.GetAnnotations()[RevisionAnnotation]})
	}
	return poolers
}
