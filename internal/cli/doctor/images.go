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
	said string
}

func failedPulls(pod *corev1.Pod) []failedPull {
	var failures []failedPull
	specs := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, status := range statuses(pod) {
		waiting, at := status.State.Waiting, slices.IndexFunc(specs, func(c corev1.Container) bool { return c.Name == status.Name })
		if waiting != nil && at >= 0 && (containsAny(waiting.Reason, "Image") || waiting.Reason == "RegistryUnavailable") {
			failures = append(failures, failedPull{profile.Image{Name: specs[at].Image, Field: "container " + status.Name}, cmp.Or(waiting.Message, waiting.Reason)})
		}
	}
	return failures
}

func pullSecretsOf(pod *corev1.Pod) []string {
	var names []string
	for _, ref := range pod.Spec.ImagePullSecrets {
		if ref.Name != "" {
			names = append(names, ref.Name)
		}
	}
	return names
}

// cause sorts the words of containerd, CRI-O and Docker. A registry that hides private images
// answers alike for a missing one, and that counts as rejected.
func (f failedPull) cause() string {
	switch said := strings.ToLower(strings.ReplaceAll(f.said, f.Name, "")); {
	case containsAny(said, "toomanyrequests", "too many requests"):
		return reasonPullFailed
	case containsAny(said, "unauthorized", "authentication required", "access denied", "resource is denied", "denied:", "403 forbidden",
		"authorization failed", "no basic auth credentials", "invalid username/password"):
		return reasonPullRejected
	case containsAny(said, "no such host", "dial tcp", "i/o timeout", "connection re", "unreachable", "deadline exceeded", "x509:", "tls:", "tls handshake",
		"response to https client", "502 bad gateway", "503 service unavailable"):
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
		for _, message := range e.events.messages(pod, "Failed") {
			if failure.cause() == reasonPullFailed && strings.HasPrefix(message, `Failed to pull image "`+failure.Name+`"`) {
				failure.said = message
				break
			}
		}
		for _, described := range db.Pods {
			if at := slices.IndexFunc(described.Images, func(i profile.Image) bool { return i.Name == failure.Name }); at >= 0 {
				failure.Image = described.Images[at]
			}
		}
		findings = append(findings, e.pull(db, pod, failure)...)
	}
	return findings
}

// pull blames the logins only if they can be at fault.
func (e *evidence) pull(db *profile.Database, pod *corev1.Pod, failure failedPull) []report.Finding {
	offered := slices.DeleteFunc(pullSecretsOf(pod), func(name string) bool { return !e.logins(name).Matches(failure.Name) })
	cause, fix := failure.cause(), "check the image's name and the node's log"
	switch {
	case cause == reasonRegistryUnreachable:
		fix = "the node cannot reach the registry, whatever the login, so check its DNS, proxy, firewall and CAs, or use a mirror"
	case cause == reasonImageNotFound:
		fix = "the registry has no such image, so correct its name or tag"
	case cause != reasonPullRejected:
	case !e.knows(theSecrets):
		fix = "the registry wants another login than it got, if it got any"
	case len(offered) > 0:
		fix = "the registry rejected the login in Secret " + finding.List(offered) + ", so renew it, or check that the image exists and that the account may read it"
	default:
		fix = "the pod has no login for it, so give it one, or check that the image exists"
	}
	said := report.New(report.Error, cause, "the image %s cannot be pulled: %s; %s", failure.Name, excerpt(failure.said), fix)
	if len(offered) > 0 || !e.knows(theSecrets) {
		return []report.Finding{said}
	}
	// An image that names no registry may have been looked for in the wrong one, with any result.
	if cause == reasonPullRejected || cause == reasonPullFailed || pull.Unqualified(failure.Name) {
		return append(e.missedLogins(db, pod, failure.Image), said)
	}
	return []report.Finding{said}
}

// logins returns none for a Secret that is absent or unusable.
func (e *evidence) logins(name string) pull.Credentials {
	var credentials pull.Credentials
	if secret := e.Secrets[name]; secret != nil {
		credentials, _ = pull.Parse(secret.Type, secret.Data)
	}
	return credentials
}

// missedLogins explains why none of the namespace's pull secrets was offered for the image.
func (e *evidence) missedLogins(db *profile.Database, pod *corev1.Pod, image profile.Image) []report.Finding {
	var findings []report.Finding
	tell := func(reason, secret string, fault *finding.Finding) {
		findings = append(findings, report.New(report.Error, reason, "Secret %s/%s: %s", e.name, secret, fault))
	}
	given := pullSecretsOf(pod)
	for _, name := range given {
		if secret := e.Secrets[name]; secret == nil {
			tell(reasonPullSecretUnusable, name, finding.New("it does not exist", "create it, or correct the name"))
		} else if _, fault := pull.Parse(secret.Type, secret.Data); fault != nil {
			tell(reasonPullSecretUnusable, name, fault)
		}
	}

	candidates := slices.Concat(given, e.pullSecrets)
	slices.Sort(candidates)
	fitting := slices.DeleteFunc(slices.Clone(candidates), func(name string) bool { return !e.logins(name).Matches(image.Name) })
	for _, name := range slices.Compact(candidates) {
		credentials, has := e.logins(name), slices.Contains(given, name)
		switch {
		case len(fitting) > 0 && !slices.Contains(fitting, name):
			continue
		case len(fitting) > 0:
		case credentials.Empty() || strings.Contains(name, "-dockercfg-"):
			// OpenShift gives every ServiceAccount such a Secret, for its own registry.
			continue
		case has || pull.Unqualified(image.Name) && e.isLinked(name, ""):
			tell(v1alpha1.ReasonPullSecretMismatch, name, credentials.Mismatch(image))
		default:
			continue
		}
		if !has && e.knows(theAccounts) {
			tell(reasonPullSecretUnused, name, e.whyNotGiven(db, pod, name))
		}
	}
	return findings
}

// isLinked reports whether a ServiceAccount, or any for "", has the Secret.
func (e *evidence) isLinked(secret, account string) bool {
	for name, a := range e.Accounts {
		if (account == "" || account == name) && slices.Contains(a.ImagePullSecrets, corev1.LocalObjectReference{Name: secret}) {
			return true
		}
	}
	return false
}

// whyNotGiven must tell a pod's own list from one that was copied from its ServiceAccount when
// the pod was created.
func (e *evidence) whyNotGiven(db *profile.Database, pod *corev1.Pod, secret string) *finding.Finding {
	actual := profile.Pod{ServiceAccount: cmp.Or(pod.Spec.ServiceAccountName, "default")}
	given := pullSecretsOf(pod)
	if slices.ContainsFunc(given, func(name string) bool {
		return !e.isLinked(name, actual.ServiceAccount) || slices.ContainsFunc(db.Pods, func(p profile.Pod) bool { return slices.Contains(p.PullSecrets, name) })
	}) {
		actual.PullSecrets = given
	}
	if len(actual.PullSecrets) == 0 && e.isLinked(secret, actual.ServiceAccount) {
		return finding.New("the pod was created before it was linked to the ServiceAccount "+actual.ServiceAccount+", and a pod gets its pull secrets only when it is created",
			"delete the pod to have it made again")
	}
	var accounts []corev1.ServiceAccount
	for _, account := range e.Accounts {
		accounts = append(accounts, *account)
	}
	fault := pull.Unused(secret, actual, accounts)
	fault.Fix += ", and then delete the pod"
	return fault
}
