package profile

import (
	"crypto/md5"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/certlatch/certlatch/internal/profile/format"
)

// RevisionAnnotation is certlatch's mark on pods, where the database lets it choose one, and on a Pooler.
const RevisionAnnotation = "certlatch.io/revision"

// RestartAnnotation on the pod template of a reader says when it was last restarted. Any number of sets
// can share it, since each sets it only for a change that came later.
const RestartAnnotation = "certlatch.io/restarted-at"

// Rollout says how changed material gets into a running database.
type Rollout struct {
	// Field is the path of a string in the resource's spec whose change has the pods restarted one by one.
	// It is nil if that is the operator's job, or needless. PodAnnotation has that value on a new pod.
	Field         []string
	PodAnnotation string
	// PodSpec is the path of a pod's spec that must exist once Field does. An operator that writes
	// the resource back would otherwise send it with null for containers, and be refused.
	PodSpec []string
	// PoolerKind is the kind of the database's Poolers, if it can have any.
	PoolerKind *Kind
	// RestartsItself is set if the operator restarts the pods when a certificate changes.
	RestartsItself bool
	// ReloadsWithin is how often the pods look for new certificates by themselves, or zero.
	ReloadsWithin time.Duration

	file format.Rollout
}

// Reloads reports whether pods take up new certificates without a restart.
func (r Rollout) Reloads() bool { return len(r.file.Reloads) > 0 || r.ReloadsWithin > 0 }

// Unnoticed returns a Secret of whose present version the operator has yet to tell the pods, or "".
// version returns a Secret's resource version.
func (d *Database) Unnoticed(version func(secret string) string) string {
	for _, need := range d.Needs {
		told := d.Profile.file.Rollout.Reloads[string(need.Role)]
		if told != "" && d.frame().Text(told) != version(need.Secret) {
			return need.Secret
		}
	}
	return ""
}

// RestartPatch returns the JSON merge patch that has the database's pods restarted.
func (d *Database) RestartPatch(revision string) ([]byte, error) {
	rollout := d.Profile.Rollout
	patch := &unstructured.Unstructured{Object: map[string]any{}}
	err := unstructured.SetNestedField(patch.Object, revision, rollout.Field...)
	if _, present, _ := unstructured.NestedFieldNoCopy(d.Resource.Object, rollout.PodSpec...); !present {
		// It must not replace containers that have been added since the resource was read.
		patch.SetResourceVersion(d.Resource.GetResourceVersion())
		podSpec := map[string]any{"containers": []any{}}
		err = errors.Join(err, unstructured.SetNestedField(patch.Object, podSpec, rollout.PodSpec...))
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(patch.Object)
}

// PodAnnotations returns those that a pod has if it was started for a revision of the Secrets.
// data returns a Secret's data. The result is empty if the pods show nothing of their revision.
func (d *Database) PodAnnotations(revision string, data func(secret string) map[string][]byte) map[string]string {
	rollout := d.Profile.Rollout
	marks := map[string]string{}
	if rollout.PodAnnotation != "" && revision != "" {
		marks[rollout.PodAnnotation] = revision
	}
	for _, need := range d.Needs {
		if annotation := string(rollout.file.PodHashes[string(need.Role)]); annotation != "" {
			marks[annotation] = fmt.Sprintf("%x", md5.Sum(fmt.Appendln(nil, data(need.Secret))))
		}
	}
	return marks
}

// Instances is the number of pods that the resource asks for, if they belong to no StatefulSet.
func (d *Database) Instances() int { return d.instances }

// Elsewhere says why some of the database's members cannot be seen from its namespace, or is "".
func (d *Database) Elsewhere() string { return d.frame().Text(d.Profile.file.Rollout.Elsewhere) }

// IsMember reports whether a pod, by its labels and the kind of its controller, runs the database itself.
func (d *Database) IsMember(podLabels labels.Set, controller string) bool {
	return d.hasPod(podLabels) && !d.IsPooler(podLabels) && controller != "Job" && controller != "ReplicaSet"
}

// IsPooler reports whether a pod is that of one of the database's Poolers, which reload when told to.
func (d *Database) IsPooler(podLabels labels.Set) bool {
	poolers := d.Profile.file.Rollout.Poolers
	return poolers != nil && d.hasPod(podLabels) && podLabels.Has(string(poolers.PodLabel))
}

func (d *Database) hasPod(podLabels labels.Set) bool {
	return d.Exists() && d.Selects(podLabels)
}

// Selects reports whether a pod has the labels of the database's.
func (d *Database) Selects(podLabels labels.Set) bool {
	for key, values := range d.podChoices {
		if !slices.Contains(values, podLabels[key]) {
			return false
		}
	}
	return labels.SelectorFromValidatedSet(d.PodLabels).Matches(podLabels)
}
