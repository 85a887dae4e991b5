// Package reader works out which Secrets and ConfigMaps a pod reads, how, and since when. It has
// no Kubernetes client; package live has the requests.
package reader

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Object is Secret/name or ConfigMap/name.
type Object string

// Secret returns the Object for a Secret.
func Secret(name string) Object { return Object("Secret/" + name) }

// ConfigMap returns the Object for a ConfigMap.
func ConfigMap(name string) Object { return Object("ConfigMap/" + name) }

// Name returns the name without the kind.
func (o Object) Name() string { return path.Base(string(o)) }

// IsSecret is false for a ConfigMap.
func (o Object) IsSecret() bool { return o == Secret(o.Name()) }

// String returns the kind and the name as a message has them.
func (o Object) String() string { return strings.Replace(string(o), "/", " ", 1) }

// rootCA is mounted in nearly every pod, and is never a set's.
const rootCA Object = "ConfigMap/kube-root-ca.crt"

// Use is one way in which a pod reads an object.
type Use struct {
	Object Object
	// Keys is nil if it reads them all.
	Keys []string
	// Optional is set if the pod starts without the object, or without those keys.
	Optional bool
	// Fixed names what keeps the kubelet from ever updating it, such as "a subPath", or is "".
	Fixed string
	// Container is "" for a volume that none mounts.
	Container string
}

// UsesOf returns every use by a volume, a projected volume, env or envFrom.
func UsesOf(pod *corev1.PodSpec) (uses []Use) {
	containers := slices.Concat(pod.InitContainers, pod.Containers)
	for _, volume := range pod.Volumes {
		for _, source := range sourcesOf(volume) {
			uses = append(uses, source.uses(volume.Name, containers)...)
		}
	}
	for _, container := range containers {
		uses = append(uses, variablesOf(container)...)
	}
	return slices.DeleteFunc(uses, func(use Use) bool { return use.Object == rootCA })
}

// source is an object whose keys are files in a volume.
type source struct {
	object   Object
	items    []corev1.KeyToPath
	optional *bool
}

func sourcesOf(volume corev1.Volume) (sources []source) {
	if s := volume.Secret; s != nil {
		sources = append(sources, source{Secret(s.SecretName), s.Items, s.Optional})
	}
	if c := volume.ConfigMap; c != nil {
		sources = append(sources, source{ConfigMap(c.Name), c.Items, c.Optional})
	}
	for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if s := projection.Secret; s != nil {
			sources = append(sources, source{Secret(s.Name), s.Items, s.Optional})
		}
		if c := projection.ConfigMap; c != nil {
			sources = append(sources, source{ConfigMap(c.Name), c.Items, c.Optional})
		}
	}
	return sources
}

// uses returns one for each mount that shows any of the source's files.
func (s source) uses(volume string, containers []corev1.Container) (uses []Use) {
	whole := Use{Object: s.object, Keys: s.keysUnder("."), Optional: ptr.Deref(s.optional, false)}
	isMounted := false
	for _, container := range containers {
		for _, mount := range container.VolumeMounts {
			if mount.Name != volume {
				continue
			}
			isMounted = true
			use := whole
			use.Container = container.Name
			if mount.SubPath != "" || mount.SubPathExpr != "" {
				use.Fixed = "a subPath"
			}
			use.Keys = s.keysUnder(path.Clean(mount.SubPath))
			if len(s.items) == 0 || len(use.Keys) > 0 {
				uses = append(uses, use)
			}
		}
	}
	if !isMounted {
		return []Use{whole}
	}
	return uses
}

// keysUnder returns those whose files are at a path or below it, or nil for all that the object has.
func (s source) keysUnder(subPath string) (keys []string) {
	if len(s.items) == 0 && subPath != "." {
		return []string{subPath}
	}
	for _, item := range s.items {
		if subPath == "." || strings.HasPrefix(path.Clean(item.Path)+"/", subPath+"/") {
			keys = append(keys, item.Key)
		}
	}
	return keys
}

func variablesOf(container corev1.Container) (uses []Use) {
	add := func(how string, object Object, optional *bool, keys ...string) {
		uses = append(uses, Use{object, keys, ptr.Deref(optional, false), how, container.Name})
	}
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if s := from.SecretKeyRef; s != nil {
			add("a variable", Secret(s.Name), s.Optional, s.Key)
		}
		if c := from.ConfigMapKeyRef; c != nil {
			add("a variable", ConfigMap(c.Name), c.Optional, c.Key)
		}
	}
	for _, from := range container.EnvFrom {
		if s := from.SecretRef; s != nil {
			add("envFrom", Secret(s.Name), s.Optional)
		}
		if c := from.ConfigMapRef; c != nil {
			add("envFrom", ConfigMap(c.Name), c.Optional)
		}
	}
	return uses
}
