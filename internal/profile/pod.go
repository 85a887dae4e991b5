package profile

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/credentials"
)

const defaultAccount = "default"

// Pod is what decides whether a node can pull the images of some of a database's pods.
type Pod struct {
	// Images are those that the resource names. The operator may add others of its own choice.
	Images         []Image
	ServiceAccount string
	// PullSecrets are those that the pod lists. Only a pod that lists none gets its ServiceAccount's.
	PullSecrets []string
}

// Image is the name of an image, as a field of the database resource gives it.
type Image struct{ Name, Field string }

// named leaves out the images that the resource leaves to the operator.
func named(images ...Image) []Image {
	return slices.DeleteFunc(images, func(image Image) bool { return image.Name == "" })
}

func namesOf(references []corev1.LocalObjectReference) []string {
	var names []string
	for _, reference := range references {
		names = append(names, reference.Name)
	}
	return names
}

// podOf describes a pod template that is found at a field of the database resource.
func podOf(spec corev1.PodSpec, field string) Pod {
	pod := Pod{
		ServiceAccount: cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, defaultAccount),
		PullSecrets:    namesOf(spec.ImagePullSecrets),
	}
	add := func(list string, containers []corev1.Container) {
		for i, container := range containers {
			image := Image{container.Image, fmt.Sprintf("%s.%s[%d].image", field, list, i)}
			pod.Images = append(pod.Images, named(image)...)
		}
	}
	add("initContainers", spec.InitContainers)
	add("containers", spec.Containers)
	return pod
}

// podNeeds returns the Secrets without which a pod does not start.
func podNeeds(spec corev1.PodSpec) []Need {
	needs := volumeNeeds(spec.Volumes)
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		needs = append(needs, envNeeds(container)...)
	}
	return needs
}

// asExternal marks needs as ones that cannot be generated.
func asExternal(needs []Need) []Need {
	for i := range needs {
		needs[i].External = true
	}
	return needs
}

func volumeField(volume string) string { return "the volume " + volume }

// volumeNeeds returns Secrets that are mounted. A mount does not tell what belongs in its files.
func volumeNeeds(volumes []corev1.Volume) []Need {
	var needs []Need
	add := func(volume, secret string, items []corev1.KeyToPath, optional *bool) {
		if ptr.Deref(optional, false) {
			return
		}
		need := external(volumeField(volume), secret)
		for _, item := range items {
			need.Keys = append(need.Keys, credentials.Key{Name: item.Key})
		}
		needs = append(needs, need)
	}
	for _, volume := range volumes {
		if s := volume.Secret; s != nil {
			add(volume.Name, s.SecretName, s.Items, s.Optional)
		}
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if s := source.Secret; s != nil {
				add(volume.Name, s.Name, s.Items, s.Optional)
			}
		}
	}
	return needs
}

func envNeeds(container corev1.Container) []Need {
	var needs []Need
	for _, env := range container.Env {
		ref := ptr.Deref(env.ValueFrom, corev1.EnvVarSource{}).SecretKeyRef
		if ref != nil && !ptr.Deref(ref.Optional, false) {
			needs = append(needs, Need{
				Secret: ref.Name, Field: fmt.Sprintf("the variable %s of container %s", env.Name, container.Name),
				Role: v1alpha1.RoleOpaque, Keys: []credentials.Key{{Name: ref.Key}}, Named: true,
			})
		}
	}
	for _, source := range container.EnvFrom {
		if ref := source.SecretRef; ref != nil && !ptr.Deref(ref.Optional, false) {
			needs = append(needs, external("envFrom of container "+container.Name, ref.Name))
		}
	}
	return needs
}
