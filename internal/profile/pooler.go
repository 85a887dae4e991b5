package profile

import (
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
		if valueAt[string](&resource, "spec.cluster.name") != d.Resource.GetName() {
			continue
		}
		versions := map[string]string{}
		for _, use := range []string{"serverCA", "serverTLS", "clientCA", "clientTLS"} {
			noted := "status.secrets." + use
			versions[valueAt[string](&resource, noted+".name")] = valueAt[string](&resource, noted+".version")
		}
		poolers = append(poolers, Pooler{resource.GetName(), versions, resource.GetAnnotations()[RevisionAnnotation]})
	}
	return poolers
}
