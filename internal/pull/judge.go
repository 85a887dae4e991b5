package pull

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/pkg/finding"
)

// Judge says whether the Secret with these credentials is of use to the pods. It returns nil if it
// is, or if no pods are known. A finding is only a warning: nodes may have logins of their own.
func (c Credentials) Judge(secret string, pods []profile.Pod, accounts []corev1.ServiceAccount) *finding.Finding {
	var images []profile.Image
	var unused *finding.Finding
	used := false
	for _, pod := range pods {
		if slices.Contains(SecretsOf(pod, accounts), secret) {
			used, images = true, append(images, pod.Images...)
		} else if unused == nil && slices.ContainsFunc(pod.Images, c.matchesImage) {
			unused = Unused(secret, pod, accounts)
		}
	}
	if !used && len(pods) > 0 {
		return cmp.Or(unused, Unused(secret, pods[0], accounts))
	}
	for _, image := range images {
		if !c.matchesImage(image) && Unqualified(image.Name) {
			return c.Mismatch(image)
		}
	}
	// One match is enough: the other images may be public, or have a Secret of their own.
	if len(images) > 0 && !slices.ContainsFunc(images, c.matchesImage) {
		return c.Mismatch(images[0])
	}
	return unused
}

func (c Credentials) matchesImage(image profile.Image) bool { return c.Matches(image.Name) }

// Mismatch explains why an image gets none of the logins.
func (c Credentials) Mismatch(image profile.Image) *finding.Finding {
	about := fmt.Sprintf("the image %.300q (%s)", image.Name, image.Field)
	onHub := onDockerHub(image.Name)
	if onHub == "" {
		return finding.New(fmt.Sprintf("%s does not match the login for %s", about, c),
			"add a login with the image's host, port and path, or correct the image")
	}
	fix := "put its registry before the name"
	if names := c.qualify(image.Name); len(names) > 0 {
		fix = "write it as " + finding.List(names)
	}
	return finding.New(fmt.Sprintf("%s names no registry, so the kubelet takes it for Docker Hub's and does not match it with the login for %s", about, c),
		fix+", or as "+onHub+" if it is on Docker Hub")
}

// SecretsOf returns the pull secrets that a new pod gets: its own, or else its ServiceAccount's.
func SecretsOf(pod profile.Pod, accounts []corev1.ServiceAccount) []string {
	if len(pod.PullSecrets) > 0 {
		return pod.PullSecrets
	}
	var names []string
	for _, account := range accounts {
		if account.Name == accountOf(pod) {
			for _, ref := range account.ImagePullSecrets {
				names = append(names, ref.Name)
			}
		}
	}
	return names
}

// Unused explains why a pod does not get the Secret.
func Unused(secret string, pod profile.Pod, accounts []corev1.ServiceAccount) *finding.Finding {
	var linked []string
	for _, account := range accounts {
		if slices.Contains(account.ImagePullSecrets, corev1.LocalObjectReference{Name: secret}) {
			linked = append(linked, account.Name)
		}
	}
	slices.Sort(linked)
	account := accountOf(pod)
	link := "link it to " + account + ", or list it in the database's imagePullSecrets"
	switch {
	case len(pod.PullSecrets) > 0:
		return finding.New(fmt.Sprintf("the pods list only %s as pull secrets, and pods that list any get none from their ServiceAccount", finding.List(pod.PullSecrets)),
			"add it to the database's imagePullSecrets")
	case len(linked) > 0:
		return finding.New(fmt.Sprintf("it is linked to the ServiceAccount %s, but the pods run as %s", finding.List(linked), account), link)
	}
	return finding.New("the pods do not list it, and it is not linked to their ServiceAccount "+account, link)
}

func accountOf(pod profile.Pod) string { return cmp.Or(pod.ServiceAccount, "default") }
