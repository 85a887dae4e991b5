package profile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/reader"
)

// statefulSetStrategy covers a database that has no operator. The StatefulSet comes from git and must
// never be refused, so its pods are held instead.
func statefulSetStrategy() strategy {
	return strategy{read: readStatefulSet, volume: statefulSetVolume, references: []string{
		podSpec + ".?volumes.orValue([]).map(v, has(v.secret), v.secret.?secretName.orValue(''))",
		podSpec + ".?volumes.orValue([]).map(v, v.?projected.?sources.orValue([]).map(s, has(s.secret), s.secret))" +
			nonEmptyLists,
		containers + ".map(c, c.?env.orValue([]).map(e, e.?valueFrom.?secretKeyRef.hasValue(), " +
			"e.valueFrom.secretKeyRef))" + nonEmptyLists,
		containers + ".map(c, c.?envFrom.orValue([]).map(e, has(e.secretRef), e.secretRef))" + nonEmptyLists,
	}}
}

const (
	podSpec       = ObjectPlaceholder + ".spec.template.spec"
	containers    = "(" + podSpec + ".?initContainers.orValue([]) + " + podSpec + ".containers)"
	nonEmptyLists = ".filter(l, size(l) > 0)"
)

func readStatefulSet(db *Database) error {
	var sts appsv1.StatefulSet
	if err := db.decode(&sts.Spec); err != nil {
		return err
	}
	set, optedIn := sts.Spec.Template.Labels[v1alpha1.SetLabel]
	db.Set = set
	if db.Exists() && !optedIn {
		db.OptedOut = "give its pod template the label " + v1alpha1.SetLabel + " with the name of its SecretSet"
	}
	db.idle = ptr.Deref(sts.Spec.Replicas, 1) == 0
	for _, template := range sts.Spec.VolumeClaimTemplates {
		db.claimTemplates = append(db.claimTemplates, template.Name)
	}

	pod := sts.Spec.Template.Spec
	db.Needs = podNeeds(pod)
	addPasswordFiles(db.Needs, db.Resource.GetName(), pod)
	db.clues = cluesOf(db.Resource.GetName(), pod)
	onChange := cmp.Or(db.Resource.GetAnnotations()[v1alpha1.OnChangeAnnotation],
		sts.Spec.Template.Annotations[v1alpha1.OnChangeAnnotation])
	if onChange == v1alpha1.OnChangeReload {
		leaveToReload(db.Needs, reader.UsesOf(&pod))
	}
	db.Pods = []Pod{podOf(pod, "spec.template.spec")}
	db.PodLabels = sts.Spec.Template.Labels
	if selector := sts.Spec.Selector; selector != nil && len(selector.MatchLabels) > 0 {
		db.PodLabels = selector.MatchLabels
	}
	return nil
}

// leaveToReload marks the needs whose Secrets the pods have only as files that the kubelet updates.
func leaveToReload(needs []Need, uses []reader.Use) {
	for i, need := range needs {
		needs[i].ForReaders = !slices.ContainsFunc(uses, func(use reader.Use) bool {
			return use.Object == reader.Secret(need.Secret) && use.Fixed != ""
		})
	}
}

// statefulSetVolume allows for the StatefulSet controller, which creates a pod's claims before
// the gate refuses the pod. Such a claim is no sign of data.
func statefulSetVolume(db *Database, volume metav1.Object) volumeUse {
	belongs := slices.ContainsFunc(db.claimTemplates, func(template string) bool {
		ordinal, found := strings.CutPrefix(volume.GetName(), template+"-"+db.Resource.GetName()+"-")
		_, err := strconv.ParseUint(ordinal, 10, 32)
		return found && err == nil
	})
	if !belongs {
		return unrelated
	}
	fromTemplate := slices.ContainsFunc(volume.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "kube-controller-manager"
	})
	_, scheduled := volume.GetAnnotations()[selectedNodeAnnotation]
	if fromTemplate && !scheduled && !db.idle && !db.youngerThan(volume) {
		return blank
	}
	return written
}
