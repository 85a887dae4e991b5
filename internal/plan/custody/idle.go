package custody

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/plan/state"
	"github.com/certlatch/certlatch/internal/reader"
	"github.com/certlatch/certlatch/internal/store"
)

// A store can have the wrong Secret down as a database's encryption key, as when a profile has missed the
// field that names the right one. The correction then looks like a rename. Taken for one, it would have the
// user point the database at a key that reads nothing, or put that key in the place of a deleted one.

// dropIdleKeys takes a use from an encryption key that the pods show not to have it. The key stays in the store.
func dropIdleKeys(d *state.Draft) {
	for _, entry := range d.Entries {
		for use := range entry.Uses {
			d.FormerUsers[use] = slices.DeleteFunc(d.FormerUsers[use], func(former string) bool {
				record := d.Next.Secrets[former]
				isIdle := record.HasPin(store.PinEncryption) && runsOnInstead(d.Members, entry.Name, former)
				if isIdle {
					delete(record.Uses, use)
				}
				return isIdle
			})
		}
	}
}

// runsOnInstead reports whether no member reads the former Secret, and one is ready with the other. With a
// key that does not fit its data it would not be.
func runsOnInstead(members *state.Members, secret, former string) bool {
	return members != nil &&
		!slices.ContainsFunc(members.Pods, func(pod corev1.Pod) bool { return reads(pod, former) }) &&
		slices.ContainsFunc(members.Pods, func(pod corev1.Pod) bool { return reads(pod, secret) && isReady(pod) })
}

func reads(pod corev1.Pod, secret string) bool {
	isSecret := func(use reader.Use) bool { return use.Object == reader.Secret(secret) }
	return slices.ContainsFunc(reader.UsesOf(&pod.Spec), isSecret)
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
