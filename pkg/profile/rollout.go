package profile

import (
	"crypto/md5" // The operator's choice, to tell versions of a Secret apart.
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/pkg/credentials"
)

// revisionAnnotation is certlatch's mark on pods, where the database lets it choose one.
const revisionAnnotation = "certlatch.io/revision"

// Rollout says how changed material gets into a running database.
type Rollout struct {
	// Field is the path of a text in the resource whose change has the pods restarted one by one.
	// It is nil if the operator restarts them by itself. PodAnnotation has that text on a new pod.
	Field         []string
	PodAnnotation string
	// Reloads is set if pods take up new certificates in place. Nothing shows that they have, so
	// they are restarted only when a change of CA needs the proof.
	Reloads bool

	// hashes names, by role, the annotations in which the operator notes each Secret on a pod.
	hashes map[v1alpha1.Role]string
	// applies has the roles whose changed passwords the operator sets in the database.
	applies []v1alpha1.Role
}

func byPodAnnotation(template ...string) Rollout {
	return Rollout{Field: append(template, "annotations", revisionAnnotation), PodAnnotation: revisionAnnotation}
}

func (r Rollout) applying(roles ...v1alpha1.Role) Rollout {
	r.applies = roles
	return r
}

// Rollout says how changed material gets into a running database of the profile's kind.
func (p *Profile) Rollout() Rollout {
	switch p {
	case percona:
		return Rollout{hashes: map[v1alpha1.Role]string{"ssl": "percona.com/ssl-hash", "sslInternal": "percona.com/ssl-internal-hash"}}.applying("users", v1alpha1.RolePassword)
	case scylla:
		return Rollout{Field: []string{"spec", "forceRedeploymentReason"}, PodAnnotation: "scylla-operator.scylladb.com/force-redeployment-reason"}
	case cassandra:
		return byPodAnnotation("spec", "podTemplateSpec", "metadata").applying("superuser", v1alpha1.RolePassword)
	case k8ssandra:
		return byPodAnnotation("spec", "cassandra", "metadata", "pods").applying("superuser")
	case cloudNativePG:
		const restartedAt = "kubectl.kubernetes.io/restartedAt"
		return Rollout{Field: []string{"metadata", "annotations", restartedAt}, PodAnnotation: restartedAt, Reloads: true}.applying("app", "superuser", v1alpha1.RolePassword)
	}
	return byPodAnnotation("spec", "template", "metadata")
}

// Marks returns the annotations of a pod that was started for a revision of the Secrets, whose
// data it gets by name. It is empty if there is no telling.
func (d *Database) Marks(revision string, data func(secret string) map[string][]byte) map[string]string {
	rollout, marks := d.Profile.Rollout(), map[string]string{}
	if rollout.PodAnnotation != "" && revision != "" {
		marks[rollout.PodAnnotation] = revision
	}
	for _, need := range d.Needs {
		if annotation := rollout.hashes[need.Role]; annotation != "" {
			marks[annotation] = fmt.Sprintf("%x", md5.Sum(fmt.Appendln(nil, data(need.Secret))))
		}
	}
	return marks
}

// Applies reports whether the operator sets a changed value of the key in the running database.
func (d *Database) Applies(secret, key string) bool {
	found := false
	for _, need := range d.Needs {
		at := slices.IndexFunc(need.Keys, func(k credentials.Key) bool { return k.Name == key })
		if need.Secret != secret || at < 0 {
			continue
		}
		// A key with a given value is a user's name.
		if need.External || need.Keys[at].Value != "" || !slices.Contains(d.Profile.Rollout().applies, need.Role) {
			return false
		}
		found = true
	}
	return found
}

// Instances is the number of pods that the resource asks for, if they belong to no StatefulSet.
func (d *Database) Instances() int {
	instances, _, _ := unstructured.NestedInt64(d.Resource.Object, "spec", "instances")
	return int(instances)
}

// Elsewhere says why some of the database's members cannot be seen from its namespace, or is "".
func (d *Database) Elsewhere() string {
	object := d.Resource.Object
	unmanaged, _, _ := unstructured.NestedBool(object, "spec", "unmanaged")
	switch {
	case d.Profile == k8ssandra && len(d.Pods) < len(objectsAt(object, "spec", "cassandra", "datacenters")):
		return "has datacenters in other namespaces or clusters"
	case d.Parent.Name != "":
		return "is one datacenter of K8ssandraCluster " + d.Parent.Name
	case unmanaged || slices.ContainsFunc(objectsAt(object, "spec", "replsets"), func(replset map[string]any) bool {
		return len(objectsAt(replset, "externalNodes")) > 0
	}):
		return "has members in another cluster"
	}
	return ""
}

// RestoreKind returns the kind of resource that restores a backup into the profile's databases, or nil.
func (p *Profile) RestoreKind() *Kind {
	if p != percona {
		return nil
	}
	return &Kind{schema.GroupVersionKind{Group: p.Group, Version: p.Version, Kind: "PerconaServerMongoDBRestore"}, "perconaservermongodbrestores"}
}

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
	object := d.Resource.Object
	claims := slices.Concat(
		objectsAt(object, "spec", "volumeClaimTemplates", "spec"),
		objectsAt(object, "spec", "storageConfig", "cassandraDataVolumeClaimSpec"),
		objectsAt(object, "spec", "cassandra", "storageConfig", "cassandraDataVolumeClaimSpec"),
		objectsAt(object, "spec", "cassandra", "datacenters", "storageConfig", "cassandraDataVolumeClaimSpec"),
		objectsAt(object, "spec", "replsets", "volumeSpec", "persistentVolumeClaim"))
	if slices.ContainsFunc(claims, func(claim map[string]any) bool { return claim["dataSource"] != nil || claim["dataSourceRef"] != nil }) {
		return "the dataSource of its volumes"
	}
	return what
}

// objectsAt returns the objects at a path, going through any list on the way.
func objectsAt(value any, path ...string) (objects []map[string]any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			objects = append(objects, objectsAt(element, path...)...)
		}
	case map[string]any:
		if len(path) == 0 {
			return []map[string]any{value}
		}
		return objectsAt(value[path[0]], path[1:]...)
	}
	return objects
}
