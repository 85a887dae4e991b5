package pull

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Accounts are ServiceAccounts by name.
type Accounts map[string]*corev1.ServiceAccount

// Pod is a pod with the pull secrets that it is given. Its ServiceAccount is never empty.
type Pod struct {
	profile.Pod
	given    []string
	accounts Accounts
	// failed is set for a pod that exists and could not pull its one image.
	failed bool
}

// NewPods gives each pod what it would get on creation: its own pull secrets, or else its ServiceAccount's.
func (a Accounts) NewPods(described []profile.Pod) []Pod {
	var pods []Pod
	for _, pod := range described {
		pod.ServiceAccount = cmp.Or(pod.ServiceAccount, "default")
		given := pod.PullSecrets
		if account := a[pod.ServiceAccount]; account != nil && len(given) == 0 {
			given = Names(account.ImagePullSecrets)
		}
		pods = append(pods, Pod{Pod: pod, given: given, accounts: a})
	}
	return pods
}

// FailedPod describes a pod that could not pull an image. described are the pods in its database's
// spec, which tell a pod's own list of pull secrets from one that was copied from its ServiceAccount.
func (a Accounts) FailedPod(live *corev1.Pod, image profile.Image, described []profile.Pod) Pod {
	pod := Pod{given: Names(live.Spec.ImagePullSecrets), accounts: a, failed: true}
	pod.ServiceAccount = cmp.Or(live.Spec.ServiceAccountName, "default")
	pod.Images = []profile.Image{image}
	for _, name := range pod.given {
		lists := func(p profile.Pod) bool { return slices.Contains(p.PullSecrets, name) }
		if slices.ContainsFunc(described, lists) || !slices.Contains(a.linkedTo(name), pod.ServiceAccount) {
			pod.PullSecrets = pod.given
		}
	}
	return pod
}

// Names leaves out empty references, as the kubelet does.
func Names(references []corev1.LocalObjectReference) []string {
	var names []string
	for _, ref := range references {
		if ref.Name != "" {
			names = append(names, ref.Name)
		}
	}
	return names
}

func (a Accounts) linkedTo(secret string) []string {
	var names []string
	for name, account := range a {
		if slices.Contains(account.ImagePullSecrets, corev1.LocalObjectReference{Name: secret}) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (p Pod) isGiven(secret string) bool { return slices.Contains(p.given, secret) }

func (p Pod) whyNotGiven(secret string) *finding.Finding {
	account := p.ServiceAccount
	cause := "the pods do not list it, and it is not linked to their ServiceAccount " + account
	fix := "link it to " + account + ", or list it in the database's imagePullSecrets"
	switch linked := p.accounts.linkedTo(secret); {
	case len(p.PullSecrets) > 0:
		cause = "the pods list only " + finding.List(p.PullSecrets) +
			" as pull secrets, and pods that list any get none from their ServiceAccount"
		fix = "add it to the database's imagePullSecrets"
	case slices.Contains(linked, account):
		return finding.New("the pod was created before it was linked to the ServiceAccount "+account+
			", and a pod gets its pull secrets only when it is created", "delete the pod to have it made again")
	case len(linked) > 0:
		cause = "it is linked to the ServiceAccount " + finding.List(linked) + ", but the pods run as " + account
	}
	if p.failed {
		fix += ", and then delete the pod"
	}
	return finding.New(cause, fix)
}
