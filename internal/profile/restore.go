package profile

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Restore names what is to fill the database from a backup, with the passwords of that time, or is
// "". It takes the namespace's resources of the RestoreKind. CloudNativePG is never named, because
// it sets the passwords itself after a recovery.
func (d *Database) Restore(restores []unstructured.Unstructured) (what string) {
	for _, restore := range restores {
		target, _, _ := unstructured.NestedString(restore.Object, "spec", "clusterName")
		if state := statusOf[string](&restore, "state"); target == d.Resource.GetName() && state != "ready" && state != "error" {
			what = first(what, restore.GetKind()+" "+restore.GetName())
		}
	}
	var claims []map[string]any
	for _, path := range d.Profile.claims {
		claims = append(claims, objectsAt(d.Resource.Object["spec"], strings.Split(path, ".")...)...)
	}
	if slices.ContainsFunc(claims, func(claim map[string]any) bool { return claim["dataSource"] != nil || claim["dataSourceRef"] != nil }) {
		return "the dataSource of its volumes"
	}
	return what
}
