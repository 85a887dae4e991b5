package sweep

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/internal/profile"
)

// Workload is what a pod uses, or the pods of a controller would.
type Workload struct {
	kind, name string
	// parents are the databases that it may belong to.
	parents                     []profile.ID
	secrets, configMaps, claims sets.Set[string]
}

// WorkloadOf describes an object with a pod's spec. Optional references count like any other.
func WorkloadOf(kind string, object metav1.Object, pod *corev1.PodSpec) Workload {
	w := Workload{
		kind: kind, name: object.GetName(), parents: profile.Parents(object),
		secrets: sets.New[string](), configMaps: sets.New[string](), claims: sets.New[string](),
	}
	for _, reference := range pod.ImagePullSecrets {
		w.secrets.Insert(reference.Name)
	}
	for _, volume := range pod.Volumes {
		w.addVolume(volume)
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		w.addVariables(container.Env, container.EnvFrom)
	}
	for _, container := range pod.EphemeralContainers {
		w.addVariables(container.Env, container.EnvFrom)
	}
	return w
}

func (w Workload) addVolume(volume corev1.Volume) {
	switch {
	case volume.Secret != nil:
		w.secrets.Insert(volume.Secret.SecretName)
	case volume.ConfigMap != nil:
		w.configMaps.Insert(volume.ConfigMap.Name)
	case volume.PersistentVolumeClaim != nil:
		w.claims.Insert(volume.PersistentVolumeClaim.ClaimName)
	case volume.Ephemeral != nil:
		w.claims.Insert(w.name + "-" + volume.Name)
	case volume.CSI != nil && volume.CSI.NodePublishSecretRef != nil:
		w.secrets.Insert(volume.CSI.NodePublishSecretRef.Name)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				w.secrets.Insert(source.Secret.Name)
			}
			if source.ConfigMap != nil {
				w.configMaps.Insert(source.ConfigMap.Name)
			}
		}
	}
}

func (w Workload) addVariables(variables []corev1.EnvVar, sources []corev1.EnvFromSource) {
	for _, variable := range variables {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.SecretKeyRef != nil:
			w.secrets.Insert(from.SecretKeyRef.Name)
		case from.ConfigMapKeyRef != nil:
			w.configMaps.Insert(from.ConfigMapKeyRef.Name)
		}
	}
	for _, source := range sources {
		if source.SecretRef != nil {
			w.secrets.Insert(source.SecretRef.Name)
		}
		if source.ConfigMapRef != nil {
			w.configMaps.Insert(source.ConfigMapRef.Name)
		}
	}
}
