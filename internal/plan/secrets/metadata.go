package secrets

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/pkg/ownership"
)

// keepMetadata keeps what others have put on the Secret, for when it has to be written anew.
func keepMetadata(s *state.Secret) {
	if s.Live == nil {
		return
	}
	record := s.Record
	copiedLabels, copiedAnnotations := ownership.CopiedByOwner(s.Live)
	record.Labels = ownership.Restorable(without(s.Live.Labels,
		slices.Concat(record.FromSpec.Labels, copiedLabels, slices.Collect(maps.Keys(s.Labels)))))
	record.Annotations = ownership.Restorable(without(s.Live.Annotations,
		slices.Concat(record.FromSpec.Annotations, copiedAnnotations)))
	if record.History == ownership.Adopted {
		keys := slices.Sorted(maps.Keys(s.LiveValues()))
		record.Unread = slices.DeleteFunc(keys, func(key string) bool { return isRead(s, key) })
	}
}

func without(metadata map[string]string, keys []string) map[string]string {
	kept := maps.Clone(metadata)
	for _, key := range keys {
		delete(kept, key)
	}
	return kept
}

// addMetadata gives a Secret the labels and annotations of its entry, and takes off those that have
// left the entry.
func addMetadata(d *state.Draft, s *state.Secret, secret *corev1.Secret) state.Outcome {
	var wanted v1alpha1.SecretMetadata
	if s.Spec != nil && s.Spec.Metadata != nil {
		if d.SharingRefusal != "" {
			return state.Warning(v1alpha1.ReasonNotAllowed, "its metadata is not applied, because %s", d.SharingRefusal)
		}
		wanted = *s.Spec.Metadata
	}
	known := &s.Record.FromSpec
	secret.Annotations, known.Annotations = follow(secret.Annotations, wanted.Annotations, known.Annotations)
	switch {
	case !ownership.IsRelabelled(s.Live):
		secret.Labels, known.Labels = follow(secret.Labels, wanted.Labels, known.Labels)
	case !labels.SelectorFromValidatedSet(wanted.Labels).Matches(labels.Set(secret.Labels)):
		return state.Warning(v1alpha1.ReasonLabelMissing,
			"the operator replaces its labels with those of the database resource; put the entry's labels there")
	}
	return state.Outcome{}
}

// follow takes and returns the keys that came from the spec. One that is no longer wanted stays among
// them until it is seen to be gone, since the store is written first.
func follow(present, wanted map[string]string, fromSpec []string) (map[string]string, []string) {
	keys := sets.KeySet(present).Intersection(sets.New(fromSpec...)).Union(sets.KeySet(wanted))
	if keys.Len() == 0 {
		return present, nil
	}
	return labels.Merge(without(present, fromSpec), wanted), sets.List(keys)
}
