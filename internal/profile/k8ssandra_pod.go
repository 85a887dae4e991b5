package profile

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/profile/format"
)

// podOptions are what a K8ssandraCluster, or one of its datacenters, adds to Cassandra's pods.
type podOptions struct {
	Containers     []corev1.Container `json:"containers"`
	InitContainers []corev1.Container `json:"initContainers"`
	ExtraVolumes   struct {
		Volumes []corev1.Volume    `json:"volumes"`
		Claims  []additionalVolume `json:"pvcs"`
	} `json:"extraVolumes"`
	Storage struct {
		Volumes []additionalVolume `json:"additionalVolumes"`
	} `json:"storageConfig"`
}

type additionalVolume struct {
	Name   string              `json:"name"`
	Source corev1.VolumeSource `json:"volumeSource"`
}

// podOptionFields returns the fields among those that name Secrets.
func podOptionFields() []format.Path {
	const options = "spec.cassandra{,.datacenters[]}."
	volumes := format.Supplied{
		Field: options + "{extraVolumes.volumes[],{extraVolumes.pvcs,storageConfig.additionalVolumes}[].volumeSource}",
		Shape: "Volume",
	}
	containers := format.Supplied{Field: options + "{containers,initContainers}[]", Shape: "Container"}
	return append(volumes.Fields(), containers.Fields()...)
}

// over lays a datacenter's options over the cluster's, as far as they can name Secrets.
func (o podOptions) over(cluster podOptions) corev1.PodSpec {
	volumeName := func(volume corev1.Volume) string { return volume.Name }
	return corev1.PodSpec{
		Volumes:        mergeByName(cluster.volumes(), o.volumes(), volumeName, replace),
		Containers:     mergeContainers(cluster.Containers, o.Containers),
		InitContainers: mergeContainers(cluster.InitContainers, o.InitContainers),
	}
}

func (o podOptions) volumes() []corev1.Volume {
	volumes := slices.Clone(o.ExtraVolumes.Volumes)
	for _, volume := range slices.Concat(o.ExtraVolumes.Claims, o.Storage.Volumes) {
		volumes = append(volumes, corev1.Volume{Name: volume.Name, VolumeSource: volume.Source})
	}
	return volumes
}

func mergeContainers(cluster, own []corev1.Container) []corev1.Container {
	containerName := func(container corev1.Container) string { return container.Name }
	variableName := func(variable corev1.EnvVar) string { return variable.Name }
	return mergeByName(cluster, own, containerName, func(under, over corev1.Container) corev1.Container {
		over.Env = mergeByName(under.Env, over.Env, variableName, replace)
		if len(over.EnvFrom) == 0 {
			over.EnvFrom = under.EnvFrom
		}
		return over
	})
}

// mergeByName returns the items of two lists. An item of over is merged into the one of under that has its name.
func mergeByName[T any](under, over []T, nameOf func(T) string, merge func(under, over T) T) []T {
	merged, places := slices.Clone(under), map[string]int{}
	for i, item := range under {
		places[nameOf(item)] = i
	}
	for _, item := range over {
		if i, found := places[nameOf(item)]; found {
			merged[i] = merge(merged[i], item)
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}

func replace[T any](_, over T) T { return over }
