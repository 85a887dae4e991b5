package ownership

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// maxRestorable is how many bytes of labels, and of annotations, are remembered for one Secret.
const maxRestorable = 4 << 10

// trackingPrefixes begin the keys by which a tool takes an object for its own, and may prune or rewrite it.
var trackingPrefixes = []string{
	"certlatch.io/", "cert-manager.io/", "helm.toolkit.fluxcd.io/", "meta.helm.sh/", "kapp.k14s.io/",
	"applyset.kubernetes.io/", "app.kubernetes.io/instance", "argocd.argoproj.io/instance",
	"kustomize.toolkit.fluxcd.io/namespace", corev1.LastAppliedConfigAnnotation,
}

// Restorable returns those of a Secret's labels or annotations that belong on it again if it is
// deleted and restored, or nil if there are none.
func Restorable(metadata map[string]string) map[string]string {
	kept := map[string]string{}
	room := maxRestorable
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		value := metadata[key]
		if size := len(key) + len(value); size <= room && !isTracking(key, value) {
			kept[key] = value
			room -= size
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

func isTracking(key, value string) bool {
	return (key == managedByLabel && value == "Helm") || IsMark(key) ||
		slices.ContainsFunc(trackingPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// IsMark reports whether a label or an annotation says that another controller writes a Secret.
func IsMark(key string) bool {
	isItsMark := func(t tool) bool { return slices.Contains(t.Marks, key) }
	return key == CopyLabel || slices.ContainsFunc(loadTable().tools, isItsMark)
}
