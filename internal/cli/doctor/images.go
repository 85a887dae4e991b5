package doctor

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/certlatch/certlatch/api/v1alpha1"
	"github.com/certlatch/certlatch/internal/profile"
	"github.com/certlatch/certlatch/internal/pull"
	"github.com/certlatch/certlatch/internal/report"
	"github.com/certlatch/certlatch/pkg/finding"
)

// failedPull is an image that a pod waits for, and what the container runtime said of it.
type failedPull struct {
	profile.Image
	message string
}

func failedPulls(pod *corev1.Pod) []failedPull {
	var failures []failedPull
	images := map[string]string{}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		images[container.Name] = container.Image
	}
	for _, status := range statuses(pod) {
		waiting := status.State.Waiting
		if waiting != nil && images[status.Name] != "" && containsAny(waiting.Reason, "Image", "RegistryUnavailable") {
			image := profile.Image{Name: images[status.Name], Field: "container " + status.Name}
			failures = append(failures, failedPull{image, cmp.Or(waiting.Message, waiting.Reason)})
		}
	}
	return failures
}

// cause classifies the messages of containerd, CRI-O and Docker. A registry that hides private images
// answers alike for a missing one, and that counts as rejected.
func (f failedPull) cause() string {
	switch said := strings.ToLower(strings.ReplaceAll(f.message, f.Name, "")); {
	case containsAny(said, "toomanyrequests", "too many requests"):
		return reasonPullFailed
	case containsAny(said, "unauthorized", "authentication required", "access denied", "resource is denied", "denied:",
		"403 forbidden", "authorization failed", "no basic auth credentials", "invalid username/password"):
		return reasonPullRejected
	case containsAny(said, "no such host", "dial tcp", "i/o timeout", "connection re", "unreachable", "x509:", "tls:",
		"tls handshake", "deadline exceeded", "response to https client", "502 bad gateway", "503 service unavailable"):
		return reasonRegistryUnreachable
	case containsAny(said, "not found", "manifest unknown", "name unknown", "no match for platform"):
		return reasonImageNotFound
	}
	return reasonPullFailed
}

func (e *evidence) pulls(db *profile.Database, pod *corev1.Pod) []report.Finding {
	var findings []report.Finding
	for _, failure := range failedPulls(pod) {
		// While it backs off, an older kubelet keeps the cause only in an event.
		prefix := `Failed to pull image "` + failure.Name + `"`
		for _, message := range e.events.messages(pod, "Failed") {
			if failure.cause() == reasonPullFailed && strings.HasPrefix(message, prefix) {
				failure.message = message
				break
			}
		}
		isFailed := func(image profile.Image) bool { return image.Name == failure.Name }
		for _, described := range db.Pods {
			if at := slices.IndexFunc(described.Images, isFailed); at >= 0 {
				failure.Image = described.Images[at]
			}
		}
		findings = append(findings, e.pull(db, pod, failure)...)
	}
	return findings
}

// pull blames the logins only if they can be at fault.
func (e *evidence) pull(db *profile.Database, pod *corev1.Pod, failure failedPull) []report.Finding {
	secrets := pull.Read(e.Secrets)
	offered := secrets.Matching(pull.Names(pod.Spec.ImagePullSecrets), failure.Name)
	cause := failure.cause()
	fix := "check the image's name and the node's log"
	switch {
	case cause == reasonRegistryUnreachable:
		fix = "the node cannot reach the registry, whatever the login, " +
			"so check its DNS, proxy, firewall and CAs, or use a mirror"
	case cause == reasonImageNotFound:
		fix = "the registry has no such image, so correct its name or tag"
	case cause != reasonPullRejected:
	case !e.knows(theSecrets):
		fix = "the registry wants another login than it got, if it got any"
	case len(offered) > 0:
		fix = "the registry rejected the login in Secret " + finding.List(offered) +
			", so renew it, or check that the image exists and that the account may read it"
	default:
		fix = "the pod has no login for it, so give it one, or check that the image exists"
	}

	var findings []report.Finding
	// An image that names no registry may have been looked for in the wrong one, with any result.
	mayNeedLogin := cause == reasonPullRejected || cause == reasonPullFailed ||
		pull.Unqualified(failure.Name) && len(offered) == 0
	if mayNeedLogin && e.knows(theSecrets) {
		failed := pull.Accounts(e.ServiceAccounts).FailedPod(pod, failure.Image, db.Pods)
		for _, f := range secrets.Diagnose(failed, nil) {
			// Beside a login, another Secret matters only if the kubelet gave up over it and asked no registry.
			isBystander := f.Problem == pull.Missing || f.Problem == pull.Unusable && cause == reasonPullRejected
			if isBystander && len(offered) > 0 || f.Problem == pull.Unused && !e.knows(theAccounts) {
				continue
			}
			findings = append(findings, report.Errorf(pullReasons[f.Problem], "Secret %s/%s: %s", e.name, f.Secret, f))
		}
	}
	return append(findings,
		report.Errorf(cause, "the image %s cannot be pulled: %s; %s", failure.Name, excerpt(failure.message), fix))
}

var pullReasons = map[pull.Problem]string{
	pull.Missing:       reasonPullSecretUnusable,
	pull.Unusable:      reasonPullSecretUnusable,
	pull.Mangled:       reasonPullSecretUnusable,
	pull.Ambiguous:     reasonPullSecretUnusable,
	pull.NoLogin:       reasonPullSecretUnusable,
	pull.NoRegistry:    v1alpha1.ReasonPullSecretMismatch,
	pull.OtherRegistry: v1alpha1.ReasonPullSecretMismatch,
	pull.Unused:        reasonPullSecretUnused,
}
